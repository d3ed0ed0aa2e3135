"""Decisions that learn nothing. None of ours ever gives a label that was scored 0."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Prediction, check_parameters, param
from textcat_core.compute import as_indicator

Mask = NDArray[np.bool_]
"""A table over the places of a prediction's shortlist."""


def at_least(prediction: Prediction, threshold: Any) -> Mask:
    # In float32, so that a score of 0.7 meets a threshold of 0.7.
    scores = prediction.shortlist.values
    return (scores >= np.asarray(threshold, np.float32)) & (scores > 0)


def best(prediction: Prediction, counts: Any) -> Mask:
    """Each document's `counts` best labels."""
    scores, places = prediction.shortlist.values, prediction.top_places(np.max(counts, initial=0))
    wanted = np.arange(places.shape[1]) < np.reshape(counts, (-1, 1))
    mask = np.zeros(scores.shape, dtype=bool)
    np.put_along_axis(mask, places, wanted, axis=1)
    return mask & (scores > 0)


def marked(prediction: Prediction, sets: sparse.csr_matrix) -> Mask:
    return prediction.shortlist.pick(sets.astype(bool))


def as_sets(prediction: Prediction, mask: Mask) -> sparse.csr_matrix:
    return as_indicator(prediction.shortlist.matrix(mask))


@dataclass(kw_only=True)
class Threshold:
    at: float = param(0.5, "the lowest score that gives a label", min=0, max=1)

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        check_parameters(self)
        return as_sets(prediction, at_least(prediction, self.at))


@dataclass(kw_only=True)
class Top:
    k: int = param(1, "labels per document", min=1, max=100_000)

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        check_parameters(self)
        return as_sets(prediction, best(prediction, self.k))


@dataclass(kw_only=True)
class Oracle:
    """The first paper's "perfect thresholding"."""

    reads_truth: ClassVar[bool] = True

    def decide(self, prediction: Prediction, truth: Any) -> sparse.csr_matrix:
        return as_sets(prediction, best(prediction, np.diff(as_indicator(truth).indptr)))
