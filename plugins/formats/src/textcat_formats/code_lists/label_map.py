"""A table of old and new labels, as people and statistics offices save it."""

import re
from typing import Any

from textcat_core import DataError, LabelMap, note
from textcat_formats import limits
from textcat_formats.cells import cell_name, is_number
from textcat_formats.code_lists.map_columns import choose_columns, is_code, split_header
from textcat_formats.labels.label_cells import are_floats, label_name
from textcat_formats.tables.table import Table, WantedColumns

MAP_TABLE = WantedColumns(("old", "new", "label"), is_raw=True)

_IN_PART = re.compile(r"(?:ex )?(\d[\d./-]*) ?(?:\*+|\(p\))?")
"""Offices mark a code of which only a part moves."""
_NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}")


def read_label_map(table: Table) -> LabelMap:
    rows = list(table.rows)
    if not rows:
        raise DataError(f"{table.name} is empty.")
    width = max(len(cells) for _, cells in rows) if table.is_grid else len(table.header)
    values = [[_cell(cells, i) for i in range(width)] for _, cells in rows]
    grid = [list(map(cell_name, cells)) for cells in values]
    header, start = split_header(grid) if table.is_grid else (table.header, 0)
    if start == len(grid):
        raise DataError(f"{table.name} has only a header.")
    columns = choose_columns(table.name, header, grid[start:])
    shown = [repr(header[i]) if header[i] else str(i + 1) for i in columns]
    note(f"{table.name}: old labels from column {shown[0]}, new ones from column {shown[1]}.")

    found = LabelMap(table.name)
    body = [at for at in range(start, len(grid)) if not start or grid[at] != grid[start - 1]]
    last = max((i for i, name in enumerate(header) if name), default=width)
    for at in body:
        if len(rows[at][1]) > len(rows[start - 1][1]) and any(grid[at][last + 1 :]):
            raise DataError(
                f"{table.at(rows[at][0])}: more cells than the header has. Does a cell need quotes?"
            )
    olds, news = (
        _read_column(table, [(rows[at][0], values[at][i]) for at in body], found.numeric)
        for i in columns
    )
    above: list[str] = []
    for old, new in zip(olds, news, strict=True):
        above = old or above
        for label in above if new else ():
            known = found.targets.setdefault(label, [])
            known += [target for target in new if target not in known]
            found.continued.update([] if old else [label])
    limits.check_labels(len(found.targets), table.name)
    if not found.targets:
        raise DataError(f"{table.name}: no row has both an old label and a new one.")
    return found


def _cell(cells: Any, column: int) -> Any:
    return "" if isinstance(cells, list) and column >= len(cells) else cells[column]


def _read_column(table: Table, cells: list[tuple[int, Any]], numeric: set[str]) -> list[list[str]]:
    """Each cell's labels. Those that were numbers are added to `numeric`."""
    floats = are_floats(value for _, value in cells)
    column = []
    for line, value in cells:
        items = value if isinstance(value, list) else [value]
        texts = [label_name(item, table, line) for item in items]
        labels = [k for text in texts for k in _split(text.removesuffix(".0") if floats else text)]
        numeric.update(labels if is_number(value) else ())
        column.append(list(dict.fromkeys(labels)))
    return column


def _split(text: str) -> list[str]:
    parts = re.split(r"[;|\n]", text)
    listed = [part.strip() for part in re.split(r"[;|\n]|, |,(?=\d{3})", text)]
    if all(map(is_code, listed)):
        parts = listed
    parts = [part.strip() for part in parts]
    return [m[1] if (m := _IN_PART.fullmatch(p)) else p for p in parts if p not in _NOTHING]
