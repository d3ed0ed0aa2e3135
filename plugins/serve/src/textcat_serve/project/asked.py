"""The trainings that were asked for. They are in the database, so a restart takes them up."""

import sqlite3

from textcat_serve.project.store import now

MOST_STARTS = 3
"""A training that kills the server, as for want of memory, must not do so at every start."""

_LATEST = "SELECT * FROM trainings ORDER BY id DESC LIMIT 1"


def ask(db: sqlite3.Connection, who: str) -> None:
    db.execute("INSERT INTO trainings (asked_by, asked_at) VALUES (?, ?)", [who, now()])


def pending(db: sqlite3.Connection) -> sqlite3.Row | None:
    """The latest, unless it has ended. It stands for the earlier ones too."""
    latest = db.execute(_LATEST).fetchone()
    return latest if latest and not latest["ended"] else None


def failure(db: sqlite3.Connection) -> str | None:
    """Why the latest gave no model."""
    latest = db.execute(_LATEST).fetchone()
    return latest and latest["problem"]


def count_start(db: sqlite3.Connection, training: int) -> None:
    db.execute("UPDATE trainings SET starts = starts + 1 WHERE id = ?", [training])


def end(db: sqlite3.Connection, training: int, problem: str | None = None) -> None:
    db.execute("UPDATE trainings SET ended = 1, problem = ? WHERE id = ?", [problem, training])
