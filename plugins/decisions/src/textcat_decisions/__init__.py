"""Rules from scores to label sets."""

from textcat_core import Component, hookimpl

__all__: list[str] = []

_DECISIONS = [
    ("tuned", "tuned:Tuned", "one threshold, best for micro-F1 on held-out training scores"),
    ("threshold", "fixed:Threshold", "every label scored at or above a fixed value"),
    ("top", "fixed:Top", "the k best labels"),
    ("oracle", "fixed:Oracle", "as many top labels as are true; for evaluation only"),
]


@hookimpl
def textcat_decisions() -> list[Component]:
    return [
        Component(
            name=name,
            summary=summary[0].upper() + summary[1:],
            target=f"textcat_decisions.{target}",
        )
        for name, target, summary in _DECISIONS
    ]
