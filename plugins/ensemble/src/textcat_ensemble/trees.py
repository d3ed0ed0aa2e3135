"""Growing boosted trees with LightGBM."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from textcat_core.compute import run_chunks

BAGS = 2
"""Boosters to average. Each has one thread, since OpenMP crawls on a busy machine."""

_ROWS_TO_THIN, _TRUE_ROWS_TO_THIN = 100_000, 2000
"""With fewer of both, thinning saves little time and can cost half a point of F1."""
_ALWAYS_KEPT = 0.1
"""The first probability from which a false row escapes thinning."""
_LEAST_KEPT = 0.2
_KEPT_PER_TRUE_ROW = 10
_SETTINGS = {
    "objective": "binary",
    "min_data_in_leaf": 20,
    "min_sum_hessian_in_leaf": 2.0,
    "lambda_l2": 10.0,
    "feature_fraction": 0.4,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
    "use_missing": False,
    "enable_bundle": False,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


def grow(
    X: NDArray[np.float32],
    truth: NDArray[np.bool_],
    start: NDArray[np.float32],
    *,
    trees: int,
    leaves: int,
    rate: float,
    seed: int,
    threads: int,
    directions: Sequence[int] = (),
) -> list[str]:
    """Boosters that correct the log-odds `start`, in LightGBM's text format.

    Of many rows, each sees its own sample of the unlikely false ones, weighted to stand for all.
    `directions` has 1 for a feature that may only raise the log-odds, -1 only lower, else 0.
    """
    if truth.all() or not truth.any():
        return []
    import lightgbm

    thin = len(truth) > _ROWS_TO_THIN or truth.sum() > _TRUE_ROWS_TO_THIN
    settings = _SETTINGS | {"monotone_constraints": list(directions) or [0] * X.shape[1]}

    def boost(bag: int, _: int) -> str:
        own = {"num_leaves": leaves, "learning_rate": rate, "seed": (seed * BAGS + bag) % 2**30}
        rows, weights = _thinned(truth, start, own["seed"]) if thin else (slice(None), None)
        targets = truth[rows].astype(np.float32)
        data = lightgbm.Dataset(X[rows], targets, weight=weights, init_score=start[rows])
        booster = lightgbm.train(settings | own, data, trees, keep_training_booster=True)
        return booster.model_to_string()

    return run_chunks(boost, BAGS, size=1, threads=threads)


def _thinned(truth: NDArray[np.bool_], start: NDArray[np.float32], seed: Any) -> tuple[Any, Any]:
    least = min(_LEAST_KEPT, _KEPT_PER_TRUE_ROW * truth.mean())
    chances = np.where(truth, 1, (expit(start) / _ALWAYS_KEPT).clip(least, 1))
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(truth)) < chances)
    return rows, 1 / chances[rows]
