"""Exact nearest entries for patterns with few bits set.

distance = |q| + |t| − 2·|q ∩ t|. Within a tile |t| is constant, so its nearest entries are those
that share most bits with the query, and none is nearer than ||t| − |q||.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel, lean_kernel
from textcat_vgram import lanes
from textcat_vgram.bitmap_index import TILE_WORDS, BitmapIndex, order_by_weight
from textcat_vgram.lanes import LANES, WIDTH, add_three, aligned_words, load, repeat, store, where
from textcat_vgram.patterns import Postings

Array = NDArray[Any]

_FAR = 1 << 30
_RECENT_BITS = 12
_CREW = 32

_step = lean_kernel(no_cpython_wrapper=True)


class _Crew(NamedTuple):
    """Working space for up to `_CREW` queries of one weight."""

    starts: Array
    """In `_Space.offsets`."""
    best: Array
    distances: Array
    """Tiles × queries: the least in the tile."""
    ties: Array
    """Tiles × queries: how many entries have the least distance of all."""
    most: Array
    """Tiles × queries × words, flattened: the most bits that one of a word's entries shares."""
    leaders: Array
    """Likewise: the entries that do."""
    inside: Array
    """The places of the tile at hand."""
    planes: Array


class _Space(NamedTuple):
    """Working space for one neuron at a time."""

    bitmaps: Array
    offsets: Array
    """Where the bitmap of each bit starts, query after query, from `starts` to `ends`."""
    starts: Array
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
        bitmaps=aligned_words((runs + 1) * index.bitmaps.shape[1]),
        offsets=np.empty(bits + 3 * documents, np.uint64),
        starts=np.empty(documents, np.uint64),
        ends=np.empty(documents, np.uint64),
        keys=np.empty(documents, np.uint64),
        recent=np.zeros(1 << _RECENT_BITS, np.uint32),
        twins=np.empty(documents, np.uint32),
        distinct=np.empty(documents, np.uint32),
    )
    space.bitmaps[: index.bitmaps.shape[1]] = 0
    crew = _Crew(
        starts=np.empty(_CREW, np.uint64),
        best=np.empty(_CREW, np.int32),
        distances=np.empty((tiles, _CREW), np.int32),
        ties=np.empty((tiles, _CREW), np.uint32),
        most=aligned_words(tiles * _CREW * TILE_WORDS),
        leaders=aligned_words(tiles * _CREW * TILE_WORDS),
        inside=aligned_words(TILE_WORDS),
        planes=aligned_words(32 * LANES),
    )
    _search(index, queries, order_by_weight(queries.weights), draws, answers, space, crew)


@lean_kernel()
def _search(
    index: Any, queries: Any, by_weight: Array, draws: Array, answers: Any, space: Any, crew: Any
) -> None:
    bitmaps, offsets, starts, _, keys, recent, twins, distinct = space
    entries, ties, distances = answers
    for neuron in range(len(draws)):
        _expand_bitmaps(index, queries, neuron, bitmaps)
        _list_query_bits(queries, neuron, index.bitmaps.shape[1], space)
        count = _distinct(by_weight[neuron], keys, recent, twins, distinct)
        tiles = index.tiles[index.first_tile[neuron] : index.first_tile[neuron + 1]]
        weights, done = queries.weights[neuron], 0
        while done < count:
            weight, size = weights[distinct[done]], 0
            while size < min(_CREW, count - done) and weights[distinct[done + size]] == weight:
                crew.starts[size] = starts[distinct[done + size]]
                size += 1
            first, end = _scan(tiles, bitmaps, offsets, np.int64(weight), size, crew)
            _count_ties(tiles, first, end, np.int64(weight), crew)
            for i in range(size):
                row = distinct[done + i]
                drawn = _draw_tie(tiles, first, end, i, draws[neuron, row], crew)
                entries[neuron, row], ties[neuron, row] = drawn
                distances[neuron, row] = crew.best[i]
            done += size
        for row in distinct[:count]:  # in a loop of their own, these cache misses overlap
            entries[neuron, row] = index.order[neuron, entries[neuron, row]]
        for row in range(len(twins)):
            twin = twins[row]
            entries[neuron, row], ties[neuron, row] = entries[neuron, twin], ties[neuron, twin]
            distances[neuron, row] = distances[neuron, twin]


@lean_kernel()
def _expand_bitmaps(index: Any, queries: Any, neuron: int, bitmaps: Array) -> None:
    """One bitmap over places for each bit that some query sets, after an empty one."""
    spans, places, stored, bits = index.spans, index.places, index.bitmaps, queries.bits
    stride = base = np.uint64(stored.shape[1])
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
def _list_query_bits(queries: Any, neuron: int, stride: int, space: Any) -> None:
    """List where each query's bitmaps start, and spell its pattern as one number.

    The adders take three bitmaps and then two at a time, so empty ones fill each list up.
    A key holds one digit per bit set. It is 0 for a pattern with too many digits to fit.
    """
    _, starts, rows, first_run, weights = queries
    offsets, ends, keys = space.offsets, space.ends, space.keys
    first, runs = first_run[neuron], first_run[neuron + 1] - first_run[neuron]
    digit = np.uint64(1)
    while runs >> digit:
        digit += np.uint64(1)
    longest, end = np.uint64(63) // digit, np.uint64(0)
    for row in range(len(ends)):
        space.starts[row], ends[row], keys[row] = end, end, 1
        end += max(weights[neuron, row] | np.uint64(1), np.uint64(3))
    for at in range(end):
        offsets[at] = 0
    for run in range(runs):
        for at in range(starts[first + run], starts[first + run + np.uint64(1)]):
            row = rows[at]
            offsets[ends[row]] = (run + np.uint64(1)) * np.uint64(stride)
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


@_step
def _scan(tiles: Array, bitmaps: Array, offsets: Array, weight: Any, size: int, crew: Any) -> Any:
    """Visit tiles outwards from `weight`, each for the queries that could still tie there.

    Taking a crew of queries through one tile at a time leaves the CPU few branches to guess.
    Returns the range of tiles visited.
    """
    best, distances = crew.best, crew.distances
    for i in range(_CREW):
        best[i] = _FAR if i < size else -1
    first = 0
    while first < len(tiles) and tiles[first, 0] <= weight:
        first += 1
    end = first
    while first > 0 or end < len(tiles):
        down = weight - tiles[first - 1, 0] if first > 0 else _FAR
        up = tiles[end, 0] - weight if end < len(tiles) else _FAR
        active = 0
        for i in range(_CREW):
            active |= (best[i] >= min(down, up)) << i
        if not active:
            break
        tile = np.uint64(first - 1 if down <= up else end)
        first, end = first - (down <= up), end + (down > up)

        (start, words), limit = _extent(tiles, tile), min(weight, np.int64(tiles[tile, 0]))
        for word in range(0, words, LANES):
            low, high = tiles[tile, 1] - 64 * (start + word), tiles[tile, 2] - 64 * (start + word)
            store(crew.inside, word, lanes.low_bits(high) ^ lanes.low_bits(low))
        for i in range(_CREW):
            distances[tile, i] = _FAR
        while active:
            query, active = np.uint64(lanes.lowest_set_bit(active)), active & active - 1
            own, out, most = offsets[crew.starts[query] :], _first_word(tile, query), repeat(0)
            for word in range(0, words, LANES):
                shared, leaders = _most_shared(
                    bitmaps, own, weight, limit, start + word, load(crew.inside, word), crew.planes
                )
                store(crew.most, out + word, shared)
                store(crew.leaders, out + word, leaders)
                most = lanes.greater(most, shared)
            distances[tile, query] = weight + tiles[tile, 0] - 2 * lanes.largest(most)
        for i in range(_CREW):
            best[i] = min(best[i], distances[tile, i])
    return first, end


@_step
def _extent(tiles: Array, tile: Any) -> tuple[int, int]:
    """The first word and the number of words of the whole vectors that hold a tile."""
    start = tiles[tile, 1] // WIDTH * LANES
    return start, (tiles[tile, 2] + WIDTH - 1) // WIDTH * LANES - start


@_step
def _first_word(tile: Any, i: Any) -> int:
    return int((np.int64(tile) * _CREW + np.int64(i)) * TILE_WORDS)


@kernel(inline="always")
def _most_shared(
    bitmaps: Array, offsets: Array, weight: int, limit: Any, word: int, inside: Any, planes: Array
) -> tuple[Any, Any]:
    """In each lane of a vector: the most bits shared with the query, and the entries that do so.

    The counters are bit-sliced: four binary digits in registers, and any more in `planes`.
    No count exceeds `limit`.
    """
    if not limit:
        return repeat(0), inside
    a, b = load(bitmaps, np.int64(offsets[0]) + word), load(bitmaps, np.int64(offsets[1]) + word)
    ones, twos = add_three(a, b, load(bitmaps, np.int64(offsets[2]) + word))
    most, leaders = repeat(0), inside
    if weight > 3:
        fours = eights = repeat(0)
        extra = max(0, lanes.highest_set_bit(limit) - 3) * LANES
        for plane in range(0, extra, LANES):
            store(planes, plane, repeat(0))
        for at in range(3, weight, 2):
            a = load(bitmaps, np.int64(offsets[np.uint64(at)]) + word)
            b = load(bitmaps, np.int64(offsets[np.uint64(at + 1)]) + word)
            ones, carry = add_three(ones, a, b)
            twos, carry = twos ^ carry, twos & carry
            fours, carry = fours ^ carry, fours & carry
            eights, carry = eights ^ carry, eights & carry
            for plane in range(0, extra, LANES):
                digits = load(planes, plane)
                store(planes, plane, digits ^ carry)
                carry = digits & carry
        for plane in range(extra - LANES, -LANES, -LANES):
            most, leaders = _narrow(most, leaders, load(planes, plane))
        if limit > 7:
            most, leaders = _narrow(most, leaders, eights)
        if limit > 3:
            most, leaders = _narrow(most, leaders, fours)
    if limit > 1:
        most, leaders = _narrow(most, leaders, twos)
    return _narrow(most, leaders, ones)


@_step
def _narrow(most: Any, leaders: Any, digits: Any) -> tuple[Any, Any]:
    """The next binary digit of each lane's maximum: keep the leaders with a 1 there, if any."""
    ahead = leaders & digits
    return most + most + where(ahead, repeat(1), repeat(0)), where(ahead, ahead, leaders)


@_step
def _count_ties(tiles: Array, first: int, end: int, weight: Any, crew: Any) -> None:
    """In the tiles that have a query's least distance, put its ties in place of `most`."""
    for tile in range(np.uint64(first), np.uint64(end)):
        tying, (_, words) = 0, _extent(tiles, tile)
        for i in range(_CREW):
            crew.ties[tile, i] = 0
            tying |= (crew.distances[tile, i] == crew.best[i]) << i
        while tying:
            query, tying = np.uint64(lanes.lowest_set_bit(tying)), tying & tying - 1
            shared, counts = repeat(weight + tiles[tile, 0] - crew.best[query] >> 1), repeat(0)
            for word in range(_first_word(tile, query), _first_word(tile, query) + words, LANES):
                tied = where(load(crew.most, word) ^ shared, repeat(0), load(crew.leaders, word))
                store(crew.most, word, tied)
                counts = counts + lanes.lane_counts(tied)
            crew.ties[tile, query] = lanes.total(counts)


@_step
def _draw_tie(tiles: Array, first: int, end: int, i: int, draw: int, crew: Any) -> tuple[int, int]:
    """The place of the tie that query i draws, and the number of its ties."""
    ties = 0
    for tile in range(np.uint64(first), np.uint64(end)):
        ties += crew.ties[tile, i]
    rank = np.int64(draw) * ties >> 32
    drawn, skipped, running = first, 0, 0
    for tile in range(np.uint64(first), np.uint64(end)):
        running += crew.ties[tile, i]
        drawn, skipped = drawn + (running <= rank), running if running <= rank else skipped
    word = start = _first_word(drawn, i)
    rank -= skipped
    while rank >= lanes.popcount(crew.most[np.uint64(word)]):
        word, rank = word + 1, rank - lanes.popcount(crew.most[np.uint64(word)])
    bit = lanes.nth_set_bit(crew.most[np.uint64(word)], rank)
    return (tiles[np.uint64(drawn), 1] & -WIDTH) + 64 * (word - start) + bit, ties
