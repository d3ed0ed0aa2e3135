"""The part that each row of a batch has in its counts, and the sample that they go by.

Every choice here looks at which rows are drawn and coded, and never at the labels that they got.
"""

import itertools
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from textcat_workbench.checks import is_answered
from textcat_workbench.samples import FEW_RULED

FEW = 0.05
"""Up to this share of the rows may lack a sample. Intervals then allow for any codes on them."""
FEWEST_REUSED = 20
"""Reused decisions are people's labels. Fewer checks than this could only blur their counts."""
ERRORS = {"model": 1, "same-text": 1, "ruled": 1, "open": 4}
"""Roughly how often each stratum's answers are wrong, against the others'."""

_USUAL_MARGIN = 0.3
"""A common code's half-width, in units of the root of `Stratum.spread`."""
_ANSWERS_FOR_A_GAP = 4


class Member(NamedTuple):
    """A row of a batch; the last three are None unless it is in the sample's frame."""

    id: int
    source: str
    basis: str | None
    stratum: str | None
    drawn: float | None
    round: int | None

    @property
    def is_coded(self) -> bool:
        """Whether it has people's labels, as a reused decision does while few are checked."""
        return is_answered("", self.source)

    @property
    def is_answered(self) -> bool:
        return is_answered(self.stratum or "", self.source)


@dataclass
class Stratum:
    """Rows that had the same chance, whatever people have chosen to code since."""

    name: str
    rows: list[Member] = field(default_factory=list)
    sample: list[Member] = field(default_factory=list)
    """The drawn rows that people have come to, with any that they skipped."""

    @property
    def drawn(self) -> list[Member]:
        return [row for row in self.rows if row.drawn is not None]

    @property
    def uncoded(self) -> list[Member]:
        return [row for row in self.rows if not row.is_coded]

    @property
    def stands_for(self) -> float:
        return len(self.rows) / len(self.sample)

    @property
    def spread(self) -> float:
        """The variance of a total, up to a factor that all strata share."""
        return ERRORS[self.name] * len(self.rows) * (self.stands_for - 1)

    @property
    def gap(self) -> float:
        """How many rows its skipped ones stand for."""
        return self.stands_for * sum(not row.is_answered for row in self.sample)


@dataclass
class Design:
    """One way to count a batch."""

    sample: int | None
    rows: int
    sampled: list[Stratum]
    """Those that their samples correct."""
    bare: list[Stratum]
    """The others. Their coded rows are exact, like those outside the frame."""
    exact: list[Member]
    loose: list[Member]
    """The rows that are neither coded nor stood for by a sampled one."""

    @property
    def has_intervals(self) -> bool:
        ruled = sum(bool(row.basis) for row in self.loose)
        return len(self.loose) - min(ruled, FEW_RULED) <= FEW * self.rows

    @property
    def margin(self) -> float:
        """What its sizes promise, in rows."""
        if not self.has_intervals:
            return math.inf
        unknown = len(self.loose) + sum(stratum.gap for stratum in self.sampled)
        return _USUAL_MARGIN * math.sqrt(sum(each.spread for each in self.sampled)) + unknown / 2


class Choice(NamedTuple):
    design: Design
    waiting: int
    """Its drawn rows that are in the queue."""
    promised: Design
    """What it will be once they are answered."""


def choose(db: sqlite3.Connection, file: sqlite3.Row) -> Choice:
    """Of the kept samples, the one that promises the narrowest intervals now, or else soon."""
    kept = db.execute(
        "SELECT id FROM samples WHERE file = ? AND (id = ? OR EXISTS (SELECT 1 FROM sample_rows "
        "WHERE sample = id)) ORDER BY id DESC",
        [file["id"], file["sample"]],
    )
    choices = [_choice(db, file, sample) for sample in [id_ for [id_] in kept] or [None]]
    return min(choices, key=lambda choice: (choice.design.margin, choice.promised.margin))


def _choice(db: sqlite3.Connection, file: sqlite3.Row, sample: int | None) -> Choice:
    found = db.execute(
        "SELECT id, source, basis, stratum, drawn, round FROM rows LEFT JOIN sample_rows "
        "ON sample = ? AND row = id WHERE file = ? AND source != '' ORDER BY id",
        [sample, file["id"]],
    )
    rows = list(itertools.starmap(Member, found))
    design = _design(sample, rows)
    is_queued = not file["closed_at"] and sample in (file["sample"], file["enlarged_sample"])
    waiting = {r.id for r in rows if is_queued and r.drawn is not None and not r.is_answered}
    answered = (row._replace(source="person") if row.id in waiting else row for row in rows)
    return Choice(design, len(waiting), _design(sample, list(answered)) if waiting else design)


def _design(sample: int | None, rows: Sequence[Member]) -> Design:
    reached = _reached(row for row in rows if row.drawn is not None)
    strata = {name: Stratum(name) for name in ERRORS}
    for row in rows:
        if row.stratum:
            strata[row.stratum].rows.append(row)
            if row.id in reached:
                strata[row.stratum].sample.append(row)
    sampled = {name: each for name, each in strata.items() if _needs_its_sample(each, len(rows))}
    bare = [each for name, each in strata.items() if each.rows and name not in sampled]
    others = [row for row in rows if row.stratum not in sampled]
    exact, loose = ([row for row in others if row.is_coded == is_so] for is_so in (True, False))
    return Design(sample, len(rows), list(sampled.values()), bare, exact, loose)


def _reached(drawn: Iterable[Member]) -> set[int]:
    """Of each draw, the rows up to where people have got in its random order.

    That ends where four in five are no longer answered. A row beyond it was coded by choice, as
    when a later model's queue picks out the hard ones, and would tilt the sample.
    """
    rounds, reached = defaultdict(list), set[int]()
    for row in sorted(drawn, key=lambda row: row.drawn or 0):
        rounds[row.round].append(row)
    for rows in rounds.values():
        steps = (1 if row.is_answered else -_ANSWERS_FOR_A_GAP for row in rows)
        heights = list(itertools.accumulate(steps, initial=0))
        reached.update(row.id for row in rows[: heights.index(max(heights))])
    return reached


def _needs_its_sample(stratum: Stratum, rows: int) -> bool:
    """Not if it has no answers, or so few rows are left that their bounds are the narrower."""
    if not any(row.is_answered for row in stratum.sample):
        return False
    left = sum(not row.is_answered for row in stratum.rows)
    if stratum.name == "same-text":
        return left > 0 and len(stratum.sample) >= FEWEST_REUSED
    return left > min(FEW * rows / len(ERRORS), _USUAL_MARGIN * math.sqrt(stratum.spread))
