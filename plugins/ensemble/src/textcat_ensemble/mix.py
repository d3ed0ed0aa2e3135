"""The `mix` combiner, which adds one member's scores to those of an otherwise unchanged model."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import ConfigError, Context, MemberScores, check_parameters, param, registry
from textcat_core.checks import reading_state


@dataclass(kw_only=True)
class Mix:
    """A weighted mean of the first member's scores and the other members' combined ones.

    It learns, and is cross-fitted, just as the others' combiner does.
    """

    others: str | None = param(None, "the combiner of all members but the first; none is average")
    weight: float = param(1.0, "of the first member, beside 1 for the others", above=0, max=1000)

    min_members: ClassVar[int] = 2
    state_version: ClassVar[int] = 1

    @property
    def fit(self) -> Callable[..., Self] | None:
        return self._fit if callable(getattr(self._others, "fit", None)) else None

    @property
    def cross_fits(self) -> int:
        return int(getattr(self._others, "cross_fits", 2))

    @property
    def takes_gaps(self) -> bool:
        return bool(getattr(self._others, "takes_gaps", False))

    def combine(self, members: MemberScores, context: Context | None = None) -> NDArray[np.float32]:
        check_parameters(self)
        others = self._others.combine(_without_first(members), context=context)
        mean = (others + self.weight * members.shortlists[0].dense) / (1 + self.weight)
        return np.minimum(mean, 1, dtype=np.float32)

    def get_state(self) -> dict[str, Any]:
        return {"version": self._others.state_version, "others": self._others.get_state()}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            own = state["others"], state["version"]
            self._others.set_state(*own)

    @functools.cached_property
    def _others(self) -> Any:
        return registry.create("combiner", self.others or "average")

    def _fit(self, members: MemberScores, Y: Any, context: Context | None = None) -> Self:
        self._others.fit(_without_first(members), Y, context=context)
        return self


def _without_first(members: MemberScores) -> MemberScores:
    if len(members.shortlists) < 2:
        raise ConfigError("mix needs two members or more: add --clf.")
    return dataclasses.replace(members, scores=members.shortlists[1:])
