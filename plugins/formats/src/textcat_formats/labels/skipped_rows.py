"""Rows to leave out: totals, notes, and rows whose labels are not known."""

import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from textcat_core import DataError, note
from textcat_formats.cells import ERRORS, Unlabelled, cell_name, filled_names, is_blank, quoted
from textcat_formats.exports.annotation_tools import is_label_studio, source_column, verdict_of
from textcat_formats.labels.columns import Columns
from textcat_formats.tables.nested_records import ANNOTATION
from textcat_formats.tables.table import Body

_TOTAL = re.compile(
    r"(?:grand |sub-? ?)?(?:totals?|totais|totale|sum|soma|celkem|součet|summe|gesamt|合计)"
    r"(?: geral| general)?:?|celkový součet",
    re.IGNORECASE,
)
_TOTAL_OF = re.compile(r"(?:total|celkem|count)\b[^\d]{0,30}:\s?\d[^:]{0,30}", re.IGNORECASE)
_AMOUNT = re.compile(r"(?:R?\$|[€£] ?)?[-+ ]?\d[\d., ]*(?:%|€|Kč)?")
_PLAIN = re.compile(r"\d{1,30}(?:[.,]\d+)?")
_FOOTER_ROWS = 5


def rows_left_out(columns: Columns, body: Body) -> set[int]:
    """The positions of the rows not to learn from. Each kind of them is named."""
    table, left_out = columns.table, defaultdict(list)
    for at, reason in _reasons(columns, body):
        left_out[reason].append(at)
    for reason, found in left_out.items():
        more = f", as are {len(found) - 1:,} more" if len(found) > 1 else ""
        message = f"{table.at(body.lines[found[0]])} {reason}. It is left out{more}."
        if len(found) == len(body):
            raise DataError(f"{message} No row remains.")
        warnings.warn(message, stacklevel=2)
    dropped = {at for found in left_out.values() for at in found}
    labels = body.columns[columns["label"][0]]
    still_open = {
        at
        for source in source_column(table, columns["label"])
        for at, cell in enumerate(body.columns[source])
        if cell_name(cell) == "open" and cell_name(labels[at]) in ("", "[]")
    }
    if still_open:
        message = f"{len(still_open):,} row(s) are still open, and so not labelled"
        if len(dropped := dropped | still_open) == len(body):
            raise DataError(f"{table.name}: {message}. No row remains.")
        note(f"{table.name}: {message}. They are left out.")
    return dropped


def is_total(cells: Sequence[Any]) -> bool:
    """Whether a row has a word such as Total, and otherwise only numbers."""
    filled = (name for cell in cells if (name := cell_name(cell)))
    is_named = _TOTAL.fullmatch(next(filled, ""))
    return bool(is_named) and all(_AMOUNT.fullmatch(c) or _TOTAL.fullmatch(c) for c in filled)


def totals_among(rows: Sequence[Sequence[Any]], texts: Sequence[str]) -> list[int]:
    """The positions of the totals among rows that are to be labelled."""
    short = (at for at, text in enumerate(texts) if len(text) < 20)
    suspects = (at for at in short if not texts[at] or _TOTAL.fullmatch(texts[at].strip()))
    return [at for at in suspects if len(rows[at]) > 1 and is_total(rows[at])]


def _reasons(columns: Columns, body: Body) -> Iterator[tuple[int, str]]:
    table, labels = columns.table, [body.columns[i] for i in columns["label"]]
    if table.is_grid:
        yield from _non_documents(columns, body)
    unknown: dict[int, str] = {}
    for name, cells in zip(columns.names(columns["label"]), labels, strict=True):
        is_plain = {str}.issuperset(map(type, cells)) and ERRORS.isdisjoint(cells)
        for at in (
            at for at, cell in enumerate(() if is_plain else cells) if isinstance(cell, str)
        ):
            if type(cells[at]) is Unlabelled:
                unknown[at] = "has not been labelled"
            elif cells[at] in ERRORS:
                unknown.setdefault(at, f"has the spreadsheet error {cells[at]} in {name!r}")
    for at, reason in unknown.items():  # a second code that is not known does not drop the first
        if ERRORS.issuperset(filled_names(cells[at] for cells in labels)):
            yield at, reason
    if is_label_studio(table):
        for at, cell in enumerate(body.columns[table.header.index(ANNOTATION)]):
            if is_blank(cell) and all(is_blank(cells[at]) for cells in labels):
                yield at, "is a task that nobody has annotated"
    for i in columns["verdict"]:
        for at, cell in enumerate(body.columns[i]):
            if (verdict := verdict_of(cell, table, body.lines[at])) is None:
                yield at, "was neither accepted nor rejected"
            elif not verdict and "accept" in columns.names(columns["label"]):
                yield at, "is a choice that was rejected, so its labels are not known"


def _non_documents(columns: Columns, body: Body) -> Iterator[tuple[int, str]]:
    labels, texts = columns["label"], body.columns[columns["text"][0]]
    foot = max(0, len(body) - _FOOTER_ROWS)
    gapped = (cells for cells in (texts, body.columns[labels[0]]) if "" in cells)
    blank = {at for cells in gapped for at, cell in enumerate(cells) if cell == ""}
    for at in sorted(blank.union(range(foot, len(body)))):
        cells = body.row(at)
        has_labels = not all(is_blank(cells[i]) for i in labels)
        if is_total(cells):
            # A firm may be called Total, and have a code.
            is_firm = has_labels and _TOTAL.fullmatch(cell_name(texts[at]))
            if not is_firm or (at >= foot and all(_adds_up(body, i, at) for i in labels)):
                yield at, "is a row of totals"
        elif at >= foot and (reason := _footer_reason(columns, body, at, has_labels)):
            yield at, reason


def _footer_reason(columns: Columns, body: Body, at: int, has_labels: bool) -> str | None:
    """Why a row is no document, though no cell is just the word Total."""
    cells = body.row(at)
    filled = filled_names(cells)
    is_counted = bool(filled and _TOTAL_OF.fullmatch(filled[0]))
    if not has_labels and is_counted and all(map(_AMOUNT.fullmatch, filled[1:])):
        return "is a row of totals"
    if not all(is_blank(cells[i]) for i in columns["text"]):
        return None
    if not has_labels and len(filled) == 1 and len(filled[0].split()) > 1:
        return f"is a note under the table, {quoted(filled)}"
    if all(is_blank(cells[i]) for i in columns["id"]) and all(map(_AMOUNT.fullmatch, filled)):
        sums = {i: _adds_up(body, i, at) for i, cell in enumerate(cells) if not is_blank(cell)}
        if any(sums.values()) and all(sums.get(i, True) for i in columns["label"]):
            return "is a row of totals"
    return None


def _adds_up(body: Body, column: int, at: int) -> bool:
    """Whether a cell is blank, or the sum or the count of those above it."""
    *above, last = map(cell_name, body.columns[column][: at + 1])
    if not _PLAIN.fullmatch(last):
        return not last
    *numbers, total = (float(n.replace(",", ".")) for n in [*above, last] if _PLAIN.fullmatch(n))
    is_sum = len(numbers) > 1 and math.isclose(total, sum(numbers))
    return is_sum or total == sum(map(bool, above)) > 1
