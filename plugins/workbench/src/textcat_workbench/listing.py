"""What the page shows of a project: its progress, files, rows and models."""

import json
import math
import sqlite3
import time
from typing import Any

from textcat_serve.app import Codes
from textcat_workbench.cells import search_form
from textcat_workbench.review_queue import WITH_EVENT, final_answer
from textcat_workbench.store import setting

SOURCES = "person", "model", "open"

_TEXT_SHOWN = 500
_Z = 1.96


def progress(db: sqlite3.Connection) -> dict[str, Any]:
    totals = db.execute("SELECT * FROM totals").fetchall()
    rows = {total["source"]: total["rows"] for total in totals}
    [fresh] = db.execute(
        "SELECT count(*) FROM events CROSS JOIN texts ON texts.id = events.text "
        "WHERE events.id > (SELECT ifnull(max(last_event), 0) FROM models) "
        "AND texts.event = events.id AND events.action = 'decide'"
    ).fetchone()
    coders = db.execute(
        "SELECT DISTINCT held_by FROM texts INDEXED BY leases "
        "WHERE held_in IS NOT NULL AND held_until >= ? ORDER BY 1",
        [time.time()],
    )
    return {
        "rows": {"total": sum(rows.values()), **rows},
        "queue": sum(total["queued"] for total in totals),
        "new_decisions": fresh,
        "coders": [name for [name] in coders],
        "checks": _checks(db),
    }


def _checks(db: sqlite3.Connection) -> dict[str, float | None]:
    """How the spot checks of the model in use came out, with Wilson's 95% interval."""
    n, right = db.execute(
        "SELECT count(*), ifnull(sum(agreed), 0) FROM events CROSS JOIN texts "
        "ON texts.id = events.text WHERE checked = ? AND texts.event = events.id",
        [setting(db, "model")],
    ).fetchone()
    if not n:
        return {"checked": 0, "right": 0, "low": None, "high": None}
    centre, spread = right + _Z**2 / 2, _Z * math.sqrt(right * (n - right) / n + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (n + _Z**2) for sign in (-1, 1))
    return {"checked": n, "right": right, "low": max(0.0, low), "high": min(1.0, high)}


def files(db: sqlite3.Connection) -> list[dict[str, object]]:
    listed = "SELECT id, kind, name, rows, added_by, added_at FROM files WHERE NOT removed"
    found = {row["id"]: dict(row) for row in db.execute(listed)}
    for file in found.values():
        file |= dict.fromkeys(SOURCES if file["kind"] == "batch" else (), 0)
    counts = (
        "SELECT file, source, count(*) FROM rows JOIN texts ON texts.id = rows.text "
        "WHERE texts.rows GROUP BY 1, 2"
    )
    for file, source, count in db.execute(counts):
        found[file][source] = count
    return list(found.values())


def rows(
    db: sqlite3.Connection,
    codes: Codes,
    after: int,
    limit: int,
    q: str,
    **filters: str | int | None,
) -> dict[str, object]:
    """Rows in order, past the one numbered `after`, that have every word of `q` in some cell."""
    conditions = {
        "file": "file = :file",
        "source": "source = :source",
        "by": "source = 'person' AND who = :by",
        "label": "source != 'open' AND :label IN (SELECT value FROM json_each(CASE source "
        "WHEN 'person' THEN labels ELSE json_extract(record, '$.labels') END))",
    }
    words = {f"word{at}": word for at, word in enumerate(search_form([q]).split()[:20])}
    where = ["texts.rows", *(f"instr(words, :{name})" for name in words)]
    where += [conditions[name] for name, value in filters.items() if value]
    found = db.execute(
        "SELECT texts.*, labels, who, at, rows.id AS cursor, position, name FROM rows "
        f"CROSS JOIN files ON files.id = file CROSS JOIN {WITH_EVENT} "
        f"WHERE texts.id = rows.text AND {' AND '.join(['rows.id > :after', *where])} "
        "ORDER BY rows.id LIMIT :limit",
        words | filters | {"after": after, "limit": limit + 1},
    ).fetchall()
    listed = []
    for row in found[:limit]:
        answer = final_answer(row) | {
            "file": row["name"],
            "row": row["position"],
            "document": row["id"],
        }
        labels = list(map(codes.named, answer["labels"]))
        listed.append(answer | {"labels": labels, "text": row["text"][:_TEXT_SHOWN]})
    return {"rows": listed, "next": found[limit - 1]["cursor"] if len(found) > limit else None}


def models(db: sqlite3.Connection) -> list[dict[str, object]]:
    in_use = setting(db, "model")
    listed = db.execute(
        "SELECT id, origin, created_at, created_by, documents, accepts, figures FROM models "
        "ORDER BY id DESC"
    )
    return [
        dict(m) | {"in_use": m["id"] == in_use, "figures": json.loads(m["figures"])} for m in listed
    ]
