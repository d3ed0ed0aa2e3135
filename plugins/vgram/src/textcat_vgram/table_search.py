"""Exact nearest entries in a small memory, read straight from a table of features × entries.

No index is built, which suits a fold that is scored once, and little has to be compiled.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel
from textcat_vgram.randomness import bit_keys, draw_for_hashes

Array = NDArray[Any]

_MOST_ENTRIES = 1024
_MOST_CELLS = 4 << 20
_STRIDE = 128
"""Rows are padded to this, so that loops over entries are whole vectors."""
_FAR = 127
"""What a byte holds; the padding's weight."""


class _Bits(NamedTuple):
    """Each query's set bits, neuron after neuron, as the two features that they compare."""

    pairs: Array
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
    table = np.zeros((X.shape[1], X.shape[0] + -X.shape[0] % _STRIDE), np.int8)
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
        bits = _Bits(np.empty((room, 2), np.uint32), *np.empty((2, *shape), np.uint64))
        ring = np.concatenate([wiring, wiring[:, :1]], axis=1)
        chains = np.full(features, synapses, np.uint32), np.empty(synapses, np.uint32)
        keys = bit_keys(synapses)
        _find_bits(self._ranks, self._starts, self._features, ring, keys, *chains, *bits)
        draws = draw_for_hashes(bits.hashes, seed, first_neuron)
        weights, own = np.empty((2, width), np.int8)
        empty = np.where(np.arange(width) < self._entries, 0, _FAR).astype(np.int8)
        space = empty, weights, own, own.view(np.uint64), np.empty(width + 1, np.uint32)
        _search(self._table, ring, bits.pairs, bits.ends, draws, *space, *answers)


@kernel()
def _find_bits(
    ranks: Array,
    starts: Array,
    features: Array,
    ring: Array,
    keys: Array,
    last: Array,
    earlier: Array,
    pairs: Array,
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
                    pairs[end, 0], pairs[end, 1] = own, following
                    end, total, bit = end + is_set, total + is_set * keys[bit], earlier[bit]
            ends[neuron, query], hashes[neuron, query] = end, total
        for synapse in range(none):
            last[ring[neuron, synapse]] = none


@kernel()
def _search(
    table: Array,
    ring: Array,
    pairs: Array,
    ends: Array,
    draws: Array,
    empty: Array,
    weights: Array,
    own: Array,
    eights: Array,
    tied: Array,
    entries: Array,
    ties: Array,
    distances: Array,
) -> None:
    """`own` is each entry's distance less the query's weight, and `eights` the same bytes."""
    start, width = np.uint64(0), table.shape[1]
    for neuron in range(len(ring)):
        for e in range(width):
            weights[e] = empty[e]
        for synapse in range(ring.shape[1] - 1):
            a, b = ring[neuron, synapse], ring[neuron, synapse + 1]
            for e in range(width):
                weights[e] += table[a, e] > table[b, e]
        for query in range(ends.shape[1]):
            for e in range(width):
                own[e] = weights[e]
            for at in range(start, ends[neuron, query]):
                a, b = pairs[at, 0], pairs[at, 1]
                for e in range(width):
                    own[e] -= 2 * (table[a, e] > table[b, e])
            best = own[0]
            for e in range(width):
                best = min(best, own[e])
            for e in range(width):
                own[e] = own[e] == best
            count = 0
            for eight in range(len(eights)):
                if eights[eight]:
                    for e in range(8 * eight, 8 * eight + 8):
                        tied[np.uint64(count)] = e
                        count += own[np.uint64(e)]
            rank = np.int64(draws[neuron, query]) * count >> 32
            entries[neuron, query] = _by_weight(tied, count, weights, best, rank)
            ties[neuron, query] = count
            distances[neuron, query] = np.int64(ends[neuron, query] - start) + best
            start = ends[neuron, query]


@kernel(inline="always")
def _by_weight(tied: Array, count: int, weights: Array, best: int, rank: Any) -> int:
    """The tie with `rank` others before it, by weight and then by row."""
    weight = abs(np.int64(best))
    while True:
        for at in range(count):
            rank -= weights[tied[at]] == weight
            if rank < 0:
                return tied[at]
        weight += 2  # for each more bit shared
