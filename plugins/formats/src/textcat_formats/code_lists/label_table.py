"""Label tables: plain ones, vocabularies in several languages, and offices' lists of codes."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from textcat_core import DataError, LabelTable, note
from textcat_formats import limits
from textcat_formats.cells import URI, cell_name, filled_names, quoted
from textcat_formats.code_lists.hierarchy import Entry, by_level, with_parents
from textcat_formats.code_lists.map_columns import is_code
from textcat_formats.labels.column_roles import Columns
from textcat_formats.labels.label_cells import label_name
from textcat_formats.labels.nested_values import structure_of
from textcat_formats.labels.skipped_rows import is_total
from textcat_formats.tables.column_names import columns_for, find_name, language_of, mentions
from textcat_formats.tables.table import Row, Table, WantedColumns, all_rows

LABEL_TABLE = WantedColumns(("parent", "label", "title"))


def read_label_rows(table: Table, lang: str | None = None) -> LabelTable:
    rows = list(all_rows(table))
    try:
        columns, is_official = _layout(table, rows, lang)
        entries = list(_entries(columns, rows))
    except DataError:
        if not (entries := by_level(table, rows)):
            raise
    else:
        if _has_finer_level(columns):
            entries = by_level(table, rows) or entries
        elif is_official and not columns["parent"]:
            entries = with_parents(entries)
    return build_table(table.name, entries)


def _has_finer_level(columns: Columns) -> bool:
    """Whether the label column, such as Class, is one level of several with a finer one after."""
    header, [code] = columns.table.header, columns["label"]
    finer = (header[i] for i in columns.free() if i > code and not mentions("title", header[i]))
    is_level = mentions("level", header[code]) and not columns["parent"]
    return is_level and any(mentions("level", name) and name != "level" for name in finer)


def build_table(name: str, entries: Iterable[Entry]) -> LabelTable:
    """A table from entries. A label's first name is its title, and its others are synonyms."""
    names: dict[str, dict[str, None]] = {}
    parents: dict[str, str] = {}
    repeats = []
    for where, label, own, parent in entries:
        if parent and parents.setdefault(label, parent) != parent:
            raise DataError(f"{where}: {label} already has the parent {parents[label]}.")
        known = names.setdefault(label, {})
        if known and own and own[0] not in known:
            repeats.append(f"{where}: {label}")
        known.update(dict.fromkeys(own))
        limits.check_labels(len(names), where)
    if repeats:
        more = f", as do {len(repeats) - 1:,} more rows" if len(repeats) > 1 else ""
        note(f"{repeats[0]} keeps its earlier title and gains a synonym{more}.")
    titles = {label: next(iter(known), "") for label, known in names.items()}
    synonyms = {label: tuple(known)[1:] for label, known in names.items() if len(known) > 1}
    try:
        return LabelTable(titles, parents, synonyms)
    except DataError as error:
        raise DataError(f"{name}: {error}") from None


def _entries(columns: Columns, rows: Sequence[Row]) -> Iterator[Entry]:
    table, [code] = columns.table, columns["label"]
    for line, cells in rows:
        label = label_name(cells[code], table, line)
        parent = "".join(label_name(cells[i], table, line) for i in columns["parent"])
        names = filled_names(cells[i] for i in columns["title"])
        names += [name for i in columns["synonym"] for name in _synonyms(cells[i])]
        if line == rows[-1][0] and _ends_in_footer(columns, rows):
            warnings.warn(f"{table.at(line)} is a total or a note. It is left out.", stacklevel=2)
        elif label:
            yield Entry(table.at(line), label, names, parent)
        elif names or parent:
            raise DataError(f"{table.at(line)}: the label is missing.")


def _ends_in_footer(columns: Columns, rows: Sequence[Row]) -> bool:
    if not (columns.table.is_grid and columns["title"] and len(rows) > 1):
        return False
    cells, [code] = rows[-1][1], columns["label"]
    filled = filled_names(cells)
    is_prose = len(filled) == 1 and " " in filled[0]
    is_note = is_prose and all(" " not in cell_name(above[code]) for _, above in rows[:-1])
    return is_note or is_total(cells)


def _synonyms(value: Any) -> list[str]:
    if not isinstance(value, list):
        text = cell_name(value)
        value = structure_of(text) if text.startswith("[") and "{" not in text else None
        value = re.split(r"[;|\n]", text) if value is None else value
    return filled_names(value)


def _layout(table: Table, rows: Sequence[Row], lang: str | None) -> tuple[Columns, bool]:
    """The columns' roles, and whether the header names an edition, as 2017 NAICS US Code does."""
    columns, header = Columns(table), table.header
    if not table.has_header:
        is_annif = bool(URI.fullmatch(cell_name(rows[0][1][0])))  # its third column is a notation
        columns.roles = {"label": [0], "title": [1][: len(header) - 1]}
        if len(header) == 3 and not is_annif and _share_known(rows, 2, 0) == 1:
            columns.roles["parent"] = [2]
        if len(header) == len(columns.taken()) or is_annif:
            return columns, False
        raise _unclear(table)
    columns.roles["synonym"] = columns_for("synonym", header)
    languages = {i: language for i in columns.free() if (language := language_of(header[i]))}
    rank = {i: (language != lang, language != "en") for i, language in languages.items()}
    columns.roles["language"] = sorted(rank, key=rank.__getitem__)
    is_official = _find_label_and_title(columns, rows)
    columns.roles["title"] = columns["title"] + columns.roles.pop("language")
    for role, other in ("label", "title"), ("title", "label"):
        if columns[other] and not columns[role] and len(columns.free()) == 1:
            columns.roles[role] = columns.free()
    if len(columns["label"]) != 1 or (columns.free() and not columns["title"]):
        raise _unclear(table)
    # Of a parent's id and a parent's code, the one that is written like the labels.
    share = {i: _share_known(rows, i, columns["label"][0]) for i in columns["parent"]}
    columns.roles["parent"] = sorted(share, key=lambda i: -share[i])[:1]
    return columns, is_official


def _find_label_and_title(columns: Columns, rows: Sequence[Row]) -> bool:
    """Assign the label, title and parent columns; return whether the header names an edition."""
    header = columns.table.header

    def take(role: str, *candidates: list[int]) -> None:
        free = ([i for i in each if i not in columns.taken()] for each in candidates)
        columns.roles[role] = columns[role] or next(filter(None, free), [])

    def known(role: str) -> list[int]:
        return columns_for(role, header, columns.taken())

    def mentioning(role: str) -> list[int]:
        return [i for i, name in enumerate(header) if mentions(role, name)]

    take("parent", find_name("parent", header), known("parent"), mentioning("parent"))
    take("title", find_name("title", header), known("title"))
    if not columns["title"] and (named := find_name("label", header)):
        # Beside a code or a URI, `label` is what thesauri call the title.
        codes = [i for i in known("uri") + mentioning("code") if _holds_codes(rows, i)]
        if codes and not _holds_codes(rows, named[0]):
            columns.roles |= {"label": codes[:1], "title": named}
    take("label", find_name("label", header), known("label"), known("uri"))
    is_official = not columns["label"] and bool(mentioning("code"))
    take("label", mentioning("code"), find_name("id", header))
    if not columns["language"]:
        take("title", mentioning("title"))
    # A description beside a name is no synonym.
    columns.roles["title"] = sorted(columns["title"], key=lambda i: mentions("note", header[i]))[:1]
    return is_official


def _holds_codes(rows: Sequence[Row], column: int) -> bool:
    names = filled_names(cells[column] for _, cells in rows[:200])
    return 2 * sum(bool(is_code(name) or URI.fullmatch(name)) for name in names) > len(names)


def _share_known(rows: Sequence[Row], column: int, labels: int) -> float:
    """The share of a column's values that are labels."""
    values = {cell_name(cells[column]) for _, cells in rows} - {""}
    return len(values & {cell_name(cells[labels]) for _, cells in rows}) / max(1, len(values))


def _unclear(table: Table) -> DataError:
    return DataError(
        f"{table.name}: a label table needs a header with label, title and, optionally, parent. "
        f"Its columns are {quoted(table.header)}."
    )
