"""Predictions and tables as an Excel workbook."""

import contextlib
import datetime
import functools
import itertools
import math
import re
import shutil
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from textcat_core import DataError, FormattedNumber, OutputTable, PredictedBatches
from textcat_core.temporary import temporary_folder
from textcat_formats.cells import cell_text, is_number
from textcat_formats.writing.output_table import as_table, header_of, join_labels

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
MAX_SHEET_NAME = 31
MAX_EXACT = 10**15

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
        if len(table.own) + len(table.added) > MAX_COLUMNS:
            raise DataError(f"Excel holds at most {MAX_COLUMNS:,} columns. Write CSV instead.")
        with temporary_folder() as scratch:
            path = scratch / "table.xlsx"
            options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
            book = xlsxwriter.Workbook(path, options | {"remove_timezone": True})
            try:
                _Sheets(book, table).fill()
                book.close()
            except FileCreateError as error:
                raise error.args[0] from None  # the OSError that it wraps
            finally:
                for sheet in book.worksheets():
                    with contextlib.suppress(OSError):
                        sheet.row_data_fh.close()
            with path.open("rb") as workbook:
                shutil.copyfileobj(workbook, file)
        file.flush()


class _Sheets:
    def __init__(self, book: Any, table: OutputTable) -> None:
        self.book, self.table, self.header = book, table, header_of(table)
        self.label_columns = set(table.label_columns)
        heading = {"bold": True, "bottom": 1}
        self.own_heading = book.add_format(heading | {"bg_color": "#EDEDED"})
        self.our_heading = book.add_format(heading | {"bg_color": "#DDEBF7"})
        # A code corrected in a cell of this format keeps its leading zeros.
        self.code = book.add_format({"num_format": "@"})
        self.share = book.add_format({"num_format": "0.00"})
        self.dates = {kind: book.add_format({"num_format": f}) for kind, f in _DATE_FORMATS.items()}
        self.number = functools.cache(lambda code: book.add_format({"num_format": code}))
        self.cut = 0

    def fill(self) -> None:
        batches = iter(self.table.batches)
        first = next(batches, [])
        widths = [_width(name, first, column) for column, name in enumerate(self.header)]
        sheet, line = self._add_sheet(widths), 0
        for row in itertools.chain(first, itertools.chain.from_iterable(batches)):
            if line == MAX_ROWS - 1:
                sheet.autofilter(0, 0, line, len(widths) - 1)
                sheet, line = self._add_sheet(widths), 0
            line += 1
            for column, value in enumerate(row):
                self._write(sheet, line, column, value)
        sheet.autofilter(0, 0, line, len(widths) - 1)
        if (count := len(self.book.worksheets())) > 1:
            message = f"A sheet holds {MAX_ROWS:,} rows, so the rows fill {count} sheets."
            warnings.warn(message, stacklevel=2)
        if self.cut:
            warnings.warn(
                f"{self.cut:,} cell(s) were cut at Excel's limit of {MAX_CELL:,} characters. "
                "The model read the whole text; CSV output keeps it.",
                stacklevel=2,
            )

    def _add_sheet(self, widths: list[int]) -> Any:
        count = len(self.book.worksheets())
        sheet = self.book.add_worksheet(_sheet_name(self.table.sheet, count))
        sheet.freeze_panes(1, 0)
        sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, name in enumerate(self.header):
            sheet.set_column(column, column, widths[column])
            style = self.own_heading if column < len(self.table.own) else self.our_heading
            self._write_text(sheet, 0, column, name, style)
        return sheet

    def _write(self, sheet: Any, line: int, column: int, value: Any) -> None:
        code = self.code if column in self.label_columns else None
        if isinstance(value, tuple):
            value = join_labels(value)
        if isinstance(value, bool):
            sheet.write_boolean(line, column, value)
        elif isinstance(value, FormattedNumber):
            sheet.write_number(line, column, float(value), self.number(value.format))
        elif _is_exact(value):
            is_share = column >= len(self.table.own) and isinstance(value, float)
            sheet.write_number(line, column, value, self.share if is_share else code)
        elif type(value) in self.dates:
            sheet.write_datetime(line, column, value, self.dates[type(value)])
        else:
            text = value if isinstance(value, str) else cell_text(value)
            self._write_text(sheet, line, column, text, code)

    def _write_text(self, sheet: Any, line: int, column: int, text: str, style: Any) -> None:
        # Excel counts UTF-16 units, of which an emoji has two.
        units = text.encode("utf-16-le", "replace") if 2 * len(text) > MAX_CELL else b""
        if len(units) > 2 * MAX_CELL:
            text = units[: 2 * MAX_CELL - 2].decode("utf-16-le", "ignore") + "…"
            self.cut += 1
        if not text:
            sheet.write_blank(line, column, None, style)
        elif text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup, and writes it unescaped.
            sheet.write_rich_string(line, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(line, column, text, style)


def _is_exact(value: Any) -> bool:
    """Whether Excel can hold the number exactly. It keeps 15 digits."""
    if isinstance(value, int):
        return abs(value) < MAX_EXACT
    return is_number(value) and math.isfinite(value)


def _sheet_name(wanted: str, earlier: int) -> str:
    number = f" {earlier + 1}" if earlier else ""
    allowed = re.sub(r"[][:*?/\\]", " ", wanted)[: MAX_SHEET_NAME - len(number)]
    return (allowed.strip("'") or "Table") + number


def _width(name: str, rows: Sequence[Sequence[Any]], column: int) -> int:
    cells = (row[column] for row in rows[:200])
    texts = (join_labels(cell) if isinstance(cell, tuple) else cell_text(cell) for cell in cells)
    lengths = sorted(map(len, texts)) or [0]
    return min(60, max(len(name) + 4, lengths[len(lengths) * 9 // 10] + 2))
