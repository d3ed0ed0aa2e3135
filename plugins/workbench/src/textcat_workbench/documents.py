"""A row as a coder sees it: its text, suggestions, cells and history, and the rows like it."""

import json
import sqlite3
from typing import Any

from textcat_serve.app import Codes
from textcat_workbench import cells, fields
from textcat_workbench.batches import closed_codes
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.splits import EARLIER_ANSWER, earlier_answer
from textcat_workbench.sharing import sharing_among_others

Document = dict[str, Any]

OTHERS_SHOWN = 8

_HISTORY_SHOWN = 50
_CELLS_SHOWN = 30
_CELL_CHARACTERS = 300


def document_of(db: sqlite3.Connection, row: sqlite3.Row, codes: Codes, who: str) -> Document:
    """`row` is from `decisions.row_of`, and `who` is looking at it."""
    text = db.execute(
        "SELECT texts.text, fields, chances, record, texts.model AS scored_by, action, scope, who, "
        f"at, edition, events.labels AS given FROM {EARLIER_ANSWER} WHERE rows.id = ?",
        [row["id"]],
    ).fetchone()
    mover = Mover(db)
    record = mover.record(json.loads(text["record"] or "{}"), text["scored_by"])
    labels, suggestions, lost = json.loads(row["labels"]), record["suggestions"], []
    if row["closed_at"]:  # its codes mean what they meant then
        codes, suggestions, record = closed_codes(db, row["file"]), [], {}
    elif row["source"] == "open":
        earlier = earlier_answer(text, mover)
        labels, lost = earlier.labels, earlier.lost
        if earlier.candidates:
            first = _candidates(earlier.candidates, json.loads(text["chances"] or "{}"))
            suggestions = [
                *first,
                *(s for s in suggestions if s["label"] not in earlier.candidates),
            ]
            labels = [*labels, first[0]["label"]]
    fallback, is_own = record.get("fallback"), row["event"] and text["action"] != "import"
    others = sharing_among_others(db, row, mover)
    return answer_of(row, text) | {
        "id": row["id"],
        "closed": bool(row["closed_at"]),
        "fields": fields.unpacked(text["fields"]),
        "labels": list(map(codes.named, labels)),
        "lost": [_as_it_was(db, label) for label in lost],
        "suggestions": [s | codes.named(s["label"]) for s in suggestions],
        "confidence": record.get("confidence"),
        "because": record.get("because"),
        "fallback": fallback and fallback | codes.named(fallback["label"]),
        "can_undo": bool(is_own) and text["who"] == who and not row["closed_at"],
        "decided_scope": text["scope"] if is_own else None,
        "can_share": not others.is_barred,
        "first_row": _placed(db, row["id"], codes),
        "reused_from": _reused_from(db, row),
        "history": _history(db, row),
        **_others(db, row, codes),
    }


def answer_of(row: sqlite3.Row, text: sqlite3.Row) -> dict[str, Any]:
    """A row's state. `text` has the text, and `who` and `at` of the row's event."""
    is_decided = row["source"] == "person"
    return {key: row[key] for key in ("version", "source", "basis", "reason")} | {
        "text": text["text"],
        "decided_by": text["who"] if is_decided else None,
        "decided_at": text["at"] if is_decided else None,
    }


def _candidates(labels: list[str], chances: dict[str, float]) -> list[dict[str, Any]]:
    found = [{"label": label, "score": chances.get(label, 1 / len(labels))} for label in labels]
    return sorted((each | {"candidate": True} for each in found), key=lambda each: -each["score"])


def _as_it_was(db: sqlite3.Connection, label: str) -> dict[str, str]:
    """With its title if it is retired. That of a code in use may be a new meaning's."""
    found = db.execute("SELECT title FROM codes WHERE label = ? AND retired", [label]).fetchone()
    return {"label": label, "title": found[0] if found else ""}


def _history(db: sqlite3.Connection, row: sqlite3.Row) -> list[dict[str, Any]]:
    found = db.execute(
        "SELECT CASE id WHEN (SELECT second FROM doubles WHERE row = :id) THEN 'second' "
        "ELSE action END AS action, labels, scope, who, at FROM events WHERE text = :text "
        "AND (row = :id OR row IS NULL AND :event IS NOT NULL) ORDER BY id DESC LIMIT :limit",
        {"text": row["text"], "id": row["id"], "event": row["event"], "limit": _HISTORY_SHOWN},
    )
    return [dict(event) | {"labels": json.loads(event["labels"] or "null")} for event in found]


def _reused_from(db: sqlite3.Connection, row: sqlite3.Row) -> dict[str, Any] | None:
    """Whose decision the row has. Its `document`, `file` and `line` are null once removed."""
    found = db.execute(
        "SELECT action, who, at, CASE WHEN name IS NOT NULL THEN rows.id END AS document, "
        "name AS file, CASE WHEN name IS NOT NULL THEN line END AS line FROM events "
        "LEFT JOIN rows ON rows.id = row LEFT JOIN files ON files.id = file WHERE events.id = ?",
        [row["reuses"]],
    ).fetchone()
    return found and dict(found)


def _others(db: sqlite3.Connection, row: sqlite3.Row, codes: Codes) -> dict[str, Any]:
    """How many `rows` have this text, and some of the `others`: the latest, which are open."""
    alike = "FROM rows WHERE text = ? AND file IS NOT NULL"
    [count] = db.execute(  # in two parts, each of which an index answers
        "SELECT (SELECT count(*) FROM rows WHERE text = ?1) - "
        "(SELECT count(*) FROM rows INDEXED BY rows_by_file WHERE file IS NULL AND text = ?1)",
        [row["text"]],
    ).fetchone()
    found = db.execute(
        f"SELECT id {alike} AND id != ? ORDER BY id DESC LIMIT ?",
        [row["text"], row["id"], OTHERS_SHOWN],
    ).fetchall()
    return {"rows": count, "others": [_placed(db, id_, codes) for [id_] in reversed(found)]}


def _placed(db: sqlite3.Connection, id_: int, codes: Codes) -> dict[str, object]:
    """A row's place in its file, its answer, and the cells beside its text."""
    row = db.execute(
        "SELECT name, position, line, header, reading, cells, source, labels FROM rows "
        "JOIN files ON files.id = file WHERE rows.id = ?",
        [id_],
    ).fetchone()
    of_text = json.loads(row["reading"])["taken"].get("text_columns") or ["text"]
    pairs = zip(
        json.loads(row["header"]), map(cells.shown, cells.unpack(row["cells"])), strict=False
    )
    beside = [
        [name, cell[:_CELL_CHARACTERS]] for name, cell in pairs if cell and name not in of_text
    ]
    return {
        "document": id_,
        "file": row["name"],
        "row": row["position"],
        "line": row["line"],
        "source": row["source"],
        "labels": list(map(codes.named, json.loads(row["labels"]))),
        "cells": beside[:_CELLS_SHOWN],
    }
