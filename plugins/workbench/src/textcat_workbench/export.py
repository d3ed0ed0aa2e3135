"""Exporting batches: their own columns, followed by the final labels."""

import dataclasses
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence

from textcat_core import LabelTable, OutputTable, TableOrigin, TextcatError, stream_corpus
from textcat_workbench import cells
from textcat_workbench.answers import NO_DOCUMENT
from textcat_workbench.batches import table_of
from textcat_workbench.fields import document_keys
from textcat_workbench.readings import reading_of
from textcat_workbench.store import Store

ADDED = "final_labels", "final_titles", "source", "decided_by", "decided_at", "model", "confidence"
GUESSED = "best_guess", "best_guess_titles"
MOST_CODE_COLUMNS = 2000
"""Of a longer code list, only the codes that some row has get a 0/1 column."""

_ROWS_AT_ONCE = 2048


def finished_table(
    store: Store,
    db: sqlite3.Connection,
    files: list[sqlite3.Row],
    tally: Counter[str],
    *,
    guess: bool = False,
    one_hot: bool = False,
) -> OutputTable:
    """Every row in order. Columns of one name are joined; `tally` counts the rows by source.

    Args:
        guess: Whether to add the model's best guess for each open row.
        one_hot: Whether to add a 0/1 column for each code.
    """
    tables = [table_of(db, file) for file in files]
    headers = [_numbered(json.loads(file["header"])) for file in files]
    columns = list(dict.fromkeys(column for header in headers for column in header))
    counted = [_counted(db, f, t) if one_hot else {} for f, t in zip(files, tables, strict=True)]
    codes = list(dict.fromkeys(code for own in counted for code in own))

    def line(row: sqlite3.Row, at: int) -> list[object]:
        own = dict(zip(headers[at], cells.unpack(row["cells"]), strict=False))
        labels, source = json.loads(row["labels"]), row["basis"] or row["source"]
        tally[source] += 1
        guessed = json.loads(row["guess"] or "[]")
        known = counted[at] if source not in ("open", "") else {}
        return [
            *(own.get(column, "") for column in columns),
            *_with_titles(labels, tables[at]),
            source,
            *(row[key] if source == "person" else None for key in ("who", "at")),
            row["model"],
            row["confidence"],
            *(_with_titles(guessed, tables[at]) if guess else ()),
            *(int(code in labels) if code in known else None for code in codes),
        ]

    def lines() -> Iterator[list[list[object]]]:
        for at, file in enumerate(files):
            rows = db.execute(
                "SELECT cells, rows.labels, source, basis, model, confidence, guess, who, at "
                "FROM rows LEFT JOIN events ON events.id = event WHERE file = ? ORDER BY rows.id",
                [file["id"]],
            )
            while some := rows.fetchmany(_ROWS_AT_ONCE):
                yield [line(row, at) for row in some]

    taken = json.loads(files[0]["reading"])["taken"]
    origin = _origin(store, db, files[0]) if all(each == headers[0] for each in headers) else None
    if origin and len(files) > 1:  # they share its header rows, but no one file has all the rows
        origin = TableOrigin(top=origin.top, names_at=origin.names_at)
    return OutputTable(
        own=[name for name, _ in columns],
        added=[*ADDED, *(GUESSED if guess else ()), *codes],
        batches=lines(),
        label_columns=[len(columns), *([len(columns) + len(ADDED)] if guess else ())],
        delimiter=taken.get("delimiter") or ",",
        sheet=taken.get("sheet") or "Coded",
        origin=origin,
        reading=taken,
    )


def _with_titles(labels: Sequence[str], table: LabelTable) -> tuple[tuple[str, ...], str]:
    return tuple(labels), " | ".join(table.titles.get(label) or label for label in labels)


def _counted(db: sqlite3.Connection, file: sqlite3.Row, table: LabelTable) -> dict[str, None]:
    """The codes of a batch's edition that get a 0/1 column, in order."""
    query = "SELECT DISTINCT value FROM rows JOIN json_each(labels) WHERE file = ?"
    wanted = {label for [label] in db.execute(query, [file["id"]])}
    wanted.update(table.leaves if len(table.leaves) <= MOST_CODE_COLUMNS else ())
    return dict.fromkeys(label for label in table.titles if label in wanted)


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
