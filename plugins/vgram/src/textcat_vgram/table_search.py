"""Exact nearest entries in a small memory, for 64 neurons at a time: a byte for each of them.

Only a feature that a document has can set a bit, so a table of stored values × neurons holds every
pattern. An entry with no feature of the query's is as far as its weight, and can be nearest only
if it is a neuron's lightest. No index is built, which suits a fold that is scored once, and little
has to be compiled.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import lean_kernel
from textcat_vgram import lane_bytes, lanes
from textcat_vgram.lane_bytes import byte_rows, bytes_equal, load_row, repeat_byte, store_row
from textcat_vgram.randomness import bit_keys, draw_keys, random_word

Array = NDArray[Any]

NEURONS = 64
_MOST_DOCUMENTS = 1024
_MOST_VALUES = 30_000
_FAR = 127
"""What a byte holds."""
_HALF_WORD = 0xFFFF


def suits_table(X: sparse.csr_matrix, synapses: int) -> bool:
    """Few documents, with no negative value, whose patterns' weights fit in a byte."""
    count, features = X.shape
    rounds = -(-synapses // features)
    is_small = 0 < count <= _MOST_DOCUMENTS and rounds * X.nnz <= _MOST_VALUES
    fits = rounds * features <= _HALF_WORD and rounds * np.diff(X.indptr).max(initial=0) < _FAR
    return bool(is_small and fits and X.data.min(initial=0) >= 0)


class TableSearch:
    """Some queries, ready for any `NEURONS` neurons."""

    def __init__(
        self, entries: sparse.csr_matrix, queries: sparse.csr_matrix, wiring: Array, seed: Any
    ) -> None:
        (self._count, self._features), (neurons, synapses) = entries.shape, wiring.shape
        self._bit_keys, self._draw_keys = bit_keys(synapses), draw_keys(seed, neurons)
        X = sparse.vstack([entries, queries], "csr")
        X.eliminate_zeros()
        if synapses > self._features:  # a feature that is read again counts as a new one
            X = sparse.hstack([X] * -(-synapses // self._features), "csr")
        cells = sparse.csr_matrix((np.arange(1.0, X.nnz + 1), X.indices, X.indptr), X.shape)
        postings = cells[: self._count].tocsc()
        related = (cells[: self._count] @ cells[self._count :].T).tocsc()  # in order of entry
        lists = X, postings, related
        starts, columns, *rest = (a.astype(np.uint32) for m in lists for a in (m.indptr, m.indices))
        self._rows, self._ranks, self._shape = (starts, columns), _ranks(X), X.shape
        self._lists = *rest, postings.data.astype(np.uint32) - 1

    def search(self, wiring: Array, first_neuron: int, answers: Any) -> None:
        """Fill `answers`, an `Answers`."""
        (documents, columns), cells = self._shape, len(self._ranks)
        links = np.full((columns, NEURONS), columns, np.uint32)
        row = np.zeros(columns + 1, np.uint8)
        row[columns] = _FAR  # so a feature that a neuron does not read sets no bit
        table = byte_rows(cells + documents)
        patterns: Any = *self._rows, links, table[:cells], table[cells:]
        _encode(wiring, self._features, self._ranks, row, *patterns)
        own = table[cells : cells + self._count].copy()
        best = np.stack([own.min(axis=0)] * 2)
        tied = np.empty((NEURONS, 2 * self._count), np.uint32)  # a lightest may come again
        space = own, best, tied, np.zeros((3, NEURONS), np.uint64)
        keys = self._bit_keys, self._draw_keys[first_neuron:]
        arrays: Any = *patterns, *self._lists, *keys, *space, *answers
        _search(*arrays)


def _ranks(X: sparse.csr_matrix) -> Array:
    """For each stored value, how many of its document's are smaller; 0 counts as one."""
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    keys = rows * X.nnz + np.unique(X.data, return_inverse=True)[1]
    return (1 + np.searchsorted(np.sort(keys), keys) - X.indptr[rows]).astype(np.uint8)


@lean_kernel()
def _encode(
    wiring: Array,
    features: int,
    ranks: Array,
    row: Array,
    starts: Array,
    columns: Array,
    links: Array,
    bits: Array,
    weights: Array,
) -> None:
    """`bits` gets 0 or −1 for each value, and `weights` each document's number of bits.

    `links` gets a feature's synapse in the upper half, and the next synapse's feature in the lower.
    """
    for neuron in range(len(wiring)):
        first, after = (wiring.shape[1] - 1) // features * features, wiring[neuron, 0]
        for done in range(wiring.shape[1]):
            synapse = wiring.shape[1] - 1 - done
            first -= features * (synapse < first)
            feature = wiring[neuron, np.uint64(synapse)]
            links[np.uint64(first + feature), neuron], after = synapse << 16 | after, feature
    for document in range(len(weights)):
        weight, cells = repeat_byte(0), range(starts[document], starts[document + 1])
        for cell in cells:
            row[columns[cell]] = ranks[cell]
        for cell in cells:
            column = columns[cell]
            for neuron in range(NEURONS):
                bits[cell, neuron] = row[links[column, neuron] & np.uint64(_HALF_WORD)]
            bit = lane_bytes.above(repeat_byte(ranks[cell]), load_row(bits, cell))
            store_row(bits, cell, bit)
            weight = lane_bytes.subtract(weight, bit)
        for cell in cells:
            row[columns[cell]] = 0
        store_row(weights, document, weight)


@lean_kernel()
def _search(
    starts: Array,
    columns: Array,
    links: Array,
    bits: Array,
    weights: Array,
    posting_starts: Array,
    posting_entries: Array,
    related_starts: Array,
    related: Array,
    posting_cells: Array,
    bit_keys: Array,
    draw_keys: Array,
    own: Array,
    best: Array,
    tied: Array,
    sums: Array,
    entries: Array,
    ties: Array,
    distances: Array,
) -> None:
    """The queries come after the entries, and are `related` to those that share a feature.

    `own` is a distance less the query's weight. `best` has the least weight, then the least `own`.
    A neuron's `tied` starts with its lightest entries, as many as `sums[0]`, and ends at `sums[1]`;
    `sums[2]` is the pattern's hash.
    """
    for entry in range(len(own)):
        _append(tied, sums, 0, entry, bytes_equal(load_row(own, entry), load_row(best, 0)))
    for query in range(entries.shape[1]):
        for neuron in range(NEURONS):
            sums[1, neuron], sums[2, neuron] = sums[0, neuron], 0
        for cell in range(starts[len(own) + query], starts[len(own) + query + 1]):
            twice, column = load_row(bits, cell) & repeat_byte(2), columns[cell]
            for at in range(posting_starts[column], posting_starts[column + 1]):
                shared = twice & load_row(bits, posting_cells[at])
                nearer = lane_bytes.subtract(load_row(own, posting_entries[at]), shared)
                store_row(own, posting_entries[at], nearer)
            for neuron in range(NEURONS):
                key = bit_keys[links[column, neuron] >> np.uint64(16)]
                sums[2, neuron] += key & np.uint64(bits[cell, neuron])
        nearest, others = load_row(best, 0), range(related_starts[query], related_starts[query + 1])
        for at in others:
            nearest = lane_bytes.lesser(nearest, load_row(own, related[at]))
        store_row(best, 1, nearest)
        for at in others:
            distance, weight = load_row(own, related[at]), load_row(weights, related[at])
            store_row(own, related[at], weight)
            neurons = bytes_equal(distance, nearest)
            if neurons:
                _append(tied, sums, 1, related[at], neurons & ~bytes_equal(distance, weight))
        for neuron in range(len(entries)):
            lightest, end = np.int64(sums[0, neuron]), np.int64(sums[1, neuron])
            start = lightest * (best[1, neuron] < best[0, neuron])
            draw = random_word(draw_keys[neuron], sums[2, neuron]) >> np.uint64(32)
            drawn = start + (np.int64(draw) * (end - start) >> 32)
            if drawn >= lightest and end - lightest > 1:
                drawn = _by_weight(tied, weights, neuron, lightest, end, drawn - lightest)
            entries[neuron, query], ties[neuron, query] = tied[neuron, drawn], end - start
            distances[neuron, query] = weights[len(own) + query, neuron] + best[1, neuron]


@lean_kernel(no_cpython_wrapper=True)
def _append(tied: Array, sums: Array, which: int, entry: int, neurons: Any) -> None:
    while neurons:
        neuron = np.uint64(lanes.lowest_set_bit(neurons))
        tied[neuron, sums[which, neuron]] = entry
        sums[which, neuron] += np.uint64(1)
        neurons &= neurons - np.uint64(1)


@lean_kernel(no_cpython_wrapper=True)
def _by_weight(tied: Array, weights: Array, neuron: int, start: Any, end: Any, rank: Any) -> int:
    """Where the tie stands that has `rank` others before it, by weight and then by row."""
    at, weight, heavier = start, 0, _FAR
    while True:
        own = weights[tied[neuron, at], neuron]
        rank -= own == weight
        if rank < 0:
            return at
        at, heavier = at + 1, min(heavier, own + _FAR * (own <= weight))
        if at == end:
            at, weight, heavier = start, heavier, _FAR
