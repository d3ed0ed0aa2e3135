"""Scores for a set of documents, with the one tie order that everything downstream shares."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_indicator
from textcat_core.contracts.shortlist import DenseScores, Indices, Shortlist, check_dense

_CELLS_PER_SORT = 1 << 20
_FEW_PLACES = 16
_NOT_BY_ROW = "scores", "label_keys", "label_frequencies", "trained_on"


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Scores and ranks for some documents and, once a decision has run, their label sets.

    Matrices are documents × labels, and arrays have an entry for each document unless their names
    say labels. `scores` may be given as a dense array, a sparse matrix or a `Shortlist`.
    """

    scores: DenseScores = DenseScores()  # noqa: RUF009
    """Documents × labels, in [0, 1]; 0 means no belief. With many labels, read `shortlist`."""
    sets: sparse.csr_matrix = None
    """The decided labels, as a CSR indicator matrix; None on the way into a decision."""
    lengths: NDArray[np.int64] | None = None
    """Words per document."""
    document_keys: NDArray[np.uint64] | None = None
    label_keys: NDArray[np.uint64] | None = None
    """Ties fall in the order of a hash of the two keys; row and column numbers by default."""
    texts: NDArray[np.object_] | None = None
    """An array of the documents' texts, as they were given."""
    confidence: NDArray[np.float64] | None = None
    accepted: NDArray[np.bool_] | None = None
    """With `accept`: each document's chance of being right, and whether that is enough."""
    reasons: NDArray[np.object_] | None = None
    fallbacks: NDArray[np.object_] | None = None
    """With `accept`, arrays: why a document goes to review, and any coarser label; else None."""
    label_frequencies: NDArray[np.int64] | None = None
    trained_on: int | None = None
    """The model's training documents: per label, and in all."""
    rulings: NDArray[np.object_] | None = None
    """With an index or rules: each document's `Ruling`, or None."""

    if TYPE_CHECKING:

        @property
        def shortlist(self) -> Shortlist:
            """The scores as they are kept."""

    def __post_init__(self) -> None:
        if self.sets is not None:
            object.__setattr__(self, "sets", as_indicator(self.sets, rows=self.shape[0]))

    def __repr__(self) -> str:
        return "<Prediction of {:,} documents and {:,} labels>".format(*self.shape)

    @property
    def shape(self) -> tuple[int, int]:
        return self.shortlist.shape

    @functools.cached_property
    def ranks(self) -> NDArray[np.int32]:
        """Ordinal ranks, 1 for the best label; ties are in seeded random order."""
        if self.shortlist.is_cut:
            check_dense(*self.shape, "A component that reads every label's rank", 2)
            return self.replace(scores=self.scores).ranks
        return self._ranks_of_places

    def ranks_at(self, rows: Indices, labels: Indices) -> NDArray[np.int32]:
        """The ranks of some (document, label) pairs. Unlisted labels get seeded random ones."""
        listed = self.shortlist
        ranks = self._ranks_of_places[rows, listed.places(rows, labels)]
        if not listed.is_cut:
            return ranks
        scored = np.count_nonzero(listed.values, axis=1)[rows]
        share = self._noise(rows, np.reshape(labels, (-1, 1))).ravel() / 2**32
        drawn = scored + 1 + (share * (listed.labels - scored)).astype(np.int32)
        return np.where(listed.at(rows, labels) > 0, ranks, drawn)

    def top(self, k: int) -> NDArray[np.intp]:
        """The columns of each document's `k` best labels, best first, in the order of `ranks`.

        The shape is documents × `k`. Where a shortlist is too short, labels that score 0 follow.
        """
        listed = self.shortlist
        if listed.is_cut and listed.values.shape[1] < min(k, listed.labels):
            return self.replace(scores=Shortlist.of(listed, k)).top(k)
        return np.take_along_axis(listed.label_table, self.top_places(k), 1).astype(np.intp)

    def top_places(self, k: int) -> NDArray[np.intp]:
        """As `top`, but as places in the shortlist, and no more than it has."""
        values = self.shortlist.values
        k = min(k, values.shape[1])
        best = np.empty((len(values), k), dtype=np.intp)
        unsettled = np.arange(len(best) if k else 0)
        if 0 < k <= _FEW_PLACES:  # hashing is the costly part, and only a tie needs it
            tied = [_fill_best(values[rows], best[rows]) for rows in self._chunks(len(best))]
            unsettled = np.flatnonzero(np.concatenate(tied)) if tied else unsettled
        for rows in (unsettled[chunk] for chunk in self._chunks(len(unsettled))):
            keys = self._sort_keys(rows)
            chosen = np.argpartition(keys, k - 1, axis=1)[:, :k]
            order = np.argsort(np.take_along_axis(keys, chosen, 1), axis=1)
            best[rows] = np.take_along_axis(chosen, order, 1)
        return best

    def is_right(self, truth: sparse.csr_matrix, on: str = "set") -> NDArray[np.bool_]:
        """Whether each document's whole label `set`, or its `top` (first) label, is right.

        A document that was given no label has no first one, and is right only if it has none.
        """
        same = np.diff((self.sets != truth).indptr) == 0
        if on == "set":
            return same
        hit = np.asarray(self.first_labels().multiply(truth).sum(axis=1)).ravel() > 0
        return np.where(np.diff(self.sets.indptr) > 0, hit, same)

    def first_labels(self) -> sparse.csr_matrix:
        """`sets` with only the best label of each."""
        listed, n = self.shortlist, self.shape[0]
        chosen = self.replace(scores=listed.with_values(listed.values * listed.pick(self.sets)))
        marks = sparse.csr_matrix((np.ones(n), chosen.top(1)[:, 0], np.arange(n + 1)), self.shape)
        return as_indicator(marks.multiply(self.sets))

    def replace(self, **fields: Any) -> Self:
        """A copy with other fields. Unlike `dataclasses.replace`, it keeps a shortlist cut."""
        return dataclasses.replace(self, **{"scores": self.shortlist, **fields})

    def with_sets(self, sets: sparse.csr_matrix | NDArray[np.bool_]) -> Self:
        """A copy with these label sets."""
        decided = self.replace(sets=sets)
        if "_ranks_of_places" in vars(self):
            vars(decided)["_ranks_of_places"] = self._ranks_of_places
        return decided

    def take(self, rows: NDArray[np.intp] | slice) -> Self:
        """Only those documents."""
        taken = {name: part[rows] for name, part in self._by_row().items()}
        return self.replace(scores=self.shortlist[rows], **taken)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The documents of several predictions over the same labels."""
        by_row = [part._by_row() for part in parts]
        joined = {key: stack([each[key] for each in by_row]) for key in by_row[0]}
        return parts[0].replace(scores=Shortlist.stacked([p.shortlist for p in parts]), **joined)

    def _by_row(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(self) if field.name not in _NOT_BY_ROW)
        return {name: part for name in names if (part := getattr(self, name)) is not None}

    @functools.cached_property
    def _ranks_of_places(self) -> NDArray[np.int32]:
        ranks = np.empty(self.shortlist.values.shape, dtype=np.int32)
        places = np.arange(1, np.size(ranks, 1) + 1, dtype=np.int32)
        for rows in self._chunks(len(ranks)):
            np.put_along_axis(ranks[rows], np.argsort(self._sort_keys(rows), axis=1), places, 1)
        return ranks

    def _chunks(self, count: int) -> list[slice]:
        size = max(1, _CELLS_PER_SORT // max(1, self.shortlist.values.shape[1]))
        return [slice(start, start + size) for start in range(0, count, size)]

    def _sort_keys(self, rows: slice | NDArray[np.intp]) -> NDArray[np.uint64]:
        """Keys that ascend from the best label: the score's bits above 32 random ones."""
        part = self.shortlist[rows]
        bits = ~(part.values + np.float32(0)).view(np.uint32)  # adding 0 turns -0.0 into 0.0
        labels = np.arange(part.labels) if part.columns is None else part.columns
        return (bits.astype(np.uint64) << np.uint64(32)) | self._noise(rows, labels)

    def _noise(self, rows: Indices | slice, labels: Indices) -> NDArray[np.uint64]:
        """32 bits for each of those documents, and each label in its row of `labels`."""
        documents = np.arange(self.shape[0]) if self.document_keys is None else self.document_keys
        keys = labels if self.label_keys is None else self.label_keys[labels]
        mixed = _mix(_mix(documents[rows].astype(np.uint64))[:, None] + keys.astype(np.uint64))
        return mixed >> np.uint64(32)


def stack(parts: Sequence[Any]) -> Any:
    """The rows of several arrays, or of several sparse matrices."""
    if len(parts) == 1:
        return parts[0]
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def _fill_best(values: NDArray[np.float32], best: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Put each row's highest places into `best`, and tell the rows where a tie decides them."""
    left, rows = values.copy(), np.arange(len(values))
    found = np.empty((best.shape[1] + 1, len(values)), values.dtype)
    for rank in range(len(found)):
        places = left.argmax(axis=1)
        found[rank], left[rows, places] = left[rows, places], -np.inf
        best[:, rank : rank + 1] = places[:, None]
    return np.asarray((found[1:] == found[:-1]).any(axis=0))


def _mix(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finalizer."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
