"""The values in a table's cells, as text."""

import datetime
import json
import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from textcat_core import DataError, FormattedNumber, some
from textcat_core.unicode import normalized

QUOTED = r"""(?:'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")"""
URI = re.compile(r"<[a-z][a-z\d+.-]{0,20}:[^\s<>]+>|(?:https?://|urn:)[^\s<>]+")
_ERRORS = (
    "#N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR! Err:502 Err:504 "
    "#N/D #VALOR! #NOME? #NÚM! #NULO! #NV #WERT! #BEZUG! #ZAHL! "
    "#NENÍ_K_DISPOZICI #DĚLENÍ_NULOU! #HODNOTA! #ODKAZ! #NÁZEV? #ČÍSLO!"
)
ERRORS = frozenset(_ERRORS.split())
"""What a failed formula leaves in a sheet, and in a CSV file saved from it."""

NO_VALUES = frozenset(r"NA N/A n/a NaN nan NULL null <NA> \N . - -99".split())  # noqa: SIM905
"""What programs and people write in place of a value. Any of them may also be a real label."""

_WEIGHT = re.compile(r"(\d{1,20}([.,]\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_THOUSAND = re.compile(r"[1-9]\d{0,2},\d{3}")
_BLANK = re.compile(r"[\s\0\u200b]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_YES = {"1", "1.0", "1,0", "true", "x", "yes", "sim", "ano", "verdadeiro", "pravda", "checked"}
_NO = {"0", "0.0", "0,0", "false", "no", "não", "nao", "ne", "falso", "nepravda", "unchecked"}


class Absent(str):
    """The empty cell of a key that a JSON record lacks."""


class Unlabelled(str):
    """An empty cell of which the file says that nobody has filled it yet."""


class Uncalculated(str):
    """The empty cell of a formula whose value the workbook does not hold."""

    address = ""


class ValueLabel(str):
    """The wording that a file of SPSS or Stata gives to a code."""

    code = ""


class JsonFloat(Decimal):
    """A JSON number with its digits as written, so that the label 6.10 is not 6.1."""


def normalize(text: str) -> str:
    """Clean line ends, padding and Unicode form. Every text, label, id and name passes here."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "")  # the padding of fixed-width exports
    if text.isascii():
        return text
    text = text.replace("\xa0", " ").replace("\u200b", "")
    if len(text.encode("latin-1", "ignore")) == len(text):  # which has no combining marks
        return text
    # JSON can spell half an emoji, which no output could encode.
    return normalized(text if text.isprintable() else _SURROGATE.sub("\ufffd", text))


def cell_texts(values: list[Any]) -> list[str]:
    """`cell_text` of each value. Texts that are clean already are found so many at a time."""
    texts: list[str] = []
    for start in range(0, len(values), 1024):
        some = values[start : start + 1024]
        is_clean = {str} == set(map(type, some)) and normalize(text := "\n".join(some)) == text
        texts += some if is_clean else map(cell_text, some)
    return texts


def cell_names(values: list[Any]) -> list[str]:
    return list(map(str.strip, cell_texts(values)))


def cell_text(value: Any) -> str:
    """A value as its owner sees it: a spreadsheet's 111301.0 is 111301."""
    if isinstance(value, str):
        return normalize(str(value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, FormattedNumber):
        return normalize(value.shown)
    if isinstance(value, bytes):
        return normalize(value.decode("utf-8", "replace"))
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, Decimal):
        return str(value).removesuffix(".0")
    if isinstance(value, list | dict):
        return normalize(json.dumps(_with_text_keys(value), ensure_ascii=False, default=as_json))
    return str(value)


def _with_text_keys(value: Any) -> Any:
    """The value with strings as keys: a Python literal's keys can be tuples."""
    if isinstance(value, dict):
        return {str(key): _with_text_keys(item) for key, item in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list | tuple) else value


def as_json(value: Any) -> Any:
    """The `default` of `json.dumps`: a Decimal as a float, and anything else as text."""
    return float(value) if isinstance(value, Decimal) else cell_text(value)


def as_flag(text: str) -> bool | None:
    """Whether a cell says yes or no; None if it says something else."""
    text = text.lower()
    return text in _YES if text in _YES or text in _NO else None


def cell_name(value: Any) -> str:
    """A cell as a label, an id or a column name: its text without surrounding spaces."""
    return cell_text(value).strip()


class WeightColumn:
    """Reads a column of weights, whole or in parts. They may have decimal commas.

    1,250 could be a thousand, and is refused unless a cell such as 0,875 has shown that it is not.
    """

    _has_decimal_commas = False

    def read(self, values: Sequence[Any], places: Iterable[str]) -> list[float]:
        texts = list(map(cell_name, values))
        self._has_decimal_commas |= any("," in t and not _THOUSAND.fullmatch(t) for t in texts)
        return list(map(self._weight, values, texts, places))

    def _weight(self, value: Any, text: str, place: str) -> float:
        if is_number(value) and 0 <= float(value) < math.inf:
            return float(value)
        if _WEIGHT.fullmatch(text) and (self._has_decimal_commas or not _THOUSAND.fullmatch(text)):
            return float(text.replace(",", "."))
        raise DataError(
            f"{place}: the weight is {quoted([text])}; write a number, 0 or more, as 1.5."
        )


def without_punctuation(code: str) -> str:
    """Only its letters and digits: 47.21-1/02 gives 4721102."""
    return re.sub(r"[\W_]", "", code)


def is_blank(value: Any) -> bool:
    return bool(_BLANK.fullmatch(value)) if isinstance(value, str) else not cell_text(value)


def count_filled(cells: Iterable[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def filled_names(cells: Iterable[Any]) -> list[str]:
    return [name for cell in cells if (name := cell_name(cell))]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def is_date(value: Any) -> bool:
    return isinstance(value, datetime.date | datetime.time | datetime.timedelta)


def quoted(names: Iterable[str], most: int = 12) -> str:
    """The first few of many names or values, for a message."""
    return some((repr(name if len(name) <= 40 else name[:39] + "…") for name in names), most)
