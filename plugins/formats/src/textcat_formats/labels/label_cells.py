"""Labels from cells: lists, objects, separated names, or 0/1 columns."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from textcat_core import DataError, FormattedNumber, ReadOptions
from textcat_formats.cells import as_flag, cell_name, is_blank, is_date, is_number, quoted
from textcat_formats.labels import nested_values
from textcat_formats.labels.separators import NONE, SPELLED, guess_separator, split
from textcat_formats.tables.table import Row, Table

SAMPLE_ROWS = 1000
"""Enough to tell a 0/1 column by; every row is checked afterwards."""
POSITIONS = "positions in a vector"

_WHOLE = re.compile(r"(?:[1-9]\d{0,14}|0)\.0")
_WHOLE_AS_SHOWN = re.compile(r"(?:[1-9][\d,]*|0)(?:\.0+)?")


def flag_of(value: Any) -> bool | None:
    """Whether a cell says yes or no; None if it says something else."""
    return as_flag(cell_name(float(value) if isinstance(value, FormattedNumber) else value))


def flag_share(values: Iterable[Any]) -> float:
    """The share of the filled cells that say yes or no."""
    flags = [flag_of(value) for value in values if not is_blank(value)]
    return sum(flag is not None for flag in flags) / max(1, len(flags))


class LabelCells:
    """Reads each row's labels, in a style that is decided once from all the rows."""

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
        self._declared: dict[str, None] = {}
        self._known: dict[str, list[str]] = {}
        """The labels of each text met so far."""
        sample = (cells[i] for _, cells in rows[:SAMPLE_ROWS] for i in columns)
        self.are_flags = len(columns) > 1 and flag_share(sample) >= 0.8
        named = [] if self.are_flags else columns
        self._floats = {i for i in named if are_floats(cells[i] for _, cells in rows)}
        raw = {v: n for n, cells in reversed(rows) for i in named if isinstance(v := cells[i], str)}
        texts = {text: line for value, line in raw.items() if (text := cell_name(value))}
        self.vector_size = self._vector_size(rows, options) if len(named) == 1 else 0
        self._structures = {
            text: found
            for text, line in texts.items()
            if not self.vector_size and (found := self._structure(text, line)) is not None
        }
        plain = {text: line for text, line in texts.items() if text not in self._structures}
        # [a, b] is a list only where every cell looks so: [red] alone is a label.
        is_enclosed = all(text[0] + text[-1] in ("[]", "{}") for text in plain)
        self._bracketed = is_enclosed and any("," in text for text in plain)
        self.separator: str | None = None
        if options.label_sep is not None:
            self.separator = SPELLED.get(options.label_sep, options.label_sep) or NONE
        elif not (self.are_flags or self.vector_size or self._has_objects(rows)):
            hint = options.hints.get("label_sep")
            is_list = self._bracketed
            self.separator = "," if is_list else guess_separator(table, plain, hint, one_per_row)

    def declared(self) -> list[str]:
        """All the labels that the columns could give; of objects, those read so far."""
        if self.are_flags:
            return [self.table.header[i] for i in self.columns]
        return list(map(str, range(self.vector_size))) or list(self._declared)

    def of(self, row: Row) -> list[str]:
        line, cells = row
        if self.are_flags:
            filled = (i for i in self.columns if cells[i] not in ("0", 0, ""))  # few are
            return [self.table.header[i] for i in filled if cells[i] == "1" or self._is_set(row, i)]
        labels: list[str] = []
        for i in self.columns:
            value = _as_number(cells[i]) if i in self._floats else cells[i]
            if not isinstance(value, str):
                labels += self._read(value, line)
            elif (known := self._known.get(value)) is not None:
                labels += known
            else:
                labels += self._known.setdefault(value, self._read(value, line))
        return labels

    def is_blank(self, row: Row) -> bool:
        return all(is_blank(row[1][i]) for i in self.columns)

    def _vector_size(self, rows: Sequence[Row], options: ReadOptions) -> int:
        values = (cells[self.columns[0]] for _, cells in rows)
        filled = (cell for cell in values if cell != [] and cell != "[]" and not is_blank(cell))
        first = next(filled, None)
        is_whole = options.label_sep == NONE and isinstance(first, str) and first[0] != "["
        if is_whole or not nested_values.bits_of(first):
            return 0
        expected = options.hints.get("labels_from") == POSITIONS
        return nested_values.vector_size([first, *filled], expected=expected)

    def _has_objects(self, rows: Sequence[Row]) -> bool:
        """Whether any cell is an object. Plain cells are then one label each, and are not split."""
        values = (cells[i] for _, cells in rows[:SAMPLE_ROWS] for i in self.columns)
        return any(isinstance(value, dict) for value in (*self._structures.values(), *values))

    def _structure(self, text: str, line: int) -> Any:
        try:
            return nested_values.structure_of(text)
        except DataError as error:
            raise DataError(f"{self.table.at(line)}: {error}") from None

    def _is_set(self, row: Row, column: int) -> bool:
        value = row[1][column]
        if is_blank(value):
            return False
        if (flag := flag_of(value)) is None:
            raise DataError(
                f"{self.table.at(row[0])}: {quoted([cell_name(value)])} in the 0/1 column "
                f"{self.table.header[column]!r}. Mend it, or pick the columns with --label-column."
            )
        return flag

    def _read(self, value: Any, line: int) -> list[str]:
        if self.vector_size:
            return self._positions(value, line)
        if isinstance(value, str):
            text = cell_name(value)
            if (value := self._structures.get(text)) is None:
                text = text[1:-1] if self._bracketed else text
                if self.separator is None or self.separator == NONE:
                    return [text] if text else []
                return split(text, self.separator)
        try:
            items = nested_values.labels_in(value, self._declared)
        except DataError as error:
            raise DataError(f"{self.table.at(line)}: {error}") from None
        return [name for item in items if (name := self._name(item, line))]

    def _positions(self, value: Any, line: int) -> list[str]:
        bits = nested_values.bits_of(value) or []
        if len(bits) not in (0, self.vector_size):
            raise DataError(
                f"{self.table.at(line)}: {quoted([cell_name(value)])} has {len(bits)} value(s), "
                f"where other rows have a vector of {self.vector_size}. Mend it, or pick another "
                "column with --label-column."
            )
        return [str(position) for position, is_set in enumerate(bits) if is_set]

    def _name(self, value: Any, line: int) -> str:
        name = label_name(value, self.table, line)
        if name and is_number(value):
            self.numeric.add(name)
        return name


def label_name(value: Any, table: Table, line: int) -> str:
    if isinstance(value, str):
        return cell_name(value)
    if is_date(value):
        raise DataError(
            f"{table.at(line)}: the label is a date or time, {value}; the spreadsheet has changed "
            "what was typed. Format the column as text and enter it again."
        )
    if isinstance(value, list | dict):
        raise DataError(f"{table.at(line)}: {nested_values.not_a_label(value)}")
    return cell_name(value)


def are_floats(values: Iterable[Any]) -> bool:
    """Whether a column holds only whole numbers that are written with decimals.

    pandas writes 111301.0 once a cell is empty, and a sheet's format may show 111,301.00.
    """
    return all(
        (_WHOLE_AS_SHOWN if isinstance(value, FormattedNumber) else _WHOLE).fullmatch(name)
        for value in values
        if (name := cell_name(value))
    )


def _as_number(value: Any) -> float | None:
    return None if is_blank(value) else float(value if is_number(value) else cell_name(value))
