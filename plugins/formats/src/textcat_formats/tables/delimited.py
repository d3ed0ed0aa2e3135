"""CSV and TSV, with quotes around cells or with none."""

import csv
import functools
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from textcat_core import ConfigError, DataError, note
from textcat_formats import limits
from textcat_formats.cells import URI, count_filled
from textcat_formats.input_file import File
from textcat_formats.tables.table import (
    TOP_ROWS,
    Header,
    Row,
    Table,
    WantedColumns,
    find_header,
    grid_table,
)

_DELIMITERS = ",;\t|"
_SPELLED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class Layout:
    """What the first lines look like when split at one delimiter."""

    delimiter: str
    header: Header
    width: int = 0
    regularity: float = 0.0
    """The share of rows that are as wide as the header."""
    is_spaced: bool = False
    is_prose: bool = False
    """Whether a space follows the delimiter in the rows, though not in the header."""
    strays: int = 0
    """How many cells are left with a quote in them."""

    @property
    def is_regular(self) -> bool:
        return self.width > 1 and self.regularity > 0.7

    def merit(self) -> tuple[float, ...]:
        names = self.header.named, self.header.roles
        return *names, self.is_regular, self.regularity, -self.strays, not self.is_prose, self.width


def delimited_table(file: File, wanted: WantedColumns) -> Table:
    layout = find_layout(file, wanted)
    reading = file.reading("tsv" if layout.delimiter == "\t" else "csv")
    if layout.width > 1:
        reading["delimiter"] = layout.delimiter
    return grid_table(file.name, _rows(file, layout), wanted, reading)


def is_table(file: File, wanted: WantedColumns) -> bool:
    """Whether a file of no known ending is surely a table, and not lines of prose with commas."""
    layout = find_layout(file, wanted)
    header, is_regular = layout.header, layout.is_regular
    if header.named or _declared_delimiter(file.first_lines[0]) or _is_annif(file):
        return True
    if header.position == 0:
        return header.roles > 1 or (header.roles == 1 and is_regular)
    return header.roles > 1 and is_regular


def find_layout(file: File, wanted: WantedColumns) -> Layout:
    # The csv module has one limit for the whole process, 131,072 characters at first.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CHARACTERS))
    declared = _declared_delimiter(file.first_lines[0])
    lines = file.first_lines[bool(declared) :]
    marks = _named_delimiter(file) or declared or ("\t" if _is_annif(file) else _DELIMITERS)
    quoting = csv.QUOTE_NONE if _is_unquoted(file) else csv.QUOTE_MINIMAL
    return max((_layout(lines, mark, wanted, quoting) for mark in marks), key=Layout.merit)


def _named_delimiter(file: File) -> str | None:
    if not (name := file.options.delimiter):
        return None
    mark = _SPELLED.get(name, name)
    if len(mark) != 1 or mark in '"\r\n':
        raise ConfigError(f"--delimiter must be one character, or {', '.join(_SPELLED)}.")
    # A flag that served the training file does not bind a later file of another kind.
    is_waived = mark == file.options.hints.get("delimiter") and mark not in file.first_line
    return None if is_waived else mark


def _is_annif(file: File) -> bool:
    """Whether it is Annif's TSV: no header, and a URI in brackets beside the first tab."""
    split = (line.partition("\t") for line in file.first_lines[:TOP_ROWS])
    left, _, right = next((parts for parts in split if parts[2].strip()), ("", "", ""))
    beside = left.strip(), *right.split()[:1]
    return any(cell.startswith("<") and URI.fullmatch(cell) for cell in beside)


def _is_unquoted(file: File) -> bool:
    if file.options.quoting not in (None, "csv", "none"):
        raise ConfigError(f"--quoting must be csv or none, not {file.options.quoting!r}.")
    return file.options.quoting == "none"


def _declared_delimiter(line: str) -> str | None:
    match = re.fullmatch(r'"?sep=([^"])"?[,;\t ]*', line, re.IGNORECASE)
    return match[1] if match else None


def _layout(lines: list[str], delimiter: str, wanted: WantedColumns, quoting: Any) -> Layout:
    parsed = csv.reader((line + "\n" for line in lines), delimiter=delimiter, quoting=quoting)
    rows = list(itertools.islice(filter(count_filled, parsed), TOP_ROWS))
    if not rows:
        return Layout(delimiter, Header(0, 0, 0))
    header = find_header(rows, wanted)
    names, *body = rows[header.position :]
    is_prose = any(cell.startswith(" ") for row in body for cell in row[1:])
    strays = sum('"' in cell for row in rows for cell in row)
    # Narrow rows above are title lines, unless the delimiter may be punctuation in the rest.
    has_titles = header.named or header.roles or not (is_prose or strays)
    counted = body if has_titles else rows[: header.position] + body
    fitting = sum(len(row) == len(names) for row in counted)
    is_spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    return Layout(
        delimiter,
        header,
        width=len(names),
        regularity=fitting / len(counted) if counted else float(header.position == 0),
        is_spaced=is_spaced,
        is_prose=is_prose,
        strays=strays,
    )


def _rows(file: File, layout: Layout) -> Iterator[Row]:
    numbered = file.lines()
    held: list[str] = []
    """The lines of the record being read."""

    def lines() -> Iterator[str]:
        for number, line in numbered:
            held.append(line)
            yield "\n" if number == 1 and _declared_delimiter(line) else line + "\n"

    # No delimiter occurs in the first lines of a single column, and none further down splits it.
    delimiter = layout.delimiter if layout.width > 1 or layout.regularity < 1 else "\x1f"
    quotes = _Quotes(file, delimiter, layout.width)
    reader = csv.reader(
        lines(), delimiter=delimiter, strict=True, skipinitialspace=layout.is_spaced
    )
    start = 1
    while not quotes.are_text:
        start = reader.line_num + 1
        held.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            quotes.mend(start, held, error)
            cells = held[0].split(delimiter)
        else:
            if len(held) > 1:
                quotes.check(start, held, cells)
        if not quotes.are_text:
            yield start, cells
    for number, line in itertools.chain(enumerate(held, start), numbered):
        is_empty = not line or (number == 1 and _declared_delimiter(line))
        yield number, [] if is_empty else line.split(delimiter)


class _Quotes:
    """Tells quoting from quotation marks in the text: most programs write TSV unquoted."""

    def __init__(self, file: File, delimiter: str, width: int) -> None:
        self.file, self.delimiter, self.width = file, delimiter, width
        self.are_text = _is_unquoted(file)
        self.is_open = file.options.quoting is None
        self.has_strays = False

    def mend(self, start: int, lines: list[str], error: csv.Error) -> None:
        """Accept a record that is invalid CSV, if its quotes can be plain text."""
        if "field limit" in str(error) and len(lines) == 1:
            raise limits.too_long(self.file.at(start)) from None
        may_be_text = self.file.options.quoting is None and self.delimiter in "\t\x1f"
        if may_be_text and "expected after" in str(error) and len(lines) == 1:
            self.has_strays = True
        elif may_be_text and self._are_rows(lines):
            self._take_as_text(start)
        else:
            raise _quote_error(self.file.at(start), error) from None

    def check(self, start: int, lines: list[str], cells: list[str]) -> None:
        """Detect two stray quotes that make one cell of all the rows between them."""
        if not (self.is_open and self._are_rows(lines)):
            return
        own = self._values(lines)
        split = ((i, cell) for line in lines for i, cell in enumerate(line.split(self.delimiter)))
        inside = [value for value in split if value[1] not in cells]
        is_likely = self.has_strays or any(self._usual[value] > own[value] for value in inside)
        if is_likely and self.delimiter == "\t":
            self._take_as_text(start)
        elif is_likely or self.delimiter == "\t":
            self.is_open = False
            warnings.warn(
                f"{self.file.at(start)}: quotes make one row of {len(lines)} lines that each look "
                "like a row. If they are, pass --quoting none; if not, --quoting csv.",
                stacklevel=2,
            )

    def _are_rows(self, lines: list[str]) -> bool:
        counts = (line.count(self.delimiter) + 1 for line in lines if line)
        return self.width > 1 and all(count == self.width for count in counts)

    @functools.cached_property
    def _usual(self) -> Counter[tuple[int, str]]:
        return self._values(self.file.first_lines)

    def _values(self, lines: Iterable[str]) -> Counter[tuple[int, str]]:
        """Each column's values in the lines that have no quote."""
        rows = (line.split(self.delimiter) for line in lines if '"' not in line)
        full = (row for row in rows if len(row) == self.width)
        return Counter((i, cell) for row in full for i, cell in enumerate(row) if cell.strip())

    def _take_as_text(self, start: int) -> None:
        self.are_text = True
        note(f"{self.file.at(start)}: quotes are read as text from here on, unless --quoting csv.")


def _quote_error(where: str, error: csv.Error) -> DataError:
    if "field limit" in str(error):
        return DataError(f"{limits.too_long(where)} Is a quote not closed?")
    return DataError(
        f"{where}: a quote is not closed, or text follows the closing quote. "
        'Inside a quoted cell, write a quote twice (""). If the file quotes no cells, pass '
        "--quoting none; if it has another delimiter, --delimiter."
    )
