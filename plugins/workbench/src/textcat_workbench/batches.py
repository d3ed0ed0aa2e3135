"""Finding a batch, closing it, and opening it again."""

import functools
import json
import sqlite3
from pathlib import Path

from textcat_core import LabelTable
from textcat_serve.app import Codes
from textcat_workbench import answers, history, samples
from textcat_workbench.agreement import figures, tasks
from textcat_workbench.codes.table import current_edition, label_table
from textcat_workbench.store import Conflict, Missing, now, usable_model


def batches(db: sqlite3.Connection, wanted: int | str | None) -> list[sqlite3.Row]:
    """The batch with that id or name, with or without its ending; or else all of them."""
    found = db.execute("SELECT * FROM files WHERE kind = 'batch' AND NOT removed").fetchall()
    if not found:
        raise Missing("The project has no rows yet: add a file to code.")
    if wanted is None:
        return found
    exact = [file for file in found if wanted in (file["id"], file["name"])]
    near = [file for file in found if wanted == Path(file["name"]).stem]
    if len(exact or near) != 1:
        names = ", ".join(file["name"] for file in found)
        raise Missing(f"No one batch is called {wanted}. There are: {names}.")
    return exact or near


def table_of(db: sqlite3.Connection, file: sqlite3.Row) -> LabelTable:
    """The codes of a batch's labels: those that it was closed with, or else today's."""
    return LabelTable(**json.loads(file["closed_codes"])) if file["closed_at"] else label_table(db)


def closed_codes(db: sqlite3.Connection, file: int) -> Codes:
    """Those that a batch was closed with. A long list is slow to unpack, so a few are kept."""
    [packed] = db.execute("SELECT closed_codes FROM files WHERE id = ?", [file]).fetchone()
    return _unpacked(packed)


@functools.lru_cache(maxsize=4)
def _unpacked(packed: str) -> Codes:
    return Codes(LabelTable(**json.loads(packed)), (), None)


def close(db: sqlite3.Connection, id_: int, who: str) -> None:
    """From now on its rows stay as they are, open ones included."""
    [file] = batches(db, id_)
    if file["closed_at"]:
        raise Conflict(f"{file['name']} is closed already.")
    if (model := usable_model(db)) and id_ in samples.batches_without_sample(db, model):
        raise Conflict(f"{file['name']} is being scored. Close it when that is done.")
    figures.keep(db, id_)
    table = label_table(db)
    codes = json.dumps({"titles": table.titles, "parents": table.parents})
    db.execute(
        "UPDATE files SET closed_by = ?, closed_at = ?, closed_edition = ?, closed_codes = ? "
        "WHERE id = ?",
        [who, now(), current_edition(db), codes, id_],
    )
    queued = db.execute("SELECT id FROM rows WHERE file = ? AND place IS NOT NULL", [id_])
    texts = answers.texts_of(db, [*(row for [row] in queued), *tasks.drop(db, id_)])
    db.execute("UPDATE rows SET place = NULL WHERE file = ? AND place IS NOT NULL", [id_])
    answers.settle_texts(db, texts)  # another batch's row may have been waiting for one of these
    db.execute(
        "UPDATE texts SET wanted = 0 WHERE wanted AND id NOT IN (SELECT text FROM files "
        "JOIN rows ON file = files.id WHERE closed_at IS NULL)"
    )
    left = "SELECT ifnull(sum(rows), 0) FROM totals WHERE file = ? AND source = 'open'"
    history.record(db, who, "close", name=file["name"], open=db.execute(left, [id_]).fetchone()[0])


def reopen(db: sqlite3.Connection, id_: int, who: str) -> None:
    """Its rows move to today's code list and model."""
    [file] = batches(db, id_)
    if not file["closed_at"]:
        raise Conflict(f"{file['name']} is open already.")
    closing = "closed_by, closed_at, closed_edition, closed_codes"
    db.execute(f"UPDATE files SET ({closing}) = (NULL, NULL, NULL, NULL) WHERE id = ?", [id_])
    changed = answers.settle_batches(db, id_)
    history.record(db, who, "reopen", name=file["name"], rows=len(changed))
