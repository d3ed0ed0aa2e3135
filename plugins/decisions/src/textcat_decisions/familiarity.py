"""Whether a document is like the training ones, and so on a topic that some label covers.

A combiner learns to pick the best label on offer, however poor. So this reads the members' own best
scores: an SVM's margin, the cosine to the nearest document, an encoder's estimate. Held-out
documents show what those are on a known topic. With their true labels struck out, they show what
is left for a topic that the code list lacks. A regression between the two weighs the members.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Shortlist
from textcat_core.checks import saved_array
from textcat_core.regression import fit_logistic
from textcat_decisions.evidence import Floats, linear
from textcat_decisions.promise import Mask

RIGHT_ANSWERS_LOST = 0.05
MOST_UNFAMILIAR = 0.1
"""Of the held-out documents: the cut is as high as both of these allow."""
_HIGHEST_CUT = -1.0
"""Where all documents score alike, none has to be turned away."""
_WIDEST_GAP = 5
"""The unit of familiarity is its standard deviation, but no less than this part of the way from
known topics to unknown ones."""
_WORDING = 4.0
"""The units that a text loses if none of its wording is known."""
_PENALTY = 0.1
"""For each document. Members agree much, and even weights serve real unknown topics best."""


@dataclass(frozen=True, eq=False)
class Familiarity:
    members: NDArray[np.int64]
    """Those whose best scores are read."""
    weights: Floats
    cut: float
    share: float
    """Of the held-out documents, those that were unfamiliar."""

    @classmethod
    def fit(
        cls,
        scores: Sequence[Shortlist],
        Y: sparse.csr_matrix,
        shortfall: Floats,
        right: Mask,
        known: Mask,
        needs_topic: Mask,
    ) -> tuple[Self, Mask]:
        """The test, and the held-out documents that pass it. Only `known` ones have scores."""
        examples = known & (Y.getnnz(axis=1) > 0)
        members, weights, cut = np.empty(0, np.int64), np.zeros(1), _HIGHEST_CUT
        if examples.any():
            members = _telling(scores, examples)
            others = (np.where(scores[m].pick(Y), 0, scores[m].values) for m in map(int, members))
            unknown = _columns([each.max(axis=1) for each in others], len(known))
            weights = _weights(_best(scores, members)[examples], unknown[examples])
        values = cls(members, weights, cut, 0.0)._values(scores, shortfall, needs_topic)
        for some, share in (known & right, RIGHT_ANSWERS_LOST), (known, MOST_UNFAMILIAR):
            if some.any():
                cut = min(cut, float(np.quantile(values[some], share, method="lower")))
        passes = known & (values >= cut)
        return cls(members, weights, cut, float(np.mean(~passes))), passes

    @classmethod
    def of_wording_alone(cls) -> Self:
        """As state version 2 had it: any shortfall is too much, and 3% have one."""
        return cls(np.empty(0, np.int64), np.zeros(1), 0.0, 0.03)

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        members = saved_array(state, "members", np.int64)
        weights = saved_array(state, "weights", np.float64, (len(members) + 1,))
        return cls(members, weights, float(state["cut"]), float(state["share"]))

    def holds(self, scores: Sequence[Shortlist], shortfall: Floats, needs_topic: Mask) -> Mask:
        return self._values(scores, shortfall, needs_topic) >= self.cut

    def _values(self, scores: Sequence[Shortlist], shortfall: Floats, needs_topic: Mask) -> Floats:
        """Scores above the usual do not make up for strange wording."""
        topic = linear(_best(scores, self.members), self.weights).clip(max=0)
        return topic * needs_topic - _WORDING * shortfall


def _best(scores: Sequence[Shortlist], members: NDArray[np.int64]) -> Floats:
    return _columns(
        [scores[member].values.max(axis=1) for member in map(int, members)], len(scores[0])
    )


def _columns(columns: Sequence[NDArray[np.floating]], rows: int) -> Floats:
    return np.column_stack([np.empty((rows, 0)), *columns])


def _telling(scores: Sequence[Shortlist], examples: Mask) -> NDArray[np.int64]:
    """The members that scored most documents, which a slow one has not.

    Those whose scores are shares of 1, as votes are, count only for want of others: a label that
    is really missing leaves its share to the rest, and one that is struck out does not.
    """
    totals = np.array([np.median(each.values.sum(axis=1)[examples]) for each in scores])
    absolute = (totals > 0) & ~np.isclose(totals, 1, atol=1e-3)
    return np.flatnonzero(absolute if absolute.any() else totals > 0).astype(np.int64)


def _weights(known: Floats, unknown: Floats) -> Floats:
    """For `linear`, which then gives known topics a mean of 0. No high score counts against one."""
    both = np.vstack([known, unknown])
    spread = both.std(axis=0).clip(min=1e-6)
    X = np.column_stack([(both - both.mean(axis=0)) / spread, np.ones(len(both))])
    penalty = np.append(np.full(len(spread), _PENALTY * len(known)), 0.1)
    lowest = np.append(np.zeros(len(spread)), -np.inf)
    fitted = fit_logistic(X, np.arange(len(both)) < len(known), penalty=penalty, lowest=lowest)
    weights = fitted[:-1] / spread
    usual, lacking = ((each * weights).sum(axis=1) for each in (known, unknown))
    unit = max(usual.std(), (usual.mean() - lacking.mean()) / _WIDEST_GAP, 1e-6)
    return np.append(weights, -usual.mean()) / unit
