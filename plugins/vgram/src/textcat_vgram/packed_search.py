"""Exact nearest entries for patterns with many bits set: XOR and popcount against every entry."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel
from textcat_vgram.lanes import LANES, aligned_zeros, lane, lane_counts, load, repeat, store

Array = NDArray[Any]

_QUERIES = 4
"""Queries that share each load of the entries."""
_CREW = 256
_STRIP = 256
_DISTANCE, _TIES = 0, 1


class PackedIndex(NamedTuple):
    order: Array
    """Neurons × places: the entries by weight, then row, which is the order that ties are in."""
    words: Array
    """Per neuron, flattened: groups of eight places × words × the eight."""


def build_packed(patterns: Array) -> PackedIndex:
    neurons, words, entries = patterns.shape
    weights = np.bitwise_count(patterns).sum(axis=1, dtype=np.min_scalar_type(64 * words))
    order = np.argsort(weights, axis=1, kind="stable").astype(np.uint32)
    groups = aligned_zeros((neurons, -(-entries // LANES), words, LANES))
    _interleave(patterns, order, groups)
    return PackedIndex(order, groups.reshape(neurons, -1))


@kernel()
def _interleave(patterns: Array, order: Array, groups: Array) -> None:
    neurons, words, entries = patterns.shape
    for neuron in range(neurons):
        for word in range(words):
            for place in range(entries):
                bits = patterns[neuron, word, order[neuron, place]]
                groups[neuron, place // LANES, word, place % LANES] = bits


@kernel()
def search_packed(index: Any, queries: Array, draws: Array, answers: Any) -> None:
    """Fill `answers` (an `Answers`) for `queries`: neurons × words × documents.

    A crew of queries goes through the entries strip by strip, so that both stay in the CPU's
    cache. Only the strip that holds a query's drawn tie is measured again.
    """
    neurons, words, documents = queries.shape
    entries = index.order.shape[1]
    distances = np.empty(_QUERIES * _STRIP, np.uint64)
    crew = np.zeros((_CREW // _QUERIES, words, _QUERIES), np.uint64)
    found = np.empty((_CREW, -(-entries // _STRIP), 2), np.int64)
    for neuron in range(neurons):
        stored = index.words[neuron]
        for first in range(0, documents, _CREW):
            count = min(_CREW, documents - first)
            for word in range(words):
                for i in range(count):
                    crew[i // _QUERIES, word, i % _QUERIES] = queries[neuron, word, first + i]
            _survey(stored, entries, crew, count, distances, found)
            for i in range(count):
                row = first + i
                best, ties, strip, rank = _draw_tie(found[i], draws[neuron, row])
                place = _find_tie(stored, crew[i // _QUERIES], i % _QUERIES, strip, best, rank)
                answers.entries[neuron, row] = index.order[neuron, place]
                answers.ties[neuron, row], answers.distances[neuron, row] = ties, best


@kernel()
def _survey(
    stored: Array, entries: int, crew: Array, count: int, distances: Array, found: Array
) -> None:
    """For each query and strip: the least distance, and how many entries have it."""
    for strip in range(found.shape[1]):
        size = min(_STRIP, entries - strip * _STRIP)
        for i in range(count):
            if i % _QUERIES == 0:
                _measure(stored, strip * _STRIP, size, crew[i // _QUERIES], distances)
            own = distances[i % _QUERIES * _STRIP :]
            best, ties = own[0], 0
            for place in range(size):
                best = min(best, own[place])
            for place in range(size):
                ties += own[place] == best
            found[i, strip, _DISTANCE], found[i, strip, _TIES] = best, ties


@kernel()
def _measure(stored: Array, start: int, size: int, queries: Array, distances: Array) -> None:
    words = len(queries)
    for place in range(0, size, LANES):
        a = b = c = d = repeat(0)
        for word in range(words):
            bits = load(stored, (start + place) * words + word * LANES)
            a = a + lane_counts(bits ^ repeat(queries[word, 0]))
            b = b + lane_counts(bits ^ repeat(queries[word, 1]))
            c = c + lane_counts(bits ^ repeat(queries[word, 2]))
            d = d + lane_counts(bits ^ repeat(queries[word, 3]))
        store(distances, place, a)
        store(distances, place + _STRIP, b)
        store(distances, place + 2 * _STRIP, c)
        store(distances, place + 3 * _STRIP, d)


@kernel()
def _draw_tie(found: Array, draw: int) -> tuple[int, int, int, int]:
    """The least distance, its ties, the strip of the one drawn, and its rank within that strip."""
    best, ties = found[0, _DISTANCE], 0
    for strip in range(len(found)):
        best = min(best, found[strip, _DISTANCE])
    for strip in range(len(found)):
        found[strip, _TIES] *= found[strip, _DISTANCE] == best
        ties += found[strip, _TIES]
    strip, rank = 0, np.int64(draw) * ties >> 32
    while rank >= found[strip, _TIES]:
        strip, rank = strip + 1, rank - found[strip, _TIES]
    return best, ties, strip, int(rank)


@kernel()
def _find_tie(stored: Array, queries: Array, i: int, strip: int, best: int, rank: int) -> int:
    words, place = len(queries), strip * _STRIP
    while True:
        distances = repeat(0)
        for word in range(words):
            bits = load(stored, place * words + word * LANES)
            distances = distances + lane_counts(bits ^ repeat(queries[word, i]))
        for which in range(LANES):
            rank -= lane(distances, which) == best
            if rank < 0:
                return place + which
        place += LANES
