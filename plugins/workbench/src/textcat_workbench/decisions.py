"""Recording what a person does to a row: deciding it, reopening it, or undoing one of those."""

import json
import sqlite3
from typing import Literal

from textcat_core import DataError, some
from textcat_workbench import answers, history
from textcat_workbench.codes.moves import Mover
from textcat_workbench.codes.table import current_edition
from textcat_workbench.sharing import sharing_among_others
from textcat_workbench.store import Conflict, Missing, insert, now

Scope = Literal["text", "row", "alone"]
"""The text is enough; the code depends on the row; or nothing is said of the text's other rows."""

EMPTY_ROWS = "file = ? AND reason = 'empty'"


def row_of(db: sqlite3.Connection, id_: int) -> sqlite3.Row:
    found = db.execute(
        "SELECT rows.*, name, closed_at FROM rows JOIN files ON files.id = file "
        "WHERE rows.id = ? AND source != ''",
        [id_],
    ).fetchone()
    if not found:
        raise Missing(f"There is no document {id_}.")
    return found


def open_row(db: sqlite3.Connection, id_: int) -> sqlite3.Row:
    """A row that may be changed."""
    _refuse_closed(row := row_of(db, id_))
    return row


def _refuse_closed(batch: sqlite3.Row) -> None:
    if batch["closed_at"]:
        raise Conflict(f"{batch['name']} is closed. Its rows stay as they are.")


def refuse_unknown(db: sqlite3.Connection, labels: list[str], mover: Mover) -> None:
    if lost := mover.labels(labels, current_edition(db)).lost:
        raise DataError(f"The code list has no {some((label[:50] for label in lost), 5)}.")


def decide(
    db: sqlite3.Connection, row: sqlite3.Row, labels: list[str], scope: Scope, who: str
) -> None:
    refuse_unknown(db, labels, mover := Mover(db))
    others = sharing_among_others(db, row, mover)
    if scope == "text" and (others.is_barred or others.answers - {frozenset(labels)}):
        # A reused decision that fails its spot check cannot be trusted on the other rows either.
        scope = "row" if row["reuses"] and row["reason"] == "spot-check" else "alone"
    _put_in_force(db, row, add_event(db, row, "decide", who, labels, scope), others.by_row)


def leave_empty_rows_uncoded(db: sqlite3.Connection, file: sqlite3.Row, who: str) -> int:
    """Decide that no code applies to a batch's open rows that have no text, and count them."""
    _refuse_closed(file)
    rows = db.execute(f"SELECT * FROM rows WHERE {EMPTY_ROWS}", [file["id"]]).fetchall()
    for row in rows:
        event = add_event(db, row, "decide", who, [])
        db.execute(
            "UPDATE rows SET event = ?, version = version + 1 WHERE id = ?", [event, row["id"]]
        )
    answers.settle_texts(db, list({row["text"] for row in rows}))
    history.record(db, who, "leave-empty", name=file["name"], rows=len(rows))
    return len(rows)


def reopen(db: sqlite3.Connection, row: sqlite3.Row, who: str) -> None:
    _put_in_force(db, row, add_event(db, row, "reopen", who))


def undo(db: sqlite3.Connection, row: sqlite3.Row, who: str, is_lead: bool) -> None:
    """Only a lead undoes another's change, and the page never asks for that."""
    query = "SELECT previous, who FROM events WHERE id = ? AND action != 'import'"
    if not (undone := db.execute(query, [row["event"]]).fetchone()):
        raise DataError("There is nothing to undo.")
    if undone["who"] != who and not is_lead:
        raise DataError(f"Only {undone['who']} can undo that. Save another answer instead.")
    add_event(db, row, "undo", who)
    db.execute(
        "UPDATE rows SET reuses = NULL, version = version + 1 WHERE text = ? AND reuses = ?",
        [row["text"], row["event"]],
    )
    _put_in_force(db, row, undone["previous"])


def add_event(
    db: sqlite3.Connection,
    row: sqlite3.Row,
    action: str,
    who: str,
    labels: list[str] | None = None,
    scope: Scope = "alone",
) -> int:
    what = {"action": action, "labels": None if labels is None else json.dumps(labels)}
    where = {"text": row["text"], "row": row["id"], "previous": row["event"], "scope": scope}
    return insert(db, "events", **what, **where, edition=current_edition(db), who=who, at=now())


def _put_in_force(
    db: sqlite3.Connection, row: sqlite3.Row, event: int | None, is_by_row: bool = False
) -> None:
    db.execute(
        "UPDATE rows SET event = ?, reuses = NULL, version = version + 1 WHERE id = ?",
        [event, row["id"]],
    )
    if is_by_row:
        answers.settle_row(db, row)
    else:
        answers.settle_texts(db, [row["text"]])
