"""Every method's metrics on the same resamples of the tested documents.

A resample is a row of weights: how many times each document was drawn. Means over documents and
counts per label are then matrix products, for many resamples at once.
"""

import dataclasses
import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core import Evaluation, Prediction, Spec, registry
from textcat_experiments.significance import Values

RESAMPLES = 2000
_CELLS_AT_ONCE = 1 << 20
_CONTINGENCY = re.compile(r"(micro|macro)-(precision|recall|f1)(-doc)?")

Statistic = Callable[[Values], Values]
"""From resamples × documents weights to the metric's value in each resample."""


@dataclasses.dataclass(frozen=True, eq=False)
class Quotient:
    """One sum over documents divided by another; the last axis of each is the documents."""

    top: Values
    bottom: Values

    def __call__(self, weights: Values) -> Values:
        return ratio(self.top @ weights.T, self.bottom @ weights.T)


def resample(
    evaluations: Sequence[Evaluation], seed: int, resamples: int = RESAMPLES
) -> dict[str, Values]:
    """Methods × resamples for each metric. Each fold is resampled apart, and folds are averaged."""
    first = evaluations[0]
    metrics = {name: registry.create("metric", name) for name in first.metrics}
    sizes = first.data["test_documents"]
    values = {name: np.zeros((len(evaluations), resamples)) for name in metrics}
    rng = np.random.default_rng(seed)
    outcomes = [evaluation.outcome for evaluation in evaluations if evaluation.outcome]
    for size, *fold in zip(sizes, *(outcome.by_fold() for outcome in outcomes), strict=True):
        statistics = {
            name: _stacked([statistic(name, metric, *tested) for tested in fold])
            for name, metric in metrics.items()
        }
        for block, weights in _draw(rng, size, first.data["labels"], resamples):
            for name, of in statistics.items():
                values[name][:, block] += of(weights) / len(sizes)
    return values


def _stacked(statistics: list[Statistic]) -> Statistic:
    """One statistic with a row for each method."""
    quotients = [each for each in statistics if isinstance(each, Quotient)]
    if len(quotients) == len(statistics):  # then the weights are read once for all methods
        return Quotient(
            np.array([q.top for q in quotients]), np.array([q.bottom for q in quotients])
        )
    return lambda weights: np.array([each(weights) for each in statistics])


def statistic(
    name: str, metric: Any, truth: sparse.csr_matrix, prediction: Prediction
) -> Statistic:
    """The fastest way to resample this metric that gives the metric's own value."""
    if hasattr(metric, "per_document"):
        values = np.asarray(metric.per_document(truth, prediction), np.float64)
        return Quotient(np.nan_to_num(values), 1.0 - np.isnan(values))
    observed = metric(truth, prediction)
    if match := _CONTINGENCY.fullmatch(Spec.parse(name).name.rpartition("/")[2]):
        beta = getattr(metric, "beta", 1.0)
        of_true = {"precision": 0.0, "recall": 1.0, "f1": beta**2 / (1 + beta**2)}[match[2]]
        fast = _contingency(truth, prediction.sets, of_true, pooled=match[1] == "micro")
        if math.isclose(fast(np.ones((1, truth.shape[0])))[0], observed):
            return fast
    return _one_by_one(metric, truth, prediction, observed)


def _draw(
    rng: np.random.Generator, documents: int, labels: int, resamples: int
) -> Iterator[tuple[slice, Values]]:
    size = max(1, _CELLS_AT_ONCE // max(documents, labels))
    for start in range(0, resamples, size):
        draws = rng.integers(documents, size=(min(size, resamples - start), documents))
        counts = [np.bincount(draw, minlength=documents) for draw in draws]
        # In column order, which a product with a sparse matrix reads without a copy.
        yield slice(start, start + size), np.array(counts, dtype=np.float64, order="F")


def _contingency(
    truth: sparse.csr_matrix, sets: sparse.csr_matrix, of_true: float, *, pooled: bool
) -> Statistic:
    """Precision, recall and F all divide the right pairs by a mix of the true and the given."""
    right = truth.multiply(sets).astype(np.float64).tocsr()
    mixed = of_true * truth.astype(np.float64) + (1 - of_true) * sets.astype(np.float64)
    if pooled:
        return Quotient(np.ravel(right.sum(axis=1)), np.ravel(mixed.sum(axis=1)))
    found = np.unique(right.indices)  # any other label scores 0 in every resample
    right, mixed = right[:, found], mixed[:, found]
    return lambda weights: ratio(weights @ right, weights @ mixed).sum(axis=1) / truth.shape[1]


def _one_by_one(
    metric: Any, truth: sparse.csr_matrix, prediction: Prediction, observed: float
) -> Statistic:
    """Call the metric on each resample; without the dense scores, if it ignores them."""
    listed = prediction.shortlist
    blank = listed.with_values(np.broadcast_to(np.float32(0), listed.values.shape))
    try:
        with np.errstate(all="ignore"):
            reads_scores = metric(truth, Prediction(blank, prediction.sets)) != observed
    except Exception:  # a third party's metric may refuse blank scores in any way
        reads_scores = True

    def value(counts: Values) -> float:
        rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
        drawn = prediction.take(rows) if reads_scores else Prediction(blank, prediction.sets[rows])
        return float(metric(truth[rows], drawn))

    return lambda weights: np.array([value(counts) for counts in weights])


def ratio(top: Values, bottom: Values) -> Values:
    """`top / bottom`, where 0/0 is 0."""
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom != 0)
