"""Rules from scores to label sets, and the confidence behind accept-or-review."""

from textcat_core import Component, hookimpl

__all__: list[str] = []

_DECISIONS = [
    ("tuned", "tuned:Tuned", "One threshold, best for micro-F1 on held-out training scores"),
    ("threshold", "fixed:Threshold", "Every label scored at or above a fixed value"),
    ("top", "fixed:Top", "The k best labels"),
    ("per-label", "per_label:PerLabel", "A tuned threshold per label; rare labels share one"),
    ("cardinality", "cardinality:Cardinality", "A tuned threshold per predicted number of labels"),
    ("oracle", "fixed:Oracle", "As many top labels as are true; for evaluation only"),
]
_ROLES = {"tuned": ("default",), "top": ("one-label",)}


@hookimpl
def textcat_decisions() -> list[Component]:
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_decisions.{target}",
            roles=_ROLES.get(name, ()),
        )
        for name, target, summary in _DECISIONS
    ]


@hookimpl
def textcat_confidences() -> list[Component]:
    return [
        Component(
            name="calibrated",
            summary="The chance that a prediction is right, and the cut-off for --accept",
            target="textcat_decisions.confidence:Calibrated",
        )
    ]
