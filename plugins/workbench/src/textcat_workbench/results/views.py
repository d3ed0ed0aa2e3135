"""Counts as the Results screen takes them."""

import sqlite3
from typing import Any

from textcat_count import wording
from textcat_count.page import MOST_CELLS, MOST_CODES
from textcat_count.planning import widest_margin
from textcat_count.results import Count, Part
from textcat_workbench.results.counting import Result
from textcat_workbench.results.precision import checks_needed

MARGINS = 0.05, 0.03, 0.02, 0.01, 0.005

_TEXT_SHOWN = 400


def as_reply(db: sqlite3.Connection, result: Result) -> dict[str, Any]:
    """The commonest codes that any row has. The downloads have them all."""
    counts, met = result.counts, wording.met(result.counts)
    met |= {change.label for change in counts.changes if change.change}
    ranked = sorted((c for c in counts.overall.counts if c.label in met), key=lambda c: -c.share)
    most = min(MOST_CODES, MOST_CELLS // max(1, len(counts.groups)))
    shown = {count.label for count in ranked[:most]}

    def part(own: Part) -> dict[str, Any]:
        listed = [_described(count) for count in own.counts if count.label in shown]
        return own.to_json() | {"group": own.group, "counts": listed}

    return {
        "name": counts.name,
        "overall": part(counts.overall),
        "groups": list(map(part, counts.groups)),
        "changes": [c for c in counts.to_json().get("changes", ()) if c["label"] in shown],
        "unlisted": len(counts.overall.counts) - len(shown),
        "notes": result.notes,
        "margin": max(map(widest_margin, counts.groups or [counts.overall])),
        "needed": [{"margin": m, "rows": checks_needed(db, result, m)} for m in MARGINS],
    }


def _described(count: Count) -> dict[str, Any]:
    texts = {"person": count.coded_examples, "model": count.model_examples}
    examples = {source: [text[:_TEXT_SHOWN] for text in own] for source, own in texts.items()}
    return count.to_json() | {"level": count.level, "examples": examples}
