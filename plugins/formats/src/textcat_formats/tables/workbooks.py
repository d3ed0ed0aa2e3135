"""Spreadsheets: xlsx, xls and ods."""

import contextlib
import functools
import io
from collections.abc import Callable, Iterator
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from textcat_core import DataError, TextcatError, note
from textcat_formats.cells import count_filled, quoted
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import find_name
from textcat_formats.tables.displayed_values import (
    apply_ods_formats,
    apply_xls_formats,
    apply_xlsx_formats,
)
from textcat_formats.tables.table import (
    TOP_ROWS,
    Row,
    Table,
    WantedColumns,
    find_header,
    grid_table,
)
from textcat_formats.tables.workbook_sizes import check_workbook

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_APPLY = {"xlsx": apply_xlsx_formats, "xls": apply_xls_formats, "ods": apply_ods_formats}


def is_workbook(file: File) -> bool:
    return file.head.startswith((_ZIP, _OLE))


def workbook_table(file: File, wanted: WantedColumns) -> Table:
    data = b"".join(file.chunks())
    with _parsing(file.name):
        kind = check_workbook(data, file.name) if data.startswith(_ZIP) else "xls"
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        has_merges = kind != "ods"  # calamine raises when given for those of an ods file
        load = functools.partial(book.get_sheet_by_name, load_merged_cells=has_merges)
        sheet = _choose_sheet(book, load, file, wanted)
        grid = sheet.to_python(skip_empty_area=False)
        merged = _APPLY[kind](data, sheet.name, grid)
        _fill_merged(grid, sheet.merged_cell_ranges if has_merges else merged)
    reading = {"format": kind, "sheet": sheet.name}
    return grid_table(file.name, _rows(grid), wanted, reading, unit="row")


@contextlib.contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        yield
    except (TextcatError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        raise DataError(
            f"{name} cannot be read as a spreadsheet ({error}). "
            "Is it damaged, protected by a password, or an archive to unpack first?"
        ) from None


def _choose_sheet(
    book: CalamineWorkbook, load: Callable[[str], CalamineSheet], file: File, wanted: WantedColumns
) -> CalamineSheet:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if given := file.options.sheet:
        numbered = [i for i in range(len(names)) if str(i + 1) == given]
        for index in find_name(given, names) or numbered:
            return load(names[index])
        raise DataError(f"{file.name} has no sheet {given!r}. Pass --sheet with {quoted(names)}.")
    hidden = {s.name for s in book.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    merits = {}
    sheets = {name: load(name) for name in names if name not in hidden}
    for name, sheet in sheets.items():
        if top := list(filter(count_filled, sheet.to_python(nrows=2 * TOP_ROWS))):
            header = find_header(top, wanted)
            is_wide = wanted.is_raw and count_filled(top[header.position]) > 1
            merits[name] = is_wide, header.named, header.roles
    if not merits:
        raise DataError(f"{file.name} is empty.")
    if "title" in wanted.roles and len(merits) > 1:  # --sheet is for the data, not for a code list
        name = max(merits, key=lambda name: (merits[name], sheets[name].height))
        note(f"{file.name}: the labels are taken from the sheet {name!r}.")
        return sheets[name]
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        advice = "Save the right one alone" if wanted.is_raw else "Pass --sheet NAME"
        raise DataError(f"{file.name} has several sheets: {quoted(best)}. {advice}.")
    return sheets[best[0]]


def _fill_merged(grid: list[list[Any]], ranges: Any) -> None:
    """A cell merged down over several rows belongs to each of them."""
    for (top, left), (bottom, _) in ranges:
        if top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]


def _rows(grid: list[list[Any]]) -> Iterator[Row]:
    """The rows, without the empty margin to the left of a table."""
    margin = min(
        (next((i for i, cell in enumerate(row) if cell != ""), len(row)) for row in grid), default=0
    )
    return ((number, row[margin:]) for number, row in enumerate(grid, 1))
