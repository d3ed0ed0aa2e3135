"""Exporting batches: their own columns, followed by the final labels."""

import dataclasses
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from textcat_core import OutputTable, TableOrigin, TextcatError, stream_corpus
from textcat_workbench import cells
from textcat_workbench.fields import document_keys
from textcat_workbench.readings import reading_of
from textcat_workbench.review_queue import NO_DOCUMENT, WITH_EVENT, final_answer
from textcat_workbench.store import Missing, Store, label_table

ADDED = "final_labels", "final_titles", "source", "decided_by", "decided_at"

_ROWS_AT_ONCE = 2048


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


def finished_table(
    store: Store, db: sqlite3.Connection, files: list[sqlite3.Row], tally: Counter[str]
) -> OutputTable:
    """Every row in order. Columns of one name are joined; `tally` counts the rows by source."""
    titles = label_table(db).titles
    headers = [_numbered(json.loads(file["header"])) for file in files]
    columns = list(dict.fromkeys(column for header in headers for column in header))

    def line(row: sqlite3.Row, header: list[tuple[str, int]]) -> list[object]:
        own, answer = dict(zip(header, cells.unpack(row["cells"]), strict=False)), final_answer(row)
        answer["source"] = answer["basis"] or answer["source"]
        tally[answer["source"]] += 1
        return [
            *(own.get(column, "") for column in columns),
            tuple(answer["labels"]),
            " | ".join(titles.get(label) or label for label in answer["labels"]),
            *(answer[key] for key in ADDED[2:]),
        ]

    def lines() -> Iterator[list[list[object]]]:
        for file, header in zip(files, headers, strict=True):
            rows = db.execute(
                f"SELECT texts.*, labels, who, at, cells FROM rows CROSS JOIN {WITH_EVENT} "
                "WHERE texts.id = rows.text AND file = ? ORDER BY rows.id",
                [file["id"]],
            )
            while some := rows.fetchmany(_ROWS_AT_ONCE):
                yield [line(row, header) for row in some]

    taken = json.loads(files[0]["reading"])["taken"]
    origin = _origin(store, db, files[0]) if all(each == headers[0] for each in headers) else None
    if origin and len(files) > 1:  # they share its header rows, but no one file has all the rows
        origin = TableOrigin(top=origin.top, names_at=origin.names_at)
    return OutputTable(
        own=[name for name, _ in columns],
        added=ADDED,
        batches=lines(),
        label_columns=[len(columns)],
        delimiter=taken.get("delimiter") or ",",
        sheet=taken.get("sheet") or "Coded",
        origin=origin,
        reading=taken,
    )


def _origin(store: Store, db: sqlite3.Connection, file: sqlite3.Row) -> TableOrigin | None:
    """Where a batch's rows stand in our copy of its file.

    None if the copy no longer gives those rows, as when an earlier release read it otherwise.
    """
    kept = db.execute(
        "SELECT key FROM rows JOIN texts ON texts.id = rows.text WHERE file = ? ORDER BY rows.id",
        [file["id"]],
    ).fetchall()
    origin, width, keys, lines = None, len(json.loads(file["header"])), list[bytes](), list[int]()
    try:
        for batch in stream_corpus(store.locate(file["path"]), **reading_of(store, file)):
            if not (origin := batch.origin) or len(batch.header) != width:
                return None
            keys += document_keys(batch)
            lines += origin.lines
    except (TextcatError, OSError):
        return None
    pairs = zip(kept, keys, strict=False)
    is_same = len(kept) == len(keys) and all(old in (new, NO_DOCUMENT) for [old], new in pairs)
    return dataclasses.replace(origin, lines=lines) if origin and is_same else None


def _numbered(header: list[str]) -> list[tuple[str, int]]:
    """Each column name with the number of earlier columns of that name."""
    return [(name, header[:at].count(name)) for at, name in enumerate(header)]
