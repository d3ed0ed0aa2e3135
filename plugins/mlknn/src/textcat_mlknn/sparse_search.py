"""The search of sparse rows: sifted by bounds where those are tight, else key by key."""

from typing import Any

import numpy as np
from scipy import sparse

from textcat_mlknn import rounding, sieve
from textcat_mlknn.features import squared_norms
from textcat_mlknn.search_kernels import (
    STRIDE,
    TILE,
    Floats,
    Postings,
    Rows,
    Shortlists,
    search_postings,
)

_FREQUENT = 1 / 12
"""A feature in more than this share of the rows is quicker to add as a dense run."""
_FEWEST_TO_SIFT = 1000
_ROWS_PER_NEIGHBOUR = 16
"""With fewer training rows, in all or for each neighbour, it is quicker to compute every key."""
_MOST_CANDIDATES = 1 << 27
"""The most that are held at once for the sake of symmetry; they take 1 GB."""


class SparseIndex:
    """`X` stored as `dtype`. A row's key is its product with the query plus its offset."""

    def __init__(self, X: sparse.csr_matrix, dtype: Any, offsets: Floats) -> None:
        count, lengths = X.shape[0], np.sqrt(squared_norms(X))
        self._offsets, self._rounded = offsets, None
        if count >= _FEWEST_TO_SIFT and rounding.can_round(X.data, lengths):
            self._rows, self._postings = slice_rows(X, 0, count, dtype), _invert(X, dtype, 1.0)
            self._rounded = rounding.round_rows(self._postings, offsets[:count], lengths.max())
        else:
            self._postings = _invert(X, dtype, _FREQUENT)
        self._spreads: list[Floats] = []  # kept, since clearing one can take longer than a search

    def sift_own(self, k: int, threads: int) -> sieve.Candidates | None:
        """All training rows' candidates, if symmetry saves time in finding them."""
        index = self._rounded_for(k)
        if index is None or index.height < (threads + 1) * sieve.SPAN:
            return None
        if index.height * sieve.room_for(k) > _MOST_CANDIDATES:
            return None
        terms = rounding.round_queries(index, self._rows)
        return sieve.sift_own(index, terms, k, threads) if terms.errors.all() else None

    def search(self, lists: Shortlists, queries: Rows, own: sieve.Candidates | None) -> None:
        """`own` comes from `sift_own`, and the queries are then the rows that they skip."""
        count, start = len(lists.skip), int(lists.skip[0]) if own else 0
        left = np.arange(count)
        if index := self._rounded_for(lists.k):
            found = own or sieve.sift(index, queries, lists.k, lists.skip)
            try:
                spread = self._spreads.pop()
            except IndexError:
                spread = np.zeros(len(index.slots))
            sieve.rescore(lists, queries, found, start, self._rows, self._offsets, spread)
            self._spreads.append(spread)
            left = left[found.floors[start : start + count] == sieve.GIVEN_UP]
        if len(left):
            search_postings(lists, self._postings, self._offsets, queries, left)

    def _rounded_for(self, k: int) -> rounding.Rounded | None:
        index = self._rounded
        return index if index and k * _ROWS_PER_NEIGHBOUR <= index.height else None


def slice_rows(X: sparse.csr_matrix, start: int, stop: int, dtype: Any) -> Rows:
    """Copies of one type each, so that one compiled kernel serves every input."""
    bounds = X.indptr[start : stop + 1].astype(np.int64)
    entries = slice(bounds[0], bounds[-1])
    features, values = X.indices[entries].astype(np.uint32), X.data[entries].astype(dtype)
    return Rows(bounds - bounds[0], features, values)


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
