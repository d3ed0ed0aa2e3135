"""Scores from sparse weights: a document touches only the weights of its own features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel, run_chunks

Array = NDArray[Any]

_ROWS_PER_TASK = 256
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
        documents, weights = _arrays(X), _arrays(self.weights)

        def score(start: int, stop: int) -> None:
            part = scores[start:stop]
            _exponents(documents, start, weights, self.bias, slope, part)
            np.exp(part, out=part)
            part += 1
            np.divide(self.trained, part, out=part)

        run_chunks(score, len(scores), size=_ROWS_PER_TASK, threads=threads)
        return scores


def _arrays(matrix: sparse.csr_matrix) -> tuple[Array, ...]:
    """Unsigned indices spare numba's test for negative ones; read-only views, a second compile."""
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    views = matrix.indptr.view(f"u{matrix.indptr.itemsize}"), indices, matrix.data.view()
    for view in views:
        view.flags.writeable = False
    return views


@kernel()
def _exponents(X: Any, first: int, weights: Any, bias: Array, slope: float, out: Array) -> None:
    """-slope × margin for the rows from `first` on, summed in float64, which cannot overflow."""
    indptr, features, values = X
    starts, labels, weight = weights
    margins = np.empty(len(bias), np.float64)
    for row in range(len(out)):
        for label in range(len(bias)):
            margins[label] = bias[label]
        for at in range(indptr[first + row], indptr[first + row + 1]):
            feature, value = features[at], np.float64(values[at])
            for k in range(starts[feature], starts[feature + 1]):
                margins[labels[k]] += value * weight[k]
        for label in range(len(bias)):
            exponent = -slope * margins[label]
            out[row, label] = max(-_LARGEST_EXPONENT, min(exponent, _LARGEST_EXPONENT))
