"""With `accept`: which predictions are accepted, why the others are not, and how a batch fared."""

import warnings
from collections import Counter

import numpy as np
import scipy  # loads scipy.special, which is slow to import, only if it is used
from numpy.typing import NDArray

from textcat_core.contracts.context import Context
from textcat_core.contracts.prediction import Prediction
from textcat_core.errors import note
from textcat_core.plugin.step import Step

_USUALLY_UNFAMILIAR = 0.1
_BY_CHANCE = 0.01
"""A batch is odd when even that share would seldom give so many unfamiliar texts."""


def judge(
    step: Step, prediction: Prediction, known: NDArray[np.bool_], context: Context
) -> Prediction:
    confidence, cutoff = step.call("confidence", prediction) * known, step.abilities.cutoff
    reasons = np.full(len(known), None, dtype=object)
    reasons[~(confidence >= (np.inf if cutoff is None else cutoff))] = "unsure"
    empty = np.diff(prediction.sets.indptr) == 0
    if not step.abilities.accepts_empty:
        reasons[empty] = "no-label"
    familiar = known & (step.call("familiar", prediction) if step.abilities.familiar else True)
    reasons[~familiar] = "unfamiliar"
    reasons[~known & (prediction.lengths == 0)] = "no-label"
    accepted, fallbacks = ~reasons.astype(bool), np.full(len(known), None, dtype=object)
    if step.abilities.fallback and len(rows := np.flatnonzero(familiar & ~accepted)):
        fallbacks[rows] = step.call("fallback", prediction.take(rows), context)
    return prediction.replace(
        confidence=confidence, accepted=accepted, reasons=reasons, fallbacks=fallbacks
    )


def decided_otherwise(judged: Prediction, other: Prediction, on: str) -> Prediction:
    """The other decision's labels. What was promised of an answer holds only for that answer."""
    if judged.confidence is None or judged.accepted is None:
        return other
    old, new = (p.sets if on == "set" else p.first_labels() for p in (judged, other))
    changed = np.diff((old != new).indptr) > 0
    rest = np.minimum(judged.confidence, 1 - judged.confidence)
    return judged.replace(
        sets=other.sets,
        confidence=np.where(changed, rest, judged.confidence),
        accepted=judged.accepted & ~changed,
        reasons=np.where(changed & judged.accepted, "unsure", judged.reasons),
    )


def report_batch(tally: Counter[str]) -> None:
    """Say how it went, from the counts of statuses, reasons and `fallback`."""
    accepted, review, unfamiliar = tally["accept"], tally["review"], tally["unfamiliar"]
    if not (n := accepted + review):
        return
    if unfamiliar and scipy.special.bdtrc(unfamiliar - 1, n, _USUALLY_UNFAMILIAR) < _BY_CHANCE:
        warnings.warn(
            f"This batch looks unlike the training data: {unfamiliar / n:.0%} of its texts are "
            "unfamiliar, where a few in a hundred are usual. Check some of the accepted ones too.",
            stacklevel=2,
        )
    reasons = [f"{tally[k]:,} {k}" for k in ("unsure", "unfamiliar", "no-label") if tally[k]]
    why = f" ({', '.join(reasons)})" * bool(reasons)
    coarser = f", {tally['fallback']:,} of them with a coarser label" * bool(tally["fallback"])
    note(f"{accepted:,} accepted, {review:,} to review{why}{coarser}.")
