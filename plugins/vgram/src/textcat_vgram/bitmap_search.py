"""Exact nearest entries for patterns with few bits set.

distance = |q| + |t| − 2·|q ∩ t|. Within a tile |t| is constant, so its nearest entries are those
that share most bits with the query, and none is nearer than ||t| − |q||.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel, lean_kernel
from textcat_vgram.bitmap_index import BitmapIndex, order_by_weight
from textcat_vgram.lanes import (
    LANES,
    aligned_zeros,
    lane_counts,
    largest,
    load,
    low_bits,
    nth_set_bit,
    popcount,
    repeat,
    store,
    total,
    where,
)
from textcat_vgram.patterns import Postings

Array = NDArray[Any]

_FAR = 1 << 40
_RECENT_BITS = 12
_CREW = 32
_DISTANCE, _TIES = 0, 1


class _Crew(NamedTuple):
    """Working space for up to `_CREW` queries of one weight."""

    ends: Array
    best: Array
    ties: Array
    active: Array
    found: Array
    """Tiles × queries: the least distance in the tile, and how many entries have it."""
    members: Array
    """Tiles × queries, flattened: those entries, as a bitmap."""
    planes: Array
    halfway: Array


class _Space(NamedTuple):
    """Working space for one neuron at a time."""

    bitmaps: Array
    offsets: Array
    """Where the bitmap of each bit starts, query after query; `ends` has each query's end."""
    ends: Array
    keys: Array
    recent: Array
    twins: Array
    distinct: Array


def search_bitmaps(index: BitmapIndex, queries: Postings, draws: Array, answers: Any) -> None:
    """Fill `answers`, an `Answers`."""
    documents, first_run = draws.shape[1], queries.first_run
    runs, bits, tiles = (
        int((bounds[1:] - bounds[:-1]).max())
        for bounds in (first_run, queries.starts[first_run], index.first_tile)
    )
    space = _Space(
        bitmaps=np.empty(runs * index.bitmaps.shape[1] + LANES, np.uint64),
        offsets=np.empty(bits, np.uint64),
        ends=np.empty(documents, np.uint64),
        keys=np.empty(documents, np.uint64),
        recent=np.zeros(1 << _RECENT_BITS, np.uint32),
        twins=np.empty(documents, np.uint32),
        distinct=np.empty(documents, np.uint32),
    )
    crew = _Crew(
        ends=np.empty(_CREW, np.uint64),
        best=np.empty(_CREW, np.int64),
        ties=np.empty(_CREW, np.int64),
        active=np.empty(_CREW, np.uint32),
        found=np.empty((tiles, _CREW, 2), np.int64),
        members=np.empty(tiles * _CREW * LANES, np.uint64),
        planes=aligned_zeros((32 * LANES,)),
        halfway=aligned_zeros((2 * _CREW * LANES,)),
    )
    _search(index, queries, order_by_weight(queries.weights), draws, answers, space, crew)


@lean_kernel()
def _search(
    index: Any, queries: Any, by_weight: Array, draws: Array, answers: Any, space: Any, crew: Any
) -> None:
    bitmaps, offsets, ends, keys, recent, twins, distinct = space
    entries, ties, distances = answers
    for neuron in range(len(draws)):
        _expand_bitmaps(index, queries, neuron, bitmaps)
        _list_query_bits(queries, neuron, index.bitmaps.shape[1], offsets, ends, keys)
        count = _distinct(by_weight[neuron], keys, recent, twins, distinct)
        tiles = index.tiles[index.first_tile[neuron] : index.first_tile[neuron + 1]]
        weights, done = queries.weights[neuron], 0
        while done < count:
            weight, size = weights[distinct[done]], 0
            while size < min(_CREW, count - done) and weights[distinct[done + size]] == weight:
                crew.ends[size] = ends[distinct[done + size]]
                size += 1
            lowest = _scan(tiles, bitmaps, offsets, np.int64(weight), size, crew)
            for i in range(size):
                row = distinct[done + i]
                rank = np.int64(draws[neuron, row]) * crew.ties[i] >> 32
                entries[neuron, row] = _find_tie(tiles, crew, i, lowest, rank)
                ties[neuron, row], distances[neuron, row] = crew.ties[i], crew.best[i]
            done += size
        for row in distinct[:count]:  # in a loop of their own, these cache misses overlap
            entries[neuron, row] = index.order[neuron, entries[neuron, row]]
        for row in range(len(twins)):
            twin = twins[row]
            entries[neuron, row], ties[neuron, row] = entries[neuron, twin], ties[neuron, twin]
            distances[neuron, row] = distances[neuron, twin]


@lean_kernel()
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


@lean_kernel()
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


@lean_kernel()
def _distinct(by_weight: Array, keys: Array, recent: Array, twins: Array, distinct: Array) -> int:
    """Short patterns repeat often and get equal answers: list one of each, and note its twins."""
    count = 0
    for row in by_weight:
        slot = keys[row] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _RECENT_BITS)
        twin = recent[slot]
        repeated = (twin < row) & (keys[twin] == keys[row]) & (keys[row] != 0)
        twins[row] = twin if repeated else row
        recent[slot] = distinct[np.uint64(count)] = row
        count += not repeated
    return count


@lean_kernel()
def _scan(tiles: Array, bitmaps: Array, offsets: Array, weight: Any, count: int, crew: Any) -> int:
    """Visit tiles outwards from `weight`, each for the queries that could still tie there.

    Taking a crew of queries through one tile at a time leaves the CPU no branch to guess.
    Returns the lowest tile visited.
    """
    ends, best, ties, active, found, members, planes, halfway = crew
    for i in range(count):
        best[i], ties[i], active[i] = _FAR, 0, i
    lowest = 0
    while lowest < len(tiles) and tiles[lowest, 0] <= weight:
        lowest += 1
    above = lowest
    while lowest > 0 or above < len(tiles):
        down = weight - tiles[lowest - 1, 0] if lowest > 0 else _FAR
        up = tiles[above, 0] - weight if above < len(tiles) else _FAR
        left = 0
        for at in range(count):
            i = active[at]
            active[np.uint64(left)] = i
            left += best[i] >= min(down, up)
        count = left
        if not count:
            break
        tile = np.uint64(lowest - 1 if down <= up else above)
        lowest, above = lowest - (down <= up), above + (down > up)

        word, apart = tiles[tile, 1] >> 6, weight + tiles[tile, 0]
        inside = low_bits(tiles[tile, 2] - 64 * word) ^ low_bits(tiles[tile, 1] - 64 * word)
        for i in range(_CREW):
            found[tile, i, _DISTANCE] = _FAR
        for at in range(count):
            i = active[at]
            most, leaders = _most_shared(bitmaps, offsets, ends[i], weight, word, inside, planes)
            store(halfway, 2 * at * LANES, most)
            store(halfway, (2 * at + 1) * LANES, leaders)
        for at in range(count):  # two short loops overlap better in the CPU than one long one
            i, most = active[at], load(halfway, 2 * at * LANES)
            shared = largest(most)
            nearest = where(most ^ repeat(shared), repeat(0), load(halfway, (2 * at + 1) * LANES))
            distance, tied = apart - 2 * shared, total(lane_counts(nearest))
            found[tile, i, _DISTANCE], found[tile, i, _TIES] = distance, tied
            store(members, (np.int64(tile) * _CREW + i) * LANES, nearest)
            ties[i] = ties[i] * (distance >= best[i]) + tied * (distance <= best[i])
            best[i] = min(best[i], distance)
    return lowest


@kernel(inline="always")
def _most_shared(
    bitmaps: Array, offsets: Array, last: Any, weight: int, word: int, inside: Any, planes: Array
) -> tuple[Any, Any]:
    """In each lane of a tile: the most bits shared with the query, and the entries that do so.

    The counters are bit-sliced: four binary digits in registers, and any more in `planes`.
    """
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

    most, leaders = repeat(0), inside
    for plane in range(extra - 1, -1, -1):
        most, leaders = _narrow(most, leaders, load(planes, plane * LANES))
    if weight >= 8:
        most, leaders = _narrow(most, leaders, eights)
    if weight >= 4:
        most, leaders = _narrow(most, leaders, fours)
    most, leaders = _narrow(most, leaders, twos)
    return _narrow(most, leaders, ones)


@lean_kernel()
def _narrow(most: Any, leaders: Any, digits: Any) -> tuple[Any, Any]:
    """The next binary digit of each lane's maximum: keep the leaders with a 1 there, if any."""
    ahead = leaders & digits
    return most + most + where(ahead, repeat(1), repeat(0)), where(ahead, ahead, leaders)


@kernel(inline="always")
def _find_tie(tiles: Array, crew: Any, i: int, tile: int, rank: int) -> int:
    """The place of query i's tie with `rank` others before it, looking from `tile` on."""
    _, best, _, _, found, members, _, _ = crew
    while True:
        tied = found[np.uint64(tile), i, _TIES] * (found[np.uint64(tile), i, _DISTANCE] == best[i])
        if rank < tied:
            break
        rank, tile = rank - tied, tile + 1
    first = (tile * _CREW + i) * LANES
    lane = skipped = running = 0
    for word in range(LANES - 1):
        running += popcount(members[np.uint64(first + word)])
        lane += running <= rank
        skipped = running if running <= rank else skipped
    bit = nth_set_bit(members[np.uint64(first + lane)], rank - skipped)
    return (tiles[np.uint64(tile), 1] & ~63) + 64 * lane + bit
