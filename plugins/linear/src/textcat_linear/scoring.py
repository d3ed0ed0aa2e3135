"""Scores from sparse weights: a document touches only the weights of its own features."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel, run_chunks
from textcat_core.retrieval import rows_of, top_of, top_products

Array = NDArray[Any]

FIXED_BIAS = -1.0
"""With it, a label scores only through the features that it shares with a text."""

_ROWS_PER_TASK = 256
_PRODUCTS_PER_TASK = 1 << 22  # with few labels and features, a thread costs more than those rows
_DENSE_LABELS, _DENSE_WEIGHTS = 128, 1 << 21
_LARGEST_EXPONENT = 80.0  # exp(80) fits in float32, and its inverse is still a normal number


@dataclass(frozen=True, eq=False)
class Hyperplanes:
    weights: sparse.csr_matrix
    """Features × labels."""
    bias: NDArray[np.float32]
    trained: NDArray[np.bool_]
    """Whether the label had an example; one that had none scores 0."""

    def scores(self, X: sparse.csr_matrix, slope: float, threads: int) -> NDArray[np.float32]:
        """sigmoid(slope × margin), documents × labels."""
        scores = np.empty((X.shape[0], len(self.bias)), np.float32)
        documents, weights, dense = rows_of(X), rows_of(self.weights), self._dense

        def score(start: int, stop: int) -> None:
            part = scores[start:stop]
            _exponents(documents, start, weights, dense, self.bias, slope, part)
            np.exp(part, out=part)
            part += 1
            np.divide(self.trained, part, out=part)

        size = max(_ROWS_PER_TASK, _PRODUCTS_PER_TASK * len(scores) // (1 + X.nnz * len(self.bias)))
        run_chunks(score, len(scores), size=size, threads=threads)
        return scores

    def top_scores(self, X: Any, k: int, slope: float, threads: int) -> sparse.csr_matrix:
        """With one bias for all, the best labels are among those that share features with a row."""
        if not self._is_bias_fixed:
            return top_of(lambda rows: self.scores(rows, slope, threads), X, len(self.bias), k)
        best = top_products(X, self.weights, k, threads)
        best.data = 1 / (1 + np.exp(-slope * (best.data + FIXED_BIAS)))
        return best

    @functools.cached_property
    def _dense(self) -> NDArray[np.float32]:
        """The weights with their zeros, which add up quicker, if they are few; else no rows."""
        features, labels = self.weights.shape
        is_small = labels <= _DENSE_LABELS and features * labels <= _DENSE_WEIGHTS
        return self.weights.toarray() if is_small else np.empty((0, labels), np.float32)

    @functools.cached_property
    def _is_bias_fixed(self) -> bool:
        return bool((self.bias == FIXED_BIAS).all())


@kernel()
def _exponents(
    X: Any, first: int, weights: Any, dense: Array, bias: Array, slope: float, out: Array
) -> None:
    """-slope × margin for the rows from `first` on, summed in float64, which cannot overflow."""
    indptr, features, values = X
    starts, labels, weight = weights
    margins = np.empty(len(bias), np.float64)
    for row in range(len(out)):
        for label in range(len(bias)):
            margins[label] = bias[label]
        for at in range(indptr[first + row], indptr[first + row + 1]):
            feature, value = features[at], np.float64(values[at])
            if len(dense):
                for label in range(len(bias)):
                    margins[label] += value * dense[feature, label]
                continue
            for k in range(starts[feature], starts[feature + 1]):
                margins[labels[k]] += value * weight[k]
        for label in range(len(bias)):
            exponent = -slope * margins[label]
            out[row, label] = max(-_LARGEST_EXPONENT, min(exponent, _LARGEST_EXPONENT))
