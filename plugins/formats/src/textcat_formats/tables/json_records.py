"""JSON Lines, and JSON read one record at a time.

ijson is no substitute for the scanner: it refuses the NaN that Python writes for a missing value,
and names no line.
"""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from textcat_core import DataError, ReadOptions
from textcat_formats import limits
from textcat_formats.cells import Absent, JsonFloat, cell_name
from textcat_formats.documents import batched
from textcat_formats.input_file import File
from textcat_formats.tables.column_names import known_columns
from textcat_formats.tables.nested_records import Record, flat_records
from textcat_formats.tables.table import Batch, Table

_DECODER = json.JSONDecoder(parse_float=JsonFloat, strict=False)
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_PAIR = re.compile(rf"\[\s*{_STRING.pattern}\s*,\s*\{{\s*\"cats\"")
"""spaCy's text and annotations, as a line."""
_WRAPPERS = "data", "records", "examples", "documents", "items", "rows", "results", "tasks"
_SPACE = re.compile(r"[\s\ufeff]*")
_FAULTS = (ValueError, ArithmeticError, RecursionError)


def json_table(file: File) -> Table:
    first = file.first_line
    if first.startswith("[") and not _PAIR.match(first):
        kind, records = "json", _Scanner(file).array()
    elif first.startswith("{") and _is_indented(file):
        kind, records = "json", _unwrapped(_Scanner(file).values())
    else:
        kind, records = "jsonl", _unwrapped(_lines(file))
    return _table(file.name, records, file.reading(kind))


def json_folder_table(name: str, paths: Sequence[Path], options: ReadOptions) -> Table:
    """An object in each file, as Annif keeps full texts."""

    def records() -> Iterator[Record]:
        for number, path in enumerate(paths, 1):
            values = [value for _, value in _Scanner(File(str(path), options)).values()]
            if len(values) != 1 or not isinstance(values[0], dict):
                raise DataError(f"{path} is not one document. To read it, name the file itself.")
            has_id = known_columns("id", list(values[0]))
            yield number, values[0] if has_id else {"id": path.stem} | values[0]

    return _table(name, records(), {"format": "json"}, list(map(str, paths)))


def _table(
    name: str, records: Iterator[Record], reading: dict[str, Any], places: Sequence[str] = ()
) -> Table:
    questions: list[str] = []
    table = Table(
        name=name,
        header=[],
        batches=iter(()),
        reading=reading,
        is_grid=False,
        places=places,
        suggested={"label": questions},
    )
    table.batches = _batches(table, flat_records(records, name, questions))
    return table


def _is_indented(file: File) -> bool:
    """Whether the first object is spread over lines."""
    lines = [line for line in file.first_lines if line.strip()]
    return len(lines) > 1 and not lines[0].rstrip().endswith("}") and lines[1][0] != "{"


def _unwrapped(records: Iterator[Record]) -> Iterator[Record]:
    """The records inside a file's only object: under a key, or by column as pandas saves them."""
    first = list(itertools.islice(records, 2))
    if len(first) == 1 and isinstance(whole := first[0][1], dict) and whole:
        lists = [whole[key] for key in _WRAPPERS if isinstance(whole.get(key), list)]
        index = next(iter(whole.values()))
        if all(isinstance(c, dict) and c.keys() == index.keys() for c in whole.values()):
            if index and all(map(str.isdigit, index)):
                first = [(first[0][0], {key: whole[key][i] for key in whole}) for i in index]
        elif len(lists) == 1 and "text" not in whole and all(type(r) is dict for r in lists[0]):
            first = [(first[0][0], record) for record in lists[0]]
    yield from itertools.chain(first, records)


def _batches(table: Table, records: Iterable[Record]) -> Iterator[Batch]:
    """Each record's values by column. The header grows as keys appear."""
    columns: dict[str, None] = {}
    absent = Absent()
    for some in batched(records, _size):
        known = len(columns)
        objects = [{"text": record} if isinstance(record, str) else record for _, record in some]
        for (line, _), record in zip(some, objects, strict=True):
            if not isinstance(record, dict):
                raise DataError(f'{table.at(line)}: expected an object, such as {{"text": "…"}}.')
            columns.update(dict.fromkeys(record))
        table.header += map(cell_name, list(columns)[known:])
        limits.check_fits(8 * len(columns) * some[-1][0], f"{table.name}: {len(columns):,} keys")
        rows = [[record.get(key, absent) for key in columns] for record in objects]
        yield Batch([line for line, _ in some], rows)


def _size(record: Record) -> int:
    values = record[1].values() if isinstance(record[1], dict) else [record[1]]
    return sum(len(value) for value in values if isinstance(value, str))


def _lines(file: File) -> Iterator[Record]:
    for number, line in file.lines():
        if line.strip():
            try:
                record = _DECODER.decode(line)
            except _FAULTS as error:
                raise _fault(file.at(number), error) from None
            _check_depth(line, file, number)
            yield number, record


class _Scanner:
    def __init__(self, file: File) -> None:
        self.file, self.blocks = file, file.blocks()
        self.text, self.position, self.line = "", 0, 1

    def values(self) -> Iterator[Record]:
        while self._peek():
            yield self._record()

    def array(self) -> Iterator[Record]:
        self._expect("[")
        if self._peek() == "]":
            self._expect("]")
        else:
            yield self._record()
            while self._expect(",]") == ",":
                yield self._record()
        if self._peek():
            raise DataError(f"{self.file.at(self.line)}: bad JSON: text follows the array.")

    def _record(self) -> Record:
        self._peek()
        while True:
            try:
                record, end = _DECODER.raw_decode(self.text, self.position)
            except json.JSONDecodeError as error:
                # The record may only be cut off by the end of what has been read.
                lines = self.text.count("\n", self.position, error.pos)
                is_open = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16
                if not (is_open and self._read_more()):
                    raise _fault(self.file.at(self.line + lines), error) from None
            except _FAULTS as error:
                raise _fault(self.file.at(self.line), error) from None
            else:
                line = self.line
                _check_depth(self.text[self.position : end], self.file, line)
                self._advance(end)
                return line, record

    def _expect(self, marks: str) -> str:
        mark = self._peek()
        if not mark or mark not in marks:
            raise DataError(f"{self.file.at(self.line)}: bad JSON: expected {' or '.join(marks)}")
        self.position += 1
        return mark

    def _peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self.text, self.position):
                self._advance(space.end())
            if self.position < len(self.text) or not self._read_more():
                return self.text[self.position : self.position + 1]

    def _advance(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def _read_more(self) -> bool:
        """Double what is unread, so that a long record is parsed only a few times."""
        parts, added = [self.text[self.position :]], 0
        if len(parts[0]) > limits.MAX_RECORD:
            raise limits.too_long(self.file.at(self.line))
        for block in self.blocks:
            parts.append(block)
            added += len(block)
            if added > len(parts[0]):
                break
        self.text, self.position = "".join(parts), 0
        return added > 0


def _check_depth(text: str, file: File, line: int) -> None:
    if text.count("[") + text.count("{") > limits.MAX_DEPTH:
        brackets = re.findall(r"[\[\]{}]", _STRING.sub("", text))
        depths = itertools.accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
        if max(depths, default=0) > limits.MAX_DEPTH:
            raise _fault(file.at(line), RecursionError())


def _fault(where: str, error: Exception) -> DataError:
    if isinstance(error, RecursionError):
        return DataError(f"{where}: JSON is nested past the limit of {limits.MAX_DEPTH} levels.")
    cause = error.msg if isinstance(error, json.JSONDecodeError) else "a number is too large"
    return DataError(f"{where}: bad JSON: {cause.removesuffix(' at').removesuffix(' starting')}.")
