"""A code list or a label map in memory: its header found, and its body by column."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Callable, Iterable

from textcat_core import DataError
from textcat_formats.cells import URI, cell_name, count_filled
from textcat_formats.input_file import File
from textcat_formats.tables.table import TOP_ROWS, Table, WantedColumns, all_rows

IsName = Callable[[str], object]

_WHOLE = WantedColumns(("label", "title"), ("old", "new"), is_raw=True)
_CODE = re.compile(r"(?:ex )?[A-Za-z]{0,3}[-._]?\d[\d\s.,;|/*-]*(?:[A-Za-z]|\(p\))?")
_NAME = re.compile(r"[A-Za-z]{2,3}[-._]?\d")
"""How a name such as SOC2020 starts, which could otherwise be a code."""
_BLANK = "<blank>"
"""As the ONS writes an empty cell."""


def is_code(cell: str) -> bool:
    return bool(_CODE.fullmatch(cell) or URI.fullmatch(cell))


def is_section(cell: str) -> bool:
    return cell != "NA" and bool(re.fullmatch(r"[A-Z]{1,2}|[IVX]+", cell))


def is_any_code(cell: str) -> bool:
    return is_code(cell) or is_section(cell)


def every_sheet(
    file: File, open_table: Callable[[File, WantedColumns], Table], names: tuple[str, ...] = ()
) -> list[Table]:
    """The file's table, header and all; of a workbook, each sheet or the one that is named."""
    tables = [open_table(file, dataclasses.replace(_WHOLE, names=names or _WHOLE.names))]
    for name in () if file.options.sheet else tables[0].sheets:
        file.options = dataclasses.replace(file.options, sheet=name)
        with contextlib.suppress(DataError):  # it is empty
            tables += [open_table(file, _WHOLE)] if name != tables[0].reading["sheet"] else []
    return tables


class Grid:
    """`header_rows`, if given, stand above the body. Otherwise the header is the first row with two
    names that `is_name` knows, the row above the codes, or a first row with `least` such names.
    """

    def __init__(
        self, table: Table, is_name: IsName, least: int, header_rows: int | None = None
    ) -> None:
        rows = list(all_rows(table))
        self.table, self.header, start, self.header_rows = table, table.header, 0, None
        if not self.header:
            top = [list(map(cell_name, cells)) for _, cells in rows[: header_rows or TOP_ROWS]]
            # Blank rows count, and a cell of several lines is in one row.
            breaks = ["".join(row).count("\n") if table.unit == "line" else 0 for row in top]
            numbers = [rows[at][0] - sum(breaks[:at]) for at in range(len(top))]
            given = None if header_rows is None else sum(n <= header_rows for n in numbers)
            self.header, start = _header(top[:given], is_name, least, given is not None)
            self.header_rows = header_rows or (numbers[start - 1] if start else 0)
        heading, self.has_header = [cells for _, cells in rows[:start]][-2:], bool(self.header)
        if not (body := [row for row in rows[start:] if row[1] not in heading]):
            raise DataError(f"{table.name} has only a header.")
        width = len(self.header) or max(len(cells) for _, cells in body)
        for line in (line for line, cells in body if start and count_filled(cells[width:])):
            problem = "more cells than the header has. Does a cell need quotes?"
            raise DataError(f"{table.at(line)}: {problem}")
        self.lines, self.header = [line for line, _ in body], self.header or [""] * width
        self.values = [[c[i] if i < len(c) else "" for _, c in body] for i in range(width)]
        self.texts = [["" if t == _BLANK else t for t in map(cell_name, c)] for c in self.values]
        self.filled = [i for i, column in enumerate(self.texts) if any(column)]
        self.coded = [i for i in self.filled if _are_codes(self.texts[i])]

    def names(self, columns: Iterable[int]) -> list[str]:
        """Their names or, where those do not tell them from the others, their numbers."""
        names = [name if self.header.count(name) == 1 else "" for name in self.header]
        return [names[i] or str(i + 1) for i in columns]


def _are_codes(column: list[str]) -> bool:
    """Whether a column has at least as many codes as distinct headings and notes."""
    cells = list(itertools.islice(filter(None, column), 2000))
    others = [cell for cell in cells if not is_any_code(cell)]
    return len(cells) - len(others) >= max(1, len(set(others)))


def _header(
    top: list[list[str]], is_name: IsName, least: int, is_given: bool
) -> tuple[list[str], int]:
    """The columns' names, if any, and the first row of the body. `is_given` where `top` ends."""
    wide = [at for at, row in enumerate(top) if sum(map(bool, row)) > 1] or [*range(len(top))][:3]
    coded = (at for at in wide if any(is_code(c) and not _NAME.match(c) for c in top[at]))
    end = len(top) if is_given else next(coded, len(top))
    above = [at for at in wide if at < end]
    known = {at: sum(bool(is_name(cell)) for cell in top[at]) for at in above}
    found = [at for at in above if known[at] > 1]
    if is_given or end < len(top):
        named = [at for at in above if known[at] >= least]
        found = (
            found or named or [at for at in above[-1:] if is_given or not is_section(top[at][0])]
        )
    elif known[wide[0]] >= least:
        # Above a single column, a title line is told from the header by its several words.
        found = [at for at in above if top[at][1:] == [] and known[at] and " " not in top[at][0]]
        found = found[:1] or wide[:1]
    if not found:
        return [], end if is_given else wide[0]
    start = found[0] + 1
    names, lower, below = [*top[start - 1 :], [], []][:3]
    is_last = is_given or any(map(is_any_code, below))
    if start in found and is_last and not all(names + lower):
        # An edition's name spans its code and its title.
        spans = [next(filter(None, names[i::-1]), "") for i in range(len(names))]
        pairs = itertools.zip_longest(spans, lower, fillvalue="")
        names = [
            own if own and lower.count(own) == 1 else f"{span} {own}".strip() for span, own in pairs
        ]
        start += 1
    return names, end if is_given else start
