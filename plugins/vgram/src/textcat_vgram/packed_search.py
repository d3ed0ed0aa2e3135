"""Exact nearest entries for patterns with many bits set, by counting shared bits with every entry.

A tile has a vector of entries for each bit. Carry-save adders sum the vectors of a query's
bits, at two instructions each. The counters start from the entries' lightness, H − |t| for the
heaviest H, so the greatest H − |t| + 2·|q ∩ t| is the least distance.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel, lean_kernel
from textcat_vgram import lanes
from textcat_vgram.lanes import ADDED_DIGITS, LANES, WIDTH, aligned_zeros, load, repeat, store

Array = NDArray[Any]

_ADDED = 1 << ADDED_DIGITS
_CREW = 128
"""Queries that go through a tile while it is in the CPU's cache."""
_BLOCK = 64 * LANES
"""The words that 64 bits take in a tile."""
_SCORE, _TIES = 0, 1


class PackedIndex(NamedTuple):
    order: Array
    """Neurons × places: the entries by weight, then row, which is the order that ties are in."""
    heaviest: Array
    tiles: Array
    """Neurons × tiles × words: the bits' vectors, then a block with the lightness's digits."""


def build_packed(patterns: Array) -> PackedIndex:
    neurons, words, entries = patterns.shape
    weights = np.bitwise_count(patterns).sum(axis=1, dtype=np.min_scalar_type(64 * words))
    order = np.argsort(weights, axis=1, kind="stable").astype(np.uint32)
    heaviest = weights.max(axis=1).astype(np.int64)
    tiles = aligned_zeros((neurons, -(-entries // WIDTH), (words + 1) * _BLOCK))
    _slice(patterns, (heaviest[:, None] - weights).view(np.uint64), order, tiles)
    return PackedIndex(order, heaviest, tiles)


@kernel()
def _slice(patterns: Array, lightness: Array, order: Array, tiles: Array) -> None:
    neurons, words, _ = patterns.shape
    for neuron in range(neurons):
        for word in range(words + 1):
            source = patterns[neuron, word] if word < words else lightness[neuron]
            for tile in range(tiles.shape[1]):
                block, rows = tiles[neuron, tile, word * _BLOCK :], order[neuron, tile * WIDTH :]
                for at in range(min(WIDTH, len(rows))):
                    block[np.uint64((at & 63) * LANES + (at >> 6))] = source[rows[at]]
                _transpose(block)


@lean_kernel()
def _transpose(block: Array) -> None:
    """Matrices of 64 × 64 bits, one to a lane, by swapping ever smaller corners."""
    size, mask = 32, np.uint64(0xFFFFFFFF)
    while size:
        for row in range(64):
            if not row & size:
                upper, lower = load(block, row * LANES), load(block, (row + size) * LANES)
                changed = (upper >> repeat(size) ^ lower) & repeat(mask)
                store(block, row * LANES, upper ^ changed << repeat(size))
                store(block, (row + size) * LANES, lower ^ changed)
        size >>= 1
        mask ^= mask << np.uint64(size)


def search_packed(index: PackedIndex, queries: Array, draws: Array, answers: Any) -> None:
    """Fill `answers` (an `Answers`) for `queries`: neurons × words × documents."""
    tiles, crew = index.tiles.shape[1], min(_CREW, queries.shape[2])
    starts = np.empty((crew, 64 * queries.shape[1] + _ADDED), np.uint32)
    found, members = np.empty((crew, tiles, 2), np.int64), aligned_zeros((crew, tiles * LANES))
    digits = max(ADDED_DIGITS, int(index.heaviest.max()).bit_length())
    counters = aligned_zeros((digits * LANES,))
    space = starts, np.empty(crew, np.int64), counters, found, members
    entries, ties, distances = answers
    _search(*index, queries, draws, entries, ties, distances, space)


@lean_kernel()
def _search(
    order: Array,
    heaviest: Array,
    tiles: Array,
    queries: Array,
    draws: Array,
    entries: Array,
    ties: Array,
    distances: Array,
    space: Any,
) -> None:
    starts, weights, counters, found, members = space
    neurons, _, documents = queries.shape
    for neuron in range(neurons):
        for first in range(0, documents, _CREW):
            count = min(_CREW, documents - first)
            for i in range(count):
                weights[i] = _list_bits(queries[neuron], first + i, starts[i])
            for tile in range(tiles.shape[1]):
                inside = lanes.low_bits(order.shape[1] - tile * WIDTH)
                vectors, lightness = tiles[neuron, tile], tiles.shape[2] - _BLOCK
                for i in range(count):
                    for digit in range(0, len(counters), LANES):
                        store(counters, digit, load(vectors, lightness + LANES + digit))
                    lanes.add_all(counters, vectors, starts[i, : weights[i]])  # type: ignore[call-arg]
                    score, leaders = _leaders(counters, load(vectors, lightness), inside)
                    found[i, tile, _SCORE] = score
                    found[i, tile, _TIES] = lanes.total(lanes.lane_counts(leaders))
                    store(members[i], tile * LANES, leaders)
            for i in range(count):
                row = first + i
                score, tied, place = _draw_tie(found[i], members[i], draws[neuron, row])
                entries[neuron, row], ties[neuron, row] = order[neuron, place], tied
                distances[neuron, row] = weights[i] + heaviest[neuron] - score


@lean_kernel()
def _list_bits(queries: Array, row: int, starts: Array) -> int:
    """Where each set bit's vector starts in a tile, then some that are all zeros; their count."""
    count = 0
    for word in range(len(queries)):
        bits = queries[word, row]
        while bits:
            starts[np.uint64(count)] = word * _BLOCK + lanes.lowest_set_bit(bits) * LANES
            bits, count = bits & (bits - np.uint64(1)), count + 1
    for at in range(count, count + _ADDED):
        starts[at] = (len(queries) + 1) * _BLOCK - LANES
    return count


@lean_kernel()
def _leaders(counters: Array, last_digit: Any, inside: Any) -> tuple[int, Any]:
    """A tile's best score, and the entries that have it. The counters hold half of each score."""
    most, leaders = repeat(0), inside
    for digit in range(len(counters) - LANES, -2 * LANES, -LANES):
        ahead = leaders & (load(counters, digit) if digit >= 0 else last_digit)
        most = most + most + lanes.where(ahead, repeat(1), repeat(0))
        leaders = lanes.where(ahead, ahead, leaders)
    score = lanes.largest(most)
    return score, lanes.where(most ^ repeat(score), repeat(0), leaders)


@lean_kernel()
def _draw_tie(found: Array, members: Array, draw: int) -> tuple[int, int, int]:
    """The best score of all tiles, its ties, and the place of the one drawn."""
    best = ties = 0
    for tile in range(len(found)):
        best = max(best, found[tile, _SCORE])
    for tile in range(len(found)):
        found[tile, _TIES] *= found[tile, _SCORE] == best
        ties += found[tile, _TIES]
    tile, rank = 0, np.int64(draw) * ties >> 32
    while rank >= found[tile, _TIES]:
        tile, rank = tile + 1, rank - found[tile, _TIES]
    word = tile * LANES
    while rank >= lanes.popcount(members[word]):
        word, rank = word + 1, rank - lanes.popcount(members[word])
    return best, ties, 64 * word + lanes.nth_set_bit(members[word], rank)
