"""From features to patterns: bit i is set when synapse i reads more than synapse i + 1."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel, lean_kernel
from textcat_vgram.lanes import prefetch

Array = NDArray[Any]

_AHEAD = 6
_ROWS_IN_CACHE = 1024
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
            bits=np.empty(runs + 1, np.uint32),
            starts=np.zeros(runs + 2, np.uint64),
            rows=np.empty(rows + 1, np.uint32),
            first_run=np.zeros(len(wiring) + 1, np.uint64),
            weights=np.zeros((len(wiring), self.count), np.uint32),
        )
        seen = np.full(self.count, len(self._rows), np.uint64)
        _encode(self._starts, self._rows, self._values, self._signed, wiring, seen, *out)
        return out

    def words(self, wiring: Array) -> Array:
        """Patterns packed 64 bits to a word: neurons × words × documents."""
        neurons, synapses = wiring.shape
        out = np.zeros((neurons, -(-synapses // 64), self.count), np.uint64)
        if self.density >= _DENSE_SHARE:
            _pack_columns(self._dense_columns, wiring, np.zeros(_ROWS_IN_CACHE, np.uint16), out)
        else:
            _pack_postings(self.postings(wiring), out)
        return out

    @functools.cached_property
    def _dense_columns(self) -> Array:
        """Each value's rank in its document, which is all that a comparison needs of it."""
        rows = np.zeros((self.count, self._features))
        rows[self._rows, np.repeat(np.arange(self._features), self._sizes)] = self._values
        order = rows.argsort(axis=1)
        rows = np.take_along_axis(rows, order, 1)
        ranks = np.zeros(rows.shape[::-1], np.uint16 if self._features <= 1 << 16 else np.uint32)
        rises = (rows[:, 1:] > rows[:, :-1]).cumsum(axis=1, dtype=ranks.dtype)
        np.put_along_axis(ranks.T, order[:, 1:], rises, 1)
        return ranks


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


@lean_kernel()
def _encode(
    starts: Array,
    rows: Array,
    values: Array,
    signed: bool,
    wiring: Array,
    seen: Array,
    out_bits: Array,
    out_starts: Array,
    out_rows: Array,
    first_run: Array,
    weights: Array,
) -> None:
    """From the last bit to the first, so that each column's rival is the one read just before.

    `seen` has where each row was last met: within the rival's range, if that has the row.
    """
    synapses, one = wiring.shape[1], np.uint64(1)
    run = end = np.uint64(0)
    for neuron in range(len(wiring)):
        wires, weight = wiring[neuron], weights[neuron]
        rival, rival_end = starts[wires[0]], starts[wires[0] + one]
        for at in range(rival, rival_end):
            seen[rows[at]] = at
        for bit in range(synapses - 1, -1, -1):
            soon = starts[wires[np.uint64(max(bit - _AHEAD, 0))]]
            prefetch(rows.ctypes.data + soon * np.uint64(rows.itemsize))
            own, own_end, start = starts[wires[bit]], starts[wires[bit] + one], end
            for at in range(own, own_end):
                row = rows[at]
                before, seen[row] = seen[row], at
                if before - rival < rival_end - rival:
                    if values[at] <= values[before]:
                        continue
                elif signed and values[at] < 0:
                    continue
                out_rows[end], end = row, end + one
                weight[row] += 1
            is_same = own == rival and own_end == rival_end
            for at in range(rival, rival_end if signed and not is_same else rival):
                if seen[rows[at]] == at and values[at] < 0:  # an absent value, being 0, exceeds it
                    out_rows[end], end = rows[at], end + one
                    weight[rows[at]] += 1
            out_bits[run], out_starts[run + one] = bit, end
            run, rival, rival_end = run + np.uint64(end > start), own, own_end
        first_run[neuron + 1] = run


@kernel()
def _pack_postings(patterns: Any, out: Array) -> None:
    bits, starts, rows, first_run, _ = patterns
    for neuron in range(len(out)):
        for run in range(first_run[neuron], first_run[neuron + 1]):
            words, mask = out[neuron, bits[run] >> 6], np.uint64(1) << np.uint64(bits[run] & 63)
            for at in range(starts[run], starts[run + 1]):
                words[rows[at]] |= mask


@lean_kernel()
def _pack_columns(columns: Array, wiring: Array, pieces: Array, out: Array) -> None:
    """Sixteen bits at a time in `pieces`, since a vector holds more of those than of words."""
    neurons, synapses = wiring.shape
    for first in range(0, columns.shape[1], len(pieces)):
        rows = slice(first, first + len(pieces))
        for neuron in range(neurons):
            for bit in range(synapses):
                own = columns[wiring[neuron, bit], rows]
                following = columns[wiring[neuron, bit + 1 if bit + 1 < synapses else 0], rows]
                mask = np.uint16(1 << (bit & 15))
                for row in range(len(own)):
                    pieces[row] |= mask if own[row] > following[row] else np.uint16(0)
                if bit & 15 == 15 or bit + 1 == synapses:
                    words = out[neuron, bit >> 6, rows]
                    for row in range(len(words)):
                        words[row] |= np.uint64(pieces[row]) << np.uint64(bit & 48)
                        pieces[row] = 0
