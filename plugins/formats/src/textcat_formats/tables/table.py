"""Rows under a header, from any format, and how that header is found."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from textcat_core import DataError, ReadOptions
from textcat_formats.cells import URI, cell_name, count_filled, is_blank
from textcat_formats.tables.column_names import count_roles, find_name, mentions

Row = tuple[int, Any]
"""A line number, and cells indexed by column."""

TOP_ROWS = 40
"""How far down a header is looked for."""
_TITLE_ROWS = 2
_CODES = re.compile(r"[A-Z]?\d[\d\s.,;|/-]*")


@dataclass(kw_only=True)
class Table:
    name: str
    header: list[str]
    rows: Iterator[Row]
    reading: dict[str, Any]
    unit: str = "line"
    places: Sequence[str] = ()
    """Where each row is a file of its own: their names."""
    is_grid: bool = True
    """False for JSON, whose records need not all have the same keys."""
    has_header: bool = True
    suggested: dict[str, list[str]] = field(default_factory=dict)
    """The names of the columns that the file's own form gives a role."""

    def at(self, line: int) -> str:
        return self.places[line - 1] if self.places else f"{self.name}, {self.unit} {line}"


def all_rows(table: Table) -> Iterator[Row]:
    """The table's rows, of which there must be one."""
    first = next(table.rows, None)
    if first is None:
        raise DataError(f"{table.name} {'has only a header' if table.header else 'is empty'}.")
    return itertools.chain([first], table.rows)


@dataclass(frozen=True)
class WantedColumns:
    """The columns that a header is recognised by."""

    roles: tuple[str, ...]
    names: tuple[str, ...] = ()
    hinted: tuple[str, ...] = ()
    is_raw: bool = False
    """Whether the caller tells the header itself, and so gets every filled row as it is."""

    @classmethod
    def documents(cls, options: ReadOptions) -> "WantedColumns":
        named = (*options.text_columns, *options.label_columns)
        named += tuple(filter(None, (options.id_column, options.title_column)))
        return cls(("text", "label", "id"), named, tuple(options.hints.get("text_columns") or ()))


@dataclass(frozen=True, order=True)
class Header:
    """A candidate for the header; a greater one is likelier."""

    named: int
    roles: int
    position: int


def find_header(rows: Sequence[Sequence[Any]], wanted: WantedColumns) -> Header:
    """The header among a table's first rows, none of them blank, under any title lines."""
    widths = [count_filled(row) for row in rows]
    widest = max(widths)
    first_wide = next(i for i, n in enumerate(widths) if n >= min(2, widest) and 2 * n >= widest)
    # One familiar word may be a title above the table, or a value further down: it counts only
    # in the first wide row, or near the top of a single column.
    likely = {first_wide}
    if widths.count(1) > len(rows) / 2:
        likely.update(range(_TITLE_ROWS + 1))
    best = Header(0, 0, first_wide)
    for position, row in enumerate(rows[:TOP_ROWS]):
        names = [cell_name(cell) for cell in row]
        named = sum(bool(find_name(name, names)) for name in wanted.names if not name.isdigit())
        hinted = any(find_name(name, names) for name in wanted.hinted if not name.isdigit())
        roles = max(count_roles(names, wanted.roles), int(hinted))
        is_likely = position in likely and not any(map(_are_uris, names))
        counts = named or roles > 1 or is_likely
        if counts and (named, roles) > (best.named, best.roles):
            best = Header(named, roles, position)
    return best


def grid_table(
    name: str,
    rows: Iterator[Row],
    wanted: WantedColumns,
    reading: dict[str, Any],
    unit: str = "line",
) -> Table:
    """A table from the rows of a delimited file or a sheet."""
    top: list[Row] = []
    filled: list[Row] = []
    for row in rows:
        if filled or count_filled(row[1]):
            top.append(row)
            filled += [row] if count_filled(row[1]) else []
        if len(filled) == TOP_ROWS or len(top) > 100 * TOP_ROWS:
            break
    if not filled:
        raise DataError(f"{name} is empty.")
    if wanted.is_raw:
        every = (row for row in itertools.chain(top, rows) if count_filled(row[1]))
        return Table(name=name, header=[], rows=every, reading=reading, unit=unit, has_header=False)
    found = find_header([cells for _, cells in filled], wanted)
    line, cells = filled[found.position]
    header = [cell_name(cell) for cell in cells]
    is_familiar = bool(found.named or found.roles)
    coded = None if is_familiar else _coded_column([row for _, row in filled], wanted)
    has_header = is_familiar or (coded is None and not _is_data(header, wanted))
    # Annif's vocabularies leave out the last cell where there is no notation.
    is_ragged = not has_header and "title" in wanted.roles and _are_uris(header[0])
    if not has_header:
        header, line = [str(i + 1) for i in range(max(len(cells), 3 if is_ragged else 0))], 0
    table = Table(
        name=name, header=header, rows=rows, reading=reading, unit=unit, has_header=has_header
    )
    reading["header_line"] = line or "none"
    if coded is not None:  # codes that come first could as well be ids
        table.suggested = {"text": [header[1 - coded]], "label": [header[1]] if coded else []}
    body = itertools.chain((row for row in top if row[0] > line), rows)
    table.rows = _body(table, body, is_ragged)
    return table


def _are_uris(cell: str) -> bool:
    return bool(URI.match(cell)) and all(map(URI.fullmatch, cell.split()))


def _coded_column(rows: Sequence[Sequence[Any]], wanted: WantedColumns) -> int | None:
    """Of two columns, the one with codes from its very first row, if the other has none."""
    if "text" not in wanted.roles or any(count_filled(row[2:]) or len(row) < 2 for row in rows):
        return None
    names = [[cell_name(row[i]) for row in rows] for i in (0, 1)]
    coded = list(map(_are_codes, names))
    is_numbered = [names[0][0], names[1][0]] == ["0", "1"]  # as pandas heads nameless columns
    return coded.index(True) if sum(coded) == 1 and not is_numbered else None


def _are_codes(cells: list[str]) -> bool:
    """Whether all cells are codes. A blank first one may be a header, except above URIs."""
    is_begun = bool(cells[0]) or any(map(_are_uris, cells))
    return is_begun and all(_CODES.fullmatch(cell) or _are_uris(cell) for cell in cells if cell)


def _is_data(first: list[str], wanted: WantedColumns) -> bool:
    """Whether a first row with no familiar name is better taken for data than for a header."""
    if "title" in wanted.roles:
        is_code = any(map(str.isdigit, first[0])) and not mentions("code", first[0])
        return is_code or _are_uris(first[0])
    if numbers := wanted.names or wanted.hinted:
        return all(map(str.isdigit, numbers)) or len(first) == 1
    return len(first) == 1


def _body(table: Table, rows: Iterable[Row], is_ragged: bool) -> Iterator[Row]:
    """Rows as wide as the header. A blank one counts only as an empty text in a single column."""
    header, width = table.header, len(table.header)
    needed = 1 if is_ragged else max(i for i, name in enumerate(header) if name) + 1
    blank_from = None
    for line, cells in rows:
        if not cells:
            blank_from = blank_from or line
            continue
        if width == 1:
            yield from ((blank, [""]) for blank in range(blank_from or line, line))
            blank_from = None
        elif all(map(is_blank, cells)) or cells == header:
            continue
        if len(cells) != width and (len(cells) < needed or count_filled(cells[width:])):
            cause = "Is one missing" if len(cells) < needed else "Does a cell need quotes"
            raise DataError(
                f"{table.at(line)}: {len(cells)} cell(s), where the table has {needed} columns. "
                f"{cause}?"
            )
        yield line, cells if len(cells) == width else (cells + [""] * width)[:width]
