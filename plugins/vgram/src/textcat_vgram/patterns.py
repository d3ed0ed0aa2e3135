"""From features to patterns: bit i is set when synapse i reads more than synapse i + 1."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel
from textcat_vgram.lanes import prefetch

Array = NDArray[Any]

_AHEAD = 6
_DENSE_SHARE = 0.2
"""From this share of stored values on, comparing whole columns beats walking the stored ones."""


class Postings(NamedTuple):
    """Patterns as runs: for each neuron, and each bit that is ever set, the rows that set it."""

    bits: Array
    starts: Array
    """Run r is `rows[starts[r] : starts[r + 1]]`."""
    rows: Array
    first_run: Array
    """Neuron n has the runs from `first_run[n]` up to `first_run[n + 1]`."""
    weights: Array
    """Neurons × documents: the number of bits set."""


class Documents:
    """A checked feature matrix, arranged so that a neuron reads only its own features."""

    def __init__(self, X: sparse.csr_matrix) -> None:
        columns = X.tocsc()
        columns.eliminate_zeros()
        self.count, self._features = X.shape
        self.density = X.nnz / max(1, self.count * self._features)
        self._starts = columns.indptr.astype(np.uint64)
        self._sizes = np.diff(columns.indptr).astype(np.uint32)
        self._rows = columns.indices.astype(np.uint32)
        self._values = columns.data.astype(np.float64)
        self._signed = bool((self._values < 0).any())

    def postings(self, wiring: Array) -> Postings:
        runs, rows = _count_postings(self._sizes, wiring, self._signed)
        out = Postings(
            bits=np.empty(runs, np.uint32),
            starts=np.zeros(runs + 1, np.uint64),
            rows=np.empty(rows + 1, np.uint32),
            first_run=np.zeros(len(wiring) + 1, np.uint64),
            weights=np.zeros((len(wiring), self.count), np.uint32),
        )
        _encode(self._starts, self._sizes, self._rows, self._values, self._signed, wiring, out)
        return out

    def words(self, wiring: Array) -> Array:
        """Patterns packed 64 bits to a word: neurons × words × documents."""
        neurons, synapses = wiring.shape
        out = np.zeros((neurons, -(-synapses // 64), self.count), np.uint64)
        if self.density >= _DENSE_SHARE:
            _pack_columns(self._dense_columns, wiring, out)
        else:
            _pack_postings(self.postings(wiring), out)
        return out

    @functools.cached_property
    def _dense_columns(self) -> Array:
        columns = np.zeros((self._features, self.count))
        columns[np.repeat(np.arange(self._features), self._sizes), self._rows] = self._values
        return columns


@kernel()
def _count_postings(sizes: Array, wiring: Array, signed: bool) -> tuple[int, int]:
    """Upper bounds on runs and rows: a negative value can also set the bit before its own."""
    runs = rows = 0
    for neuron in range(wiring.shape[0]):
        for synapse in range(wiring.shape[1]):
            size = sizes[wiring[neuron, synapse]]
            runs += size > 0
            rows += size
    return (2 * runs, 2 * rows) if signed else (runs, rows)


@kernel()
def _encode(
    starts: Array, sizes: Array, rows: Array, values: Array, signed: bool, wiring: Array, out: Any
) -> None:
    out_bits, out_starts, out_rows, first_run, weights = out
    synapses = wiring.shape[1]
    run, end = 0, np.uint64(0)
    for neuron in range(len(wiring)):
        first = end
        for bit in range(synapses):
            own = wiring[neuron, bit]
            if sizes[own] or signed:
                soon = starts[wiring[neuron, np.uint64(min(bit + _AHEAD, synapses - 1))]]
                prefetch(rows.ctypes.data + soon * np.uint64(rows.itemsize))
                following = wiring[neuron, np.uint64(bit + 1 if bit + 1 < synapses else 0)]
                start = end
                end = _greater(starts, rows, values, own, following, signed, out_rows, end)
                if end > start:
                    out_bits[run], out_starts[run + 1] = bit, end
                    run += 1
        first_run[neuron + 1] = run
        for at in range(first, end):
            weights[neuron, out_rows[at]] += 1


@kernel(inline="always")
def _greater(
    starts: Array,
    rows: Array,
    values: Array,
    own: int,
    other: int,
    signed: bool,
    out: Array,
    end: Any,
) -> Any:
    """Append to `out` the rows in which column `own` exceeds column `other`, by merging the two."""
    one = np.uint64(1)
    rival, last_rival = starts[other], starts[other + one]
    for at in range(starts[own], starts[own + one]):
        row = rows[at]
        while rival < last_rival and rows[rival] < row:
            if signed and values[rival] < 0:  # an absent value, being 0, exceeds a negative one
                out[end], end = rows[rival], end + one
            rival += one
        if rival < last_rival and rows[rival] == row:
            out[end], end = row, end + np.uint64(values[at] > values[rival])
            rival += one
        elif not signed or values[at] > 0:
            out[end], end = row, end + one
    for at in range(rival, last_rival if signed else rival):
        if values[at] < 0:
            out[end], end = rows[at], end + one
    return end


@kernel()
def _pack_postings(patterns: Any, out: Array) -> None:
    bits, starts, rows, first_run, _ = patterns
    for neuron in range(len(out)):
        for run in range(first_run[neuron], first_run[neuron + 1]):
            words, mask = out[neuron, bits[run] >> 6], np.uint64(1) << np.uint64(bits[run] & 63)
            for at in range(starts[run], starts[run + 1]):
                words[rows[at]] |= mask


@kernel()
def _pack_columns(columns: Array, wiring: Array, out: Array) -> None:
    neurons, synapses = wiring.shape
    for neuron in range(neurons):
        for bit in range(synapses):
            own, following = wiring[neuron, bit], wiring[neuron, (bit + 1) % synapses]
            word, shift = np.uint64(bit >> 6), np.uint64(bit & 63)
            for row in range(columns.shape[1]):
                is_set = columns[own, row] > columns[following, row]
                out[neuron, word, row] |= np.uint64(is_set) << shift
