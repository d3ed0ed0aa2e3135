"""Labels inside a cell's structure: a list, an object, or a vector of 0 and 1."""

import ast
import json
import re
import warnings
from collections.abc import Collection
from typing import Any

from textcat_core import DataError
from textcat_formats.cells import QUOTED, JsonFloat, as_flag, cell_name, is_number, quoted

_ITEM = rf"(?:{QUOTED}|\d[\d./-]*(?![\d./-]))"
# JSON, Python and numpy lists. `literal_eval` would join numpy's ['a' 'b'] and round 06.10.
_LIST = re.compile(rf"""(?:\[|[({{](?=["']))\s*(?:{_ITEM}[\s,]*)*[\])}}]""")
_OBJECT = re.compile(rf"(?:\[\s*)?\{{\s*(?:(?:{QUOTED}|\d+)\s*:|\}})")
_ARRAY = re.compile(r"(?:array|tensor)\((\[.*\])(?:,\s*dtype=[^()\[\]]*)?\)", re.DOTALL)
_SCALAR = re.compile(rf"np\.(?:str_|u?int\d\d?|float\d\d)\(({QUOTED}|[\d.]+)\)")
_TAGS = re.compile("(?:<[^<>]+>){2,}")
"""As Stack Exchange lists them."""
_SCORE = re.compile(r"0\.\d+|\d(?:\.\d+)?[eE]-\d{1,3}")
_BIT = re.compile(r"(?P<yes>\+?1(?:\.0*)?|true)|0(?:\.0*)?|-1(?:\.0*)?|false", re.IGNORECASE)

_HOLDERS = "choices", "labels", "cats", "tags", "subjects", "accept"
_NAMES = "uri", "code", "label", "name", "id", "term", "tag", "value", "title", "text"
_VERDICTS = "answer", "value", "selected", "present", "score"


def structure_of(text: str) -> list[Any] | dict[Any, Any] | None:
    """The list or object that a cell spells, if it does."""
    if text.startswith("<") and _TAGS.fullmatch(text):
        return re.findall("<[^<>]+>", text)
    if not text.endswith((")", "]", "}")):
        return None if not _OBJECT.match(text) else _parse_object(text)
    if array := _ARRAY.fullmatch(text):
        text = array[1]
    if text.startswith('c("'):  # R's vector
        text = text[1:]
    if text.startswith("[np."):
        text = _SCALAR.sub(r"\1", text)
    if _LIST.fullmatch(text):
        return [_unquote(item) for item in re.findall(_ITEM, text)]
    return _parse_object(text) if _OBJECT.match(text) else None


def _parse_object(text: str) -> Any:
    try:
        return json.loads(text, parse_float=JsonFloat, strict=False)
    except (ValueError, ArithmeticError, RecursionError):
        if isinstance(value := _literal(text), list | dict):
            return value
    raise DataError(f"{quoted([text])} is neither JSON nor a Python value. Is it cut short?")


def _literal(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def _unquote(item: str) -> str:
    if item[0] not in "'\"":
        return item
    if "\\" not in item:
        return item[1:-1]
    try:
        return json.loads(item)
    except ValueError:
        return _literal(item) or item[1:-1]


def labels_in(value: Any, declared: dict[str, None], depth: int = 0) -> list[Any]:
    """The values that name labels. The keys of an object of scores are added to `declared`."""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return value
    if depth > 4 or (isinstance(value, list) and any(isinstance(item, list) for item in value)):
        raise not_a_label(value)
    if isinstance(value, list):
        return [label for item in value for label in labels_in(item, declared, depth + 1)]
    if not isinstance(value, dict):
        return [value]
    if "start" in value or "start_offset" in value:  # a span of the text
        raise not_a_label(value)
    if isinstance(paths := value.get("taxonomy"), list):
        return [" > ".join(map(cell_name, p)) if isinstance(p, list) else p for p in paths]
    fields = {cell_name(key).lower(): item for key, item in value.items()}
    for key in _HOLDERS:
        if isinstance(fields.get(key), list | dict):
            return labels_in(fields[key], declared, depth + 1)
    flags = {cell_name(key): _as_score(item) for key, item in value.items()}
    is_named = "label" in fields or (fields and fields.keys() <= {*_NAMES, "score"})
    if None not in flags.values() and not is_named:
        declared.update(dict.fromkeys(flags))
        return [label for label, is_set in flags.items() if is_set]
    for key in _NAMES:
        if fields.get(key) not in (None, ""):
            verdicts = [fields[k] for k in _VERDICTS if k != key and fields.get(k) is not None]
            is_refused = any(v == "reject" or _as_score(v) is False for v in verdicts)
            return [] if is_refused else labels_in(fields[key], declared, depth + 1)
    raise not_a_label(value)


def _as_score(value: Any) -> bool | None:
    if is_number(value):
        return value >= 0.5 if 0 <= value <= 1 else None
    return False if value is None else as_flag(cell_name(value))


def not_a_label(value: Any) -> DataError:
    shown = quoted([cell_name(value)])
    return DataError(f"a label must be a string or a number, not {shown}. Is the column right?")


def bits_of(value: Any) -> list[bool] | None:
    """A list of nothing but 0 and 1, as a value or spelt in a cell. In brackets, scores too."""
    is_bracketed = isinstance(value, str) and value.endswith(("]", ")"))
    if isinstance(value, str):
        items = structure_of(value) if value.startswith(("array", "tensor", "[np.")) else None
        value = items or re.split(r"[\s,;|]+", value.strip("[](){} \n"))
    if not isinstance(value, list):
        return None
    bits = []
    for item in value:
        if match := _BIT.fullmatch(name := cell_name(item)):
            bits.append(bool(match["yes"]))
        elif (is_bracketed or is_number(item)) and len(value) > 1 and _SCORE.fullmatch(name):
            bits.append(float(name) >= 0.5)
        else:
            return None
    return bits


def vector_size(cells: Collection[Any], *, expected: bool = False) -> int:
    """The length of the vectors that a column's filled cells are, or 0 if they name labels.

    Labels that happen to be called 0 and 1 are never repeated in a cell.
    """
    vectors = []
    for cell in cells:
        if (bits := bits_of(cell)) is None:
            return 0
        vectors.append(bits)
    size = max(map(len, vectors), default=0)
    # 1,0 is a number with a decimal comma.
    if size < 2 or all(isinstance(cell, str) and cell in ("0,0", "1,0") for cell in cells):
        return 0
    is_repeating = any(len(set(bits)) < len(bits) for bits in vectors)
    is_uniform = all(len(bits) == size for bits in vectors)
    varies = len(set(map(tuple, vectors))) > 1
    return size if is_repeating or (is_uniform and (varies or expected)) else 0
