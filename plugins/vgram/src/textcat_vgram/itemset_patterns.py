"""Patterns seen from the features: for each stored value, the neurons in which it sets a bit.

That is every neuron that reads the feature, but for the few whose next synapse reads a value as
great. No value may be negative. Neurons come in blocks of `NEURONS`, a bit or a byte for each.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import lean_kernel
from textcat_vgram.lane_bytes import (
    add_capped,
    byte_rows,
    lesser_unsigned,
    repeat_byte,
    spread,
    store_row,
)
from textcat_vgram.randomness import bit_keys

Array = NDArray[Any]

NEURONS = 64
MOST_WIRED = 1 << 16
"""Of neurons, and of synapses: a link has 16 bits for each."""
FAR = 127
"""The greatest weight that a byte tells apart. The byte's top bit is for `CLEARED`."""
CLEARED = 128
"""Marks a neuron that reads one of a document's features without setting that bit."""


class Patterns(NamedTuple):
    starts: Array
    """Document d has the cells (stored values) from `starts[d]` up to `starts[d + 1]`."""
    columns: Array
    bits: Array
    """Blocks × cells: a bit for each neuron."""
    weights: Array
    """Blocks × documents × neurons: the number of bits set, up to `FAR`, and `CLEARED`."""
    hashes: Array
    """Blocks × documents × neurons, for queries only."""


class Links:
    """The wiring by column. A feature has a column for each time that a neuron can read it.

    The entries' most frequent features come first, which makes for fewer groups in a plan.
    """

    def __init__(self, wiring: Array, entries: sparse.csr_matrix) -> None:
        (neurons, self._synapses), features = wiring.shape, entries.shape[1]
        self.blocks, self._rounds = -(-neurons // NEURONS), -(-self._synapses // features)
        frequencies = np.bincount(entries.indices, minlength=features)
        self._column_of = np.argsort(np.argsort(-frequencies)).astype(np.uint32)
        self.columns = self._rounds * features
        self._starts = np.zeros(self.columns + 2, np.uint64)
        self._links = np.empty(wiring.size, np.uint64)
        self._readers = np.zeros((self.columns, self.blocks), np.uint64)
        first_columns = np.arange(self._synapses, dtype=np.uint32) // features * features
        _link(self._column_of[wiring], first_columns, self._starts, self._links, self._readers)

    def encode(self, X: sparse.csr_matrix, hashed: bool) -> Patterns:
        X = sparse.csr_matrix((X.data.copy(), self._column_of[X.indices], X.indptr.copy()), X.shape)
        X.sort_indices()
        if self._rounds > 1:
            X = sparse.hstack([X] * self._rounds, "csr")
        count = X.shape[0]
        out = Patterns(
            starts=X.indptr.astype(np.uint32),
            columns=X.indices.astype(np.uint32),
            bits=np.empty((self.blocks, X.nnz), np.uint64),
            weights=byte_rows(self.blocks, count),
            hashes=np.zeros((self.blocks, count if hashed else 0, NEURONS), np.uint64),
        )
        wires = self._starts, self._links, self._readers, bit_keys(self._synapses)
        _encode(*wires, X.data.astype(np.float64), np.zeros(self.columns), *out)
        return out


@lean_kernel()
def _link(wiring: Array, first_columns: Array, starts: Array, links: Array, readers: Array) -> None:
    """A counting sort. A link holds the next synapse's feature, the synapse and the neuron."""
    (neurons, synapses), one = wiring.shape, np.uint64(1)
    for neuron in range(neurons):
        for synapse in range(synapses):
            starts[first_columns[synapse] + wiring[neuron, synapse] + one + one] += one
    for column in range(1, len(starts)):
        starts[column] += starts[column - 1]
    for neuron in range(neurons):
        for synapse in range(synapses):
            column = first_columns[synapse] + wiring[neuron, synapse]
            after = wiring[neuron, np.uint64(synapse + 1 if synapse + 1 < synapses else 0)]
            links[starts[column + one]] = np.int64(after) << 32 | synapse << 16 | neuron
            starts[column + one] += one
            readers[column, neuron >> 6] |= one << np.uint64(neuron & 63)


@lean_kernel()
def _encode(
    link_starts: Array,
    links: Array,
    readers: Array,
    keys: Array,
    values: Array,
    row: Array,
    starts: Array,
    columns: Array,
    bits: Array,
    weights: Array,
    hashes: Array,
) -> None:
    """`row` holds one document's values at a time, and zeros in between."""
    one, piece = np.uint64(1), np.uint64(MOST_WIRED - 1)
    for document in range(len(starts) - 1):
        cells = range(starts[document], starts[document + 1])
        for cell in cells:
            row[columns[cell]] = values[cell]
        for cell in cells:
            column, value = columns[cell], values[cell]
            for block in range(len(bits)):
                bits[block, cell] = readers[column, block]
            for at in range(link_starts[column], link_starts[column + one]):
                link = links[at]
                own, neuron = (link & piece) >> np.uint64(6), link & np.uint64(63)
                if value <= row[link >> np.uint64(32)]:
                    bits[own, cell] ^= one << neuron
                elif hashes.shape[1]:
                    hashes[own, document, neuron] += keys[link >> np.uint64(16) & piece]
        for cell in cells:
            row[columns[cell]] = 0
        for block in range(len(bits)):
            weight, cleared = repeat_byte(0), np.uint64(0)
            for cell in cells:
                weight = add_capped(weight, spread(bits[block, cell], 1))
                cleared |= bits[block, cell] ^ readers[columns[cell], block]
            weight = lesser_unsigned(weight, repeat_byte(FAR))
            store_row(weights[block], document, weight ^ spread(cleared, CLEARED))
