"""Boosted trees, kept and scored as plain arrays.

Arrays can be checked completely when a model is loaded, and predicting never imports LightGBM.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError
from textcat_core.checks import saved_array
from textcat_core.compute import check_indices, kernel, lean_kernel

LARGEST = 1e30
"""Sums of saved numbers below this stay finite in float32."""

_ROWS_IN_CACHE = 128
_ROOT = 1


class _Splits(NamedTuple):
    """Every split, each after those below it. Each writes its subtree's outputs to a slot.

    A child's output is its slot plus its constant: a leaf reads slot 0, which stays zero, and a
    split has the constant 0.
    """

    features: NDArray[np.uint32]
    thresholds: NDArray[np.float32]
    slots: NDArray[np.uint32]
    child_slots: NDArray[np.uint32]
    child_constants: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Forest:
    """Nodes of all trees in one list, tree after tree; a node's children come after it."""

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
        trees = np.searchsorted(forest.roots, np.arange(nodes), "right")
        in_order = trees.all() and (np.diff(forest.roots) > 0).all()
        if not in_order or (trees[forest.children[splits]] != trees[splits, None]).any():
            raise DataError("Its trees overlap.")
        return forest

    def predict(self, X: NDArray[np.float32]) -> NDArray[np.float64]:
        """The sum of the trees' outputs for each row."""
        single_leaves = self.roots[self.children[self.roots, 0] == 0]
        total = np.full(len(X), self.values[single_leaves].sum())
        if len((splits := self._splits).slots):
            outputs = np.zeros((splits.slots.max() + 1, _ROWS_IN_CACHE), np.float32)
            _add_blocks(splits, np.ascontiguousarray(X, np.float32), outputs, total)
        return total

    @functools.cached_property
    def _splits(self) -> _Splits:
        is_split, nodes = self.children[:, 0] > 0, np.arange(len(self.values))
        roots = self.roots[np.searchsorted(self.roots, nodes, "right") - 1]
        slots = np.where(is_split, nodes - roots + _ROOT, 0).astype(np.uint32)
        values, order = self.values.astype(np.float32), nodes[is_split][::-1]
        # A float32 is above a threshold exactly when it is above the threshold rounded down.
        thresholds = np.where(values > self.values, np.nextafter(values, -np.inf), values)
        children, constants = self.children[order], np.where(is_split, 0, values)
        own = self.features[order].astype(np.uint32), thresholds[order], slots[order]
        return _Splits(*own, slots[children], constants[children])


@kernel()
def _add_blocks(splits: _Splits, X: Any, outputs: Any, total: Any) -> None:
    columns = np.empty((X.shape[1], _ROWS_IN_CACHE), np.float32)
    for start in range(0, len(X), _ROWS_IN_CACHE):
        stop = min(start + _ROWS_IN_CACHE, len(X))
        for row in range(start, stop):
            for feature in range(X.shape[1]):
                columns[feature, row - start] = X[row, feature]
        _add_trees(splits, columns, outputs, total[start:stop])


@lean_kernel()
def _add_trees(splits: _Splits, columns: Any, outputs: Any, total: Any) -> None:
    """Every split judges every row: in vector registers, that beats following each row's path."""
    features, thresholds, slots, child_slots, child_constants = splits
    rows = np.uint64(len(total))
    for split in range(len(slots)):
        feature, threshold, slot = features[split], thresholds[split], slots[split]
        left, right = child_slots[split, 0], child_slots[split, 1]
        left_constant, right_constant = child_constants[split, 0], child_constants[split, 1]
        for row in range(rows):
            below, above = outputs[left, row] + left_constant, outputs[right, row] + right_constant
            outputs[slot, row] = above if columns[feature, row] > threshold else below
        if slot == _ROOT:
            for row in range(rows):
                total[row] += outputs[_ROOT, row]
