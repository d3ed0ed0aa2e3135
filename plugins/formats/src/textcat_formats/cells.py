"""The values in a table's cells, as text."""

import datetime
import json
import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from textcat_core import DataError
from textcat_formats.decoding import normalize

_WEIGHT = re.compile(r"(?![1-9]\d{0,2},\d{3}$)(\d{1,20}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_BLANK = re.compile(r"[\s\0\u200b]*+")


def cell_text(value: Any) -> str:
    """A value as its owner sees it: a spreadsheet's 111301.0 is 111301."""
    if isinstance(value, str):
        return normalize(value)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, Decimal):
        return str(value).removesuffix(".0")
    if isinstance(value, list | dict):
        return normalize(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def cell_name(value: Any) -> str:
    """A label, an id or a column's name: the spaces around it mean nothing."""
    return cell_text(value).strip()


def cell_weight(value: Any, where: str) -> float:
    """A decimal comma is read as one, but for 1,000, which may be a thousand."""
    text = cell_name(value)
    if is_number(value) and 0 <= float(value) < math.inf:
        return float(value)
    if _WEIGHT.fullmatch(text):
        return float(text.replace(",", "."))
    raise DataError(f"{where}: the weight is {quoted([text])}; write a number, 0 or more, as 1.5.")


def is_blank(value: Any) -> bool:
    return bool(_BLANK.fullmatch(value)) if isinstance(value, str) else not cell_text(value)


def count_filled(cells: Iterable[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def is_date(value: Any) -> bool:
    return isinstance(value, datetime.date | datetime.time | datetime.timedelta)


def quoted(names: Iterable[str], most: int = 12) -> str:
    """The first few of many names or values, for a message."""
    shown = [repr(name if len(name) <= 40 else name[:39] + "…") for name in names]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")
