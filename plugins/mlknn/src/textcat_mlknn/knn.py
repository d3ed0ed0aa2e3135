"""Cosine k nearest neighbours."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, check_parameters, param
from textcat_core.checks import check_fitted, reading_state
from textcat_core.compute import kernel
from textcat_core.retrieval import largest
from textcat_mlknn.features import as_features
from textcat_mlknn.memory import NeighbourClassifier
from textcat_mlknn.search import Distance
from textcat_mlknn.sharing import shared_nearest


@dataclass(kw_only=True)
class KNN(NeighbourClassifier):
    """The most similar training documents lend their labels."""

    k: int = param(20, "how many neighbours", min=1)
    score: Literal["votes", "best"] = param(
        "votes",
        "votes is the label's share of the neighbours' summed similarity; "
        "best is the highest similarity of a neighbour that has the label",
    )
    power: float = param(
        1.0, "similarities are raised to this power; higher favours the nearest", min=0
    )

    _name: ClassVar[str] = "knn"
    _distance: ClassVar[Distance] = "cosine"

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        check_parameters(self)
        self._memory = self._memorize(X, Y)
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        values, labels, bounds = self._lend(X, context)
        scores = np.zeros((len(bounds) - 1, self._memory.Y.shape[1]), np.float32)
        scores[np.arange(len(scores)).repeat(np.diff(bounds)), labels] = values
        return scores

    def top_scores(self, X: Any, k: int, context: Context | None = None) -> sparse.csr_matrix:
        lent = self._lend(X, context)
        return largest(sparse.csr_matrix(lent, (len(lent[2]) - 1, self._memory.Y.shape[1])), k)

    def _lend(self, X: Any, context: Context | None) -> tuple[Any, Any, Any]:
        """The scores as the three arrays of CSR."""
        check_fitted(self, "_memory")
        context, memory = context or Context(), self._memory
        X, Y = as_features(X, memory.X.shape[1]), memory.Y
        rows, similarities = shared_nearest(memory, X, self.k, context.threads, repr(self))
        best = self.score == "best"
        weights = similarities.clip(0, 1) ** self.power if best else self._shares(similarities)
        return _lend_labels(rows, weights, Y.indptr, Y.indices, Y.shape[1], best)

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._memory = self._recall(state)

    def _shares(self, similarities: NDArray[np.float64]) -> NDArray[np.float64]:
        """Dividing by the nearest first keeps a high power from rounding every vote to 0."""
        nearest = similarities.max(axis=1, keepdims=True, initial=np.finfo(float).tiny)
        votes = np.where(similarities > 0, (similarities / nearest) ** self.power, 0.0)
        return votes / votes.sum(axis=1, keepdims=True).clip(min=1)


@kernel()
def _lend_labels(
    neighbours: Any, weights: Any, starts: Any, labels: Any, width: int, best: bool
) -> tuple[Any, Any, Any]:
    """Give each label the highest, or the sum, of the weights of the neighbours that have it."""
    room = 0
    for row in neighbours.ravel():
        room += starts[row + 1] - starts[row] if row >= 0 else 0
    scores, columns = np.zeros(room, np.float32), np.empty(room, np.int32)
    bounds, places = np.zeros(len(neighbours) + 1, np.int64), np.full(width, -1, np.int64)
    for query in range(len(neighbours)):
        end = bounds[query]
        for place, row in enumerate(neighbours[query]):
            if row < 0:
                break
            weight = weights[query, place]
            for label in labels[starts[row] : starts[row + 1]]:
                if places[label] < bounds[query]:
                    places[label], columns[end] = end, label
                    end += 1
                at = places[label]
                scores[at] = max(scores[at], weight) if best else min(scores[at] + weight, 1.0)
        bounds[query + 1] = end
    return scores[: bounds[-1]], columns[: bounds[-1]], bounds
