"""Whether a batch's texts have drifted from those that the model was trained on."""

import sqlite3
from typing import Any

from scipy.special import bdtrc

from textcat_count.intervals import proportion

TOLERATED = 0.03
"""How many more of a batch than of the training texts may be unfamiliar, as is usual with time."""
BY_CHANCE = 0.01


def has_drifted(texts: int, unfamiliar: int, usual: float) -> bool:
    return bool(bdtrc(unfamiliar - 1, texts, min(1, usual + TOLERATED)) < BY_CHANCE)


def drift_of(db: sqlite3.Connection, file: int) -> dict[str, Any] | None:
    """The `share` of its `texts` that a `model` found `unfamiliar`, the `usual` one and whether it
    `has_drifted`. None if no model with such a test has scored it."""
    found = db.execute(
        "SELECT model, texts, unfamiliar, usually_unfamiliar AS usual FROM samples "
        "WHERE file = ? AND texts ORDER BY id DESC",
        [file],
    ).fetchone()
    if not (found and (share := proportion(found["unfamiliar"], found["texts"]))):
        return None
    verdict = {"has_drifted": has_drifted(*found[1:]), "tolerated": TOLERATED}
    return dict(found) | dict(zip(("share", "low", "high"), share, strict=True)) | verdict
