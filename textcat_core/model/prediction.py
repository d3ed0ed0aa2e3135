"""Scores for a set of documents, with the one tie order that everything downstream shares."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_indicator

Scores = NDArray[np.float32]

_CELLS_PER_SORT = 1 << 20


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a decision or a metric reads: scores, ranks and, once decided, label sets."""

    scores: Scores
    """Documents × labels, in [0, 1]; 0 means no belief."""
    sets: sparse.csr_matrix = None
    """The decided labels, as a CSR indicator matrix; None on the way into a decision."""
    lengths: NDArray[np.int64] | None = None
    """Words per document."""
    document_keys: NDArray[np.uint64] | None = None
    label_keys: NDArray[np.uint64] | None = None
    """Ties fall in the order of a hash of the two keys; row and column numbers by default."""
    texts: Any = None
    """An array of the documents' texts, as they were given."""
    confidence: NDArray[np.float64] | None = None
    accepted: NDArray[np.bool_] | None = None
    """With `accept`: each document's chance of being right, and whether that is enough."""
    reasons: Any = None
    fallbacks: Any = None
    """With `accept`, arrays: why a document goes to review, and any coarser label; else None."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "scores", np.asarray(self.scores, dtype=np.float32))
        if self.sets is not None:
            object.__setattr__(self, "sets", as_indicator(self.sets, rows=len(self.scores)))

    @functools.cached_property
    def ranks(self) -> NDArray[np.int32]:
        """Ordinal ranks, 1 for the best label; ties are in seeded random order."""
        ranks = np.empty(self.scores.shape, dtype=np.int32)
        places = np.arange(1, self.scores.shape[-1] + 1, dtype=np.int32)
        for rows in self._chunks(len(ranks)):
            np.put_along_axis(ranks[rows], np.argsort(self._sort_keys(rows), axis=1), places, 1)
        return ranks

    def top(self, k: int) -> NDArray[np.intp]:
        """The columns of each document's `k` best labels, best first, in the order of `ranks`."""
        k = min(k, self.scores.shape[1])
        best = np.empty((len(self.scores), k), dtype=np.intp)
        unsettled = np.arange(len(best) if k else 0)
        if k == 1:  # hashing is the costly part, and only a tie needs it
            best[:, 0] = self.scores.argmax(axis=1)
            level = self.scores == np.take_along_axis(self.scores, best, 1)
            unsettled = np.flatnonzero(np.count_nonzero(level, axis=1) > 1)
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
        chosen = dataclasses.replace(self, scores=self.sets.multiply(self.scores).toarray())
        first, n = chosen.top(1)[:, 0], len(self.scores)
        marks = sparse.csr_matrix((np.ones(n), first, np.arange(n + 1)), self.scores.shape)
        return as_indicator(marks.multiply(self.sets))

    def with_sets(self, sets: Any) -> Self:
        decided = dataclasses.replace(self, sets=sets)
        if "ranks" in vars(self):
            vars(decided)["ranks"] = self.ranks
        return decided

    def take(self, rows: NDArray[np.intp] | slice) -> Self:
        """Only those documents."""
        taken = {name: part[rows] for name, part in self._by_row().items()}
        return dataclasses.replace(self, **taken)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The documents of several predictions over the same labels."""
        by_row = [part._by_row() for part in parts]
        joined = {key: stack([each[key] for each in by_row]) for key in by_row[0]}
        return dataclasses.replace(parts[0], **joined)

    def _by_row(self) -> dict[str, Any]:
        names = (field.name for field in dataclasses.fields(self) if field.name != "label_keys")
        return {name: part for name in names if (part := getattr(self, name)) is not None}

    def _chunks(self, count: int) -> list[slice]:
        size = max(1, _CELLS_PER_SORT // max(1, self.scores.shape[1]))
        return [slice(start, start + size) for start in range(0, count, size)]

    def _sort_keys(self, rows: slice | NDArray[np.intp]) -> NDArray[np.uint64]:
        """Keys that ascend from the best label: the score's bits above 32 random ones."""
        n, width = self.scores.shape
        documents = np.arange(n) if self.document_keys is None else self.document_keys
        labels = np.arange(width) if self.label_keys is None else self.label_keys
        noise = _mix(_mix(documents[rows].astype(np.uint64))[:, None] + labels.astype(np.uint64))
        bits = ~(self.scores[rows] + np.float32(0)).view(np.uint32)  # adding 0 turns -0.0 into 0.0
        return (bits.astype(np.uint64) << np.uint64(32)) | (noise >> np.uint64(32))


def stack(parts: Sequence[Any]) -> Any:
    """The rows of several arrays, or of several sparse matrices."""
    if len(parts) == 1:
        return parts[0]
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def _mix(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 finalizer."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
