"""Predictions as JSON Lines and CSV."""

import codecs
import csv
import io
import json
import re
from dataclasses import dataclass
from typing import Any, BinaryIO

from textcat_core import PredictedBatches
from textcat_formats.cells import cell_text
from textcat_formats.output import tabulate

_FORMULA = re.compile(r"(?![-+]\d[\d.,]*$)\s*[-+=@]")


@dataclass(kw_only=True)
class JsonLinesWriter:
    def write(self, result: PredictedBatches, file: BinaryIO) -> None:
        for _, records in result.batches:
            lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
            # Some readers end a line at these too.
            _emit(re.sub("[\x85\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", lines), file)


@dataclass(kw_only=True)
class CsvWriter:
    def write(self, result: PredictedBatches, file: BinaryIO) -> None:
        output = tabulate(result)
        file.write(codecs.BOM_UTF8)  # without it, Excel assumes the local code page
        _emit(_csv([output.header], output.delimiter), file)
        for rows in output.batches:
            _emit(_csv(rows, output.delimiter), file)


def _emit(text: str, file: BinaryIO) -> None:
    file.write(text.encode("utf-8", "replace"))
    file.flush()


def _csv(rows: list[list[Any]], delimiter: str) -> str:
    text = io.StringIO()
    cells = ([_csv_cell(value, delimiter) for value in row] for row in rows)
    csv.writer(text, delimiter=delimiter).writerows(cells)
    return text.getvalue()


def _csv_cell(value: Any, delimiter: str) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    text = cell_text(value)
    # Where Excel separates with semicolons, it reads 0.934 as 934.
    return text.replace(".", ",") if isinstance(value, float) and delimiter == ";" else text
