"""The user's own workbook, with our columns added to one sheet and all else left as it is.

No library does that: openpyxl drops the stored values of formulas, and what it does not model.
So the small parts are edited as XML trees, and the rows, which may be a million, as text.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, Self
from xml.dom import minidom
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

from textcat_core import OutputTable
from textcat_formats.writing.output_table import as_text, header_of, is_exact

_BOOK, _STYLES = "xl/workbook.xml", "xl/styles.xml"
_DATA = re.compile(r"<((?:\w+:)?)sheetData\b[^>]*>(.*)</\1sheetData>", re.DOTALL)
_ROW = re.compile(r"<((?:\w+:)?row)\b([^>]*?)(?:/>|>(.*?)</\1>)", re.DOTALL)
_CELL = r"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)\d+["'][^>]*?"""
_FILLED, _EMPTY = (
    re.compile(rf"{_CELL}(?<!/)>\s*<(?!/)"),
    re.compile(rf"{_CELL}(?:/>|>\s*</[^>]+>)"),
)
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_MACROS = re.compile(rb"<[\w:]*(?:Default|Override|Relationship)\s[^>]*vbaProject[^>]*/>")
_TEXT, _TWO_DECIMALS = 49, 2  # built-in number formats


class OwnWorkbook:
    def __init__(self, archive: zipfile.ZipFile, sheet: str, names_line: int, width: int) -> None:
        self.archive, self.names_line = archive, names_line
        self.trees: dict[str, Any] = {}
        sheets = _named(self._tree(_BOOK), "sheet")
        [at] = [at for at, each in enumerate(sheets) if each.getAttribute("name") == sheet]
        [link] = [v for key, v in sheets[at].attributes.items() if key.endswith(":id")]
        self.part = self._links(_BOOK)[link]
        for view in _named(self._tree(_BOOK), "workbookView"):
            view.setAttribute("activeTab", str(at))
        before, self.prefix, self.rows, after = _DATA.split(
            archive.read(self.part).decode("utf-8-sig")
        )
        self.sheet = minidom.parseString(f"{before}<{self.prefix}sheetData/>{after}")
        merged = map(_last_cell, _named(self.sheet, "mergeCell"))
        used = [column for row, column in merged if row + 1 >= names_line]
        used += map(_column, set(_FILLED.findall(self.rows)))
        self.start = max(width, max(used, default=0) + 1)
        """Our first column, from 0: past every cell that holds anything."""

    @classmethod
    def of(cls, table: OutputTable) -> Self | None:
        """The workbook that the table was read from, if it has a header row to add to."""
        origin = table.origin
        if not (origin and origin.path and table.reading.get("format") == "xlsx"):
            return None
        if origin.names_at is None or not zipfile.is_zipfile(origin.path):
            return None
        archive = zipfile.ZipFile(io.BytesIO(Path(origin.path).read_bytes()))  # it may change soon
        if _BOOK not in archive.namelist():
            return None
        return cls(
            archive, table.reading["sheet"], origin.names_at + 1, origin.margin + len(table.own)
        )

    def write(self, table: OutputTable, widths: Sequence[int], file: BinaryIO) -> None:
        names = header_of(table)[len(table.own) :]
        self._set_widths(widths[len(table.own) :])
        self._extend_ranges(names)
        styles = self._add_style(_TEXT), self._add_style(_TWO_DECIMALS)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in dict.fromkeys(self.archive.namelist()):
                if name == self.part:
                    before, after = self.sheet.toxml().split(f"<{self.prefix}sheetData/>")
                    rows = "".join(self._rows(table, names, *styles))
                    data = f"<{self.prefix}sheetData>{rows}</{self.prefix}sheetData>"
                    copy.writestr(name, before + data + after)
                elif "vbaProject" not in name:  # Excel refuses macros in a file named .xlsx
                    copy.writestr(name, self._copied(name))

    def _copied(self, name: str) -> bytes:
        data: bytes = (
            self.trees[name].toxml("utf-8") if name in self.trees else self.archive.read(name)
        )
        if name.endswith((".rels", "[Content_Types].xml")):
            plain = b"openxmlformats-officedocument.spreadsheetml.sheet.main"
            return _MACROS.sub(b"", data).replace(b"ms-excel.sheet.macroEnabled.main", plain)
        if name.endswith(".xml"):  # with two sheets selected, what is typed goes into both
            return re.sub(rb'(sheetView\s[^<>]*)tabSelected="\w+"', rb"\1", data, count=1)
        return data

    def _rows(
        self, table: OutputTable, names: Sequence[Any], text: str, share: str
    ) -> Iterator[str]:
        body = (row[len(table.own) :] for rows in table.batches for row in rows)
        ours = zip(table.origin.lines if table.origin else (), body, strict=True)
        (wanted, values), line, p = (self.names_line, names), 0, self.prefix
        for row in _ROW.finditer(self.rows):
            tag, attributes, cells = row.groups("")
            line = int(_attribute("r", attributes) or line + 1)
            while wanted < line:
                wanted, values = next(ours, (1 << 31, []))
            if wanted > line:
                yield row[0]
                continue
            cells = _EMPTY.sub(lambda cell: cell[0] if _column(cell[1]) < self.start else "", cells)
            heading = _attribute("s", cells) or "0" if line == self.names_line else None
            for at, value in enumerate(values):
                place = f'{p}c r="{xl_col_to_name(self.start + at)}{line}"'
                if is_exact(value):
                    style = share if isinstance(value, float) else "0"
                    cells += f'<{place} s="{style}"><{p}v>{value}</{p}v></{p}c>'
                elif shown := _UNWRITABLE.sub(lambda c: f"_x{ord(c[0]):04X}_", as_text(value)):
                    string = f'<{p}is><{p}t xml:space="preserve">{escape(shown)}</{p}t></{p}is>'
                    cells += f'<{place} s="{heading or text}" t="inlineStr">{string}</{p}c>'
                else:
                    cells += f'<{place} s="{text}"/>'  # a code typed here keeps its leading zeros
            yield f"<{tag}{re.sub(r' spans=.[0-9: ]*.', '', attributes)}>{cells}</{tag}>"

    def _set_widths(self, widths: Sequence[int]) -> None:
        if not (found := _named(self.sheet, "cols")):
            [data] = _named(self.sheet, "sheetData")
            found = [data.parentNode.insertBefore(_append(data.parentNode, "cols"), data)]
        for column in _named(self.sheet, "col"):  # the columns past a table may be hidden
            if int(column.getAttribute("min")) > self.start:
                column.parentNode.removeChild(column)
            elif int(column.getAttribute("max")) > self.start:
                column.setAttribute("max", str(self.start))
        for at, width in enumerate(widths, self.start + 1):
            _append(found[-1], "col", min=at, max=at, width=width, customWidth=1)

    def _extend_ranges(self, names: list[str]) -> None:
        """Sorting by a filter or a table moves only the columns in it, so ours must be."""
        ranges = _named(self.sheet, "dimension") + _named(self.sheet, "autoFilter")
        for part in self._links(self.part).values():
            if "/tables/" not in part:
                continue
            table = self._tree(part).documentElement
            place = xl_cell_to_rowcol(table.getAttribute("ref"))[0] + 1, _last_cell(table)[1] + 1
            is_plain = (
                not table.hasAttribute("tableType") and table.getAttribute("headerRowCount") != "0"
            )
            if is_plain and place == (self.names_line, self.start):
                ranges += [table, *_named(table, "autoFilter")]
                [columns] = _named(table, "tableColumns")
                last = max(int(each.getAttribute("id")) for each in _named(table, "tableColumn"))
                for number, name in enumerate(names, last + 1):
                    _append(columns, "tableColumn", id=number, name=name)
                columns.setAttribute("count", str(len(_named(table, "tableColumn"))))
        for each in ranges:
            (row, column), first = _last_cell(each), each.getAttribute("ref").partition(":")[0]
            last = max(column, self.start + len(names) - 1)
            each.setAttribute("ref", f"{first}:{xl_col_to_name(last)}{row + 1}")

    def _add_style(self, number_format: int) -> str:
        found = _named(self._tree(_STYLES), "cellXfs") if _STYLES in self.archive.namelist() else []
        for styles in found:
            plain = dict.fromkeys(("fontId", "fillId", "borderId"), 0)
            _append(styles, "xf", numFmtId=number_format, applyNumberFormat=1, **plain)
            styles.setAttribute("count", str(count := len(_named(styles, "xf"))))
            return str(count - 1)
        return "0"

    def _tree(self, part: str) -> Any:
        """A part to read or edit."""
        if part not in self.trees:
            self.trees[part] = minidom.parseString(self.archive.read(part))
        return self.trees[part]

    def _links(self, part: str) -> dict[str, str]:
        """The parts that a part refers to, by their ids."""
        folder, name = posixpath.split(part)
        if (listing := f"{folder}/_rels/{name}.rels") not in self.archive.namelist():
            return {}
        links = _named(minidom.parseString(self.archive.read(listing)), "Relationship")
        return {
            link.getAttribute("Id"): posixpath.normpath(
                posixpath.join("/", folder, link.getAttribute("Target"))
            )[1:]
            for link in links
            if link.getAttribute("TargetMode") != "External"
        }


def _named(tree: Any, name: str) -> list[Any]:
    """The elements of that name in the tree's own namespace; extensions reuse some names."""
    root = getattr(tree, "documentElement", tree)
    return list(root.getElementsByTagNameNS(root.namespaceURI, name))


def _append(parent: Any, tag: str, **attributes: object) -> Any:
    name = f"{parent.prefix}:{tag}" if parent.prefix else tag
    child = parent.appendChild(parent.ownerDocument.createElementNS(parent.namespaceURI, name))
    for key, value in attributes.items():
        child.setAttribute(key, str(value))
    return child


def _attribute(name: str, xml: str) -> str | None:
    """The last number of that name in some tags."""
    return [None, *re.findall(rf"""(?:^|<)[^<>]*?\s{name}=["'](\d+)""", xml)][-1]


def _column(letters: str) -> int:
    return int(xl_cell_to_rowcol(f"{letters}1")[1])


def _last_cell(element: Any) -> tuple[int, int]:
    return xl_cell_to_rowcol(element.getAttribute("ref").rpartition(":")[2])
