"""Predictions and tables as JSON Lines and CSV."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, BinaryIO

from textcat_core import FormattedNumber, OutputTable, PredictedBatches
from textcat_formats.cells import as_json
from textcat_formats.writing.output_table import Rows, as_text, distinct_header, top_rows
from textcat_formats.writing.predictions import as_table

_SIGNS = "=＝+-@"
_SIGNED = re.compile(rf"\0\s*[{re.escape(_SIGNS)}]")
_RUNS = re.compile(
    r"""^[\s\0]*[=＝]
    | [^\W\d][\d.]{0,9}\( | [A-Z]{2}\s+\( | [^\W\d]\s+\([^()"]*["(]                    # a call
    | \|[^|!]*! | [\w'\]]![$'A-Za-z]                            # DDE, or another sheet or file
    | [-+*/^&@(=<>]\s*\$?[A-Za-z]{1,3}\$?\d+\s*(?:$|[-+*/^&),;:=<>])                   # a cell
    | ^[-+@(\s]+[\d.,]+\s*[+*^&=<>]\s*[\d("] | "\s*&          # arithmetic, but no phone number
    """,
    re.VERBOSE,
)
"""What makes a formula of a text that starts with a sign. `-5 kg` and `@shop` have none of it."""
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")
"""What JSON leaves raw, though a terminal obeys it or a reader ends a line at it."""


@dataclass(kw_only=True)
class JsonLinesWriter:
    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        encode = json.JSONEncoder(ensure_ascii=False, default=as_json).encode
        for records in _records(result):
            lines = "".join(encode(record) + "\n" for record in records)
            _emit(_UNSAFE.sub(lambda m: f"\\u{ord(m[0]):04x}", lines), file)


@dataclass(kw_only=True)
class CsvWriter:
    """Works a column at a time: the `csv` module, which goes by characters, takes far longer."""

    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        table = as_table(result)
        file.write(codecs.BOM_UTF8)  # without it, Excel assumes the local code page
        for row in top_rows(table)[0]:
            _emit(_csv([row], table) if row else "\r\n", file)
        for rows in filter(None, table.batches):
            _emit(_csv(rows, table), file)


def _records(result: PredictedBatches | OutputTable) -> Iterator[list[dict[str, Any]]]:
    if not isinstance(result, OutputTable):
        return (records for _, records in result.batches)
    keys = distinct_header(result)
    return ([dict(zip(keys, row, strict=True)) for row in rows] for rows in result.batches)


def _emit(text: str, file: BinaryIO) -> None:
    file.write(text.encode("utf-8", "replace"))
    file.flush()


def _csv(rows: Rows, table: OutputTable) -> str:
    columns = [_fields(column, table) for column in zip(*rows, strict=True)]
    lines = map(table.delimiter.join, zip(*columns, strict=True))
    return "\r\n".join([line or '""' for line in lines] + [""])


def _fields(cells: Sequence[Any], table: OutputTable) -> Sequence[str]:
    kinds, delimiter = set(map(type, cells)), table.delimiter
    if kinds == {tuple}:
        cells = list(map({labels: as_text(labels) for labels in set(cells)}.get, cells))
    elif kinds != {str}:
        cells = [_text(value, table) for value in cells]
    joined = "\0".join(["", *cells])
    if any(sign in joined for sign in _SIGNS) and _SIGNED.search(joined):
        cells = [f"'{t}" if _SIGNED.match(f"\0{t}") and _RUNS.search(t) else t for t in cells]
    if not any(special in joined for special in (delimiter, '"', "\n", "\r")):
        return cells
    return [
        '"' + t.replace('"', '""') + '"'
        if delimiter in t or '"' in t or "\n" in t or "\r" in t
        else t
        for t in cells
    ]


def _text(value: Any, table: OutputTable) -> str:
    text = as_text(value)
    if isinstance(value, FormattedNumber) or not isinstance(value, float | Decimal):
        return text
    if text and isinstance(value, float) and "sheet" not in table.reading and float(text) != value:
        text = str(value)  # only a spreadsheet hides the digits past the 15th
    # Where Excel separates with semicolons, 0.934 reads as 934.
    return text.replace(".", ",") if table.delimiter == ";" else text
