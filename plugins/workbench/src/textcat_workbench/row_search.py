"""Finding rows by their cells, labels, source, batch or coder."""

import contextlib
import datetime
import json
import re
import sqlite3
from collections.abc import Iterator
from typing import Any

from textcat_core import LabelTable
from textcat_formats.cells import without_punctuation
from textcat_serve.app import Codes
from textcat_workbench.batches import closed_codes
from textcat_workbench.cells import search_form
from textcat_workbench.documents import answer_of

_TEXT_SHOWN = 500
_WORDS = 20
_MONTHS = (
    "jan",
    "feb fev",
    "mar",
    "apr abr",
    "may mai",
    "jun",
    "jul",
    "aug ago",
    "sep set",
    "oct out",
    "nov",
    "dec dez",
)
_DATE = re.compile(r"\b(\d{1,4}|[a-z]{3})[-/. ] ?(\d{1,2}|[a-z]{3}),?[-/. ] ?(\d{1,4})\b")
_CODE = re.compile(r"[a-z]{0,2}\d[\d./-]*")
_HAS_LABEL = (
    "EXISTS (SELECT 1 FROM json_each(rows.labels) AS own "
    "WHERE own.value IN (SELECT value FROM json_each(?)))"
)
_FROM = """(
    SELECT id, file, position, line, text, words, event, version, source, basis, reason,
        CASE WHEN ? IS NOT NULL AND (reason = 'spot-check' AND place IS NOT NULL
            OR id IN (SELECT row FROM tasks WHERE kind = 'second' AND not_for != ?))
        THEN 'null' ELSE labels END AS labels
    FROM rows
) AS rows CROSS JOIN files ON files.id = file LEFT JOIN events ON events.id = event"""

Condition = tuple[str, list[object]]


def find_rows(
    db: sqlite3.Connection,
    codes: Codes,
    after: int,
    limit: int,
    q: str = "",
    file: int | None = None,
    source: str | None = None,
    label: str | None = None,
    by: str | None = None,
    coder: str | None = None,
) -> dict[str, object]:
    """Rows in order, past the one numbered `after`, and the `total` that match.

    Args:
        q: Words that must each be in some cell, or be a code of the row.
        source: One of the sources, or `no-code` for the final rows that have no label.
        label: A code of the row, or one above it.
        by: Part of the name of whoever decided the row.
        coder: Who is asking, if no lead. The labels of a row that they may get blind are None.
    """
    conditions = [("source != ''", []), *_by_words(db, q)]
    if file:
        conditions.append(("file = ?", [file]))
    if source == "no-code":
        conditions.append(("source != 'open' AND rows.labels = '[]'", []))
    elif source:
        conditions.append(("source = ?", [source]))
    if label:
        conditions.append((_HAS_LABEL, [json.dumps(_codes_under(db, label))]))
    if by:
        names = db.execute("SELECT DISTINCT who FROM events WHERE action IN ('decide', 'reopen')")
        alike = [name for [name] in names if search_form([by]) in search_form([name])]
        named = "source = 'person' AND who IN (SELECT value FROM json_each(?))"
        conditions.append((named, [json.dumps(alike)]))
    where = " AND ".join(f"({sql})" for sql, _ in conditions)
    values = [value for _, own in conditions for value in own]
    [total] = db.execute(
        f"SELECT count(*) FROM {_FROM} WHERE {where}", [coder, coder, *values]
    ).fetchone()
    found = db.execute(
        "SELECT rows.id, file, name, closed_at, position, line, version, source, basis, reason, "
        "rows.labels, who, at, (SELECT text FROM texts WHERE id = rows.text) AS text "
        f"FROM {_FROM} WHERE rows.id > ? AND {where} ORDER BY rows.id LIMIT ?",
        [coder, coder, after, *values, limit + 1],
    ).fetchall()
    closed = {row["file"] for row in found if row["closed_at"]}
    editions = {each: closed_codes(db, each) for each in closed}
    listed = [_described(row, editions.get(row["file"], codes)) for row in found[:limit]]
    following = found[limit - 1]["id"] if len(found) > limit else None
    return {"rows": listed, "next": following, "total": total}


def _described(row: sqlite3.Row, codes: Codes) -> dict[str, Any]:
    labels = json.loads(row["labels"])
    return answer_of(row, row) | {
        "document": row["id"],
        "file": row["name"],
        "closed": bool(row["closed_at"]),
        "row": row["position"],
        "line": row["line"],
        "text": row["text"][:_TEXT_SHOWN],
        "labels": labels and list(map(codes.named, labels)),
    }


def _by_words(db: sqlite3.Connection, query: str) -> Iterator[Condition]:
    """A date cell is stored as 2026-01-31, however its sheet shows it."""

    def found_as(typed: str, *days: str) -> Condition:
        is_code = _CODE.fullmatch(typed)
        forms = [typed, *days, *([without_punctuation(typed)] if is_code else ())]
        tests, codes = ["instr(words, ?)"] * len(forms), is_code and _codes_under(db, typed)
        if codes:
            return " OR ".join([*tests, _HAS_LABEL]), [*forms, json.dumps(codes)]
        return " OR ".join(tests), [*forms]

    rest = search_form([query])
    for match in list(_DATE.finditer(rest))[:_WORDS]:
        if days := _days(*match.groups()):
            rest = rest.replace(match[0], " ")
            yield found_as(match[0], *days)
    yield from map(found_as, rest.split()[:_WORDS])


def _days(first: str, second: str, third: str) -> list[str]:
    """The days that three parts can mean: day or month first, or else the year."""

    def number(part: str) -> int:
        named = (at for at, names in enumerate(_MONTHS, 1) if part in names.split())
        return int(part) if part.isdecimal() else next(named, 0)

    orders = (
        [(first, second, third)]
        if len(first) == 4
        else [(third, second, first), (third, first, second)]
    )
    days = []
    for year, month, day in orders:
        for century in ["20", "19"] if len(year) == 2 else [""]:
            with contextlib.suppress(ValueError):
                days.append(datetime.date(int(century + year), number(month), int(day)).isoformat())
    return days


def _codes_under(db: sqlite3.Connection, typed: str) -> list[str]:
    """The codes that are written so, whatever their case and punctuation, and all under them."""
    parents = dict(db.execute("SELECT label, parent FROM codes").fetchall())
    named = {typed} & parents.keys()
    for form in str, without_punctuation:  # in turn, so that c# does not find C
        wanted = form(search_form([typed]))
        named = named or {label for label in parents if form(search_form([label])) == wanted}
    table = LabelTable(dict.fromkeys(parents, ""), {k: p for k, p in parents.items() if p})
    return [label for label in parents if named and not named.isdisjoint(table.lineage(label))]
