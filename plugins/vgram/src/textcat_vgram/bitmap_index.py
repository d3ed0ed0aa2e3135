"""The memory of some neurons, arranged for `bitmap_search`.

Each neuron puts its entries in order of weight (bits set), then row; a *place* is a position in
that order. A bit's places are kept as a bitmap when they are many and as a list otherwise.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel
from textcat_vgram.lanes import LANES, WIDTH
from textcat_vgram.patterns import Postings

Array = NDArray[Any]

TILE_WORDS = 32
"""The most words of a bitmap that the search counts before it looks at the result."""


class BitmapIndex(NamedTuple):
    order: Array
    """Neurons × places: the entry at each."""
    tiles: Array
    """(weight, first place, end place) of stretches of one weight that fit in `TILE_WORDS`."""
    first_tile: Array
    spans: Array
    """Neurons × bits × 2: a range of `places`, or (row of `bitmaps`, -1)."""
    places: Array
    bitmaps: Array


def build_index(patterns: Postings, synapses: int) -> BitmapIndex:
    neurons, entries = patterns.weights.shape
    words = -(-entries // WIDTH) * LANES
    sizes = np.diff(patterns.starts[: patterns.first_run[-1] + 1])
    common = sizes > words
    most_tiles = min(entries, int(patterns.weights.max()) + 1) + entries // (
        64 * TILE_WORDS - WIDTH
    )
    index = BitmapIndex(
        order=np.empty((neurons, entries), np.uint32),
        tiles=np.empty((neurons * most_tiles, 3), np.int32),
        first_tile=np.zeros(neurons + 1, np.int64),
        spans=np.zeros((neurons, synapses, 2), np.int32),
        places=np.empty(sizes.sum(where=~common), np.uint32),
        bitmaps=np.zeros((np.count_nonzero(common), words), np.uint64),
    )
    _fill(patterns, index)
    return index


@kernel()
def _fill(patterns: Any, index: Any) -> None:
    bits, starts, rows, first_run, weights = patterns
    order, tiles, first_tile, spans, places, bitmaps = index
    place_of = np.empty(order.shape[1], np.uint32)
    listed = mapped = 0
    for neuron in range(len(order)):
        ends = _sort_by_weight(weights[neuron], order[neuron], place_of)
        first_tile[neuron + 1] = _cut_tiles(ends, tiles, first_tile[neuron])
        for run in range(first_run[neuron], first_run[neuron + 1]):
            bit, size = bits[run], np.int64(starts[run + 1] - starts[run])
            if size > bitmaps.shape[1]:
                spans[neuron, bit, 0], spans[neuron, bit, 1] = mapped, -1
                for at in range(starts[run], starts[run + 1]):
                    place = np.uint64(place_of[rows[at]])
                    mask = np.uint64(1) << (place & np.uint64(63))
                    bitmaps[np.uint64(mapped), place >> np.uint64(6)] |= mask
                mapped += 1
            else:
                spans[neuron, bit, 0], spans[neuron, bit, 1] = listed, listed + size
                for at in range(starts[run], starts[run + 1]):
                    places[np.uint64(listed)] = place_of[rows[at]]
                    listed += 1


@kernel()
def order_by_weight(weights: Array) -> Array:
    """For each neuron, the rows by weight and then by number."""
    order, place_of = np.empty(weights.shape, np.uint32), np.empty(weights.shape[1], np.uint32)
    for neuron in range(len(weights)):
        _sort_by_weight(weights[neuron], order[neuron], place_of)
    return order


@kernel()
def _sort_by_weight(weights: Array, order: Array, place_of: Array) -> Array:
    """A stable counting sort; returns the place at which each weight ends."""
    heaviest = np.uint32(0)
    for entry in range(len(weights)):
        heaviest = max(heaviest, weights[entry])
    cursor = np.zeros(heaviest + 1, np.uint32)
    for entry in range(len(weights)):
        cursor[weights[entry]] += 1
    start = 0
    for weight in range(len(cursor)):
        cursor[weight], start = start, start + cursor[weight]
    for entry in range(len(weights)):
        place = cursor[weights[entry]]
        cursor[weights[entry]] = place + 1
        order[place], place_of[entry] = entry, place
    return cursor


@kernel()
def _cut_tiles(ends: Array, tiles: Array, tile: int) -> int:
    start = 0
    for weight in range(len(ends)):
        while start < ends[weight]:
            end = min(ends[weight], (start & -WIDTH) + 64 * TILE_WORDS)
            tiles[tile, 0], tiles[tile, 1], tiles[tile, 2] = weight, start, end
            tile, start = tile + 1, end
    return tile
