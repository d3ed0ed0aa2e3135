"""Training many configs on one training set, with each distinct piece of work done once."""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.prediction import Prediction, stack
from textcat_core.contracts.shortlist import Shortlist, check_dense
from textcat_core.errors import ConfigError, DataError, some
from textcat_core.model.config import Config, Member
from textcat_core.model.documents import Documents, TrainingSet
from textcat_core.model.final_check import check_model
from textcat_core.model.fitting import Job, fit_members
from textcat_core.model.head import fit_head, learns, new_head
from textcat_core.model.holdout import held_out_parts, plan_holding
from textcat_core.model.members import FittedMember, Scored, gather, seconds_of
from textcat_core.model.memory import Memory
from textcat_core.model.model import Model
from textcat_core.model.runner import Runner
from textcat_core.plugin.step import Step
from textcat_core.splits import Rows

MOST_DENSE_LABELS = 100_000
"""Up to here, a classifier that scores every label is trusted to mind its own memory."""

HeldOut = tuple[MemberScores, sparse.csr_matrix]


class Trained(NamedTuple):
    model: Model
    seconds: float
    held: Callable[[], HeldOut] | None
    """Gives the scores and labels that the head was fitted on."""
    tested: MemberScores | None
    """What `model.score` would give for the test documents."""


def train(
    configs: Sequence[Config], data: TrainingSet, runner: Runner, test: Documents | None = None
) -> Iterator[Trained]:
    """A model for each config. With `test`, each has its members' scores in place of members."""
    _check_weights(configs, data)
    heads = [new_head(config, data) for config in configs]
    parts = functools.cache(functools.partial(held_out_parts, data))
    plans = [_plan(head, data, parts, runner) for head in heads]
    wanted: dict[Job, list[Member]] = {}
    for plan in plans:
        for member in sorted(plan.head.config.members, key=lambda m: m not in plan.once):
            for job in plan.jobs(member):
                wanted.setdefault(job, []).append(member)
    done = fit_members(wanted, data, test, runner)

    def held_out(plan: _Plan) -> HeldOut:
        rows, config, scored = plan.rows, plan.head.config, []
        for member in config.members:
            jobs = plan.jobs(member)[: len(plan.inner)]
            own = np.concatenate([job.held for job in jobs])
            scored.append(_with_gaps(_joined([done[job][member][1] for job in jobs]), own, rows))
        members = [done[plan.jobs(member)[0]][member][0] for member in config.members]
        return gather(members, scored, part := data.take(rows), config.single), part.Y

    learning, keys = [plan for plan in plans if plan.inner], data.split_keys
    to_fit = (
        (p.head, *held_out(p), keys[p.rows], data.texts if p.head.confidence else None, keys)
        for p in learning
    )
    fitted = runner.counted(runner.map(fit_head, to_fit), len(learning), "Decisions")
    for plan in plans:
        config = plan.head.config
        head, measured, seconds = next(fitted) if plan.inner else (plan.head, None, 0.0)
        members, scored = zip(*(done[plan.jobs(m)[-1]][m] for m in config.members), strict=True)
        for job in plan.inner:
            extra = [done[job][m][0] for m in config.members if job in plan.jobs(m)[:-1]]
            seconds += sum(seconds_of(extra))
        model = _with_members(head, members, data, plan.final)
        if test is None and measured is not None:
            check_model(model, data, plan.rows, held_out(plan)[0], measured, runner)
        if test is None and all(member.clf.abilities.keeps_documents for member in members):
            memory = Memory(data, data.Y, data.wording).concealed(members, model.confidence)
            model = dataclasses.replace(model, memory=memory)
        yield Trained(
            model,
            seconds + seconds_of(members)[0],
            functools.partial(held_out, plan) if plan.inner else None,
            gather(members, [each[-1] for each in scored], test, config.single) if test else None,
        )


class _Plan(NamedTuple):
    head: Model
    inner: list[Job]
    """Give the head its held-out scores; none if it learns nothing."""
    final: Job
    once: dict[Member, Job]
    """The members that are too slow to fit twice, with the one job that serves as both."""

    @property
    def rows(self) -> Rows:
        return np.concatenate([job.held for job in self.inner])

    def jobs(self, member: Member) -> list[Job]:
        """The last is the one whose member the model keeps."""
        usual = list(dict.fromkeys([*self.inner, self.final]))
        return [self.once[member]] if member in self.once else usual


def _plan(
    head: Model, data: TrainingSet, parts: Callable[..., list[Rows]], runner: Runner
) -> _Plan:
    config, how = head.config, plan_holding(head.config, data, learns(head))
    held = parts(config.seed, config.shortlist or len(data.labels), *how) if how else []
    if not held and any(step and step.abilities.fit for step in (head.combiner, head.decision)):
        one = "distinct document" if data.groups is None else "group (equal texts join groups)"
        raise DataError(
            f"Nothing can be held out from titles and one {one}. Add documents, or "
            "use a decision and a combiner that learn nothing, such as --decision top:k=1."
        )
    _check_dense_steps(head, data, sum(map(len, held)))
    if not held and head.confidence:
        nothing = Prediction(np.empty((0, len(data.labels)), np.float32), data.Y[:0])
        head.confidence.call("fit", nothing, data.Y[:0], context=head.context(runner))
    whole, once = Job(config.seed, shortlist=config.shortlist or None), {}
    slow = [m for m in config.members if Step.create("classifier", m.clf).abilities.trains_once]
    if slow and held:
        keys = data.split_keys[held[0]]
        spared = held[0][np.isin(keys, np.unique(keys)[:: min(2, len(held))])]
        once = dict.fromkeys(slow, whole._replace(held=tuple(spared.tolist())))
        takes_gaps = head.combiner and head.combiner.abilities.takes_gaps
        held = held if takes_gaps and slow == [config.members[-1]] else [spared]
    inner = [whole._replace(held=tuple(rows.tolist()), final=not config.refit) for rows in held]
    final = inner[0] if inner and not config.refit else whole
    return _Plan(head, inner if learns(head) else [], final, once)


def _joined(results: list[list[Scored]]) -> Scored:
    """Each job's held-out scores in one table, whose slices replace them so as not to be a copy."""
    scores, known = zip(*(result[0] for result in results), strict=True)
    whole, start = Shortlist.stacked(scores), 0
    for result, own in zip(results, known, strict=True):
        result[0], start = (whole[start : start + len(own)], own), start + len(own)
    return whole, stack(known)


def _with_gaps(scored: Scored, own: Rows, rows: Rows) -> Scored:
    """From the scores of some of the rows, those of all: zeros for the others."""
    if len(own) == len(rows):
        return scored
    has, (scores, known) = np.isin(rows, own), scored
    nearest = (np.cumsum(has) - 1).clip(min=0)
    return scores[nearest].with_values(scores.values[nearest] * has[:, None]), known[nearest] & has


def _check_weights(configs: Sequence[Config], data: TrainingSet) -> None:
    """Weights that no member would read are an error, and that some would not, a warning."""
    if data.weights is None:
        return
    specs = dict.fromkeys(m.clf for config in configs for m in config.members if m.documents)
    steps = [Step.create("classifier", spec) for spec in specs]
    deaf = [
        # One that says no itself may take them with other parameters.
        step.brief if step.abilities.takes_weights is False else step.entry.record.name
        for step in steps
        if not step.abilities.takes_weights
    ]
    names = some(dict.fromkeys(deaf))
    if deaf and len(deaf) == len(steps):
        raise ConfigError(
            f"The documents have weights, which {names} cannot take. "
            "Leave the weights out, or use a classifier that takes them, such as linear."
        )
    if deaf:
        warnings.warn(f"{names} cannot take weights; the other classifiers do.", stacklevel=2)


def _check_dense_steps(head: Model, data: TrainingSet, held: int) -> None:
    """Refuse now, and not after the others have trained, what works on every label at once."""
    members, labels, combiner = head.config.members, len(data.labels), head.combiner
    for member in members if labels > MOST_DENSE_LABELS else ():
        if not (clf := Step.create("classifier", member.clf)).abilities.top_scores:
            rows = len(data) + labels * member.titles
            check_dense(rows, labels, f"The {clf.entry} scores every label, so its table")
    if combiner and not (head.config.shortlist and combiner.abilities.top_scores):
        who = f"The {combiner.entry} reads every label, so its table"
        check_dense(held, labels, who, len(members))


def _with_members(
    head: Model, members: Sequence[FittedMember], data: TrainingSet, job: Job
) -> Model:
    return dataclasses.replace(
        head,
        chains={member.config.pre: data.chains[member.config.pre] for member in members},
        members=members,
        ids=np.delete(np.array(data.ids, dtype=object), list(job.held)).tolist(),
    )
