"""The fast steps against their definitions."""

import numpy as np
import pytest
from scipy import sparse

from textcat_core import Context
from textcat_discover.clustering import held_out_cosines, repeat_weights
from textcat_discover.graph import diffusion_map, neighbour_graph
from textcat_discover.vectors import Vectors


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    clusters = np.arange(90) % 3
    dense = (rng.normal(size=(3, 12))[clusters] + 0.5 * rng.normal(size=(90, 12))).astype("f4")
    words = sparse.csr_matrix((rng.random((90, 20)) < 0.2).astype("f4"))
    return Vectors(dense, words).unit(), clusters


def test_held_out_cosines_leave_one_row_out(sample):
    vectors, clusters = sample
    counts = np.random.default_rng(1).geometric(0.4, len(vectors)) * 1.0
    whole, weights = np.hstack([vectors.dense, vectors.words.toarray()]), repeat_weights(counts)
    expected = np.zeros((len(whole), 3))
    for row, at in np.ndindex(expected.shape):
        left = weights * (clusters == at)
        left[row] *= 1 - 1 / counts[row]
        expected[row, at] = whole[row] @ (left @ whole) / np.linalg.norm(left @ whole)
    assert held_out_cosines(vectors, clusters, counts) == pytest.approx(expected, abs=1e-4)


def test_the_diffusion_map_is_that_of_the_exact_eigenvectors(sample):
    graph = neighbour_graph(sample[0], Context(threads=1))
    degrees = graph.toarray().sum(axis=1)
    values, axes = np.linalg.eigh(graph.toarray() / np.sqrt(np.outer(degrees, degrees)))
    exact, found = axes * np.maximum(values, 0) ** 3, diffusion_map(graph, 20, seed=0)
    assert found @ found.T == pytest.approx(exact @ exact.T, abs=1e-3)
