"""Adding a file to a project: it is read whole, and then recorded in one transaction."""

import contextlib
import itertools
import json
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    read_corpus,
    read_label_table,
    stream_corpus,
)
from textcat_workbench import cells, training_requests
from textcat_workbench.review_queue import record_event
from textcat_workbench.store import (
    Conflict,
    Store,
    add_labels,
    digest_of,
    insert,
    label_table,
    now,
    text_key,
)

Reading = dict[str, Any]
"""The keywords of `read_corpus`."""
Row = tuple[bytes, str, str, str]
"""The text's key, the text, the packed cells, and the cells folded for searching."""

_TABLE_OPTIONS = (
    "sheet",
    "header_rows",
    "encoding",
    "lang",
    "labels_columns",
    "labels_sheet",
    "labels_header_rows",
)


def header_and_cells(batch: Corpus) -> tuple[list[str], Sequence[Sequence[object]]]:
    """The user's own columns; for input that is no table, those that `predict` writes."""
    if batch.texts is None:
        raise DataError(f"{batch.name} holds ready features; people can only review texts.")
    if batch.header:
        return list(batch.header), batch.cells
    return ["id", "text"], list(zip(batch.ids, batch.texts, strict=True))


def read_codes(path: Path, reading: Reading) -> LabelTable:
    return read_label_table(path, **{key: reading.get(key) for key in _TABLE_OPTIONS})


@contextlib.contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Put the file's own name in the reader's errors, in place of the path of our copy."""
    try:
        yield
    except (DataError, ConfigError) as error:
        raise type(error)(str(error).replace(str(path), path.name)) from error


def add_file(store: Store, source: Path, kind: str, reading: Reading, who: str) -> int:
    """Copy a batch, examples or a code list into the project, read the copy, and give its id."""
    if not source.is_file():
        raise DataError(f"No such file: {source}.")
    with store.new_file("files", source.name) as path, errors_naming(path):
        shutil.copyfile(source, path)
        digest = digest_of(path)
        with store.reading() as db:
            _refuse_twice(db, kind, digest, reading)
            table = label_table(db)
        header: list[str] = []
        batches: list[Corpus] = []
        given: Corpus | None = None
        if kind == "labels":
            table = read_codes(path, reading)
            count, taken = len(table.titles), {}
        elif kind == "examples":
            given = _with_project_codes(read_corpus(path, **reading), table)
            count, taken, table = len(given), given.reading, given.table or LabelTable()
        else:
            batches = list(stream_corpus(path, **reading))
            count, taken = sum(map(len, batches)), batches[0].reading
            header = header_and_cells(batches[0])[0]
            if reading.get("label_columns"):
                # Rows of one id are not to be joined. To the reader, "none" implies a header.
                no_ids = {"id_column": None if taken.get("header_rows") == 0 else "none"}
                given = _with_project_codes(read_corpus(path, **reading | no_ids), table)
        kept = store.flush(path)
        rows = list(map(_rows_of, batches))  # not in the transaction, where coders would wait
        if label_map := reading.get("label_map"):  # every training reads it again
            copy = path.with_name(f"map for {path.stem[:100]} {Path(label_map).name}")
            reading = reading | {"label_map": store.flush(shutil.copyfile(label_map, copy))}
        with store.writing() as db:
            _refuse_twice(db, kind, digest, {"sheet": taken.get("sheet")} | reading)
            how = json.dumps({"given": reading, "taken": taken})
            row = {"kind": kind, "name": _free_name(db, path.name), "path": kept, "digest": digest}
            row |= {"reading": how, "header": json.dumps(header)}
            file = insert(db, "files", **row, rows=count, added_by=who, added_at=now())
            if kind == "batch":
                _add_rows(db, file, list(itertools.chain.from_iterable(rows)))
                if given:
                    _add_decisions(db, given, who)
            else:
                add_labels(db, table)
                training_requests.add(db, who)
    return file


def _with_project_codes(corpus: Corpus, table: LabelTable) -> Corpus:
    """A corpus of texts whose labels are those of the project's code list, if it has one."""
    header_and_cells(corpus)
    return corpus.with_table(table) if table.titles else corpus


def _refuse_twice(db: sqlite3.Connection, kind: str, digest: str, reading: Reading) -> None:
    same = "SELECT name, reading FROM files WHERE kind = ? AND digest = ? AND NOT removed"
    for name, how in db.execute(same, [kind, digest]).fetchall():
        earlier = json.loads(how)
        if reading.get("sheet") in (earlier["given"].get("sheet"), earlier["taken"].get("sheet")):
            raise Conflict(f"This file is in the project already, as {name}.")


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


def _rows_of(batch: Corpus) -> list[Row]:
    return [
        (text_key(text), text, cells.pack(row), cells.search_form(row))
        for text, row in zip(batch.texts or (), header_and_cells(batch)[1], strict=True)
    ]


def _add_rows(db: sqlite3.Connection, file: int, rows: list[Row]) -> None:
    db.executemany("INSERT OR IGNORE INTO texts (key, text) VALUES (?, ?)", (r[:2] for r in rows))
    counts = ((count, key) for key, count in Counter(row[0] for row in rows).items())
    db.executemany("UPDATE texts SET rows = rows + ? WHERE key = ?", counts)
    db.executemany(
        "INSERT INTO rows (file, position, text, cells, words) "
        "SELECT ?, ?, id, ?, ? FROM texts WHERE key = ?",
        ((file, at, packed, words, key) for at, (key, _, packed, words) in enumerate(rows, 1)),
    )


def _add_decisions(db: sqlite3.Connection, given: Corpus, who: str) -> None:
    """Record a batch's own labels as decisions on undecided texts; reopen those that conflict."""
    answers: dict[bytes, dict[frozenset[str], list[str]]] = {}
    for text, labels in zip(given.texts or (), given.labels, strict=True):
        if labels:
            answers.setdefault(text_key(text), {})[frozenset(labels)] = labels
    for key, found in answers.items():
        text = db.execute("SELECT * FROM texts WHERE key = ? AND event IS NULL", [key]).fetchone()
        if text:
            for labels in found.values():
                record_event(db, text["id"], "decide", who, labels)
            if len(found) > 1:
                record_event(db, text["id"], "reopen", who)


def reading_of(store: Store, file: sqlite3.Row) -> Reading:
    """The options with which a file of the project is read again."""
    reading = json.loads(file["reading"])["given"]
    if "label_map" in reading:
        reading["label_map"] = store.locate(reading["label_map"])
    return reading
