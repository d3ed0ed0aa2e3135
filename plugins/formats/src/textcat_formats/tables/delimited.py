"""CSV and TSV, with quotes around cells or with none."""

import contextlib
import csv
import functools
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from textcat_core import ConfigError, DataError, ReadingError, note
from textcat_formats import limits
from textcat_formats.cells import URI, count_filled
from textcat_formats.input_file import File
from textcat_formats.tables.headers import Header, find_header, grid_table
from textcat_formats.tables.table import TOP_ROWS, Batch, Table, WantedColumns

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
    table = grid_table(file, _Parser(file, layout).batches(), wanted, reading)
    top, mark = "\n".join(file.first_lines), re.escape(layout.delimiter)
    if top.startswith('"') and re.search(rf'"{mark}NA({mark}|\n)', top) and '"NA"' not in top:
        table.missing = dict.fromkeys(range(len(table.header)), ("NA",))  # R quotes every text
    return table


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


class _Parser:
    """Lines to rows. It tells quoting from quotation marks: most programs write TSV unquoted."""

    def __init__(self, file: File, layout: Layout) -> None:
        self.file, self.width = file, layout.width
        # A single column has no delimiter in its first lines, and none further down splits it.
        self.delimiter = layout.delimiter if layout.width > 1 or layout.regularity < 1 else "\x1f"
        self.reader = functools.partial(
            csv.reader, delimiter=self.delimiter, skipinitialspace=layout.is_spaced, strict=True
        )
        self.quotes_are_text = _is_unquoted(file)
        self.has_strays = self.has_line_breaks = False

    def batches(self) -> Iterator[Batch]:
        blocks = self.file.line_blocks()
        skipped = int(bool(_declared_delimiter(self.file.first_lines[0])))
        number = 1 + skipped
        lines = next(blocks, [])[skipped:]
        while lines or (lines := next(blocks, [])):
            rows = []
            with contextlib.suppress(csv.Error):
                rows = list(map(self._split, lines) if self.quotes_are_text else self.reader(lines))
            batch, used = Batch(range(number, number + len(lines)), rows), len(lines)
            if len(rows) != len(lines):
                batch, used = self._one_by_one(number, lines, blocks)
            yield batch
            number, lines = number + used, lines[used:]

    def _split(self, line: str) -> list[str]:
        return line.split(self.delimiter) if line else []

    def _one_by_one(
        self, first: int, lines: list[str], blocks: Iterator[list[str]]
    ) -> tuple[Batch, int]:
        """The rows that start in `lines`, which grows as they need, and the lines they fill."""
        batch, done, end = Batch(starts := list[int](), []), 0, len(lines)

        def ended() -> Iterator[str]:
            for at in itertools.count():
                if at == len(lines):
                    if (more := next(blocks, None)) is None:
                        return
                    lines.extend(more)
                yield lines[at] + "\n"

        reader = self.reader(ended())
        while done < end and not self.quotes_are_text:
            try:
                cells = next(reader)
            except csv.Error as error:
                self._mend(first + done, lines[done : reader.line_num], str(error))
                cells = self._split(lines[done])
            else:
                if reader.line_num > done + 1:
                    self._check(first + done, lines[done : reader.line_num], cells)
            if not self.quotes_are_text:
                starts.append(first + done)
                batch.rows.append(cells)
                done = reader.line_num
        return batch, done

    def _mend(self, start: int, lines: list[str], error: str) -> None:
        """Accept a record that is invalid CSV, if its quotes can be plain text."""
        where = self.file.at(start)
        if "field limit" in error and len(lines) == 1:
            raise limits.too_long(where) from None
        may_be_text = self.file.options.quoting is None and self.delimiter in "\t\x1f"
        if may_be_text and "expected after" in error and len(lines) == 1:
            self.has_strays = True
        elif may_be_text and self._are_rows(lines):
            self._take_quotes_as_text(start)
        elif "field limit" in error:
            raise DataError(f"{limits.too_long(where)} Is a quote not closed?") from None
        else:
            raise ReadingError(
                f"{where}: a quote is not closed, or text follows the closing quote. "
                'Inside a quoted cell, write a quote twice ("").',
                ({"quoting": "none"}, "if the file quotes no cells"),
                ({"delimiter": None}, "if it has another delimiter"),
            ) from None

    def _check(self, start: int, lines: list[str], cells: list[str]) -> None:
        """Stop at two stray quotes that make one cell of all the rows between them."""
        if self.file.options.quoting or not self._are_rows(lines):
            self.has_line_breaks = True
            return
        own = self._values(lines)
        split = ((i, cell) for line in lines for i, cell in enumerate(self._split(line)))
        inside = [value for value in split if value[1] not in cells]
        recur = any(self._usual[value] > own[value] for value in inside)
        # In prose, a space or the line's end follows a comma, unless it is inside a number.
        is_prose = not all(re.match(r"\w", c) and not c[:3].isdigit() for i, c in inside if i)
        if self.delimiter == "\t" and (recur or self.has_strays):
            self._take_quotes_as_text(start)
        elif recur or self.delimiter == "\t" or not (is_prose or self.has_line_breaks):
            raise ReadingError(
                f"{self.file.at(start)}: quotes make one row of {len(lines)} lines that each look "
                "like a row.",
                ({"quoting": "none"}, "if they are rows"),
                ({"quoting": "csv"}, "if they are one"),
            )

    def _are_rows(self, lines: list[str]) -> bool:
        return self.width > 1 and all(len(self._split(x)) == self.width for x in lines if x)

    @functools.cached_property
    def _usual(self) -> Counter[tuple[int, str]]:
        return self._values(self.file.first_lines)

    def _values(self, lines: Iterable[str]) -> Counter[tuple[int, str]]:
        """Each column's values in the lines that have no quote."""
        rows = (self._split(line) for line in lines if '"' not in line)
        full = (row for row in rows if len(row) == self.width)
        return Counter((i, cell) for row in full for i, cell in enumerate(row) if cell.strip())

    def _take_quotes_as_text(self, start: int) -> None:
        self.quotes_are_text = True
        note(f"{self.file.at(start)}: quotes are read as text from here on, unless --quoting csv.")
