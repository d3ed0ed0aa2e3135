"""Requests to train a model. They are in the database, so that they outlast a restart."""

import sqlite3

from textcat_workbench.store import now

_LATEST = "SELECT * FROM trainings ORDER BY id DESC LIMIT 1"


def add(db: sqlite3.Connection, who: str) -> None:
    db.execute("INSERT INTO trainings (asked_by, asked_at) VALUES (?, ?)", [who, now()])


def pending(db: sqlite3.Connection) -> sqlite3.Row | None:
    """The latest request, unless it has ended. It replaces all earlier ones."""
    latest = db.execute(_LATEST).fetchone()
    return latest if latest and not latest["ended"] else None


def failure(db: sqlite3.Connection) -> str | None:
    """The error with which the latest request ended, if any."""
    latest = db.execute(_LATEST).fetchone()
    return latest and latest["problem"]


def overrule(db: sqlite3.Connection) -> None:
    """Someone has chosen a model, and no training that was asked for before replaces it."""
    db.execute("UPDATE trainings SET overruled = 1 WHERE NOT ended")


def is_overruled(db: sqlite3.Connection, training: int) -> bool:
    return db.execute("SELECT overruled FROM trainings WHERE id = ?", [training]).fetchone()[0]


def end(db: sqlite3.Connection, training: int, problem: str | None = None) -> None:
    db.execute("UPDATE trainings SET ended = 1, problem = ? WHERE id = ?", [problem, training])
