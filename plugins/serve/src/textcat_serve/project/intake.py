"""Files on their way into a project: each is read whole first, and then added in one step."""

import contextlib
import itertools
import json
import logging
import shutil
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    TextcatError,
    read_corpus,
    read_label_table,
    stream_corpus,
)
from textcat_serve.project import asked, cells
from textcat_serve.project.desk import record_event
from textcat_serve.project.store import (
    Conflict,
    Store,
    add_labels,
    digest_of,
    insert,
    label_table,
    now,
    setting,
    text_key,
)

Reading = dict[str, Any]
"""The keywords of `read_corpus`."""
Row = tuple[bytes, str, str, str]
"""Its text's key, its text, its cells, and their words."""

PREVIEW_ROWS = 8
_TABLE_OPTIONS = "sheet", "encoding", "lang"


@contextlib.contextmanager
def _without_notes() -> Iterator[None]:
    """A preview tries several readings, and the log should name only the one that was taken."""
    log, own = logging.getLogger("textcat"), threading.get_ident()
    log.addFilter(others := lambda record: record.thread != own)
    try:
        yield
    finally:
        log.removeFilter(others)


@_without_notes()
def preview(path: Path, kind: str, reading: Reading, no_header: bool) -> dict[str, Any]:
    """How the file would be read. Where it cannot be, its columns are still shown if possible."""
    shown: dict[str, Any] = {"header": [], "rows": [], "reading": {}, "problem": None}
    shown["sheets"] = _sheets(path)
    try:
        with _by_name(path):
            if kind == "labels":
                table = read_codes(path, reading)
                first = itertools.islice(table.titles.items(), PREVIEW_ROWS)
                rows = [[label, title, table.parents.get(label, "")] for label, title in first]
                return shown | {"header": ["label", "title", "parent"], "rows": rows}
            shown |= _glimpse(path, reading, no_header)
            shown["reading"] = _first_batch(path, reading).reading
            if kind == "examples" or reading.get("label_columns"):
                shown["reading"] = read_corpus(path, **reading).reading
    except TextcatError as error:
        shown["problem"] = str(error)
    return shown


def _sheets(path: Path) -> list[str]:
    """A workbook's visible worksheets."""
    # calamine may only open what the reader has found to fit in memory.
    for number in "1", "2", "3":  # the first may be empty
        with contextlib.suppress(TextcatError):
            anyhow = {"sheet": number, "text_columns": ["1"], "id_column": "none"}
            if "sheet" not in _first_batch(path, anyhow).reading:
                break
            with path.open("rb") as file:
                sheets = CalamineWorkbook.from_filelike(file).sheets_metadata
            wanted = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
            return [sheet.name for sheet in sheets if (sheet.typ, sheet.visible) == wanted]
    return []


def _glimpse(path: Path, reading: Reading, no_header: bool) -> dict[str, Any]:
    try:
        batch = _first_batch(path, reading | {"text_columns": ["1"]} if no_header else reading)
    except DataError:
        # Any column will do for a look. Given by number, it may turn the header into a row.
        batch = _first_batch(path, reading | {"text_columns": ["1"], "id_column": "none"})
        if batch.reading.get("header_line") == "none":
            name = next(filter(None, map(cells.shown, batch.cells[0])), "1")
            batch = _first_batch(path, reading | {"text_columns": [name], "id_column": "none"})
    header, rows = _grid(batch)
    return {"header": header, "rows": [list(map(cells.shown, row)) for row in rows[:PREVIEW_ROWS]]}


def _first_batch(path: Path, reading: Reading) -> Corpus:
    for batch in stream_corpus(path, **reading):
        return batch
    raise DataError(f"{path} holds no documents.")


def _grid(batch: Corpus) -> tuple[list[str], Any]:
    """The user's own columns; for input that is no table, those that `predict` writes."""
    if batch.texts is None:
        raise DataError(f"{batch.name} holds ready features; people can only review texts.")
    if batch.header:
        return list(batch.header), batch.cells
    return ["id", "text"], list(zip(batch.ids, batch.texts, strict=True))


def read_codes(path: Path, reading: Reading) -> LabelTable:
    return read_label_table(path, **{key: reading.get(key) for key in _TABLE_OPTIONS})


@contextlib.contextmanager
def _by_name(path: Path) -> Iterator[None]:
    """The reader's message, with the name that the user knows the file by."""
    try:
        yield
    except (DataError, ConfigError) as error:
        raise type(error)(str(error).replace(str(path), path.name)) from error


def add_file(store: Store, source: Path, kind: str, reading: Reading, who: str) -> int:
    """The id of the new file. The project keeps a copy, and that is what is read."""
    if not source.is_file():
        raise DataError(f"No such file: {source}.")
    with store.keeping("files", source.name) as path, _by_name(path):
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
            given = _coded(read_corpus(path, **reading), table)
            count, taken, table = len(given), given.reading, given.table or LabelTable()
        else:
            batches = list(stream_corpus(path, **reading))
            count, taken, header = sum(map(len, batches)), batches[0].reading, _grid(batches[0])[0]
            if reading.get("label_columns"):
                # Rows of one id are not to be joined. To the reader, "none" implies a header.
                no_ids = {"id_column": None if taken.get("header_line") == "none" else "none"}
                given = _coded(read_corpus(path, **reading | no_ids), table)
        kept = store.synced(path)
        rows = list(map(_rows_of, batches))  # not in the transaction, where coders would wait
        if label_map := reading.get("label_map"):  # every training reads it again
            copy = path.with_name(f"map for {path.stem[:100]} {Path(label_map).name}")
            reading = reading | {"label_map": store.synced(shutil.copyfile(label_map, copy))}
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
                asked.ask(db, who)
    return file


def _coded(corpus: Corpus, table: LabelTable) -> Corpus:
    """A corpus of texts whose labels are those of the project's code list, if it has one."""
    _grid(corpus)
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
        (text_key(text), text, cells.pack(row), cells.folded(" ".join(map(cells.shown, row))))
        for text, row in zip(batch.texts or (), _grid(batch)[1], strict=True)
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
    """Rows that came coded. Equal texts that disagree go to the queue; earlier decisions stand."""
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


def with_defaults(store: Store, reading: Reading, hints: Any = None) -> Reading:
    """The options that were given, and the project's language."""
    with store.reading() as db:
        lang = setting(db, "options", {}).get("lang")
    return {key: v for key, v in (reading | {"lang": lang, "hints": hints}).items() if v}
