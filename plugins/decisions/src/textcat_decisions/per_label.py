"""A threshold per label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat_core import Prediction, param
from textcat_core.checks import reading_state, saved_array
from textcat_core.compute import as_indicator
from textcat_decisions.fixed import as_sets, marked
from textcat_decisions.search import best_cut
from textcat_decisions.tuned import Tuned


@dataclass(kw_only=True)
class PerLabel(Tuned):
    """Each label's threshold gives that label its best F1."""

    min_examples: int = param(10, "held-out examples that a label needs for its own", min=1)

    def tune(self, prediction: Prediction, Y: Any) -> Self:
        super().tune(prediction, Y)
        listed, Y = prediction.shortlist, as_indicator(Y)
        kept, true = self.mask(prediction, np.inf), Y.getnnz(axis=0)
        given = as_sets(prediction, kept)
        counts = true, given.getnnz(axis=0), given.multiply(Y).getnnz(axis=0)
        # By label, the scores that its threshold decides on; those of true pairs are negated.
        signs = np.where(marked(prediction, Y), np.float32(-1), np.float32(1))
        signed = listed.matrix(listed.values * signs * ~kept).tocsc()
        self.thresholds = np.full(Y.shape[1], self.threshold)
        for label in np.flatnonzero(true >= self.min_examples):
            own = signed.data[signed.indptr[label] : signed.indptr[label + 1]]
            cut = best_cut(abs(own), own < 0, *(count[label] for count in counts))
            self.thresholds[label] = cut.threshold
        return self

    def use_threshold(self, threshold: float) -> None:
        super().use_threshold(threshold)
        self.thresholds[:] = threshold

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        # Labels learnt since have the last columns, and count as rare.
        new = prediction.shape[1] - len(self.thresholds)
        thresholds = np.pad(self.thresholds, (0, new), constant_values=self.threshold)
        return as_sets(prediction, self.mask(prediction, prediction.shortlist.spread(thresholds)))

    def get_state(self) -> dict[str, Any]:
        return super().get_state() | {"thresholds": self.thresholds}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        super().set_state(state, version)
        with reading_state(self, version):
            self.thresholds = saved_array(state, "thresholds", np.float64)
