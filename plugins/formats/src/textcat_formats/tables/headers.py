"""Which rows of a delimited file or a sheet are its header, and which its body.

A row under the row of names belongs to the header if it has a survey tool's marks or units, repeats
the names, names columns that had no name, or has words above columns of numbers and dates.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from textcat_core import DataError, TableOrigin
from textcat_formats.cells import NO_VALUES, URI, cell_name, count_filled
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import count_roles, find_name, name_key
from textcat_formats.tables.table import TOP_ROWS, Batch, Table, WantedColumns

Names = list[str]
"""A row's cells as text."""

_TITLE_ROWS = 2
_CODES = re.compile(r"[A-Z]?\d[\d\s.,;|/-]*")
_VALUE = re.compile(r"[-+]?\d[\d\s.,:/T+-]*(?:[AP]M|Z|%)?")
"""A number or a date."""
_MARK = re.compile(r"""\{["']ImportId["']:.*|Open-Ended Response""")
"""What Qualtrics and SurveyMonkey write in the last row of a header."""
_UNIT = re.compile(
    r"[\[(][\w %/$€£°.,;|-]{1,24}[\])]|[%$€£#-]|R\$|Kč|kg|km|m[²³23]?|USD|EUR|BRL|CZK|units?"
    r"|str|string|text|int|integer|float|number|numeric|date|bool|boolean|category|list",
    re.IGNORECASE,
)


@dataclass(frozen=True, order=True)
class Header:
    """A candidate for the row of names; a greater one is likelier."""

    named: int
    roles: int
    position: int


def find_header(rows: Sequence[Sequence[Any]], wanted: WantedColumns) -> Header:
    """The row of names among a table's first rows, none of them blank, under any title lines."""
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
    file: File, batches: Iterator[Batch], wanted: WantedColumns, reading: dict[str, Any]
) -> Table:
    """A table from all the rows of a delimited file or a sheet, blank ones too."""
    top = Batch(lines := list[int](), [])
    filled: list[int] = []
    for batch in batches:
        lines += batch.lines
        top.rows.extend(batch.rows)
        every = (at for at, row in enumerate(top.rows) if count_filled(row))
        filled = list(itertools.islice(every, TOP_ROWS))
        if len(filled) == TOP_ROWS or (filled and len(lines) > 100 * TOP_ROWS):
            break
    if not filled:
        raise DataError(f"{file.name} is empty.")
    unit = "row" if "sheet" in reading else "line"
    table = Table(name=file.name, header=[], batches=batches, reading=reading, unit=unit)
    if wanted.is_raw:
        table.batches = map(_filled, itertools.chain([top], batches))
        return table
    rows = [list(map(cell_name, top.rows[at])) for at in filled]
    heading, count = _heading(rows, filled, wanted, file)
    if heading:
        table.header, table.subheader = _joined([rows[at] for at in heading])
    else:
        table.header = [str(i + 1) for i in range(len(rows[0]))]
        if (coded := _coded_column(rows)) is not None:  # codes that come first may be ids
            table.suggested = {"text": [str(2 - coded)], "label": ["2"] if coded else []}
    names_at = filled[heading[0]] if heading else None
    reading |= {
        "header_line": "none" if names_at is None else lines[names_at],
        "header_rows": count,
    }
    table.origin = TableOrigin(path=file.path, top=top.rows[:count], names_at=names_at)
    rest = itertools.chain([Batch(lines[count:], top.rows[count:])], batches)
    table.batches = _body(table, rest, [top.rows[filled[at]] for at in heading])
    return table


def _heading(
    rows: list[Names], places: list[int], wanted: WantedColumns, file: File
) -> tuple[range, int]:
    """Which of the filled `rows` name the columns, and how many rows stand above the body."""
    found, given = find_header(rows, wanted), file.options.header_rows
    start = found.position
    is_headless = _coded_column(rows) is not None or _is_data(rows[start], wanted)
    if given == 0 or (given is None and is_headless and not (found.named or found.roles)):
        return range(0), 0
    known = file.options.hints.get("subheadings") or ()
    if start and _is_subheader(rows[start - 1 :], 1, known):
        upper = rows[start - 1]  # the first of the header's rows, or a line of its title
        is_named = any(find_name(name, upper) for name in (*wanted.names, *wanted.hinted))
        start -= is_named or count_filled(upper) >= count_filled(rows[start])
    end = start + 1
    if given is None:
        while _is_subheader(rows[start:], end - start, known):
            end += 1
        return range(start, end), places[end - 1] + 1
    # If those rows would all be title lines, they are meant from the row of names.
    count = given + (places[start] if given <= places[start] else 0)
    return range(start, sum(place < count for place in places)), count


def _is_subheader(rows: list[Names], at: int, known: Sequence[str]) -> bool:
    """Whether the row `at` still names the columns, as the first one does.

    `known` are cells that stood in such a row of a model's training file.
    """
    if any(_MARK.fullmatch(cell) for row in rows[at : max(at + 1, 3)] for cell in row):
        return True
    if at >= min(3, len(rows) - 1):
        return False
    columns = list(itertools.zip_longest(*rows, fillvalue=""))
    filled = [column for column in columns if column[at]]
    if any(column[at] in known for column in filled):
        return True
    typed = [c for c in columns if len(c) > at + 3 and all(map(_VALUE.fullmatch, c[at + 1 :]))]
    if any(_VALUE.fullmatch(column[at]) for column in typed):
        return False
    words = sum(c[at][:3].isalpha() and c[at] not in NO_VALUES for c in typed if c[at][2:])
    repeats = sum(name_key(c[0]) == name_key(c[at]) and c[at] not in c[at + 1 :] for c in filled)
    spanned = sum(not c[0] and not _VALUE.fullmatch(c[at]) for c in columns[1:] if c[at])
    if (len(filled) > 1 or typed) and all(_UNIT.fullmatch(column[at]) for column in filled):
        return True
    return words > 1 or words == len(filled) or max(repeats, spanned) + bool(typed) > 1


def _joined(rows: list[Names]) -> tuple[Names, dict[int, str]]:
    """Each column's name and second name. A name that spans columns is joined to each one's own."""
    if len(rows) == 1:
        return rows[0], {}
    fullest = max(rows[1:], key=lambda row: sum(bool(c) and not _MARK.fullmatch(c) for c in row))
    pairs = itertools.zip_longest(rows[0], fullest, fillvalue="")
    upper, lower = map(list, zip(*pairs, strict=True))
    names, stem = list(upper), ""
    for i, (name, own) in enumerate(zip(upper, lower, strict=True)):
        stem = name or stem
        # SurveyMonkey's single choice is followed by a column for another answer.
        is_first = upper[i + 1 : i + 2] == [""] and lower[i + 1] and own != "Response"
        if own and (is_first or not name):
            names[i] = f"{stem} - {own}" if stem else own
    return names, {i: own for i, own in enumerate(lower) if own and not _MARK.fullmatch(own)}


def _are_uris(cell: str) -> bool:
    return bool(URI.match(cell)) and all(map(URI.fullmatch, cell.split()))


def _coded_column(rows: list[Names]) -> int | None:
    """Of two columns, the one with codes from its very first row, if the other has none."""
    if any(any(row[2:]) or len(row) < 2 for row in rows):
        return None
    coded = [_are_codes([row[i] for row in rows]) for i in (0, 1)]
    is_numbered = rows[0][:2] == ["0", "1"]  # as pandas heads nameless columns
    return coded.index(True) if sum(coded) == 1 and not is_numbered else None


def _are_codes(cells: list[str]) -> bool:
    """Whether all cells are codes. A blank first one may be a header, except above URIs."""
    is_begun = bool(cells[0]) or any(map(_are_uris, cells))
    return is_begun and all(_CODES.fullmatch(cell) or _are_uris(cell) for cell in cells if cell)


def _is_data(first: Names, wanted: WantedColumns) -> bool:
    """Whether a first row with no familiar name is better taken for data than for a header."""
    numbers = wanted.names or wanted.hinted
    return len(first) == 1 or (bool(numbers) and all(map(str.isdigit, numbers)))


def _filled(batch: Batch) -> Batch:
    kept = [bool(count_filled(row)) for row in batch.rows]
    lines, rows = itertools.compress(batch.lines, kept), itertools.compress(batch.rows, kept)
    return Batch(list(lines), list(rows))


def _body(table: Table, batches: Iterator[Batch], heading: list[list[Any]]) -> Iterator[Batch]:
    """Rows as wide as the header, without its repeats and without blank ones.

    In a single column, a blank row that is followed by another row is an empty text.
    """
    width, firsts = len(table.header), {row[0] for row in heading if isinstance(row[0], str)}
    needed = max(i for i, name in enumerate(table.header) if name) + 1
    blanks: list[int] = []
    for batch in batches:
        if set(map(len, batch.rows)) == {width} and not blanks:
            starts = [row[0] for row in batch.rows]
            is_text = {str} == set(map(type, starts))
            initials = {start[:1] for start in starts} if is_text else {""}
            if all(map(cell_name, initials)) and firsts.isdisjoint(starts):
                yield batch
                continue
        kept = Batch(lines := list[int](), [])
        for line, cells in zip(*batch, strict=True):
            if width == 1 and not cells:
                blanks.append(line)
            elif width == 1 or (any(map(cell_name, cells)) and cells not in heading):
                if len(cells) != width and (len(cells) < needed or count_filled(cells[width:])):
                    cause = "Is one missing" if len(cells) < needed else "Does a cell need quotes"
                    raise DataError(
                        f"{table.at(line)}: {len(cells)} cell(s), where the table has {needed} "
                        f"columns. {cause}?"
                    )
                lines += [*blanks, line]
                kept.rows.extend([*([""] for _ in blanks), (cells + [""] * width)[:width]])
                blanks = []
        yield kept
