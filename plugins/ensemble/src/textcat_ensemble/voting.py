"""Lenc and Král's two combinations that learn no weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import (
    ConfigError,
    Context,
    DataError,
    MemberScores,
    Prediction,
    Shortlist,
    check_parameters,
    param,
    registry,
)
from textcat_core.checks import reading_state


class TableCombiner:
    """Has one way to combine, on shortlists, for both of the methods that the core may ask."""

    def combined(self, members: MemberScores, context: Context) -> Shortlist:
        raise NotImplementedError

    def combine(self, members: MemberScores, context: Context | None = None) -> NDArray[np.float32]:
        return self.combined(members, context or Context()).dense

    def top_scores(self, members: MemberScores, k: int, context: Context | None = None) -> Any:
        return self.combined(members, context or Context()).matrix()


@dataclass(kw_only=True)
class Average(TableCombiner):
    weights: tuple[float, ...] | None = param(
        None, "a weight for each member, such as 2x1x1; none weighs them alike", above=0, max=1000
    )

    def combined(self, members: MemberScores, context: Context) -> Shortlist:
        check_parameters(self)
        lists = Shortlist.aligned(members.shortlists)
        weights = np.ones(len(lists)) if self.weights is None else np.ravel(self.weights)
        if len(weights) != len(lists):
            raise ConfigError(f"average has {len(weights)} weight(s) for {len(lists)} members.")
        total = np.zeros(lists[0].values.shape, dtype=np.float32)
        for weight, own in zip(weights, lists, strict=True):
            total += own.values if weight == 1 else np.float32(weight) * own.values
        return lists[0].with_values(np.minimum(total / np.float32(weights.sum()), 1))


@dataclass(kw_only=True)
class Majority(TableCombiner):
    min_members: ClassVar[int] = 3
    default_decision: ClassVar[str] = "threshold:at=0.5"
    state_version: ClassVar[int] = 1

    def fit(self, members: MemberScores, Y: Any, context: Context | None = None) -> Self:
        if len(members.shortlists) < self.min_members:
            raise ConfigError(f"majority needs {self.min_members} members or more: add --clf.")
        self.decisions = [_decision().tune(Prediction(scores), Y) for scores in members.shortlists]
        return self

    def combined(self, members: MemberScores, context: Context) -> Shortlist:
        check_member_count(members, len(self.decisions))
        pairs = zip(self.decisions, members.shortlists, strict=True)
        votes = sum(decision.decide(Prediction(scores)) for decision, scores in pairs)
        listed = Shortlist.of(votes)
        return listed.with_values(listed.values / np.float32(len(self.decisions)))

    def get_state(self) -> dict[str, Any]:
        return {
            "decisions": [
                {"version": decision.state_version, "state": decision.get_state()}
                for decision in self.decisions
            ]
        }

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            if len(state["decisions"]) < self.min_members:
                raise DataError(f"It has fewer than {self.min_members} thresholds.")
            self.decisions = []
            for saved in state["decisions"]:
                self.decisions.append(_decision())
                self.decisions[-1].set_state(saved["state"], saved["version"])


def check_member_count(members: MemberScores, fitted: int) -> None:
    if len(members.shortlists) != fitted:
        raise DataError(
            f"The combiner was fitted on {fitted} members; got {len(members.shortlists)}."
        )


def _decision() -> Any:
    # A pure threshold, as in the paper: a forced top label would be a vote without belief.
    return registry.create("decision", "tuned:keep-top=false")
