"""The groups and weights of a batch's rows, from its own columns."""

import json
import re
import sqlite3
from collections.abc import Sequence

from textcat_core import ConfigError, DataError, some
from textcat_formats.cells import WeightColumn
from textcat_workbench import cells

BATCH = "batch"
"""What groups the rows by their batch, unless they have a column of that name."""

_DAY = r"\d\d?[-/. ]+(?:\d\d?|[^\W\d]{3,})[-/., ]+"
_PERIODS = {
    "year": re.compile(rf"(?:{_DAY}(?=\d{{4}}\b)|(?=\d{{4}}[-/.]\d\d?\b))(\d{{4}})"),
    "month": re.compile(r"(\d{4}-\d\d)\b"),
}
_LOOKED_AT = 200


def offered(db: sqlite3.Connection, files: Sequence[sqlite3.Row]) -> dict[str, list[str]]:
    """The `columns` that all these batches have, the `periods` of dates and the `numbers`."""
    headers = [json.loads(file["header"]) for file in files]
    names = [name for name in dict.fromkeys(headers[0]) if name and all(name in h for h in headers)]
    query = "SELECT cells FROM rows WHERE file = ? AND source != '' LIMIT ?"
    rows = [cells.unpack(row) for [row] in db.execute(query, [files[0]["id"], _LOOKED_AT])]
    periods, numbers = [], []
    for name in names:
        if values := list(filter(None, map(_text, _column(rows, headers[0].index(name))))):
            periods += [f"{name}:{k}" for k, v in _PERIODS.items() if all(map(v.match, values))]
            numbers += [name] if all(re.fullmatch(r"[\d.,]+(e-\d+)?", v) for v in values) else []
    return {"columns": names, "periods": periods, "numbers": numbers}


def groups_and_weights(
    file: sqlite3.Row, rows: Sequence[sqlite3.Row], by: str | None, weight_column: str | None
) -> tuple[Sequence[str | None], Sequence[float]]:
    """For `rows` that have `cells` and `line`. `by` may be `batch`, `C:year` or `C:month` too."""
    header = json.loads(file["header"])
    table = [cells.unpack(row["cells"]) for row in rows] if by or weight_column else []
    places = [f"{file['name']}, line {row['line']}" for row in rows]

    def column(name: str) -> list[object]:
        if name not in header:
            names = some(map(repr, header), 12)
            raise ConfigError(f"{file['name']} has no column {name!r}. Its columns are: {names}.")
        return _column(table, header.index(name))

    name, _, period = (by or "").rpartition(":")
    groups: Sequence[str | None]
    if by and by not in header and name and period in _PERIODS:
        groups = [_period(*each, period) for each in zip(column(name), places, strict=True)]
    elif not by or (by == BATCH and by not in header):
        groups = [file["name"] if by else None] * len(rows)
    else:
        groups = list(map(_text, column(by)))
    if not weight_column:
        return groups, [1.0] * len(rows)
    return groups, WeightColumn().read(column(weight_column), places)


def _column(rows: Sequence[Sequence[object]], at: int) -> list[object]:
    return [row[at] if at < len(row) else None for row in rows]


def _text(cell: object) -> str:
    return cells.shown(cell).strip()


def _period(cell: object, place: str, period: str) -> str:
    if found := _PERIODS[period].match(text := _text(cell)):
        return found[1]
    if text:
        raise DataError(f"{place}: this is no date such as 2025-01-31: {text[:50]!r}.")
    return ""
