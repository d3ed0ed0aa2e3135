"""The largest entries in each row of a product of sparse matrices, without making the product.

sparse_dot_topn does the same, but took 3.7 to 4.9 times the CPU time in release 1.2.1: for 2,000
queries against 12,404 short texts, by words and by character n-grams, with `k` of 10 and of 100.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import float32, uint32, uint64
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel, run_chunks
from textcat_core.errors import DataError

__all__ = ["largest", "rows_of", "top_of", "top_products"]

Array = NDArray[Any]

_ROWS_PER_TASK = 128
_MOST_CELLS = 1 << 24
_BLOCK = 64
"""Sums that are compared with the floor at once."""
_SCAN_ABOVE = 8
"""Reading every sum beats revisiting the touched ones, from one addition to this many sums."""
_LOW_BITS = uint64(0xFFFFFFFF)

_loop = kernel(_nrt=False)


def top_products(
    queries: sparse.csr_matrix, index: sparse.csr_matrix, k: int, threads: int = 1
) -> sparse.csr_matrix:
    """`queries @ index`, with only each row's `k` largest entries above 0.

    Both are checked CSR matrices. Ties go to the lower column. A row costs the entries of the rows
    of `index` that it names, whatever the number of columns.
    """
    if queries.shape[1] != index.shape[0]:
        raise DataError(
            f"The model was fitted on {index.shape[0]} features; got {queries.shape[1]}."
        )
    (count, _), width = queries.shape, index.shape[1]
    k, left, right = min(k, width), rows_of(queries), rows_of(index)

    def work(start: int, stop: int) -> tuple[Array, Array]:
        return _top_products(left, start, stop, right, width, k)

    return _from_keys(run_chunks(work, count, size=_ROWS_PER_TASK, threads=threads), width)


def top_of(scores: Callable[[Any], Array], X: Any, labels: int, k: int) -> sparse.csr_matrix:
    """`top_scores` from a function that gives dense scores, which is asked a few rows at a time."""
    size = max(1, _MOST_CELLS // labels)
    parts = (scores(X[start : start + size]) for start in range(0, max(1, X.shape[0]), size))
    return sparse.vstack([largest(sparse.csr_matrix(part), k) for part in parts], format="csr")


def largest(matrix: sparse.csr_matrix, k: int | Array) -> sparse.csr_matrix:
    """The `k` entries of largest magnitude in each row; `k` may differ by row."""
    counts = np.minimum(np.diff(matrix.indptr), k).astype(np.int64)
    places = _largest(rows_of(matrix), counts)
    kept = matrix.data[places], matrix.indices[places], np.append(0, np.cumsum(counts))
    return sparse.csr_matrix(kept, matrix.shape)


def rows_of(matrix: sparse.csr_matrix) -> tuple[Array, Array, Array]:
    """A CSR matrix's three arrays, in the types for which one compiled kernel serves all input.

    Unsigned indices spare numba's test for negative ones. Nothing is copied if it need not be.
    """
    starts = matrix.indptr.view(f"u{matrix.indptr.itemsize}")
    columns = matrix.indices.astype(np.int32, copy=False).view(uint32)
    arrays = starts, columns, matrix.data.astype(float32, copy=False).view()
    for array in arrays:
        array.flags.writeable = False
    return arrays


def _from_keys(parts: list[tuple[Array, Array]], width: int) -> sparse.csr_matrix:
    if not parts:
        return sparse.csr_matrix((0, width), dtype=float32)
    keys, counts = map(np.concatenate, zip(*parts, strict=True))
    values, columns = (keys >> uint64(32)).astype(uint32).view(float32), ~keys.astype(uint32)
    starts = np.append(0, np.cumsum(counts))
    return sparse.csr_matrix((values, columns.view(np.int32), starts), (len(counts), width))


@kernel()
def _top_products(
    queries: Any, start: int, stop: int, index: Any, width: int, k: int
) -> tuple[Array, Array]:
    """Each row's best sums as keys: the sum's bits, above those of its column inverted."""
    sums = np.zeros(width + -width % _BLOCK, float32)
    bits = sums.view(np.int32)  # these are in the order of the sums, where those are positive
    found, counts = np.empty((stop - start) * k, uint64), np.zeros(stop - start, np.int64)
    keys, total = np.empty((3, 2 * k + 2 * _BLOCK), uint64), 0
    for row in range(start, stop):
        if _add_rows(queries, row, index, sums) * _SCAN_ABOVE > width:
            size = _scan(bits, keys, k)
        else:
            size = _revisit(queries, row, index, bits, keys, k)
        if size > k:
            _keep_best(keys, size, k)
        counts[row - start] = size = min(size, k)
        for at in range(size):
            found[total + at] = keys[0, at]
        total += size
    return found[:total].copy(), counts


@_loop
def _add_rows(queries: Any, row: int, index: Any, sums: Array) -> int:
    (bounds, features, weights), (starts, columns, values) = queries, index
    additions = 0
    for entry in range(bounds[row], bounds[row + 1]):
        feature, weight = features[entry], weights[entry]
        first, end = uint64(starts[feature]), uint64(starts[feature + uint32(1)])
        for at in range(first, end):
            sums[columns[at]] += weight * values[at]
        additions += int(np.int64(end - first))
    return additions


@_loop
def _scan(bits: Array, keys: Array, k: int) -> int:
    """List the sums that may be among the best, reading them all, and clear them."""
    size, floor = 0, np.int32(1)
    for first in range(0, len(bits), _BLOCK):
        block, peak = bits[first : first + _BLOCK], np.int32(0)
        for at in range(len(block)):
            peak = max(peak, block[at])
        if peak >= floor:
            for at in range(len(block)):
                keys[0, uint64(size)] = _key(block[at], first + at)
                size += block[at] >= floor
            if size > 2 * k:
                floor, size = _keep_best(keys, size, k), k
    bits[:] = 0
    return size


@_loop
def _revisit(queries: Any, row: int, index: Any, bits: Array, keys: Array, k: int) -> int:
    """The same, reading only the sums that were added to."""
    (bounds, features, _), (starts, columns, _) = queries, index
    size, floor = 0, np.int32(1)
    for entry in range(bounds[row], bounds[row + 1]):
        feature = features[entry]
        for at in range(uint64(starts[feature]), uint64(starts[feature + uint32(1)])):
            column = columns[at]
            value, bits[column] = bits[column], 0
            if value >= floor:
                keys[0, uint64(size)] = _key(value, column)
                size += 1
                if size > 2 * k:
                    floor, size = _keep_best(keys, size, k), k
    return size


@kernel(inline="always")
def _key(bits: Any, place: Any) -> Any:
    return uint64(bits) << uint64(32) | (_LOW_BITS - uint64(place))


@_loop
def _keep_best(keys: Array, size: Any, k: int) -> Any:
    """Move the `k` largest of `keys[0]` to its front, in order; return the last one's high bits.

    The quickselect partitions by copying to the other two rows, since a branch is a coin toss.
    """
    listed, source, wanted, left = keys[0], keys[0], k, size
    above, below = keys[1], keys[2]
    while True:
        a, b, c = source[0], source[left // 2], source[left - 1]
        pivot, higher, lower = max(min(a, b), min(max(a, b), c)), 0, 0
        for at in range(left):
            key = source[at]
            above[uint64(higher)] = below[uint64(lower)] = key
            higher += key > pivot
            lower += key < pivot
        if wanted <= higher:
            source, left = above, higher
        elif wanted > higher + 1:
            source, left, wanted = below, lower, wanted - higher - 1
        else:
            break
    kept = 0
    for at in range(size):
        key = listed[uint64(kept)] = listed[at]
        kept += key >= pivot
    return np.int32(pivot >> uint64(32))


@kernel()
def _largest(rows: Any, counts: Array) -> Array:
    """The places of the entries to keep, in storage order."""
    starts, _, values = rows
    bits, places, total = values.view(uint32), np.empty(counts.sum(), np.int64), 0
    keys = np.empty((3, 1), uint64)
    for row in range(len(counts)):
        first, size = np.int64(starts[row]), np.int64(starts[row + 1] - starts[row])
        if size >= keys.shape[1]:
            keys = np.empty((3, 2 * size), uint64)
        for at in range(size):
            keys[0, at] = _key(bits[first + at] & uint32(0x7FFFFFFF), at)
        if 0 < counts[row] < size:
            _keep_best(keys, size, counts[row])
        for at in range(counts[row]):
            places[total + at] = first + np.int64(_LOW_BITS - (keys[0, at] & _LOW_BITS))
        total += counts[row]
    return places
