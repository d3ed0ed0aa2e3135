"""Cells as a sheet displays them. calamine omits number formats, errors and ods merges."""

import contextlib
import io
import posixpath
import re
import warnings
import zipfile
from typing import Any

from textcat_formats.cells import Uncalculated
from textcat_formats.tables.number_formats import formatted, shown_as
from textcat_formats.tables.workbook_sizes import cell_pieces, column_number, safe_parser

Grid = list[list[Any]]
Range = tuple[tuple[int, int], tuple[int, int]]

_BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_BUILT_IN |= {"11": "0.00E+00", "12": "# ?/?", "13": "# ??/??", "48": "##0.0E+0"}
_BUILT_IN |= {"37": "#,##0_);(#,##0)", "38": "#,##0_);[Red](#,##0)"}
_BUILT_IN |= {"39": "#,##0.00_);(#,##0.00)", "40": "#,##0.00_);[Red](#,##0.00)"}
_CELL = re.compile(
    rb"""[<:]c\s(?=[^<>]*?\br=["']([A-Z]{1,3})(\d{1,7})["'])"""
    rb"""(?:(?=[^<>]*?\bt=["']e["'])[^<>]*(?<!/)>(?:\s*<(?:\w+:)?f\b[^<>]*>(?:[^<]*</[\w:]+>)?)?"""
    rb"""\s*<(?:\w+:)?v>([^<]{1,40})|(?![^<>]*?\bt=["']s)[^<>]*?\bs=["'](\d{1,9})["'])"""
)
"""A cell's column and row, and then its error or its style."""
_FORMULA = re.compile(rb"[<:]f[\s>]")
_UNCALCULATED = re.compile(
    rb"""[<:]c\s(?![^<>]*?\bt=["']str)[^<>]*?\br=["']([A-Z]{1,3})(\d{1,7})["'][^<>]*(?<!/)>\s*"""
    rb"""<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v\s*(?:/>|></)|</)"""
)
"""The column and row of a formula with no value. An empty text that one gave has the type str."""


def apply_xlsx_formats(data: bytes, name: str, grid: Grid) -> list[Range]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive, contextlib.suppress(KeyError, StopIteration):
        sheets = _elements(archive, "xl/workbook.xml")
        key = next(each["id"] for _, tag, each in sheets if tag == "sheet" and each["name"] == name)
        links = _elements(archive, "xl/_rels/workbook.xml.rels")
        target = next(each["Target"] for _, _, each in links if each.get("Id") == key)
        codes = _xlsx_formats(archive)
        with archive.open(posixpath.normpath(posixpath.join("/xl", target))[1:]) as stream:
            for piece in cell_pieces(stream):
                cells = _CELL.findall(piece) if codes or b"#" in piece else []
                for letters, row, error, style in cells:
                    if error or style in codes:
                        place = int(row) - 1, column_number(letters) - 1
                        _change(grid, *place, error.decode(), codes.get(style, ""))
                for letters, row in _UNCALCULATED.findall(piece) if _FORMULA.search(piece) else ():
                    _mark_uncalculated(grid, letters, int(row))
    return []


def _mark_uncalculated(grid: Grid, letters: bytes, row: int) -> None:
    cell, column = Uncalculated(), column_number(letters)
    cell.address = f"{letters.decode()}{row}"
    if row <= len(grid) and column <= len(grid[row - 1]):
        grid[row - 1][column - 1] = cell


def _xlsx_formats(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """The number format of each style that has one."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    elements = _elements(archive, "xl/styles.xml")
    own = {e["numFmtId"]: e["formatCode"] for above, _, e in elements if above == "numFmts"}
    styles = (each.get("numFmtId", "0") for above, _, each in elements if above == "cellXfs")
    codes = map((_BUILT_IN | own).get, styles)
    return {b"%d" % style: code for style, code in enumerate(codes) if code and code != "General"}


def _elements(archive: zipfile.ZipFile, member: str) -> list[tuple[str, str, dict[str, str]]]:
    """Each element's parent, tag and attributes, without their prefixes."""
    found, path = [], [""]

    def start(tag: str, attributes: dict[str, str]) -> None:
        path.append(tag.rpartition(":")[2])
        found.append((path[-2], path[-1], {k.rpartition(":")[2]: v for k, v in attributes.items()}))

    parser = safe_parser(start)
    parser.EndElementHandler = lambda _: path.pop()
    parser.Parse(archive.read(member), True)
    return found


def apply_xls_formats(data: bytes, name: str, grid: Grid) -> list[Range]:
    import xlrd

    try:
        options = {"formatting_info": True, "on_demand": True, "logfile": io.StringIO()}
        book = xlrd.open_workbook(file_contents=data, ragged_rows=True, **options)
        sheet = book.sheet_by_name(name)
    except Exception as error:  # calamine has read it, so it is only stricter
        warnings.warn(f"The number formats of {name!r} cannot be read: {error}", stacklevel=2)
        return []
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                _change(grid, row, column, xlrd.error_text_from_code.get(cell.value, "#N/A"), "")
            elif cell.ctype == xlrd.XL_CELL_NUMBER:
                style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
                _change(grid, row, column, "", (style and style.format_str) or "")
    return []


def _change(grid: Grid, row: int, column: int, error: str, code: str) -> None:
    if 0 <= row < len(grid) and column < len(grid[row]):
        if error:
            grid[row][column] = error
        elif type(grid[row][column]) in (int, float):
            grid[row][column] = formatted(grid[row][column], code)


def apply_ods_formats(data: bytes, name: str, grid: Grid) -> list[Range]:
    """Put the displayed text of numbers and errors into `grid`; return the merged ranges."""
    merged: list[Range] = []
    rows = columns = range(0)
    is_ours, is_error, in_note, texts = False, False, False, list[str]()

    def span(after: range, attributes: dict[str, str], key: str) -> range:
        return range(after.stop, after.stop + max(1, int(attributes.get(f"table:number-{key}", 1))))

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal rows, columns, is_ours, is_error, in_note
        in_note |= tag == "office:annotation"
        if tag == "table:table":
            is_ours, rows = attributes.get("table:name") == name, range(0)
        elif tag == "table:table-row":
            rows, columns = span(rows, attributes, "rows-repeated"), range(0)
        elif tag.endswith("table-cell") and is_ours:
            columns = span(columns, attributes, "columns-repeated")
            is_error = attributes.get("calcext:value-type") == "error"
            texts.clear()
            if (down := int(attributes.get("table:number-rows-spanned", 1))) > 1:
                merged.append(((rows[0], columns[0]), (rows[0] + down - 1, columns[0])))

    def end(tag: str) -> None:
        nonlocal in_note
        in_note &= tag != "office:annotation"
        if tag.endswith("table-cell") and is_ours and (shown := "".join(texts).strip()):
            for cells in grid[rows.start : rows.stop]:
                for i in range(columns.start, min(columns.stop, len(cells))):
                    if is_error or type(cells[i]) in (int, float):
                        cells[i] = shown if is_error else shown_as(cells[i], shown)

    def text(characters: str) -> None:
        if is_ours and not in_note:
            texts.append(characters)

    parser = safe_parser(start)
    parser.EndElementHandler, parser.CharacterDataHandler = end, text
    with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open("content.xml") as stream:
        parser.ParseFile(stream)
    return merged
