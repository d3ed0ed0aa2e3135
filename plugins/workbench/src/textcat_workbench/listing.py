"""What the page shows of a project: its progress, files and models."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from textcat_workbench import checks
from textcat_workbench.agreement import tasks
from textcat_workbench.answers import SOURCES
from textcat_workbench.decisions import EMPTY_ROWS
from textcat_workbench.store import setting


def progress(db: sqlite3.Connection) -> dict[str, Any]:
    totals = db.execute("SELECT * FROM totals").fetchall()
    counts = _counts(totals)
    [fresh] = db.execute(
        "SELECT count(*) FROM events LEFT JOIN rows ON rows.id = row "
        "WHERE events.id > (SELECT ifnull(max(last_event), 0) FROM models) "
        "AND (event = events.id OR row IS NULL) AND action IN ('decide', 'import')"
    ).fetchone()
    coders = db.execute(
        "SELECT DISTINCT who FROM leases WHERE row IS NOT NULL AND until >= ? ORDER BY 1",
        [time.time()],
    )
    samples = db.execute(
        "SELECT samples.id, missed FROM files JOIN samples ON samples.id = sample "
        "WHERE closed_at IS NULL AND model = ?",
        [setting(db, "model")],
    ).fetchall()
    missed = any(sample["missed"] for sample in samples)
    return {
        "rows": {"total": sum(counts["sources"].values()), **_grouped(counts["sources"])},
        **counts,
        "new_decisions": fresh,
        "coders": [name for [name] in coders],
        "tasks": tasks.counts(db),
        "proposals": db.execute("SELECT count(*) FROM proposals").fetchone()[0],
        "checks": checks.outcome(db, [sample["id"] for sample in samples]) | {"missed": missed},
    }


def _counts(totals: Iterable[sqlite3.Row]) -> dict[str, Any]:
    """The rows by source, those of them that are final and have `no_code`, and the `queue`."""
    sources, others = dict.fromkeys(SOURCES, 0), Counter(queue=0, no_code=0)
    for total in totals:
        sources[total["source"]] += total["rows"]
        others["queue"] += total["queued"]
        others["no_code"] += total["no_code"] if total["source"] != "open" else 0
    return {"sources": sources, **others}


def _grouped(sources: dict[str, int]) -> dict[str, int]:
    """Labels that came in a file, and reused ones, are people's too."""
    by_people = sources["person"] + sources["file"] + sources["same-text"]
    return {"person": by_people, "model": sources["model"], "open": sources["open"]}


def files(db: sqlite3.Connection) -> list[dict[str, object]]:
    listed = db.execute(
        "SELECT files.id, kind, name, rows, added_by, added_at, closed_by, closed_at, sample, "
        "model, target, missed FROM files LEFT JOIN samples ON samples.id = sample "
        "WHERE NOT removed ORDER BY files.id"
    ).fetchall()

    def described(file: sqlite3.Row) -> dict[str, object]:
        found = {key: file[key] for key in ("id", "kind", "name", "rows", "added_by", "added_at")}
        if file["kind"] != "batch":
            return found
        counts = _counts(db.execute("SELECT * FROM totals WHERE file = ?", [file["id"]]))
        promise = {"model": file["model"], "target": file["target"], "missed": bool(file["missed"])}
        found["checks"] = checks.outcome(db, [file["sample"]]) | promise
        empty = db.execute(f"SELECT count(*) FROM rows WHERE {EMPTY_ROWS}", [file["id"]])
        [found["empty"]] = empty.fetchone()
        found["with_lead"] = tasks.for_leads(db, file["id"])
        found |= {key: file[key] for key in ("closed_by", "closed_at")}
        return found | counts | _grouped(counts["sources"])

    return list(map(described, listed))


def models(db: sqlite3.Connection) -> list[dict[str, object]]:
    in_use = setting(db, "model")
    listed = db.execute(
        "SELECT id, origin, created_at, created_by, documents, accepts, figures, set_aside, "
        "withdrawn FROM models ORDER BY id DESC"
    )
    return [
        dict(model)
        | {"in_use": model["id"] == in_use, "withdrawn": bool(model["withdrawn"])}
        | {"figures": json.loads(model["figures"])}
        for model in listed
    ]
