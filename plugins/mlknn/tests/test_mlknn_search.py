import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from textcat_mlknn.search import Index
from textcat_mlknn.search_kernels import TILE

FORMS = [np.asarray, sparse.csr_matrix]
forms = pytest.mark.parametrize("form", FORMS, ids=["dense", "sparse"])


def plain_nearest(X, queries, k, measure, skip_own=False):
    """From the definition; exact for small whole numbers."""
    found = []
    for i, q in enumerate(queries):
        if measure == "euclidean":
            keys, allowed = ((X - q) ** 2).sum(axis=1), np.ones(len(X), bool)
        else:  # the squared cosine sorts like the cosine and needs no root
            keys, allowed = -((X @ q) ** 2) / np.maximum((X**2).sum(axis=1), 1e-300), X @ q > 0
        allowed[i : i + skip_own] = False
        order = np.argsort(keys, kind="stable")
        found.append(sorted(order[allowed[order]][:k]))
    return found


def nearest(X, queries, k, measure, threads=1, **options):
    rows = Index(X, measure).nearest(queries, k, threads, **options).rows
    return [own[own >= 0].tolist() for own in rows]


def whole_numbers(rng, count, width):
    """Frequent and rare features, negative values, empty rows, duplicates and many ties."""
    return rng.integers(-1, 4, (count, width)) * (
        rng.random((count, width)) < rng.random(width) ** 4
    )


@forms
@pytest.mark.parametrize("measure", ["euclidean", "cosine"])
@given(
    seed=st.integers(0, 999),
    count=st.sampled_from([1, 2, 31, 32, 33, 300, TILE, 2 * TILE + 5]),
    width=st.sampled_from([1, 4, 40]),
    k=st.sampled_from([1, 3, 10, 100, 5000]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_equals_the_definition(form, measure, seed, count, width, k, dtype):
    X, queries = np.split(whole_numbers(np.random.default_rng(seed), count + 9, width), [count])
    found = nearest(form(X.astype(dtype)), form(queries.astype(dtype)), k, measure)
    assert found == plain_nearest(X, queries, k, measure)


@forms
@pytest.mark.parametrize("threads", [1, 3])
def test_a_row_skips_itself_but_not_its_duplicates(form, threads):
    X = whole_numbers(np.random.default_rng(0), TILE + 100, 8).astype(float)
    found = nearest(form(X), form(X), 7, "euclidean", threads, skip_own=True)
    assert found == plain_nearest(X, X, 7, "euclidean", skip_own=True)


@forms
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_in_unit_rows_breaks_no_tie(form, dtype):
    X = np.random.default_rng(1).random((TILE + 500, 30)).astype(dtype)
    X[:, 0] = 0
    X[700, 0] = 1
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    assert len(set((X.astype(float) ** 2).sum(axis=1))) > 1
    queries = form(np.array([np.eye(30)[0], np.zeros(30)], dtype))
    assert nearest(form(X), queries, 4, "euclidean") == [[0, 1, 2, 700], [0, 1, 2, 3]]
    assert nearest(form(X), queries, 4, "cosine") == [[700], []]


@forms
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_multiples_of_a_row_tie_by_cosine(form, dtype):
    rng = np.random.default_rng(2)
    X = form((rng.random((200, 1)) * rng.random(20)).astype(dtype))
    assert nearest(X, X[50:51], 3, "cosine") == [[0, 1, 2]]


@forms
def test_float64_keeps_differences_that_float32_would_lose(form):
    X = form(np.array([[1 + 2e-9], [1 + 1e-9], [5.0]]))
    assert nearest(X, form(np.zeros((1, 1))), 1, "euclidean") == [[1]]


def test_a_large_offset_and_an_outlier_cost_dense_features_no_digits():
    X = np.random.default_rng(3).normal(size=(300, 5)) + np.array([1.7e9, 0, 0, 0, 0])
    X[7, 1] = 1e15
    assert nearest(X, X[10:60], 5, "euclidean") == plain_nearest(X, X[10:60], 5, "euclidean")


def test_a_wide_sparse_matrix_stays_sparse():
    rng, count, width = np.random.default_rng(4), 20_000, 200_000
    entries = (
        rng.random(count * 20),
        (np.arange(count).repeat(20), rng.zipf(1.2, count * 20) % width),
    )
    X = sparse.csr_matrix(entries, shape=(count, width), dtype=np.float32)
    nearest(X[:9], X[:9], 1, "euclidean")  # compiling takes memory too
    tracemalloc.start()
    rows = Index(X, "euclidean").nearest(X, 1, 2).rows
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows[:, 0].tolist() == list(range(count))
    assert peak < 40e6
