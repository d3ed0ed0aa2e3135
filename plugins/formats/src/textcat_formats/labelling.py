"""The one way to read labels from cells: lists, separated names, or 0/1 columns."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from textcat_core import DataError, ReadOptions
from textcat_formats.cells import cell_name, is_blank, is_date, is_number, quoted
from textcat_formats.table import Row, Table

SAMPLE_ROWS = 1000
"""Enough to tell a 0/1 column by; every row is checked afterwards."""

_YES = {"1", "1.0", "1,0", "true", "x", "yes", "sim", "ano", "verdadeiro", "pravda"}
_NO = {"0", "0.0", "0,0", "false", "no", "não", "nao", "ne", "falso", "nepravda"}
_NONE = "none"
_SPELLED = {"\\t": "\t", "\\n": "\n", "tab": "\t", "space": " "}

_ITEM = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\d[\d./-]*+)"""
# JSON, Python and numpy lists. `literal_eval` would join numpy's ['a' 'b'] and round 06.10.
_LIST = re.compile(rf"""(?:\[|[({{](?=["']))\s*+(?:{_ITEM}[\s,]*+)*+[\])}}]""")


def as_flag(text: str) -> bool | None:
    """Whether a cell says yes or no; None if it says something else."""
    text = text.lower()
    return text in _YES if text in _YES or text in _NO else None


def flag_share(values: Iterable[Any]) -> float:
    """The share of the filled cells that say yes or no."""
    texts = [text for value in values if (text := cell_name(value))]
    return sum(as_flag(text) is not None for text in texts) / max(1, len(texts))


class LabelCells:
    """Reads each row's labels, in the one style that the whole of the columns shows."""

    def __init__(
        self,
        table: Table,
        columns: Sequence[int],
        rows: Sequence[Row],
        options: ReadOptions,
        *,
        one_per_row: bool = False,
    ) -> None:
        self.table, self.columns = table, columns
        self.numeric: set[str] = set()
        """Labels that were numbers in the file."""
        sample = (cells[i] for _, cells in rows[:SAMPLE_ROWS] for i in columns)
        self.are_flags = len(columns) > 1 and flag_share(sample) >= 0.8
        named = [] if self.are_flags else columns
        self._floats = {i for i in named if are_floats(cells[i] for _, cells in rows)}
        values = ((line, cells[i]) for line, cells in reversed(rows) for i in named)
        texts = {cell_name(value): line for line, value in values if isinstance(value, str)}
        texts = {text: line for text, line in texts.items() if text and not _LIST.fullmatch(text)}
        # [a, b] is a list only where every cell looks so: [red] alone is a label.
        self._bracketed = all(t[0] + t[-1] == "[]" for t in texts) and any("," in t for t in texts)
        self.separator: str | None = None
        if options.label_sep is not None:
            self.separator = _SPELLED.get(options.label_sep, options.label_sep) or _NONE
        elif self._bracketed:
            self.separator = ","
        elif not self.are_flags:
            hint = options.hints.get("label_sep")
            self.separator = _guess_separator(table, texts, hint, one_per_row)

    def declared(self) -> list[str]:
        return [self.table.header[i] for i in self.columns] if self.are_flags else []

    def of(self, row: Row) -> list[str]:
        line, cells = row
        if self.are_flags:
            return [self.table.header[i] for i in self.columns if self._is_set(row, i)]
        values = (_as_number(cells[i]) if i in self._floats else cells[i] for i in self.columns)
        return [name for value in values for name in self._split(value, line) if name]

    def _is_set(self, row: Row, column: int) -> bool:
        if row[1][column] in ("0", 0, ""):  # nearly every cell
            return False
        text = cell_name(row[1][column])
        if text and as_flag(text) is None:
            raise DataError(
                f"{self.table.at(row[0])}: {quoted([text])} in the 0/1 column "
                f"{self.table.header[column]!r}. Mend it, or pick the columns with --label-column."
            )
        return bool(as_flag(text))

    def _split(self, value: Any, line: int) -> list[str]:
        if isinstance(value, list):
            return [self._name(item, line) for item in value]
        text = self._name(value, line)
        if not isinstance(value, str):
            return [text]
        if _LIST.fullmatch(text):
            return [cell_name(_unquote(item)) for item in re.findall(_ITEM, text)]
        if self._bracketed:
            text = text[1:-1]
        if self.separator is None or self.separator == _NONE:
            return [text]
        return [part.strip() for part in text.split(self.separator)]

    def _name(self, value: Any, line: int) -> str:
        name = label_name(value, self.table, line)
        if is_number(value) and not is_blank(value):
            self.numeric.add(name)
        return name


def label_name(value: Any, table: Table, line: int) -> str:
    if is_date(value):
        raise DataError(
            f"{table.at(line)}: the label is a date or time, {value}; the spreadsheet has changed "
            "what was typed. Format the column as text and enter it again."
        )
    if isinstance(value, list | dict):
        raise DataError(
            f"{table.at(line)}: a label must be a string or a number, not "
            f"{quoted([cell_name(value)])}. Is --label-column right?"
        )
    return cell_name(value)


def are_floats(values: Iterable[Any]) -> bool:
    """pandas writes a column of whole numbers as 111301.0 throughout, once a cell is empty."""
    return all(re.fullmatch(r"([1-9]\d{0,14}\.0|0\.0)?", cell_name(value)) for value in values)


def _as_number(value: Any) -> float | None:
    return None if is_blank(value) else float(cell_name(value))


def _unquote(item: str) -> str:
    if item[0] not in "'\"":
        return item
    if "\\" in item:
        for parse in json.loads, ast.literal_eval:
            try:
                return parse(item)
            except (ValueError, SyntaxError):
                continue
    return item[1:-1]


def _guess_separator(
    table: Table, lines: dict[str, int], hint: str | None, one_per_row: bool
) -> str | None:
    """`lines` has each distinct cell with its first line."""
    holding = {mark: [text for text in lines if mark in text] for mark in (";", "|", "\n", ",")}
    if hint == _NONE or (hint and any(hint in text for text in lines)):
        return hint
    marks = [mark for mark in (";", "|", "\n") if holding[mark]]
    if len(marks) == 1 and not one_per_row:
        return marks[0]
    marks = marks or [mark for mark in "," if holding[mark]]
    if not marks:
        return None
    if len(marks) == 1:
        if _parts_are_labels(marks[0], holding[marks[0]], lines):
            return marks[0]
        if hint or one_per_row:
            return _NONE
    example = min(holding[marks[-1]], key=lines.__getitem__)
    flags = " or ".join(f"--label-sep {mark!r}" for mark in marks)
    raise DataError(
        f"{table.at(lines[example])}: is {quoted([example])} one label or several? "
        f"Pass {flags} to split such cells, or --label-sep none to keep them whole."
    )


def _parts_are_labels(mark: str, holding: list[str], cells: Iterable[str]) -> bool:
    """Prose puts a space after a comma; and a label turns up in other company too."""
    parts = {cell: {part.strip() for part in cell.split(mark)} - {""} for cell in cells}
    if not any(f"{mark} " in cell for cell in holding):
        return True
    if all(re.fullmatch(r"\S*\d\S*", part) for cell in holding for part in parts[cell]):
        return True
    counts = Counter(part for each in parts.values() for part in each)
    recurring = [counts[part] > 1 for cell in holding for part in parts[cell]]
    return sum(recurring) >= len(recurring) / 2
