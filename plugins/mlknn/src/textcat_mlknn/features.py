"""Feature matrices, sparse or dense: checking them, and the row arithmetic both kinds share."""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import DataError
from textcat_core.compute import as_csr

_LARGEST = 1e100
"""Sums of squares stay finite below this."""


def as_features(X: Any, columns: int | None = None) -> Any:
    """A checked CSR matrix or array: float32 stays so, all else becomes float64."""
    dtype = np.float32 if getattr(X, "dtype", None) == np.float32 else np.float64
    if sparse.issparse(X):
        X = as_csr(X, columns=columns, dtype=dtype)
        if dtype == np.float32:  # it is finite, and so not too large
            return X
        values = X.data
    else:
        X = values = np.asarray(X, dtype=dtype)
        if X.ndim != 2:
            raise DataError(f"Features must be a matrix, documents × features; got {X.shape}.")
        if columns is not None and X.shape[1] != columns:
            raise DataError(f"The model was fitted on {columns} features; got {X.shape[1]}.")
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if not np.isfinite(largest):
        raise DataError("The matrix holds NaN or infinite values.")
    if largest > _LARGEST:
        raise DataError(f"The matrix holds values beyond ±{_LARGEST:g}: scale the features.")
    return X


def squared_norms(X: Any) -> NDArray[np.float64]:
    if not sparse.issparse(X):
        return np.einsum("ij,ij->i", X, X, dtype=np.float64)
    norms, filled = np.zeros(X.shape[0]), np.flatnonzero(np.diff(X.indptr))
    norms[filled] = np.add.reduceat(np.square(X.data, dtype=np.float64), X.indptr[filled])
    return norms


def divide_rows(X: Any, divisors: NDArray[np.float64]) -> Any:
    """Each row over its divisor, in float64; a divisor of 0 leaves the row as it is."""
    divisors = np.where(divisors > 0, divisors, 1.0)
    if not sparse.issparse(X):
        return X / divisors[:, None]
    values = X.data / np.repeat(divisors, np.diff(X.indptr))
    return sparse.csr_matrix((values, X.indices, X.indptr), shape=X.shape)


def unit_rows(X: Any) -> Any:
    return divide_rows(X, np.sqrt(squared_norms(X)))


def earlier_copies(X: sparse.csr_matrix) -> NDArray[np.int64]:
    """For each row, how many lower rows equal it, as told by two random projections."""
    marks = (X @ np.random.default_rng(0).random((X.shape[1], 2))).view(complex).ravel()
    order, copies = np.argsort(marks, kind="stable"), np.empty(len(marks), np.int64)
    copies[order] = np.arange(len(marks)) - np.searchsorted(marks[order], marks[order])
    return copies


def positive_products(A: Any, B: Any) -> sparse.csr_matrix:
    """The terms above 0 in the dot products of row i of `A` with row i of `B`."""
    return sparse.csr_matrix(A, dtype=np.float64).multiply(sparse.csr_matrix(B)).maximum(0)


def digest_of(X: Any) -> bytes:
    digest = hashlib.sha256()
    for part in (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,):
        digest.update(repr((X.shape, part.shape, part.dtype.str)).encode())
        digest.update(np.ascontiguousarray(part).data)
    return digest.digest()
