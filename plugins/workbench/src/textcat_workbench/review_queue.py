"""Leasing rows to people, and taking their changes. A session, which is a tab, holds one row."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable

from textcat_serve.app import Codes
from textcat_workbench import decisions
from textcat_workbench.agreement import seconds, tasks
from textcat_workbench.agreement.blind import SECOND, Asker, as_seen, turn_of
from textcat_workbench.decisions import Scope, row_of
from textcat_workbench.documents import Document, document_of
from textcat_workbench.store import Conflict, Store

_DAY = 86_400
_TO_DO = f"(place IS NOT NULL OR {tasks.FOR_ASKER})"
_OTHERS = "SELECT row FROM leases WHERE until >= :now AND row IS NOT NULL AND session != :session"
_NOT_SKIPPED = "rows.id NOT IN (SELECT value FROM json_each(:skipped))"
_LEASED = f"SELECT rows.id FROM leases CROSS JOIN rows ON rows.id = row WHERE {_NOT_SKIPPED}"
_OWN = f"{_LEASED} AND {_TO_DO} AND session = :session"
_OWN_IN_OTHER_TAB = f"{_LEASED} AND {_TO_DO} AND who = :who ORDER BY until DESC"
_TASK = f"SELECT id FROM ({tasks.IN_ORDER}) AS rows WHERE id NOT IN ({_OTHERS}) AND {_NOT_SKIPPED}"
_FREE = f"""SELECT id FROM rows INDEXED BY rows_in_queue
    WHERE place IS NOT NULL AND id NOT IN ({_OTHERS}) AND {_NOT_SKIPPED} ORDER BY place"""
_SKIPPED = f"""SELECT rows.id FROM json_each(:skipped) AS skipped CROSS JOIN rows
    ON rows.id = skipped.value WHERE {_TO_DO}
    AND rows.id NOT IN ({_OTHERS} AND who != :who) ORDER BY skipped.key"""


class ReviewQueue:
    def __init__(self, store: Store, codes: Callable[[], Codes], lease_seconds: float) -> None:
        self.store, self.codes, self.lease_seconds = store, codes, lease_seconds
        self._skipped: dict[str, list[int]] = defaultdict(list)

    def next(
        self, who: str, session: str, skip: int | None = None, is_lead: bool = False
    ) -> dict[str, object]:
        """Lease the session's own open row, or else the first free one; skipped ones come last.

        A person never waits for a row that they hold in another tab, which may be closed.
        """
        asker = Asker(who, session, is_lead)
        with self.store.writing() as db:
            skipped = self._skipped[session]
            if skip is not None:
                skipped[:] = [*(each for each in skipped if each != skip), skip]
            values = asker._asdict() | {"now": time.time(), "skipped": json.dumps(skipped)}
            for query in _OWN, _TASK, _FREE, _OWN_IN_OTHER_TAB, _SKIPPED:
                if found := db.execute(f"{query} LIMIT 1", values).fetchone():
                    break
            self._lease(db, found and found[0], asker, from_queue=True)
            [held] = db.execute(
                "SELECT count(*) FROM leases CROSS JOIN rows ON rows.id = row "
                f"WHERE who != :who AND until >= :now AND {_TO_DO}",
                values,
            ).fetchone()
            return {"document": found and self._document(db, found[0], asker), "held": held}

    def open(
        self, id_: int, who: str, session: str, is_lead: bool = False, stays_blind: bool = False
    ) -> Document:
        asker = Asker(who, session, is_lead, stays_blind)
        with self.store.writing() as db:
            row_of(db, id_)
            if not _holder(db, id_, who):
                self._lease(db, id_, asker, _is_from_queue(db, id_, session))
            return self._document(db, id_, asker)

    def last(self, who: str, session: str, is_lead: bool = False) -> Document | None:
        """The row of this person's latest decision or reopening, if that can still be undone."""
        with self.store.reading() as db:
            found = db.execute(
                "SELECT rows.id FROM events INDEXED BY events_by_person CROSS JOIN rows "
                "ON rows.id = events.row CROSS JOIN files ON files.id = rows.file "
                "LEFT JOIN doubles ON doubles.row = rows.id WHERE who = ? AND action IN "
                "('decide', 'reopen') AND (event = events.id OR event = first AND second = "
                "events.id) AND closed_at IS NULL ORDER BY events.id DESC LIMIT 1",
                [who],
            ).fetchone()
            asker = Asker(who, session, is_lead, stays_blind=True)
            document = found and self._document(db, found[0], asker)
            return document if document and document["can_undo"] else None

    def act(
        self,
        id_: int,
        action: str,
        who: str,
        session: str,
        version: int,
        labels: list[str] | None = None,
        scope: Scope | None = None,
        is_lead: bool = False,
    ) -> Document:
        """Decide, reopen or undo, unless the row has changed since `version`.

        With no `scope`, a decision holds for the text if the row came from the queue.
        """
        asker = Asker(who, session, is_lead, stays_blind=version == SECOND)
        with self.store.writing() as db:
            row = decisions.open_row(db, id_)
            is_second = turn_of(db, row, asker).task == "second"
            if version != (SECOND if is_second else row["version"]):
                return self._if_repeated(db, row, action, asker, version, labels)
            if is_second:
                if action == "reopen":
                    raise Conflict("This row waits for a second answer, so it cannot be reopened.")
                seconds.record(db, row, labels, who)
            elif action == "decide":
                scope = scope or ("text" if _is_from_queue(db, id_, session) else "alone")
                decisions.decide(db, row, labels or [], scope, who)
                if is_lead:
                    seconds.settle(db, row)
            elif action == "undo":
                decisions.undo(db, row, who, is_lead)
                seconds.unsettle(db, row)
            else:
                decisions.reopen(db, row, who)
            if action == "decide":
                db.execute("UPDATE leases SET row = NULL WHERE row = ?", [id_])
            elif not _holder(db, id_, who):
                self._lease(db, id_, asker, _was_shared(db, row))
            return self._document(db, id_, asker)

    def _if_repeated(
        self,
        db: sqlite3.Connection,
        row: sqlite3.Row,
        action: str,
        asker: Asker,
        version: int,
        labels: list[str] | None,
    ) -> Document:
        """A request whose first reply was lost is no conflict."""
        document = self._document(db, row["id"], asker)
        last = document["history"][0] if document["history"] else {}
        is_same = last.items() >= {"action": action, "who": asker.who, "labels": labels}.items()
        if is_same and row["version"] == version + 1:
            return document
        other = (document["reused_from"] or last).get("who") or "Someone"
        raise Conflict(f"{other} has changed this document meanwhile.", document=document)

    def _lease(
        self, db: sqlite3.Connection, id_: int | None, asker: Asker, from_queue: bool
    ) -> None:
        now = time.time()
        db.execute("DELETE FROM leases WHERE until < ?", [now - _DAY])
        db.execute("UPDATE leases SET row = NULL WHERE row = ?", [id_])
        values = [asker.session, asker.who, id_, now + self.lease_seconds, from_queue]
        db.execute("INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?, ?)", values)

    def _document(self, db: sqlite3.Connection, id_: int, asker: Asker) -> Document:
        row, codes = row_of(db, id_), self.codes()
        document = as_seen(db, row, document_of(db, row, codes, asker.who), asker, codes)
        shares = document["can_share"] and _is_from_queue(db, id_, asker.session)
        held_by = _holder(db, id_, asker.who)
        return document | {"held_by": held_by, "scope": "text" if shares else "alone"}


def _holder(db: sqlite3.Connection, id_: int, who: str) -> str | None:
    """Whoever else holds a lease on the row."""
    query = "SELECT who FROM leases WHERE row = ? AND who != ? AND until >= ?"
    found = db.execute(query, [id_, who, time.time()]).fetchone()
    return found and found[0]


def _is_from_queue(db: sqlite3.Connection, id_: int, session: str) -> bool:
    query = "SELECT 1 FROM leases WHERE session = ? AND row = ? AND from_queue"
    return db.execute(query, [session, id_]).fetchone() is not None


def _was_shared(db: sqlite3.Connection, row: sqlite3.Row) -> bool:
    query = "SELECT 1 FROM events WHERE id = ? AND scope = 'text'"
    return db.execute(query, [row["event"]]).fetchone() is not None
