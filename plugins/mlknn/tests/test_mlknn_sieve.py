import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from textcat_mlknn import rounding, sieve, sparse_search
from textcat_mlknn.search import Index
from textcat_mlknn.search_kernels import slice_rows

WIDTH = 300


@pytest.fixture(scope="module", autouse=True)
def short_spans():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rounding, "SPAN", 2 * sieve.BATCH)
        yield


def texts(rng, count, unit=True):
    """Frequent and rare features, some empty rows, copies, and many rows that nearly are."""
    X = rng.random((count, WIDTH)) * (rng.random((count, WIDTH)) < 3 / np.arange(2, WIDTH + 2))
    X[:, -20:] *= rng.random((count, 20)) < 0.1
    X /= np.linalg.norm(X, axis=1, keepdims=True).clip(1e-9)
    X *= 1 if unit else rng.uniform(30, 40, (count, 1))
    X[rng.integers(count, size=count // 5)] = X[rng.integers(count, size=count // 5)]
    copies, near = rng.integers(3, count, size=(2, count // 5))
    X[copies], X[near] = X[2], X[0]
    X[near, -1] = rng.random(len(near)) * 1e-7
    X[rng.integers(count, size=2)] = 0
    return X.astype(np.float32)


def plain_nearest(X, queries, k, measure, skip_own=False):
    """The rows clearly above the k-th key, then the lowest of those tied with it; and all keys."""
    X, queries = X.astype(float), queries.astype(float)
    if measure == "cosine":
        X, queries = (M / np.linalg.norm(M, axis=1, keepdims=True).clip(1e-9) for M in (X, queries))
    keys = queries @ X.T - (measure == "euclidean") * (X**2).sum(axis=1) / 2
    keys[(keys < 1e-6) & (measure == "cosine")] = -1e9
    np.fill_diagonal(keys, -1e9) if skip_own else None
    kth = np.partition(keys, -k, axis=1)[:, [-k]]
    margin = 1e-6 * (1 if measure == "cosine" else (queries**2).sum(axis=1)[:, None] / 2 - kth)
    clear, tied = keys > kth + margin + 1e-12, abs(keys - kth) <= margin + 1e-12
    chosen = clear | tied & (tied.cumsum(axis=1) <= k - clear.sum(axis=1)[:, None])
    return [np.flatnonzero(row).tolist() for row in chosen & (keys > -1e9)], keys


def check(X, queries, k, measure, threads=1, skip_own=False):
    index = Index(sparse.csr_matrix(X), measure)
    rows, keys = index.nearest(sparse.csr_matrix(queries), k, threads, skip_own=skip_own)
    expected, all_keys = plain_nearest(X, queries, k, measure, skip_own)
    assert [own[own >= 0].tolist() for own in rows] == expected
    alone = index.nearest(sparse.csr_matrix(queries), k, threads, skip_own=skip_own, keys=False)
    np.testing.assert_array_equal(alone.rows, rows)
    exact = np.take_along_axis(all_keys, rows, axis=1) * (rows >= 0)
    np.testing.assert_allclose(keys, exact, rtol=0, atol=1e-7 * abs(exact).max())


@given(
    seed=st.integers(0, 999),
    count=st.sampled_from([1000, 1024, 1700]),
    k=st.sampled_from([1, 7, 60, 900]),
    measure=st.sampled_from(["euclidean", "cosine"]),
    unit=st.booleans(),
)
def test_sifting_equals_the_definition(seed, count, k, measure, unit):
    rng = np.random.default_rng(seed)
    X, queries = texts(rng, count, unit), texts(rng, 40, unit)
    queries[1], queries[2, :-5], queries[3] = X[0], 0, X[2]
    queries[4, :3] *= -1
    queries[5] *= 3
    check(X, queries, k, measure)


@pytest.mark.parametrize(("threads", "unit"), [(1, True), (2, False), (3, True)])
def test_training_rows_find_each_other_with_symmetry_or_without(threads, unit):
    X = texts(np.random.default_rng(threads), 1700, unit)
    check(X, X, 12, "euclidean", threads, skip_own=True)


def test_a_row_too_long_to_round_is_still_a_neighbour_of_earlier_rows():
    X = sparse.csr_matrix(texts(np.random.default_rng(0), 1100))
    X.resize(1100, 70_000)
    long = np.where(np.arange(70_000) < WIDTH, X[3].toarray(), 1e-4).astype(np.float32)
    X = sparse.vstack([X, sparse.csr_matrix(long / np.linalg.norm(long))], format="csr")
    index = Index(X, "euclidean")
    rows = index.nearest(X, 12, 1, skip_own=True).rows
    assert 1100 in rows[3]
    np.testing.assert_array_equal(rows, index.nearest(X, 12, 9, skip_own=True).rows)


@pytest.mark.parametrize("change", [lambda X: X - (X > 0.9), lambda X: X * X[:, :1] * 100])
def test_negative_values_and_uneven_lengths_are_searched_exactly(change):
    X = change(texts(np.random.default_rng(1), 1100))
    check(X, abs(X[5:30]), 5, "euclidean")


@given(seed=st.integers(0, 999), unit=st.booleans(), share=st.sampled_from([0, 0.03, 1]))
def test_a_key_lies_between_its_bounds(seed, unit, share):
    X = texts(np.random.default_rng(seed), sieve.room_for(50) - 1, unit).astype(float)
    offsets, matrix = -(X**2).sum(axis=1) / 2, sparse.csr_matrix(X)
    longest = np.sqrt(-2 * offsets.min())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rounding, "_FREQUENT", share)
        postings, copies = sparse_search._invert(matrix, np.float32, 1), np.zeros(len(X), int)
        index = rounding.round_rows(postings, offsets, longest, copies)
    queries = slice_rows(matrix, 0, len(X), float)
    found = sieve.sift(index, queries, 50, np.full(len(X), -1))
    keys = (X @ X.T + offsets - offsets.min()) * rounding._SCALE / longest**2
    assert found.sizes.min() >= 50
    for query, size in enumerate(found.sizes):
        exact = keys[query, found.rows[query, :size]]
        assert (found.lows[query, :size] <= exact).all()
        assert (exact < found.highs[query, :size]).all()


def test_hundreds_of_near_ties_need_the_full_search_but_copies_do_not(monkeypatch):
    left, search = [], sparse_search.search_postings
    monkeypatch.setattr(
        sparse_search, "search_postings", lambda *given: left.extend(given[-1]) or search(*given)
    )
    X = texts(np.random.default_rng(2), 1700)
    queries = X[(X @ X[0] < 0.1) & X.any(axis=1)][:50]
    queries[9], queries[10] = X[0], X[2]
    check(X, queries, 5, "cosine")
    assert set(left) == {9}
