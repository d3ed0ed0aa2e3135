"""Scores as a table with a row per document: of every label, or of only its best few."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from textcat_core.compute import as_csr, check_memory

Scores = NDArray[np.float32]
Indices = NDArray[np.integer]
Table = NDArray[Any]
"""Documents × places, of any element type."""


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Scores for documents × labels, kept for every label or for only each document's best.

    Each row has the same number of *places*, and each place holds one label's score. A *table* is
    any array shaped like `values`. Code that works on tables, and converts with `pick` and
    `matrix`, serves both forms.
    """

    values: Scores
    """Documents × places. A label that has no place in a row scores 0 there."""
    columns: NDArray[np.int32] | None
    """Each place's label, ascending in a row. None when every label has its place."""
    labels: int
    """How many labels there are, listed or not."""

    @classmethod
    def of(
        cls, scores: "Shortlist | sparse.csr_matrix | ArrayLike", k: int | None = None
    ) -> "Shortlist":
        """From a dense array or a sparse matrix; with `k`, each row keeps only its best."""
        if isinstance(scores, Shortlist):
            if k is None or (scores.is_cut and scores.values.shape[1] == min(k, scores.labels)):
                return scores
            scores = scores.matrix()
        if sparse.issparse(scores):
            return _padded(as_csr(scores), k)
        scores = np.asarray(scores, dtype=np.float32)
        if k is None:
            return cls(scores, None, scores.shape[-1])
        return _padded(cls.of(scores).matrix(), k)

    @classmethod
    def stacked(cls, parts: Sequence["Shortlist"]) -> "Shortlist":
        """The documents of several lists of the same width, one after another."""
        if len(parts) == 1:
            return parts[0]
        columns = [part.columns for part in parts if part.columns is not None]
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.concatenate(columns) if columns else None, parts[0].labels)

    @staticmethod
    def aligned(lists: Sequence["Shortlist"]) -> list["Shortlist"]:
        """The same scores, with one `columns` for all: a place for each label that any lists."""
        if not any(each.is_cut for each in lists):
            return list(lists)
        matrices = [each.matrix() for each in lists]
        union = _padded(sum(matrices[1:], matrices[0]), None)
        return [union.with_values(union.pick(matrix)) for matrix in matrices]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Indices | NDArray[np.bool_] | slice) -> "Shortlist":
        columns = None if self.columns is None else self.columns[rows]
        return Shortlist(self.values[rows], columns, self.labels)

    @property
    def shape(self) -> tuple[int, int]:
        """Documents and labels."""
        return len(self.values), self.labels

    @property
    def is_cut(self) -> bool:
        """Whether a row may lack some labels."""
        return self.columns is not None

    @property
    def label_table(self) -> Indices:
        """The table of each place's label."""
        every = np.broadcast_to(np.arange(self.values.shape[1]), self.values.shape)
        return every if self.columns is None else self.columns

    @functools.cached_property
    def dense(self) -> Scores:
        """Documents × labels, refused if that cannot fit."""
        if self.columns is None:
            return self.values
        check_dense(*self.shape, "A component reads every label, so its table")
        scores = np.zeros(self.shape, dtype=np.float32)
        np.put_along_axis(scores, self.columns, self.values, 1)
        return scores

    def with_values(self, table: Table) -> "Shortlist":
        """The same places with other scores."""
        return dataclasses.replace(self, values=table)

    def spread(self, by_label: NDArray[Any]) -> Table:
        """Each place's entry of an array with one for each label. It may need broadcasting."""
        return by_label if self.columns is None else by_label[self.columns]

    def pick(self, matrix: sparse.csr_matrix) -> Table:
        """The table of a documents × labels matrix's entries."""
        if self.columns is None:
            return matrix.toarray()
        table, entries = np.zeros(self.values.shape, matrix.dtype), matrix.tocoo()
        places = self.places(entries.row, entries.col)
        table[entries.row[places >= 0], places[places >= 0]] = entries.data[places >= 0]
        return table

    def matrix(self, table: Table | None = None) -> sparse.csr_matrix:
        """The documents × labels matrix of a table, or of the scores, with no stored zero."""
        table = self.values if table is None else table
        kept = np.flatnonzero(table)
        starts = np.searchsorted(kept, np.arange(len(self) + 1) * table.shape[1])
        labels = kept % max(1, table.shape[1]) if self.columns is None else self.columns.take(kept)
        return sparse.csr_matrix((table.take(kept), labels, starts), self.shape)

    def places(self, rows: Indices, labels: Indices) -> NDArray[np.intp]:
        """Where each (document, label) pair stands in its row, or -1."""
        if self.columns is None:
            return np.asarray(labels)
        rows = np.asarray(rows, dtype=np.int64)
        wanted = rows * self.labels + labels
        found = np.searchsorted(self._cells, wanted).clip(max=len(self._cells) - 1)
        return np.where(self._cells[found] == wanted, found - rows * self.values.shape[1], -1)

    def at(self, rows: Indices, labels: Indices) -> Scores:
        """The scores of some (document, label) pairs."""
        places = self.places(rows, labels)
        return self.values[rows, places] * (places >= 0)

    def widened(self, labels: int) -> "Shortlist":
        """With more labels, which score 0."""
        more = 0 if self.is_cut else labels - self.labels
        return Shortlist(np.pad(self.values, ((0, 0), (0, more))), self.columns, labels)

    def only(self, labels: NDArray[np.intp]) -> "Shortlist":
        """Only those labels, numbered afresh."""
        if self.columns is None:
            return Shortlist.of(np.take(self.values, labels, axis=1))
        return _padded(as_csr(self.matrix()[:, labels]), self.values.shape[1])

    def merged(self, groups: NDArray[np.intp], reduce: np.ufunc) -> "Shortlist":
        """Scores of groups of labels, such as their sum. `groups` has each label's, or -1."""
        count = int(groups.max()) + 1
        if self.columns is None:
            order = np.argsort(groups, kind="stable")
            starts = np.searchsorted(groups[order], np.arange(count))
            return Shortlist(reduce.reduceat(self.values[:, order], starts, 1), None, count)
        rows, places = np.nonzero((self.values > 0) & (self.spread(groups) >= 0))
        cells = rows * count + groups[self.columns[rows, places]]
        order = np.argsort(cells, kind="stable")
        cells, starts = np.unique(cells[order], return_index=True)
        values = reduce.reduceat(self.values[rows, places][order], starts)
        matrix = sparse.csr_matrix((values, np.divmod(cells, count)), (len(self), count))
        return _padded(as_csr(matrix), self.values.shape[1])

    @functools.cached_property
    def _cells(self) -> NDArray[np.int64]:
        return (np.arange(len(self))[:, None] * self.labels + self.label_table).ravel()


def check_dense(documents: int, labels: int, who: str, copies: int = 1) -> None:
    check_memory(
        4 * copies * documents * labels,
        f"{who} of {documents:,} documents × {labels:,} labels",
        "With so many labels use auto, linear, knn or title-match, joined by rank or average.",
    )


def _padded(matrix: sparse.csr_matrix, k: int | None) -> Shortlist:
    """Rows are cut to `k` labels, and short ones filled with the first labels that they lack."""
    (n, labels), longest = matrix.shape, int(np.diff(matrix.indptr).max(initial=1))
    k = min(k or longest, labels)
    if longest > k:
        from textcat_core.retrieval import largest  # imports numba

        matrix = largest(matrix, k)
    marks = sparse.csr_matrix((matrix.data + 1, matrix.indices, matrix.indptr), matrix.shape)
    free = marks[:, :k].toarray() == 0
    free &= free.cumsum(axis=1, dtype=np.int32) <= (k - np.diff(matrix.indptr))[:, None]
    filling = sparse.csr_matrix(free)
    filling.resize(n, labels)
    full = marks - filling
    values = np.zeros(n * k, dtype=np.float32)
    values[full.data > 0] = matrix.data
    return Shortlist(values.reshape(n, k), full.indices.astype(np.int32).reshape(n, k), labels)


class DenseScores:
    """A field that takes scores in any form, keeps a `Shortlist`, and is read as a dense array."""

    def __get__(self, record: Any, owner: object = None) -> Scores:
        if record is None:
            raise AttributeError  # tells dataclass that the field has no default
        return record.shortlist.dense

    def __set__(self, record: Any, scores: Any) -> None:
        vars(record)["shortlist"] = Shortlist.of(scores)


class DenseMemberScores:
    """The same for the scores of several members."""

    def __get__(self, record: Any, owner: object = None) -> Sequence[Scores]:
        if record is None:
            raise AttributeError
        if cut := [each for each in record.shortlists if each.is_cut]:
            who = "A combiner reads every label, so its table"
            check_dense(len(cut[0]), cut[0].labels, who, len(cut))
        return [each.dense for each in record.shortlists]

    def __set__(self, record: Any, scores: Sequence[Any]) -> None:
        vars(record)["shortlists"] = list(map(Shortlist.of, scores))
