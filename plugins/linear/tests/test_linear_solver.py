"""The solver against scikit-learn, and each kernel against its definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from textcat_core import Context
from textcat_linear.classifier import Linear
from textcat_linear.columns import merge_columns

LOSSES = {
    "squared-hinge": (lambda m: np.maximum(0, 1 - m) ** 2, lambda m: -2 * np.maximum(0, 1 - m)),
    "logistic": (lambda m: np.logaddexp(0, -m), lambda m: -special.expit(-m)),
}
seeds = st.integers(0, 2**32 - 1)


def problem(seed, n=120, width=40, labels=19):
    """Signed features, with repeated and empty columns and an empty row; rare and common labels."""
    rng = np.random.default_rng(seed)
    X = rng.normal(0.5, 1, (n, width)) * (rng.random((n, width)) < 0.2)
    X = normalize(np.hstack([X, X[:, :5], X[:, :2], np.zeros((n, 2))])).astype(np.float32)
    X[0] = 0
    evidence = X @ rng.normal(size=(X.shape[1], labels)) + rng.normal(0, 0.3, (n, labels))
    Y = evidence.argsort(0).argsort(0) < np.geomspace(1, n - 1, labels).round()
    return sparse.csr_matrix(X), Y


def planes(X, Y, **parameters):
    state = Linear(**{"tolerance": 1e-4, "prune": 0} | parameters).fit(X, Y).get_state()
    return np.vstack([state["weights"].toarray(), state["bias"]]).astype(float)


def objective(plane, X, y, loss, c, penalize_bias):
    value, slope = LOSSES[loss]
    signs, penalized = 2.0 * y - 1, np.append(plane[:-1], plane[-1] * penalize_bias)
    margins = signs * (X @ plane[:-1] + plane[-1])
    pulls = c * signs * slope(margins)
    total = penalized @ penalized / 2 + c * value(margins).sum()
    return total, penalized + np.append(X.T @ pulls, pulls.sum())


@pytest.mark.parametrize("c", [0.1, 1, 10])
@pytest.mark.parametrize(
    ("loss", "penalize_bias", "peer"),
    [
        ("squared-hinge", True, LinearSVC(dual=False)),
        ("logistic", True, LogisticRegression(solver="liblinear")),
        ("logistic", False, LogisticRegression(solver="newton-cholesky")),
    ],
)
def test_objective_and_scores_equal_scikit_learns(loss, penalize_bias, peer, c):
    X, Y = problem(0)
    options = {"loss": loss, "c": c, "penalize_bias": penalize_bias}
    ours = planes(X, Y, **options)
    scores = Linear(tolerance=1e-4, prune=0, **options).fit(X, Y).scores(X)
    for label, y in enumerate(Y.T):
        peer.set_params(C=c, tol=1e-9).fit(X.astype(float), y)
        theirs = objective(np.append(peer.coef_, peer.intercept_), X, y, **options)[0]
        assert objective(ours[:, label], X, y, **options)[0] == pytest.approx(theirs, rel=1e-4)
        if loss == "logistic":
            expected = peer.predict_proba(X)[:, 1]
        else:
            expected = special.expit(2 * peer.decision_function(X))
        np.testing.assert_allclose(scores[:, label], expected, atol=1e-3)


@given(seeds, st.sampled_from(list(LOSSES)), st.sampled_from([0.01, 1, 8]), st.booleans())
def test_the_solver_reaches_the_minimum(seed, loss, c, penalize_bias):
    X, Y = problem(seed, n=3 + seed % 60, labels=3)
    found = planes(X, Y, loss=loss, c=c, penalize_bias=penalize_bias)
    for plane, y in zip(found.T, Y.T, strict=True):
        given_ = X, y, loss, c, penalize_bias
        best = optimize.minimize(objective, 0 * plane, given_, "L-BFGS-B", jac=True, tol=1e-12)
        assert objective(plane, *given_)[0] == pytest.approx(best.fun, rel=1e-4)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_weight_is_a_repeated_row(loss):
    X, Y = problem(2)
    weights = 1 + np.arange(len(Y)) % 4
    rows = np.repeat(np.arange(len(Y)), weights)
    model = Linear(loss=loss, tolerance=1e-4, prune=0)
    weighed = model.fit(X, Y, Context(weights=weights.astype(float))).scores(X)
    np.testing.assert_allclose(weighed, model.fit(X[rows], Y[rows]).scores(X), atol=1e-3)
    assert np.abs(weighed - model.fit(X, Y).scores(X)).max() > 0.1


@pytest.mark.parametrize("loss", LOSSES)
def test_the_default_tolerance_is_near_the_minimum_on_sorted_rows(loss):
    X, Y = problem(1, n=1500, width=300)
    order = np.argsort(Y[:, 15])
    X, Y = X[order], Y[order]
    rough, exact = planes(X, Y, loss=loss, tolerance=0.1), planes(X, Y, loss=loss)
    assert np.abs(X @ (rough - exact)[:-1] + (rough - exact)[-1]).max() < 0.2


@given(seeds)
def test_merging_columns_keeps_every_dot_product(seed):
    X, _ = problem(seed, n=2 + seed % 20, labels=1)
    merged, dense = merge_columns(X), X.toarray()
    shape = X.shape[0], len(merged.roots)
    narrow = sparse.csr_matrix((merged.values, merged.features, merged.indptr), shape).toarray()
    assert shape[1] == len(np.unique(dense, axis=1).T)
    np.testing.assert_allclose(narrow @ narrow.T, dense @ dense.T, atol=1e-5)
    np.testing.assert_allclose((narrow / merged.roots)[:, merged.places], dense, atol=1e-6)
    np.testing.assert_allclose(merged.squared_norms, (dense**2).sum(1), atol=1e-5)


@given(seeds, st.sampled_from([0.002, 0.05, 100]))
def test_pruning_drops_the_weights_with_small_terms(seed, prune):
    X, Y = problem(seed)
    full, pruned = planes(X, Y, tolerance=0.1), planes(X, Y, tolerance=0.1, prune=prune)
    terms = np.abs(full[:-1]) * np.abs(X.toarray()).max(0)[:, None]
    clear = ~np.isclose(terms, prune, rtol=1e-5)
    np.testing.assert_array_equal(pruned[:-1][clear], (full[:-1] * (terms > prune))[clear])
    np.testing.assert_array_equal(pruned[-1], full[-1])


@given(seeds)
def test_scores_are_the_sigmoid_of_twice_the_margin(seed):
    model = Linear().fit(*problem(seed))
    state, X = model.get_state(), problem(seed + 1, n=300)[0] * 5
    margins = X.toarray().astype(float) @ state["weights"].toarray() + state["bias"]
    np.testing.assert_allclose(model.scores(X), special.expit(2 * margins), rtol=1e-4)
