"""Two-sided p-values for the differences between methods: a row per pair of methods."""

import numpy as np
from numpy.typing import NDArray
from scipy import special

Values = NDArray[np.float64]

ROUNDING = 1e-12
"""A difference this small comes from the order of a sum, not from the methods."""


def paired_t(differences: Values, test_over_train: float = 0.0) -> Values:
    """The paired t-test on pairs × folds.

    Folds share training documents, so their differences vary less than independent ones would.
    Nadeau and Bengio (2003) allow for that by adding `test_over_train` to 1/k.
    """
    folds = differences.shape[1]
    mean = np.abs(differences.mean(axis=1))
    error = np.sqrt((1 / folds + test_over_train) * differences.var(axis=1, ddof=1))
    t = np.divide(mean, error, out=np.full(len(mean), np.inf), where=error > 0)
    return np.where(mean > ROUNDING, 2 * special.stdtr(folds - 1, -t), 1.0)


def holm(p: Values) -> Values:
    """Holm's step-down adjustment for testing all of these at once."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1.0)


def percentile(differences: Values) -> Values:
    """On pairs × resamples: twice the share of resamples on the rarer side of zero."""
    rarer = np.minimum(
        (differences <= ROUNDING).sum(axis=1), (differences >= -ROUNDING).sum(axis=1)
    )
    return np.minimum(2 * (rarer + 1) / (differences.shape[1] + 1), 1.0)
