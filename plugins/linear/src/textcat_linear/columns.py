"""Equal columns are trained as one, which halves the weights that must stay in the cache.

The n-grams of a rare word occur together, as do the words of a single text. k equal columns x get
equal weights, so one column √k·x with weight w gives the same margins and the same penalty, and
each of the k then has the weight w / √k.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import kernel

Array = NDArray[Any]


class Merged(NamedTuple):
    """A CSR matrix with the distinct columns, commonest first, and the way back."""

    indptr: NDArray[np.uint64]
    features: NDArray[np.uint32]
    values: NDArray[np.float32]
    squared_norms: NDArray[np.float64]
    roots: NDArray[np.float32]
    """For each merged column, √k."""
    peaks: NDArray[np.float32]
    """For each merged column, the largest magnitude in its originals."""
    places: NDArray[np.intp]
    """For each original column, its merged one."""


def merge_columns(X: sparse.csr_matrix) -> Merged:
    rows = X.indptr.astype(uint64), X.indices.astype(np.uint32), X.data
    prints, counts, peaks = _survey(*rows, X.shape[1])
    _, first, group, sizes = np.unique(
        prints, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts[first], kind="stable")
    places = np.argsort(order)[group]
    roots, factors = np.sqrt(sizes[order]).astype(np.float32), np.zeros(X.shape[1], np.float32)
    factors[first[order]] = roots
    return Merged(*_rewrite(*rows, places, factors), roots, peaks[first[order]], places)


@kernel()
def _survey(indptr: Array, features: Array, values: Array, width: int) -> tuple[Array, ...]:
    """Each column's 64-bit fingerprint, number of entries and largest magnitude."""
    prints, counts = np.zeros(width, uint64), np.zeros(width, np.int64)
    peaks, bits = np.zeros(width, np.float32), values.view(np.uint32)
    for row in range(len(indptr) - 1):
        for at in range(indptr[row], indptr[row + 1]):
            feature = features[at]
            prints[feature] += _scramble(uint64(row) << uint64(32) | uint64(bits[at]))
            counts[feature] += 1
            peaks[feature] = max(peaks[feature], abs(values[at]))
    return prints, counts, peaks


@kernel(inline="always")
def _scramble(key: Any) -> Any:
    """MurmurHash3's finalizer."""
    key = (key ^ key >> uint64(33)) * uint64(0xFF51AFD7ED558CCD)
    key = (key ^ key >> uint64(33)) * uint64(0xC4CEB9FE1A85EC53)
    return key ^ key >> uint64(33)


@kernel()
def _rewrite(
    indptr: Array, features: Array, values: Array, places: Array, factors: Array
) -> tuple[Array, Array, Array, Array]:
    """Move and scale each column, leaving out those with a factor of 0."""
    new_indptr, squared_norms = np.zeros(len(indptr), uint64), np.zeros(len(indptr) - 1)
    new_features, new_values = np.empty(len(values), np.uint32), np.empty(len(values), np.float32)
    count = 0
    for row in range(len(squared_norms)):
        total = 0.0
        for at in range(indptr[row], indptr[row + 1]):
            value = values[at] * factors[features[at]]
            new_features[count], new_values[count] = places[features[at]], value
            count += value != 0
            total += np.float64(value) ** 2
        new_indptr[row + 1], squared_norms[row] = count, total
    return new_indptr, new_features[:count], new_values[:count], squared_norms
