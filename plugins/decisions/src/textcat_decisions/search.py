"""The threshold that gives the best F1."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NEVER = 2.0
"""A threshold above every score."""


class Cut(NamedTuple):
    threshold: float
    f1: float


def best_cut(
    scores: NDArray[Any],
    is_true: NDArray[np.bool_],
    true: int,
    given: int = 0,
    right: int = 0,
    *,
    steady: bool = False,
) -> Cut:
    """The best inclusive threshold for some pairs' scores, midway between two distinct ones.

    `true` counts all true pairs; `given` pairs are predicted anyway, `right` of them rightly.
    With `steady`, it is the median of all cuts, each weighing less by a factor of e for every
    standard error that its F1 is under the best.
    """
    hits = np.sort(scores[is_true & (scores > 0)])
    none = Cut(NEVER, 2 * right / max(1, true + given))
    if not len(hits):
        return none
    # F1 only rises at a true pair, so the scores of those are the only cuts worth trying.
    cuts = np.unique(hits)[::-1]
    ordered = np.sort(scores[scores >= hits[0]])
    taken = len(ordered) - np.searchsorted(ordered, cuts)
    f1 = 2 * (right + len(hits) - np.searchsorted(hits, cuts)) / (true + given + taken)
    at = int(np.argmax(f1))
    if f1[at] <= none.f1:
        return none
    if steady and f1[at] < 1:
        weights = np.cumsum(np.exp((f1 - f1[at]) / np.sqrt(f1[at] * (1 - f1[at]) / true)))
        at = int(np.searchsorted(weights, weights[-1] / 2))
    below = np.max(scores, where=scores < cuts[at], initial=0)
    middle = np.float32((float(below) + float(cuts[at])) / 2)
    return Cut(float(middle if middle > below else cuts[at]), float(f1[at]))
