"""One threshold for all labels, tuned for micro-F1."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from textcat_core import Context, DataError, Prediction, check_parameters, note, param
from textcat_core.checks import reading_state
from textcat_core.compute import as_indicator
from textcat_decisions import chance
from textcat_decisions.fixed import Mask, as_sets, at_least, best, marked
from textcat_decisions.search import NEVER, best_cut

_ANY_SCORE = float(np.finfo(np.float32).tiny)
_FLOOD = 2
"""So many times the true number of labels is too many, unless the scores earn it."""
_WITHOUT_LABEL = 0.05
"""Where every held-out document has a label, the largest share that may be given none."""


@dataclass(kw_only=True)
class Tuned:
    keep_top: bool | None = param(None, "always give the best label; none learns whether to")
    steady: bool = param(False, "take the middle of the thresholds that are about as good")

    state_version: ClassVar[int] = 3

    def tune(self, prediction: Prediction, Y: Any) -> Self:
        """The best F1 and no more: for an ensemble's members, and for upper bounds."""
        check_parameters(self)
        self.most: int | None = None
        self.lowest_top = 0.0
        scores, Y = prediction.shortlist.values, as_indicator(Y, rows=prediction.shape[0])
        truth, true = marked(prediction, Y), Y.nnz
        cuts = {}
        if self.keep_top is not False:
            top = best(prediction, 1)
            rest = np.where(top, np.float32(0), scores)
            given = int(top.sum()), int(truth[top].sum())
            cuts[True] = best_cut(rest, truth, true, *given, steady=self.steady)
        if not self.keep_top:
            cuts[False] = best_cut(scores, truth, true, steady=self.steady)
        # On a tie the top label is kept: an answer is of more use than none.
        self.keeps_top = max(cuts, key=lambda keeps: cuts[keeps].f1)
        self.threshold = cuts[self.keeps_top].threshold
        return self

    def fit(self, prediction: Prediction, Y: Any, context: Context | None = None) -> Self:
        """`tune`, but for two answers that serve F1 and no user: all labels, and none."""
        truth = as_indicator(Y)
        self.tune(prediction, truth)._limit_without_signal(prediction, truth)
        if self.keep_top is None and not self.keeps_top and truth.getnnz(axis=1).all():
            tops = prediction.shortlist.values.max(axis=1)
            self.keeps_top = True
            # With few documents the quantile is luck, so it takes a lower bound on it.
            rank = _WITHOUT_LABEL * len(tops)
            if (rank := int(rank - 2 * np.sqrt(rank))) > 0:
                self.lowest_top = float(np.sort(tops)[rank - 1])
        return self

    def _limit_without_signal(self, prediction: Prediction, truth: sparse.csr_matrix) -> None:
        """Where the scores are no better than chance, F1 is best with nearly every label.

        The remedy is a number of labels: a higher threshold would not survive the refit.
        """
        given = as_sets(prediction, self.mask(prediction, self.threshold))
        lead = chance.lead_over_chance(prediction, truth, given)
        if lead >= chance.SIGNAL:
            return
        is_plain = chance.would_show_signal(truth)
        floods = self.decide(prediction).nnz > _FLOOD * truth.nnz
        if is_plain and (floods or lead < chance.DOUBT):
            warnings.warn(
                "The held-out scores carry no signal: they find a document's labels hardly better "
                "than chance. So a text gets only its best few, about as many as a training "
                "document has. Check that the texts and labels belong together, add documents, or "
                "try another classifier.",
                stacklevel=2,
            )
            self.most = chance.usual_count(truth)
            self.keeps_top = bool(self.keep_top)
            self.use_threshold(_threshold_for_count(prediction, truth))
        elif floods:
            note(
                "Too few documents are held out to tell their scores from chance, so a text gets "
                "no more labels than is usual in the training data."
            )
            self.most = chance.usual_count(truth)

    def use_threshold(self, threshold: float) -> None:
        """One threshold in place of all that were tuned."""
        self.threshold = threshold

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        return as_sets(prediction, self.mask(prediction, self.threshold))

    def mask(self, prediction: Prediction, threshold: Any) -> Mask:
        mask = at_least(prediction, threshold)
        if self.most:
            mask &= best(prediction, self.most)
        if self.keeps_top:
            mask |= best(prediction, 1) & at_least(prediction, self.lowest_top)
        return mask

    def get_state(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("threshold", "keeps_top", "lowest_top", "most")}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self.threshold, self.keeps_top = float(state["threshold"]), bool(state["keeps_top"])
            if not self.threshold > 0:
                raise DataError(f"Its threshold must be above 0, not {self.threshold}.")
            self.lowest_top = float(state["lowest_top"]) if version > 2 else 0.0
            self.most = None if version < 2 or state["most"] is None else int(state["most"])
            if self.most is not None and self.most < 1:
                raise DataError(f"Its limit must be 1 label or more, not {self.most}.")


def _threshold_for_count(prediction: Prediction, truth: sparse.csr_matrix) -> float:
    """Any score will do, unless so many documents have no label that one each is too many."""
    if (true := truth.nnz) >= 0.75 * truth.shape[0]:
        return _ANY_SCORE
    tops = np.sort(prediction.shortlist.values.max(axis=1))
    threshold = tops[-true]
    if np.count_nonzero(tops >= threshold) > _FLOOD * true:  # a tie among most documents
        threshold = np.min(tops, where=tops > threshold, initial=NEVER)
    return max(float(threshold), _ANY_SCORE)
