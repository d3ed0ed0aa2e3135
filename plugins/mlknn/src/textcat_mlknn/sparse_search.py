"""The search of sparse rows: sifted by bounds where those are tight, else key by key."""

from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.compute import lean_kernel
from textcat_mlknn import lanes, rounding, sieve
from textcat_mlknn.features import earlier_copies, squared_norms
from textcat_mlknn.search_kernels import (
    STRIDE,
    TILE,
    Floats,
    Postings,
    Rows,
    Shortlists,
    search_postings,
    slice_rows,
)

_FREQUENT = 1 / 12
"""A feature in more than this share of the rows is quicker to add as a dense run."""
_FEWEST_TO_SIFT = 1000
_ROWS_PER_NEIGHBOUR = 16
"""With fewer training rows, in all or for each neighbour, it is quicker to compute every key."""
_MOST_CANDIDATES = 1 << 27
"""The most that are held at once for the sake of symmetry; they take 1 GB."""
_AHEAD = 3
"""A candidate starts to load this many turns before its own."""


class SparseIndex:
    """`X` stored as `dtype`. A row's key is its product with the query plus its offset."""

    def __init__(self, X: sparse.csr_matrix, dtype: Any, offsets: Floats) -> None:
        count, lengths = X.shape[0], np.sqrt(squared_norms(X))
        self._offsets, self._rounded = offsets, None
        if count >= _FEWEST_TO_SIFT and rounding.can_round(X.data, lengths):
            self._rows, self._postings = slice_rows(X, 0, count, dtype), _invert(X, dtype, 1.0)
            self._rounded = rounding.round_rows(
                self._postings, offsets[:count], lengths.max(), earlier_copies(X)
            )
        else:
            self._postings = _invert(X, dtype, _FREQUENT)
        self._spreads: list[Floats] = []  # kept, since clearing one can take longer than a search

    def sift_own(self, k: int, threads: int) -> sieve.Candidates | None:
        """All training rows' candidates, if symmetry saves time in finding them."""
        index = self._rounded_for(k)
        if index is None or index.height < (threads + 1) * index.span:
            return None
        if index.height * sieve.room_for(k) > _MOST_CANDIDATES:
            return None
        terms = rounding.round_queries(index, self._rows)
        return sieve.sift_own(index, terms, k, threads) if terms.errors.all() else None

    def search(
        self, lists: Shortlists, queries: Rows, own: sieve.Candidates | None, keys: bool
    ) -> None:
        """`own` comes from `sift_own`, and the queries are then the rows that they skip."""
        count, start = len(lists.skip), int(lists.skip[0]) if own else 0
        index = self._rounded_for(lists.k)
        if index is None:
            search_postings(lists, self._postings, self._offsets, queries, np.arange(count))
            return
        found = own or sieve.sift(index, queries, lists.k, lists.skip)
        given_up = sieve.list_candidates(lists, found, start, not keys)
        try:
            spread = self._spreads.pop()
        except IndexError:
            spread = np.zeros(len(index.slots))
        _compute_keys(lists, queries, self._rows, self._offsets, spread)
        self._spreads.append(spread)
        if given_up:
            left = np.flatnonzero(found.floors[start : start + count] == sieve.GIVEN_UP)
            search_postings(lists, self._postings, self._offsets, queries, left)

    def _rounded_for(self, k: int) -> rounding.Rounded | None:
        index = self._rounded
        return index if index and k * _ROWS_PER_NEIGHBOUR <= index.height else None


def _invert(X: sparse.csr_matrix, dtype: Any, share: float) -> Postings:
    """Features in more than `share` of the rows become dense runs."""
    columns = X.tocsc()
    count, lengths = X.shape[0], np.diff(columns.indptr)
    frequent = np.flatnonzero(lengths > share * count)
    slots = np.full(X.shape[1], -1, np.int32)
    slots[frequent] = np.arange(len(frequent))
    width = min(TILE, count + -count % STRIDE)
    block = np.zeros((-(-count // TILE), len(frequent), width), dtype)
    runs = columns[:, frequent].tocoo()
    block[runs.row // TILE, runs.col, runs.row % TILE] = runs.data
    starts, rows = columns.indptr.astype(np.int64), columns.indices.astype(np.uint32)
    return Postings(starts, rows, columns.data.astype(dtype, copy=False), slots, block)


@lean_kernel()
def _compute_keys(
    lists: Shortlists, queries: Rows, X: Rows, offsets: Floats, spread: Floats
) -> None:
    """Replace each NaN, and drop the rows below the floor. `spread` is a zero for each feature."""
    for query in range(len(lists.sizes)):
        rows, keys, size = lists.rows[query, : lists.sizes[query]], lists.keys[query], 0
        for row in rows:
            lanes.prefetch(X.bounds, row, 1)
        for at in range(queries.bounds[query], queries.bounds[query + 1]):
            spread[queries.features[at]] = queries.values[at]
        for at in range(len(rows)):
            if at + _AHEAD < len(rows) and np.isnan(keys[at + _AHEAD]):
                _prefetch_row(X, rows[at + _AHEAD])
            row, key = rows[at], keys[at]
            if np.isnan(key):
                key = offsets[row] + _product(spread, X, row)
            rows[size], keys[size] = row, key
            size += key > lists.floors[query]
        lists.sizes[query] = size
        for at in range(queries.bounds[query], queries.bounds[query + 1]):
            spread[queries.features[at]] = 0.0


@lean_kernel(forceinline=True, no_cpython_wrapper=True)
def _prefetch_row(X: Rows, row: int) -> None:
    lines = (X.bounds[row + 1] - X.bounds[row]) // 16 + 2  # 16 features to a line
    lanes.prefetch(X.features, X.bounds[row], lines)
    lanes.prefetch(X.values, X.bounds[row], lines)


@lean_kernel(fastmath={"contract", "reassoc"}, forceinline=True, no_cpython_wrapper=True)
def _product(spread: Floats, X: Rows, row: int) -> float:
    total = 0.0
    for at in range(np.uint64(X.bounds[row]), np.uint64(X.bounds[row + 1])):
        total += spread[X.features[at]] * X.values[at]
    return total
