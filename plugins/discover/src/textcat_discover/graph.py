"""The graph of nearest neighbours, and coordinates in which its communities lie apart."""

import numpy as np
from scipy import sparse

from textcat_core import Context
from textcat_core.compute import run_chunks
from textcat_discover.vectors import Floats, Indices, Vectors

NEIGHBOURS = 20
LOOP = 1e-3
"""The weight of each text's edge to itself, so that one with no neighbour has a degree."""
_ONE_WAY = 0.2
"""The weight of an edge that only one of its ends chose."""
_HUB_PENALTY = 0.25
_ROWS_PER_TASK = 256
_ROUNDS, _STEPS, _LAZINESS = 3, 6, 0.3


def neighbour_graph(vectors: Vectors, context: Context) -> sparse.csr_matrix:
    """Symmetric weights that fall with a neighbour's rank. A text near to many ranks lower."""
    count = len(vectors)
    k = min(NEIGHBOURS, max(count // 4, 2), count - 1)
    wide = min(k + k // 2, count - 1)
    has_encoder, index = bool(vectors.dense.size), vectors.words.T.tocsr()

    def nearest(start: int, stop: int) -> tuple[Indices, Floats]:
        rows, some = np.arange(start, stop), vectors[start:stop]
        cosines = some.dense @ vectors.dense.T if has_encoder else (some.words @ index).toarray()
        cosines[rows - start, rows] = -np.inf
        columns = np.argpartition(cosines, -wide, axis=1)[:, -wide:].copy()
        cosines = np.take_along_axis(cosines, columns, axis=1)
        if has_encoder:  # words only reorder its candidates, which is far quicker
            shared = vectors.words[rows.repeat(wide)].multiply(vectors.words[columns.ravel()])
            cosines += np.asarray(shared.sum(axis=1)).reshape(cosines.shape)
        return columns, cosines

    parts = run_chunks(nearest, count, size=_ROWS_PER_TASK, threads=context.threads)
    columns, cosines = map(np.concatenate, zip(*parts, strict=True))
    crowding = np.sort(cosines, axis=1)[:, -max(k // 2, 1) :].mean(axis=1)
    order = np.argsort(_HUB_PENALTY * crowding[columns] - cosines, axis=1, kind="stable")[:, :k]
    columns, cosines = (np.take_along_axis(each, order, axis=1) for each in (columns, cosines))
    weights = np.exp(-2 * np.arange(k, dtype=np.float32) / k) * (cosines > 0)
    chosen = sparse.csr_matrix(
        (weights.ravel(), columns.ravel(), np.arange(count + 1) * k), (count, count)
    )
    mutual, either = chosen.multiply(chosen.T).sqrt(), chosen.maximum(chosen.T)
    loops = LOOP * sparse.identity(count, np.float32)
    return ((1 - _ONE_WAY) * mutual + _ONE_WAY * either + loops).tocsr()


def diffusion_map(graph: sparse.csr_matrix, dimensions: int, seed: int) -> Floats:
    """The normalised graph's leading eigenvectors, each times its eigenvalue cubed.

    They come from subspace iteration, which takes a fixed time and, unlike Lanczos's method, finds
    the equal eigenvalues of a graph with several components.
    """
    scale = sparse.diags(np.asarray(graph.sum(axis=1)).ravel() ** -0.5)
    walk = (scale @ graph @ scale).astype(np.float32)
    lazy = ((walk + _LAZINESS * sparse.identity(walk.shape[0])) / (1 + _LAZINESS)).astype(
        np.float32
    )
    shape = walk.shape[0], min(dimensions, walk.shape[0])
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(_ROUNDS):
        for _ in range(_STEPS):
            basis = lazy @ basis
        lengths, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        kept = lengths > 1e-6 * lengths[-1]
        basis = basis @ (axes[:, kept] / np.sqrt(lengths[kept])).astype(np.float32)
    values, axes = np.linalg.eigh(basis.T @ (walk @ basis))
    return (basis @ (axes * np.maximum(values, 0) ** 3))[:, ::-1]
