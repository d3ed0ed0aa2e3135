"""A corpus's fields, from what a caller has: each value as the text that a cell would hold."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from textcat_core.errors import DataError

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def by_column(fields: Any) -> Mapping[Any, Any]:
    """Columns by name, from those, from a frame, or from a dict for each document."""
    if isinstance(fields, Mapping):
        return fields
    if (names := getattr(fields, "column_names", getattr(fields, "columns", None))) is not None:
        return {name: fields[name] for name in names}
    if isinstance(fields, list | tuple) and all(isinstance(row, Mapping) for row in fields):
        names = dict.fromkeys(name for row in fields for name in row)
        return {name: [row.get(name) for row in fields] for name in names}
    raise DataError("Give fields as a dict of columns, a frame, or a dict for each document.")


def field_values(values: list[Any]) -> list[str]:
    return values if {str}.issuperset(map(type, values)) else list(map(_written, values))


def _written(value: Any) -> str:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if not isinstance(value, float | np.floating):
        return str(value)
    if not np.isfinite(value):
        return ""
    text = str(int(value)) if value.is_integer() else str(value)
    # A number must not be mistaken for a thousand as some countries write it.
    return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text
