"""Small clusters of texts, whose centres stand in for the texts themselves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.retrieval import largest

Floats = NDArray[np.float32]
Vectors = Any
"""Float32 rows of length 1 or 0, dense or CSR."""

TEXTS_PER_SEED = 4
FEWEST_TEXTS = 3
"""Smaller clusters are dropped, so that no centre is one or two people's text."""
MOST_TERMS = 150
"""That a sparse centre keeps."""
ROWS_AT_ONCE = 1024
_ROUNDS = 3


def cluster(vectors: Vectors, seed: int) -> tuple[Vectors, sparse.csr_matrix]:
    """Spherical k-means. Gives the centres, and the indicator matrix of clusters × texts."""
    count = vectors.shape[0]
    centres = vectors[np.random.default_rng(seed).permutation(count)[: count // TEXTS_PER_SEED]]
    members = sparse.csr_matrix((0, count), dtype=np.float32)
    for done in range(_ROUNDS):
        if not centres.shape[0]:
            break
        places = nearest(vectors, centres, 1)[:, 0], np.arange(count)
        members = sparse.csr_matrix((np.ones(count, np.float32), places), (centres.shape[0], count))
        members = members[members.getnnz(axis=1) >= (FEWEST_TEXTS if done else 2)]
        centres = centres_of(members, vectors)
    return centres, members


def centres_of(members: sparse.csr_matrix, vectors: Vectors) -> Vectors:
    sums = members @ vectors
    return unit(largest(sums, MOST_TERMS) if sparse.issparse(sums) else sums)


def nearest(vectors: Vectors, others: Vectors, k: int) -> NDArray[np.intp]:
    """For each vector, the rows of the `k` others with the highest cosines, in no order."""
    parts = []
    for start in range(0, vectors.shape[0], ROWS_AT_ONCE):
        near = cosines(vectors[start : start + ROWS_AT_ONCE], others)
        parts.append(near.argmax(axis=1)[:, None] if k == 1 else np.argpartition(near, -k)[:, -k:])
    return np.concatenate(parts)


def cosines(vectors: Vectors, others: Vectors) -> Floats:
    products = vectors @ others.T
    return np.asarray(products.toarray() if sparse.issparse(products) else products)


def unit(X: Any) -> Vectors:
    if not sparse.issparse(X):
        return (X / np.linalg.norm(X, axis=1, keepdims=True).clip(min=1e-6)).astype(np.float32)
    lengths = np.sqrt(X.multiply(X).sum(axis=1).A1).clip(min=1e-6)
    return sparse.csr_matrix(X.multiply(1 / lengths[:, None]), dtype=np.float32)


def stacked(*parts: Vectors) -> Vectors:
    return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
