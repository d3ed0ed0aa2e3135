"""An audit as a table: the user's own columns, and ours under names that no reader looks for."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from textcat_audit.auditing import Audit, Record
from textcat_audit.rows import Rows
from textcat_core import Corpus, OutputTable

_COLUMNS = ["suspicion", "reason", "suggested", "conflicts", "position"]
_WITH_TITLES = ["suspicion", "reason", "given_titles", "suggested", "suggested_titles"]
_WITH_TITLES += _COLUMNS[3:]

_YES_OR_NO = re.compile(
    r"[01]([.,]0)?|x|true|false|yes|no|sim|n[aã]o|verdadeiro|falso|ano|ne|(ne)?pravda", re.I
)


def as_records(audit: Audit, corpus: Corpus) -> OutputTable:
    """The records, with the titles of their labels where there are any. Blank labels are null."""
    records = audit.records
    if any((titles := audit.table.titles).values()):
        records = [
            r | {"titles": {k: titles[k] for k in r["labels"] + r["suggested"] if titles.get(k)}}
            for r in records
        ]
    if corpus.blanks:
        pairs = zip(records, audit.positions, strict=True)
        records = [r | {"labels": None} if corpus.blanks[at] else r for r, at in pairs]
    rows = [list(record.values()) for record in records]
    return OutputTable(own=list(records[0]), added=[], batches=[rows])


def as_sheet(audit: Audit, corpus: Corpus, rows: Rows | None) -> OutputTable:
    """Every row of the input, a document's together. Input that is no table becomes one."""
    reading, titles = corpus.reading, audit.table.titles
    rows = _without_earlier_audit(rows, reading) if rows else _plain_rows(audit, corpus)
    added = _WITH_TITLES if any(titles.values()) else _COLUMNS
    # Beside other columns of yes and no, a reader would take `suggested` for one more label.
    cells = [record["suggested"] for record in audit.records if record["suggested"]]
    as_lists = 2 * sum(bool(_YES_OR_NO.fullmatch(";".join(cell))) for cell in cells) > len(cells)
    body = []
    for record, position in zip(audit.records, audit.positions, strict=True):
        ours = _our_cells(record, titles, as_lists) | {"position": position + 1}
        body += [[*row, *map(ours.get, added)] for row in rows.by_document[position]]
    body += [[*row, *(None for _ in added)] for row in rows.others]
    typed = [*(reading.get("label_columns") or ["labels"])]
    return OutputTable(
        own=_named(rows.header, reading),
        added=added,
        batches=[body],
        label_columns=[
            *(at for at, name in enumerate(rows.header) if name in typed),
            len(rows.header) + added.index("suggested"),
        ],
        delimiter=reading.get("delimiter") or ",",
        sheet=reading.get("sheet") or "Audit",
    )


def describe(labels: Iterable[str], titles: Mapping[str, str]) -> str:
    return " | ".join(f"{label} {titles.get(label, '')}".strip() for label in labels)


def _our_cells(record: Record, titles: Mapping[str, str], as_lists: bool) -> dict[str, Any]:
    conflicts = (
        f"{other['id']}: {';'.join(other['labels']) or 'no label'}" for other in record["conflicts"]
    )
    return record | {
        "suggested": _label_cell(record["suggested"], as_lists),
        "given_titles": " | ".join(titles.get(name) or name for name in record["labels"]),
        "suggested_titles": " | ".join(titles.get(name) or name for name in record["suggested"]),
        "conflicts": " | ".join(conflicts),
    }


def _label_cell(labels: Sequence[str], as_list: bool) -> str | tuple[str, ...]:
    return json.dumps(labels, ensure_ascii=False) if as_list and labels else tuple(labels)


def _plain_rows(audit: Audit, corpus: Corpus) -> Rows:
    """Id, text and labels, under the input's keys where it has one for each."""

    def key(role: str, default: str) -> str:
        names = corpus.reading.get(role) or []
        return names[0] if len(names) == 1 else default

    header = [corpus.reading.get("id_column") or "id"]
    header += [] if corpus.texts is None else [key("text_columns", "text")]
    header += [key("label_columns", "labels")]
    # A list is read one way only, whatever marks its labels hold.
    as_lists = any(re.search(r"[,;|\n[]", name) for name in corpus.label_names())
    as_lists = as_lists or corpus.reading.get("label_sep") not in (None, ";")
    by_document: list[list[Sequence[Any]]] = [[] for _ in audit.records]
    for record, position in zip(audit.records, audit.positions, strict=True):
        text = [] if record["text"] is None else [record["text"]]
        is_blank = corpus.blanks and corpus.blanks[position]
        cell = _label_cell(record["labels"], as_lists) if record["labels"] or is_blank else "[]"
        by_document[position].append([record["id"], *text, cell])
    return Rows(header, by_document)


def _without_earlier_audit(rows: Rows, reading: Mapping[str, Any]) -> Rows:
    """The new columns replace those of an earlier audit, unless the data was read from them."""
    stems = [re.sub(r"_\d+$", "", name) for name in rows.header]
    used = {*reading.get("text_columns", ()), *reading.get("label_columns", ())}
    used |= {reading.get("id_column"), reading.get("title_column")}
    for columns in _COLUMNS, _WITH_TITLES:
        for start in range(len(stems)):
            stop = start + len(columns)
            if stems[start:stop] == columns and used.isdisjoint(rows.header[start:stop]):
                groups = *rows.by_document, rows.others
                *kept, others = ([[*r[:start], *r[stop:]] for r in each] for each in groups)
                return Rows(rows.header[:start] + rows.header[stop:], list(map(list, kept)), others)
    return rows


def _named(header: list[str], reading: Mapping[str, Any]) -> list[str]:
    """A table that had no header gets one, which is only told from data by a familiar name."""
    if reading.get("header_rows") != 0:
        return header
    return ["text" if name == reading["text_columns"][0] else name for name in header]
