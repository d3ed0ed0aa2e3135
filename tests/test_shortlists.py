"""Cut scores and sparse products, against plain dense versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from textcat_core import ConfigError, Shortlist
from textcat_core.retrieval import largest, top_products

SEEDS = st.integers(0, 10_000)


def some(rng, rows, columns, density=0.3, signed=False):
    """Eighths, so that sums are exact and ties are common."""
    values = rng.integers(-8 * signed, 9, (rows, columns)) / 8
    return (values * (rng.random((rows, columns)) < density)).astype(np.float32)


def best(dense, k):
    kept = np.zeros(dense.shape, bool)
    np.put_along_axis(kept, np.argsort(-abs(dense), axis=1, kind="stable")[:, :k], True, 1)
    return dense * kept


@given(SEEDS, st.integers(1, 40), st.sampled_from([0.002, 0.4]), st.sampled_from([1, 2]))
def test_top_products_are_the_largest_of_the_product(seed, k, density, threads):
    rng = np.random.default_rng(seed)
    left, right = some(rng, 140, 20, signed=True), some(rng, 20, 700, density, signed=True)
    found = top_products(sparse.csr_matrix(left), sparse.csr_matrix(right), k, threads)
    assert np.array_equal(found.toarray(), best(np.maximum(left @ right, 0), k))


@given(SEEDS, st.integers(1, 12))
def test_largest_goes_by_magnitude(seed, k):
    dense = some(np.random.default_rng(seed), 9, 30, signed=True)
    assert np.array_equal(largest(sparse.csr_matrix(dense), k).toarray(), best(dense, k))


@given(SEEDS, st.integers(1, 35))
def test_a_shortlist_reads_as_its_dense_form(seed, k):
    rng = np.random.default_rng(seed)
    scores, other = some(rng, 7, 30), some(rng, 7, 30)
    cut, dense = Shortlist.of(scores, k), best(scores, k)
    assert np.array_equal(cut.dense, dense)
    assert np.array_equal(cut.matrix().toarray(), dense)
    assert np.array_equal(cut.at(*np.indices(dense.shape).reshape(2, -1)), dense.ravel())
    picked = np.take_along_axis(other, cut.label_table, 1)
    assert np.array_equal(cut.pick(sparse.csr_matrix(other)), picked)
    assert np.array_equal(cut.only(np.arange(0, 30, 2)).dense, dense[:, ::2])
    both = Shortlist.aligned([cut, Shortlist.of(other, k)])
    assert np.array_equal(both[0].columns, both[1].columns)
    assert np.array_equal([each.dense for each in both], [dense, best(other, k)])
    merged = cut.merged(np.arange(30) // 3, np.maximum)
    assert np.array_equal(merged.dense, dense.reshape(7, 10, 3).max(axis=2))


def test_a_dense_view_that_cannot_fit_says_what_to_use():
    cut = Shortlist.of(sparse.csr_matrix((1_000_000, 1_000_000), dtype=np.float32), 1)
    with pytest.raises(ConfigError, match="use auto, linear, knn or title-match"):
        cut.dense  # noqa: B018
