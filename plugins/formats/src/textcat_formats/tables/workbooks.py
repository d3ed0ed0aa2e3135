"""Spreadsheets: xlsx, xls and ods."""

import contextlib
import dataclasses
import functools
import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from textcat_core import DataError, ReadingError, TextcatError
from textcat_formats.cells import count_filled, filled_names, quoted
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import find_name
from textcat_formats.tables.displayed_values import (
    apply_ods_formats,
    apply_xls_formats,
    apply_xlsx_formats,
)
from textcat_formats.tables.headers import find_header, grid_table
from textcat_formats.tables.table import TOP_ROWS, Table, WantedColumns, in_batches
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
        sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        if given := file.options.sheet:
            sheet = load(_named_sheet(given, [each.name for each in sheets], file))
        else:
            sheet = _likeliest_sheet(list(map(load, visible)), file, wanted)
        grid = sheet.to_python(skip_empty_area=False)
        merged = _APPLY[kind](data, sheet.name, grid)
        _fill_merged(grid, sheet.merged_cell_ranges if has_merges else merged)
    # The empty margin to the left of a table is no part of it.
    starts = (next((i for i, cell in enumerate(row) if cell != ""), len(row)) for row in grid)
    margin = min(starts, default=0)
    batches = in_batches((number, row[margin:]) for number, row in enumerate(grid, 1))
    table = grid_table(file, batches, wanted, {"format": kind, "sheet": sheet.name})
    table.origin, table.sheets = dataclasses.replace(table.origin, margin=margin), visible
    return table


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


def _named_sheet(given: str, names: list[str], file: File) -> str:
    for index in find_name(given, names) or [i for i in range(len(names)) if str(i + 1) == given]:
        return names[index]
    raise _which_sheet(f"{file.name} has no sheet {given!r}, but {quoted(names)}.", names)


def _likeliest_sheet(
    sheets: list[CalamineSheet], file: File, wanted: WantedColumns
) -> CalamineSheet:
    """The only sheet with the columns that are named, or the only table of documents."""
    found = {}
    for sheet in sheets:
        if top := list(filter(count_filled, sheet.to_python(nrows=2 * TOP_ROWS))):
            header = find_header(top, wanted)
            names = filled_names(top[header.position])
            hinted = sum(bool(find_name(name, names)) for name in wanted.hinted)
            found[sheet] = _Merit(header.named, hinted, header.roles, len(names) > 1)
    if not found:
        raise DataError(f"{file.name} is empty.")
    best = max(found, key=lambda sheet: (found[sheet], sheet.height))

    def is_rival(sheet: CalamineSheet) -> bool:
        own, top = found[sheet], found[best]
        if (own.named, own.hinted) != (top.named, top.hinted):
            return False
        if top.named or top.hinted or min(own.roles, 2) == min(top.roles, 2):
            return bool(own.named or own.hinted or own.roles or own.is_wide == top.is_wide)
        return own.is_wide and sheet.height > best.height

    if len(rivals := [sheet.name for sheet in found if is_rival(sheet)]) > 1 and not wanted.is_raw:
        raise _which_sheet(f"{file.name} has several sheets: {quoted(rivals)}.", rivals)
    return best


class _Merit(NamedTuple):
    named: int
    hinted: int
    roles: int
    is_wide: bool


def _which_sheet(problem: str, names: list[str]) -> ReadingError:
    return ReadingError(problem, *(({"sheet": name}, "") for name in names))


def _fill_merged(grid: list[list[Any]], ranges: Any) -> None:
    """A cell merged down over several rows belongs to each of them."""
    for (top, left), (bottom, _) in ranges:
        if top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]
