"""Rows under a header, from any format: in batches as they are read, or whole and by column."""

import itertools
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from textcat_core import DataError, ReadOptions, TableOrigin
from textcat_formats.cells import Absent
from textcat_formats.documents import BATCH_CHARACTERS, BATCH_DOCUMENTS, batched

Row = tuple[int, list[Any]]
"""A line number, and a cell for each column."""

TOP_ROWS = 40
"""How far down a header is looked for."""


class Batch(NamedTuple):
    lines: Sequence[int]
    rows: list[list[Any]]


@dataclass(kw_only=True)
class Table:
    name: str
    header: list[str]
    batches: Iterator[Batch]
    reading: dict[str, Any]
    """The record of how it is read, to which each later step adds its choices."""
    unit: str = "line"
    places: Sequence[str] = ()
    """Where each row is a file of its own: their names."""
    is_grid: bool = True
    """False for JSON, whose records need not all have the same keys."""
    subheader: Mapping[int, str] = field(default_factory=dict)
    """The columns' second names, such as the wording of a survey's questions."""
    missing: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """For a column, the words that the file itself marks as no value."""
    sheets: Sequence[str] = ()
    suggested: dict[str, list[str]] = field(default_factory=dict)
    """The names of the columns that the file's own form gives a role."""
    origin: TableOrigin = field(default_factory=TableOrigin)

    def at(self, line: int) -> str:
        return self.places[line - 1] if self.places else f"{self.name}, {self.unit} {line}"


def in_batches(rows: Iterable[Row]) -> Iterator[Batch]:
    for some in batched(rows, lambda row: sum(len(c) for c in row[1] if isinstance(c, str))):
        yield Batch([line for line, _ in some], [cells for _, cells in some])


def resized(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same rows in batches of `BATCH_DOCUMENTS`, or fewer where their cells are long."""
    lines, rows, size = list[int](), list[list[Any]](), 0
    for batch in batches:
        lines += batch.lines
        rows += batch.rows
        size += sum(len(cell) for row in batch.rows for cell in row if type(cell) is str)
        while len(rows) >= BATCH_DOCUMENTS or (rows and size >= BATCH_CHARACTERS):
            yield Batch(lines[:BATCH_DOCUMENTS], rows[:BATCH_DOCUMENTS])
            lines, rows, size = lines[BATCH_DOCUMENTS:], rows[BATCH_DOCUMENTS:], 0
    if rows:
        yield Batch(lines, rows)


def first_batch(table: Table) -> Batch:
    """The table's first rows, of which there must be one. They are still to be read."""
    first = next((batch for batch in table.batches if batch.rows), None)
    if first is None:
        raise DataError(f"{table.name} {'has only a header' if table.header else 'is empty'}.")
    table.batches = itertools.chain([first], table.batches)
    return first


def all_rows(table: Table) -> Iterator[Row]:
    first_batch(table)
    return (row for batch in table.batches for row in zip(*batch, strict=True))


@dataclass
class Body:
    """A table's cells by column."""

    lines: Sequence[int]
    columns: list[list[Any]]

    @classmethod
    def of(cls, batches: Iterable[Batch]) -> Self:
        lines, columns = array("q"), list[list[Any]]()
        for batch in batches:
            for i, cells in enumerate(zip(*batch.rows, strict=True)):
                if i == len(columns):  # JSON reveals its keys only as it is read
                    columns.append([Absent()] * len(lines))
                columns[i] += cells
            lines.extend(batch.lines)
        return cls(lines, columns)

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, at: int) -> list[Any]:
        return [column[at] for column in self.columns]

    def take(self, rows: Sequence[int]) -> "Body":
        columns = [[column[at] for at in rows] for column in self.columns]
        return Body([self.lines[at] for at in rows], columns)


@dataclass(frozen=True)
class WantedColumns:
    """The columns that a header is recognised by."""

    roles: tuple[str, ...]
    names: tuple[str, ...] = ()
    hinted: tuple[str, ...] = ()
    is_raw: bool = False
    """Whether the caller tells the header itself, and so gets every filled row as it is."""

    @classmethod
    def documents(cls, options: ReadOptions) -> "WantedColumns":
        named = (*options.text_columns, *options.label_columns)
        named += tuple(filter(None, (options.id_column, options.title_column)))
        return cls(("text", "label", "id"), named, tuple(options.hints.get("text_columns") or ()))
