"""Which fits a config needs, and which documents each of them holds out.

The head (combiner, decision, confidence) must learn from scores of documents that the members
did not see. So each member is fitted once without each held-out part, and once more for the model.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcat_core.errors import DataError
from textcat_core.model.config import Member
from textcat_core.model.documents import TrainingSet
from textcat_core.model.fitting import Job
from textcat_core.model.model import Model
from textcat_core.plugin.step import Step
from textcat_core.splits import Rows, k_folds

DEFAULT_DEV = 0.1
DEFAULT_INNER_FOLDS = 5
SMALL_DATA = 1000
MOST_HELD_OUT = 10_000
MOST_HELD_OUT_CELLS = 50_000_000


class HoldOutRule(NamedTuple):
    """How to hold documents out. Configs that agree in this share their parts."""

    folds: int
    """0 for a single part, whose share or size is `dev`."""
    dev: float
    seed: int
    width: int
    """How many scores a document keeps."""


@dataclass(frozen=True, eq=False)
class Plan:
    head: Model
    rows: Rows
    """The documents that the head is fitted on; none if it learns nothing."""
    scoring: dict[Member, list[Job]]
    """For each member, the fits that score those rows, in their order."""
    final: dict[Member, Job]
    """For each member, the fit that the model keeps. It may be a scoring fit too."""
    left_out: tuple[int, ...]
    """The documents that the model is not trained on, since it is not refitted."""


def plan_fits(
    head: Model, data: TrainingSet, draw: Callable[[HoldOutRule], list[Rows]], always: bool = False
) -> Plan:
    """The fits for `head.config`. `draw` is `held_out_parts` on `data`.

    With `always`, documents are held out for a head that learns nothing too, if it is refitted.
    """
    holds_out = head.learns or (always and head.config.refit)
    config, rule = head.config, _hold_out_rule(head, data, holds_out)
    parts = draw(rule) if rule else []
    if not parts and any(step and step.abilities.fit for step in (head.combiner, head.decision)):
        one = "distinct document" if data.groups is None else "group (equal texts join groups)"
        raise DataError(
            f"Nothing can be held out from titles and one {one}. Add documents. Or "
            "use a decision and a combiner that learn nothing, such as --decision top:k=1."
        )

    def fit_without(rows: Rows, is_final: bool) -> Job:
        return Job(config.seed, tuple(rows.tolist()), is_final, config.shortlist or None)

    # A slow member has a single fit, which both scores a few documents and goes into the model.
    slow = [m for m in config.members if Step.create("classifier", m.clf).abilities.trains_once]
    once: dict[Member, Job] = {}
    if slow and parts:
        part = _slow_members_part(parts, data)
        once = dict.fromkeys(slow, fit_without(part, is_final=True))
        takes_gaps = head.combiner and head.combiner.abilities.takes_gaps
        if not (takes_gaps and slow == [config.members[-1]]):
            parts = [part]  # the head can use only what every member has scored

    nothing = np.empty(0, np.intp)
    final = fit_without(parts[0] if parts and not config.refit else nothing, is_final=True)
    parts = parts if holds_out else []
    scoring = [fit_without(rows, is_final=not config.refit) for rows in parts]
    members = list(dict.fromkeys([*once, *config.members]))  # the slow ones start first
    return Plan(
        head,
        rows=np.concatenate([nothing, *parts]),
        scoring={m: [once[m]] if m in once and parts else scoring for m in members},
        final={m: once.get(m, final) for m in members},
        left_out=final.held,
    )


def _hold_out_rule(head: Model, data: TrainingSet, holds_out: bool) -> HoldOutRule | None:
    """None when nothing has to be held out."""
    config = head.config
    asked = config.dev or data.aside.any()
    if not holds_out and (config.refit or not asked):
        return None
    dev = DEFAULT_DEV if config.dev is None or isinstance(config.dev, str) else config.dev
    # A tenth of a small corpus is too little for a threshold, and of most for a confidence.
    in_folds = config.refit and not asked and (len(data) < SMALL_DATA or config.accept)
    folds = config.inner_folds or (DEFAULT_INNER_FOLDS if in_folds else 0)
    return HoldOutRule(folds, dev, config.seed, config.shortlist or len(data.labels))


def _slow_members_part(parts: list[Rows], data: TrainingSet) -> Rows:
    """The rows that slow members hold out: the only part, or half of the first fold."""
    keys = data.split_keys[parts[0]]
    return parts[0] if len(parts) == 1 else parts[0][np.isin(keys, np.unique(keys)[::2])]


def held_out_parts(data: TrainingSet, rule: HoldOutRule) -> list[Rows]:
    """Sets of rows, each to be scored by members that are fitted on all the other documents."""
    if len(np.unique(data.split_keys[~data.is_title])) < 2:
        return []
    folds, dev, seed, width = rule
    most = min(MOST_HELD_OUT, MOST_HELD_OUT_CELLS // width)
    # Stratified, a rare label's count in training would tell whether it is still due in the part.
    is_random = width < len(data.labels) and len(data) > most
    strata = dataclasses.replace(data, Y=data.Y[:, :0]) if is_random else data
    if folds and len(data) / folds <= most:
        folds = min(folds, len(np.unique(data.split_keys)))
        splits = k_folds(strata.Y, data.split_keys, folds, seed)
        drawn = [split.held for split in splits[: round(most * folds / len(data))]]
    elif data.aside.any() and not folds:
        drawn = [np.flatnonzero(data.aside)]
    else:
        drawn = [strata.hold_out(most if folds else held_out_count(dev, len(data), most), seed)]
    parts = [rows for rows in map(data.unseen, drawn) if len(rows)]
    if not parts and data.aside.any():
        also = "" if data.groups is None else ", or shares a group with one"
        raise DataError(f"Every development text is also a training text or a title{also}.")
    return parts


def held_out_count(dev: float, documents: int, most: int = MOST_HELD_OUT) -> int:
    """The number of documents that `--dev` stands for."""
    if dev >= documents:
        raise DataError(f"--dev {dev} leaves nothing to train on: there are {documents} documents.")
    return int(dev) if dev >= 1 else max(1, min(round(dev * documents), most))
