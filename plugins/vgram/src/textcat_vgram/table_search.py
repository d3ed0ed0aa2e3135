"""Exact nearest entries in a small memory, read straight from a table of features × entries.

No index is built, which suits a fold that is scored once, and little has to be compiled.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import lean_kernel
from textcat_vgram import lanes
from textcat_vgram.lanes import LANES, aligned_zeros
from textcat_vgram.randomness import bit_keys, draw_keys, random_word

Array = NDArray[Any]

_MOST_ENTRIES = 1024
_MOST_CELLS = 4 << 20
_STRIDE = 256
"""Rows are padded to this: four vectors of entries are worked on at a time."""
_PART = _STRIDE // 8
"""The same in words."""
_FAR = 127
"""What a byte holds; the padding's weight."""


class Table(NamedTuple):
    """A byte for each feature and document. Vectors of zeros are kept once, to fit in the cache."""

    words: Array
    places: Array
    """Features × tiles of 64 documents: where that vector starts in `words`."""


def suits_table(X: sparse.csr_matrix, synapses: int) -> bool:
    """Few documents, with no negative value, whose patterns' weights fit in a byte."""
    count, features = X.shape
    is_small = 0 < count <= _MOST_ENTRIES and count * features <= _MOST_CELLS
    heaviest = np.diff(X.indptr).max(initial=0) * -(-synapses // features)
    return bool(is_small and heaviest < _FAR and X.data.min(initial=0) >= 0)


def rank_table(X: sparse.csr_matrix) -> Table:
    """How many of the document's values, 0 among them, are smaller."""
    cells = X.tocoo()
    cells.eliminate_zeros()
    order = np.lexsort((cells.data, cells.row))
    rows, values = cells.row[order], cells.data[order]
    is_new = (np.diff(rows, prepend=-1) > 0) | (np.diff(values, prepend=0) > 0)
    firsts = np.maximum.accumulate(np.arange(len(rows)) * is_new)
    places = np.zeros((X.shape[1], (X.shape[0] + -X.shape[0] % _STRIDE) // 64), np.uint32)
    vectors = cells.col[order], rows >> 6
    places[vectors] = 1
    used = np.flatnonzero(places)
    places.flat[used] = LANES * np.arange(1, len(used) + 1)
    words = aligned_zeros((LANES * (len(used) + 1),))
    words.view(np.int8)[8 * places[vectors] + rows % 64] = 1 + firsts - np.searchsorted(rows, rows)
    return Table(words, places)


class TableSearch:
    """Some queries, ready for any block of neurons."""

    def __init__(self, table: Table, entries: int, queries: sparse.csr_matrix, seed: Any) -> None:
        self._seed, self._tables = seed, (*table, *rank_table(queries))
        padding = np.where(np.arange(64 * table.places.shape[1]) < entries, 0, _FAR)
        self._empty = padding.astype(np.int8).view(np.uint64)

    def search(self, wiring: Array, first_neuron: int, answers: Any) -> None:
        """Fill `answers`, an `Answers`."""
        (neurons, synapses), words = wiring.shape, len(self._empty)
        keys = bit_keys(synapses), draw_keys(self._seed, first_neuron, neurons)
        masks = aligned_zeros((words // _PART, synapses, _PART // LANES))
        memory = self._empty, *aligned_zeros((2, words)), masks, np.empty(words // LANES, np.uint64)
        queue, sums = np.empty((64 * _FAR, 2), np.uint64), np.zeros((64, 2), np.uint64)
        bits = np.empty((64, _FAR), np.uint32)
        arrays: Any = *self._tables, wiring, *keys, *memory, queue, bits, sums, *answers
        _search(*arrays)


@lean_kernel()
def _search(
    table: Array,
    places: Array,
    queries: Array,
    query_places: Array,
    wiring: Array,
    bit_keys: Array,
    draw_keys: Array,
    empty: Array,
    weights: Array,
    own: Array,
    masks: Array,
    tied: Array,
    queue: Array,
    bits: Array,
    sums: Array,
    entries: Array,
    ties: Array,
    distances: Array,
) -> None:
    """`masks` marks the entries that have each bit. `own` is a distance less the query's weight.

    `empty`, `weights`, `own` and the tables hold a byte for each document, in words. For 64
    queries at a time, `bits` lists those set, and `sums` has their number and their hash.
    """
    one, less, last = lanes.repeat_byte(1), lanes.repeat_byte(-2), wiring.shape[1] - 1
    for neuron in range(len(wiring)):
        wires = wiring[neuron]
        for part in range(len(masks)):
            a, b, c, d = lanes.load_four(empty, part * _PART)
            right = lanes.gather_four(table, places[wires[0]], 4 * part)
            for done in range(len(wires)):
                bit = np.uint64(last - done)
                left, has = lanes.gather_four(table, places[wires[bit]], 4 * part), masks[part, bit]
                p = has[0] = lanes.bytes_above(left[0], right[0])
                q = has[1] = lanes.bytes_above(left[1], right[1])
                r = has[2] = lanes.bytes_above(left[2], right[2])
                s = has[3] = lanes.bytes_above(left[3], right[3])
                a, b = lanes.add_where(a, p, one), lanes.add_where(b, q, one)
                c, d = lanes.add_where(c, r, one), lanes.add_where(d, s, one)
                right = left
            lanes.store_four(weights, part * _PART, (a, b, c, d))
        for query in range(entries.shape[1]):
            i = np.uint64(query & 63)
            if i == 0:
                _list_bits(queries, query_places[:, query >> 6], wires, bit_keys, queue, bits, sums)
            least = lanes.repeat_byte(_FAR)
            for part in range(len(masks)):
                a, b, c, d = lanes.load_four(weights, part * _PART)
                for at in range(sums[i, 0]):
                    has = masks[part, bits[i, at]]
                    a, b = lanes.add_where(a, has[0], less), lanes.add_where(b, has[1], less)
                    c, d = lanes.add_where(c, has[2], less), lanes.add_where(d, has[3], less)
                lanes.store_four(own, part * _PART, (a, b, c, d))
                least = lanes.least_bytes(least, (a, b, c, d))
            best, count = lanes.least_byte(least), 0
            for tile in range(len(tied)):
                distance = lanes.load(own, tile * LANES)
                tied[tile] = lanes.bytes_equal(distance, lanes.repeat_byte(best))
                count += lanes.popcount(tied[tile])
            draw = random_word(draw_keys[neuron], sums[i, 1]) >> np.uint64(32)
            entries[neuron, query] = _by_weight(tied, weights, np.int64(draw) * count >> 32)
            ties[neuron, query], distances[neuron, query] = count, np.int64(sums[i, 0]) + best
            sums[i, 0] = sums[i, 1] = 0


@lean_kernel(no_cpython_wrapper=True)
def _list_bits(
    queries: Array, places: Array, wires: Array, keys: Array, queue: Array, bits: Array, sums: Array
) -> None:
    """A bit waits in `queue` with the queries that set it, which leaves no branch to guess."""
    one, at, end = np.uint64(1), np.uint64(0), np.uint64(0)
    right = lanes.load(queries, places[wires[0]])
    for done in range(len(wires)):
        bit = np.uint64(len(wires) - 1 - done)
        left = lanes.load(queries, places[wires[bit]])
        who, right = lanes.bytes_above(left, right), left
        queue[end, 0], queue[end, 1], end = who, bit, end + np.uint64(who != 0)
    while at < end:
        who, place = queue[at, 0], queue[at, 1]
        i, who, at = np.uint64(lanes.lowest_set_bit(who)), who & (who - one), at + one
        bits[i, sums[i, 0]] = place
        sums[i, 0] += one
        sums[i, 1] += keys[place]
        queue[end, 0], queue[end, 1], end = who, place, end + np.uint64(who != 0)


@lean_kernel(no_cpython_wrapper=True)
def _by_weight(tied: Array, weights: Array, rank: Any) -> int:
    """The tie with `rank` others before it, by weight and then by row."""
    while True:
        lightest = lanes.repeat_byte(_FAR)
        for tile in range(len(tied)):
            lightest = lanes.lesser_where(lightest, tied[tile], lanes.load(weights, tile * LANES))
        lightest = lanes.repeat_byte(lanes.least_byte(lightest))
        for tile in range(len(tied)):
            mask = tied[tile] & lanes.bytes_equal(lanes.load(weights, tile * LANES), lightest)
            if rank < lanes.popcount(mask):
                return 64 * tile + lanes.nth_set_bit(mask, rank)
            rank -= lanes.popcount(mask)
            tied[tile] ^= mask
