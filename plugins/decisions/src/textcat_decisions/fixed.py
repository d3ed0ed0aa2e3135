"""Decisions that learn nothing. None of ours ever gives a label that was scored 0."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Prediction, check_parameters, param
from textcat_core.compute import as_indicator

Mask = NDArray[np.bool_]


def at_least(prediction: Prediction, threshold: Any) -> Mask:
    # In float32, so that a score of 0.7 meets a threshold of 0.7.
    return (prediction.scores >= np.asarray(threshold, np.float32)) & (prediction.scores > 0)


def best(prediction: Prediction, counts: Any) -> Mask:
    """Each document's `counts` best labels."""
    columns = prediction.top(int(np.max(counts, initial=0)))
    wanted = np.arange(columns.shape[1]) < np.reshape(counts, (-1, 1))
    mask = np.zeros(prediction.scores.shape, dtype=bool)
    np.put_along_axis(mask, columns, wanted, axis=1)
    return mask & (prediction.scores > 0)


@dataclass(kw_only=True)
class Threshold:
    at: float = param(0.5, "the lowest score that gives a label", min=0, max=1)

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        check_parameters(self)
        return as_indicator(at_least(prediction, self.at))


@dataclass(kw_only=True)
class Top:
    k: int = param(1, "labels per document", min=1, max=100_000)

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        check_parameters(self)
        return as_indicator(best(prediction, self.k))


@dataclass(kw_only=True)
class Oracle:
    """The first paper's "perfect thresholding"."""

    reads_truth: ClassVar[bool] = True

    def decide(self, prediction: Prediction, truth: Any) -> sparse.csr_matrix:
        return as_indicator(best(prediction, np.diff(as_indicator(truth).indptr)))
