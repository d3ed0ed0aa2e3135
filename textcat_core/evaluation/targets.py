"""What a model would accept, had it been trained for another target. Only its cut-off differs."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core.contracts.abilities import CutoffFor
from textcat_core.contracts.prediction import Prediction
from textcat_core.model.guesses import with_guessed_in_review
from textcat_core.model.model import Model

TARGETS = 0.7, 0.8, 0.9, 0.95, 0.98, 0.99
_LIFTED_BY_A_LOWER_CUTOFF = None, "unsure", "misspelt"


class Retargeted(NamedTuple):
    confidence: NDArray[np.float64]
    """Of each tested document; -1 where it goes to review at any cut-off."""
    cutoff_for: CutoffFor

    @classmethod
    def of(cls, judged: Prediction, model: Model, cutoff_for: CutoffFor) -> Self:
        assert judged.confidence is not None
        assert judged.reasons is not None
        could = np.array([reason in _LIFTED_BY_A_LOWER_CUTOFF for reason in judged.reasons])
        most = with_guessed_in_review(judged.replace(accepted=could), model.data.get("guessed", ()))
        return cls(np.where(np.asarray(most.accepted), judged.confidence, -1), cutoff_for)

    def accepted(self, target: float) -> NDArray[np.bool_]:
        cutoff = self.cutoff_for(target)
        return self.confidence >= (np.inf if cutoff is None else cutoff)
