"""With `accept`: from a confidence's values to each document's status and reason."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.context import Context
from textcat_core.contracts.prediction import Prediction
from textcat_core.errors import note
from textcat_core.plugin.step import Step

_REASONS = "unsure", "misspelt", "unfamiliar", "no-label", "rule", "conflict"


def if_taken(step: Step, method: str, members: MemberScores) -> dict[str, MemberScores]:
    """The members' own scores as a keyword, for a confidence's method that has it."""
    return {"members": members} if step.takes(method, "members") else {}


def judge(
    step: Step,
    prediction: Prediction,
    members: MemberScores,
    context: Context,
    usual: NDArray[np.bool_] | None = None,
) -> Prediction:
    """The prediction with its `confidence`, `accepted`, `reasons` and `fallbacks`.

    `usual` says which documents' fields are like those that the confidence was fitted on.
    """
    known = members.known
    confidence, cutoff = step.call("confidence", prediction) * known, step.abilities.cutoff
    reasons = np.full(len(known), None, dtype=object)
    reasons[~(confidence >= (np.inf if cutoff is None else cutoff))] = "unsure"
    empty = np.diff(prediction.sets.indptr) == 0
    if not step.abilities.accepts_empty:
        reasons[empty] = "no-label"
    familiar = known & (True if usual is None else usual)
    if step.abilities.familiar:
        familiar &= step.call("familiar", prediction, **if_taken(step, "familiar", members))
    reasons[~familiar] = "unfamiliar"
    reasons[~known & (prediction.lengths == 0)] = "no-label"
    if step.abilities.misspelt and len(rows := np.flatnonzero(reasons == "unsure")):
        reasons[rows[step.call("misspelt", prediction.take(rows))]] = "misspelt"
    accepted, fallbacks = ~reasons.astype(bool), np.full(len(known), None, dtype=object)
    if step.abilities.fallback and len(rows := np.flatnonzero(familiar & ~accepted)):
        fallbacks[rows] = step.call("fallback", prediction.take(rows), context)
    return prediction.replace(
        confidence=confidence, accepted=accepted, reasons=reasons, fallbacks=fallbacks
    )


def decided_otherwise(judged: Prediction, other: Prediction, on: str) -> Prediction:
    """`judged` with the other decision's labels. A document whose answer changes is unsure."""
    if judged.confidence is None or judged.accepted is None or judged.reasons is None:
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


def report_batch(step: Step | None, tally: Counter[str]) -> None:
    """Print a file's counts of statuses, reasons and fallbacks as a note."""
    accepted, review = tally["accept"], tally["review"]
    if not accepted + review:
        return
    if step and step.abilities.check_batch and (judged := accepted + review - tally["ruled"]):
        step.call("check_batch", judged, tally["unfamiliar"])
    bases = [f"{tally[f'by {k}']:,} by {k}" for k in ("index", "rule") if tally[f"by {k}"]]
    how = f" ({', '.join(bases)})" if bases else ""
    reasons = [f"{tally[k]:,} {k}" for k in _REASONS if tally[k]]
    why = f" ({', '.join(reasons)})" if reasons else ""
    coarser = f", {tally['fallback']:,} of them with a coarser label" if tally["fallback"] else ""
    note(f"{accepted:,} accepted{how}, {review:,} to review{why}{coarser}.")
