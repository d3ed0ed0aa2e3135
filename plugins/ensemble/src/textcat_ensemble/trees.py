"""Boosted trees: grown by LightGBM, then kept and scored as plain arrays.

Arrays can be checked completely when a model is loaded, and predicting never imports LightGBM.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from textcat_core import DataError
from textcat_core.checks import saved_array
from textcat_core.compute import check_indices, kernel, run_chunks

BAGS = 2
"""Boosters to average. Each has one thread, since OpenMP crawls on a busy machine."""
LARGEST = 1e30
"""Sums of saved numbers below this stay finite in float32."""

_ROWS_TO_THIN = 100_000
"""With fewer, thinning saves little and costs accuracy."""
_ROWS_PER_TRUE_ONE = 50
_ALWAYS_KEPT = 0.1
"""The first probability from which a false row escapes thinning."""
_LEAST_KEPT = 0.2
_KEPT_PER_TRUE_ROW = 10
_ROWS_IN_CACHE = 512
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


@dataclass(frozen=True, eq=False)
class Forest:
    """Nodes of all trees in one list; a node's children come after it."""

    roots: NDArray[np.int32]
    features: NDArray[np.int32]
    values: NDArray[np.float64]
    """A split's threshold (at or below it goes left), or a leaf's output."""
    children: NDArray[np.int32]
    """Nodes × (left, right); 0 in a leaf."""

    @classmethod
    def parse(cls, models: Sequence[str]) -> Self:
        """The mean of some boosters, each in LightGBM's text format."""
        roots: list[int] = []
        features: list[int] = []
        values: list[float] = []
        children: list[tuple[int, int]] = []
        for model in models:
            for block in model.partition("end of trees")[0].split("\nTree=")[1:]:
                lines = (line.partition("=") for line in block.splitlines())
                tree = {key: items.split() for key, _, items in lines}
                root, splits, leaves = len(values), len(tree["threshold"]), tree["leaf_value"]
                roots.append(root)
                features += [*map(int, tree["split_feature"]), *[0] * len(leaves)]
                values += [
                    *map(float, tree["threshold"]),
                    *(float(v) / len(models) for v in leaves),
                ]
                left, right = (
                    [root + (c if c >= 0 else splits + ~c) for c in map(int, tree[side])]
                    for side in ("left_child", "right_child")  # leaf i is written ~i
                )
                children += [*zip(left, right, strict=True), *[(0, 0)] * len(leaves)]
        return cls(
            np.array(roots, dtype=np.int32),
            np.array(features, dtype=np.int32),
            np.array(values, dtype=np.float64),
            np.array(children, dtype=np.int32).reshape(-1, 2),
        )

    @classmethod
    def checked(cls, state: Mapping[str, Any], columns: int) -> Self:
        nodes = len(state["values"])
        forest = cls(
            saved_array(state, "roots", np.int32),
            saved_array(state, "features", np.int32, (nodes,)),
            saved_array(state, "values", np.float64, (nodes,), below=LARGEST),
            saved_array(state, "children", np.int32, (nodes, 2)),
        )
        check_indices(forest.roots, nodes, "The list of trees")
        check_indices(forest.features, columns, "The list of split features")
        check_indices(forest.children, nodes, "The list of child nodes")
        splits = np.flatnonzero(forest.children[:, 0])
        if (forest.children[splits] <= splits[:, None]).any():
            raise DataError("A tree has a loop.")
        return forest

    def predict(self, X: NDArray[np.float32]) -> NDArray[np.float64]:
        total = np.zeros(len(X))
        for start in range(0, len(X) if len(self.roots) else 0, _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            _add_leaves(self.roots, self.features, self.values, self.children, X[rows], total[rows])
        return total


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
    thin: bool = False,
    directions: Sequence[int] = (),
) -> list[str]:
    """Boosters that correct the log-odds `start`, in LightGBM's text format.

    With `thin`, each sees its own sample of the unlikely false rows, weighted to stand for all.
    `directions` has 1 for a feature that may only raise the log-odds, -1 only lower, else 0.
    """
    if truth.all() or not truth.any():
        return []
    import lightgbm

    settings = _SETTINGS | {"monotone_constraints": list(directions) or [0] * X.shape[1]}

    def boost(bag: int, _: int) -> str:
        own = {"num_leaves": leaves, "learning_rate": rate, "seed": (seed * BAGS + bag) % 2**30}
        rows, weights = _thinned(truth, start, own["seed"]) if thin else (slice(None), None)
        targets = truth[rows].astype(np.float32)
        data = lightgbm.Dataset(X[rows], targets, weight=weights, init_score=start[rows])
        booster = lightgbm.train(settings | own, data, trees, keep_training_booster=True)
        return booster.model_to_string()

    return run_chunks(boost, BAGS, size=1, threads=threads)


def is_worth_thinning(truth: NDArray[np.bool_], of_shortlists: bool) -> bool:
    is_lopsided = len(truth) > _ROWS_PER_TRUE_ONE * truth.sum()
    return bool(len(truth) > _ROWS_TO_THIN and (of_shortlists or is_lopsided))


def _thinned(truth: NDArray[np.bool_], start: NDArray[np.float32], seed: Any) -> tuple[Any, Any]:
    least = min(_LEAST_KEPT, _KEPT_PER_TRUE_ROW * truth.mean())
    chances = np.where(truth, 1, (expit(start) / _ALWAYS_KEPT).clip(least, 1))
    rows = np.flatnonzero(np.random.default_rng(seed).random(len(truth)) < chances)
    return rows, 1 / chances[rows]


@kernel()
def _add_leaves(roots: Any, features: Any, values: Any, children: Any, X: Any, total: Any) -> None:
    """All rows descend a tree together, one level a pass, so that no branch depends on a value."""
    nodes, descending = np.empty(len(X), np.uint32), np.empty(len(X), np.uint32)
    for root in roots:
        for start in range(len(X)):
            nodes[start], descending[start] = root, start
        count = len(X) if children[root, 0] else 0
        while count:
            kept = np.uint64(0)
            for row in descending[:count]:
                node = nodes[row]
                right = X[row, np.uint32(features[node])] > values[node]
                node = np.uint32(children[node, np.uint32(right)])
                nodes[row], descending[kept] = node, row
                kept += np.uint64(children[node, 0] != 0)
            count = int(np.int64(kept))
        for done in range(len(X)):
            total[done] += values[nodes[done]]
