"""Documents with their ids and labels."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from textcat_core.compute import as_csr
from textcat_core.contracts.formats import TableOrigin
from textcat_core.data.conversions import (
    as_features,
    as_group,
    as_label_sets,
    as_texts,
    as_weight,
    is_blank_label,
    listed,
)
from textcat_core.data.field_values import by_column, field_values
from textcat_core.data.identity import Keys, hash_bytes, hash_texts
from textcat_core.data.labels import (
    LabelRules,
    LabelTable,
    check_label_count,
    count_labels,
    to_indicator,
)
from textcat_core.data.near_copies import copy_keys, wording_of
from textcat_core.data.reconciler import reconcile
from textcat_core.errors import DataError, note, some
from textcat_core.splits import hold_out, linked
from textcat_core.unicode import plain_form

FEW_BLANKS = 0.02
"""Documents with blank labels are left out by default if they are at most this share."""
OPTIONAL = {"blanks": False, "written_labels": (), "groups": "", "weights": 1.0, "cells": ()}
OPTIONAL["splits"] = ()
"""The fields that are empty or have a value per document, with the value that stands for none."""


@dataclass(kw_only=True, eq=False, repr=False)
class Corpus:
    """Ids, label sets, and either texts or ready features. Lists, arrays and Series all do."""

    texts: list[str] | None = None
    features: Any = None
    """Documents × features, CSR or dense. Features skip preprocessing and representation."""
    labels: list[list[str]] = field(default_factory=list)
    """An empty list says that no label applies. None, NaN or "" is a blank, and is kept as []."""
    blanks: Sequence[bool] = ()
    """Which documents' labels were blank, where any were. They may just not be coded yet."""
    ids: list[str] = field(default_factory=list)
    """Row numbers from 1 when none are given."""
    has_ids: bool = True
    """False when the ids are only row numbers, which say nothing across files."""
    original_ids: Mapping[str, str] = field(default_factory=dict)
    """For each id that was changed to keep two texts apart, such as `7#2`: the id as written."""
    groups: Sequence[str] = ()
    """Each document's company, author or the like, which no split divides; "" is no group."""
    weights: Sequence[float] = ()
    """How much each document counts in fitting a classifier, where not all count 1."""
    fields: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Further columns by name, with a value for each document; "" is a missing value.
    A frame, or a dict for each document, does too."""
    name: str = "data"
    table: LabelTable | None = None
    declared_labels: Sequence[str] = ()
    """Labels that the file declares, whether or not a document has them."""
    numeric_labels: frozenset[str] = frozenset()
    """Labels that were numbers in the file, and so may have lost zeros."""
    written_labels: Sequence[Sequence[str]] = ()
    """Each document's labels before `match_labels` respelt them, for a table that lists both."""
    splits: Sequence[tuple[tuple[str, tuple[str, ...]], ...]] = ()
    """Where a label map splits some: each document's split codes, each with its candidates. These
    are not among its labels, unless only one is left, which is then a guess."""
    label_rules: LabelRules = field(default_factory=LabelRules)
    feature_names: Sequence[str] = ()
    reading: dict[str, Any] = field(default_factory=dict)
    """How the file was read, as JSON values: format, encoding, text_columns, id_column, …"""
    header: Sequence[str] = ()
    cells: Sequence[Sequence[Any]] = ()
    origin: TableOrigin | None = None
    """When a table is streamed: its own header, its rows, and their place in the file."""
    test: "Corpus | None" = None
    """The test part of a data set with a fixed split."""
    lang: str | None = None
    """A data set's language."""

    def __post_init__(self) -> None:
        if (self.texts is None) == (self.features is None):
            raise DataError("A corpus has either texts or features.")
        if self.texts is not None:
            self.texts = as_texts(listed(self.texts))
        else:
            self.features = as_features(self.features)
        n = len(self.texts) if self.texts is not None else self.features.shape[0]
        given = listed(self.labels)
        self.labels = as_label_sets(given) or [[] for _ in range(n)]
        rows = zip(given, self.labels, itertools.chain(self.blanks, [False] * n), strict=False)
        gapped = () if all(self.labels) else rows
        blanks = [not labels and (was or is_blank_label(row)) for row, labels, was in gapped]
        self.blanks = blanks if any(blanks) else ()
        self.ids = list(map(str, listed(self.ids)))
        if not self.ids:
            self.ids, self.has_ids = list(map(str, range(1, n + 1))), False
        self.written_labels = self.written_labels if len(self.written_labels) == n else ()
        self.groups = [as_group(group) for group in listed(self.groups)]
        self.weights = [as_weight(w, row) for row, w in enumerate(listed(self.weights), 1)]
        counts = {"label sets": len(self.labels), "ids": len(self.ids)}
        counts |= {"groups": len(self.groups) or n, "weights": len(self.weights) or n}
        self.fields = {str(k): field_values(listed(v)) for k, v in by_column(self.fields).items()}
        counts |= {f"values of {name!r}": len(values) for name, values in self.fields.items()}
        for what, count in counts.items():
            if count != n:
                raise DataError(f"There are {n} documents but {count} {what}.")

    @classmethod
    def of(
        cls,
        documents: Any,
        labels: Any = None,
        ids: Any = None,
        *,
        groups: Any = None,
        weights: Any = None,
        fields: Any = None,
    ) -> "Corpus":
        """A corpus from what a caller has: a corpus, texts, or a matrix of numbers."""
        given = {"labels": labels, "ids": ids, "groups": groups, "weights": weights}
        given |= {"fields": fields}
        given = {key: value for key, value in given.items() if value is not None}
        if isinstance(documents, Corpus):
            extra: dict[str, Any] = {"has_ids": True, "original_ids": {}} if ids is not None else {}
            extra |= (
                dict.fromkeys(["blanks", "written_labels", "splits"], ())
                if labels is not None
                else {}
            )
            return dataclasses.replace(documents, **given, **extra) if given else documents
        if getattr(documents, "ndim", 1) == 2:
            return cls(features=documents, **given)
        return cls(texts=documents, **given)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Corpus {self.name}: {len(self)} documents, {len(self.label_names())} labels>"

    def label_names(self) -> list[str]:
        names = {*itertools.chain.from_iterable(self.labels), *self.declared_labels}
        check_label_count(len(names))
        return sorted(names)

    def take(self, rows: Iterable[int]) -> Self:
        """The documents at those positions, in that order."""
        rows = list(rows)
        columns = {name: getattr(self, name) for name in ("texts", "ids", "labels", *OPTIONAL)}
        taken: dict[str, Any] = {
            name: [values[row] for row in rows] for name, values in columns.items() if values
        }
        features = None if self.features is None else self.features[rows]
        fields = {name: [values[row] for row in rows] for name, values in self.fields.items()}
        return dataclasses.replace(self, features=features, fields=fields, **taken)

    def learned_fields(self) -> dict[str, Sequence[str]]:
        """The fields, but for those that were read only as `carried_columns`."""
        carried = {*self.reading.get("carried_columns", ())}
        carried -= {*self.reading.get("field_columns", ())}
        return {name: values for name, values in self.fields.items() if name not in carried}

    def without_blanks(self, unlabelled: str | None = None) -> Self:
        """Leave out the documents with blank labels (`skip`), or make them examples (`negative`).

        With neither, a few are left out, and more than a few are an error.
        """
        if not (count := sum(self.blanks)):
            return self
        if unlabelled == "negative":
            return dataclasses.replace(self, blanks=())
        if unlabelled != "skip" and count > FEW_BLANKS * len(self):
            raise DataError(
                f"{self.name}: {count:,} of {len(self):,} documents have a blank label (id "
                f"{some(itertools.compress(self.ids, self.blanks), 3)}). If they are not coded "
                "yet, pass --unlabelled skip; if no label applies to them, --unlabelled negative."
            )
        note(f"{self.name}: left out {count:,} document(s) with a blank label.")
        return self.take(row for row, is_blank in enumerate(self.blanks) if not is_blank)

    def candidates(self) -> list[str]:
        """The new labels of the documents' split codes."""
        return sorted({label for own in self.splits for _, new in own for label in new})

    def without_splits(self) -> Self:
        """Leave out the documents with a split code: nobody has said what their labels are."""
        if not (count := sum(map(bool, self.splits))):
            return self
        note(f"{self.name}: {count:,} document(s) with a split code cannot be tested on.")
        rest = self.take(row for row, own in enumerate(self.splits) if not own)
        return rest.without_declared(self.candidates())

    def without_declared(self, labels: Iterable[str]) -> Self:
        dropped = set(labels)
        declared = [label for label in self.declared_labels if label not in dropped]
        return dataclasses.replace(self, declared_labels=declared)

    def with_guesses(self, lang: str | None) -> Self:
        """With a label chosen for each split code by the text, or else without that document."""
        return reconcile("guess", self, lang) if any(self.splits) else self

    def document_keys(self) -> Keys:
        """A hash per document, equal for equal texts or features."""
        if self.texts is not None:
            return hash_texts(map(plain_form, self.texts))
        X = as_csr(self.features)
        rows = zip(X.indptr, X.indptr[1:], strict=False)
        return hash_bytes(
            X.indices[a:b].astype("<i8").tobytes() + X.data[a:b].tobytes() for a, b in rows
        )

    def group_keys(self) -> Keys | None:
        """A hash per document, equal within a group and 0 outside any; None without groups."""
        grouped = np.array(list(map(bool, self.groups)), dtype=bool)
        return hash_texts(self.groups) * grouped if grouped.any() else None

    def split_keys(self) -> Keys:
        """A key per document, equal for those that a split must keep on one side."""
        wording = wording_of(self.texts or [""] * len(self))
        return linked(copy_keys(self.document_keys(), wording), self.group_keys())

    def split(self, share: float = 0.1, seed: int = 0) -> tuple[Self, Self]:
        """The rest and a held-out share, stratified by label, with groups and copies kept whole."""
        Y = to_indicator(self.labels, self.label_names())
        count = max(1, round(share * len(self)))
        rest, held = hold_out(Y, self.split_keys(), count, seed, coarse=any(self.groups))
        return self.take(rest), self.take(held)

    def keep_labels(self, names: Iterable[str]) -> Self:
        """Drop every other label. A document left with none stays, as a negative example."""
        kept = set(names)
        table = self.table and self.table.only(kept)
        labels = [[label for label in row if label in kept] for row in self.labels]
        return dataclasses.replace(self, labels=labels, table=table, declared_labels=())

    def with_rules(self, **changes: Any) -> Self:
        """With some fields of `label_rules` replaced."""
        rules = dataclasses.replace(self.label_rules, **changes)
        return dataclasses.replace(self, label_rules=rules)

    def match_labels(self, known: Iterable[str] = ()) -> Self:
        """Join the spellings of each label, under the `known` one where there is one."""
        return reconcile("match_labels", self, set(known), default=self)

    def match_table(self, table: LabelTable) -> LabelTable:
        """The table, with the spellings that a model or an earlier table has fixed."""
        return reconcile("match_table", self, table, default=table)

    def with_table(self, table: LabelTable) -> Self:
        """Attach a label table, and report the labels that it lacks."""
        corpus = self.match_labels(table.titles)
        table = corpus.match_table(table)
        used = count_labels(corpus.labels)
        missing = [label for label in used if label not in table.titles]
        if len(missing) > len(used) / 2:
            raise DataError(
                f"{len(missing)} of the {len(used)} labels in {self.name} are not in the label "
                f"table ({some(missing)}; the table has {some(table.leaves, 3)}). "
                "Is it another edition of the codes?"
            )
        if missing:
            warnings.warn(
                f"{len(missing)} label(s) in {self.name} are not in the label table: "
                f"{some(missing)}. They are kept, without titles.",
                stacklevel=2,
            )
        return dataclasses.replace(corpus, table=(corpus.table or LabelTable()) | table)
