"""The base of `knn` and `mlknn`: storing the training rows, and explaining by the nearest."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from textcat_core import Context, DataError, Explanation
from textcat_core.checks import as_pairs, check_fitted, saved_array, saved_matrix
from textcat_core.compute import as_indicator
from textcat_mlknn.features import as_features, digest_of, positive_products
from textcat_mlknn.search import Distance, Index

_ROWS_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Memory:
    X: Any
    Y: sparse.csr_matrix
    distance: Distance

    @functools.cached_property
    def searcher(self) -> Index:
        """Made at first use, which never comes for a member that shares another's searches."""
        return Index(self.X, self.distance)

    @functools.cached_property
    def digest(self) -> bytes:
        return digest_of(self.X)


class NeighbourClassifier:
    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = True
    narrow_state: ClassVar[bool] = True
    state_version: ClassVar[int] = 1

    _name: ClassVar[str]
    _distance: ClassVar[Distance]
    _memory: Memory

    def explain(self, X: Any, pairs: Any, context: Context | None = None) -> Explanation:
        """The nearest rows with the label, and each feature's part in their dot products."""
        check_fitted(self, "_memory")
        context, memory = context or Context(), self._memory
        X = as_features(X, memory.X.shape[1])
        pairs = as_pairs(pairs, X.shape[0], memory.Y.shape[1])
        queries, holders = X[pairs[:, 0]], memory.Y.tocsc()
        shown = np.full((len(pairs), _ROWS_SHOWN), -1)
        for label in np.unique(pairs[:, 1]):
            asked, rows = np.flatnonzero(pairs[:, 1] == label), holders[:, label].indices
            if len(rows):
                index = Index(memory.X[rows], self._distance)
                near, keys = index.nearest(queries[asked], _ROWS_SHOWN, context.threads)
                near = np.take_along_axis(near, np.argsort(-keys, axis=1, kind="stable"), 1)
                shown[asked, : near.shape[1]] = np.where(near >= 0, rows[near], -1)
        weights = sparse.csr_matrix(queries.shape)
        for place in shown.T:
            shared = positive_products(queries, memory.X[place])
            if sparse.issparse(memory.X):  # a text with no word in common explains nothing
                place[np.diff(shared.indptr) == 0] = -1
            weights += shared.multiply((place >= 0)[:, None])
        weights.eliminate_zeros()
        return Explanation(weights, [rows[rows >= 0].tolist() for rows in shown])

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_memory")
        return {"features": self._memory.X, "labels": self._memory.Y}

    def _memorize(self, X: Any, Y: Any) -> Memory:
        X = as_features(X).copy()
        if not all(X.shape):
            raise DataError(f"{self._name} needs documents and features; got shape {X.shape}.")
        return Memory(X, as_indicator(Y, rows=X.shape[0]), self._distance)

    def _recall(self, state: dict[str, Any]) -> Memory:
        read = saved_matrix if sparse.issparse(state["features"]) else saved_array
        X = read(state, "features", np.floating, (None, None))
        return self._memorize(X, saved_matrix(state, "labels", np.float32))
