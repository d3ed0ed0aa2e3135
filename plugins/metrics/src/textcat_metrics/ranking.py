"""Metrics that read scores and ranks. They leave out documents with no true label."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from textcat_core import Prediction, check_parameters, param
from textcat_metrics.base import MeanOverDocuments, Values, checked, ratio

_CELLS_AT_ONCE = 1 << 22


class TrueLabels:
    """Every true (document, label) pair, by document and then from the best rank down."""

    def __init__(self, truth: sparse.csr_matrix, prediction: Prediction) -> None:
        self.listed = prediction.shortlist
        self.counts = np.diff(truth.indptr)
        self.rows = np.repeat(np.arange(truth.shape[0]), self.counts)
        ranks = prediction.ranks_at(self.rows, truth.indices)
        order = np.lexsort((ranks, self.rows))
        self.ranks, self.columns = ranks[order], truth.indices[order]
        self.scores = self.listed.at(self.rows, self.columns)
        self.places = np.arange(truth.nnz) - truth.indptr[self.rows] + 1
        """1 for a document's best true label, 2 for its next, and so on."""

    def total(self, values: Any) -> Values:
        """The sum of the pairs' values in each document."""
        return np.bincount(self.rows, values, len(self.counts)).astype(np.float64)

    def found(self, depth: Any) -> Any:
        """Whether each pair is within the top `depth`; a label scored 0 never is."""
        return (self.ranks <= depth) & (self.scores > 0)


class RankingMetric(MeanOverDocuments):
    def of(self, true: TrueLabels) -> Values:
        raise NotImplementedError

    def per_document(self, truth: Any, prediction: Prediction) -> Values:
        check_parameters(self)
        true = TrueLabels(checked(truth, prediction), prediction)
        return np.where(true.counts > 0, self.of(true), np.nan)


@dataclass(kw_only=True)
class OneError(RankingMetric):
    """Equation 1. A document with no label scored above 0 has no top label, which is an error."""

    higher_is_better: ClassVar[bool] = False

    def of(self, true: TrueLabels) -> Values:
        return 1 - true.total(true.found(1))


@dataclass(kw_only=True)
class Coverage(RankingMetric):
    """Equation 3."""

    higher_is_better: ClassVar[bool] = False

    def of(self, true: TrueLabels) -> Values:
        return true.total((true.ranks - 1) * (true.places == true.counts[true.rows]))


@dataclass(kw_only=True)
class RankingLoss(RankingMetric):
    """Equation 5: a tie counts as an error."""

    higher_is_better: ClassVar[bool] = False

    def of(self, true: TrueLabels) -> Values:
        false, scored = true.listed.labels - true.counts.astype(np.int64), true.scores > 0
        rows, scores = true.rows[scored], true.scores[scored]
        false_scores = true.listed.values.copy()
        false_scores[rows, true.listed.places(rows, true.columns[scored])] = 0
        beaten = np.zeros(len(rows))
        for start in range(0, len(rows), size := max(1, _CELLS_AT_ONCE // false_scores.shape[1])):
            part = slice(start, start + size)
            beaten[part] = (false_scores[rows[part]] >= scores[part, None]).sum(axis=1)
        errors = false[true.rows]
        errors[scored] = beaten
        return ratio(true.total(errors), true.counts * false)


@dataclass(kw_only=True)
class AveragePrecision(RankingMetric):
    """The prose around equation 7: a true label scored 0 adds nothing."""

    def of(self, true: TrueLabels) -> Values:
        return ratio(true.total(true.places / true.ranks * (true.scores > 0)), true.counts)


@dataclass(kw_only=True)
class RPrecision(RankingMetric):
    """Equation 9: labels scored 0 are left out of the top |C|."""

    def of(self, true: TrueLabels) -> Values:
        size = np.minimum(true.counts, np.count_nonzero(true.listed.values, axis=1))
        return ratio(true.total(true.found(true.counts[true.rows])), size)


@dataclass(kw_only=True)
class AtK(RankingMetric):
    k: int = param(5, "how many top labels count", min=1, max=100_000)


class PrecisionAtK(AtK):
    def of(self, true: TrueLabels) -> Values:
        return true.total(true.found(self.k)) / self.k


class RecallAtK(AtK):
    def of(self, true: TrueLabels) -> Values:
        return ratio(true.total(true.found(self.k)), true.counts)


class NdcgAtK(AtK):
    def of(self, true: TrueLabels) -> Values:
        gain = true.total(true.found(self.k) / np.log2(true.ranks + 1.0))
        return ratio(gain, true.total((true.places <= self.k) / np.log2(true.places + 1.0)))
