"""A threshold per predicted number of labels: the future work of Lenc and Král."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Prediction, param
from textcat_core.checks import reading_state, saved_array
from textcat_core.compute import as_indicator
from textcat_decisions.evidence import fit_ridge, linear, score_profile
from textcat_decisions.fixed import as_sets, marked
from textcat_decisions.search import best_cut
from textcat_decisions.tuned import Tuned

GROUPS = 6
"""No label, 1, 2, 3, 4, and more."""
DEPTH = 6


@dataclass(kw_only=True)
class Cardinality(Tuned):
    """A regression on the best scores and the text's length predicts the number of labels."""

    min_examples: int = param(30, "held-out documents that a group needs for its own", min=1)

    def tune(self, prediction: Prediction, Y: Any) -> Self:
        super().tune(prediction, Y)
        scores, Y = prediction.shortlist.values, as_indicator(Y)
        truth, counts = (
            marked(prediction, Y),
            np.minimum(Y.getnnz(axis=1), GROUPS).astype(np.float64),
        )
        self.weights = fit_ridge(score_profile(prediction, DEPTH), counts)
        self.thresholds = np.full(GROUPS, self.threshold)
        groups, kept = self._groups(prediction), self.mask(prediction, np.inf)
        given = self.mask(prediction, self.threshold)
        # Each group's threshold is the best for the micro-F1 of all, given the other groups'.
        for group in np.flatnonzero(np.bincount(groups) >= self.min_examples):
            free = (groups == group)[:, None] & ~kept
            given &= ~free
            totals = Y.nnz, given.sum(), truth[given].sum()
            cut = best_cut(scores[free], truth[free], *totals)
            self.thresholds[group] = cut.threshold
            given |= free & (scores >= np.float32(cut.threshold))
        return self

    def use_threshold(self, threshold: float) -> None:
        super().use_threshold(threshold)
        self.thresholds[:] = threshold

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        thresholds = self.thresholds[self._groups(prediction), None]
        return as_sets(prediction, self.mask(prediction, thresholds))

    def _groups(self, prediction: Prediction) -> NDArray[np.intp]:
        counts = linear(score_profile(prediction, DEPTH), self.weights)
        return np.rint(counts).clip(0, GROUPS - 1).astype(np.intp)

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"weights": self.weights, "thresholds": self.thresholds}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        super().set_state(state, version)
        with reading_state(self, version):
            self.weights = saved_array(state, "weights", np.float64, (2 * DEPTH + 3,))
            self.thresholds = saved_array(state, "thresholds", np.float64, (GROUPS,))
