"""Leasing rows to people, and taking their changes. A session, which is a tab, holds one row."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable

from textcat_serve.app import Codes
from textcat_workbench import decisions
from textcat_workbench.decisions import Scope, row_of
from textcat_workbench.documents import Document, document_of
from textcat_workbench.store import Conflict, Store

_DAY = 86_400
_OTHERS = "SELECT row FROM leases WHERE until >= :now AND row IS NOT NULL AND session != :session"
_NOT_SKIPPED = "rows.id NOT IN (SELECT value FROM json_each(:skipped))"
_LEASED = f"SELECT rows.id FROM leases CROSS JOIN rows ON rows.id = row WHERE {_NOT_SKIPPED}"
_OWN = f"{_LEASED} AND place IS NOT NULL AND session = :session"
_OWN_IN_OTHER_TAB = f"{_LEASED} AND place IS NOT NULL AND who = :who ORDER BY until DESC"
_FREE = f"""SELECT id FROM rows INDEXED BY rows_in_queue
    WHERE place IS NOT NULL AND id NOT IN ({_OTHERS}) AND {_NOT_SKIPPED} ORDER BY place"""
_SKIPPED = f"""SELECT rows.id FROM json_each(:skipped) AS skipped CROSS JOIN rows
    ON rows.id = skipped.value WHERE place IS NOT NULL
    AND rows.id NOT IN ({_OTHERS} AND who != :who) ORDER BY skipped.key"""


class ReviewQueue:
    def __init__(self, store: Store, codes: Callable[[], Codes], lease_seconds: float) -> None:
        self.store, self.codes, self.lease_seconds = store, codes, lease_seconds
        self._skipped: dict[str, list[int]] = defaultdict(list)

    def next(self, who: str, session: str, skip: int | None = None) -> dict[str, object]:
        """Lease the session's own open row, or else the first free one; skipped ones come last.

        A person never waits for a row that they hold in another tab, which may be closed.
        """
        with self.store.writing() as db:
            skipped = self._skipped[session]
            if skip is not None:
                skipped[:] = [*(each for each in skipped if each != skip), skip]
            values = {"session": session, "who": who, "now": time.time()}
            values["skipped"] = json.dumps(skipped)
            for query in _OWN, _FREE, _OWN_IN_OTHER_TAB, _SKIPPED:
                if found := db.execute(f"{query} LIMIT 1", values).fetchone():
                    break
            self._lease(db, found and found[0], who, session, from_queue=True)
            [held] = db.execute(
                "SELECT count(*) FROM leases CROSS JOIN rows ON rows.id = row "
                "WHERE who != :who AND until >= :now AND place IS NOT NULL",
                values,
            ).fetchone()
            return {"document": found and self._document(db, found[0], who, session), "held": held}

    def open(self, id_: int, who: str, session: str) -> Document:
        with self.store.writing() as db:
            row_of(db, id_)
            if not _holder(db, id_, who):
                self._lease(db, id_, who, session, _is_from_queue(db, id_, session))
            return self._document(db, id_, who, session)

    def last(self, who: str, session: str) -> Document | None:
        """The row of this person's latest decision or reopening that can still be undone."""
        with self.store.reading() as db:
            found = db.execute(
                "SELECT rows.id FROM events INDEXED BY events_by_person CROSS JOIN rows "
                "ON rows.id = row CROSS JOIN files ON files.id = file WHERE who = ? AND action IN "
                "('decide', 'reopen') AND event = events.id AND closed_at IS NULL "
                "ORDER BY events.id DESC LIMIT 1",
                [who],
            ).fetchone()
            return found and self._document(db, found[0], who, session)

    def act(
        self,
        id_: int,
        action: str,
        who: str,
        session: str,
        version: int,
        labels: list[str] | None = None,
        scope: Scope | None = None,
    ) -> Document:
        """Decide, reopen or undo, unless the row has changed since `version`.

        With no `scope`, a decision holds for the text if the row came from the queue.
        """
        with self.store.writing() as db:
            row = row_of(db, id_)
            if row["closed_at"]:
                raise Conflict(f"{row['name']} is closed. Its rows stay as they are.")
            if row["version"] != version:
                return self._if_repeated(db, row, action, who, session, version, labels)
            if action == "decide":
                scope = scope or ("text" if _is_from_queue(db, id_, session) else "alone")
                decisions.decide(db, row, labels or [], scope, who)
                db.execute("UPDATE leases SET row = NULL WHERE row = ?", [id_])
            else:
                (decisions.undo if action == "undo" else decisions.reopen)(db, row, who)
                if not _holder(db, id_, who):
                    self._lease(db, id_, who, session, _was_shared(db, row))
            return self._document(db, id_, who, session)

    def _if_repeated(
        self,
        db: sqlite3.Connection,
        row: sqlite3.Row,
        action: str,
        who: str,
        session: str,
        version: int,
        labels: list[str] | None,
    ) -> Document:
        """A request whose first reply was lost is no conflict."""
        document = self._document(db, row["id"], who, session)
        last = document["history"][0] if document["history"] else {}
        is_same = last.items() >= {"action": action, "who": who, "labels": labels}.items()
        if is_same and row["version"] == version + 1:
            return document
        other = (document["reused_from"] or last).get("who") or "Someone"
        raise Conflict(f"{other} has changed this document meanwhile.", document=document)

    def _lease(
        self, db: sqlite3.Connection, id_: int | None, who: str, session: str, from_queue: bool
    ) -> None:
        now = time.time()
        db.execute("DELETE FROM leases WHERE until < ?", [now - _DAY])
        db.execute("UPDATE leases SET row = NULL WHERE row = ?", [id_])
        values = [session, who, id_, now + self.lease_seconds, from_queue]
        db.execute("INSERT OR REPLACE INTO leases VALUES (?, ?, ?, ?, ?)", values)

    def _document(self, db: sqlite3.Connection, id_: int, who: str, session: str) -> Document:
        document = document_of(db, row_of(db, id_), self.codes(), who)
        shares = document["can_share"] and _is_from_queue(db, id_, session)
        return document | {"held_by": _holder(db, id_, who), "scope": "text" if shares else "alone"}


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
