"""What the table writers share: header rows, free column names, and values as text."""

import dataclasses
import itertools
import json
import math
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from textcat_core import OutputTable, note
from textcat_formats.cells import cell_text, is_number, quoted
from textcat_formats.tables.column_names import name_key

Rows = Sequence[Sequence[Any]]


def header_of(table: OutputTable) -> list[str]:
    header = list(table.own)
    for name in table.added:
        header.append(free_name(name, header))
    return header


def distinct_header(table: OutputTable) -> list[str]:
    """The header with repeated names numbered, for formats whose keys must be unique."""
    keys: list[str] = []
    for name in header_of(table):
        keys.append(free_name(name, [*keys, *table.own]) if name in keys else name)
    return keys


def top_rows(table: OutputTable) -> tuple[list[list[Any]], int]:
    """The user's title lines and header rows, and the position of the one that gets our names."""
    header, origin = header_of(table), table.origin
    top = list(map(list, origin.top)) if origin else []
    if origin is None or origin.names_at is None:
        return [*top, header], len(top)
    for at, row in enumerate(top[origin.names_at :]):
        row += [None] * (len(header) - len(row))
        row[len(table.own) :] = [None] * len(table.added) if at else header[len(table.own) :]
    return top, origin.names_at


def free_name(name: str, taken: Sequence[str]) -> str:
    keys = set(map(name_key, taken))
    numbered = (f"{name}_{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([name], numbered) if name_key(each) not in keys)


def as_text(value: Any) -> str:
    """Text as it is, a set of labels joined, and any other value as its owner sees it."""
    if isinstance(value, str):  # JSON can spell half an emoji, which no file can hold
        return value if value.isascii() else value.encode("utf-8", "replace").decode()
    if not isinstance(value, tuple):
        return cell_text(value)
    return json.dumps(value, ensure_ascii=False) if ";" in "".join(value) else ";".join(value)


def is_exact(value: Any) -> bool:
    """Whether it is a number that Excel and SPSS hold whole. They keep 15 digits."""
    if isinstance(value, float):
        return math.isfinite(value)
    return is_number(value) and abs(value) < 10**15 and Decimal(f"{float(value):.15g}") == value


def stored(batches: Iterable[Rows]) -> Iterator[Rows]:
    """Run through all the batches, keep them in a temporary file, and return them again."""

    def replayed() -> Iterator[Any]:
        with tempfile.TemporaryFile() as file:
            count = 0
            for rows in batches:
                pickle.dump(rows, file)
                count += 1
            file.seek(0)
            yield None
            yield from (pickle.load(file) for _ in range(count))

    next(again := replayed())
    return again


def with_long_texts_continued(table: OutputTable, size: int, encoding: str) -> OutputTable:
    """Read the table through, and add columns for what does not fit a cell of `size` bytes."""
    extra: dict[int, int] = {}

    def pieces(text: str) -> Iterator[str]:
        while len(data := text[: size + 1].encode(encoding, "replace")) > size:
            piece = data[:size].decode(encoding, "ignore")
            yield (piece := piece.rstrip() or piece)  # SPSS drops the spaces that end a cell
            text = text[len(piece) :]
        yield text

    def measured(rows: Rows) -> Rows:
        for at, column in enumerate(zip(*rows, strict=True)):
            for text in map(as_text, filter(None, column)):
                if 4 * len(text) > size and (count := len(list(pieces(text))) - 1):
                    extra[at] = max(extra.get(at, 0), count)
        return rows

    def spread(row: Sequence[Any]) -> list[Any]:
        cells = list(row)
        for at, count in extra.items():
            first, *rest = pieces(as_text(row[at]))
            cells[at] = first if rest else row[at]
            cells += rest + [None] * (count - len(rest))
        return cells

    batches, header = stored(map(measured, table.batches)), header_of(table)
    names = [f"{header[at]} (part {n + 2})" for at, count in extra.items() for n in range(count)]
    if names:
        note(f"Texts that are too long for one cell go on in the column(s) {quoted(names, 3)}.")
        batches = (list(map(spread, rows)) for rows in batches)
    return dataclasses.replace(table, added=[*table.added, *names], batches=batches)
