"""Adding a file to a project: it is read whole, and then recorded in one transaction."""

import hashlib
import itertools
import json
import shutil
import sqlite3
from pathlib import Path
from typing import Any

from textcat_core import DataError, LabelTable
from textcat_workbench import answers, fields, history, training_requests
from textcat_workbench.codes import changes, editions
from textcat_workbench.codes.editions import Choices
from textcat_workbench.codes.table import CodeList, all_codes, current_edition, label_table
from textcat_workbench.contents import Contents, Row, read_contents
from textcat_workbench.problems import errors_naming
from textcat_workbench.readings import Reading
from textcat_workbench.store import Conflict, Store, digest_of, insert, now, usable_model
from textcat_workbench.uncoded import is_worth_training

NO_CHOICES = Choices()


class AddedAlready(Conflict):
    """The project has this very file."""


def add_file(
    store: Store, source: Path, kind: str, reading: Reading, who: str, choices: Choices = NO_CHOICES
) -> int:
    """Copy a batch, examples or a code list into the project, read the copy, and give its id.

    `choices` are about a code list, which becomes the project's new edition.
    """
    if not source.is_file():
        raise DataError(f"No such file: {source}.")
    with store.new_file("files", source.name) as path, errors_naming(path):
        shutil.copyfile(source, path)
        digest = digest_of(path)
        with store.reading() as db:
            refuse_twice(db, kind, digest, reading)
            table, edition = label_table(db), current_edition(db)
        contents = read_contents(path, kind, reading, table)
        row = {"kind": kind, "path": store.flush(path), "digest": digest, "edition": edition}
        if label_map := reading.get("label_map"):  # every training reads it again
            copy = path.with_name(f"map for {path.stem[:100]} {Path(label_map).name}")
            reading = reading | {"label_map": store.flush(shutil.copyfile(label_map, copy))}
        how = {"given": reading, "taken": contents.reading, "known": _known(contents, table)}
        how["labels"] = sorted(contents.label_counts()) if kind == "examples" else []
        row |= {"reading": json.dumps(how), "header": json.dumps(contents.header)}
        with store.writing() as db:
            check_addable(db, kind, digest, reading, contents)
            name = _free_name(db, path.name)
            added = {"name": name, "rows": contents.count, "added_by": who, "added_at": now()}
            file = insert(db, "files", **row, **added)
            history.record(db, who, "add-file", name=name, kind=kind, rows=contents.count)
            old = all_codes(db) if kind == "labels" or contents.coded else {}
            if change := code_change(db, old, kind, contents, choices):
                if kind == "labels":
                    change.about = editions.counts_of(editions.difference(db, old, change))
                change.file, change.about = file, change.about | {"name": name}
                changes.apply(db, change, who)
            if kind == "batch":
                _add_rows(db, file, contents.rows, who)
            else:  # its labels are in the edition that it has just made
                db.execute("UPDATE files SET edition = ? WHERE id = ?", [current_edition(db), file])
            teaches = kind == "examples" or (contents.coded is not None and not usable_model(db))
            if teaches or (kind == "batch" and is_worth_training(db, contents.count)):
                training_requests.add(db, who)
    return file


def check_addable(
    db: sqlite3.Connection, kind: str, digest: str, reading: Reading, contents: Contents
) -> None:
    """It also makes the file's fields the project's."""
    refuse_twice(db, kind, digest, {"sheet": contents.reading.get("sheet")} | reading)
    fields.use_fields(db, contents.reading.get("field_columns", ()))


def code_change(
    db: sqlite3.Connection, old: CodeList, kind: str, contents: Contents, choices: Choices
) -> changes.Change | None:
    """What a file does to the code list. A batch brings codes only where nothing else has."""
    if kind == "labels":
        return editions.new_edition(old, contents.table, choices)
    if not contents.coded:
        return None
    if editions.has_own_list(db) if kind == "examples" else editions.has_codes(db):
        return None
    return editions.found_codes(old, contents.table, contents.coded.label_names())


def _known(contents: Contents, codes: LabelTable) -> list[str]:
    """The file's own labels that the code list has, or that were kept whole across a separator.

    They are the evidence for its later readings, whatever becomes of the code list.
    """
    taken = contents.reading.get("label_sep") or []
    names = [taken] if isinstance(taken, str) else taken
    marks = [{"space": " ", "tab": "\t"}.get(name, name) for name in names if name != "none"]
    labels = contents.coded.label_names() if contents.coded else ()
    return [each for each in labels if each in codes.titles or any(mark in each for mark in marks)]


def refuse_twice(db: sqlite3.Connection, kind: str, digest: str, reading: Reading) -> None:
    same = "SELECT name, reading FROM files WHERE kind = ? AND digest = ? AND NOT removed"
    for name, how in db.execute(same, [kind, digest]).fetchall():
        earlier = json.loads(how)
        if reading.get("sheet") in (earlier["given"].get("sheet"), earlier["taken"].get("sheet")):
            raise AddedAlready(f"This file is in the project already, as {name}.")


def was_removed(store: Store, source: Path, kind: str, reading: Reading) -> bool:
    """Whether this file, read in this way, has been taken out of the project."""

    def chosen(options: Reading) -> Reading:
        return {k: v for k, v in options.items() if k not in ("hints", "lang", "label_map")}

    with store.reading() as db:
        same = "SELECT reading FROM files WHERE kind = ? AND digest = ? AND removed"
        earlier = [json.loads(how) for [how] in db.execute(same, [kind, digest_of(source)])]
    return json.loads(json.dumps(chosen(reading))) in [chosen(how["given"]) for how in earlier]


def _free_name(db: sqlite3.Connection, name: str) -> str:
    taken = {name for [name] in db.execute("SELECT name FROM files WHERE NOT removed")}
    numbered = (f"{Path(name).stem} ({n}){Path(name).suffix}" for n in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if each not in taken)


def _add_rows(db: sqlite3.Connection, file: int, rows: list[Row], who: str) -> None:
    [last_known] = db.execute("SELECT ifnull(max(id), 0) FROM texts").fetchone()
    add = "INSERT OR IGNORE INTO texts (key, text, fields) VALUES (?, ?, ?)"
    db.executemany(add, (row[:3] for row in rows))
    db.executemany(
        "INSERT INTO rows (file, position, line, text, cells, words) "
        "SELECT ?, ?, ?, id, ?, ? FROM texts WHERE key = ?",
        ((file, at, r.line, r.cells, r.words, r.key) for at, r in enumerate(rows, 1)),
    )
    added = db.execute("SELECT id, text FROM rows WHERE file = ? ORDER BY id", [file]).fetchall()
    made: dict[str, Any] = {"edition": current_edition(db), "who": who, "at": now()}
    to_derive = set()
    for (id_, text), row in zip(added, rows, strict=True):
        if text <= last_known or row.labels or not row.text.strip():
            to_derive.add(text)
        if row.labels:
            label = {"action": "import", "labels": json.dumps(row.labels), "scope": "text"}
            event = insert(db, "events", text=text, row=id_, **label, **made)
            db.execute("UPDATE rows SET event = ? WHERE id = ?", [event, id_])
    _restore_decisions(db, added, rows)
    answers.settle_unknown(db, {text for _, text in added} - to_derive)
    answers.settle_texts(db, sorted(to_derive))


def _restore_decisions(db: sqlite3.Connection, added: list[sqlite3.Row], rows: list[Row]) -> None:
    """A decided row of a removed file has its decision back when it comes again, cell for cell."""
    kept: dict[tuple[int, str], list[sqlite3.Row]] = {}
    for old in db.execute("SELECT id, text, cells, event FROM rows WHERE file IS NULL"):
        kept.setdefault((old["text"], old["cells"]), []).append(old)
    for (id_, text), row in zip(added, rows, strict=True) if kept else ():
        if same := kept.get((text, row_digest(row.cells))):
            old = same.pop(0)
            db.execute(
                "UPDATE events SET row = :id, previous = ifnull(previous, (SELECT event FROM rows "
                "WHERE id = :id)) WHERE text = :text AND row = :old",
                {"id": id_, "text": text, "old": old["id"]},
            )
            db.execute("UPDATE rows SET event = ? WHERE id = ?", [old["event"], id_])
            db.execute("DELETE FROM rows WHERE id = ?", [old["id"]])


def row_digest(packed_cells: str) -> str:
    return hashlib.blake2b(packed_cells.encode(), digest_size=16).hexdigest()
