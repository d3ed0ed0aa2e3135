"""Documents and label tables from any table."""

import itertools
import warnings
from collections.abc import Iterator
from pathlib import Path

from textcat_core import Corpus, DataError, LabelTable, ReadOptions
from textcat_formats import limits
from textcat_formats.cells import cell_name, cell_text, cell_weight, is_blank, quoted
from textcat_formats.columns import Columns, prediction_columns, training_columns
from textcat_formats.documents import Document, batches, collect
from textcat_formats.labelling import LabelCells, label_name
from textcat_formats.table import Row, Table


def read_table(table: Table, options: ReadOptions) -> Corpus:
    rows = list(_rows(table))
    columns = training_columns(table, rows, options)
    ids = [cell_name(cells[i]) for _, cells in rows for i in columns["id"]]
    is_long = len(set(ids)) < 0.9 * len(ids) or bool(columns["title"])
    labels = LabelCells(table, columns["label"], rows, options, one_per_row=is_long)
    titles: dict[str, str] = {}

    def documents() -> Iterator[Document]:
        for row in rows:
            document = _document(columns, row)
            document.labels = labels.of(row)
            document.replaces = any(isinstance(row[1][i], list) for i in columns["label"])
            _check_continuation(columns, row, document)
            for i in columns["group"]:
                document.group = cell_name(row[1][i])
            for i in columns["weight"]:
                document.weight = cell_weight(row[1][i], document.where)
            for i in columns["title"]:
                _add_titles(titles, document, row[1][i], labels.separator)
            yield document

    corpus = collect(
        documents(),
        table.name,
        declared_labels=labels.declared(),
        reading=table.reading | columns.reading(),
        is_feedback="decided_at" in table.header,
    )
    if not any(corpus.labels):
        raise DataError(f"{table.name}: no row has a label in {quoted(columns.names('label'))}.")
    if not any(text.strip() for text in corpus.texts or ()):
        raise columns.error(f"no row has a text in {quoted(columns.names('text'))}", "text")
    if labels.separator:
        corpus.reading["label_sep"] = labels.separator
    corpus.numeric_labels = frozenset(labels.numeric)
    corpus.table = LabelTable(titles) if columns["title"] else None
    return corpus


def stream_table(table: Table, options: ReadOptions) -> Iterator[Corpus]:
    rows = _rows(table)
    first = next(rows)  # JSON reveals its keys only as it is read
    columns = prediction_columns(table, options)
    documents = (_document(columns, row) for row in itertools.chain([first], rows))
    header = table.header if table.is_grid else ()
    return batches(documents, table.name, reading=table.reading | columns.reading(), header=header)


def read_label_rows(table: Table) -> LabelTable:
    rows = list(_rows(table))
    columns = _label_table_columns(table)
    titles: dict[str, str] = {}
    parents: dict[str, str] = {}
    for line, cells in rows:
        label, parent = (
            "".join(label_name(cells[i], table, line) for i in columns[role])
            for role in ("label", "parent")
        )
        title = "".join(cell_name(cells[i]) for i in columns["title"])
        if not label:
            if title or parent:
                raise DataError(f"{table.at(line)}: the label is missing.")
            continue
        if parent and parents.setdefault(label, parent) != parent:
            raise DataError(f"{table.at(line)}: {label} already has the parent {parents[label]}.")
        titles[label] = titles.get(label) or title
        if title and title != titles[label]:
            warnings.warn(f"{table.at(line)}: {label} keeps its earlier title.", stacklevel=2)
        limits.check_labels(len(titles), table.at(line))
    try:
        return LabelTable(titles, parents)
    except DataError as error:
        raise DataError(f"{table.name}: {error}") from None


def _label_table_columns(table: Table) -> Columns:
    columns = Columns(table)
    if not table.has_header:
        columns.roles = {"label": [0], "title": [1][: len(table.header) - 1]}
        if len(table.header) <= 2:
            return columns
    else:
        for role in "parent", "label", "title":
            columns.recall(role, [role])
        try:
            for role in "parent", "label", "title":
                columns.guess(role, single=True)
        except DataError:
            columns.roles.clear()
        else:
            columns.recall("label", ["id"])
            for role, other in ("label", "title"), ("title", "label"):
                if columns[other] and not columns[role] and len(columns.free()) == 1:
                    columns.roles[role] = columns.free()
        if columns["label"] and (columns["title"] or not columns.free()):
            return columns
    raise DataError(
        f"{table.name}: a label table needs a header with label, title and, optionally, parent. "
        f"Its columns are {quoted(table.header)}."
    )


def _rows(table: Table) -> Iterator[Row]:
    first = next(table.rows, None)
    if first is None:
        raise DataError(f"{table.name} {'has only a header' if table.header else 'is empty'}.")
    yield first
    yield from table.rows


def _document(columns: Columns, row: Row) -> Document:
    table, (line, cells) = columns.table, row
    where = table.at(line)
    if not table.is_grid and not any(i in cells for i in columns["text"]):
        raise DataError(f"{where}: the record has no {quoted(columns.names('text'))}.")
    parts = [_text(cells[i], where) for i in columns["text"]]
    id_ = None
    for i in columns["id"]:
        id_ = cell_name(cells[i]) or f"{Path(table.name).name}:{line}"
    text = "\n".join(filter(None, parts))
    return Document(where=where, text=text, id=id_, cells=cells if table.is_grid else None)


def _text(value: object, where: str) -> str:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return cell_text("\n".join(value))
    if isinstance(value, list | dict):
        raise DataError(f"{where}: the text is not a string. Is --text-column right?")
    return cell_text(value)


def _check_continuation(columns: Columns, row: Row, document: Document) -> None:
    """People leave out the id and text on a document's further rows; that is not ours to assume."""
    no_id = any(is_blank(row[1][i]) for i in columns["id"])
    if no_id and document.labels and not document.text.strip():
        raise DataError(
            f"{document.where}: a label with neither id nor text. "
            "If it belongs to the row above, repeat that row's id."
        )


def _add_titles(
    titles: dict[str, str], document: Document, value: object, separator: str | None
) -> None:
    if is_blank(value) or not document.labels:
        return
    parts = value if isinstance(value, list) else [value]
    if len(document.labels) > len(parts) and separator:
        parts = cell_text(value).split(separator)
    if len(parts) != len(document.labels):
        raise DataError(
            f"{document.where}: {len(document.labels)} label(s) but {len(parts)} title(s). "
            "Give the titles in a table of their own, with --labels."
        )
    for label, title in zip(document.labels, parts, strict=True):
        titles.setdefault(label, cell_name(title))
