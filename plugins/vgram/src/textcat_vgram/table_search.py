"""Exact nearest entries in a small memory, read straight from a table of features × entries.

No index is built, which suits a fold that is scored once, and little has to be compiled.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel
from textcat_vgram import lanes
from textcat_vgram.lanes import LANES, aligned_zeros
from textcat_vgram.randomness import bit_keys, draw_for_hashes

Array = NDArray[Any]

_MOST_ENTRIES = 1024
_MOST_CELLS = 4 << 20
_STRIDE = 256
"""Rows are padded to this: four vectors of entries are worked on at a time."""
_FAR = 127
"""What a byte holds; the padding's weight."""


class _Bits(NamedTuple):
    """Each query's set bits, neuron after neuron."""

    synapses: Array
    ends: Array
    hashes: Array


def suits_table(X: sparse.csr_matrix, synapses: int) -> bool:
    """Few documents, with no negative value, whose patterns' weights fit in a byte."""
    count, features = X.shape
    is_small = 0 < count <= _MOST_ENTRIES and count * features <= _MOST_CELLS
    heaviest = np.diff(X.indptr).max(initial=0) * -(-synapses // features)
    return bool(is_small and heaviest < _FAR and X.data.min(initial=0) >= 0)


def rank_table(X: sparse.csr_matrix) -> Array:
    """Features × documents: how many of the document's values, 0 among them, are smaller."""
    cells = X.tocoo()
    cells.eliminate_zeros()
    order = np.lexsort((cells.data, cells.row))
    rows, values = cells.row[order], cells.data[order]
    is_new = (np.diff(rows, prepend=-1) > 0) | (np.diff(values, prepend=0) > 0)
    firsts = np.maximum.accumulate(np.arange(len(rows)) * is_new)
    table = aligned_zeros((X.shape[1], (X.shape[0] + -X.shape[0] % _STRIDE) // 8)).view(np.int8)
    table[cells.col[order], rows] = 1 + firsts - np.searchsorted(rows, rows)
    return table


class TableSearch:
    """Some queries, ready for any block of neurons."""

    def __init__(self, table: Array, entries: int, queries: sparse.csr_matrix) -> None:
        self._table, self._entries = table, entries
        self._ranks = rank_table(queries)
        self._starts = queries.indptr.astype(np.uint32)
        self._features = queries.indices.astype(np.uint32)

    def search(self, wiring: Array, seed: Any, first_neuron: int, answers: Any) -> None:
        """Fill `answers`, an `Answers`."""
        (features, width), (neurons, synapses) = self._table.shape, wiring.shape
        room = neurons * len(self._features) * -(-synapses // features) + 1
        shape = answers.entries.shape
        bits = _Bits(np.empty(room, np.uint32), *np.empty((2, *shape), np.uint64))
        ring = np.concatenate([wiring, wiring[:, :1]], axis=1)
        chains = np.full(features, synapses, np.uint32), np.empty(synapses, np.uint32)
        keys = bit_keys(synapses)
        _find_bits(self._ranks, self._starts, self._features, ring, keys, *chains, *bits)
        draws = draw_for_hashes(bits.hashes, seed, first_neuron)
        empty = np.where(np.arange(width) < self._entries, 0, _FAR).astype(np.int8).view(np.uint64)
        masks = aligned_zeros((synapses + 1, width // 64))
        space = empty, *aligned_zeros((2, width // 8)), masks[1:], masks[0]
        words = self._table.view(np.uint64).ravel()
        _search(words, ring, bits.synapses, bits.ends, draws, *space, *answers)


@kernel()
def _find_bits(
    ranks: Array,
    starts: Array,
    features: Array,
    ring: Array,
    keys: Array,
    last: Array,
    earlier: Array,
    bits: Array,
    ends: Array,
    hashes: Array,
) -> None:
    """`last` has each feature's last synapse, and `earlier` the feature's previous one."""
    none, one, end = len(keys), np.uint64(1), np.uint64(0)
    for neuron in range(len(ring)):
        for synapse in range(none):
            earlier[synapse] = last[ring[neuron, synapse]]
            last[ring[neuron, synapse]] = synapse
        for query in range(ends.shape[1]):
            total = np.uint64(0)
            for at in range(starts[query], starts[query + 1]):
                own = features[at]
                bit = last[own]
                while bit != none:
                    following = ring[neuron, bit + one]
                    is_set = np.uint64(ranks[own, query] > ranks[following, query])
                    bits[end] = bit
                    end, total, bit = end + is_set, total + is_set * keys[bit], earlier[bit]
            ends[neuron, query], hashes[neuron, query] = end, total
        for synapse in range(none):
            last[ring[neuron, synapse]] = none


@kernel(_nrt=False)
def _search(
    table: Array,
    ring: Array,
    bits: Array,
    ends: Array,
    draws: Array,
    empty: Array,
    weights: Array,
    own: Array,
    masks: Array,
    tied: Array,
    entries: Array,
    ties: Array,
    distances: Array,
) -> None:
    """`masks` marks the entries that have each bit. `own` is a distance less the query's weight.

    `empty`, `weights`, `own` and the table hold a byte for each entry, in words.
    """
    start, one, less = np.uint64(0), lanes.repeat_byte(1), lanes.repeat_byte(-2)
    for neuron in range(len(ring)):
        for tile in range(len(tied)):
            at = tile * LANES
            weight, left = lanes.load(empty, at), lanes.load(table, ring[neuron, 0] * len(own) + at)
            for synapse in range(len(masks)):
                right = lanes.load(table, ring[neuron, synapse + 1] * len(own) + at)
                mask = masks[synapse, tile] = lanes.bytes_above(left, right)
                weight, left = lanes.add_where(weight, mask, one), right
            lanes.store(weights, at, weight)
        for query in range(ends.shape[1]):
            least = lanes.repeat_byte(_FAR)
            for tile in range(0, len(tied), 4):
                at = tile * LANES
                a, b = lanes.load(weights, at), lanes.load(weights, at + LANES)
                c, d = lanes.load(weights, at + 2 * LANES), lanes.load(weights, at + 3 * LANES)
                for place in range(start, ends[neuron, query]):
                    has = masks[bits[place], tile:]
                    a, b = lanes.add_where(a, has[0], less), lanes.add_where(b, has[1], less)
                    c, d = lanes.add_where(c, has[2], less), lanes.add_where(d, has[3], less)
                for vector in a, b, c, d:
                    lanes.store(own, at, vector)
                    least, at = lanes.lesser_bytes(least, vector), at + LANES
            best, count = lanes.least_byte(least), 0
            for tile in range(len(tied)):
                tied[tile] = lanes.bytes_equal(
                    lanes.load(own, tile * LANES), lanes.repeat_byte(best)
                )
                count += lanes.popcount(tied[tile])
            rank = np.int64(draws[neuron, query]) * count >> 32
            entries[neuron, query] = _by_weight(tied, weights, best, rank)
            ties[neuron, query] = count
            distances[neuron, query] = np.int64(ends[neuron, query] - start) + best
            start = ends[neuron, query]


@kernel(inline="always")
def _by_weight(tied: Array, weights: Array, best: int, rank: Any) -> int:
    """The tie with `rank` others before it, by weight and then by row."""
    weight, one = abs(best), np.uint64(1)
    while True:
        for tile in range(len(tied)):
            own = lanes.load(weights, tile * LANES)
            mask = tied[tile] & lanes.bytes_equal(own, lanes.repeat_byte(weight))
            if rank < lanes.popcount(mask):
                for _ in range(rank):
                    mask &= mask - one
                return 64 * tile + lanes.popcount(~mask & (mask - one))
            rank -= lanes.popcount(mask)
        weight += 2  # for each more bit shared
