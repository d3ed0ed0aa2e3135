"""The (document, label) pairs that the trees judge, and what each says of itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from textcat_core import MemberScores
from textcat_ensemble.blend import Floats

FEATURES = 8
FEATURES_PER_MEMBER = 3


@dataclass(frozen=True, eq=False)
class Candidates:
    """By document, likeliest first. Every document has at least one."""

    rows: NDArray[np.intp]
    labels: NDArray[np.intp]
    log_odds: Floats
    starts: NDArray[np.intp]
    shape: tuple[int, int]

    @classmethod
    def of(cls, log_odds: Floats, floor: float) -> Self:
        chosen = log_odds >= np.minimum(np.float32(floor), log_odds.max(axis=1))[:, None]
        rows, labels = np.divmod(np.flatnonzero(chosen), log_odds.shape[1])
        labels = labels[np.lexsort((-log_odds[rows, labels], rows))]
        starts = np.searchsorted(rows, np.arange(len(log_odds)))
        return cls(rows, labels, log_odds[rows, labels], starts, log_odds.shape)

    @property
    def chances(self) -> Floats:
        return np.asarray(expit(self.log_odds))

    def matrix(self, values: Any) -> sparse.csr_matrix:
        return sparse.csr_matrix((values, (self.rows, self.labels)), self.shape, dtype=np.float32)

    def pick(self, matrix: sparse.csr_matrix) -> Any:
        """Each pair's value in a documents × labels matrix."""
        return matrix.toarray()[self.rows, self.labels]

    def take(self, documents: NDArray[np.bool_]) -> Self:
        kept, count = documents[self.rows], int(documents.sum())
        rows = (np.cumsum(documents) - 1)[self.rows[kept]]
        starts = np.searchsorted(rows, np.arange(count))
        shape = count, self.shape[1]
        return type(self)(rows, self.labels[kept], self.log_odds[kept], starts, shape)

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

    def features(self, members: MemberScores, floor: float) -> Iterator[Any]:
        chances = self.chances
        yield self.log_odds
        yield self.log_odds - self.best_other(self.log_odds, floor)
        yield np.arange(len(self.rows)) - self.starts[self.rows]
        yield chances / (self.total(chances) + np.float32(1e-9))
        yield self.total(chances)
        yield self.best(chances)
        yield self.total(np.ones_like(chances))
        yield members.lengths[self.rows]
        for member in members.scores:
            scores = member[self.rows, self.labels]
            yield scores
            yield scores - self.best_other(scores, 0)
            yield self.best(scores)
