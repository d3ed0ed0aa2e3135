"""A corpus from a table: whole for training, or in batches for prediction."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from textcat_core import Corpus, DataError, LabelTable, ReadOptions, note
from textcat_formats.cells import cell_name, cell_text, cell_weight, is_blank, normalize, quoted
from textcat_formats.documents import Document, batches, collect
from textcat_formats.exports.annotation_tools import is_label_studio, source_column, verdict_of
from textcat_formats.labels.column_roles import Columns, prediction_columns, training_columns
from textcat_formats.labels.label_cells import POSITIONS, LabelCells
from textcat_formats.labels.skipped_rows import labelled_rows, warn_of_non_documents
from textcat_formats.tables.table import Row, Table, all_rows


def read_table(table: Table, options: ReadOptions) -> Corpus:
    every = list(all_rows(table))
    columns = training_columns(table, every, options)
    kept = labelled_rows(columns, every)
    rows = [every[at] for at in kept]
    ids = _ids(columns, rows, kept, len(every))
    is_export = is_label_studio(table)  # a task's later annotation replaces an earlier one
    is_long = len(set(ids)) < 0.9 * len(ids) or bool(columns["title"]) or is_export
    labels = LabelCells(table, columns["label"], rows, options, one_per_row=is_long)
    titles: dict[str, str] = {}

    rejected = _rejected(columns, rows, ids, labels)

    def documents() -> Iterator[Document]:
        texts, title_columns = columns["text"], columns["title"]
        groups, weights = columns["group"], columns["weight"]
        source = source_column(table, columns["label"])
        named = [] if labels.are_flags else columns["label"]
        for at, row in enumerate(rows):
            cells = row[1]
            document = _document(table, texts, row, ids[at] if ids else None)
            document.labels = labels.of(row)
            if not document.labels:  # a labelling tool leaves the cell blank where none was chosen
                is_decided = is_export or any(not is_blank(cells[i]) for i in source)
                document.says_none = is_decided or not labels.is_blank(row)
            for i in named:
                document.replaces |= is_export or isinstance(cells[i], (list, dict))
            is_bare = document.labels and not document.text.strip()
            if is_bare and any(is_blank(cells[i]) for i in columns["id"]):
                raise DataError(
                    f"{document.where}: a label with neither id nor text. "
                    "If it belongs to the row above, repeat that row's id."
                )
            for i in groups:
                document.group = cell_name(cells[i])
            for i in weights:
                document.weight = cell_weight(cells[i], document.where)
            for i in title_columns:
                _add_titles(titles, document, cells[i], labels.separator)
            if rejected:
                accepted = [label for label in document.labels if (ids[at], label) not in rejected]
                document.replaces &= accepted == document.labels
                document.labels = accepted
            yield document

    corpus = collect(
        documents(),
        table.name,
        reading=table.reading | columns.reading(),
        replace=options.replace,
        has_ids=bool(columns["id"]),
    )
    corpus.declared_labels = labels.declared()
    if labels.vector_size:
        corpus.reading["labels_from"] = POSITIONS
    if sum(corpus.blanks) == len(corpus):
        raise DataError(f"{table.name}: no row has a label in {quoted(columns.names('label'))}.")
    if not any(text.strip() for text in corpus.texts or ()):
        raise columns.error(f"no row has a text in {quoted(columns.names('text'))}", "text")
    if labels.separator:
        corpus.reading["label_sep"] = labels.separator
    corpus.numeric_labels = frozenset(labels.numeric)
    corpus.table = LabelTable(titles) if columns["title"] else None
    return corpus


def stream_table(table: Table, options: ReadOptions) -> Iterator[Corpus]:
    rows = all_rows(table)  # JSON reveals its keys only as it is read
    columns = prediction_columns(table, options)
    documents = (
        _document(table, columns["text"], row, _id(columns, row) if columns["id"] else None)
        for row in warn_of_non_documents(columns, rows)
    )
    for batch in batches(documents, table.name, reading=table.reading | columns.reading()):
        batch.header = list(table.header)
        if not table.is_grid:
            batch.cells = [[cells[i] for i in range(len(batch.header))] for cells in batch.cells]
        yield batch


def _ids(columns: Columns, rows: Sequence[Row], positions: list[int], count: int) -> list[str]:
    """Each row's id; empty if the rows can be numbered from 1. Skipped rows leave gaps."""
    if columns["id"]:
        [i] = columns["id"]
        return [cell_name(row[1][i]) or _id(columns, row) for row in rows]
    if columns["verdict"]:  # one text comes once for each label that was put to the annotator
        first: dict[str, str] = {}
        texts = ("\n".join(cell_text(cells[i]) for i in columns["text"]) for _, cells in rows)
        return [first.setdefault(t, str(at + 1)) for t, at in zip(texts, positions, strict=True)]
    return [str(at + 1) for at in positions] if len(rows) < count else []


def _rejected(
    columns: Columns, rows: Sequence[Row], ids: list[str], labels: LabelCells
) -> set[tuple[str, str]]:
    """The pairs of id and label whose last verdict is against them."""
    last = {
        (ids[at], label): verdict_of(row[1][i], columns.table, row[0])
        for i in columns["verdict"]
        for at, row in enumerate(rows)
        for label in labels.of(row)
    }
    if rejected := {pair for pair, verdict in last.items() if not verdict}:
        note(f"{columns.table.name}: {len(rejected):,} rejected label(s) do not count.")
    return rejected


def _id(columns: Columns, row: Row) -> str:
    return cell_name(row[1][columns["id"][0]]) or f"{os.path.basename(columns.table.name)}:{row[0]}"


def _document(table: Table, texts: list[int], row: Row, id_: str | None) -> Document:
    line, cells = row
    where = table.at(line)
    if not table.is_grid and not any(i in cells for i in texts):
        raise DataError(f"{where}: the record has no {quoted(table.header[i] for i in texts)}.")
    if len(texts) == 1:
        text = _text(cells[texts[0]], where)
    else:
        text = "\n".join(filter(None, (_text(cells[i], where) for i in texts)))
    return Document(where=where, text=text, id=id_, cells=cells)


def _text(value: Any, where: str) -> str:
    if isinstance(value, str):
        return normalize(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return cell_text("\n".join(value))
    if isinstance(value, list | dict):
        raise DataError(f"{where}: the text is not a string. Is --text-column right?")
    return cell_text(value)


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
