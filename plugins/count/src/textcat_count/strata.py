"""What counts are estimated from: rows, the codes, and strata that keep only sums of their rows."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError, LabelTable

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

PREDICTORS = 4
"""For a row and a code: whether the model gave it, its score, the square of that, and its share
of the fourth powers of the row's scores, which says how far it leads its rivals."""
EXAMPLES = 3
MAX_GROUPS = 1_000
MAX_FIGURES = 2_000_000
_CHUNK = 2_048


class Row(NamedTuple):
    """One row to count. `predicted` and `scores` come from a model that did not train on it."""

    labels: Collection[str] = ()
    """What people gave it. Read only for sampled and known rows."""
    predicted: Collection[str] = ()
    scores: Mapping[str, float] = MappingProxyType({})
    """The best few labels' scores, from 0 to 1."""
    group: str | None = None
    weight: float = 1.0
    text: str = ""
    """Shown as an example, if given."""


class Codes:
    """The codes to count: a label table's, their parents, and any further `names`."""

    def __init__(self, table: LabelTable | None = None, names: Iterable[str] = ()) -> None:
        self.table = table or LabelTable()
        lineages = {name: self.table.lineage(name) for name in [*self.table.titles, *names]}
        self.names = list(dict.fromkeys(itertools.chain.from_iterable(lineages.values())))
        column = {name: at for at, name in enumerate(self.names)}
        self._lineages = {
            name: [column[code] for code in self.table.lineage(name)] for name in self.names
        }

    def __len__(self) -> int:
        return len(self.names)

    def columns(self, labels: Iterable[str]) -> set[int]:
        """The positions in `names` of the labels and their ancestors, each once."""
        return {column for label in labels for column in self.lineage(label)}

    def lineage(self, label: str) -> list[int]:
        try:
            return self._lineages[label]
        except KeyError:
            raise DataError(f"The label {label!r} is not among the codes to count.") from None


class Entries(NamedTuple):
    """The (row, code) pairs that the model or a person has said anything about."""

    rows: Indices
    columns: Indices
    predictors: Floats
    """Pairs × `PREDICTORS`."""
    truth: Floats

    @classmethod
    def of(cls, rows: Sequence[Row], codes: Codes) -> "Entries":
        """A parent has its children's best score, and the sum of their shares."""
        marks: list[float] = []  # for each mention: the key, given, score, fourth power, true
        for at, row in enumerate(rows):
            start = at * len(codes)
            for column in codes.columns(row.predicted):
                marks += start + column, 1, 0, 0, 0
            for column in codes.columns(row.labels):
                marks += start + column, 0, 0, 0, 1
            whole = sum(score**4 for score in row.scores.values()) or 1
            for label, score in row.scores.items():
                for column in codes.lineage(label):
                    marks += start + column, 0, score, score**4 / whole, 0
        keys, given, scores, shares, truth = np.array(marks, float).reshape(-1, 5).T
        pairs, place = np.unique(keys.astype(np.intp), return_inverse=True)
        best = np.zeros(len(pairs))
        np.maximum.at(best, place, scores)
        given, shares, truth = (np.bincount(place, v, len(pairs)) for v in (given, shares, truth))
        predictors = np.column_stack([given, best, best**2, shares])
        return cls(pairs // len(codes), pairs % len(codes), predictors, truth.astype(float))


@dataclass
class Sums:
    """Of some rows: their number, their weights, and weighted sums for each code."""

    predictors: Floats
    truth: Floats
    rows: int = 0
    weight: float = 0.0
    squares: float = 0.0
    """The sum of the squared weights."""
    examples: dict[int, list[str]] = field(default_factory=dict)
    """The first few texts of each code."""


class Stratum:
    """Rows with one simple random sample, such as a batch. Memory does not grow with the rows.

    Every row goes to either `add` or `add_known`, in any number of calls. A sampled row goes to
    `add`, and to `sample` as well, with the same scores, group and weight. A row that weighs 0 is
    left out.

    Whether a row is known must not depend on whether it was sampled. So a sampled row that a queue
    would have chosen is known too, and leaves the sample.
    """

    def __init__(self, codes: Codes, name: str = "") -> None:
        self.codes, self.name = codes, name
        self.sample: list[Row] = []
        """The rows that were drawn from those given to `add`, with people's labels."""
        self.frame: dict[str | None, Sums] = {}
        self.known: dict[str | None, Sums] = {}

    def add(self, rows: Iterable[Row]) -> None:
        """Add rows that all had the same chance to be sampled, whether or not they were."""
        self._add(rows, self.frame, is_known=False)

    def add_known(self, rows: Iterable[Row]) -> None:
        """Add rows that people coded by choice. They count as they are, and correct nothing."""
        self._add(rows, self.known, is_known=True)

    def split(self) -> list["Stratum"]:
        """A stratum for each group, for a sample that was drawn group by group."""
        parts = {group: Stratum(self.codes, group or "") for group in self.frame | self.known}
        for group, sums in self.frame.items():
            parts[group].frame[group] = sums
        for group, sums in self.known.items():
            parts[group].known[group] = sums
        for row in filter(lambda row: row.weight, self.sample):
            parts[row.group].sample.append(row)
        return list(parts.values())

    def _add(self, rows: Iterable[Row], by_group: dict[str | None, Sums], is_known: bool) -> None:
        remaining = iter(rows)
        while chunk := list(itertools.islice(remaining, _CHUNK)):
            groups: dict[str | None, list[Row]] = {}
            for row in chunk:
                if not 0 <= row.weight < math.inf:
                    raise DataError(f"A weight is {row.weight}; it must be a number, 0 or more.")
                if row.weight:
                    groups.setdefault(row.group, []).append(row)
            for group, own in groups.items():
                if group not in by_group:
                    by_group[group] = self._new_sums(len(by_group) + 1)
                self._sum(own, by_group[group], is_known)

    def _new_sums(self, groups: int) -> Sums:
        if groups > (most := min(MAX_GROUPS, max(1, MAX_FIGURES // max(1, len(self.codes))))):
            raise DataError(
                f"There are over {most:,} groups, the limit with {len(self.codes):,} codes. "
                "Count by a column with fewer values, such as a year in place of a date."
            )
        return Sums(np.zeros((len(self.codes), PREDICTORS)), np.zeros(len(self.codes)))

    def _sum(self, rows: Sequence[Row], sums: Sums, is_known: bool) -> None:
        entries, weights = Entries.of(rows, self.codes), np.array([row.weight for row in rows])
        weighted = weights[entries.rows]
        np.add.at(sums.predictors, entries.columns, entries.predictors * weighted[:, None])
        np.add.at(sums.truth, entries.columns, entries.truth * weighted)
        sums.rows += len(rows)
        sums.weight += float(weights.sum())
        sums.squares += float(weights @ weights)
        has_code = (entries.truth if is_known else entries.predictors[:, 0]) > 0
        pairs = entries.rows[has_code].tolist(), entries.columns[has_code].tolist()
        for at, column in zip(*pairs, strict=True):
            texts = sums.examples.setdefault(column, [])
            if len(texts) < EXAMPLES and (text := rows[at].text).strip() and text not in texts:
                texts.append(text)
