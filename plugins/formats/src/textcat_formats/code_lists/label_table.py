"""Label tables: plain ones, vocabularies in several languages, and offices' lists of codes."""

import contextlib
import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from textcat_core import DataError, LabelTable, ReadingError, ReadOptions
from textcat_formats import limits
from textcat_formats.cells import cell_name, filled_names, quoted
from textcat_formats.code_lists.grid import Grid, is_any_code
from textcat_formats.code_lists.hierarchy import implied_parents
from textcat_formats.code_lists.layout import ROLES, Layout
from textcat_formats.code_lists.names import kind_of, language
from textcat_formats.labels.label_cells import label_name
from textcat_formats.labels.nested_values import structure_of
from textcat_formats.labels.skipped_rows import is_total
from textcat_formats.tables.column_names import find_name
from textcat_formats.tables.table import Table

_FOOTNOTE = re.compile(r"(?<=[a-z)])T$")
"""NAICS marks with a T the titles that its three countries share."""


class Entry(NamedTuple):
    where: str
    label: str
    names: Sequence[str]
    parent: str = ""
    notes: Sequence[str] = ()
    excludes: Sequence[str] = ()


def read_label_sheets(tables: Sequence[Table], options: ReadOptions) -> LabelTable:
    """The code list of a file's one table, or of the only one of its sheets that has that list."""
    named = [n for names in options.labels_columns.values() for n in names if not n.isdigit()]
    lists, rows = {}, {}
    for table in tables:
        with contextlib.suppress(*[DataError] if len(tables) > 1 else []):
            grid = Grid(table, lambda n: kind_of(n) or find_name(n, named), 1, options.header_rows)
            rows[sheet := table.reading.get("sheet", "")] = len(grid.lines)
            lists[sheet] = _read(Layout(grid, options.labels_columns, language(options.lang)))
    sizes = {sheet: len(found.titles) for sheet, found in lists.items()}
    most = max(sizes.values(), default=0)
    # A sheet of coded documents repeats the labels, and one of remarks is short.
    is_unique = {
        sheet: size > 0.8 * rows[sheet] for sheet, size in sizes.items() if 10 * size >= most
    }
    ranked = sorted(is_unique, key=lambda s: (not is_unique[s], -sizes[s], -len(lists[s].notes)))

    def differs(sheet: str) -> bool:
        own, titles = lists[sheet].titles, lists[ranked[0]].titles
        if is_unique[ranked[0]] and not is_unique[sheet]:
            return not own.keys() <= titles.keys()
        return sum(titles.get(k, "\0").lower() == own[k].lower() for k in own) < 0.9 * len(own)

    unread = [sheet for sheet in rows if sheet not in lists and rows[sheet] > 3 * most]
    if len(rivals := [*ranked[:1], *filter(differs, ranked[1:]), *unread]) == 1 and ranked:
        return lists[ranked[0]]
    rivals = rivals or [table.reading["sheet"] for table in tables]
    problem = f"{tables[0].name}: the code list could be on any of the sheets {quoted(rivals)}."
    raise ReadingError(problem, *(({"labels_sheet": sheet}, "") for sheet in rivals))


def _read(layout: Layout) -> LabelTable:
    grid, roles, unused = layout.grid, layout.roles, layout.free()
    rows = dict(_entries(layout))
    found = build_table(grid.table.name, (entry for entries in rows.values() for entry in entries))
    parents, source = found.parents, "parent column" if roles["parent"] else "label columns"
    if not parents and layout.may_imply_parents:
        labels = {entries[-1].label: row for row, entries in rows.items()}
        parents, column = implied_parents(layout, labels)
        source = f"levels in {grid.names(column)[0]}" if column else "codes"
        unused = [i for i in unused if i not in column]
    reading = grid.table.reading | {
        "header_rows": grid.header_rows,
        "labels_columns": {role: grid.names(roles[role]) for role in ROLES if roles[role]},
        "hierarchy": source if parents else "none",
        "unused_columns": grid.names(unused),
        "rows_left_out": [line for row, line in enumerate(grid.lines) if row not in rows][:100],
    }
    return dataclasses.replace(found, parents=parents, reading=reading)


def _entries(layout: Layout) -> Iterator[tuple[int, list[Entry]]]:
    """Each row's entries, one for each level that it has a code of. A heading has none."""
    grid, roles, levels = layout.grid, layout.roles, layout.roles["label"]
    texts, titles, above = grid.texts, roles["title"], _parents(layout)
    own_titles = {i: [j for j in titles if j > i][:1] or titles[-1:] for i in levels}
    own_titles |= {levels[0]: titles} if len(levels) == 1 else {}
    path: dict[int, str] = {}

    def filled(columns: list[int], row: int) -> list[str]:
        return [texts[i][row] for i in columns if texts[i][row]]

    def is_label(i: int, row: int) -> bool:
        cell = texts[i][row] and label_name(grid.values[i][row], grid.table, grid.lines[row])
        # Tariffs have headings with no code, such as "- Horses:".
        name = "".join(filled(titles, row)[:1]) or above[row]
        if not cell and len(levels) == 1 and name and name[0] != "-" and name[-1] != ":":
            raise DataError(f"{grid.table.at(grid.lines[row])}: the label is missing.")
        if i not in grid.coded or is_any_code(cell):
            return bool(cell)
        is_word = any(map(str.isalnum, cell)) and bool(name or " " not in cell)
        return is_word and len(levels) == 1

    ends_in_total = (
        titles and is_total([c[-1] for c in texts]) and texts[levels[0]][-1] not in above
    )
    for row, line in enumerate(grid.lines[: -1 if ends_in_total and len(above) > 1 else None]):
        own, entries = [i for i in levels if is_label(i, row)], []
        for i in own:
            label, higher = texts[i][row], levels[: levels.index(i)]
            path = {level: path[level] for level in higher if level in path} | {i: label}
            parent = next((code for code in reversed(path.values()) if code != label), above[row])
            # A title that several levels share is the finest one's.
            is_finest = i == [j for j in own if own_titles[j] == own_titles[i]][-1]
            names = filled(own_titles[i], row) if is_finest else []
            entries.append(Entry(grid.table.at(line), label, names, parent))
        if entries:
            last = entries.pop()
            others = (grid.values[i][row] for i in roles["synonyms"] if texts[i][row])
            names = [*last.names, *(name for cell in others for name in _synonyms(cell))]
            notes, excludes = filled(roles["notes"], row), filled(roles["excludes"], row)
            yield row, [*entries, last._replace(names=names, notes=notes, excludes=excludes)]


def _parents(layout: Layout) -> list[str]:
    """Each row's parent as a label, though the column may give its id or its title."""
    grid, label = layout.grid, layout.roles["label"][-1]
    labels = grid.texts[label]
    for column in layout.roles["parent"]:
        keys = [i for i in grid.filled if i != column and len(set(grid.texts[i])) == len(labels)]
        key = max([label, *keys], key=lambda i: layout.share(column, i))
        found = dict(zip(grid.texts[key], labels, strict=True)) | {"": ""}
        cells = (cell if any(map(str.isalnum, cell)) else "" for cell in grid.texts[column])
        return [found.get(cell) or found.get(cell.removesuffix(".0"), cell) for cell in cells]
    return [""] * len(labels)


def _synonyms(value: Any) -> list[str]:
    if not isinstance(value, list):
        text = cell_name(value)
        value = structure_of(text) if text.startswith("[") and "{" not in text else None
        value = re.split(r"[;|\n]|^~|(?<=\n)~", text) if value is None else value
    return filled_names(value)


def build_table(name: str, entries: Iterable[Entry]) -> LabelTable:
    """A table from entries. A label's first name is its title, and its others are synonyms."""
    names: dict[str, dict[str, None]] = {}
    notes, excludes = (defaultdict[str, tuple[str, ...]](tuple) for _ in range(2))
    parents: dict[str, str] = {}
    for where, label, own, parent, its_notes, its_excludes in entries:
        if parent and parent != label and parents.setdefault(label, parent) != parent:
            raise DataError(f"{where}: {label} already has the parent {parents[label]}.")
        names.setdefault(label, {}).update(dict.fromkeys(own))
        for kept, texts in (notes, its_notes), (excludes, its_excludes):
            if texts:
                kept[label] = tuple(dict.fromkeys([*kept[label], *texts]))
        limits.check_labels(len(names), where)
    titles = {label: next(iter(known), "") for label, known in names.items()}
    if sum(bool(_FOOTNOTE.search(title)) for title in titles.values()) > len(titles) / 5:
        titles = {label: _FOOTNOTE.sub("", title) for label, title in titles.items()}
    synonyms = {label: tuple(known)[1:] for label, known in names.items() if len(known) > 1}
    try:
        return LabelTable(titles, parents, synonyms, dict(notes), dict(excludes))
    except DataError as error:
        raise DataError(f"{name}: {error}") from None
