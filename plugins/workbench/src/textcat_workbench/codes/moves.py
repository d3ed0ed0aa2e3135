"""Labels of an earlier edition in today's codes.

Decisions, files and models all keep the labels that they were made with. So a change of the code
list rewrites none of them, and undoing it brings back exactly what was there.
"""

import json
import math
import sqlite3
from collections.abc import Iterable
from typing import Any, NamedTuple

Moves = dict[str, list[str]]
"""Each old code's new ones: one for a merge, several for a split, none if its meaning is gone."""


class Moved(NamedTuple):
    labels: list[str]
    """Those that have one code today."""
    candidates: list[str]
    """The new codes of those that were split."""
    lost: list[str]
    """The labels that a person has to choose for."""
    reason: str | None
    """Why: `split`, `retired` or `unknown-label`."""


class Mover:
    """It remembers what it has looked up, so it serves one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._steps: dict[int, list[tuple[int, Moves]]] = {}
        self._labels: dict[tuple[str, int], Moved] = {}
        self._editions = dict(db.execute("SELECT id, edition FROM models").fetchall())

    def label(self, label: str, edition: int) -> Moved:
        if (label, edition) not in self._labels:
            self._labels[label, edition] = self._follow(label, edition)
        return self._labels[label, edition]

    def labels(self, labels: Iterable[str], edition: int) -> Moved:
        each = [self.label(label, edition) for label in labels]
        if len(each) == 1:
            return each[0]
        return Moved(
            list(dict.fromkeys(label for own in each for label in own.labels)),
            list(dict.fromkeys(label for own in each for label in own.candidates)),
            [label for own in each for label in own.lost],
            next((own.reason for own in each if own.reason), None),
        )

    def of_model(self, labels: Iterable[str], model: int) -> Moved:
        return self.labels(labels, self._editions.get(model, 0))

    def suggestions(self, record: dict[str, Any], model: int) -> list[dict[str, Any]]:
        """A model's suggestions. Merged codes keep the best score; split ones have it each."""
        found: dict[str, dict[str, Any]] = {}
        for suggestion in record.get("suggestions", ()):
            moved = self.of_model([suggestion["label"]], model)
            for label in *moved.labels, *moved.candidates:
                found.setdefault(label, suggestion | {"label": label})
        return list(found.values())

    def record(self, record: dict[str, Any], model: int) -> dict[str, Any]:
        """A model's record. It is not accepted if one of its labels has no one code today."""
        moved = self.of_model(record.get("labels", ()), model)
        new = record | {"labels": moved.labels, "suggestions": self.suggestions(record, model)}
        if record.get("main"):
            new["main"] = moved.labels[0] if moved.labels else None
        if fallback := record.get("fallback"):
            is_same = self.of_model([fallback["label"]], model).labels == [fallback["label"]]
            new["fallback"] = fallback if is_same else None
        if moved.reason:
            new |= {"status": "review", "reason": model_reason(moved)}
        return new

    def ends(self, label: str, edition: int, until: float = math.inf) -> list[str | None]:
        """What the label had become by the edition `until`. None is a meaning that is gone."""
        ends: list[str | None] = [label]
        for moves in (moves for id_, moves in self._steps_after(edition) if id_ <= until):
            steps = ((moves.get(end, [end]) or [None]) if end else [None] for end in ends)
            ends = list(dict.fromkeys(end for step in steps for end in step))
        return ends

    def _follow(self, label: str, edition: int) -> Moved:
        ends = self.ends(label, edition)
        query = "SELECT retired FROM codes WHERE label = ?"
        found = {end: row[0] for end in ends if end for row in self._db.execute(query, [end])}
        alive = [end for end, is_retired in found.items() if not is_retired]
        if len(ends) == len(alive) == 1:
            return Moved(alive, [], [], None)
        reason = "split" if alive else "retired" if found or ends != [label] else "unknown-label"
        return Moved([], alive, [label], reason)

    def _steps_after(self, edition: int) -> list[tuple[int, Moves]]:
        """A change and its undoing cancel, for labels that are older than both."""
        if edition not in self._steps:
            found = self._db.execute(
                "SELECT id, moves FROM changes WHERE id > :edition AND moves IS NOT NULL "
                "AND NOT undone AND ifnull(undoes, 0) <= :edition ORDER BY id",
                {"edition": edition},
            )
            self._steps[edition] = [(id_, json.loads(moves)) for id_, moves in found]
        return self._steps[edition]


def model_reason(moved: Moved) -> str | None:
    """To a coder, a model's label that the list never had is as good as retired."""
    return "retired" if moved.reason == "unknown-label" else moved.reason
