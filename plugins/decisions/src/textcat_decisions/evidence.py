"""Small regressions on the shape of a document's scores, for cardinality and confidence."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from textcat_core import Prediction
from textcat_core.regression import fit_logistic

Floats = NDArray[np.float64]

_EDGE = 1e-4


def logit(scores: Any) -> Floats:
    return special.logit(np.clip(scores, _EDGE, 1 - _EDGE, dtype=np.float64))


def score_profile(prediction: Prediction, depth: int) -> Floats:
    """The `depth` best scores, plain and as log-odds, their total, and the text's length."""
    scores = prediction.shortlist.values
    best = np.zeros((len(scores), depth))
    found = np.sort(scores, axis=1)[:, : -depth - 1 : -1]
    best[:, : found.shape[1]] = found
    lengths = np.zeros(len(scores)) if prediction.lengths is None else prediction.lengths
    total = scores.sum(axis=1, dtype=np.float64)
    return np.column_stack([best, logit(best), np.log1p(total), np.log1p(lengths)])


def linear(evidence: Floats, weights: Floats) -> Floats:
    """The last weight is the intercept. Not BLAS, whose rounding would depend on the batch."""
    return (evidence * weights[:-1]).sum(axis=1) + weights[-1]


def fit_ridge(evidence: Floats, target: Floats) -> Floats:
    """Least-squares weights for `linear`."""

    def solve(X: Floats, penalty: Floats) -> Floats:
        products = np.einsum("ij,ik->jk", X, X) + np.diag(penalty)
        return np.linalg.solve(products, np.einsum("ij,i->j", X, target))

    return _standardised(evidence, solve)


def fit_log_odds(evidence: Floats, right: NDArray[np.bool_]) -> Floats:
    """Weights for `linear` that give the log-odds of being right."""
    return _standardised(evidence, lambda X, penalty: fit_logistic(X, right, penalty=penalty))


def _standardised(evidence: Floats, solve: Callable[[Floats, Floats], Floats]) -> Floats:
    """Weights for raw evidence, with a unit penalty on the standardised ones."""
    mean, spread = evidence.mean(axis=0), evidence.std(axis=0)
    spread[spread < 1e-6] = 1
    X = np.column_stack([(evidence - mean) / spread, np.ones(len(evidence))])
    weights = solve(X, np.append(np.ones(len(mean)), 0.1))
    scaled = weights[:-1] / spread
    return np.append(scaled, weights[-1] - (scaled * mean).sum())
