"""Whether the rows of one text may reuse a decision about one of them."""

import itertools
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
    given: frozenset[str]
    """Its labels in the codes of its `edition`."""
    edition: int

    @classmethod
    def of(cls, row: sqlite3.Row, mover: Mover) -> "Event":
        """From the columns `EVENT`."""
        id_, action, scope, packed, edition = row
        labels = json.loads(packed or "[]")
        return cls(id_, action, scope, mover.labels(labels, edition), frozenset(labels), edition)


class Sharing(NamedTuple):
    by_row: bool = False
    """The text is empty, or someone said that its code depends on the row."""
    answers: frozenset[frozenset[str]] = frozenset()
    """The ways in which it has been coded, of those that today's codes can say."""
    is_mixed: bool = False
    """It has been coded in different ways, whatever has become of those codes."""
    offer: Event | None = None
    """What its undecided rows reuse."""

    @property
    def is_barred(self) -> bool:
        return self.by_row or self.is_mixed


def sharing_of(text: str, events: Iterable[Event], mover: Mover) -> Sharing:
    """`events` are those in force on the text's rows: in any batch, closed or removed."""
    given = [e for e in events if e.action != "reopen" and e.moved.reason != "unknown-label"]
    by_row = not text.strip() or any(event.scope == "row" for event in given)
    answers = frozenset(frozenset(e.moved.labels) for e in given if not e.moved.lost)
    is_mixed = len(answers) > 1 or _were_mixed(given, mover)
    if (found := Sharing(by_row, answers, is_mixed)).is_barred:
        return found
    offers = [event for event in given if event.scope == "text"]
    best = max(offers, key=lambda e: (not e.moved.lost, e.action == "decide", e.id), default=None)
    return found._replace(offer=best)


def _were_mixed(events: list[Event], mover: Mover) -> bool:
    """Whether two differed when the later was made, though a merge or a lost code now hides it."""
    in_order = sorted(events, key=lambda event: (event.edition, event.id))
    kinds = {(e.given, e.edition, e.action, e.scope): e for e in in_order}
    return any(_differ(*pair, mover) for pair in itertools.combinations(kinds.values(), 2))


def _differ(old: Event, new: Event, mover: Mover) -> bool:
    if old.moved.lost and (new.action, new.scope) == ("decide", "text"):
        return False  # it would not have that scope had the old one still stood against it
    ends = [mover.ends(label, old.edition, new.edition) for label in old.given]
    return any(map(new.given.isdisjoint, ends)) or not new.given <= {*itertools.chain(*ends)}


def sharing_among_others(db: sqlite3.Connection, row: sqlite3.Row, mover: Mover) -> Sharing:
    """What the other rows of this row's text say, and what it said itself if that code is gone."""
    [text] = db.execute("SELECT text FROM texts WHERE id = ?", [row["text"]]).fetchone()
    if not text.strip():
        return Sharing(by_row=True)
    found = db.execute(
        "SELECT max(events.id), action, scope, events.labels, events.edition FROM rows "
        "JOIN events ON events.id = event WHERE rows.text = ? AND event IS NOT NULL "
        "AND rows.id != ? GROUP BY 2, 3, 4, 5",
        [row["text"], row["id"]],
    )
    events = [Event.of(each, mover) for each in found]
    own = db.execute(f"SELECT {EVENT} FROM events WHERE id = ?", [row["event"]]).fetchone()
    if own and (event := Event.of(own, mover)).moved.lost:
        events.append(event._replace(scope="alone") if event.scope == "row" else event)
    return sharing_of(text, events, mover)
