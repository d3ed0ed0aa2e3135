"""Exact k nearest neighbours, by Euclidean distance or cosine, of sparse or dense rows."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import check_memory, run_chunks
from textcat_mlknn import search_kernels as kernels
from textcat_mlknn.features import squared_norms, unit_rows
from textcat_mlknn.search_kernels import STRIDE, TILE, Floats, Postings, Shortlists

Distance = Literal["euclidean", "cosine"]

_QUERIES_PER_CHUNK = 256
_FREQUENT = 1 / 12
"""A feature in more than this share of the rows is quicker to add as a dense run."""
_SUM_ROUNDING = 1e-14
"""The error of a float64 dot product, relative to the squared norms."""
_INPUT_ROUNDING = {"float32": 1e-6, "float64": 1e-13}
"""Squared distances whose ratio is this near 1, or cosines this near each other, are tied."""


class Neighbours(NamedTuple):
    rows: NDArray[np.int32]
    """Queries × k training rows in ascending order; -1 fills the places left over."""
    keys: Floats
    """Higher is nearer: the cosine, or (|q|² - distance²) / 2."""


class Index:
    """Training rows, ready to be searched from any number of threads. Ties go to the lower row.

    By cosine, only rows with a similarity above 0 are neighbours.
    """

    def __init__(self, X: Any, distance: Distance) -> None:
        self._count, self._cosine = X.shape[0], distance == "cosine"
        self._rounding = _INPUT_ROUNDING[X.dtype.name]
        self._sparse = sparse.issparse(X)
        # Distances ignore a shift, and it keeps a feature such as a date from using up the digits.
        self._centre = 0.0 if self._sparse or self._cosine else _typical_row(X)
        rows = self._prepare(X)
        self._offsets = np.full(self._count + -self._count % STRIDE, -np.inf)
        self._offsets[: self._count] = 0.0 if self._cosine else -squared_norms(rows) / 2
        self._rows: Any = _invert(rows, X.dtype) if self._sparse else rows

    def nearest(self, X: Any, k: int, threads: int, *, skip_own: bool = False) -> Neighbours:
        """With `skip_own`, `X` is the training matrix and no row finds itself."""
        count, k = X.shape[0], min(int(k), self._count)
        check_memory(12 * count * k, f"{k:,} neighbours for each of {count:,} documents")
        found = Neighbours(np.empty((count, k), np.int32), np.empty((count, k)))
        search = self._search_sparse if self._sparse else self._search_dense

        def work(start: int, stop: int) -> None:
            queries = self._prepare(X if stop - start == count else X[start:stop])
            skip = np.arange(start, stop) if skip_own else np.full(stop - start, -1)
            lists = self._start(queries, k, skip)
            search(lists, queries)
            kernels.finish(lists)
            found.rows[start:stop], found.keys[start:stop] = lists.rows[:, :k], lists.keys[:, :k]

        run_chunks(work, count if k else 0, size=_QUERIES_PER_CHUNK, threads=threads)
        return found

    def _prepare(self, X: Any) -> Any:
        if not self._sparse:
            X = np.subtract(X.toarray() if sparse.issparse(X) else X, self._centre, dtype=float)
        elif not sparse.issparse(X):
            X = sparse.csr_matrix(X)
        return unit_rows(X) if self._cosine else X

    def _start(self, queries: Any, k: int, skip: NDArray[np.int64]) -> Shortlists:
        if self._cosine:
            slack = np.full(len(skip), self._rounding)
            return kernels.start_shortlists(k, self._rounding, skip, slack, 0.0)
        # The margin is rounding × distance² / 2, and distance² / 2 = |q|² / 2 - key.
        slack = (self._rounding / 2 + _SUM_ROUNDING) * squared_norms(queries)
        return kernels.start_shortlists(k, -np.inf, skip, slack, self._rounding)

    def _search_sparse(self, lists: Shortlists, queries: sparse.csr_matrix) -> None:
        # Copies of one type each, so that one compiled kernel serves every input.
        bounds, features = queries.indptr.astype(np.int64), queries.indices.astype(np.int64)
        weights = queries.data.astype(np.float64)
        kernels.search_postings(lists, self._rows, self._offsets, bounds, features, weights)

    def _search_dense(self, lists: Shortlists, queries: Floats) -> None:
        for first in range(0, self._count, TILE):
            rows, offsets = self._rows[first : first + TILE], self._offsets[first : first + TILE]
            tiles = np.zeros((len(queries), len(offsets)))
            np.matmul(queries, rows.T, out=tiles[:, : len(rows)])
            tiles += offsets
            kernels.offer_tiles(lists, tiles, first)


def _typical_row(X: NDArray[Any]) -> Any:
    """Each feature's median over a sample of rows; an outlier would drag a mean away."""
    sample = np.sort(X[:: max(1, len(X) // 64)], axis=0)
    return sample[len(sample) // 2]


def _invert(X: sparse.csr_matrix, dtype: Any) -> Postings:
    columns = X.tocsc()
    count, lengths = X.shape[0], np.diff(columns.indptr)
    frequent = np.flatnonzero(lengths > _FREQUENT * count)
    slots = np.full(X.shape[1], -1, np.int32)
    slots[frequent] = np.arange(len(frequent))
    width = min(TILE, count + -count % STRIDE)
    block = np.zeros((-(-count // TILE), len(frequent), width), dtype)
    runs = columns[:, frequent].tocoo()
    block[runs.row // TILE, runs.col, runs.row % TILE] = runs.data
    starts, rows = columns.indptr.astype(np.int64), columns.indices.astype(np.uint32)
    return Postings(starts, rows, columns.data.astype(dtype, copy=False), slots, block)
