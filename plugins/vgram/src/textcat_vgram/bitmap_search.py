"""Exact nearest entries for patterns with few bits set.

distance = |q| + |t| − 2·|q ∩ t|. Within a tile |t| is constant, so its nearest entries are those
that share most bits with the query, and none is nearer than ||t| − |q||.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel
from textcat_vgram.lanes import (
    LANES,
    any_set,
    lane_counts,
    load,
    low_bits,
    popcount,
    repeat,
    store,
    total,
)

Array = NDArray[Any]

_FAR = 1 << 40
_RECENT_BITS = 12
_DISTANCE, _TIES = 0, 1


@kernel()
def search_bitmaps(index: Any, queries: Any, draws: Array, answers: Any) -> None:
    """Fill `answers` (an `Answers`) for `queries` (a `Postings`) from `index` (a `BitmapIndex`)."""
    most_runs = most_bits = most_tiles = 0
    for neuron in range(len(draws)):
        first, end = queries.first_run[neuron], queries.first_run[neuron + 1]
        most_runs = max(most_runs, np.int64(end - first))
        most_bits = max(most_bits, np.int64(queries.starts[end] - queries.starts[first]))
        most_tiles = max(most_tiles, index.first_tile[neuron + 1] - index.first_tile[neuron])
    stride = index.bitmaps.shape[1]
    bitmaps = np.empty(most_runs * stride + LANES, np.uint64)
    offsets = np.empty(most_bits, np.uint64)
    ends = np.empty(draws.shape[1], np.uint64)
    keys = np.empty(draws.shape[1], np.uint64)
    scratch = (
        np.empty((most_tiles, 2), np.int64),
        np.empty(most_tiles * LANES, np.uint64),
        np.empty(32 * LANES, np.uint64),
        np.zeros(1 << _RECENT_BITS, np.uint32),
    )
    for neuron in range(len(draws)):
        _expand_bitmaps(index, queries, neuron, bitmaps)
        _list_query_bits(queries, neuron, stride, offsets, ends, keys)
        _answer(
            index.tiles[index.first_tile[neuron] : index.first_tile[neuron + 1]],
            index.order[neuron],
            (bitmaps, offsets, ends, keys, queries.weights[neuron], draws[neuron]),
            (answers.entries[neuron], answers.ties[neuron], answers.distances[neuron]),
            scratch,
        )


@kernel()
def _expand_bitmaps(index: Any, queries: Any, neuron: int, bitmaps: Array) -> None:
    """One bitmap over places for each bit that some query sets."""
    spans, places, stored, bits = index.spans, index.places, index.bitmaps, queries.bits
    stride, base = np.uint64(stored.shape[1]), np.uint64(0)
    for run in range(queries.first_run[neuron], queries.first_run[neuron + 1]):
        start, end = np.uint64(spans[neuron, bits[run], 0]), spans[neuron, bits[run], 1]
        if end < 0:
            for word in range(stride):
                bitmaps[base + word] = stored[start, word]
        else:
            for word in range(stride):
                bitmaps[base + word] = 0
            for at in range(start, np.uint64(end)):
                place = np.uint64(places[at])
                bitmaps[base + (place >> np.uint64(6))] |= np.uint64(1) << (place & np.uint64(63))
        base += stride


@kernel()
def _list_query_bits(
    queries: Any, neuron: int, stride: int, offsets: Array, ends: Array, keys: Array
) -> None:
    """List where each query's bitmaps start, and spell its pattern as one number.

    A key holds one digit per bit set. It is 0 for a pattern with too many digits to fit.
    """
    _, starts, rows, first_run, weights = queries
    first, runs = first_run[neuron], first_run[neuron + 1] - first_run[neuron]
    digit = np.uint64(1)
    while runs >> digit:
        digit += np.uint64(1)
    longest, end = np.uint64(63) // digit, np.uint64(0)
    for row in range(len(ends)):
        ends[row], keys[row] = end, 1
        end += weights[neuron, row]
    for run in range(runs):
        for at in range(starts[first + run], starts[first + run + np.uint64(1)]):
            row = rows[at]
            offsets[ends[row]] = run * np.uint64(stride)
            ends[row] += np.uint64(1)
            keys[row] = keys[row] << digit | run
    for row in range(len(ends)):
        keys[row] *= np.uint64(weights[neuron, row] <= longest)


@kernel()
def _answer(tiles: Array, order: Array, queries: Any, answers: Any, scratch: Any) -> None:
    """One neuron's answers. Short patterns repeat often, and equal patterns get equal answers."""
    bitmaps, offsets, ends, keys, weights, draws = queries
    entries, tie_counts, distances = answers
    found, members, planes, recent = scratch
    for row in range(len(weights)):
        slot = keys[row] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _RECENT_BITS)
        twin = recent[slot]
        if twin < row and keys[twin] == keys[row] and keys[row]:
            entries[row], tie_counts[row] = entries[twin], tie_counts[twin]
            distances[row] = distances[twin]
            continue
        recent[slot] = row

        # Go down from the query's own weight, then up, while a tile could still hold a tie.
        weight = np.int64(weights[row])
        lowest = above = _first_heavier(tiles, weight)
        best, ties = _FAR, 0
        while True:
            if lowest > 0 and weight - tiles[np.uint64(lowest - 1), 0] <= best:
                lowest -= 1
                tile = np.uint64(lowest)
            elif above < len(tiles) and tiles[np.uint64(above), 0] - weight <= best:
                tile = np.uint64(above)
                above += 1
            else:
                break
            shared, nearest = _most_shared(
                bitmaps, offsets, ends[row], weight, tiles[tile, 1], tiles[tile, 2], planes
            )
            distance, count = weight + tiles[tile, 0] - 2 * shared, total(lane_counts(nearest))
            found[tile, _DISTANCE], found[tile, _TIES] = distance, count
            store(members, tile * LANES, nearest)
            ties = ties * (distance >= best) + count * (distance <= best)
            best = min(best, distance)

        place = _find_tie(tiles, found, members, lowest, best, np.int64(draws[row]) * ties >> 32)
        entries[row], tie_counts[row], distances[row] = order[np.uint64(place)], ties, best


@kernel(inline="always")
def _first_heavier(tiles: Array, weight: int) -> int:
    low, size = 0, len(tiles)
    while size > 1:
        half = size >> 1
        low += half * (tiles[np.uint64(low + half), 0] <= weight)
        size -= half
    return low + (tiles[np.uint64(low), 0] <= weight)


@kernel(inline="always")
def _most_shared(
    bitmaps: Array, offsets: Array, last: Any, weight: int, start: int, end: int, planes: Array
) -> tuple[int, Any]:
    """The most bits that an entry of a tile shares with the query, and the entries that do.

    The counters are bit-sliced: four binary digits in registers, and any more in `planes`.
    """
    word = start >> 6
    ones = twos = fours = eights = repeat(0)
    extra = 0
    while weight >> (4 + extra):
        store(planes, extra * LANES, repeat(0))
        extra += 1
    for at in range(last - np.uint64(weight), last):
        carry = load(bitmaps, np.int64(offsets[at]) + word)
        ones, carry = ones ^ carry, ones & carry
        twos, carry = twos ^ carry, twos & carry
        fours, carry = fours ^ carry, fours & carry
        eights, carry = eights ^ carry, eights & carry
        for plane in range(extra):
            digits = load(planes, plane * LANES)
            store(planes, plane * LANES, digits ^ carry)
            carry = digits & carry

    shared, nearest = 0, low_bits(end - 64 * word) ^ low_bits(start - 64 * word)
    for plane in range(extra - 1, -1, -1):
        shared, nearest = _narrow(shared, nearest, load(planes, plane * LANES))
    shared, nearest = _narrow(shared, nearest, eights)
    shared, nearest = _narrow(shared, nearest, fours)
    shared, nearest = _narrow(shared, nearest, twos)
    return _narrow(shared, nearest, ones)


@kernel()
def _narrow(most: int, leaders: Any, digits: Any) -> tuple[int, Any]:
    """Take the next binary digit of a maximum: keep the leaders that have a 1 there, if any do."""
    ahead = leaders & digits
    digit = any_set(ahead)
    return 2 * most + digit, ahead if digit else leaders


@kernel(inline="always")
def _find_tie(tiles: Array, found: Array, members: Array, tile: int, best: int, rank: int) -> int:
    """The place of the tie with `rank` others before it, looking from `tile` on."""
    while True:
        count = found[np.uint64(tile), _TIES] * (found[np.uint64(tile), _DISTANCE] == best)
        if rank < count:
            break
        rank, tile = rank - count, tile + 1
    lane = skipped = running = 0
    for i in range(LANES - 1):
        running += popcount(members[np.uint64(tile * LANES + i)])
        lane += running <= rank
        skipped = running if running <= rank else skipped
    bit = _nth_set_bit(members[np.uint64(tile * LANES + lane)], rank - skipped)
    return (tiles[np.uint64(tile), 1] & ~63) + 64 * lane + bit


@kernel()
def _nth_set_bit(word: Any, rank: int) -> int:
    bit = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = popcount(word & ((np.uint64(1) << np.uint64(bit + width)) - np.uint64(1)))
        bit += width * (below <= rank)
    return bit
