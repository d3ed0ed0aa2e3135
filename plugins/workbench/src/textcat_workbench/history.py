"""Who added, removed, trained, rolled back, changed a code or closed a batch."""

import json
import sqlite3
from typing import Any

from textcat_workbench.store import insert, now


def record(db: sqlite3.Connection, who: str, what: str, /, **about: object) -> None:
    insert(db, "history", at=now(), who=who, what=what, about=json.dumps(about))


def entries(db: sqlite3.Connection, before: int | None, limit: int) -> dict[str, Any]:
    """Newest first, a page at a time. A change of the code list says whether it was `undone`."""
    found = db.execute(
        "SELECT history.*, undone FROM history LEFT JOIN changes "
        "ON changes.id = json_extract(history.about, '$.change') "
        "WHERE :before IS NULL OR history.id < :before ORDER BY history.id DESC LIMIT :limit",
        {"before": before, "limit": limit + 1},
    ).fetchall()
    listed = [
        json.loads(entry["about"])
        | {key: entry[key] for key in ("id", "at", "who", "what")}
        | ({} if entry["undone"] is None else {"undone": bool(entry["undone"])})
        for entry in found[:limit]
    ]
    return {"history": listed, "next": listed[-1]["id"] if len(found) > limit else None}
