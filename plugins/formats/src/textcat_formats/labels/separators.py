"""Guessing the separator between the labels in a cell."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from textcat_core import DataError
from textcat_formats.cells import URI, quoted
from textcat_formats.tables.table import Table

NONE = "none"
SPELLED = {"\\t": "\t", "\\n": "\n", "tab": "\t", "space": " "}

_NAMES = {" ": "space", "\t": "tab", "\\": "'\\'"}
_SURE = ";", "|", "\n"
_UNUSUAL = "\t", "；", "，", "、", "،", "::", ":", "/", "\\", "+", "&", "•", "·", "~", "^", " "
_INNER_HASH = re.compile(r"\S#\w")
_CODE = re.compile(r"(?=\D*\d)\S+")


def split(text: str, mark: str) -> list[str]:
    if mark == " ":
        return text.split()
    # The last # of C# and of C##Java belongs to the label.
    parts = re.split("#(?=[^#])", text) if mark == "#" else text.split(mark)
    return [part for part in map(str.strip, parts) if part]


def guess_separator(
    table: Table, lines: Mapping[str, int], hint: str | None, one_per_row: bool
) -> str | None:
    """The separator, or None if no cell has one. `lines` maps each cell to its first line."""
    if hint == NONE or (hint and any(hint in text for text in lines)):
        return hint
    words = (word for text in lines for word in text.split())
    if all(URI.fullmatch(w) and w[-1] not in ",;|" for w in words) and " " in "".join(lines):
        return " "
    holding = {mark: [text for text in lines if mark in text] for mark in (*_SURE, ",")}
    holding["#"] = [text for text in lines if _INNER_HASH.search(text) and not URI.search(text)]
    marks = [mark for mark in _SURE if holding[mark]]
    # Lists of keywords with commas between them have a stray semicolon here and there.
    if marks and len(holding[","]) > 3 * max(len(holding[mark]) for mark in marks):
        pieces = {piece for text in lines for piece in split(text, marks[0])}
        if len(marks) > 1 or _parts_recur(",", [p for p in pieces if "," in p], pieces):
            marks.insert(0, ",")
    if len(marks) == 1 and not one_per_row:
        return marks[0]
    marks = marks or [mark for mark in "#," if holding[mark]]
    if not marks:
        return None if one_per_row else _unusual_separator(table, lines)
    if len(marks) == 1 or marks == ["#", ","]:
        for mark in marks:
            if _parts_are_labels(mark, holding[mark], lines):
                return mark
        if hint or one_per_row:
            return NONE
    commonest = max(marks, key=lambda mark: len(holding[mark]))
    offered = dict.fromkeys([*marks, *(mark for mark in "," if holding[mark])])
    raise DataError(_question(table, lines, holding[commonest], offered))


def _unusual_separator(table: Table, lines: Mapping[str, int]) -> str | None:
    """A rarer mark, such as a slash. It counts only if each part is also a whole cell."""
    for mark in _UNUSUAL:
        holding = [text for text in lines if mark in text and len(split(text, mark)) > 1]
        joined = [text for text in holding if all(part in lines for part in split(text, mark))]
        if not holding:
            continue
        if len(joined) == len(holding) > 1 or (mark == " " and _are_codes(holding, lines)):
            return mark
        if len(joined) > 1 and 2 * len(joined) >= len(holding):
            raise DataError(_question(table, lines, joined, [mark]))
        if 3 * len(joined) >= len(holding):
            warnings.warn(f"{_question(table, lines, joined, [mark])} It is kept.", stacklevel=2)
    return None


def _are_codes(holding: list[str], cells: Collection[str]) -> bool:
    """Whether spaces separate codes: some part is also a whole cell, unlike in 0111-3 01."""
    parts = {part for text in holding for part in text.split()}
    return all(map(_CODE.fullmatch, parts)) and not parts.isdisjoint(cells)


def _parts_are_labels(mark: str, holding: list[str], cells: Collection[str]) -> bool:
    """Whether `mark` separates labels: no space follows it, or the parts are codes or recur."""
    if mark != "#" and not any(f"{mark} " in cell for cell in holding):
        return True
    if all(_CODE.fullmatch(part) for cell in holding for part in split(cell, mark)):
        return True
    return _parts_recur(mark, holding, cells)


def _parts_recur(mark: str, holding: list[str], cells: Iterable[str]) -> bool:
    """Whether at least half of the parts also occur in another cell."""
    counts = Counter(part for cell in cells for part in set(split(cell, mark)))
    recurring = [counts[part] > 1 for cell in holding for part in set(split(cell, mark))]
    return sum(recurring) >= len(recurring) / 2


def _question(
    table: Table, lines: Mapping[str, int], cells: list[str], marks: Iterable[str]
) -> str:
    example = min(cells, key=lines.__getitem__)
    flags = " or ".join(f"--label-sep {_NAMES.get(mark, repr(mark))}" for mark in marks)
    return (
        f"{table.at(lines[example])}: is {quoted([example])} one label or several? "
        f"Pass {flags} to split such cells, or --label-sep none to keep them whole."
    )
