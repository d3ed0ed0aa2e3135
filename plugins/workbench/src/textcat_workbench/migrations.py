"""The steps that bring a project's database up to today's schema.

SQLite's `user_version` counts the steps that a database has had. To change the schema or the stored
values, append a step, and never edit one that has been released. Use only the SQL of SQLite 3.34,
and `run_script` in place of `executescript`, which would commit half of the step.
"""

import contextlib
import json
import sqlite3
import zipfile
import zlib
from collections.abc import Callable
from importlib import resources
from pathlib import Path

from textcat_core import ModelError, Pipeline
from textcat_workbench.cells import search_form, unpack


def run_script(db: sqlite3.Connection, script: str) -> None:
    """Run several statements inside the open transaction."""
    statement = ""
    for part in script.split(";"):
        statement += f"{part};"
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
    db.execute(statement)


def _create_tables(db: sqlite3.Connection) -> None:
    run_script(db, (resources.files(__package__) / "schema.sql").read_text("utf-8"))


def _fold_words_again(db: sqlite3.Connection) -> None:
    """`rows.words` held Hangul and kana decomposed, which `unicode.folded` does not."""
    db.create_function("search_form", 1, lambda cells: search_form(unpack(cells)))
    db.execute("UPDATE rows SET words = search_form(cells) WHERE words != search_form(cells)")


def _add_notes(db: sqlite3.Connection) -> None:
    """A code's notes and exclusions, each as a JSON list, or NULL."""
    db.execute("ALTER TABLE codes ADD COLUMN notes TEXT")
    db.execute("ALTER TABLE codes ADD COLUMN excludes TEXT")


def _add_fields(db: sqlite3.Connection) -> None:
    """A document's fields as JSON, or NULL. With them, a text may stand in `texts` many times."""
    db.execute("ALTER TABLE texts ADD COLUMN fields TEXT")


def _add_people(db: sqlite3.Connection) -> None:
    """One row for each personal link that was ever made."""
    db.execute(
        """CREATE TABLE people (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            role TEXT NOT NULL CHECK (role IN ('coder', 'lead')),
            token_hash BLOB NOT NULL UNIQUE,
            invited_by TEXT NOT NULL,
            invited_at TEXT NOT NULL,
            revoked_by TEXT,
            revoked_at TEXT
        )"""
    )


def _decide_by_row(db: sqlite3.Connection) -> None:
    """Every row of a decided text keeps that decision as its own, and so exports as it did."""
    db.create_function("lines_above", 1, _lines_above)
    run_script(db, (resources.files(__package__) / "schema_of_rows.sql").read_text("utf-8"))
    # The code list was the table, its parents, and whatever the model and the decisions had.
    labels = (
        "SELECT parent FROM codes UNION SELECT value FROM rows JOIN events ON events.id = event"
    )
    labels += " JOIN json_each(events.labels) UNION SELECT value FROM rows JOIN json_each(labels)"
    known = [label for [label] in db.execute(labels) if label]
    if model := _model_in_use(db):
        known += model.label_names
        promise = [model.config.accept, model.config.accept_on == "top"]
        db.execute("UPDATE samples SET target = ?, on_top = ?", promise)
    add = "INSERT OR IGNORE INTO codes (label, title) VALUES (?, '')"
    db.executemany(add, zip(sorted(known)))


def _lines_above(reading: str) -> int:
    """The title lines and header rows of a file, by the record of its reading."""
    taken = json.loads(reading)["taken"]
    return max(n if type(n := taken.get(k)) is int else 0 for k in ("header_line", "header_rows"))


def _model_in_use(db: sqlite3.Connection) -> Pipeline | None:
    query = "SELECT path FROM models WHERE id = (SELECT value FROM settings WHERE key = 'model')"
    for [path] in db.execute(query).fetchall():
        with contextlib.suppress(ModelError):
            return Pipeline.load(_folder(db) / path)
    return None


def _folder(db: sqlite3.Connection) -> Path:
    return Path(db.execute("PRAGMA database_list").fetchone()[2]).parent


def _add_agreement(db: sqlite3.Connection) -> None:
    run_script(db, (resources.files(__package__) / "schema_of_agreement.sql").read_text("utf-8"))


def _add_results(db: sqlite3.Connection) -> None:
    run_script(db, (resources.files(__package__) / "schema_of_results.sql").read_text("utf-8"))


def _add_themes(db: sqlite3.Connection) -> None:
    run_script(db, (resources.files(__package__) / "schema_of_themes.sql").read_text("utf-8"))


def _delete_withdrawn_models(db: sqlite3.Connection) -> None:
    """A withdrawn model's file is `deleted`, so a given model's `config` is kept here, as JSON.
    And a model has learned from the files whose texts it may have as notes."""
    db.execute("ALTER TABLE models ADD COLUMN deleted INTEGER AS (withdrawn)")
    db.execute("ALTER TABLE models ADD COLUMN config TEXT")
    for id_, path in db.execute("SELECT id, path FROM models WHERE origin = 'given'").fetchall():
        # From the manifest alone, since the model's plugins may not be installed just now.
        unreadable = OSError, KeyError, ValueError, zipfile.BadZipFile, zlib.error
        with contextlib.suppress(*unreadable), zipfile.ZipFile(_folder(db) / path) as archive:
            config = json.dumps(json.loads(archive.read("manifest.json"))["config"])
            db.execute("UPDATE models SET config = ? WHERE id = ?", [config, id_])
    db.execute(
        "UPDATE models SET learned_from = (SELECT json_group_array(value) FROM (SELECT value FROM "
        "json_each(learned_from) UNION SELECT file FROM quotes JOIN rows USING (text) "
        "WHERE file IS NOT NULL AND change <= models.edition)) WHERE origin != 'given'"
    )


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [
    _create_tables,
    _fold_words_again,
    _add_notes,
    _add_fields,
    _add_people,
    _decide_by_row,
    _add_agreement,
    _add_results,
    _add_themes,
    _delete_withdrawn_models,
]


def schema_version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: sqlite3.Connection) -> None:
    """Apply the missing steps in order, each in one transaction with its version number."""
    db.execute("PRAGMA foreign_keys = OFF")  # as SQLite asks, for tables to be made anew
    for version in range(schema_version(db), len(MIGRATIONS)):
        with db:
            db.execute("BEGIN IMMEDIATE")
            if schema_version(db) == version:  # else another process has just applied it
                MIGRATIONS[version](db)
                db.execute(f"PRAGMA user_version = {version + 1}")
    db.execute("PRAGMA foreign_keys = ON")
