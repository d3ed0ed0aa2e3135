"""What the page shows of a proposal."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import Any

from textcat_workbench.problems import for_page
from textcat_workbench.themes import sources, steps
from textcat_workbench.themes.drafts import Draft

TEXTS_LISTED = 200
_LONGEST = 1000


def proposal(db: sqlite3.Connection) -> dict[str, Any]:
    """The latest `step`, whether it is `searching` or has a `problem`, and the `draft`."""
    step, draft = steps.latest(db), steps.draft(db)
    return {
        "step": step and step["id"],
        "kind": step and step["kind"],
        "steps": steps.count(db),
        "searching": (search := steps.pending(db)) and steps.search_of(search)._asdict(),
        "problem": step and step["problem"] and for_page(step["problem"]),
        "draft": draft and _described(db, draft),
    }


def _described(db: sqlite3.Connection, draft: Draft) -> dict[str, Any]:
    themes = [
        theme.model_dump(exclude={"rows", "examples"})
        | {"size": len(theme.rows), "examples": [each.quote for each in theme.examples]}
        for theme in sorted(draft.themes, key=lambda theme: -len(theme.rows))
    ]
    is_outdated = draft.files != sources.batches(db) or draft.codes != sources.count_codes(db)
    return draft.model_dump(include={"rows", "lang", "encoder", "groups"}) | {
        "first": draft.first,
        "themes": themes,
        "apart": {reason: len(rows) for reason, rows in draft.apart.items()},
        "outdated": is_outdated,
    }


def texts(db: sqlite3.Connection, rows: Sequence[int]) -> dict[str, Any]:
    """The commonest of those rows' texts, each with its number of rows."""
    counts = Counter(sources.texts_of(db, rows).values())
    listed = [{"text": text[:_LONGEST], "rows": n} for text, n in counts.most_common(TEXTS_LISTED)]
    return {"texts": listed, "total": len(counts)}
