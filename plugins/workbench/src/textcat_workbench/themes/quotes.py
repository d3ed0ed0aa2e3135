"""The notes that are parts of the project's own texts, as the examples of adopted themes are.

No person has said that those texts have those codes. So a model is neither measured on a text that
it has as a note, nor accepts one; and the note goes when its text is deleted.
"""

import dataclasses
import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Set

from textcat_core import LabelTable
from textcat_workbench.codes.table import Code, all_codes, put_codes
from textcat_workbench.examples import Examples
from textcat_workbench.store import insert, text_key

ENOUGH_DECISIONS = 10
"""A code that has so many is trained without its quotes."""

_NOTES = Code._fields.index("notes")
_NOTHING = json.dumps({"codes": {}, "settings": {}})
_GONE = "FROM quotes WHERE text NOT IN (SELECT id FROM texts)"


def record(db: sqlite3.Connection, examples: Iterable[tuple[int, str]], change: int) -> None:
    """Each example is a row and its quote."""
    db.executemany(
        "INSERT OR IGNORE INTO quotes SELECT text, ?, ? FROM rows WHERE id = ?",
        ((quote, change, row) for row, quote in examples),
    )


def for_training(db: sqlite3.Connection, table: LabelTable, examples: Examples) -> LabelTable:
    """Without the quotes that people's labels have replaced."""
    query = "SELECT quote, texts.text FROM quotes JOIN texts ON texts.id = quotes.text"
    if not (found := db.execute(query).fetchall()):
        return table
    known, every = examples.text_keys(), {quote for quote, _ in found}
    decided = {quote for quote, text in found if {text_key(quote), text_key(text)} & known}
    counts = Counter(label for labels in examples.corpus().labels for label in labels)

    def stays(note: str, label: str) -> bool:
        return note not in (every if counts[label] >= ENOUGH_DECISIONS else decided)

    notes = {k: tuple(note for note in own if stays(note, k)) for k, own in table.notes.items()}
    return dataclasses.replace(table, notes={k: own for k, own in notes.items() if own})


def texts_in(db: sqlite3.Connection, table: LabelTable) -> set[int]:
    """The texts that a model's table quotes."""
    notes = {note for own in table.notes.values() for note in own}
    return {text for text, quote in db.execute("SELECT text, quote FROM quotes") if quote in notes}


def files_in(db: sqlite3.Connection, table: LabelTable) -> set[int]:
    """For each of those texts, a batch that has it. The text is not deleted while that stays."""
    found = db.execute(
        "SELECT min(file) FROM json_each(?) JOIN rows ON text = value WHERE file IS NOT NULL "
        "GROUP BY text",
        [json.dumps([*texts_in(db, table)])],
    )
    return {file for [file] in found}


def forget_deleted(db: sqlite3.Connection) -> None:
    """Take the quotes of deleted texts out of the notes and of their history."""
    if not (found := db.execute(f"SELECT quote, change {_GONE}").fetchall()):
        return
    gone, since = {quote for quote, _ in found}, min(change for _, change in found)
    db.execute(f"DELETE {_GONE}")
    codes = all_codes(db).items()
    put_codes(db, {k: c._replace(notes=_without(c.notes, gone)) for k, c in codes if c.notes})
    query = "SELECT id, before, after FROM changes WHERE id >= ?"
    for id_, *states in db.execute(query, [since]).fetchall():
        cleaned = [_cleaned(state, gone) for state in states]
        db.execute("UPDATE changes SET (before, after) = (?, ?) WHERE id = ?", [*cleaned, id_])
    # A new edition, with nothing to undo: servers and pages read the notes again, and an edit
    # that was begun before is refused, which would write them back.
    insert(db, "changes", kind="found", about="{}", before=_NOTHING, after=_NOTHING)


def _without(notes: Iterable[str], gone: Set[str]) -> tuple[str, ...]:
    return tuple(note for note in notes if note not in gone)


def _cleaned(packed: str, gone: Set[str]) -> str:
    state = json.loads(packed)
    for code in state["codes"].values():
        code[_NOTES] = _without(code[_NOTES], gone)
    return json.dumps(state)
