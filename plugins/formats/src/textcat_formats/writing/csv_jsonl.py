"""Predictions and tables as JSON Lines and CSV."""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, BinaryIO

from textcat_core import FormattedNumber, OutputTable, PredictedBatches
from textcat_formats.cells import as_json, cell_text
from textcat_formats.writing.output_table import as_table, distinct_header, header_of, join_labels

_FORMULA = re.compile(r"(?![-+]\d[\d.,]*%?$)\s*[-+=@]")
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")
"""What JSON leaves raw, though a terminal obeys it or a reader ends a line at it."""


@dataclass(kw_only=True)
class JsonLinesWriter:
    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        for records in _records(result):
            lines = "".join(
                json.dumps(record, ensure_ascii=False, default=as_json) + "\n" for record in records
            )
            _emit(_UNSAFE.sub(lambda m: f"\\u{ord(m[0]):04x}", lines), file)


@dataclass(kw_only=True)
class CsvWriter:
    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        table = as_table(result)
        file.write(codecs.BOM_UTF8)  # without it, Excel assumes the local code page
        _emit(_csv([header_of(table)], table.delimiter), file)
        for rows in table.batches:
            _emit(_csv(rows, table.delimiter), file)


def _records(result: PredictedBatches | OutputTable) -> Iterator[list[dict[str, Any]]]:
    if not isinstance(result, OutputTable):
        return (records for _, records in result.batches)
    keys = distinct_header(result)
    return ([dict(zip(keys, row, strict=True)) for row in rows] for rows in result.batches)


def _emit(text: str, file: BinaryIO) -> None:
    file.write(text.encode("utf-8", "replace"))
    file.flush()


def _csv(rows: Sequence[Sequence[Any]], delimiter: str) -> str:
    text = io.StringIO()
    cells = ([_csv_cell(value, delimiter) for value in row] for row in rows)
    csv.writer(text, delimiter=delimiter).writerows(cells)
    return text.getvalue()


def _csv_cell(value: Any, delimiter: str) -> str:
    if isinstance(value, tuple):
        value = join_labels(value)
    if isinstance(value, str | FormattedNumber):
        return f"'{value!s}" if _FORMULA.match(str(value)) else str(value)
    text = cell_text(value)
    if isinstance(value, float | Decimal) and delimiter == ";":
        return text.replace(".", ",")  # where Excel separates with semicolons, 0.934 reads as 934
    return text
