"""Whether a memory is one for `itemset_search`. The limits are fitted to timings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_vgram.itemset_index import ENTRY_BITS
from textcat_vgram.itemset_patterns import MOST_WIRED, NEURONS

_WEIGHTS = 4, 32
"""Of the mean pattern. Bitmaps are quicker below, and above, too many queries outgrow a byte."""
_MOST_TWINS = 30
"""This search handles ties one by one, where bitmaps count 512 at a time."""
_SAMPLED_NEURONS = 8


def suits_itemsets(entries: sparse.csr_matrix, wiring: NDArray[Any], most_bytes: float) -> bool:
    (count, features), (neurons, synapses) = entries.shape, wiring.shape
    cells = entries.nnz * -(-synapses // features)
    size = neurons * (cells / 8 + 2 * count + 8 * synapses + features / 8)
    return bool(
        _WEIGHTS[0] <= entries.nnz / count * synapses / features <= _WEIGHTS[1]
        and size <= most_bytes
        and 2 * NEURONS <= neurons <= MOST_WIRED
        and synapses <= MOST_WIRED
        and count < 1 << ENTRY_BITS
        and entries.data.min() >= 0
        and _twins(entries, wiring[:_SAMPLED_NEURONS]) <= _MOST_TWINS
    )


def _twins(entries: sparse.csr_matrix, wiring: NDArray[Any]) -> float:
    """How many entries show a neuron the same features as a given one does, unless none."""
    keys = np.zeros((entries.shape[1], len(wiring)))
    keys[wiring, np.arange(len(wiring))[:, None]] = np.random.default_rng(0).random(wiring.shape)
    hashes = (entries != 0) @ keys
    counts = np.unique_counts(hashes[hashes > 0]).counts
    return float(counts @ counts / hashes.size)
