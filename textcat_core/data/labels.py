"""Labels: their table, their columns in a model, and label sets as indicator matrices."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy  # which loads scipy.sparse only when it is used

from textcat_core.data.identity import Keys, hash_texts
from textcat_core.data.notes import passages_of
from textcat_core.errors import DataError

MAX_LABELS = 1_000_000
TEXT_FIELDS = "synonyms", "notes", "excludes"
"""The fields of `LabelTable` that give a label several texts."""


@dataclass(frozen=True)
class LabelTable:
    """Every known label with its title (which may be empty), and the parents of those with one."""

    titles: dict[str, str] = field(default_factory=dict)
    parents: dict[str, str] = field(default_factory=dict)
    synonyms: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """A label's other names, in any language. Each is matched as its title is."""
    notes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What a label covers: its definition, inclusions and examples."""
    excludes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """What belongs under other labels."""
    reading: dict[str, Any] = field(default_factory=dict, compare=False)
    """How the file was read, as JSON values: format, sheet, header_rows, labels_columns, …"""

    def __post_init__(self) -> None:
        check_label_count(len(self.titles))
        for label in self.parents:
            self.lineage(label)

    @functools.cached_property
    def leaves(self) -> list[str]:
        inner = set(self.parents.values())
        return [label for label in self.titles if label not in inner]

    def lineage(self, label: str) -> list[str]:
        """The label's ancestors from the top level down, and then the label itself."""
        line = {label: None}
        while label in self.parents:
            label = self.parents[label]
            if label in line:
                raise DataError(f"In the label table, {label} is its own ancestor.")
            line[label] = None
        return list(reversed(line))

    def counts(self) -> dict[str, int]:
        """How many labels it lists, how many of them have no child, and how deep they go."""
        levels = max((len(self.lineage(label)) for label in self.leaves), default=0)
        return {"labels": len(self.titles), "leaves": len(self.leaves), "levels": levels}

    def only(self, labels: Container[str]) -> LabelTable:
        """The names of those labels alone; the hierarchy stays whole."""
        titles = {label: title for label, title in self.titles.items() if label in labels}
        texts = {
            key: {label: own for label, own in getattr(self, key).items() if label in labels}
            for key in TEXT_FIELDS
        }
        return LabelTable(titles, self.parents, **texts, reading=self.reading)

    def __or__(self, other: LabelTable) -> LabelTable:
        titles = {k: title or self.titles.get(k, "") for k, title in other.titles.items()}
        synonyms = self.synonyms | {
            label: tuple(dict.fromkeys([*self.synonyms.get(label, ()), *names]))
            for label, names in other.synonyms.items()
        }
        return LabelTable(
            self.titles | titles,
            self.parents | other.parents,
            synonyms,
            self.notes | other.notes,
            self.excludes | other.excludes,
            other.reading or self.reading,
        )


@dataclass
class LabelMap:
    """A table of old and new labels."""

    name: str
    targets: dict[str, list[str]] = field(default_factory=dict)
    """Each old label's new ones; more than one where it was split."""
    numeric: set[str] = field(default_factory=set)
    """The codes that were numbers in the file, and so may have lost leading zeros."""
    continued: set[str] = field(default_factory=set)
    """The old labels above a row that has only a new one."""
    unlisted: set[str] = field(default_factory=set)
    """Labels that the data had and the file lacks as old ones. `targets` keeps them as they are."""

    @property
    def new_labels(self) -> set[str]:
        return {label for labels in self.targets.values() for label in labels}


@dataclass(frozen=True)
class LabelRules:
    """How a corpus's labels were recoded and spelt. Documents that join it follow the same."""

    label_map: LabelMap | None = None
    """The map that has been applied to them."""
    folds_accents: bool = False
    """Whether labels that differ only in accents are one, as with `fold_labels`."""
    fixed: frozenset[str] = frozenset()
    """Spellings that come from a label table or a model, and are never changed."""

    def __or__(self, other: LabelRules) -> LabelRules:
        joined = other.label_map or self.label_map
        if self.label_map and other.label_map:  # each copy lists the unmapped labels that it met
            targets = self.label_map.targets | other.label_map.targets
            joined = replace(other.label_map, targets=targets)
        folds_accents = self.folds_accents or other.folds_accents
        return LabelRules(joined, folds_accents, self.fixed | other.fixed)


@dataclass(frozen=True, eq=False)
class LabelSpace:
    """The labels that a model can give, in the order of its columns."""

    names: list[str]
    table: LabelTable = field(default_factory=LabelTable)
    """Titles and parents. It may lack some of the names, and hold others."""
    seed: int = 0

    def __len__(self) -> int:
        return len(self.names)

    @functools.cached_property
    def known(self) -> frozenset[str]:
        """The names, and the table's other labels."""
        return frozenset([*self.names, *self.table.titles])

    @functools.cached_property
    def titles(self) -> list[str]:
        """Each label's title, else its name."""
        return [self.table.titles.get(name) or name.replace("_", " ") for name in self.names]

    @functools.cached_property
    def synonyms(self) -> list[tuple[int, str]]:
        """Every other name of a label, after the label's column."""
        others = self.table.synonyms
        return [(at, name) for at, label in enumerate(self.names) for name in others.get(label, ())]

    @functools.cached_property
    def notes(self) -> list[tuple[int, str]]:
        """Every passage of the table's notes that speaks for a label, after the label's column."""
        has_any = self.table.notes or self.table.excludes
        return passages_of(self.table, self.names) if has_any else []

    @functools.cached_property
    def owners(self) -> list[int]:
        """The column of each title, then of each synonym, and then of each passage of the notes."""
        return [*range(len(self)), *(column for column, _ in [*self.synonyms, *self.notes])]

    @functools.cached_property
    def lineages(self) -> list[list[str]]:
        """Each label's ancestors from the top level down, and then the label itself."""
        return [self.table.lineage(name) for name in self.names]

    @functools.cached_property
    def columns(self) -> dict[str, int]:
        """Each label's column."""
        return {name: at for at, name in enumerate(self.names)}

    @functools.cached_property
    def under(self) -> dict[str, list[int]]:
        """For each label and ancestor, the columns of the labels at or under it."""
        found: dict[str, list[int]] = {}
        for at, lineage in enumerate(self.lineages):
            for code in lineage:
                found.setdefault(code, []).append(at)
        return found

    @functools.cached_property
    def keys(self) -> Keys:
        """Tie keys come from names, so that a label's place among ties survives added columns."""
        return hash_texts(f"{self.seed} {name}" for name in self.names)


def check_label_count(count: int) -> None:
    if count > MAX_LABELS:
        raise DataError(f"There are {count:,} distinct labels; the limit is {MAX_LABELS:,}.")


def count_labels(label_sets: Iterable[Sequence[str]]) -> dict[str, int]:
    """Documents per label, most frequent first and then by name."""
    counts = Counter(label for labels in label_sets for label in labels)
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def to_indicator(
    label_sets: Sequence[Sequence[str]], names: Sequence[str]
) -> scipy.sparse.csr_matrix:
    column = {name: i for i, name in enumerate(names)}
    rows = [sorted(column[label] for label in labels) for labels in label_sets]
    indptr = np.cumsum([0, *map(len, rows)])
    indices = np.fromiter((i for row in rows for i in row), dtype=np.int32, count=indptr[-1])
    ones = np.ones(len(indices), dtype=np.float32)
    return scipy.sparse.csr_matrix((ones, indices, indptr), shape=(len(rows), len(names)))


def to_label_sets(Y: scipy.sparse.csr_matrix, names: Sequence[str]) -> list[list[str]]:
    return [[names[i] for i in row] for row in np.split(Y.indices, Y.indptr[1:-1])][: Y.shape[0]]
