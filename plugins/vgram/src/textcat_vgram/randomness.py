"""The wiring and the tie draws. Both are SplitMix64 of the seed, so no library can change them.

A saved model holds only the seed: any change to these numbers needs a new `state_version`.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import kernel, lean_kernel

Array = NDArray[Any]

_WIRING, _DRAWS = 1, 2


@lean_kernel(no_cpython_wrapper=True)
def random_word(key: Any, counter: Any) -> Any:
    """It never changes, so kernels in other files may call it."""
    x = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


_each_random = random_word.py_func  # type: ignore[attr-defined]
"""The same on arrays, by NumPy, so with nothing to compile."""


def wire(seed: int, neurons: int, synapses: int, features: int) -> Array:
    """Neurons × synapses: the feature that each synapse reads."""
    wiring, deck = np.empty((neurons, synapses), np.uint32), np.arange(features, dtype=np.uint32)
    _deal(_keys(np.uint64(seed), _WIRING, neurons), deck, wiring)
    return wiring


def _keys(seed: Any, purpose: int, neurons: int) -> Array:
    key = _each_random(seed, np.array([purpose], np.uint64))
    return _each_random(key, np.arange(neurons, dtype=np.uint64))


@lean_kernel()
def _deal(keys: Array, deck: Array, wiring: Array) -> None:
    """Fisher–Yates; a feature comes again only once a neuron has used them all."""
    for neuron in range(len(wiring)):
        for first in range(0, wiring.shape[1], len(deck)):
            key, wires = keys[neuron], wiring[neuron, first : first + len(deck)]
            for at in range(len(wires)):  # on its own, this is vectorized
                draw = random_word(key, np.uint64(first + at)) >> np.uint64(32)
                wires[at] = np.uint64(at) + (draw * np.uint64(len(deck) - at) >> np.uint64(32))
            for at in range(len(wires)):
                pick = wires[at]
                wires[at] = card = deck[pick]
                deck[pick] = deck[at]
                deck[at] = card


# A pattern's hash is a sum over its 32-bit pieces of piece × an odd key, which comes out the same
# bit by bit and word by word. Its draw is 32 random bits from that hash, the seed and the neuron.


@functools.lru_cache(maxsize=8)
def bit_keys(synapses: int) -> Array:
    """What each bit adds to a pattern's hash."""
    bits = np.arange(synapses, dtype=np.uint64)
    pieces = _each_random(np.uint64(0), bits >> np.uint64(5)) | np.uint64(1)
    return pieces << (bits & np.uint64(31))


def draw_keys(seed: Any, neurons: int) -> Array:
    """A pattern's draw is the upper half of the `random_word` of its neuron's key and its hash."""
    return _keys(seed, _DRAWS, neurons)


@kernel()
def _piece_key(piece: int) -> Any:
    return random_word(np.uint64(0), np.uint64(piece)) | np.uint64(1)


@kernel()
def _draws(hashes: Array, seed: Any, neuron: int, draws: Array) -> None:
    key = random_word(random_word(seed, np.uint64(_DRAWS)), np.uint64(neuron))
    for row in range(len(hashes)):
        draws[row] = random_word(key, hashes[row]) >> np.uint64(32)


@kernel()
def draw_for_postings(patterns: Any, seed: Any, first_neuron: int) -> Array:
    """Neurons × documents: the draw of each pattern of a `Postings`."""
    bits, starts, rows, first_run, weights = patterns
    draws = np.empty(weights.shape, np.uint32)
    for neuron in range(len(weights)):
        hashes = np.zeros(weights.shape[1], np.uint64)
        for run in range(first_run[neuron], first_run[neuron + 1]):
            key = _piece_key(bits[run] >> 5) << np.uint64(bits[run] & 31)
            for at in range(starts[run], starts[run + 1]):
                hashes[rows[at]] += key
        _draws(hashes, seed, first_neuron + neuron, draws[neuron])
    return draws


@kernel()
def draw_for_words(patterns: Array, seed: Any, first_neuron: int) -> Array:
    """The same draws, from packed patterns: neurons × words × documents."""
    neurons, words, documents = patterns.shape
    draws = np.empty((neurons, documents), np.uint32)
    for neuron in range(neurons):
        hashes = np.zeros(documents, np.uint64)
        for word in range(words):
            low, high = _piece_key(2 * word), _piece_key(2 * word + 1)
            for row in range(documents):
                bits = patterns[neuron, word, row]
                hashes[row] += (bits & np.uint64(0xFFFFFFFF)) * low + (bits >> np.uint64(32)) * high
        _draws(hashes, seed, first_neuron + neuron, draws[neuron])
    return draws
