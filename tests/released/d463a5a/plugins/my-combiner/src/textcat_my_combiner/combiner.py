from dataclasses import dataclass

import numpy as np
from textcat_core import Context, MemberScores, check_parameters, param


@dataclass(kw_only=True)
class MyCombinerCombiner:
    """The power mean of the members' scores."""

    power: float = param(2.0, "1 is the average; higher leans to the surest member", above=0)

    def combine(self, members: MemberScores, context: Context | None = None) -> np.ndarray:
        """Documents by labels, from 0 to 1, like each array in `members.scores`."""
        check_parameters(self)
        powers = np.array(members.scores, dtype=np.float64) ** self.power
        return (powers.mean(axis=0) ** (1 / self.power)).astype(np.float32)
