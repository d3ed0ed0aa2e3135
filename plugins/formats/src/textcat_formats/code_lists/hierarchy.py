"""The hierarchy of an official list of codes, which its columns or its codes imply."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from textcat_formats.cells import cell_name
from textcat_formats.code_lists.map_columns import is_code
from textcat_formats.tables.column_names import mentions
from textcat_formats.tables.table import Row, Table

_SECTION = re.compile(r"[A-Z]{1,2}|[IVX]+")
_RANGE = re.compile(r"(\d\d)-(\d\d)")
_FOOTNOTE = re.compile(r"(?<=[a-z)])T$")
"""NAICS marks with a T the titles that its three countries share."""


class Entry(NamedTuple):
    where: str
    label: str
    names: list[str]
    parent: str = ""


def by_level(table: Table, rows: Sequence[Row]) -> list[Entry]:
    """Entries from a table with a code column per level, coarsest first; else an empty list."""
    if not table.is_grid:
        return []
    grid = [list(map(cell_name, cells)) for _, cells in rows]
    filled = [i for i in range(len(table.header)) if any(row[i] for row in grid)]
    coded = [i for i in filled if _are_codes([row[i] for row in grid if row[i]])]
    counts = [sum(_is_code(row[i]) for i in coded) for row in grid]
    is_staircase = counts.count(1) > 0.9 * (len(counts) - counts.count(0))
    levels = coded if is_staircase else [i for i in coded if mentions("level", table.header[i])]
    title = {i: next((j for j in filled if j > i and j not in coded), 0) for i in levels}
    if len(levels) < 2 or not all(title.values()):
        return []
    entries, path = [], dict[int, str]()
    for (line, _), row in zip(rows, grid, strict=True):
        # Repeated headers and notes have no code.
        own = [i for i in levels if _is_code(row[i])]
        titled = {title[i]: i for i in own}
        for i in own:
            path = {level: code for level, code in path.items() if level < i}
            names = [row[title[i]]] if titled[title[i]] == i and row[title[i]] else []
            parent = next((code for code in reversed(path.values()) if code != row[i]), "")
            entries.append(Entry(table.at(line), row[i], names, parent))
            path[i] = row[i]
    return entries


def _is_code(cell: str) -> bool:
    return is_code(cell) or bool(_SECTION.fullmatch(cell))


def _are_codes(cells: list[str]) -> bool:
    """Whether a column has at least as many codes as distinct headings and notes."""
    codes = [cell for cell in cells if _is_code(cell)]
    return bool(codes) and len(codes) >= len({c for c in cells if not _is_code(c)})


def with_parents(entries: list[Entry]) -> list[Entry]:
    """Each code under the nearest above it that it starts with, if the list is such a tree."""
    path: list[str] = []
    linked = []
    for entry in entries:
        while path and not _is_under(entry.label, path[-1]):
            path.pop()
        linked.append(entry._replace(parent=path[-1] if path else ""))
        path.append(entry.label)
    tops = {len(_digits(_RANGE.sub(r"\1", entry.label))) for entry in linked if not entry.parent}
    if len(tops) > 1:
        return entries
    is_marked = sum(any(map(_FOOTNOTE.search, entry.names)) for entry in linked) > len(linked) / 5
    return [
        e._replace(names=[_FOOTNOTE.sub("", n) for n in e.names]) if is_marked else e
        for e in linked
    ]


def _is_under(code: str, other: str) -> bool:
    if span := _RANGE.fullmatch(other):
        return span[1] <= code[:2] <= span[2] and not _RANGE.fullmatch(code)
    if _SECTION.fullmatch(other):
        return not _SECTION.fullmatch(code)
    return _digits(code).startswith(_digits(other)) and _digits(code) != _digits(other)


def _digits(code: str) -> str:
    return "" if _SECTION.fullmatch(code) else re.sub(r"[\W_]", "", code)
