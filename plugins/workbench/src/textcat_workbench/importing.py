"""Adding a file to a project: it is read whole, and then recorded in one transaction."""

import itertools
import json
import shutil
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from textcat_core import (
    Corpus,
    DataError,
    LabelTable,
    read_corpus,
    read_label_table,
    stream_corpus,
)
from textcat_workbench import cells, fields, training_requests
from textcat_workbench.problems import errors_naming
from textcat_workbench.readings import Reading, settled
from textcat_workbench.review_queue import NO_DOCUMENT, record_event
from textcat_workbench.store import (
    Conflict,
    Store,
    add_labels,
    digest_of,
    insert,
    label_table,
    now,
)
from textcat_workbench.uncoded import is_worth_training

Row = tuple[bytes, str, str | None, str, str]
"""The document's key, text and packed fields, the packed cells, and those folded for searching."""

_TABLE_OPTIONS = "format sheet header_rows encoding delimiter quoting lang"
_TABLE_OPTIONS += " labels_columns labels_sheet labels_header_rows"


@dataclass
class Contents:
    """What a file holds, and the record of how it was read."""

    reading: Reading
    count: int
    table: LabelTable
    coded: Corpus | None = None
    """Examples, or a batch with its own labels."""
    batches: Sequence[Corpus] = ()


def header_and_cells(batch: Corpus) -> tuple[list[str], Sequence[Sequence[object]]]:
    """The user's own columns; for input that is no table, those that `predict` writes."""
    if batch.texts is None:
        raise DataError(f"{batch.name} holds ready features; people can only review texts.")
    if batch.header:
        return list(batch.header), batch.cells
    return ["id", "text"], list(zip(batch.ids, batch.texts, strict=True))


def read_codes(path: Path, reading: Reading) -> LabelTable:
    return read_label_table(path, **{key: reading.get(key) for key in _TABLE_OPTIONS.split()})


def read_contents(path: Path, kind: str, reading: Reading, codes: LabelTable) -> Contents:
    """Read a batch, examples or a code list whole. `codes` is the project's code list."""

    def read_coded(**changes: object) -> Corpus:
        corpus = read_corpus(path, **reading | changes, known_labels=codes.titles.keys())
        header_and_cells(corpus)
        return corpus.with_table(codes) if codes.titles else corpus

    if kind == "labels":
        table = read_codes(path, reading)
        return Contents(table.reading, len(table.titles), table)
    if kind == "examples":
        coded = read_coded()
        return Contents(coded.reading, len(coded), coded.table or LabelTable(), coded)
    batches = list(stream_corpus(path, **reading))
    header_and_cells(batches[0])
    count = sum(len(batch) - len(_not_documents(batch)) for batch in batches)
    contents = Contents(batches[0].reading, count, codes, batches=batches)
    if reading.get("label_columns"):
        # The same rows as in the batch, of which those with one id are not to be joined.
        contents.coded = read_coded(**settled(contents.reading) | reading | {"id_column": "none"})
        contents.reading = contents.coded.reading | {k: v for k, v in contents.reading.items() if v}
    return contents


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
        contents = read_contents(path, kind, reading, table)
        header = header_and_cells(contents.batches[0])[0] if contents.batches else []
        kept, known = store.flush(path), _known_labels(contents, table)
        rows = list(map(_rows_of, contents.batches))  # not in the transaction: coders would wait
        if label_map := reading.get("label_map"):  # every training reads it again
            copy = path.with_name(f"map for {path.stem[:100]} {Path(label_map).name}")
            reading = reading | {"label_map": store.flush(shutil.copyfile(label_map, copy))}
        with store.writing() as db:
            _refuse_twice(db, kind, digest, {"sheet": contents.reading.get("sheet")} | reading)
            fields.use_fields(db, contents.reading.get("field_columns", ()))
            how = json.dumps({"given": reading, "taken": contents.reading, "known": known})
            row = {"kind": kind, "name": _free_name(db, path.name), "path": kept, "digest": digest}
            row |= {"reading": how, "header": json.dumps(header)}
            file = insert(db, "files", **row, rows=contents.count, added_by=who, added_at=now())
            if kind == "batch":
                _add_rows(db, file, list(itertools.chain.from_iterable(rows)))
                if contents.coded:
                    _add_decisions(db, contents.coded, who)
                if is_worth_training(db, contents.count):
                    training_requests.add(db, who)
            else:
                add_labels(db, contents.table)
                training_requests.add(db, who)
    return file


def _known_labels(contents: Contents, codes: LabelTable) -> list[str]:
    """The file's own labels that the code list has, or that were kept whole across a separator.

    They are the evidence for its later readings, whatever becomes of the code list.
    """
    taken = contents.reading.get("label_sep") or []
    names = [taken] if isinstance(taken, str) else taken
    marks = [{"space": " ", "tab": "\t"}.get(name, name) for name in names if name != "none"]
    labels = contents.coded.label_names() if contents.coded else ()
    return [each for each in labels if each in codes.titles or any(mark in each for mark in marks)]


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


def _not_documents(batch: Corpus) -> set[int]:
    return set(batch.origin.not_documents if batch.origin else ())


def _rows_of(batch: Corpus) -> list[Row]:
    every = zip(batch.texts or (), fields.values_of(batch), header_and_cells(batch)[1], strict=True)
    rows: list[Row] = []
    for text, values, row in every:
        key, packed = fields.document_key(text, values), json.dumps(values) if values else None
        rows.append((key, text, packed, cells.pack(row), cells.search_form(row)))
    for at in _not_documents(batch):
        rows[at] = NO_DOCUMENT, "", None, rows[at][3], ""
    return rows


def _add_rows(db: sqlite3.Connection, file: int, rows: list[Row]) -> None:
    add = "INSERT OR IGNORE INTO texts (key, text, fields) VALUES (?, ?, ?)"
    db.executemany(add, (row[:3] for row in rows))
    uses = Counter(row[0] for row in rows if row[0] != NO_DOCUMENT)
    counts = ((count, key) for key, count in uses.items())
    db.executemany("UPDATE texts SET rows = rows + ? WHERE key = ?", counts)
    db.executemany(
        "INSERT INTO rows (file, position, text, cells, words) "
        "SELECT ?, ?, id, ?, ? FROM texts WHERE key = ?",
        ((file, at, packed, words, key) for at, (key, *_, packed, words) in enumerate(rows, 1)),
    )


def _add_decisions(db: sqlite3.Connection, given: Corpus, who: str) -> None:
    """Record a batch's own labels as decisions on undecided texts; reopen those that conflict."""
    given = given.take(row for row in range(len(given)) if not (given.splits and given.splits[row]))
    answers: dict[bytes, dict[frozenset[str], list[str]]] = {}
    for key, labels in zip(fields.document_keys(given), given.labels, strict=True):
        if labels:
            answers.setdefault(key, {})[frozenset(labels)] = labels
    for key, found in answers.items():
        text = db.execute("SELECT * FROM texts WHERE key = ? AND event IS NULL", [key]).fetchone()
        if text:
            for labels in found.values():
                record_event(db, text["id"], "decide", who, labels)
            if len(found) > 1:
                record_event(db, text["id"], "reopen", who)
