"""Removing a file, with all that came with it. People's decisions and their texts stay."""

import json
import sqlite3
from collections.abc import Set

from textcat_workbench import answers, history, scoring, training_requests
from textcat_workbench.agreement import tasks
from textcat_workbench.codes import changes, editions
from textcat_workbench.codes.table import active, all_codes
from textcat_workbench.importing import row_digest
from textcat_workbench.store import Conflict, Missing, Store, setting
from textcat_workbench.themes import quotes, steps

_OF_FILE = "IN (SELECT id FROM rows WHERE file = :file)"
_IMPORTED = f"FROM events WHERE action = 'import' AND row {_OF_FILE}"


def remove_file(store: Store, id_: int, who: str) -> None:
    with store.writing() as db:
        file = db.execute("SELECT * FROM files WHERE id = ? AND NOT removed", [id_]).fetchone()
        if not file:
            raise Missing(f"There is no file {id_}.")
        if file["closed_at"]:
            raise Conflict(f"{file['name']} is closed. Reopen it first.")
        db.execute(
            "UPDATE files SET removed = 1, deleted = 1, sample = NULL, header = '[]', "
            "reading = json_object('given', json_extract(reading, '$.given')) WHERE id = ?",
            [id_],
        )
        history.record(db, who, "remove-file", name=file["name"], kind=file["kind"])
        texts = _remove_rows(db, id_)
        steps.forget(db, id_)
        quotes.forget_deleted(db)
        _remove_codes(db, file, who)
        _withdraw_models(db, id_, who)
        answers.settle_texts(db, texts)
    store.purge()


def _remove_rows(db: sqlite3.Connection, file: int) -> list[int]:
    """A decided row stays with no file and no cells. Gives the texts that had a row in the file."""
    texts = [t for [t] in db.execute("SELECT DISTINCT text FROM rows WHERE file = ?", [file])]
    db.create_function("row_digest", 1, row_digest)
    tasks.drop(db, file)
    for statement in (
        f"DELETE FROM comments WHERE row {_OF_FILE}",
        "DELETE FROM events WHERE id IN (SELECT second FROM doubles WHERE file = :file)",
        "DELETE FROM doubles WHERE file = :file",
        "DELETE FROM totals WHERE file = :file",
        "DELETE FROM sample_rows WHERE sample IN (SELECT id FROM samples WHERE file = :file)",
        "DELETE FROM samples WHERE file = :file",
        f"UPDATE proposals SET row = NULL WHERE row {_OF_FILE}",
        f"UPDATE events SET previous = NULL WHERE previous IN (SELECT id {_IMPORTED})",
        f"DELETE {_IMPORTED}",
        "UPDATE rows SET file = NULL, cells = row_digest(cells), words = '', source = '', "
        "labels = '[]', guess = NULL, place = NULL WHERE file = :file "
        "AND (SELECT action FROM events WHERE id = event) = 'decide'",
        f"DELETE FROM events WHERE row {_OF_FILE}",
        "DELETE FROM rows WHERE file = :file",
    ):
        db.execute(statement, {"file": file})
    unused = (
        "IN (SELECT value FROM json_each(?) "
        "WHERE NOT EXISTS (SELECT 1 FROM rows WHERE text = value))"
    )
    db.execute(f"DELETE FROM events WHERE text {unused}", [json.dumps(texts)])
    db.execute(f"DELETE FROM texts WHERE id {unused}", [json.dumps(texts)])
    return texts


def _remove_codes(db: sqlite3.Connection, file: sqlite3.Row, who: str) -> None:
    """Undo a code list. Of the codes that another file brought, retire those that nothing uses."""
    query = "SELECT id, after FROM changes WHERE file = ? AND NOT undone"
    if not (change := db.execute(query, [file["id"]]).fetchone()):
        return
    if file["kind"] == "labels":
        changes.undo(db, change["id"], who)
    elif not editions.has_own_list(db):
        _retire_unused(db, json.loads(change["after"])["codes"].keys(), file["name"], who)


def _retire_unused(db: sqlite3.Connection, labels: Set[str], name: str, who: str) -> None:
    used = db.execute(
        "SELECT value FROM rows JOIN events ON events.id = event JOIN json_each(events.labels) "
        "UNION SELECT value FROM files JOIN json_each(reading, '$.labels') WHERE NOT removed"
    )
    codes = active(all_codes(db))
    needed = {label for [label] in used} | {code.parent for code in codes.values()}
    retired = {k: codes[k]._replace(retired=True) for k in (labels & codes.keys()) - needed}
    changes.apply(db, changes.Change("found", retired, about={"name": name}), who)


def _withdraw_models(db: sqlite3.Connection, file: int, who: str) -> None:
    """A model that learned from the file is used no more, and a new one is trained."""
    learned = "? IN (SELECT value FROM json_each(learned_from))"
    in_use = f"SELECT 1 FROM models WHERE {learned} AND id = ?"
    db.execute(f"UPDATE models SET withdrawn = 1 WHERE {learned}", [file])
    if db.execute(in_use, [file, setting(db, "model")]).fetchone():
        scoring.settle_accepted(db)
        training_requests.add(db, who)
    elif training_requests.pending(db):  # it may have read the file already
        training_requests.add(db, who)
