"""Recording a row's second coding, and a lead's settling of it. The first stays in force."""

import json
import sqlite3

from textcat_workbench import answers, decisions
from textcat_workbench.agreement import tasks
from textcat_workbench.codes.moves import Mover


def record(db: sqlite3.Connection, row: sqlite3.Row, labels: list[str] | None, who: str) -> None:
    """In place of any earlier second answer. With None, that is only taken back."""
    earlier = "DELETE FROM events WHERE id = (SELECT second FROM doubles WHERE row = ?)"
    db.execute(earlier, [row["id"]])
    mover = Mover(db)
    given: list[object] = [None, None, None]
    if labels is not None:
        decisions.refuse_unknown(db, labels, mover)
        event = decisions.add_event(db, row, "decide", who, labels)
        given = [row["event"], event, _guess(db, row, mover)]
    query = "UPDATE doubles SET first = ?, second = ?, guess = ? WHERE row = ?"
    db.execute(query, [*given, row["id"]])
    tasks.follow(db, tasks.watched(db, [row["id"]])[row["id"]], row["source"], mover)


def _guess(db: sqlite3.Connection, row: sqlite3.Row, mover: Mover) -> str | None:
    """The model's labels, or else its best suggestion; unless it may have learned the row."""
    found = db.execute(
        "SELECT record, model FROM texts JOIN models ON models.id = model WHERE texts.id = :text "
        "AND record IS NOT NULL AND last_event < :event "
        "AND NOT EXISTS (SELECT 1 FROM events WHERE row = :id AND events.id <= last_event)",
        {key: row[key] for key in ("text", "event", "id")},
    ).fetchone()
    if not found:
        return None
    said = json.loads(found["record"])
    best = [each["label"] for each in said["suggestions"][:1] if said.get("status") != "accept"]
    moved = mover.of_model(said["labels"] or best, found["model"])
    return None if moved.lost else json.dumps(moved.labels)


def settle(db: sqlite3.Connection, row: sqlite3.Row) -> None:
    """A lead has just decided the row, which ends any disagreement or referral."""
    if db.execute("SELECT 1 FROM tasks WHERE row = ? AND kind != 'second'", [row["id"]]).fetchone():
        for table, is_open in ("doubles", "second IS NOT NULL"), ("comments", "refers"):
            db.execute(
                f"UPDATE {table} SET settled = (SELECT event FROM rows WHERE rows.id = :row) "
                f"WHERE row = :row AND settled IS NULL AND {is_open}",
                {"row": row["id"]},
            )
        answers.settle_texts(db, [row["text"]])


def unsettle(db: sqlite3.Connection, row: sqlite3.Row) -> None:
    """The event that `row` had in force has been undone, and what it settled is open again."""
    query = "UPDATE {} SET settled = NULL WHERE row = ? AND settled = ?"
    tables, values = ("doubles", "comments"), [row["id"], row["event"]]
    if sum(db.execute(query.format(table), values).rowcount for table in tables):
        answers.settle_texts(db, [row["text"]])
