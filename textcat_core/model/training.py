"""Training many configs on one training set, with each distinct piece of work done once."""

import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textcat_core.contracts.abilities import CutoffFor
from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.prediction import Prediction, stack
from textcat_core.contracts.shortlist import Shortlist, check_dense
from textcat_core.errors import ConfigError, some
from textcat_core.model.config import Config, Member
from textcat_core.model.documents import Documents, TrainingSet
from textcat_core.model.final_check import check_model
from textcat_core.model.fitting import Fit, Fits, Job, fit_members
from textcat_core.model.head import FittedHead, fit_head, new_head
from textcat_core.model.members import Scored, gather, seconds_of
from textcat_core.model.memory import Memory
from textcat_core.model.model import Model
from textcat_core.model.planning import Plan, held_out_parts, plan_fits
from textcat_core.model.runner import Runner
from textcat_core.plugin.step import Step
from textcat_core.splits import Rows

MOST_DENSE_LABELS = 100_000
"""Up to here, a classifier that scores every label is trusted to mind its own memory."""


class Trained(NamedTuple):
    model: Model
    seconds: float
    held: Callable[[], tuple[MemberScores, sparse.csr_matrix]] | None
    """Gives the held-out scores and labels that the head was fitted on."""
    tested: MemberScores | None
    """What `model.score` would give for the test documents."""
    sets: sparse.csr_matrix | None
    """The labels that the held-out documents got, where they were decided."""
    cutoff_for: CutoffFor | None


def train(
    configs: Sequence[Config],
    data: TrainingSet,
    runner: Runner,
    test: Documents | None = None,
    decide_held_out: bool = False,
) -> Iterator[Trained]:
    """A model for each config: plan the fits, fit all the members, and then fit each head.

    With `test`, the members score those documents and are not kept. With `decide_held_out`,
    some documents are held out and labelled even if no step needs that.
    """
    check_weights(configs, data)
    draw = functools.cache(functools.partial(held_out_parts, data))
    plans = [plan_fits(new_head(config, data), data, draw, decide_held_out) for config in configs]
    wanted: dict[Job, list[Member]] = {}
    for plan in plans:
        check_dense_steps(plan.head, data, len(plan.rows))
        for member, final in plan.final.items():
            for job in [*plan.scoring[member], final]:
                wanted.setdefault(job, []).append(member)
    fits = fit_members(wanted, data, test, runner)
    heads = _fit_heads(plans, fits, data, runner, decide_held_out)

    for plan, head in zip(plans, heads, strict=True):
        config = plan.head.config
        finals = [fits[plan.final[member]][member] for member in config.members]
        members = [fit.member for fit in finals]
        model = dataclasses.replace(
            head.model,
            chains={member.pre: data.chains[member.pre] for member in config.members},
            members=members,
            rulebook=data.rulebook,
            phrases=data.phrases.numbers if data.phrases else (),
            ids=np.delete(np.array(data.ids, dtype=object), list(plan.left_out)).tolist(),
        )
        held = functools.partial(_held_out, plan, fits, data) if len(plan.rows) else None
        if test is None and held and head.sets is not None:
            check_model(model, data, plan.rows, held()[0], head.sets, runner)
        if test is None and all(member.clf.abilities.keeps_documents for member in members):
            memory = Memory(data, data.Y, data.wording).concealed(members, model.confidence)
            memory = memory.with_concealed_fields(model.rescorer)
            model = dataclasses.replace(model, memory=memory)
        scored = [fit.tested for fit in finals if fit.tested]
        tested = gather(members, scored, test, config.knows_parts_of_words) if test else None
        seconds = seconds_of(members)[0] + _scoring_seconds(plan, fits) + head.seconds
        yield Trained(model, seconds, held, tested, head.sets, head.cutoff_for)


def _fit_heads(
    plans: Sequence[Plan], fits: Fits, data: TrainingSet, runner: Runner, decides: bool
) -> Iterator[FittedHead]:
    """Each plan's head. Those with held-out documents are fitted on the executor, if any."""
    learning, keys = [plan for plan in plans if len(plan.rows)], data.split_keys

    def arguments(plan: Plan) -> tuple[object, ...]:
        extra = {"texts": data.texts, "text_groups": keys, "copies": data.copy_keys[plan.rows]}
        held, Y = _held_out(plan, fits, data)
        examples = data.field_examples(plan.rows) if plan.head.rescorer else None
        is_guess = None if data.is_guess is None else data.is_guess[plan.rows]
        for_confidence = extra if plan.head.confidence else {}
        return plan.head, held, Y, keys[plan.rows], for_confidence, examples, is_guess

    fitted = runner.counted(
        runner.map(functools.partial(fit_head, decides=decides), map(arguments, learning)),
        len(learning),
        "Decisions",
    )
    for plan in plans:
        if plan.head.confidence and not len(plan.rows):  # it learns that it can promise nothing
            nothing = Prediction(np.empty((0, len(data.labels)), np.float32), data.Y[:0])
            plan.head.confidence.call("fit", nothing, data.Y[:0], context=plan.head.context(runner))
        if plan.head.rescorer and not len(plan.rows):
            given = Shortlist.of(np.empty((0, len(data.labels)))), data.field_examples(plan.rows)
            plan.head.rescorer.call("fit_transform", *given, context=plan.head.context(runner))
        yield next(fitted) if len(plan.rows) else FittedHead(plan.head, None, 0.0)


def _held_out(plan: Plan, fits: Fits, data: TrainingSet) -> tuple[MemberScores, sparse.csr_matrix]:
    """The members' scores for the plan's rows, and those rows' labels."""
    config, members, scored = plan.head.config, [], []
    for member in config.members:
        jobs = plan.scoring[member]
        own_rows = np.concatenate([job.held for job in jobs])
        members.append(fits[jobs[0]][member].member)
        scored.append(_with_gaps(_joined([fits[job][member] for job in jobs]), own_rows, plan.rows))
    documents = data.take(plan.rows)
    return gather(members, scored, documents, config.knows_parts_of_words), documents.Y


def _scoring_seconds(plan: Plan, fits: Fits) -> float:
    """The time of the fits that served only to score held-out documents."""
    by_job: dict[Job, list[Fit]] = {}
    for member, jobs in plan.scoring.items():
        for job in set(jobs) - {plan.final[member]}:
            by_job.setdefault(job, []).append(fits[job][member])
    return sum(sum(seconds_of([fit.member for fit in own])) for own in by_job.values())


def _joined(fits: list[Fit]) -> Scored:
    """The fits' held-out scores in one table. Each then keeps a slice of it, to save memory."""
    scores, known = zip(*(fit.held for fit in fits if fit.held), strict=True)
    whole, start = Shortlist.stacked(scores), 0
    for fit, own in zip(fits, known, strict=True):
        fit.held, start = (whole[start : start + len(own)], own), start + len(own)
    return whole, stack(known)


def _with_gaps(scored: Scored, own: Rows, rows: Rows) -> Scored:
    """The scores of the `own` rows, padded with zeros for the rest of `rows`."""
    if len(own) == len(rows):
        return scored
    has, (scores, known) = np.isin(rows, own), scored
    nearest = (np.cumsum(has) - 1).clip(min=0)
    return scores[nearest].with_values(scores.values[nearest] * has[:, None]), known[nearest] & has


def check_weights(configs: Sequence[Config], data: TrainingSet) -> None:
    """Refuse weights that no member takes, and warn if only some members take them."""
    if data.weights is None:
        return
    specs = dict.fromkeys(m.clf for config in configs for m in config.members if m.documents)
    steps = [Step.create("classifier", spec) for spec in specs]
    unweighted = [
        # One that declares False may take them with other parameters, so those are shown.
        step.brief if step.abilities.takes_weights is False else step.entry.record.name
        for step in steps
        if not step.abilities.takes_weights
    ]
    names = some(dict.fromkeys(unweighted))
    if unweighted and len(unweighted) == len(steps):
        raise ConfigError(
            f"The documents have weights, which {names} cannot take. "
            "Leave the weights out, or use a classifier that takes them, such as linear."
        )
    if unweighted:
        warnings.warn(f"{names} cannot take weights; the other classifiers do.", stacklevel=2)


def check_dense_steps(head: Model, data: TrainingSet, held: int) -> None:
    """Before any training, refuse a step whose documents × labels table would not fit."""
    members, labels, combiner = head.config.members, len(data.labels), head.combiner
    for member in members if labels > MOST_DENSE_LABELS else ():
        if not (clf := Step.create("classifier", member.clf)).abilities.top_scores:
            rows = len(data) + labels * member.titles
            check_dense(rows, labels, f"The {clf.entry} scores every label, so its table")
    if combiner and not (head.config.shortlist and combiner.abilities.top_scores):
        who = f"The {combiner.entry} reads every label, so its table"
        check_dense(held, labels, who, len(members))
