"""Training many configs on one training set, with each distinct piece of work done once."""

import dataclasses
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.data.splits import Split, hold_out, k_folds
from textcat_core.errors import DataError
from textcat_core.model.config import Config, Member
from textcat_core.model.documents import Documents, TrainingSet, label_keys
from textcat_core.model.head import Batch, Head
from textcat_core.model.members import Fitted, Scored, fit_members
from textcat_core.model.runner import Runner

DEFAULT_DEV = 0.1
DEFAULT_INNER_FOLDS = 5
SMALL_DATA = 1000
MOST_HELD_OUT = 10_000
MOST_HELD_OUT_CELLS = 50_000_000


@dataclass(frozen=True)
class _Plan:
    """How rows are held out; with neither `dev` nor `folds`, none are."""

    seed: int
    final: bool
    """Whether these are the members that the model keeps, and that score new documents."""
    dev: float | None = None
    folds: int | None = None


@dataclass(frozen=True, eq=False)
class Trained:
    members: list[Fitted]
    """Each with its scores for the new documents last."""
    head: Head
    ids: list[str]
    """Of the documents that the members were fitted on."""
    fit_seconds: float


@dataclass(frozen=True, eq=False)
class _Done:
    splits: list[Split]
    fitted: list[dict[Member, Fitted]]


def train(
    configs: Sequence[Config], data: TrainingSet, runner: Runner, new: Documents | None = None
) -> list[Trained]:
    """Fit every config. With `new` documents, keep the members' scores and not the members."""
    plans = [_plans(config, data) for config in configs]
    wanted: dict[_Plan, list[Member]] = defaultdict(list)
    for config, pair in zip(configs, plans, strict=True):
        for plan in filter(None, pair):
            wanted[plan] += config.members
    results = runner.each(lambda plan: _carry_out(plan, wanted[plan], data, new, runner), wanted)
    done = dict(zip(wanted, results, strict=True))

    def finish(index: int) -> Trained:
        config, (held_plan, final_plan) = configs[index], plans[index]
        members = [done[final_plan].fitted[0][member] for member in config.members]
        seconds = sum(member.fit_seconds for member in members)
        head = Head.of(config)
        if held_plan:
            held, start = done[held_plan], time.perf_counter()
            batch, Y = _held_out_batch(config, held, data)
            head = runner.call(_fit_head, head, batch, Y, config.seed, data.frequencies)
            seconds += time.perf_counter() - start
            if not held_plan.final:
                inner = [fitted[member] for fitted in held.fitted for member in config.members]
                seconds += sum(each.fit_seconds + each.predict_seconds for each in inner)
        ids = [data.ids[row] for row in done[final_plan].splits[0].train]
        return Trained(members, head, ids, seconds)

    return runner.each(finish, range(len(configs)), "Decisions")


def _plans(config: Config, data: TrainingSet) -> tuple[_Plan | None, _Plan]:
    """The plan that gives held-out scores, if any are needed, and that of the final members."""
    whole, learns = _Plan(config.seed, final=True), Head.of(config).learns
    dev = None if isinstance(config.dev, str) else config.dev
    if not config.refit:
        if not (learns or config.dev or data.aside.any()):
            return None, whole
        single = _Plan(config.seed, final=True, dev=dev or DEFAULT_DEV)
        return single if learns else None, single
    folds = config.inner_folds
    # A tenth of a small corpus is too little for a threshold, and of most for a confidence.
    if not (folds or dev or data.aside.any()) and (len(data.ids) < SMALL_DATA or config.accept):
        folds = DEFAULT_INNER_FOLDS
    held = _Plan(config.seed, final=False, dev=None if folds else dev or DEFAULT_DEV, folds=folds)
    return held if learns else None, whole


def _splits(plan: _Plan, data: TrainingSet) -> list[Split]:
    n, keys = len(data.ids), data.documents.keys
    if not (plan.dev or plan.folds):
        return [Split(np.arange(n), np.arange(0))]
    distinct = len(np.unique(keys))
    if distinct < 2:
        raise DataError(
            "Nothing can be held out from one distinct document. Add documents, "
            "or use a decision that learns nothing, such as --decision top:k=1."
        )
    most = min(MOST_HELD_OUT, MOST_HELD_OUT_CELLS // len(data.labels))
    if plan.folds:
        if n / plan.folds > most:
            return [hold_out(data.Y, keys, most, plan.seed)]
        folds = k_folds(data.Y, keys, min(plan.folds, distinct), plan.seed)
        return folds[: round(most * len(folds) / n)]
    if data.aside.any():
        return [Split(np.flatnonzero(~data.aside), np.flatnonzero(data.aside))]
    return [hold_out(data.Y, keys, held_out_count(plan.dev or DEFAULT_DEV, n, most), plan.seed)]


def held_out_count(dev: float, documents: int, most: int = MOST_HELD_OUT) -> int:
    if dev >= documents:
        raise DataError(f"--dev {dev} leaves nothing to train on: there are {documents} documents.")
    return int(dev) if dev >= 1 else max(1, min(round(dev * documents), most))


def _carry_out(
    plan: _Plan, members: list[Member], data: TrainingSet, new: Documents | None, runner: Runner
) -> _Done:
    def fit(split: Split) -> dict[Member, Fitted]:
        targets = [data.documents.take(split.held)] if len(split.held) else []
        targets += [new] if plan.final and new else []
        keep = plan.final and new is None
        return fit_members(
            members, data.take(split.train), targets, runner, seed=plan.seed, keep=keep
        )

    splits = _splits(plan, data)
    return _Done(splits, runner.each(fit, splits, "Inner folds"))


def _held_out_batch(
    config: Config, done: _Done, data: TrainingSet
) -> tuple[Batch, sparse.csr_matrix]:
    rows = np.concatenate([split.held for split in done.splits])
    scored = []
    for member in config.members:
        parts = [fitted[member].scored[0] for fitted in done.fitted]
        scores = np.concatenate([part.scores for part in parts])
        scored.append(Scored(scores, np.concatenate([p.known for p in parts]), parts[0].subword))
    documents = dataclasses.replace(data.documents, views={}, features=None).take(rows)
    return Batch.of(scored, documents, label_keys(data.labels, config.seed)), data.Y[rows]


def _fit_head(
    runner: Runner,
    head: Head,
    batch: Batch,
    Y: sparse.csr_matrix,
    seed: int,
    frequencies: NDArray[np.int64],
) -> Head:
    return head.fit(batch, Y, runner.context(seed, label_frequencies=frequencies))
