import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from textcat_core.regression import fit_logistic


def problem(seed, sharpness):
    """Features that are nearly alike, as members' scores are, and rows that stand for many."""
    rng = np.random.default_rng(seed)
    X = expit(sharpness * (rng.normal(size=(400, 1)) + 0.3 * rng.normal(size=(400, 6)) - 1))
    y = rng.random(400) < expit(X @ rng.normal(2, 3, size=6) - 4)
    return np.column_stack([X, np.ones(400)]), y, rng.choice([1, 30], 400)


@pytest.mark.parametrize("start", [0, 50, -50])
@pytest.mark.parametrize(("seed", "sharpness"), [(0, 1), (1, 5), (2, 30)])
def test_it_reaches_scikit_learns_weights_from_any_start(seed, sharpness, start):
    X, y, counts = problem(seed, sharpness)
    peer = LogisticRegression(C=50, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    wanted = peer.fit(X, y, sample_weight=counts).coef_[0]
    found = fit_logistic(X, y, counts=counts, penalty=0.02, start=start)
    np.testing.assert_allclose(found, wanted, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_bounds_and_a_prior_give_what_a_general_solver_gives(seed):
    (X, y, counts), lowest = problem(seed, 3), np.array([*[2.0] * 6, -np.inf])

    def loss(w):
        return counts @ (np.logaddexp(0, X @ w) - y * (X @ w)) + ((w - 1) ** 2).sum() / 2

    peer = minimize(loss, np.full(7, 2.0), bounds=[(low, None) for low in lowest], tol=1e-14)
    found = fit_logistic(X, y, counts=counts, penalty=1, prior=1, lowest=lowest)
    assert (found >= lowest).all()
    assert np.isclose(found, lowest).any()
    assert loss(found) <= peer.fun + 1e-6


def test_with_no_rows_the_weights_are_the_prior():
    assert fit_logistic(np.empty((0, 2)), [], penalty=1, prior=(1, -2)).tolist() == [1, -2]
