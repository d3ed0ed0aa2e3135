"""How large a zipped workbook becomes in memory, found before calamine opens it.

calamine allocates the whole rectangle of a sheet and a copy of each repeated string, and a failed
allocation ends the process.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import IO
from xml.parsers import expat

from textcat_core import DataError
from textcat_formats import limits
from textcat_formats.cells import quoted

_BYTES_PER_CELL = 80
_MOST_EMPTY_CELLS = 5_000_000
"""A sheet with more must have one cell in a hundred filled."""
_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>""")
_SHARED_CELL = re.compile(rb"""\bt=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,12})""")


def check_workbook(data: bytes, name: str) -> str:
    """Refuse a workbook beyond the limits, and say whether it is xlsx or ods."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_expansion(len(data), sum(m.file_size for m in archive.infolist()), name)
        members = archive.namelist()
        is_ods = "content.xml" in members
        if not any(member.lower().endswith((".xml", ".rels")) for member in members):
            raise DataError(f"{name} is an archive of {quoted(members, 3)}. Unpack it first.")
        characters = 0
        for size in _ods_sheets(archive) if is_ods else _xlsx_sheets(archive):
            what = f"{name}: a sheet of {size.rows:,} rows and {size.columns:,} columns"
            if size.rows * size.columns > max(_MOST_EMPTY_CELLS, 100 * size.filled):
                raise DataError(
                    f"{what} has only {size.filled:,} filled cell(s). Delete the stray one in its "
                    "last row or column, or save the table as CSV."
                )
            limits.check_fits(size.rows * size.columns * _BYTES_PER_CELL, what)
            characters += size.characters
            limits.check_expansion(len(data), characters, name)
    return "ods" if is_ods else "xlsx"


class _Size:
    rows = columns = filled = characters = 0


def _xlsx_sheets(archive: zipfile.ZipFile) -> Iterator[_Size]:
    shared: list[int] = []
    for member in archive.infolist():
        if member.filename.lower().endswith("sharedstrings.xml"):
            shared = [len(item) for item in re.split(rb"<(?:\w+:)?si\b", archive.read(member))[1:]]
    # Reading each member to its end also exposes one that understates its size.
    for member in archive.infolist():
        size, letters = _Size(), {b""}
        with archive.open(member) as stream:
            for piece in cell_pieces(stream):
                cells = _FILLED_CELL.findall(piece)
                size.rows = max(size.rows, max((int(row) for _, row in cells), default=0))
                size.filled += len(cells)
                letters.update(column.upper() for column, _ in cells)
                used = map(int, _SHARED_CELL.findall(piece))
                size.characters += sum(shared[i] for i in used if i < len(shared))
        size.columns = max(map(column_number, letters))
        yield size


def column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def cell_pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """A sheet's XML in chunks, each cut at the end of a cell where possible."""
    rest = b""
    while chunk := stream.read(1 << 20):
        piece, end, rest = (rest + chunk).rpartition(b"c>")
        if not end:
            piece, rest = rest, b""
        yield piece + end
    yield rest


def _ods_sheets(archive: zipfile.ZipFile) -> list[_Size]:
    """The size of each sheet, counting repeated rows and cells up to the last value."""
    sheets = [_Size()]
    row = column = down = across = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, down, across
        if tag == "table:table":
            sheets.append(_Size())
            row = 0
        elif tag == "table:table-row":
            down = max(1, int(attributes.get("table:number-rows-repeated", 1)))
            row, column = row + down, 0
        elif tag.endswith("table-cell"):
            across = max(1, int(attributes.get("table:number-columns-repeated", 1)))
            column += across
            if "office:value-type" in attributes or "table:formula" in attributes:
                sheets[-1].rows, sheets[-1].columns = row, max(sheets[-1].columns, column)
                sheets[-1].filled += down * across
                text(attributes.get("office:string-value", ""))
        elif tag == "text:s":
            sheets[-1].characters += abs(int(attributes.get("text:c", 1))) * down * across

    def text(characters: str) -> None:
        sheets[-1].characters += len(characters.strip()) * down * across

    parser = safe_parser(start)
    parser.CharacterDataHandler = text
    with archive.open("content.xml") as stream:
        parser.ParseFile(stream)
    return sheets


def safe_parser(start: Callable[[str, dict[str, str]], None]) -> expat.XMLParserType:
    """An XML parser that refuses entities, which can expand without end or name other files."""

    def refuse(*_: object) -> None:
        raise expat.ExpatError("XML entities are not allowed")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EntityDeclHandler = start, refuse
    return parser
