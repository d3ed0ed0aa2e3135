"""The `ridge` classifier: kernel ridge regression, which suits an encoder's vectors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from textcat_core import Context, DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import as_indicator, check_memory

Floats = NDArray[np.float32]

_ROWS_AT_ONCE = 4096
_MARGIN = 0.1
"""Estimates up to this far outside [0, 1] keep their order."""
_LARGEST = 1e12


@dataclass(kw_only=True)
class Ridge:
    """The kernel is exp(sharpness × (cosine − 1)), on vectors less their mean."""

    sharpness: float = param(2.0, "higher lets only nearer documents count", above=0, max=100)
    penalty: float = param(0.3, "higher fits the training data less closely", min=1e-4, max=1e6)
    landmarks: int = param(4000, "most training rows that new ones are compared with", min=1)

    inputs: ClassVar[tuple[str, ...]] = ("dense",)
    default_representation: ClassVar[str] = "encoder"
    keeps_documents: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True
    state_version: ClassVar[int] = 1

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        check_parameters(self)
        context, X = context or Context(), _checked(X)
        Y, count = as_indicator(Y, rows=len(X)), min(len(X), self.landmarks)
        check_memory(8 * count * (3 * count + 2 * Y.shape[1]), "ridge", "Lower its landmarks.")
        weights = np.ones(len(X)) if context.weights is None else context.weights
        self._mean = X.mean(axis=0, dtype=np.float64).astype(np.float32)
        chosen = np.sort(np.random.default_rng(context.seed).permutation(len(X))[:count])
        self._landmarks = self._unit(X[chosen]).astype(np.float32)
        system = self._kernel(X[chosen])
        if count == len(X):
            system[np.diag_indices(count)] += self.penalty / weights
            targets = Y.toarray()
        else:  # Nyström's approximation
            system[np.diag_indices(count)] += 1e-4  # equal texts make equal landmarks
            system *= self.penalty
            targets = np.zeros((count, Y.shape[1]))
            for start in range(0, len(X), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                roots = np.sqrt(weights[rows])
                near = self._kernel(X[rows]) * roots[:, None]
                system += near.T @ near
                targets += (Y[rows].T @ sparse.diags(roots) @ near).T
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        self._weights = linalg.cho_solve(factor, targets, check_finite=False).astype(np.float32)
        return self

    def scores(self, X: Any, context: Context | None = None) -> Floats:
        check_fitted(self, "_weights")
        X, is_trained = _checked(X, len(self._mean)), self._weights.any(axis=0)
        scores = np.empty((len(X), len(is_trained)), np.float32)
        for start in range(0, len(X), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            estimates = self._kernel(X[rows]).astype(np.float32) @ self._weights
            scores[rows] = ((estimates + _MARGIN) / (1 + 2 * _MARGIN)).clip(0, 1) * is_trained
        return scores

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_weights")
        return {"mean": self._mean, "landmarks": self._landmarks, "weights": self._weights}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._landmarks = saved_array(state, "landmarks", np.float32, (None, None), below=2)
            count, width = self._landmarks.shape
            self._mean = saved_array(state, "mean", np.float32, (width,), below=_LARGEST)
            self._weights = saved_array(state, "weights", np.float32, (count, None), below=_LARGEST)

    def _unit(self, X: Floats) -> NDArray[np.float64]:
        centred = X.astype(np.float64) - self._mean
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)

    def _kernel(self, X: Floats) -> NDArray[np.float64]:
        """Rows are rounded as the landmarks were, so that their own kernel is symmetric."""
        near = self._unit(X).astype(np.float32).astype(np.float64) @ self._landmarks.T
        near -= 1
        near *= self.sharpness
        return np.exp(near, out=near)


def _checked(X: Any, columns: int | None = None) -> Floats:
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float32)
    if X.ndim != 2 or not (np.abs(X) < _LARGEST).all() or not (len(X) or columns):
        raise DataError(f"ridge needs a matrix of numbers within ±{_LARGEST:g}; got {X.shape}.")
    if columns is not None and X.shape[1] != columns:
        raise DataError(f"The model was fitted on {columns} features; got {X.shape[1]}.")
    return X
