"""Whether the rows of one text may reuse a decision about one of them."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from textcat_workbench.codes.moves import Moved, Mover

EVENT = "events.id, action, scope, events.labels, events.edition"


class Event(NamedTuple):
    """A decision, an imported label or a reopening, with its labels in today's codes."""

    id: int
    action: str
    scope: str
    moved: Moved

    @classmethod
    def of(cls, row: sqlite3.Row, mover: Mover) -> "Event":
        """From the columns `EVENT`."""
        id_, action, scope, labels, edition = row
        return cls(id_, action, scope, mover.labels(json.loads(labels or "[]"), edition))


class Sharing(NamedTuple):
    by_row: bool = False
    """The text is empty, or someone said that its code depends on the row."""
    answers: frozenset[frozenset[str]] = frozenset()
    """The different ways in which it has been coded."""
    offer: Event | None = None
    """What its undecided rows reuse."""

    @property
    def is_barred(self) -> bool:
        return self.by_row or len(self.answers) > 1


def sharing_of(text: str, events: Iterable[Event]) -> Sharing:
    """`events` are those in force on the text's rows: in any batch, closed or removed."""
    given = [e for e in events if e.action != "reopen" and e.moved.reason != "unknown-label"]
    by_row = not text.strip() or any(event.scope == "row" for event in given)
    answers = frozenset(frozenset(e.moved.labels) for e in given if not e.moved.lost)
    if (found := Sharing(by_row, answers)).is_barred:
        return found
    offers = [event for event in given if event.scope == "text"]
    best = max(offers, key=lambda e: (not e.moved.lost, e.action == "decide", e.id), default=None)
    return found._replace(offer=best)


def sharing_among_others(db: sqlite3.Connection, row: sqlite3.Row, mover: Mover) -> Sharing:
    """What the other rows of this row's text say."""
    [text] = db.execute("SELECT text FROM texts WHERE id = ?", [row["text"]]).fetchone()
    if not text.strip():
        return Sharing(by_row=True)
    found = db.execute(
        "SELECT max(events.id), action, scope, events.labels, events.edition FROM rows "
        "JOIN events ON events.id = event WHERE rows.text = ? AND event IS NOT NULL "
        "AND rows.id != ? GROUP BY 2, 3, 4, 5",
        [row["text"], row["id"]],
    )
    return sharing_of(text, [Event.of(each, mover) for each in found])
