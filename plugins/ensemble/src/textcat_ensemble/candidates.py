"""The (document, label) pairs that the trees judge, and what each says of itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from textcat_core import Shortlist
from textcat_core.compute import kernel
from textcat_core.retrieval import rows_of
from textcat_ensemble.blend import Floats

FEATURES = 8
FEATURES_PER_MEMBER = 3
_NEVER = np.float32(-1e6)


@dataclass(frozen=True, eq=False)
class Candidates:
    """By document, likeliest first. Every document has at least one."""

    rows: NDArray[np.intp]
    places: NDArray[np.intp]
    """In the shortlists."""
    labels: NDArray[np.intp]
    log_odds: Floats
    starts: NDArray[np.intp]
    shape: tuple[int, int]

    @classmethod
    def of(cls, log_odds: Shortlist, floor: float) -> Self:
        values = log_odds.values
        best = values.max(axis=1)
        chosen = values >= np.minimum(np.float32(floor), best)[:, None]
        chosen[best == -np.inf, 1:] = False
        rows, places = np.divmod(np.flatnonzero(chosen), values.shape[1])
        places = places[np.lexsort((-values[rows, places], rows))]
        labels = log_odds.label_table[rows, places].astype(np.intp)
        starts, own = np.searchsorted(rows, np.arange(len(values))), values[rows, places]
        return cls(rows, places, labels, np.maximum(own, _NEVER), starts, log_odds.shape)

    @property
    def chances(self) -> Floats:
        return np.asarray(expit(self.log_odds))

    def matrix(self, values: Any) -> sparse.csr_matrix:
        return sparse.csr_matrix((values, (self.rows, self.labels)), self.shape, dtype=np.float32)

    def pick(self, matrix: sparse.csr_matrix) -> Any:
        """Each pair's value in a documents × labels matrix."""
        return np.asarray(matrix[self.rows, self.labels]).ravel()

    def pick_product(self, left: sparse.csr_matrix, right: sparse.csr_matrix) -> Floats:
        """`pick(left @ right)`, at a cost that follows the pairs. `right` has sorted rows."""
        return _products(self.rows, self.labels, rows_of(left), rows_of(right))

    def take(self, documents: NDArray[np.bool_]) -> Self:
        kept, count = documents[self.rows], int(documents.sum())
        rows = (np.cumsum(documents) - 1)[self.rows[kept]]
        starts = np.searchsorted(rows, np.arange(count))
        own = self.places[kept], self.labels[kept], self.log_odds[kept]
        return type(self)(rows, *own, starts, (count, self.shape[1]))

    def total(self, values: Any) -> Any:
        """For each pair, the sum over its document."""
        return np.add.reduceat(values, self.starts)[self.rows]

    def best(self, values: Any) -> Any:
        return np.maximum.reduceat(values, self.starts)[self.rows]

    def best_other(self, values: Any, alone: float) -> Any:
        """For each pair, the highest value among its document's other pairs, or `alone`."""
        best = self.best(values)
        leads = (values == best) & (self.total((values == best).astype(np.int32)) == 1)
        return np.where(leads, self.best(np.where(leads, np.float32(alone), values)), best)

    def features(self, lists: Sequence[Shortlist], lengths: Any, floor: float) -> Iterator[Any]:
        chances = self.chances
        yield self.log_odds
        yield self.log_odds - self.best_other(self.log_odds, floor)
        yield np.arange(len(self.rows)) - self.starts[self.rows]
        yield chances / (self.total(chances) + np.float32(1e-9))
        yield self.total(chances)
        yield self.best(chances)
        yield self.total(np.ones_like(chances))
        yield lengths[self.rows]
        for member in lists:
            scores = member.values[self.rows, self.places]
            yield scores
            yield scores - self.best_other(scores, 0)
            yield self.best(scores)


@kernel()
def _products(rows: Any, labels: Any, left: Any, right: Any) -> Floats:
    (bounds, middles, weights), (starts, columns, values) = left, right
    sums = np.zeros(len(rows), np.float32)
    for pair in range(len(rows)):
        for entry in range(bounds[rows[pair]], bounds[rows[pair] + 1]):
            low, end = np.int64(starts[middles[entry]]), np.int64(starts[middles[entry] + 1])
            high = end
            while low < high:
                half = (low + high) // 2
                low, high = (half + 1, high) if columns[half] < labels[pair] else (low, half)
            if low < end and columns[low] == labels[pair]:
                sums[pair] += weights[entry] * values[low]
    return sums
