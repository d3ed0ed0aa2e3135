"""What the tested documents show beyond the metrics: counts by label, document and threshold."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textcat_core import Evaluation

MOST_LABELS = 2000
THRESHOLDS = 80

Values = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Counts:
    """True, given and rightly given labels: per label, per document or per threshold."""

    true: Values
    given: Values
    right: Values

    @property
    def precision(self) -> Values:
        return self.right / np.maximum(self.given, 1)

    @property
    def recall(self) -> Values:
        return self.right / np.maximum(self.true, 1)

    @property
    def f1(self) -> Values:
        return 2 * self.right / np.maximum(self.true + self.given, 1)


def count(result: Evaluation, axis: int | None) -> Counts:
    assert result.outcome
    truth, sets = result.outcome.truth, result.outcome.prediction.sets
    matrices = truth, sets, truth.multiply(sets)
    return Counts(*(np.ravel(matrix.astype(np.float64).sum(axis=axis)) for matrix in matrices))


def by_threshold(result: Evaluation) -> tuple[Values, Counts]:
    """Ascending thresholds, with the pooled counts when every score at or above one is given."""
    assert result.outcome
    truth, listed = result.outcome.truth, result.outcome.prediction.shortlist
    scores, hits = listed.values, np.sort(listed.at(*truth.nonzero()))
    hits = hits[hits > 0]
    # Even steps in recall, so the curve is smooth whatever the scale of the scores.
    cuts = np.unique(hits[np.linspace(0, len(hits) - 1, min(len(hits), THRESHOLDS)).astype(int)])
    ordered = np.sort(scores[scores >= cuts.min(initial=np.inf)])
    given, right = (len(part) - np.searchsorted(part, cuts) for part in (ordered, hits))
    true = np.full(len(cuts), truth.nnz)
    return cuts.astype(np.float64), Counts(*(c.astype(np.float64) for c in (true, given, right)))
