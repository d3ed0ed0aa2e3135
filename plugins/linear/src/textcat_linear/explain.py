"""Why a label got its score: the terms of its margin, and its most similar examples."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Explanation
from textcat_core.checks import as_pairs

_MOST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Examples:
    """The training rows and their labels."""

    X: sparse.csr_matrix
    Y: sparse.csr_matrix

    def nearest(self, documents: sparse.csr_matrix, label: int) -> list[list[int]]:
        """For each document, the label's rows by falling cosine; none with a cosine of 0."""
        rows = self._by_label[label].indices
        products = documents @ self.X[rows].T
        cosines = products.data / self._norms[rows[products.indices]]  # times the document's norm
        found = []
        for start, stop in itertools.pairwise(products.indptr):
            near = start + np.flatnonzero(cosines[start:stop] > 0)
            near = near[np.lexsort((products.indices[near], -cosines[near]))[:_MOST_ROWS]]
            found.append(rows[products.indices[near]].tolist())
        return found

    @functools.cached_property
    def _norms(self) -> NDArray[np.float64]:
        return np.sqrt(self.X.astype(np.float64).power(2).sum(axis=1).A1)

    @functools.cached_property
    def _by_label(self) -> sparse.csr_matrix:
        return self.Y.T.tocsr()


def explain(
    weights: sparse.csr_matrix, examples: Examples | None, X: sparse.csr_matrix, pairs: Any
) -> Explanation:
    documents, labels = as_pairs(pairs, X.shape[0], weights.shape[1]).T
    terms = X[documents]
    if terms.nnz:
        terms.data *= weights[terms.indices, np.repeat(labels, np.diff(terms.indptr))].A1
        terms.eliminate_zeros()
    nearest: dict[int, list[int]] = {}
    if examples is not None:
        for label in np.unique(labels):
            asked = np.flatnonzero(labels == label)
            nearest.update(zip(asked, examples.nearest(X[documents[asked]], label), strict=True))
    return Explanation(terms, [nearest.get(pair, []) for pair in range(len(labels))])
