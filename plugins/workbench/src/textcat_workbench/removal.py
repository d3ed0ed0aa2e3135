"""Taking a file out of use. The project's copy of it and every decision stay."""

import sqlite3

from textcat_core import LabelTable, Pipeline, read_corpus
from textcat_workbench import training_requests
from textcat_workbench.importing import read_codes
from textcat_workbench.readings import reading_of
from textcat_workbench.store import Missing, Store, add_labels, setting


def remove_file(store: Store, file: int, who: str) -> str:
    """Mark a file as removed, take out its rows or codes, and give its kind."""
    with store.writing() as db:
        found = db.execute("SELECT kind FROM files WHERE id = ? AND NOT removed", [file]).fetchone()
        if not found:
            raise Missing(f"There is no file {file}.")
        db.execute("UPDATE files SET removed = 1 WHERE id = ?", [file])
        counts = db.execute("SELECT count(*), text FROM rows WHERE file = ? GROUP BY text", [file])
        db.executemany(
            "UPDATE texts SET rows = rows - ? WHERE id = ? AND rows", map(tuple, counts.fetchall())
        )
        db.execute("DELETE FROM rows WHERE file = ?", [file])
        if found["kind"] == "labels":
            _rebuild_codes(store, db, who)
    return found["kind"]


def _rebuild_codes(store: Store, db: sqlite3.Connection, who: str) -> None:
    """Make the code list anew from the given models and remaining files, and ask to retrain."""
    table, given = LabelTable(), setting(db, "given", [])
    for model in db.execute("SELECT id, path FROM models").fetchall():
        if model["id"] in given:
            table |= Pipeline.load(store.locate(model["path"])).table
    files = db.execute("SELECT * FROM files WHERE kind != 'batch' AND NOT removed").fetchall()
    for file in files:
        path, reading = store.locate(file["path"]), reading_of(store, file)
        if file["kind"] == "labels":
            table |= read_codes(path, reading)
        else:
            table = (read_corpus(path, **reading).table or LabelTable()) | table
    db.execute("DELETE FROM codes")
    add_labels(db, table)
    if files or given:
        training_requests.add(db, who)
