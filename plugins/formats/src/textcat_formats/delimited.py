"""CSV and TSV."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from textcat_core import DataError
from textcat_formats import limits
from textcat_formats.cells import count_filled
from textcat_formats.decoding import File
from textcat_formats.table import TOP_ROWS, Header, Row, Table, Wanted, find_header, grid_table

_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Layout:
    """What the first lines look like when split at one delimiter."""

    delimiter: str
    header: Header
    width: int = 0
    regularity: float = 0.0
    """The share of rows that are as wide as the header."""
    is_spaced: bool = False

    @property
    def is_regular(self) -> bool:
        return self.width > 1 and self.regularity > 0.7

    def merit(self) -> tuple[int, int, bool, float, int]:
        return self.header.named, self.header.roles, self.is_regular, self.regularity, self.width


def delimited_table(file: File, wanted: Wanted) -> Table:
    layout = find_layout(file, wanted)
    reading = file.reading("tsv" if layout.delimiter == "\t" else "csv")
    if layout.width > 1:
        reading["delimiter"] = layout.delimiter
    return grid_table(file.name, _rows(file, layout), wanted, reading)


def is_table(file: File, wanted: Wanted) -> bool:
    """Whether a file of no known ending is surely a table, and not lines of prose with commas."""
    layout = find_layout(file, wanted)
    header, is_regular = layout.header, layout.is_regular
    if header.named or _declared_delimiter(file.first_lines[0]):
        return True
    if header.position == 0:
        return header.roles > 1 or (header.roles == 1 and is_regular)
    return header.roles > 1 and is_regular


def find_layout(file: File, wanted: Wanted) -> Layout:
    # The csv module has one limit for the whole process, 131,072 characters at first.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CHARACTERS))
    declared = _declared_delimiter(file.first_lines[0])
    lines = file.first_lines[bool(declared) :]
    return max((_layout(lines, mark, wanted) for mark in declared or _DELIMITERS), key=Layout.merit)


def _declared_delimiter(line: str) -> str | None:
    match = re.fullmatch(r'"?sep=([^"])"?[,;\t ]*', line, re.IGNORECASE)
    return match[1] if match else None


def _layout(lines: list[str], delimiter: str, wanted: Wanted) -> Layout:
    parsed = csv.reader((line + "\n" for line in lines), delimiter=delimiter)
    rows = list(itertools.islice(filter(count_filled, parsed), TOP_ROWS))
    if not rows:
        return Layout(delimiter, Header(0, 0, 0))
    header = find_header(rows, wanted)
    names, *body = rows[header.position :]
    regularity = (
        sum(len(row) == len(names) for row in body) / len(body)
        if body
        else float(header.position == 0)
    )
    is_spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    return Layout(delimiter, header, len(names), regularity, is_spaced)


def _rows(file: File, layout: Layout) -> Iterator[Row]:
    last = ""

    def lines() -> Iterator[str]:
        nonlocal last
        for number, last in file.lines():
            yield "\n" if number == 1 and _declared_delimiter(last) else last + "\n"

    # No delimiter occurs in the first lines of a single column, and none further down splits it.
    delimiter = layout.delimiter if layout.width > 1 or layout.regularity < 1 else "\x1f"
    reader = csv.reader(
        lines(), delimiter=delimiter, strict=True, skipinitialspace=layout.is_spaced
    )
    while True:
        start = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if "field limit" in str(error) and reader.line_num == start:
                raise limits.too_long(file.at(start)) from None
            # Most programs write TSV without quoting, so a text may just begin with a quotation.
            is_quotation = "expected after" in str(error) and reader.line_num == start
            if not (is_quotation and delimiter in "\t\x1f"):
                raise _quote_error(file.at(start), error) from None
            cells = last.split(delimiter)
        yield start, cells


def _quote_error(where: str, error: csv.Error) -> DataError:
    if "field limit" in str(error):
        return DataError(f"{limits.too_long(where)} Is a quote not closed?")
    return DataError(
        f"{where}: a quote is not closed, or text follows the closing quote. "
        'Inside a quoted cell, write a quote twice ("").'
    )
