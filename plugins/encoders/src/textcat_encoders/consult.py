"""The `consult` combiner, for a last member that has held-out scores for only some documents."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from textcat_core import (
    Context,
    DataError,
    MemberScores,
    check_parameters,
    cross_fit,
    param,
    registry,
)
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import as_indicator
from textcat_core.regression import fit_logistic

Floats = NDArray[np.float32]

_START = 0.8, 0.2, 0.0, 0.0
"""The weights of `first`'s log-odds, of the last member's, of its highest, and a bias."""
_RIDGE = 100.0, 100.0, 100.0, 10.0
"""Penalties that hold the weights near `_START`, since few documents fit them."""
_LOWEST = 0.05, 0.0, -np.inf, -np.inf
_EDGE = 1e-5
_LEAST_SCORE = 1e-3


@dataclass(kw_only=True)
class Consult:
    """Moves `first`'s log-odds toward the last member's, as far as that helped where it scored."""

    first: str = param("rank", "the combiner of all members but the last")

    min_members: ClassVar[int] = 2
    takes_gaps: ClassVar[bool] = True
    state_version: ClassVar[int] = 1

    def fit(self, members: MemberScores, Y: Any, context: Context | None = None) -> Self:
        check_parameters(self)
        context, (others, last) = context or Context(), _split_last(members)
        Y, scored = as_indicator(Y, rows=len(last)), last.any(axis=1)
        groups: Any = np.arange(len(last)) if context.groups is None else context.groups
        if scored.mean() > 0.5:  # the first combiner needs documents too
            scored &= np.isin(groups, np.unique(groups)[3::4])

        context = dataclasses.replace(context, groups=groups)
        self._first, self._weights = registry.create("combiner", self.first), np.array(_START)
        if hasattr(self._first, "fit"):
            self._first.fit(others, Y, context=context)
        if len(rows := np.flatnonzero(scored)):
            split = np.flatnonzero(~scored), rows
            first = cross_fit(self.first, others, Y, [split], context).dense
            counts = np.maximum(first, last[rows]) > _LEAST_SCORE
            X = np.array(
                [np.broadcast_to(x, counts.shape)[counts] for x in _terms(first, last[rows])]
            )
            truth = Y[rows].toarray()[counts]
            self._weights = fit_logistic(X.T, truth, penalty=_RIDGE, prior=_START, lowest=_LOWEST)
        return self

    def combine(self, members: MemberScores, context: Context | None = None) -> Floats:
        check_fitted(self, "_weights")
        others, last = _split_last(members)
        first = self._first.combine(others, context=context)
        terms = zip(self._weights.tolist(), _terms(first, last), strict=True)
        joined = expit(sum(weight * term for weight, term in terms)) * (first > 0)
        return np.where(last > 0, joined, first).astype(np.float32)

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_weights")
        if not hasattr(self._first, "fit"):
            return {"weights": self._weights}
        first = {"version": self._first.state_version, "state": self._first.get_state()}
        return {"weights": self._weights, "first": first}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._first = registry.create("combiner", self.first)
            if hasattr(self._first, "fit"):
                self._first.set_state(state["first"]["state"], state["first"]["version"])
            self._weights = saved_array(state, "weights", np.float64, (len(_START),), below=1e6)


def _split_last(members: MemberScores) -> tuple[MemberScores, Floats]:
    if len(members.shortlists) < 2:
        raise DataError("consult needs two members or more.")
    *others, last = members.shortlists
    return dataclasses.replace(members, scores=others), last.dense


def _terms(first: Floats, last: Floats) -> list[Any]:
    one, two = (logit(scores.clip(_EDGE, 1 - _EDGE)) for scores in (first, last))
    return [one, two, two.max(axis=1, keepdims=True), np.float32(1)]
