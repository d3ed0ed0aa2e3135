"""Leasing documents to people, and recording their decisions."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from textcat_core import DataError
from textcat_serve.app import Codes
from textcat_workbench import cells, fields
from textcat_workbench.store import Conflict, Missing, Store, insert, now

Document = dict[str, Any]

_HISTORY_SHOWN = 50
_CELLS_SHOWN = 30
_CELL_CHARACTERS = 300

NO_DOCUMENT = b""
"""The key of the text that totals and notes point to. Its `rows` stay 0, so that it is neither
counted, scored nor queued; only the export has such rows."""
WITH_EVENT = "texts LEFT JOIN events ON events.id = texts.event"


class ReviewQueue:
    def __init__(self, store: Store, codes: Callable[[], Codes], lease_seconds: float) -> None:
        self.store, self.codes, self.lease_seconds = store, codes, lease_seconds
        self._skipped: dict[str, list[int]] = defaultdict(list)

    def next(self, who: str, session: str, skip: int | None = None) -> dict[str, object]:
        """Lease the session's own open document, or else the first free one; skipped ones last."""
        with self.store.writing() as db:
            skipped = self._skipped[session]
            if skip is not None:
                skipped[:] = [*(each for each in skipped if each != skip), skip]
            values = {"session": session, "now": time.time(), "skipped": json.dumps(skipped)}
            free = "queued AND (held_in IS NULL OR held_in = :session OR held_until < :now)"
            own = "queued AND held_in = :session"
            new = "id NOT IN (SELECT value FROM json_each(:skipped))"
            for query in (
                f"SELECT id FROM texts INDEXED BY leases WHERE {own} AND {new}",
                f"SELECT id FROM texts INDEXED BY queue WHERE {free} AND {new} ORDER BY place",
                "SELECT texts.id FROM json_each(:skipped) AS skipped CROSS JOIN texts "
                f"ON texts.id = skipped.value WHERE {free} ORDER BY skipped.key",
            ):
                if found := db.execute(f"{query} LIMIT 1", values).fetchone():
                    break
            self._lease(db, found and found[0], who, session)
            [held] = db.execute(
                "SELECT count(*) FROM texts INDEXED BY leases WHERE held_in IS NOT NULL "
                "AND held_in != :session AND held_until >= :now AND queued",
                values,
            ).fetchone()
            return {"document": found and self._document(db, found[0], session), "held": held}

    def open(self, id_: int, who: str, session: str) -> Document:
        with self.store.writing() as db:
            if not _holder(_text(db, id_), session):
                self._lease(db, id_, who, session)
            return self._document(db, id_, session)

    def act(
        self,
        id_: int,
        action: str,
        who: str,
        session: str,
        version: int,
        labels: list[str] | None = None,
    ) -> Document:
        """Decide, reopen or undo, unless the document has changed since `version`."""
        codes = self.codes()
        with self.store.writing() as db:
            text = _text(db, id_)
            # A decision that came with a file may have a label that the code list lacks.
            allowed = json.loads(text["labels"] or "[]")
            if unknown := [k[:50] for k in labels or () if k not in codes and k not in allowed]:
                raise DataError(f"The code list has no {', '.join(unknown[:5])}.")
            if text["version"] != version:
                document = self._document(db, id_, session)
                last = document["history"][0] if document["history"] else {}
                repeats = last.items() >= {"action": action, "who": who, "labels": labels}.items()
                if repeats and text["version"] == version + 1:  # the first reply was lost
                    return document
                other = last.get("who", "Someone")
                raise Conflict(f"{other} has changed this document meanwhile.", document=document)
            if action == "undo" and text["event"] is None:
                raise DataError("There is nothing to undo.")
            record_event(db, id_, action, who, labels)
            if action == "decide":
                db.execute("UPDATE texts SET held_in = NULL WHERE id = ?", [id_])
            elif not _holder(text, session):
                self._lease(db, id_, who, session)
            return self._document(db, id_, session)

    def _lease(self, db: sqlite3.Connection, id_: int | None, who: str, session: str) -> None:
        """A session holds one document at a time."""
        db.execute("UPDATE texts SET held_in = NULL WHERE held_in = ?", [session])
        db.execute(
            "UPDATE texts SET held_by = ?, held_in = ?, held_until = ? WHERE id = ?",
            [who, session, time.time() + self.lease_seconds, id_],
        )

    def _document(self, db: sqlite3.Connection, id_: int, session: str) -> Document:
        text, named = _text(db, id_), self.codes().named
        record = json.loads(text["record"] or "{}")
        fallback = record.get("fallback")
        history = db.execute(
            "SELECT action, labels, who, at FROM events WHERE text = ? ORDER BY id DESC LIMIT ?",
            [id_, _HISTORY_SHOWN],
        )
        answer = final_answer(text)
        labels = record.get("labels", []) if text["source"] == "open" else answer["labels"]
        return answer | {
            "id": id_,
            "rows": text["rows"],
            "fields": fields.unpacked(text["fields"]),
            "labels": list(map(named, labels)),
            "suggestions": [s | named(s["label"]) for s in record.get("suggestions", ())],
            "confidence": record.get("confidence"),
            "because": record.get("because"),
            "fallback": fallback and fallback | named(fallback["label"]),
            "held_by": _holder(text, session),
            "can_undo": text["event"] is not None,
            "first_row": _first_row(db, id_),
            "history": [dict(e) | {"labels": json.loads(e["labels"] or "null")} for e in history],
        }


def final_answer(text: sqlite3.Row) -> dict[str, Any]:
    """A text's final labels and where they came from; `text` is a row of `WITH_EVENT`."""
    record, source = json.loads(text["record"] or "{}"), text["source"]
    answer = {"text": text["text"], "version": text["version"], "source": source, "labels": []}
    answer |= dict.fromkeys(("basis", "reason", "decided_by", "decided_at"))
    if text["key"] == NO_DOCUMENT:
        return answer | {"source": ""}
    if source == "person":
        who = {"decided_by": text["who"], "decided_at": text["at"]}
        return answer | who | {"labels": json.loads(text["labels"])}
    if source == "model":
        reason = "spot-check" if text["spot_check"] else None
        return answer | {"labels": record["labels"], "reason": reason, "basis": settled_by(record)}
    reason = record.get("reason") or ("unsure" if record.get("labels") else "no-label")
    return answer | {"reason": "reopened" if text["action"] == "reopen" else reason}


def settled_by(record: dict[str, Any]) -> str | None:
    """`index` or `rule` for an accepted record, unless it took the model's confidence as well."""
    return record.get("basis") if record.get("confidence", 1) == 1 else None


def record_event(
    db: sqlite3.Connection, id_: int, action: str, who: str, labels: list[str] | None = None
) -> None:
    text, checked, agreed = _text(db, id_), None, None
    if labels is not None and text["spot_check"]:
        record, checked = json.loads(text["record"]), text["model"]
        agreed = (
            record["main"] in labels if record.get("main") else {*record["labels"]} == {*labels}
        )
    change = {"action": action, "labels": None if labels is None else json.dumps(labels)}
    check = {"checked": checked, "agreed": agreed}
    event = insert(
        db, "events", text=id_, who=who, at=now(), previous=text["event"], **change, **check
    )
    db.execute(
        "UPDATE texts SET event = :event, action = (SELECT action FROM events WHERE id = :event), "
        "version = version + 1 WHERE id = :id",
        {"event": text["previous"] if action == "undo" else event, "id": id_},
    )


def _text(db: sqlite3.Connection, id_: int) -> sqlite3.Row:
    query = f"SELECT texts.*, labels, who, at, previous FROM {WITH_EVENT} WHERE texts.id = ?"
    if not (text := db.execute(query, [id_]).fetchone()):
        raise Missing(f"There is no document {id_}.")
    return text


def _holder(text: sqlite3.Row, session: str) -> str | None:
    """The name of whoever holds a lease on the text in another session."""
    held = text["held_in"] not in (None, session) and text["held_until"] >= time.time()
    return text["held_by"] if held else None


def _first_row(db: sqlite3.Connection, id_: int) -> dict[str, object] | None:
    row = db.execute(
        "SELECT name, position, header, reading, cells FROM rows JOIN files ON files.id = file "
        "WHERE text = ? ORDER BY rows.id LIMIT 1",
        [id_],
    ).fetchone()
    if not row:
        return None
    of_text = json.loads(row["reading"])["taken"].get("text_columns") or ["text"]
    pairs = zip(
        json.loads(row["header"]), map(cells.shown, cells.unpack(row["cells"])), strict=False
    )
    others = [
        [name, cell[:_CELL_CHARACTERS]] for name, cell in pairs if cell and name not in of_text
    ]
    return {"file": row["name"], "row": row["position"], "cells": others[:_CELLS_SHOWN]}
