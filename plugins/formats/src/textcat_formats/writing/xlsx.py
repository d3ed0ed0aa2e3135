"""Predictions and tables as an Excel workbook."""

import contextlib
import dataclasses
import datetime
import functools
import itertools
import re
import shutil
import warnings
from dataclasses import dataclass
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from textcat_core import DataError, FormattedNumber, OutputTable, PredictedBatches
from textcat_core.temporary import temporary_folder
from textcat_formats.writing.output_table import (
    Rows,
    as_text,
    header_of,
    is_exact,
    top_rows,
    with_long_texts_continued,
)
from textcat_formats.writing.own_workbook import OwnWorkbook
from textcat_formats.writing.predictions import as_table

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
MAX_SHEET_NAME = 31

_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


@dataclass(kw_only=True)
class XlsxWriter:
    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        table = as_table(result)
        own = OwnWorkbook.of(table)
        # Excel counts UTF-16 units, of which an emoji has two.
        table = with_long_texts_continued(table, 2 * MAX_CELL, "utf-16-le")
        if len(table.own) + len(table.added) > MAX_COLUMNS:
            raise DataError(f"Excel holds at most {MAX_COLUMNS:,} columns. Write CSV instead.")
        batches = iter(table.batches)
        first = next(batches, [])
        table = dataclasses.replace(table, batches=itertools.chain([first], batches))
        widths = [_width(name, first, column) for column, name in enumerate(header_of(table))]
        if own and own.start + len(table.added) <= MAX_COLUMNS:
            own.write(table, widths, file)
        else:
            _write_new(table, widths, file)
        file.flush()


def _write_new(table: OutputTable, widths: list[int], file: BinaryIO) -> None:
    with temporary_folder() as scratch:
        path = scratch / "table.xlsx"
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options | {"remove_timezone": True})
        try:
            _Sheets(book, table).fill(widths)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        finally:
            for sheet in book.worksheets():
                with contextlib.suppress(OSError):
                    sheet.row_data_fh.close()
        with path.open("rb") as workbook:
            shutil.copyfileobj(workbook, file)


class _Sheets:
    def __init__(self, book: Any, table: OutputTable) -> None:
        self.book, self.table = book, table
        self.top, self.names_at = top_rows(table)
        self.label_columns = set(table.label_columns)
        heading = {"bold": True, "bottom": 1}
        self.own_heading = book.add_format(heading | {"bg_color": "#EDEDED"})
        self.our_heading = book.add_format(heading | {"bg_color": "#DDEBF7"})
        # A code corrected in a cell of this format keeps its leading zeros.
        self.code = book.add_format({"num_format": "@"})
        self.share = book.add_format({"num_format": "0.00"})
        self.dates = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        self.number = functools.cache(lambda code: book.add_format({"num_format": code}))

    def fill(self, widths: list[int]) -> None:
        last = len(self.top) - 1
        sheet, line = self._add_sheet(widths), last
        for row in itertools.chain.from_iterable(self.table.batches):
            if line == MAX_ROWS - 1:
                sheet.autofilter(last, 0, line, len(widths) - 1)
                sheet, line = self._add_sheet(widths), last
            line += 1
            for column, value in enumerate(row):
                style = self.code if column in self.label_columns else None
                self._write(sheet, line, column, value, style)
        sheet.autofilter(last, 0, line, len(widths) - 1)
        if (count := len(self.book.worksheets())) > 1:
            message = f"A sheet holds {MAX_ROWS:,} rows, so the rows fill {count} sheets."
            warnings.warn(message, stacklevel=2)

    def _add_sheet(self, widths: list[int]) -> Any:
        count = len(self.book.worksheets())
        sheet = self.book.add_worksheet(_sheet_name(self.table.sheet, count))
        sheet.freeze_panes(len(self.top), 0)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, width in enumerate(widths):
            sheet.set_column(column, column, width)
        for line, row in enumerate(self.top):
            for column, value in enumerate(row):
                style = self.own_heading if column < len(self.table.own) else self.our_heading
                self._write(sheet, line, column, value, style if line >= self.names_at else None)
        return sheet

    def _write(self, sheet: Any, line: int, column: int, value: Any, style: Any) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(line, column, value)
        elif isinstance(value, FormattedNumber):
            sheet.write_number(line, column, float(value), self.number(value.format))
        elif is_exact(value):
            is_share = column >= len(self.table.own) and isinstance(value, float)
            sheet.write_number(line, column, value, self.share if is_share else style)
        elif type(value) in self.dates and _is_in_calendar(value):
            sheet.write_datetime(line, column, value, self.dates[type(value)])
        elif not (text := as_text(value)):
            sheet.write_blank(line, column, None, style)
        elif text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup, and writes it unescaped.
            sheet.write_rich_string(line, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(line, column, text, style)


def _is_in_calendar(value: Any) -> bool:
    """Excel shows no negative time, and its first two months are a day off."""
    if isinstance(value, datetime.date):
        return (value.year, value.month) > (1900, 2)
    return getattr(value, "days", 0) >= 0


def _sheet_name(wanted: str, earlier: int) -> str:
    number = f" {earlier + 1}" if earlier else ""
    allowed = re.sub(r"[][:*?/\\]", " ", wanted)[: MAX_SHEET_NAME - len(number)]
    return (allowed.strip("'") or "Table") + number


def _width(name: str, rows: Rows, column: int) -> int:
    lengths = sorted(len(as_text(row[column])) for row in rows[:200]) or [0]
    return min(60, max(len(name) + 4, lengths[len(lengths) * 9 // 10] + 2))
