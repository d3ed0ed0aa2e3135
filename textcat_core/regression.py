"""Logistic regression on a few dense features, for calibrating and blending scores."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from textcat_core.errors import ModelError

__all__ = ["fit_logistic"]

Floats = NDArray[np.float64]

_MOST_STEPS = 200
_TOLERANCE = 1e-10
"""The fit has converged when a full Newton step could gain no more than this share of the loss."""


def fit_logistic(
    X: ArrayLike,
    y: ArrayLike,
    *,
    penalty: ArrayLike,
    counts: ArrayLike = 1.0,
    prior: ArrayLike = 0.0,
    lowest: ArrayLike = -np.inf,
    start: ArrayLike | None = None,
) -> Floats:
    """The weights that minimise the log loss plus `penalty / 2 * (weights - prior) ** 2`.

    The result does not depend on the number of threads.

    Args:
        X: Rows × features. For an intercept, include a column of ones.
        y: Each row's share of positives, from 0 to 1.
        penalty: Above 0, for all weights or for each.
        counts: How many cases each row stands for.
        prior: What the penalty pulls the weights toward.
        lowest: A lower bound for all weights or for each.
        start: Where to start, if not at `prior`. It changes only the time taken.
    """
    columns = np.ascontiguousarray(np.transpose(X), dtype=np.float64)
    truth, cases = np.asarray(y, np.float64), np.asarray(counts, np.float64)
    pull, centre, bound, first = (
        np.broadcast_to(np.asarray(each, np.float64), len(columns))
        for each in (penalty, prior, lowest, prior if start is None else start)
    )

    # einsum, unlike BLAS, sums alike at any thread count.
    def loss_at(weights: Floats) -> tuple[float, Floats]:
        z = np.einsum("i,ij->j", weights, columns)
        misfit = (cases * (np.logaddexp(0, z) - truth * z)).sum()
        return float(misfit + (pull * (weights - centre) ** 2).sum() / 2), z

    weights = np.maximum(first, bound)
    loss, z = loss_at(weights)
    for _ in range(_MOST_STEPS):
        p = expit(z)
        gradient = np.einsum("ij,j->i", columns, cases * (p - truth)) + pull * (weights - centre)
        hessian = np.einsum("ij,kj->ik", columns * (cases * p * (1 - p)), columns) + np.diag(pull)
        step = _bounded_step(hessian, gradient, bound - weights)
        if (gain := -float(gradient @ step)) <= _TOLERANCE * (1 + loss):
            return np.maximum(weights + step, bound)
        size = 1.0
        while (tried := loss_at(weights + size * step))[0] > loss - size * gain / 4:  # Armijo
            size /= 2
        weights, (loss, z) = weights + size * step, tried
    raise ModelError(f"A logistic regression did not converge in {_MOST_STEPS} steps.")


def _bounded_step(hessian: Floats, gradient: Floats, least: Floats) -> Floats:
    """The minimum of the quadratic model among the steps of at least `least`."""
    step = np.linalg.solve(hessian, -gradient)
    if (step >= least).all():
        return np.asarray(step, np.float64)
    from scipy.optimize import lsq_linear  # slow to import

    root = np.linalg.cholesky(hessian)
    return lsq_linear(root.T, -np.linalg.solve(root, gradient), (least, np.inf), "bvls").x
