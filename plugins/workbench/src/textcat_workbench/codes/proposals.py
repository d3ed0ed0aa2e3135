"""Codes that coders have asked for, until the lead adds or declines them."""

import sqlite3
from typing import Any

from textcat_workbench import decisions, history
from textcat_workbench.store import Missing, insert, now


def propose(db: sqlite3.Connection, title: str, row: int | None, who: str) -> int:
    """`row` is the one that needs the code."""
    if row is not None:
        decisions.row_of(db, row)
    history.record(db, who, "propose-code", title=title)
    return insert(db, "proposals", title=title, row=row, who=who, at=now())


def waiting(db: sqlite3.Connection) -> list[dict[str, Any]]:
    found = db.execute(
        "SELECT proposals.id, title, who, at, rows.id AS document, texts.text FROM proposals "
        "LEFT JOIN rows ON rows.id = row AND file IS NOT NULL "
        "LEFT JOIN texts ON texts.id = rows.text ORDER BY proposals.id"
    )
    return list(map(dict, found))


def grant(db: sqlite3.Connection, id_: int, label: str) -> None:
    """If its row is still open, it gets the code as the proposer's decision."""
    proposal = _take(db, id_)
    is_open = "SELECT 1 FROM rows WHERE id = ? AND source = 'open' AND place IS NOT NULL"
    if db.execute(is_open, [proposal["row"]]).fetchone():
        decisions.decide(
            db, decisions.row_of(db, proposal["row"]), [label], "text", proposal["who"]
        )


def decline(db: sqlite3.Connection, id_: int, who: str) -> None:
    history.record(db, who, "decline-code", title=_take(db, id_)["title"])


def _take(db: sqlite3.Connection, id_: int) -> sqlite3.Row:
    if not (found := db.execute("SELECT * FROM proposals WHERE id = ?", [id_]).fetchone()):
        raise Missing(f"There is no proposal {id_}.")
    db.execute("DELETE FROM proposals WHERE id = ?", [id_])
    return found
