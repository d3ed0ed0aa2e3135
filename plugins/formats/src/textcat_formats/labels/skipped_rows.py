"""Rows to leave out: totals, units, notes, and rows whose labels are not known."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from textcat_core import DataError, note
from textcat_formats.cells import ERRORS, cell_name, filled_names, is_blank, quoted
from textcat_formats.exports.annotation_tools import is_label_studio, source_column, verdict_of
from textcat_formats.labels.column_roles import Columns
from textcat_formats.tables.nested_records import ANNOTATION
from textcat_formats.tables.table import Row

_TOTAL = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|totais|totale|sum|soma|celkem|součet|summe|gesamt|合计)"
    r"(?: geral| general)?:?|celkový součet",
    re.IGNORECASE,
)
_TOTAL_OF = re.compile(r"(?:total|celkem|count)\b[^\d]{0,30}:\s?\d[^:]{0,30}", re.IGNORECASE)
_AMOUNT = re.compile(r"(?:R?\$|[€£] ?)?[-+ ]?\d[\d., ]*(?:%|€|Kč)?")
_PLAIN = re.compile(r"\d{1,30}(?:[.,]\d+)?")
_UNIT = re.compile(
    r"[\[(][\w %/$€£°.,;|-]{1,24}[\])]|[%$€£#-]|R\$|Kč|kg|km|m[²³23]?|USD|EUR|BRL|CZK|units?"
    r"|str|string|text|int|integer|float|number|numeric|date|bool|boolean|category|list",
    re.IGNORECASE,
)
_FOOTER_ROWS = 5


def labelled_rows(columns: Columns, rows: Sequence[Row]) -> list[int]:
    """The positions of the rows to learn from. Each kind of the others is named in a warning."""
    table, left_out = columns.table, defaultdict(list)
    for at, reason in _reasons(columns, rows):
        left_out[reason].append(at)
    for reason, found in left_out.items():
        more = f", as are {len(found) - 1:,} more" if len(found) > 1 else ""
        message = f"{table.at(rows[found[0]][0])} {reason}. It is left out{more}."
        if len(found) == len(rows):
            raise DataError(f"{message} No row remains.")
        warnings.warn(message, stacklevel=2)
    dropped = {at for found in left_out.values() for at in found}
    if still_open := _open_rows(columns, rows):
        message = f"{len(still_open):,} row(s) are still open, and so not labelled"
        if len(dropped := dropped | still_open) == len(rows):
            raise DataError(f"{table.name}: {message}. No row remains.")
        note(f"{table.name}: {message}. They are left out.")
    return [at for at in range(len(rows)) if at not in dropped]


def _open_rows(columns: Columns, rows: Sequence[Row]) -> set[int]:
    """The rows of a workbench export that are marked open and still have no label."""
    return {
        at
        for source in source_column(columns.table, columns["label"])
        for at, (_, cells) in enumerate(rows)
        if cell_name(cells[source]) == "open"
        and cell_name(cells[columns["label"][0]]) in ("", "[]")
    }


def warn_of_non_documents(columns: Columns, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield every row, with a warning for those that look like units or totals."""
    table, text = columns.table, columns["text"][0]
    for at, row in enumerate(rows):
        cells = row[1]
        if table.is_grid and len(cells) > 1 and (not at or len(str(cells[text])) < 20):
            is_units = not at and _is_units(cells, columns)
            if is_units or is_total(cells):
                kind = "units" if is_units else "totals"
                message = f"{table.at(row[0])} looks like a row of {kind}. It gets labels too."
                warnings.warn(message, stacklevel=2)
        yield row


def is_total(cells: Sequence[Any]) -> bool:
    """Whether a row has a word such as Total, and otherwise only numbers."""
    filled = (name for cell in cells if (name := cell_name(cell)))
    is_named = _TOTAL.fullmatch(next(filled, ""))
    return bool(is_named) and all(_AMOUNT.fullmatch(c) or _TOTAL.fullmatch(c) for c in filled)


def _reasons(columns: Columns, rows: Sequence[Row]) -> Iterator[tuple[int, str]]:
    table, labels = columns.table, columns["label"]
    if table.is_grid:
        yield from _non_documents(columns, rows)
    for i in labels:
        texts = [value for _, cells in rows if type(value := cells[i]) is str]
        for at, (_, cells) in enumerate(() if ERRORS.isdisjoint(texts) else rows):
            if isinstance(cells[i], str) and cells[i] in ERRORS:
                yield at, f"has the spreadsheet error {cells[i]} in {table.header[i]!r}"
    if is_label_studio(table):
        i = table.header.index(ANNOTATION)
        for at, (_, cells) in enumerate(rows):
            if is_blank(cells[i]) and all(is_blank(cells[label]) for label in labels):
                yield at, "is a task that nobody has annotated"
    for i in columns["verdict"]:
        for at, (line, cells) in enumerate(rows):
            if (verdict := verdict_of(cells[i], table, line)) is None:
                yield at, "was neither accepted nor rejected"
            elif not verdict and "accept" in columns.names("label"):
                yield at, "is a choice that was rejected, so its labels are not known"


def _non_documents(columns: Columns, rows: Sequence[Row]) -> Iterator[tuple[int, str]]:
    labels, text, foot = columns["label"], columns["text"][0], len(rows) - _FOOTER_ROWS
    if _is_units(rows[0][1], columns):
        yield 0, "is a row of units"
    for at, (_, cells) in enumerate(rows):
        if at < foot and cells[labels[0]] != "" and cells[text] != "":
            continue
        has_labels = not all(is_blank(cells[i]) for i in labels)
        if is_total(cells):
            # A firm may be called Total, and have a code.
            is_word = bool(_TOTAL.fullmatch(cell_name(cells[text])))
            is_sure = not (is_word and has_labels)
            if is_sure or (at >= foot and all(_adds_up(rows[: at + 1], i) for i in labels)):
                yield at, "is a row of totals"
            elif at == len(rows) - 1:
                message = "is taken for a document. If it is a row of totals, delete it."
                warnings.warn(f"{columns.table.at(rows[at][0])} {message}", stacklevel=2)
        elif at >= foot and (reason := _footer_reason(columns, rows[: at + 1], has_labels)):
            yield at, reason


def _footer_reason(columns: Columns, rows: Sequence[Row], has_labels: bool) -> str | None:
    """Why the last of these rows is no document, though no cell is just the word Total."""
    cells = rows[-1][1]
    filled = filled_names(cells)
    is_counted = bool(filled and _TOTAL_OF.fullmatch(filled[0]))
    if not has_labels and is_counted and all(map(_AMOUNT.fullmatch, filled[1:])):
        return "is a row of totals"
    if not all(is_blank(cells[i]) for i in columns["text"]):
        return None
    if not has_labels and len(filled) == 1 and len(filled[0].split()) > 1:
        return f"is a note under the table, {quoted(filled)}"
    if all(is_blank(cells[i]) for i in columns["id"]) and all(map(_AMOUNT.fullmatch, filled)):
        sums = {i: _adds_up(rows, i) for i, cell in enumerate(cells) if not is_blank(cell)}
        if any(sums.values()) and all(sums.get(i, True) for i in columns["label"]):
            return "is a row of totals"
    return None


def _adds_up(rows: Sequence[Row], column: int) -> bool:
    """Whether the column's last cell is blank, or the sum or the count of those above it."""
    *above, last = (cell_name(cells[column]) for _, cells in rows)
    if not _PLAIN.fullmatch(last):
        return not last
    *numbers, total = (float(n.replace(",", ".")) for n in [*above, last] if _PLAIN.fullmatch(n))
    is_sum = len(numbers) > 1 and math.isclose(total, sum(numbers))
    return is_sum or total == sum(map(bool, above)) > 1


def _is_units(cells: Sequence[Any], columns: Columns) -> bool:
    filled = filled_names(cells)
    if any(not is_blank(cells[i]) for i in columns.taken()):
        return len(filled) > 1 and all(map(_UNIT.fullmatch, filled))
    return all(
        _UNIT.fullmatch(name) or (len(name) < 12 and not name[0].isdigit()) for name in filled
    )
