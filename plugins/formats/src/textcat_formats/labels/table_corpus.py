"""A corpus from a table: whole for training, or in batches for prediction."""

import dataclasses
import os
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from textcat_core import Corpus, DataError, LabelTable, ReadingError, ReadOptions, note
from textcat_formats import limits
from textcat_formats.cells import (
    ERRORS,
    Absent,
    Uncalculated,
    WeightColumn,
    cell_name,
    cell_names,
    cell_texts,
    is_blank,
    quoted,
)
from textcat_formats.documents import Document, collect
from textcat_formats.exports import annotation_tools
from textcat_formats.labels.column_roles import prediction_columns, training_columns
from textcat_formats.labels.columns import ROLES, Columns, add_paths, option_of
from textcat_formats.labels.label_cells import LabelCells
from textcat_formats.labels.label_column import Labels
from textcat_formats.labels.skipped_rows import rows_left_out, totals_among
from textcat_formats.tables.table import Body, Table, first_batch, resized

_PADDED_OR_NONE = re.compile(r"0\d|$")


def read_table(table: Table, options: ReadOptions) -> Corpus:
    _add_named_paths(table, options)
    body = Body.of(table.batches)
    columns = training_columns(table, body, options)
    _check_calculated(columns, body, columns.taken())
    annotation_tools.keep_last_responses(table, columns["label"], body)
    numbers: list[int] = []
    if left_out := rows_left_out(columns, body):
        numbers = [at for at in range(len(body)) if at not in left_out]
        body = body.take(numbers)
    texts, values = _texts(columns, body), _fields(columns, body)
    ids = _ids(columns, body) or [str(at + 1) for at in numbers]  # skipped rows leave gaps
    if columns["verdict"] and not columns["id"]:  # a text comes once for each label put to a person
        first: dict[tuple[str, ...], str] = {}
        every = ids or (str(at + 1) for at in range(len(body)))
        ids = list(map(first.setdefault, zip(texts, *values.values(), strict=True), every))
    repeats = len(ids) - len(set(ids))
    is_export = annotation_tools.is_label_studio(table)
    is_long = repeats > 0.1 * len(ids) or bool(columns["title"]) or is_export
    cells = LabelCells(table, body, columns["label"], options, one_per_row=is_long)
    labels = cells.rows
    # A labelling tool leaves the cell blank where no label was chosen.
    for i in annotation_tools.source_column(table, columns["label"]):
        pairs = zip(labels, body.columns[i], strict=True)
        labels = [own if is_blank(source) else own or [] for own, source in pairs]
    if is_export:
        labels = [own or [] for own in labels]
    _check_bare_labels(columns, body, texts, labels)
    titles = _titles(columns, body, cells)
    groups = [group for i in columns["group"] for group in cell_names(body.columns[i])]
    weights = [
        weight
        for i in columns["weight"]
        for weight in WeightColumn().read(body.columns[i], map(table.at, body.lines))
    ]
    unused = columns.names([i for i in columns.free() if i not in columns.fields.values()])
    reading = table.reading | columns.reading() | cells.reading
    fields: dict[str, Any] = {
        "reading": reading | ({"unused_columns": unused} if unused else {}),
        "has_ids": bool(columns["id"]),
        "declared_labels": list(cells.declared),
        "numeric_labels": frozenset(cells.numeric),
        "table": LabelTable(titles) if columns["title"] else None,
    }
    if repeats or columns["verdict"]:
        documents = _documents(columns, body, texts, ids, labels, groups, weights, values)
        corpus = collect(documents, table.name, replace=options.replace, **fields)
    else:
        del body, cells
        fields |= {"labels": labels, "ids": ids, "groups": groups, "weights": weights}
        corpus = Corpus(texts=texts, fields=values, **fields)
    if sum(corpus.blanks) == len(corpus):
        names = quoted(columns.names(columns["label"]))
        raise DataError(f"{table.name}: no row has a label in {names}.")
    if not any(map(str.strip, texts)):
        names = quoted(columns.names(columns["text"]))
        raise columns.error(f"no row has a text in {names}", "text")
    return corpus


def stream_table(table: Table, options: ReadOptions) -> Iterator[Corpus]:
    added = _add_named_paths(table, options)
    columns = prediction_columns(table, Body.of([first_batch(table)]), options)
    reading, warned = table.reading | columns.reading(), False
    for batch in resized(table.batches):
        body = Body.of([batch])
        _check_calculated(columns, body, [*columns["text"], *columns.fields.values()])
        texts, header, rows = _texts(columns, body), list(table.header), batch.rows
        if added or not table.is_grid:
            own = [i for i in range(len(body.columns)) if i not in added]
            header = [header[i] for i in own]
            rows = [[None if type(row[i]) is Absent else row[i] for i in own] for row in rows]
        totals = totals_among(rows, texts) if table.is_grid else []
        if totals and not warned:
            note(f"{table.at(batch.lines[totals[0]])} is a row of totals, and gets no label.")
            warned = True
        origin = dataclasses.replace(table.origin, lines=batch.lines, not_documents=totals)
        yield Corpus(
            texts=texts,
            ids=_ids(columns, body),
            fields=_fields(columns, body),
            reading=reading,
            header=header,
            cells=rows,
            origin=origin,
        )


def _add_named_paths(table: Table, options: ReadOptions) -> range:
    """Add the columns that flags or the training file name by a path; return their positions."""
    first_batch(table)  # JSON reveals its keys only as it is read
    width, keys = len(table.header), [*map(option_of, ROLES), "carried_columns"]
    for names in (*(getattr(options, key) for key in keys), *map(options.hints.get, keys)):
        add_paths(table, [names] if isinstance(names, str) else names or ())
    return range(width, len(table.header))


def _check_calculated(columns: Columns, body: Body, used: list[int]) -> None:
    for i in used if "sheet" in columns.table.reading else ():
        for cell in (cell for cell in body.columns[i] if type(cell) is Uncalculated):
            raise DataError(
                f"{columns.table.name}: the formula in cell {cell.address} has no stored value. "
                "Open the workbook in a spreadsheet program and save it, which calculates it."
            )


def _texts(columns: Columns, body: Body) -> list[str]:
    table, parts = columns.table, []
    for i in columns["text"]:
        cells = body.columns[i]
        if not {str}.issuperset(map(type, cells)):
            cells = [_text(c, table, line) for c, line in zip(cells, body.lines, strict=True)]
        if missing := table.missing.get(i):
            cells = ["" if cell in missing else cell for cell in cells]
        parts.append(cell_texts(cells))
    texts = parts[0]
    if len(parts) > 1:
        texts = ["\n".join(filter(None, row)) for row in zip(*parts, strict=True)]
    for at in (at for at, text in enumerate(() if table.is_grid else texts) if not text):
        if all(type(body.columns[i][at]) is Absent for i in columns["text"]):
            names = quoted(columns.names(columns["text"]))
            raise DataError(f"{table.at(body.lines[at])}: the record has no {names}.")
    if len(longest := max(texts, key=len)) > limits.MAX_CHARACTERS:
        raise limits.too_long(table.at(body.lines[texts.index(longest)]))
    return texts


def _text(value: Any, table: Table, line: int) -> Any:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return "\n".join(value)
    if isinstance(value, list | dict):
        problem = f"{table.at(line)}: the text is not a string."
        raise ReadingError(problem, ({"text_columns": None}, "with a path such as fields.text"))
    return value


def _fields(columns: Columns, body: Body) -> dict[str, list[Any]]:
    """Each cell as it is shown; but in a column to learn from, a number as it is held."""
    found = {}
    for name, i in columns.fields.items():
        missing, cells = {*ERRORS, *columns.table.missing.get(i, ())}, body.columns[i]
        values: list[Any] = ["" if value in missing else value for value in cell_names(cells)]
        for at, cell in enumerate(cells) if i in columns["field"] else ():
            if isinstance(cell, float | Decimal) and not _PADDED_OR_NONE.match(values[at]):
                values[at] = float(cell)
        found[name] = values
    return found


def _ids(columns: Columns, body: Body) -> list[str]:
    """Each row's id, or its place where that is blank; empty if there is no such column."""
    ids = [id_ for i in columns["id"] for id_ in cell_names(body.columns[i])]
    if all(ids):
        return ids
    name = os.path.basename(columns.table.name)
    return [id_ or f"{name}:{line}" for id_, line in zip(ids, body.lines, strict=True)]


def _check_bare_labels(
    columns: Columns, body: Body, texts: list[str], labels: list[Labels]
) -> None:
    for i in columns["id"] if not all(map(str.strip, texts)) else ():
        for line, id_, text, own in zip(body.lines, body.columns[i], texts, labels, strict=True):
            if own and is_blank(id_) and not text.strip():
                raise DataError(
                    f"{columns.table.at(line)}: a label with neither id nor text. "
                    "If it belongs to the row above, repeat that row's id."
                )


def _titles(columns: Columns, body: Body, cells: LabelCells) -> dict[str, str]:
    titles: dict[str, str] = {}
    for i in columns["title"]:
        for line, value, labels in zip(body.lines, body.columns[i], cells.rows, strict=True):
            if is_blank(value) or not labels:
                continue
            parts = value if isinstance(value, list) else [value]
            if len(labels) > len(parts):
                parts = cells.separators.split(cell_name(value))
            if len(parts) != len(labels):
                raise DataError(
                    f"{columns.table.at(line)}: {len(labels)} label(s) but {len(parts)} title(s). "
                    "Give the titles in a label table."
                )
            for label, title in zip(labels, parts, strict=True):
                titles.setdefault(label, cell_name(title))
    return titles


def _documents(
    columns: Columns,
    body: Body,
    texts: list[str],
    ids: list[str],
    labels: list[Labels],
    groups: list[str],
    weights: list[float],
    fields: dict[str, list[Any]],
) -> Iterator[Document]:
    """The rows one by one, for those of an id to be joined, without their rejected labels."""
    table = columns.table
    is_export = annotation_tools.is_label_studio(table)  # a later annotation replaces an earlier
    last = {
        (id_, label): annotation_tools.verdict_of(cell, table, line)
        for i in columns["verdict"]
        for id_, own, cell, line in zip(ids, labels, body.columns[i], body.lines, strict=True)
        for label in own or ()
    }
    if rejected := {pair for pair, verdict in last.items() if not verdict}:
        note(f"{table.name}: {len(rejected):,} rejected label(s) do not count.")
    for at, (id_, own) in enumerate(zip(ids, labels, strict=True)):
        kept = [label for label in own or () if (id_, label) not in rejected]
        is_list = any(isinstance(body.columns[i][at], list | dict) for i in columns["label"])
        yield Document(
            where=table.at(body.lines[at]),
            text=texts[at],
            id=id_,
            labels=kept,
            says_none=own is not None,
            replaces=(is_export or is_list) and kept == (own or []),
            group=groups[at] if groups else None,
            weight=weights[at] if weights else None,
            fields={name: values[at] for name, values in fields.items()},
        )
