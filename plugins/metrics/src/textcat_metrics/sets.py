"""Metrics that read label sets."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from textcat_core import DataError, Prediction, check_parameters, param
from textcat_metrics.base import MeanOverDocuments, Values, checked, ratio

BY_LABEL, BY_DOCUMENT = 0, 1


class Counts(NamedTuple):
    right: Values
    predicted: Values
    true: Values

    @property
    def wrong(self) -> Values:
        return self.predicted + self.true - 2 * self.right


def count(truth: Any, prediction: Prediction, axis: int | None) -> Counts:
    if prediction.sets is None:
        raise DataError("This metric reads label sets, and the prediction has none.")
    truth = checked(truth, prediction)
    matrices = truth.multiply(prediction.sets), prediction.sets, truth
    return Counts(*(np.ravel(matrix.astype(np.float64).sum(axis=axis)) for matrix in matrices))


@dataclass(kw_only=True)
class HammingLoss(MeanOverDocuments):
    """Equation 11."""

    higher_is_better: ClassVar[bool] = False

    def per_document(self, truth: Any, prediction: Prediction) -> Values:
        return ratio(count(truth, prediction, BY_DOCUMENT).wrong, prediction.shape[1])


@dataclass(kw_only=True)
class ExactMatch(MeanOverDocuments):
    """Equation 13."""

    def per_document(self, truth: Any, prediction: Prediction) -> Values:
        return (count(truth, prediction, BY_DOCUMENT).wrong == 0).astype(np.float64)


class Contingency:
    """Equations 15 to 32. Pooled counts are the same by label and by document (33 and 34)."""

    higher_is_better: ClassVar[bool] = True
    axis: ClassVar[int | None] = None

    def of(self, counts: Counts) -> Values:
        raise NotImplementedError

    def __call__(self, truth: Any, prediction: Prediction) -> float:
        values = self.of(count(truth, prediction, self.axis))
        return float(ratio(values.sum(), values.size))


class ByLabel(Contingency):
    axis = BY_LABEL


class ByDocument(Contingency):
    axis = BY_DOCUMENT

    def per_document(self, truth: Any, prediction: Prediction) -> Values:
        return self.of(count(truth, prediction, BY_DOCUMENT))


@dataclass(kw_only=True)
class MicroPrecision(Contingency):
    def of(self, counts: Counts) -> Values:
        return ratio(counts.right, counts.predicted)


@dataclass(kw_only=True)
class MicroRecall(Contingency):
    def of(self, counts: Counts) -> Values:
        return ratio(counts.right, counts.true)


@dataclass(kw_only=True)
class MicroF1(Contingency):
    beta: float = param(1.0, "how many times recall matters more than precision", min=0, max=1e6)

    def of(self, counts: Counts) -> Values:
        check_parameters(self)
        weight = self.beta**2
        return ratio((1 + weight) * counts.right, weight * counts.true + counts.predicted)


class MacroPrecision(ByLabel, MicroPrecision): ...


class MacroRecall(ByLabel, MicroRecall): ...


class MacroF1(ByLabel, MicroF1): ...


class MacroPrecisionDoc(ByDocument, MicroPrecision): ...


class MacroRecallDoc(ByDocument, MicroRecall): ...


class MacroF1Doc(ByDocument, MicroF1): ...
