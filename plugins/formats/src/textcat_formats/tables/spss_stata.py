"""Files of SPSS and Stata, with their variable labels, value labels and missing values."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from textcat_core import ConfigError, DataError, TableOrigin
from textcat_formats import limits
from textcat_formats.cells import ValueLabel, cell_name, is_number
from textcat_formats.input_file import File
from textcat_formats.tables.table import Table, in_batches

_SPSS = re.compile(rb"\$FL[23]@\(#\)")
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0")


def import_readstat() -> Any:
    try:
        import pyreadstat
    except ImportError:
        message = "Files of SPSS and Stata need the `spss` extra: pip install pyreadstat."
        raise ConfigError(message) from None
    return pyreadstat


def is_spss_or_stata(file: File) -> bool:
    return bool(_SPSS.match(file.head) or _STATA.match(file.head))


def spss_or_stata_table(file: File) -> Table:
    kind, readstat = "sav" if _SPSS.match(file.head) else "dta", import_readstat()
    read, data = getattr(readstat, f"read_{kind}"), b"".join(file.chunks())
    options = {"output_format": "dict", "user_missing": True}
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, **options)
        size = 8 * (about.number_rows or 0) * about.number_columns
        limits.check_expansion(len(data), size, file.name)
        values, about = read(io.BytesIO(data), **options)
    except (readstat.ReadstatError, readstat.PyreadstatError, UnicodeError) as error:
        raise DataError(f"{file.name} cannot be read as a .{kind} file ({error}).") from None
    header, missing, columns = list(map(cell_name, about.column_names)), {}, []
    for at, name in enumerate(about.column_names):
        labels = about.variable_value_labels.get(name, {})
        wording = {code: _value_label(label, code) for code, label in labels.items() if label}
        ranges = about.missing_ranges.get(name, ())
        letters = about.missing_user_values.get(name, ())  # Stata's .a to .z
        cells = [None if value != value else value for value in list(values[name])]
        absent = (v for v in dict.fromkeys(cells) if v in letters or _is_in(v, ranges))
        missing[at] = [cell_name(wording.get(value, value)) for value in absent]
        columns.append([wording.get(value, value) for value in cells] if wording else cells)
    rows = enumerate(map(list, zip(*columns, strict=True)), 1)
    return Table(
        name=file.name,
        header=header,
        batches=in_batches(rows),
        reading={"format": kind},
        unit="row",
        subheader={at: cell_name(label) for at, label in enumerate(about.column_labels) if label},
        missing=missing,
        origin=TableOrigin(path=file.path),
    )


def _value_label(label: str, code: object) -> ValueLabel:
    cell = ValueLabel(label)
    cell.code = cell_name(code)
    return cell


def _is_in(value: Any, ranges: Sequence[Mapping[str, Any]]) -> bool:
    alike = (r for r in ranges if value is not None and is_number(value) == is_number(r["lo"]))
    return any(each["lo"] <= value <= each["hi"] for each in alike)
