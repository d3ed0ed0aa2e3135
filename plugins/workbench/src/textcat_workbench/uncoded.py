"""The batches' undecided texts, which a model with few examples learns from as well."""

import sqlite3

from textcat_workbench import training_requests
from textcat_workbench.store import setting

FEWEST_TEXTS, MOST_TEXTS = 200, 10_000
MANY_EXAMPLES = 3000
"""From here on uncoded texts seldom help, and trying them would slow every retraining."""


def uncoded_texts(db: sqlite3.Connection) -> tuple[list[str] | None, set[int]]:
    """The texts and their batches. None if they are too few to be of use.

    Keys are hashes, so the first are a fair sample.
    """
    found = db.execute(
        "SELECT texts.text, min(file) FROM rows JOIN texts ON texts.id = rows.text "
        "WHERE source IN ('model', 'open') GROUP BY key ORDER BY key LIMIT ?",
        [MOST_TEXTS],
    ).fetchall()
    if len(found) < FEWEST_TEXTS:
        return None, set()
    return [text for text, _ in found], {file for _, file in found}


def is_worth_training(db: sqlite3.Connection, added_rows: int) -> bool:
    """Whether a new batch may improve the model in use: one that was made here from titles.

    Once people have decided, they say when to retrain.
    """
    if added_rows < FEWEST_TEXTS or db.execute("SELECT 1 FROM events").fetchone():
        return False
    model = setting(db, "model")
    is_first = db.execute("SELECT 1 FROM models WHERE id = ? AND origin = 'titles'", [model])
    is_own = model not in setting(db, "given", [])
    # A first training that is under way has not seen the batch.
    is_due = training_requests.pending(db) if model is None else is_own and is_first.fetchone()
    return bool(is_due)
