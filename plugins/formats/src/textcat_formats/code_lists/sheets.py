"""Small tables whose columns another plugin gives a meaning, such as an index or rules."""

import contextlib
from typing import Any

from textcat_core import DataError, Sheet
from textcat_formats.cells import cell_name, is_number
from textcat_formats.code_lists.grid import Grid, IsName
from textcat_formats.labels.label_cells import are_floats
from textcat_formats.tables.table import Table


def as_sheets(tables: list[Table], is_name: IsName) -> list[Sheet]:
    """Of several sheets, those that are no table are passed over."""
    sheets = []
    for table in tables:
        with contextlib.suppress(*[DataError] if len(tables) > 1 else []):
            sheets.append(_sheet(Grid(table, is_name, 2), len(tables) > 1))
    return sheets


def _sheet(grid: Grid, is_one_of_several: bool) -> Sheet:
    table, columns, numeric = grid.table, [], set()
    if is_one_of_several:
        table.name += f", sheet {table.reading['sheet']!r}"
    for values in grid.values:
        ending = ".0" if are_floats(values) else ""
        columns.append([_text(value).removesuffix(ending) for value in values])
        for item in (item for value in values for item in _items(value) if is_number(item)):
            numeric.add(cell_name(item).removesuffix(ending))
    return Sheet(
        name=table.name,
        header=grid.header,
        places=list(map(table.at, grid.lines)),
        columns=columns,
        numeric=frozenset(numeric),
    )


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    return "\n".join(map(cell_name, _items(value)))
