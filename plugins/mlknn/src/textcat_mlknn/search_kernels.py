"""The k training rows with the highest key, a key being q·t plus an offset for the row t.

Rows are offered tile by tile in ascending order. Each query has a shortlist with room for more
than k of them, kept in that order, and a floor that a key must beat to get in. A full shortlist is
cut back to k, which raises the floor, so most keys cost one vectorized comparison.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel, lean_kernel
from textcat_mlknn.lanes import lowest_bit

TILE = 2048
"""Training rows whose keys are summed at once: 16 kB, which stay in the first-level cache."""
STRIDE = 32
"""Keys that are compared with the floor at once."""
_LINE = 8
"""Keys to a cache line; a tile starts on one, so that no vector load has to read two."""

Floats = NDArray[np.float64]

_instruction: Any = intrinsic
_step = lean_kernel(fastmath={"contract"}, no_cpython_wrapper=True)
"""For what allocates nothing: counting references to shared arrays makes threads wait in turn."""


class Shortlists(NamedTuple):
    """The searches under way, one per query. Make them with `start_shortlists`."""

    k: int
    rows: NDArray[np.int32]
    keys: Floats
    sizes: NDArray[np.int64]
    floors: Floats
    skip: NDArray[np.int64]
    """The training row that each query must not find, or -1."""
    slack: Floats
    slope: float
    """Keys within `slack - slope * key` of the k-th best key are tied with it."""


class Rows(NamedTuple):
    """The three arrays of a CSR matrix."""

    bounds: NDArray[np.int64]
    features: NDArray[np.uint32]
    values: NDArray[Any]


class Postings(NamedTuple):
    """The training matrix by feature: frequent ones as dense runs, the others as lists."""

    starts: NDArray[np.int64]
    rows: NDArray[np.uint32]
    values: NDArray[Any]
    slots: NDArray[np.int32]
    """Each feature's place in `block`, or -1."""
    block: NDArray[Any]
    """Tiles × frequent features × rows of the tile."""


def slice_rows(X: sparse.csr_matrix, start: int, stop: int, dtype: Any) -> Rows:
    """Copies of one type each, so that one compiled kernel serves every input."""
    bounds = X.indptr[start : stop + 1].astype(np.int64)
    entries = slice(bounds[0], bounds[-1])
    features, values = X.indices[entries].astype(np.uint32), X.data[entries].astype(dtype)
    return Rows(bounds - bounds[0], features, values)


def start_shortlists(
    k: int, room: int, floor: float, skip: NDArray[np.int64], slack: Floats, slope: float
) -> Shortlists:
    """`room` is at least k and two strides."""
    count = len(skip)
    rows, keys = np.empty((count, room), np.int32), np.empty((count, room))
    sizes, floors = np.zeros(count, np.int64), np.full(count, floor)
    return Shortlists(k, rows, keys, sizes, floors, skip, slack, slope)


@_instruction
def _above(_: Any, keys: Any, start: Any, floor: Any) -> Any:
    """A bit for each of the `STRIDE` contiguous keys from `start`, set where it beats `floor`.

    numba unrolls so short a loop instead of vectorizing it. LLVM lowers this to what the CPU has.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, index = ir.VectorType(ir.DoubleType(), STRIDE), ir.IntType(32)
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), vector.as_pointer())
        one = builder.insert_element(vector(None), values[2], index(0))
        floors = builder.shuffle_vector(one, one, ir.VectorType(index, STRIDE)(None))
        beats = builder.fcmp_ordered(">", builder.load(address, align=8), floors)
        return builder.zext(builder.bitcast(beats, ir.IntType(STRIDE)), ir.IntType(64))

    return types.int64(types.float64[::1], types.int64, types.float64), emit


@_step
def _kth_largest(keys: Floats, k: int, scratch: Floats) -> float:
    """Quickselect that partitions by copying, since a branch here is a coin toss."""
    size = len(keys)
    source, above, below = scratch[0], scratch[1], scratch[2]
    for i in range(size):
        source[i] = keys[i]
    while True:
        a, b, c = source[0], source[size // 2], source[size - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        n_above = n_below = 0
        for i in range(size):
            key = source[i]
            above[np.uint64(n_above)] = below[np.uint64(n_below)] = key
            n_above += key > pivot
            n_below += key < pivot
        if k <= n_above:
            source, above, size = above, source, n_above
        elif k <= size - n_below:
            return pivot
        else:
            k -= size - n_below
            source, below, size = below, source, n_below


@_step
def _cut(lists: Shortlists, query: int, size: int, scratch: Floats) -> float:
    """Keep the rows clearly above the k-th key, then the lowest tied with it; return that key."""
    keys, rows = lists.keys[query], lists.rows[query]
    kth = _kth_largest(keys[:size], lists.k, scratch)
    margin = max(0.0, lists.slack[query] - lists.slope * kth)
    high, low = kth + margin, kth - margin
    places = lists.k
    for i in range(size):
        places -= keys[i] > high
    kept = 0
    for i in range(size):
        key = keys[i]
        keys[np.uint64(kept)], rows[np.uint64(kept)] = key, rows[i]
        tied = (key >= low) & (key <= high) & (places > 0)
        places -= tied
        kept += (key > high) | tied
    return kth


@_step
def _offer(lists: Shortlists, query: int, tile: Floats, first: int, scratch: Floats) -> None:
    """Offer the keys of the rows from `first` on; `tile` is a whole number of strides long."""
    if 0 <= lists.skip[query] - first < len(tile):
        tile[lists.skip[query] - first] = -np.inf
    keys, rows = lists.keys[query], lists.rows[query]
    size, floor = lists.sizes[query], lists.floors[query]
    for start in range(0, len(tile), STRIDE):
        hits = _above(tile, start, floor)
        while hits:
            at = start + lowest_bit(hits)
            keys[np.uint64(size)], rows[np.uint64(size)] = tile[np.uint64(at)], first + at
            size += 1
            hits &= hits - 1
        if size > len(keys) - STRIDE:
            floor = max(floor, _cut(lists, query, size, scratch))
            size = lists.k
    lists.sizes[query], lists.floors[query] = size, floor


@kernel()
def offer_tiles(lists: Shortlists, tiles: Floats, first: int) -> None:
    """Offer each query its row of `tiles`."""
    scratch = np.empty((3, lists.keys.shape[1]))
    for query in range(len(tiles)):
        _offer(lists, query, tiles[query], first, scratch)


@kernel()
def finish(lists: Shortlists) -> None:
    """Leave the answers in the first k places, with row -1 and key 0 where there are fewer."""
    scratch = np.empty((3, lists.keys.shape[1]))
    for query, size in enumerate(lists.sizes):
        if size > lists.k:
            _cut(lists, query, size, scratch)
        for i in range(size, lists.k):
            lists.rows[query, i], lists.keys[query, i] = -1, 0.0


@kernel(error_model="numpy")
def measure(queries: Rows, to_unit: bool) -> Floats:
    """The squared norms. With `to_unit` the rows are then scaled to length 1, in place."""
    bounds, _, values = queries
    squares = np.zeros(len(bounds) - 1)
    for query in range(len(squares)):
        for at in range(bounds[query], bounds[query + 1]):
            squares[query] += values[at] * values[at]
        if to_unit and squares[query] > 0:
            for at in range(bounds[query], bounds[query + 1]):
                values[at] /= np.sqrt(squares[query])
    return squares


@_step
def _add_runs(tile: Floats, block: Any, slots: Any, weights: Floats, count: np.int64) -> None:
    """Add the frequent features, four to a pass over the tile."""
    whole = count - count % 4
    for j in range(0, whole, 4):
        a, b, c, d = slots[j], slots[j + 1], slots[j + 2], slots[j + 3]
        wa, wb, wc, wd = weights[j], weights[j + 1], weights[j + 2], weights[j + 3]
        for i in range(len(tile)):
            tile[i] = (
                tile[i] + wa * block[a, i] + wb * block[b, i] + wc * block[c, i] + wd * block[d, i]
            )
    for j in range(whole, count):
        a, wa = slots[j], weights[j]
        for i in range(len(tile)):
            tile[i] += wa * block[a, i]


@_step
def _add_postings(
    tile: Floats, first: int, rows: Any, values: Any, start: int, stop: int, weight: float
) -> int:
    """Add the postings from `start` on that lie in the tile; return where the next tile's begin."""
    # Unsigned numbers spare numba's test for a negative index.
    at, end, base, size = np.uint64(start), np.uint64(stop), np.uint64(first), np.uint64(len(tile))
    while at < end and rows[at] - base < size:
        tile[rows[at] - base] += weight * values[at]
        at += np.uint64(1)
    return int(at)


@kernel()
def search_postings(
    lists: Shortlists, index: Postings, offsets: Floats, queries: Rows, chosen: NDArray[np.int64]
) -> None:
    """Offer every training row to the chosen queries."""
    bounds, features, weights = queries
    scratch, spare = np.empty((3, lists.keys.shape[1])), np.empty(TILE + _LINE)
    sums = spare[-(np.int64(spare.ctypes.data) // 8) % _LINE :]
    run_slots, run_weights = np.empty(len(features), np.int64), np.empty(len(features))
    slots, rows, values = index.slots[features], index.rows, index.values
    cursors, ends = index.starts[features], index.starts[features + 1]
    for first in range(0, len(offsets), TILE):
        start_keys, block = offsets[first : first + TILE], index.block[first // TILE]
        tile = sums[: len(start_keys)]
        for query in chosen:
            for i in range(len(tile)):
                tile[i] = start_keys[i]
            runs = np.int64(0)  # a literal would have `_add_runs` compiled twice
            for j in range(bounds[query], bounds[query + 1]):
                if slots[j] >= 0:
                    run_slots[runs], run_weights[runs] = slots[j], weights[j]
                    runs += 1
                else:
                    cursors[j] = _add_postings(
                        tile, first, rows, values, cursors[j], ends[j], weights[j]
                    )
            _add_runs(tile, block, run_slots, run_weights, runs)
            _offer(lists, query, tile, first, scratch)
