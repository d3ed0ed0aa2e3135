"""Accept or review: the chance that a prediction is right, and where to cut it."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from textcat_core import Context, Prediction, check_parameters, param
from textcat_core.checks import reading_state, saved_array
from textcat_core.compute import as_indicator
from textcat_decisions.evidence import Floats, fit_logistic, linear, logit, score_profile

DEPTH = 3
FOLDS = 5
FEWEST_ACCEPTED = 20
"""A shorter run of right answers may be luck."""


@dataclass(kw_only=True)
class Calibrated:
    """Logistic regression on how clearly the chosen labels stand out from the rest."""

    accept: float = param(0.9, "wanted accuracy of accepted documents", above=0, below=1)
    on: Literal["set", "top"] = param("set", "what must be right: all labels, or the first")

    state_version: ClassVar[int] = 1

    def fit(self, prediction: Prediction, Y: Any, context: Context | None = None) -> Self:
        check_parameters(self)
        seed = (context or Context()).seed
        evidence = _evidence(prediction)
        right = prediction.is_right(as_indicator(Y), self.on).astype(np.float64)
        self.weights = fit_logistic(evidence, right)
        # The cut-off comes from confidences that were not fitted on their own document.
        fold = np.random.default_rng(seed).permutation(len(right)) % FOLDS
        unseen = np.zeros(len(right))
        for held in (fold == number for number in np.unique(fold)):
            if not held.all():
                weights = fit_logistic(evidence[~held], right[~held])
                unseen[held] = special.expit(linear(evidence[held], weights))
        self._choose_cutoff(unseen, right, believed=prediction.scores.max(axis=1) > 0)
        return self

    def _choose_cutoff(
        self, confidence: Floats, right: Floats, believed: NDArray[np.bool_]
    ) -> None:
        """The lowest cut-off above which the held-out accuracy reaches the target."""
        order = np.flatnonzero(believed)[np.argsort(-confidence[believed], kind="stable")]
        ranked, counts = confidence[order], np.arange(1, len(order) + 1)
        accuracy = np.cumsum(right[order]) / counts
        fewest = max(FEWEST_ACCEPTED, math.ceil(round(1 / (1 - self.accept), 6)))
        possible = (counts >= fewest) & (np.diff(ranked, append=-1) < 0)
        reaching = np.flatnonzero(possible & (accuracy >= self.accept))
        self.cutoff: float | None = None
        self.accepted, self.accuracy = 0.0, 0.0
        if len(reaching):
            at = reaching[-1]
            self.cutoff, self.accuracy = float(ranked[at]), float(accuracy[at])
            self.accepted = float(counts[at] / len(right))
            return
        why = f"showing it takes at least {fewest} held-out documents with distinct scores"
        if possible.any():
            why = f"the most confident held-out documents reach {accuracy[possible].max():.1%}"
        advice = "Lower --accept" + ", try --accept-on top" * (self.on == "set")
        warnings.warn(
            f"An accuracy of {self.accept:.1%} is unreachable: {why}. Every document will go to "
            f"review. {advice}, or add training documents.",
            stacklevel=2,
        )

    def confidence(self, prediction: Prediction) -> Floats:
        return special.expit(linear(_evidence(prediction), self.weights))

    def summary(self) -> dict[str, Any]:
        """The target, and what the cut-off gave on held-out documents."""
        found = {"cutoff": self.cutoff, "accepted": self.accepted, "accuracy": self.accuracy}
        return {"target": self.accept, "on": self.on} | found

    def get_state(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("weights", "cutoff", "accepted", "accuracy")}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self.weights = saved_array(state, "weights", np.float64)
            self.cutoff = None if state["cutoff"] is None else float(state["cutoff"])
            self.accepted, self.accuracy = float(state["accepted"]), float(state["accuracy"])


def _evidence(prediction: Prediction) -> Floats:
    scores, chosen = prediction.scores, prediction.sets.astype(bool).toarray()
    size = chosen.sum(axis=1)
    weakest_in = np.min(scores, axis=1, where=chosen, initial=1)
    strongest_out = np.max(scores, axis=1, where=~chosen, initial=0)
    # The log-chance that every single decision is right, were the scores probabilities.
    each = np.where(chosen, scores, 1 - scores).clip(1e-4, 1)
    all_right = np.log(each).sum(axis=1, dtype=np.float64)
    profile = score_profile(prediction, DEPTH)
    return np.column_stack(
        [
            profile,
            profile[:, 1] / np.maximum(profile[:, 0], 1e-9),
            weakest_in,
            logit(weakest_in),
            strongest_out,
            logit(strongest_out),
            logit(np.exp(all_right)),
            np.log1p(size),
            size == 0,
            size == 1,
        ]
    )
