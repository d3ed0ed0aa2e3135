"""Precision and nDCG that count a rare label for more (Jain, Prabhu and Varma, 2016)."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from textcat_core import Prediction, check_parameters, param
from textcat_metrics.base import Values, checked, ratio
from textcat_metrics.ranking import TrueLabels


@dataclass(kw_only=True)
class PropensityScoredPrecision:
    """The top k labels' summed weights, over those of the best ranking there could be."""

    k: int = param(5, "how many top labels count", min=1, max=100_000)
    a: float = param(0.55, "how steeply the weight falls with frequency", min=0, max=10)
    b: float = param(1.5, "added to each frequency", above=0, max=1e6)

    higher_is_better: ClassVar[bool] = True

    def discount(self, ranks: Any) -> Values:
        return np.ones(len(ranks))

    def __call__(self, truth: Any, prediction: Prediction) -> float:
        check_parameters(self)
        truth = checked(truth, prediction)
        true = TrueLabels(truth, prediction)
        # Outside a pipeline nothing was trained, and the tested documents give the frequencies.
        counts = prediction.label_frequencies
        counts = truth.getnnz(axis=0) if counts is None else counts
        documents = max(math.e, prediction.trained_on or truth.shape[0])
        rarity = ((self.b + 1) / (counts[true.columns] + self.b)) ** self.a
        weights = 1 + (np.log(documents) - 1) * rarity
        possible = (true.places <= self.k) * self.discount(true.places)
        gain = true.total(weights * true.found(self.k) * self.discount(true.ranks))
        best = true.total(weights[np.lexsort((-weights, true.rows))] * possible)
        scale = self.scale(true.total(possible))
        return float(ratio(ratio(gain, scale).sum(), ratio(best, scale).sum()))

    def scale(self, unweighted_best: Values) -> Any:
        return 1.0


class PropensityScoredNdcg(PropensityScoredPrecision):
    def discount(self, ranks: Any) -> Values:
        return 1 / np.log2(ranks + 1.0)

    def scale(self, unweighted_best: Values) -> Any:
        return unweighted_best
