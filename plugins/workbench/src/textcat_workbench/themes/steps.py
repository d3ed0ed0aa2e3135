"""The stored steps of a proposal. The latest draft counts, so taking a step back deletes it."""

import json
import sqlite3
from typing import NamedTuple

from textcat_workbench.store import Conflict, insert
from textcat_workbench.themes.drafts import Draft

MOST_STEPS = 100

_LIVE = "(change IS NULL OR change IN (SELECT id FROM changes WHERE undone))"
"""Undoing an adoption brings its proposal back."""


class Search(NamedTuple):
    first: bool
    """Whether the project had no codes."""
    encoder: str | None
    themes: int | None = None
    split: int | None = None
    """The theme of the draft to look within."""


def latest(db: sqlite3.Connection) -> sqlite3.Row | None:
    return db.execute(
        "SELECT id, kind, search, starts, problem, draft IS NULL AS is_open FROM theme_steps "
        f"WHERE {_LIVE} ORDER BY id DESC LIMIT 1"
    ).fetchone()


def pending(db: sqlite3.Connection) -> sqlite3.Row | None:
    """The search that has neither ended nor failed."""
    step = latest(db)
    return step if step and step["is_open"] and not step["problem"] else None


def search_of(step: sqlite3.Row) -> Search:
    return Search(**json.loads(step["search"]))


def draft(db: sqlite3.Connection) -> Draft | None:
    query = f"SELECT draft FROM theme_steps WHERE {_LIVE} AND draft IS NOT NULL ORDER BY id DESC"
    found = db.execute(f"{query} LIMIT 1").fetchone()
    return found and Draft.model_validate_json(found[0])


def count(db: sqlite3.Connection) -> int:
    return db.execute(f"SELECT count(*) FROM theme_steps WHERE {_LIVE}").fetchone()[0]


def add(db: sqlite3.Connection, kind: str, what: Draft | Search) -> None:
    """It replaces a search that has failed, and a proposal that has been adopted."""
    refuse_while_searching(db)
    db.execute(f"DELETE FROM theme_steps WHERE draft IS NULL OR NOT {_LIVE}")
    if isinstance(what, Draft):
        insert(db, "theme_steps", kind=kind, draft=what.model_dump_json())
    else:
        insert(db, "theme_steps", kind=kind, search=json.dumps(what._asdict()))
    newest = "SELECT id FROM theme_steps ORDER BY id DESC LIMIT ?"
    db.execute(f"DELETE FROM theme_steps WHERE id NOT IN ({newest})", [MOST_STEPS])


def refuse_while_searching(db: sqlite3.Connection) -> None:
    if pending(db):
        raise Conflict("Themes are being found. Wait for them, or stop that.")


def delete(db: sqlite3.Connection, step: int) -> None:
    db.execute("DELETE FROM theme_steps WHERE id = ?", [step])


def end(db: sqlite3.Connection, step: int, outcome: Draft | str) -> None:
    """With what was found, or with the problem."""
    values = (None, outcome) if isinstance(outcome, str) else (outcome.model_dump_json(), None)
    db.execute("UPDATE theme_steps SET (draft, problem) = (?, ?) WHERE id = ?", [*values, step])


def close(db: sqlite3.Connection, change: int) -> None:
    db.execute("DELETE FROM theme_steps WHERE draft IS NULL")
    db.execute("UPDATE theme_steps SET change = ?", [change])


def forget(db: sqlite3.Connection, file: int) -> None:
    """Delete the drafts that have a removed file's texts, and any search, which may have too."""
    db.execute(
        "DELETE FROM theme_steps WHERE draft IS NULL "
        "OR ? IN (SELECT value FROM json_each(draft, '$.files'))",
        [file],
    )
