"""Work that only some people may do: a second coding, and what a lead has to settle.

It is kept apart from the queue, whose rows anyone may take, so that nobody is told of work that
they cannot do. `answers.py` derives it along with each row's answer.
"""

import json
import sqlite3
from collections.abc import Iterable
from typing import Any

from textcat_workbench.codes.moves import Mover

FOR_ASKER = """EXISTS (SELECT 1 FROM tasks WHERE tasks.row = rows.id AND not_for != :who
    AND (kind = 'second' OR :is_lead))"""
"""SQL: whether a row has a task that the person `:who` may do."""

IN_ORDER = " UNION ALL ".join(
    f"SELECT row AS id FROM tasks WHERE {may} AND kind = '{kind}' AND not_for {side} :who"
    for may, kind in [(":is_lead", "referred"), (":is_lead", "dispute"), ("1", "second")]
    for side in "<>"  # unlike !=, these pass over a lone coder's thousands without reading them
)
"""SQL: the rows of those tasks."""


def watched(db: sqlite3.Connection, rows: Iterable[int]) -> dict[int, sqlite3.Row]:
    """Those of the rows that have a task or may get one, each with what `follow` needs."""
    found = db.execute(
        "SELECT value AS row, place, first, second, doubles.settled, kind, not_for, (SELECT who "
        "FROM comments WHERE comments.row = value AND refers AND comments.settled IS NULL "
        "ORDER BY id DESC) AS referrer FROM json_each(?) LEFT JOIN doubles ON doubles.row = value "
        "LEFT JOIN tasks ON tasks.row = value WHERE coalesce(place, kind, referrer) IS NOT NULL",
        [json.dumps([*rows])],
    )
    return {each["row"]: each for each in found}


def follow(db: sqlite3.Connection, watch: sqlite3.Row, source: str, mover: Mover) -> None:
    """Store the task of a watched row, whose answer now has that source."""
    task = _task(db, watch, source, mover)
    if task and task != (watch["kind"], watch["not_for"]):
        db.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?, ?)", [watch["row"], *task])
    elif not task and watch["kind"]:
        db.execute("DELETE FROM tasks WHERE row = ?", [watch["row"]])


def _task(
    db: sqlite3.Connection, watch: sqlite3.Row, source: str, mover: Mover
) -> tuple[str, str] | None:
    if watch["referrer"]:
        return "referred", watch["referrer"]
    if watch["second"]:
        query = "SELECT labels, edition FROM events WHERE id IN (?, ?)"
        given = db.execute(query, [watch["first"], watch["second"]]).fetchall()
        first, second = (mover.labels(json.loads(labels), edition) for labels, edition in given)
        is_agreed = {*first.labels, *first.lost} == {*second.labels, *second.lost}
        return None if is_agreed or watch["settled"] else ("dispute", "")
    if watch["place"] is None or source != "person":
        return None
    # Where one person has changed another's decision, no answer is one person's own.
    coders = db.execute(
        "SELECT who FROM events WHERE row = :row AND action = 'decide' UNION "
        "SELECT who FROM rows JOIN events ON events.id = event WHERE rows.id = :row",
        {"row": watch["row"]},
    ).fetchall()
    return ("second", coders[0]["who"]) if len(coders) == 1 else None


def drop(db: sqlite3.Connection, file: int) -> list[int]:
    """Forget the tasks of a batch that is closed or removed. Gives their rows."""
    query = "SELECT row FROM tasks CROSS JOIN rows ON rows.id = row WHERE file = ?"
    rows = [row for [row] in db.execute(query, [file])]
    db.executemany("DELETE FROM tasks WHERE row = ?", zip(rows))
    return rows


def for_leads(db: sqlite3.Connection, file: int) -> int:
    """How many rows of a batch wait to be settled."""
    return db.execute(
        "SELECT count(*) FROM tasks CROSS JOIN rows ON rows.id = row "
        "WHERE kind IN ('dispute', 'referred') AND file = ?",
        [file],
    ).fetchone()[0]


def counts(db: sqlite3.Connection) -> list[dict[str, Any]]:
    """How many `rows` have a task of each `kind`, by whom it is `not_for`."""
    query = "SELECT kind, not_for, count(*) AS rows FROM tasks GROUP BY kind, not_for"
    return list(map(dict, db.execute(query)))
