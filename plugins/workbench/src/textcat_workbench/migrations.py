"""The steps that bring a project's database up to today's schema.

SQLite's `user_version` counts the steps that a database has had. To change the schema or the stored
values, append a step, and never edit one that has been released. Use only the SQL of SQLite 3.34,
and `run_script` in place of `executescript`, which would commit half of the step.
"""

import sqlite3
from collections.abc import Callable
from importlib import resources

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


MIGRATIONS: list[Callable[[sqlite3.Connection], None]] = [
    _create_tables,
    _fold_words_again,
    _add_notes,
    _add_fields,
    _add_people,
]


def schema_version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def migrate(db: sqlite3.Connection) -> None:
    """Apply the missing steps in order, each in one transaction with its version number."""
    for version in range(schema_version(db), len(MIGRATIONS)):
        with db:
            db.execute("BEGIN IMMEDIATE")
            if schema_version(db) == version:  # else another process has just applied it
                MIGRATIONS[version](db)
                db.execute(f"PRAGMA user_version = {version + 1}")
