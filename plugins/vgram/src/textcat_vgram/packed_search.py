"""Exact nearest entries for patterns with many bits set: XOR and popcount against every entry."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel
from textcat_vgram.lanes import LANES, lane_counts, load, repeat, store

Array = NDArray[Any]

_QUERIES = 4
"""Queries that share each load of the entries."""


class PackedIndex(NamedTuple):
    order: Array
    """Neurons × places: the entries by weight, then row, which is the order that ties are in."""
    words: Array
    """Per neuron, flattened: groups of eight places × words × the eight."""


def build_packed(patterns: Array) -> PackedIndex:
    neurons, words, entries = patterns.shape
    weights = np.bitwise_count(patterns).sum(axis=1, dtype=np.min_scalar_type(64 * words))
    order = np.argsort(weights, axis=1, kind="stable").astype(np.uint32)
    groups = np.zeros((neurons, -(-entries // LANES), words, LANES), np.uint64)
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
    """Fill `answers` (an `Answers`) for `queries`: neurons × words × documents."""
    neurons, words, documents = queries.shape
    entries = index.order.shape[1]
    stride = -(-entries // LANES) * LANES
    distances = np.empty(_QUERIES * stride, np.uint64)
    some = np.zeros((words, _QUERIES), np.uint64)
    for neuron in range(neurons):
        for first in range(0, documents, _QUERIES):
            count = min(_QUERIES, documents - first)
            for word in range(words):
                for i in range(count):
                    some[word, i] = queries[neuron, word, first + i]
            _measure(index.words[neuron], some, distances, stride)
            for i in range(count):
                row, own = first + i, distances[i * stride : i * stride + entries]
                place, ties, best = _draw_nearest(own, draws[neuron, row])
                answers.entries[neuron, row] = index.order[neuron, place]
                answers.ties[neuron, row], answers.distances[neuron, row] = ties, best


@kernel()
def _measure(stored: Array, queries: Array, distances: Array, stride: int) -> None:
    words = len(queries)
    for place in range(0, stride, LANES):
        a = b = c = d = repeat(0)
        for word in range(words):
            bits = load(stored, place * words + word * LANES)
            a = a + lane_counts(bits ^ repeat(queries[word, 0]))
            b = b + lane_counts(bits ^ repeat(queries[word, 1]))
            c = c + lane_counts(bits ^ repeat(queries[word, 2]))
            d = d + lane_counts(bits ^ repeat(queries[word, 3]))
        store(distances, place, a)
        store(distances, place + stride, b)
        store(distances, place + 2 * stride, c)
        store(distances, place + 3 * stride, d)


@kernel()
def _draw_nearest(distances: Array, draw: int) -> tuple[int, int, int]:
    best, ties = distances[0], 0
    for place in range(len(distances)):
        best = min(best, distances[place])
    for place in range(len(distances)):
        ties += distances[place] == best
    place, rank = -1, np.int64(draw) * ties >> 32
    while rank >= 0:
        place += 1
        rank -= distances[np.uint64(place)] == best
    return place, ties, best
