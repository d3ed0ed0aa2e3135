"""From any model's scores to the log-odds that a document was given a label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

from textcat_core import Shortlist
from textcat_core.regression import fit_logistic

Floats = NDArray[np.float32]

_BINS = 2000
_EDGE = 1e-6
_COOCCURRENCE = 0.25
_PULL = 0.5
"""The penalty towards slope 1 and shift 0, which a fit on few documents needs."""
_LEAST_SLOPE = 0.02
"""Scores that say nothing keep their order, but make no label look wrong."""


def label_odds(
    combined: Shortlist, others: Sequence[Shortlist], Y: sparse.csr_matrix, rows: NDArray[np.intp]
) -> Shortlist:
    """Calibrated log-odds of the combined scores, averaged with those of the `others`.

    The others order unlikely labels better. Every given label has a place in the result.
    """
    lists = [combined, *others]
    if combined.is_cut:
        lists = Shortlist.aligned([*lists, Shortlist.of(Y)])[:-1]
    odds: Any
    odds, *rest = (_calibrated(scores, Y, rows) for scores in lists)
    if rest:
        odds = (odds + sum(rest[1:], rest[0]) / len(rest)) / 2
    if not combined.is_cut and combined.labels <= len(rows):
        odds += np.float32(_COOCCURRENCE) * (_calibrated(_by_cooccurrence(odds), Y, rows) - odds)
    return lists[0].with_values(odds)


def _by_cooccurrence(odds: Floats) -> Shortlist:
    """Score each label by how often it is likely together with the document's likely labels."""
    shares = expit(odds) + np.float32(_EDGE**2)
    shares /= shares.sum(axis=1, keepdims=True)
    together = shares.T @ shares
    return Shortlist.of(shares @ (together / together.sum(axis=1, keepdims=True)))


def mean_of(members: Sequence[Shortlist]) -> Shortlist:
    first, count = members[0], np.float32(len(members))
    if not first.is_cut:
        return first.with_values(sum((each.values for each in members[1:]), first.values) / count)
    return Shortlist.of(sum(each.matrix() for each in members) / count, first.values.shape[1])


def _calibrated(scores: Shortlist, Y: sparse.csr_matrix, rows: NDArray[np.intp]) -> Floats:
    """Platt scaling, fitted on `rows`. Pairs are counted in bins, so the fit's size is fixed."""
    x = logit(scores.values.clip(_EDGE, 1 - _EDGE))
    seen, reach = x[rows], 1 - float(logit(_EDGE))
    pairs, edges = np.histogram(seen, _BINS, (-reach, reach))
    pairs[np.searchsorted(edges, 1 - reach) - 1] += len(rows) * (scores.labels - x.shape[1])
    given, _ = np.histogram(seen[scores[rows].pick(Y[rows].astype(bool))], _BINS, (-reach, reach))
    centres = (edges[1:] + edges[:-1]).astype(np.float64) / 2

    X, shares = np.column_stack([centres, np.ones(_BINS)]), given / np.maximum(pairs, 1)
    slope, shift = fit_logistic(
        X, shares, counts=pairs, penalty=_PULL, prior=(1, 0), lowest=(_LEAST_SLOPE, -np.inf)
    )
    return x * np.float32(slope) + np.float32(shift)
