"""A batch's quality statement. It holds no row's text and no person's name."""

import json
import sqlite3
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, BinaryIO

from textcat_core import DataError
from textcat_count.intervals import Z
from textcat_count.planning import widest_margin
from textcat_count.results import Change
from textcat_report.pages import render
from textcat_workbench import checks
from textcat_workbench.agreement.figures import agreement_of
from textcat_workbench.batches import batches, table_of
from textcat_workbench.results.counting import Question, count
from textcat_workbench.results.drift import drift_of
from textcat_workbench.results.editions import edition_of
from textcat_workbench.results.language import Language
from textcat_workbench.store import now

MOST_MOVED = 15

_CHECKED = "model", "same-text", "ruled"

Facts = dict[str, Any]


@dataclass(kw_only=True)
class PageWriter:
    def write(self, result: Facts, file: BinaryIO) -> None:
        file.write(as_page(result).encode("utf-8", "replace"))


def as_page(facts: Facts) -> str:
    """In English, unless the facts have a `lang`."""
    language = Language(facts.get("lang", "en"))
    return render("textcat_workbench.results", "statement.html", language=language, **facts)


def keep(db: sqlite3.Connection, batch: int) -> None:
    """For a batch that has just been closed: the batch before it may yet change."""
    db.execute("UPDATE files SET closed_statement = NULL WHERE id = ?", [batch])
    facts = json.dumps(facts_of(db, batch))
    db.execute("UPDATE files SET closed_statement = ? WHERE id = ?", [facts, batch])


def facts_of(db: sqlite3.Connection, batch: int | str) -> Facts:
    [file] = batches(db, batch)
    if file["closed_at"] and file["closed_statement"]:
        return json.loads(file["closed_statement"])
    sources = db.execute(
        "SELECT ifnull(basis, source), count(*) FROM rows WHERE file = ? AND source != '' "
        "GROUP BY 1",
        [file["id"]],
    )
    last = [each for each in batches(db, None) if each["id"] < file["id"]][-1:]
    return {
        "name": file["name"],
        "added_at": file["added_at"],
        "closed_at": file["closed_at"],
        "made_at": file["closed_at"] or now(),
        "sources": dict(sources.fetchall()),
        "model": _model(db, file),
        "edition": _edition(db, file),
        "checks": {k: checks.outcome(db, [file["sample"]], k) for k in _CHECKED},
        "agreement": _agreement(db, file),
        "counts": _counts(db, file),
        "drift": drift_of(db, file["id"]),
        "last": _since(db, file, last[0]) if last else None,
    }


def _model(db: sqlite3.Connection, file: sqlite3.Row) -> Facts | None:
    found = db.execute(
        "SELECT models.id, origin, created_at, documents, digest, target, on_top, missed "
        "FROM samples JOIN models ON models.id = model WHERE samples.id = ?",
        [file["sample"]],
    ).fetchone()
    return found and dict(found)


def _agreement(db: sqlite3.Connection, file: sqlite3.Row) -> Facts:
    found = agreement_of(db, file["id"])
    return {key: found[key] for key in ("drawn", "coded", "unsettled", "same", "alpha", "levels")}


def _edition(db: sqlite3.Connection, file: sqlite3.Row) -> Facts:
    edition = edition_of(db, file)
    changes = "FROM history WHERE what LIKE 'codes-%' AND json_extract(about, '$.change') <= ?"
    [changed_at] = db.execute(f"SELECT max(at) {changes}", [edition]).fetchone()
    source = db.execute(
        "SELECT name FROM changes AS own JOIN files ON files.id = file WHERE files.kind = 'labels' "
        "AND own.id <= :edition AND NOT EXISTS (SELECT 1 FROM changes WHERE undoes = own.id AND "
        "id <= :edition) ORDER BY own.id DESC",
        {"edition": edition},
    ).fetchone()
    about = {"number": edition, "changed_at": changed_at, "file": source and source[0]}
    return about | {"codes": len(table_of(db, file).titles)}


def _counts(db: sqlite3.Connection, file: sqlite3.Row) -> Facts | None:
    try:
        counts = count(db, Question(batch=file["id"])).counts
    except DataError:  # there are no codes, or no rows
        return None
    margin = None if counts.overall.unchecked else widest_margin(counts.overall)
    return {"margin": margin, "sampled": counts.overall.sampled, "cautions": counts.cautions}


def _since(db: sqlite3.Connection, file: sqlite3.Row, last: sqlite3.Row) -> Facts:
    """Each batch is taken as a sample of its time, so that chance alone moves no code."""
    found: Facts = {"name": last["name"], "drift": drift_of(db, last["id"]), "compared": 0}
    try:
        counts, notes, _ = count(db, Question(batch=file["id"], since=last["id"], population=True))
    except DataError:
        return found
    now_ = {each.label: each for each in counts.overall.counts}
    changes = [c for c in counts.changes if c.low is not None and _is_met(c, now_[c.label].share)]
    stretch = NormalDist().inv_cdf(1 - 0.025 / max(1, len(changes))) / Z
    moved = sorted((c for c in changes if _is_clear(c, stretch)), key=lambda c: -abs(c.change))
    listed = [
        {key: getattr(each, key) for key in ("label", "change", "low", "high")}
        | {"title": now_[each.label].title, "share": now_[each.label].share}
        for each in moved[:MOST_MOVED]
    ]
    about = {"compared": len(changes), "incomparable": notes.get("incomparable", 0)}
    return found | about | {"moved": len(moved), "codes": listed}


def _is_met(change: Change, share: float) -> bool:
    return bool(share or change.change)


def _is_clear(change: Change, stretch: float) -> bool:
    """With an interval that is stretched for the number of codes, by Bonferroni's rule."""
    nearer = (change.low if change.change > 0 else change.high) or 0
    return abs(change.change) > stretch * abs(change.change - nearer)
