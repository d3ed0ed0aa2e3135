"""JSON Lines, and a JSON array read one record at a time.

ijson is no substitute for the scanner: it refuses the NaN that Python writes for a missing value,
and names no line.
"""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from textcat_core import DataError
from textcat_formats import limits
from textcat_formats.cells import cell_name
from textcat_formats.decoding import File
from textcat_formats.documents import batched
from textcat_formats.exports import flat_records
from textcat_formats.table import Row, Table

# Decimal keeps the label 6.10 apart from 6.1.
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_SPACE = re.compile(r"[\s\ufeff]*")
_FAULTS = (ValueError, ArithmeticError, RecursionError)


class _Cells(dict[int, Any]):
    def __missing__(self, column: int) -> None:
        return None


def json_table(file: File) -> Table:
    is_array = file.first_line.startswith("[")
    header: list[str] = []
    questions: list[str] = []
    records = _ArrayScanner(file).records() if is_array else _lines(file)
    rows = _rows(file, flat_records(records, file.name, questions), header)
    # Reading a batch ahead lets the header show keys that the very first record lacks.
    ahead = batched(rows, lambda row: sum(len(v) for v in row[1].values() if isinstance(v, str)))
    return Table(
        name=file.name,
        header=header,
        rows=itertools.chain.from_iterable(ahead),
        reading=file.reading("json" if is_array else "jsonl"),
        is_grid=False,
        suggested={"label": questions},
    )


def _rows(file: File, records: Iterable[Row], header: list[str]) -> Iterator[Row]:
    """Each record's values by column; `header` grows as keys appear."""
    columns: dict[str, int] = {}
    for line, record in records:
        if isinstance(record, str):
            record = {"text": record}
        if not isinstance(record, dict):
            raise DataError(f'{file.at(line)}: expected an object, such as {{"text": "…"}}.')
        for key in record:
            if key not in columns:
                columns[key] = len(header)
                header.append(cell_name(key))
        yield line, _Cells({columns[key]: value for key, value in record.items()})


def _lines(file: File) -> Iterator[Row]:
    for number, line in file.lines():
        if line.strip():
            try:
                record = _DECODER.decode(line)
            except _FAULTS as error:
                raise _fault(file.at(number), error) from None
            _check_depth(line, file, number)
            yield number, record


class _ArrayScanner:
    def __init__(self, file: File) -> None:
        self.file, self.blocks = file, file.blocks()
        self.text, self.position, self.line = "", 0, 1

    def records(self) -> Iterator[Row]:
        self._expect("[")
        if self._peek() == "]":
            self._expect("]")
        else:
            yield self._record()
            while self._expect(",]") == ",":
                yield self._record()
        if self._peek():
            raise DataError(f"{self.file.at(self.line)}: bad JSON: text follows the array.")

    def _record(self) -> Row:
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
