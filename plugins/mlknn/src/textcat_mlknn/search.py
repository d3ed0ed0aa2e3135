"""Exact k nearest neighbours, by Euclidean distance or cosine, of sparse or dense rows."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import check_memory, run_chunks
from textcat_mlknn import search_kernels as kernels
from textcat_mlknn.features import squared_norms, unit_rows
from textcat_mlknn.search_kernels import STRIDE, TILE, Floats, Shortlists, slice_rows
from textcat_mlknn.sieve import BATCH, room_for
from textcat_mlknn.sparse_search import SparseIndex

Distance = Literal["euclidean", "cosine"]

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
        self._rows: Any = SparseIndex(rows, X.dtype, self._offsets) if self._sparse else rows

    def nearest(
        self, X: Any, k: int, threads: int, *, skip_own: bool = False, keys: bool = True
    ) -> Neighbours:
        """With `skip_own`, `X` is the training matrix and no row finds itself.

        Without `keys` only the rows are wanted, and a key that was not needed is infinite.
        """
        count, k = X.shape[0], min(int(k), self._count)
        check_memory(12 * count * k, f"{k:,} neighbours for each of {count:,} documents")
        found = Neighbours(np.empty((count, k), np.int32), np.empty((count, k)))
        if self._sparse and not sparse.issparse(X):
            X = sparse.csr_matrix(X)
        own = self._rows.sift_own(k, threads) if self._sparse and skip_own else None

        def work(start: int, stop: int) -> None:
            skip = np.arange(start, stop) if skip_own else np.full(stop - start, -1)
            if self._sparse:
                queries = slice_rows(X, start, stop, np.float64)
                lists = self._start(kernels.measure(queries, self._cosine), k, skip)
                self._rows.search(lists, queries, own, keys)
            else:
                lists = self._search_dense(self._prepare(X[start:stop]), k, skip)
            kernels.finish(lists)
            found.rows[start:stop], found.keys[start:stop] = lists.rows[:, :k], lists.keys[:, :k]

        run_chunks(work, count if k else 0, size=BATCH, threads=threads)
        return found

    def _prepare(self, X: Any) -> Any:
        if not self._sparse:
            X = np.subtract(X.toarray() if sparse.issparse(X) else X, self._centre, dtype=float)
        return unit_rows(X) if self._cosine else X

    def _start(self, squares: Floats, k: int, skip: NDArray[np.int64]) -> Shortlists:
        """`squares` are the queries' squared norms."""
        room = room_for(k)
        if self._cosine:
            slack = np.full(len(skip), self._rounding)
            return kernels.start_shortlists(k, room, self._rounding, skip, slack, 0.0)
        # The margin is rounding × distance² / 2, and distance² / 2 = |q|² / 2 - key.
        slack = (self._rounding / 2 + _SUM_ROUNDING) * squares
        return kernels.start_shortlists(k, room, -np.inf, skip, slack, self._rounding)

    def _search_dense(self, queries: Floats, k: int, skip: NDArray[np.int64]) -> Shortlists:
        lists = self._start(squared_norms(queries), k, skip)
        for first in range(0, self._count, TILE):
            rows, offsets = self._rows[first : first + TILE], self._offsets[first : first + TILE]
            tiles = np.zeros((len(queries), len(offsets)))
            np.matmul(queries, rows.T, out=tiles[:, : len(rows)])
            tiles += offsets
            kernels.offer_tiles(lists, tiles, first)
        return lists


def _typical_row(X: NDArray[Any]) -> Any:
    """Each feature's median over a sample of rows; an outlier would drag a mean away."""
    sample = np.sort(X[:: max(1, len(X) // 64)], axis=0)
    return sample[len(sample) // 2]
