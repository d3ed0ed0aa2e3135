"""How much the model's word is worth for each code, fitted on the sample's other folds."""

import numpy as np

from textcat_count.strata import PREDICTORS, Entries, Floats, Indices

FOLDS = 10
_RIDGE = 0.3
_PRIOR = 5.0
"""How many sure predictions of a code it takes to move its weight halfway from the common one."""


def assign_folds(rows: int) -> Indices:
    return np.random.default_rng(0).permutation(rows) % FOLDS


def coefficients(entries: Entries, folds: Indices, codes: int) -> Floats:
    """Folds × codes × predictors: what turns predictors into a guess at the truth.

    One ridge regression serves all codes, each with its own intercept. A factor for each code then
    tunes it, as in PPI++ (Angelopoulos et al., 2023). A fold's own rows have no part in its
    coefficients, which keeps the estimate unbiased.
    """
    values = np.column_stack([entries.predictors, entries.truth])
    cells = folds[entries.rows] * codes + entries.columns

    def of_other_folds(column: Floats) -> Floats:
        sums = np.bincount(cells, column, FOLDS * codes).reshape(FOLDS, codes)
        return sums.sum(axis=0) - sums

    sizes = np.maximum(1, len(folds) - np.bincount(folds, minlength=FOLDS))[:, None]
    sums = [of_other_folds(column) for column in values.T]
    scatter = np.empty((FOLDS, codes, PREDICTORS + 1, PREDICTORS + 1))
    for a, b in zip(*np.triu_indices(PREDICTORS + 1), strict=True):
        centred = of_other_folds(values[:, a] * values[:, b]) - sums[a] * sums[b] / sizes
        scatter[..., a, b] = scatter[..., b, a] = centred
    xx, xy = scatter[..., :-1, :-1], scatter[..., :-1, -1]
    penalized = xx.sum(axis=1) + _RIDGE * np.eye(PREDICTORS)
    common = np.linalg.solve(penalized, xy.sum(axis=1)[..., None])[..., 0]
    covariance = np.einsum("fcp,fp->fc", xy, common)
    variance = np.einsum("fcpq,fp,fq->fc", xx, common, common)
    factors = np.maximum(0, (covariance + _PRIOR) / (variance + _PRIOR))
    return factors[..., None] * common[:, None, :]
