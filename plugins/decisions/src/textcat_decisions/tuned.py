"""One threshold for all labels, tuned for micro-F1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from textcat_core import Context, DataError, Prediction, check_parameters, param
from textcat_core.checks import reading_state
from textcat_core.compute import as_indicator
from textcat_decisions.fixed import Mask, at_least, best
from textcat_decisions.search import best_cut


@dataclass(kw_only=True)
class Tuned:
    keep_top: bool | None = param(None, "always give the best label; none learns whether to")

    state_version: ClassVar[int] = 1

    def fit(self, prediction: Prediction, Y: Any, context: Context | None = None) -> Self:
        check_parameters(self)
        scores = prediction.scores
        truth = as_indicator(Y, rows=len(scores)).astype(bool).toarray()
        true = int(truth.sum())
        cuts = {}
        if self.keep_top is not False:
            top = best(prediction, 1)
            rest = np.where(top, np.float32(0), scores)
            cuts[True] = best_cut(rest, truth, true, int(top.sum()), int(truth[top].sum()))
        if not self.keep_top:
            cuts[False] = best_cut(scores, truth, true)
        # On a tie the top label is kept: an answer is of more use than none.
        self.keeps_top = max(cuts, key=lambda keeps: cuts[keeps].f1)
        self.threshold = cuts[self.keeps_top].threshold
        return self

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        return as_indicator(self.mask(prediction, self.threshold))

    def mask(self, prediction: Prediction, threshold: Any) -> Mask:
        mask = at_least(prediction, threshold)
        return mask | best(prediction, 1) if self.keeps_top else mask

    def get_state(self) -> dict[str, Any]:
        return {"threshold": self.threshold, "keeps_top": self.keeps_top}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self.threshold, self.keeps_top = float(state["threshold"]), bool(state["keeps_top"])
            if not self.threshold > 0:
                raise DataError(f"Its threshold must be above 0, not {self.threshold}.")
