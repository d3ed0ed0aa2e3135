"""Predictions and tables as an SPSS file."""

import datetime
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from textcat_core import ConfigError, DataError, OutputTable, PredictedBatches
from textcat_core.temporary import temporary_folder
from textcat_formats.writing.output_table import (
    as_text,
    free_name,
    header_of,
    is_exact,
    with_long_texts_continued,
)
from textcat_formats.writing.predictions import as_table

_MAX_STRING, _MAX_NAME = 32_767, 64  # bytes
_RESERVED = ["ALL", "AND", "BY", "EQ", "GE", "GT", "LE", "LT", "NE", "NOT", "OR", "TO", "WITH"]
_KEPT = {
    "column_labels": "column_names_to_labels",
    "variable_value_labels": "variable_value_labels",
    "missing_ranges": "missing_ranges",
    "variable_format": "original_variable_types",
    "variable_display_width": "variable_display_width",
    "variable_measure": "variable_measure",
    "file_label": "file_label",
    "note": "notes",
}
"""The arguments of pyreadstat's writer, with the names under which its reader gives them."""


@dataclass(kw_only=True)
class SavWriter:
    def __post_init__(self) -> None:
        try:  # their absence shows before the work
            import pandas, pyreadstat  # noqa: E401, F401, I001
        except ImportError:
            raise ConfigError(
                "SPSS needs the `spss` extra: pip install pyreadstat pandas."
            ) from None

    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        import pandas
        import pyreadstat

        table = with_long_texts_continued(as_table(result), _MAX_STRING, "utf-8")
        header, rows = header_of(table), [row for rows in table.batches for row in rows]
        columns: dict[str, Any] = {}
        about: dict[str, Any] = {"column_labels": {}}
        if table.origin and table.origin.path and table.reading.get("format") == "sav":
            # The cells hold the values' labels. The file itself has their codes.
            options: Any = {"user_missing": True, "disable_datetime_conversion": True}
            own, metadata = pyreadstat.read_sav(table.origin.path, **options)
            columns = dict(
                own.iloc[[line - 1 for line in table.origin.lines]].reset_index(drop=True)
            )
            about = {key: getattr(metadata, name) for key, name in _KEPT.items()}
        for at in range(len(columns), len(header)):
            name = _variable_name(header[at], list(columns))
            columns[name] = pandas.Series(*_typed([row[at] for row in rows]))
            about["column_labels"][name] = header[at]
        with temporary_folder() as scratch:
            try:
                frame, path = pandas.DataFrame(columns), scratch / "table.sav"
                pyreadstat.write_sav(frame, path, row_compress=True, **about)
            except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
                raise DataError(f"SPSS cannot hold this table ({error}). Write CSV.") from None
            with path.open("rb") as written:
                shutil.copyfileobj(written, file)
        file.flush()


def _variable_name(wanted: str, taken: list[str]) -> str:
    name = re.sub(r"[^\w.]+", "_", wanted).strip("_.")
    name = name if name[:1].isalpha() and name.upper() not in _RESERVED else f"v{name}"
    short = name.encode()[: _MAX_NAME - len("_99999")].decode(errors="ignore").rstrip("_.")
    return free_name(short, taken)


def _typed(values: Sequence[Any]) -> tuple[list[Any], None, type]:
    """The arguments of a Series: of numbers or dates if all the filled cells are, else of text."""
    cells = [None if value == "" else value for value in values]
    filled = [value for value in cells if value is not None]
    if filled and all(map(is_exact, filled)):
        return cells, None, float
    if set(map(type, filled)) in ({datetime.date}, {datetime.datetime}, {datetime.time}):
        return cells, None, object
    return [as_text(value).replace("\0", " ") for value in values], None, object  # NUL would end it
