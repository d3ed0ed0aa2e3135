"""Texts as vectors: an encoder's dense part beside a sparse part of words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from textcat_core import Context, DataError, registry
from textcat_core.retrieval import largest

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Encode = Callable[[Sequence[str]], ArrayLike]

_BESIDE_ENCODER = {"tfidf:analyzer=prefix,ngrams=3x6": 0.35}
_ALONE = {"tfidf:analyzer=char": 1.0, "tfidf:ngrams=1x2": 0.5}
"""Representations, with their weights in a cosine; the encoder's is 1."""
_MOST_TERMS = 250
"""Of a long text, only the weightiest are compared."""


@dataclass(frozen=True)
class Vectors:
    """A row a text, of length 1 or 0. Without an encoder, `dense` has no columns."""

    dense: Floats
    words: sparse.csr_matrix

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Indices | slice) -> Self:
        return type(self)(self.dense[rows], self.words[rows])

    def products(self, other: Self) -> Floats:
        """Every row's product with every row of `other`."""
        return self.dense @ other.dense.T + (self.words @ other.words.T).toarray()

    def paired(self, other: Self) -> Floats:
        """Each row's product with the same row of `other`."""
        words = np.asarray(self.words.multiply(other.words).sum(axis=1)).ravel()
        return np.einsum("ij,ij->i", self.dense, other.dense) + words

    def sums(self, members: sparse.csr_matrix) -> Self:
        """A row for each row of `members`, which weighs these rows."""
        return type(self)(members @ self.dense, members @ self.words)

    def unit(self) -> Self:
        scales = 1 / np.sqrt(np.maximum(self.paired(self), 1e-12))
        words = (sparse.diags(scales) @ self.words).tocsr().sorted_indices()
        return type(self)(self.dense * scales[:, None], words)


def vectorize(
    texts: Sequence[str], stems: Sequence[str], encode: Encode | None, context: Context
) -> Vectors:
    """The encoder reads the `texts`, and the other representations their `stems`."""
    dense = np.zeros((len(texts), 0), np.float32)
    if encode:
        dense = np.array(encode(texts), np.float32)
        if dense.ndim != 2 or len(dense) != len(texts) or not np.isfinite(dense).all():
            raise DataError("The encoder must give a vector of finite numbers for each text.")
        dense = unit(dense)
        dense = unit(dense - dense.mean(axis=0))  # what all the texts share tells none apart
    blocks = []
    for spec, weight in (_BESIDE_ENCODER if encode else _ALONE).items():
        block = registry.create("representation", spec).fit_transform(stems, None, context)
        blocks.append(largest(block, _MOST_TERMS) * weight**0.5)
    return Vectors(dense, sparse.hstack(blocks, format="csr", dtype=np.float32)).unit()


def unit(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


def membership(clusters: Indices, weights: Floats | None = None) -> sparse.csr_matrix:
    """Clusters × rows, with each row's weight in its cluster."""
    values = np.ones(len(clusters)) if weights is None else weights
    return sparse.csr_matrix((values, (clusters, np.arange(len(clusters)))), dtype=np.float32)


def renumbered(clusters: Indices) -> Indices:
    """The same clusters, numbered from 0 with no gaps."""
    return np.unique(clusters, return_inverse=True)[1]
