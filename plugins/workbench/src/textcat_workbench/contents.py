"""Reading a batch, examples or a code list whole, before anything of it is recorded."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from textcat_core import (
    Corpus,
    DataError,
    LabelTable,
    read_corpus,
    read_label_table,
    some,
    stream_corpus,
)
from textcat_workbench import cells, fields
from textcat_workbench.answers import NO_DOCUMENT
from textcat_workbench.readings import Reading, settled

_TABLE_OPTIONS = "format sheet header_rows encoding delimiter quoting lang"
_TABLE_OPTIONS += " labels_columns labels_sheet labels_header_rows"


class Row(NamedTuple):
    key: bytes
    text: str
    fields: str | None
    line: int
    cells: str
    words: str
    labels: list[str]
    """Those that it came with."""


@dataclass
class Contents:
    """What a file holds, and the record of how it was read."""

    reading: Reading
    count: int
    table: LabelTable
    coded: Corpus | None = None
    """Examples, or a batch with its own labels."""
    header: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def label_counts(self) -> Counter[str]:
        return Counter(itertools.chain.from_iterable(self.coded.labels if self.coded else ()))


def read_contents(path: Path, kind: str, reading: Reading, codes: LabelTable) -> Contents:
    """`codes` is the project's code list."""

    def read_coded(**changes: object) -> Corpus:
        corpus = read_corpus(path, **reading | changes, known_labels=codes.titles.keys())
        header_and_cells(corpus)
        return corpus.match_labels(codes.titles)

    if kind == "labels":
        table = read_label_table(path, **{key: reading.get(key) for key in _TABLE_OPTIONS.split()})
        return Contents(table.reading, len(table.titles), table)
    if kind == "examples":
        coded = read_coded()
        _check_edition(coded, codes)
        return Contents(coded.reading, len(coded), coded.table or LabelTable(), coded)
    batches = list(stream_corpus(path, **reading))
    header, taken = header_and_cells(batches[0])[0], batches[0].reading
    rows = list(_rows_of(batches))
    count = sum(row.key != NO_DOCUMENT for row in rows)
    contents = Contents(taken, count, LabelTable(), None, header, rows)
    if reading.get("label_columns"):
        # With no column of ids, rows are not joined, and a document's id is its row's number.
        contents.coded = read_coded(**settled(taken) | reading | {"id_column": "none"})
        contents.reading = contents.coded.reading | {k: v for k, v in taken.items() if v}
        _give_labels(rows, contents.coded)
    return contents


def header_and_cells(batch: Corpus) -> tuple[list[str], Sequence[Sequence[object]]]:
    """The user's own columns; for input that is no table, those that `predict` writes."""
    if batch.texts is None:
        raise DataError(f"{batch.name} holds ready features; people can only review texts.")
    if batch.header:
        return list(batch.header), batch.cells
    return ["id", "text"], list(zip(batch.ids, batch.texts, strict=True))


def _check_edition(examples: Corpus, codes: LabelTable) -> None:
    used = {label for labels in examples.labels for label in labels}
    absent = sorted(used - codes.titles.keys())
    if any(codes.titles.values()) and len(absent) > len(used) / 2:
        raise DataError(
            f"{len(absent)} of the {len(used)} labels in {examples.name} are not in the code list "
            f"({some(absent)}; the list has {some(codes.leaves, 3)}). "
            "Is it another edition of the codes?"
        )


def _rows_of(batches: Sequence[Corpus]) -> Iterator[Row]:
    """A cell's line breaks add lines to a text file, but no rows to the sheet that shows it."""
    origin, numbers = batches[0].origin, itertools.count(1)
    is_text_file = bool(batches[0].reading.get("delimiter"))
    breaks = sum(map(_line_breaks, origin.top)) if origin and is_text_file else 0
    for batch in batches:
        lines = batch.origin.lines if batch.origin and batch.origin.lines else numbers
        others = set(batch.origin.not_documents if batch.origin else ())
        own = batch.texts or (), fields.values_of(batch), header_and_cells(batch)[1]
        for at, (text, values, row, line) in enumerate(zip(*own, lines, strict=False)):
            if at in others:
                yield Row(NO_DOCUMENT, "", None, line - breaks, cells.pack(row), "", [])
            else:
                document = fields.document_key(text, values), text, fields.packed(values)
                yield Row(*document, line - breaks, cells.pack(row), cells.search_form(row), [])
            breaks += _line_breaks(row) if is_text_file else 0


def _line_breaks(row: Sequence[object]) -> int:
    return sum(cell.count("\n") for cell in row if isinstance(cell, str))


def _give_labels(rows: list[Row], coded: Corpus) -> None:
    """A row with a code that a label map splits gets none."""
    splits = coded.splits or [()] * len(coded)
    keys = fields.document_keys(coded)
    for id_, key, labels, split in zip(coded.ids, keys, coded.labels, splits, strict=True):
        row = rows[int(id_) - 1] if id_.isdecimal() and int(id_) <= len(rows) else None
        if not row or row.key not in (key, NO_DOCUMENT):
            raise DataError(
                f"The labels of {coded.name} cannot be matched to its rows. Add it without them, "
                "or as examples."
            )
        if not split and row.key == key:
            row.labels.extend(labels)
