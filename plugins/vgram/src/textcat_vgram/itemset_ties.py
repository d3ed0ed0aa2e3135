"""From the rows of the table that are nearest to the entry that each neuron draws.

A neuron's ties are first the lightest entries, if they tie though they share no bit with the query.
The rest are gathered as keys, in tiles that hold `KEYS` of them for each neuron.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import lean_kernel
from textcat_vgram.itemset_index import ENTRY_BITS, Block
from textcat_vgram.itemset_patterns import FAR, NEURONS
from textcat_vgram.lane_bytes import KEYS, byte_rows, keys_below, keys_of_rank
from textcat_vgram.lanes import highest_set_bit, lowest_set_bit, popcount, prefetch
from textcat_vgram.randomness import random_word

Array = NDArray[Any]

_ENTRY = (1 << ENTRY_BITS) - 1
_NO_KEY = (1 << 31) - 1
_TILE = NEURONS * KEYS

_step = lean_kernel(no_cpython_wrapper=True)


class Hits(NamedTuple):
    """What the search found for some queries, in one block."""

    bounds: Array
    """For each query, and one more: where its itemsets' hits start, and where its entries' do."""
    hits: Array
    """Row × `NEURONS` + a neuron for which the row is nearest."""
    distances: Array
    unrelated: Array
    """A bit for each neuron whose lightest entries tie."""

    @classmethod
    def room_for(cls, queries: int, hits: int) -> Self:
        bounds, unrelated = np.zeros((queries + 1, 2), np.uint32), np.empty(queries, np.uint64)
        return cls(bounds, np.empty(hits + 2, np.uint32), byte_rows(queries), unrelated)


def draw_ties(
    block: Block,
    hits: Hits,
    is_read: Array,
    keys: Array,
    hashes: Array,
    answers: Array,
    rows: Array,
    number: int,
) -> None:
    """Fill block `number`'s part of some `rows` of `answers`: three × documents × neurons."""
    space = np.empty((len(block.starts) + KEYS) * NEURONS, np.uint32), np.empty(NEURONS, np.uint32)
    _draw_ties(block, hits, is_read, keys, hashes, answers, rows, number * NEURONS, *space)


@lean_kernel()
def _draw_ties(
    block: Block,
    hits: Hits,
    is_read: Array,
    keys: Array,
    hashes: Array,
    answers: Array,
    rows: Array,
    first_neuron: int,
    tied: Array,
    counts: Array,
) -> None:
    first_lightest, bounds = block.first_lightest, hits.bounds
    for query in range(len(rows)):
        for at in range(_TILE):
            tied[at] = _NO_KEY
        for neuron in range(NEURONS):
            counts[neuron] = 0
        itemsets = hits.hits[bounds[query, 0] : bounds[query, 1]]
        for at in range(len(itemsets)):
            itemsets[at] -= (len(block.starts) - 1) * NEURONS
            prefetch(first_lightest.ctypes.data + np.uint64(4) * itemsets[at])
        _gather_entries(
            hits.hits[bounds[query, 1] : bounds[query + 1, 0]], block.rows, tied, counts
        )
        _gather_lightest(itemsets, block, is_read[query], tied, counts)
        out = answers[:, rows[query], first_neuron:]
        for neuron in range(NEURONS):
            start, size = np.int64(first_lightest[neuron]), np.int64(counts[neuron])
            light = (first_lightest[neuron + 1] - start) * (
                np.int64(hits.unrelated[query]) >> neuron & 1
            )
            draw = random_word(keys[neuron], hashes[query, neuron]) >> np.uint64(32)
            rank = np.int64(draw) * (light + size) >> 32
            if rank < light:
                key = np.int64(block.lightest[np.uint64(start + rank)])
            elif size <= KEYS:
                nth = lowest_set_bit(keys_of_rank(tied, neuron * KEYS, rank - light))
                key = tied[np.uint64(neuron * KEYS + nth)]
            else:
                key = _bisect(tied, neuron, size, rank - light)
            out[0, neuron], out[1, neuron] = key & _ENTRY, light + size
            out[2, neuron] = hits.distances[query, neuron]


@_step
def _place(neuron: int, nth: Any) -> Any:
    return np.uint64(nth // KEYS * _TILE + neuron * KEYS + nth % KEYS)


@_step
def _gather_entries(hits: Array, rows: Array, tied: Array, counts: Array) -> None:
    for hit in hits:
        entry, neuron = hit // NEURONS, hit % NEURONS
        count = np.int64(counts[neuron])
        tied[_place(neuron, count)] = (rows[entry, neuron] & FAR) << ENTRY_BITS | entry
        counts[neuron] = count + 1


@_step
def _gather_lightest(hits: Array, block: Block, is_read: Array, tied: Array, counts: Array) -> None:
    """An itemset's lightest entries, except those that were read and so have their own hits."""
    first_lightest, lightest = block.first_lightest, block.lightest
    for hit in hits:
        prefetch(lightest.ctypes.data + np.uint64(4) * first_lightest[hit])
    for hit in hits:
        neuron = hit % NEURONS
        count = np.int64(counts[neuron])
        for at in range(first_lightest[hit], first_lightest[hit + 1]):
            key = np.int64(lightest[at])
            was_read = np.int64(is_read[(key & _ENTRY) >> 6]) >> (key & 63) & 1
            tied[_place(neuron, count)] = key | -was_read & _NO_KEY
            count += 1 - was_read
        counts[neuron] = count


@_step
def _bisect(tied: Array, neuron: int, size: Any, rank: Any) -> Any:
    """The key with `rank` others below it, from its highest binary digit down."""
    digits = key = 0
    for nth in range(size):
        digits |= tied[_place(neuron, nth)]
    last, inside = np.int64(_place(neuron, size & -KEYS)), np.uint64((1 << size % KEYS) - 1)
    while digits:
        digit = 1 << highest_set_bit(digits)
        below = popcount(keys_below(tied, last, key | digit) & inside)
        for at in range(neuron * KEYS, last, _TILE):
            below += popcount(keys_below(tied, at, key | digit))
        key, digits = key | digit * (below <= rank), digits ^ digit
    return key
