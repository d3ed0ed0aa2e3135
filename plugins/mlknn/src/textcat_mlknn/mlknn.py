"""ML-kNN (Zhang and Zhou, 2007).

If m of the n training documents have a label, and c of a new document's k neighbours do:

    present = (s + m)     / (2s + n) × (s + with[c])    / (s(k + 1) + m)
    absent  = (s + n - m) / (2s + n) × (s + without[c]) / (s(k + 1) + n - m)
    score   = present / (present + absent)

`with[c]` and `without[c]` count the training documents, with and without the label, of whose
neighbours exactly c have it.
"""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import check_indices, check_memory, kernel
from textcat_mlknn.features import as_features
from textcat_mlknn.memory import Memory, NeighbourClassifier
from textcat_mlknn.search import Distance


@dataclass(kw_only=True)
class MLkNN(NeighbourClassifier):
    """A label's score is its posterior, given how many of the k neighbours have it."""

    k: int = param(10, "how many neighbours", min=1)
    s: float = param(1.0, "smoothing added to every count; 1 is Laplace's", min=1e-9, max=1e9)

    _name: ClassVar[str] = "mlknn"
    _distance: ClassVar[Distance] = "euclidean"

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        check_parameters(self)
        context, memory = context or Context(), self._memorize(X, Y)
        (n, labels), k = memory.Y.shape, self._usable_k(memory)
        if k < self.k:
            warnings.warn(
                f"mlknn lowers k from {self.k} to {k}: "
                f"each of the {n} training documents has only {k} others.",
                stacklevel=2,
            )
        check_memory(48 * labels * (k + 1), f"mlknn with k={k} and {labels:,} labels")
        rows = memory.searcher.nearest(memory.X, k, context.threads, skip_own=True, keys=False).rows
        counts = np.zeros((2, labels, k + 1), np.int64)
        _tally(rows, memory.Y.indptr, memory.Y.indices, counts)
        counts[:, :, 0] = _class_sizes(memory.Y) - counts.sum(axis=2)
        self._keep(memory, counts)
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        check_fitted(self, "_memory")
        context, memory = context or Context(), self._memory
        X, Y = as_features(X, memory.X.shape[1]), memory.Y
        k = len(self._posteriors) - 1
        rows = memory.searcher.nearest(X, k, context.threads, keys=False).rows
        scores = self._posteriors[:1].repeat(X.shape[0], axis=0)
        _look_up(rows, Y.indptr, Y.indices, self._posteriors, scores)
        return scores

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"counts": self._counts}

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            memory = self._recall(state)
            (n, labels), k = memory.Y.shape, self._usable_k(memory)
            counts = saved_array(state, "counts", np.int64, (2, labels, k + 1))
            check_indices(counts, n + 1, "Its table of counts")
            if (counts.sum(axis=2) != _class_sizes(memory.Y)).any():
                raise DataError("Its counts do not add up to its documents.")
            self._keep(memory, counts)

    def _usable_k(self, memory: Memory) -> int:
        return min(int(self.k), memory.Y.shape[0] - 1)

    def _keep(self, memory: Memory, counts: NDArray[np.int64]) -> None:
        """`counts[h, l, c]`: documents without (0) or with (1) label l, c neighbours having it."""
        sizes = counts.sum(axis=2, keepdims=True)
        priors = (self.s + sizes) / (2 * self.s + memory.Y.shape[0])
        likelihoods = (self.s + counts) / (self.s * counts.shape[2] + sizes)
        absent, present = priors * likelihoods
        self._posteriors = np.ascontiguousarray((present / (present + absent)).T, np.float32)
        self._memory, self._counts = memory, counts


def _class_sizes(Y: sparse.csr_matrix) -> NDArray[np.int64]:
    """Per label, how many documents lack it and how many have it."""
    having = np.bincount(Y.indices, minlength=Y.shape[1])
    return np.stack([Y.shape[0] - having, having])


@kernel()
def _count_labels(neighbours: Any, starts: Any, labels: Any, votes: Any, seen: Any) -> int:
    """Add the neighbours' labels to `votes`, list the distinct ones in `seen`, say how many."""
    distinct = 0
    for row in neighbours:
        for entry in range(starts[row], starts[row + 1]):
            label = labels[entry]
            seen[distinct] = label
            distinct += votes[label] == 0
            votes[label] += 1
    return distinct


@kernel()
def _tally(neighbours: Any, starts: Any, labels: Any, counts: Any) -> None:
    """Fill `counts` for one neighbour or more, visiting only the labels that some neighbour has."""
    width = counts.shape[1]
    votes, seen, has = (
        np.zeros(width, np.int64),
        np.empty(width + 1, np.int64),
        np.zeros(width, np.int64),
    )
    for document in range(len(neighbours)):
        own = labels[starts[document] : starts[document + 1]]
        for label in own:
            has[label] = 1
        for label in seen[: _count_labels(neighbours[document], starts, labels, votes, seen)]:
            counts[has[label], label, votes[label]] += 1
            votes[label] = 0
        for label in own:
            has[label] = 0


@kernel()
def _look_up(neighbours: Any, starts: Any, labels: Any, posteriors: Any, scores: Any) -> None:
    """Set the scores of the labels that some neighbour has."""
    votes, seen = np.zeros(scores.shape[1], np.int64), np.empty(scores.shape[1] + 1, np.int64)
    for query in range(len(neighbours)):
        for label in seen[: _count_labels(neighbours[query], starts, labels, votes, seen)]:
            scores[query, label] = posteriors[votes[label], label]
            votes[label] = 0
