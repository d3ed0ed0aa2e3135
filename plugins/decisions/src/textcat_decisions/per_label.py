"""A threshold per label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat_core import Prediction, param
from textcat_core.checks import reading_state, saved_array
from textcat_core.compute import as_indicator
from textcat_decisions.search import best_cut
from textcat_decisions.tuned import Tuned


@dataclass(kw_only=True)
class PerLabel(Tuned):
    """Each label's threshold gives that label its best F1."""

    min_examples: int = param(10, "held-out examples that a label needs for its own", min=1)

    def tune(self, prediction: Prediction, Y: Any) -> Self:
        super().tune(prediction, Y)
        truth = as_indicator(Y).astype(bool).toarray()
        kept = self.mask(prediction, np.inf)
        self.thresholds = np.full(truth.shape[1], self.threshold)
        for label in np.flatnonzero(truth.sum(axis=0) >= self.min_examples):
            true, given = truth[:, label], kept[:, label]
            scores = prediction.scores[~given, label]
            counts = true.sum(), given.sum(), true[given].sum()
            self.thresholds[label] = best_cut(scores, true[~given], *counts).threshold
        return self

    def use_threshold(self, threshold: float) -> None:
        super().use_threshold(threshold)
        self.thresholds[:] = threshold

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        # Labels learnt since have the last columns, and count as rare.
        new = prediction.scores.shape[1] - len(self.thresholds)
        thresholds = np.pad(self.thresholds, (0, new), constant_values=self.threshold)
        return as_indicator(self.mask(prediction, thresholds))

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"thresholds": self.thresholds}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        super().set_state(state, version)
        with reading_state(self, version):
            self.thresholds = saved_array(state, "thresholds", np.float64)
