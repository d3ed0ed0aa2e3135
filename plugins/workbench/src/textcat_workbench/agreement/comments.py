"""What coders say about a row, and the rows that wait for a lead."""

import sqlite3
from typing import Any

from textcat_workbench import answers, decisions
from textcat_workbench.store import insert, now

_LISTED = 100
_PLACED = "rows.id AS document, name AS file, line, substr(texts.text, 1, 500) AS text"
_JOINED = """CROSS JOIN rows ON rows.id = row CROSS JOIN files ON files.id = rows.file
    CROSS JOIN texts ON texts.id = rows.text WHERE files.id = ifnull(?, files.id)"""


def add(db: sqlite3.Connection, id_: int, text: str, refers: bool, who: str) -> None:
    """A referred row leaves the coders' queue until a lead has decided it."""
    row = decisions.open_row(db, id_)
    said = {"row": id_, "who": who, "text": text, "refers": refers}
    latest = db.execute(
        "SELECT row, who, text, refers FROM comments WHERE row = ? AND settled IS NULL "
        "ORDER BY id DESC",
        [id_],
    ).fetchone()
    if latest and dict(latest) == said:  # a request whose first reply was lost
        return
    insert(db, "comments", **said, at=now())
    if refers:
        # People talk about such a row, so that no later answer to it would be blind.
        db.execute("DELETE FROM doubles WHERE row = ? AND second IS NULL", [id_])
        db.execute("UPDATE leases SET row = NULL WHERE row = ?", [id_])
        answers.settle_texts(db, [row["text"]])


def of_row(db: sqlite3.Connection, id_: int) -> list[dict[str, Any]]:
    query = "SELECT who, at, text, refers FROM comments WHERE row = ? ORDER BY id DESC LIMIT ?"
    found = db.execute(query, [id_, _LISTED])
    return [dict(each) | {"refers": bool(each["refers"])} for each in found]


def for_lead(db: sqlite3.Connection, file: int | None) -> dict[str, list[dict[str, Any]]]:
    """The first rows that are `waiting` to be settled, and the latest `comments`."""
    waiting = db.execute(
        f"SELECT tasks.kind, {_PLACED} FROM tasks {_JOINED} "
        "AND tasks.kind IN ('dispute', 'referred') ORDER BY row LIMIT ?",
        [file, _LISTED],
    )
    latest = db.execute(
        f"SELECT who, at, comments.text AS comment, {_PLACED} FROM comments {_JOINED} "
        "AND comments.text != '' ORDER BY comments.id DESC LIMIT ?",
        [file, _LISTED],
    )
    return {"waiting": list(map(dict, waiting)), "comments": list(map(dict, latest))}
