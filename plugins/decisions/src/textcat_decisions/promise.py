"""The chance that an answer is right, and the cut-off above which a target accuracy holds."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from textcat_core.checks import saved_array
from textcat_decisions.evidence import Floats, fit_log_odds, linear

Mask = NDArray[np.bool_]

FOLDS = 5
LOWEST_CUTOFF = 0.5
"""What is likelier wrong than right is never accepted, however well the rest would carry it."""
FEWEST_ACCEPTED = 20
Z = 1.645
LEEWAY = 1.2
"""With 95% confidence, errors are at most this many times as frequent as the target allows."""


class HeldOut(NamedTuple):
    """For each held-out document: a key that its near copies share, its fold, and its doubt."""

    copies: NDArray[Any]
    fold: NDArray[np.intp]
    doubt: Floats
    """What is taken off its log-odds of being right."""

    @classmethod
    def of(cls, copies: NDArray[Any], split_keys: NDArray[Any], doubt: Floats, seed: int) -> Self:
        distinct, group = np.unique(split_keys, return_inverse=True)
        fold = np.random.default_rng(seed).permutation(len(distinct))[group] % FOLDS
        return cls(copies, fold, doubt)


@dataclass(frozen=True, eq=False)
class Promise:
    weights: Floats
    cutoff: float | None
    """None accepts nothing."""
    accepted: float = 0.0
    accuracy: float = 0.0
    """The share of the held-out documents that was accepted, and right among those."""

    @classmethod
    def fit(
        cls, evidence: Floats, right: Mask, eligible: Mask, target: float, held: HeldOut
    ) -> tuple[Self, Mask, Callable[[float], float | None]]:
        """The promise, the held-out documents that it accepts, and any target's cut-off."""
        # The cut-off comes from confidences that were not fitted on their own document.
        unseen = np.zeros(len(right))
        for rows in (held.fold == fold for fold in np.unique(held.fold)):
            if not rows.all():
                others = cls(fit_log_odds(evidence[~rows], right[~rows]), None)
                unseen[rows] = others.confidence(evidence[rows], held.doubt[rows])
        weights = fit_log_odds(evidence, right)
        cutoff_for = functools.partial(
            lowest_cutoff, unseen[eligible], right[eligible], copies=held.copies[eligible]
        )
        if (cutoff := cutoff_for(target)) is None:
            return cls(weights, None), np.zeros_like(right), cutoff_for
        accepted = eligible & (unseen >= cutoff)
        promise = cls(weights, cutoff, float(accepted.mean()), float(right[accepted].mean()))
        return promise, accepted, cutoff_for

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        cutoff = None if state["cutoff"] is None else float(state["cutoff"])
        weights = saved_array(state, "weights", np.float64)
        return cls(weights, cutoff, float(state["accepted"]), float(state["accuracy"]))

    def confidence(self, evidence: Floats, doubt: Floats | float) -> Floats:
        return special.expit(linear(evidence, self.weights) - doubt)

    def summary(self) -> dict[str, Any]:
        return {"cutoff": self.cutoff, "accepted": self.accepted, "accuracy": self.accuracy}


def lowest_cutoff(
    confidence: Floats, right: Mask, target: float, copies: NDArray[Any]
) -> float | None:
    """The lowest at which the accuracy reaches the target, and its lower bound nearly does.

    Near copies are right or wrong together, so for the bound they count once.
    """
    order = np.argsort(-confidence, kind="stable")
    ranked, is_first = confidence[order], np.zeros(len(order), dtype=bool)
    is_first[np.unique(copies[order], return_index=True)[1]] = True
    accuracy, counts = np.cumsum(right[order]) / np.arange(1, len(order) + 1), np.cumsum(is_first)
    reaching = (accuracy >= target) & (lower_bound(accuracy, counts) >= 1 - LEEWAY * (1 - target))
    reaching &= (ranked >= LOWEST_CUTOFF) & (counts >= FEWEST_ACCEPTED)
    reaching &= np.diff(ranked, append=-1) < 0  # equal confidences go together
    return float(ranked[reaching][-1]) if reaching.any() else None


def lower_bound(accuracy: Any, count: Any) -> Any:
    """Wilson's, one-sided."""
    spread = Z * np.sqrt(accuracy * (1 - accuracy) / count + (Z / count / 2) ** 2)
    return (accuracy + Z**2 / count / 2 - spread) / (1 + Z**2 / count)
