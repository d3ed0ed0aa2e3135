"""Labels from cells: ticks, vectors, lists, objects, or names with separators between them."""

import functools
import itertools
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from textcat_core import DataError, FormattedNumber, ReadOptions
from textcat_core.unicode import plain_form
from textcat_formats.cells import (
    ERRORS,
    NO_VALUE,
    ValueLabel,
    cell_name,
    cell_names,
    is_date,
    is_number,
    quoted,
)
from textcat_formats.labels import nested_values
from textcat_formats.labels.label_column import LabelColumn, Labels
from textcat_formats.labels.missing_words import missing_words
from textcat_formats.labels.separators import NONE, Evidence, Separators, marks_of, spelled
from textcat_formats.labels.ticks import choice_names, find_ticks, word_of
from textcat_formats.tables.table import Body, Table

POSITIONS, TICKS = "positions in a vector", "ticked columns"

_WHOLE = re.compile(r"(?:[1-9]\d{0,14}|0)\.0")
_WHOLE_AS_SHOWN = re.compile(r"(?:[1-9][\d,]*|0)(?:\.0+)?")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d+$)")


class LabelCells:
    """Each row's labels, and the record of how they are written."""

    def __init__(
        self,
        table: Table,
        body: Body,
        columns: Sequence[int],
        options: ReadOptions,
        *,
        one_per_row: bool = False,
    ) -> None:
        self.table, self.lines, self.options = table, body.lines, options
        self.columns = {i: LabelColumn(body.columns[i]) for i in columns}
        self.known = frozenset(map(plain_form, options.known_labels))
        self.reading: dict[str, Any] = {}
        self.declared: dict[str, None] = {}
        """Labels that the cells could give, whether or not one does."""
        self.numeric: set[str] = set()
        """Labels that were numbers in the file."""
        self.separators = Separators()
        self._has_objects = False
        """Whether any cell is an object. Plain cells are then one label each, and are not split."""
        parsed = self._ticks() or self._vectors() or self._names(one_per_row)
        by_column = [list(map(parsed[i].get, self.columns[i].keys)) for i in columns]
        self.rows: list[Labels] = by_column[0]
        if len(by_column) > 1:
            self.rows = list(map(functools.cache(_united), *(map(_tuple, c) for c in by_column)))

    def _at(self, column: int, key: Hashable) -> str:
        return self.table.at(self.lines[self.columns[column].keys.index(key)])

    def _ticks(self) -> dict[int, dict[Hashable, Labels]]:
        values = (v for column in self.columns.values() for v in column.distinct.values())
        if len(self.columns) < 2 or any(isinstance(value, list | dict) for value in values):
            return {}
        counts = {i: column.words() for i, column in self.columns.items()}
        for i, words in counts.items():
            for word in self.table.missing.get(i, ()):
                del words[word.lower()]
        names = [self.table.header[i] for i in self.columns]
        if self.known.isdisjoint(map(plain_form, names)):
            names = choice_names(self.table, list(self.columns)) or names
        are_labels = self.known.isdisjoint(map(plain_form, names)) and any(
            len(words) > 1 and self.known.issuperset(words) for words in counts.values()
        )
        was_ticks = self.options.hints.get("labels_from") == TICKS
        refused = self.options.missing or (was_ticks and self.options.hints.get("missing")) or ()
        refused = [word.lower() for word in refused]
        if not (ticks := find_ticks(self.table, counts, refused, are_labels)):
            return {}
        self.declared = dict.fromkeys(names)
        self.reading = {"labels_from": TICKS} | ({"missing": refused} if refused else {})
        parsed: dict[int, dict[Hashable, Labels]] = {i: {} for i in self.columns}
        for (i, column), name in zip(self.columns.items(), names, strict=True):
            for key, value in column.distinct.items():
                if (word := word_of(value)) in ticks[i] or word in refused:
                    parsed[i][key] = [name] if word not in refused and ticks[i][word] else []
                elif word in counts[i]:
                    raise DataError(
                        f"{self._at(i, key)}: {quoted([cell_name(value)])} in the 0/1 column "
                        f"{self.table.header[i]!r}. Mend it, or pick other label columns."
                    )
        return parsed

    def _vectors(self) -> dict[int, dict[Hashable, Labels]]:
        [(i, column), *others] = self.columns.items()
        filled = (v for v in column.distinct.values() if cell_name(v) not in ("", "[]"))
        first = next(filled, None)
        is_whole = self.options.label_sep == NONE and isinstance(first, str) and first[0] != "["
        if others or is_whole or not nested_values.bits_of(first):
            return {}
        expected = self.options.hints.get("labels_from") == POSITIONS
        if not (size := nested_values.vector_size([first, *filled], expected=expected)):
            return {}
        self.declared = dict.fromkeys(map(str, range(size)))
        self.reading["labels_from"] = POSITIONS
        parsed: dict[Hashable, Labels] = {}
        for key, value in column.distinct.items():
            if len(bits := nested_values.bits_of(value) or []) not in (0, size):
                raise DataError(
                    f"{self._at(i, key)}: {quoted([cell_name(value)])} has {len(bits)} value(s), "
                    f"where other rows have a vector of {size}. Mend it, or pick another column."
                )
            if cell_name(value):
                parsed[key] = list(itertools.compress(self.declared, bits))
        return {i: parsed}

    def _names(self, one_per_row: bool) -> dict[int, dict[Hashable, Labels]]:
        parsed: dict[int, dict[Hashable, Labels]] = {}
        texts: dict[int, dict[Hashable, str]] = {}
        for i in self.columns:
            parsed[i], texts[i] = self._structures_and_texts(i)
        if declared := [word for i in texts for word in self.table.missing.get(i, ())]:
            self.reading["missing"] = list(dict.fromkeys(declared))
        plain = list(dict.fromkeys(text for own in texts.values() for text in own.values()))
        columns = (map(texts[i].get, self.columns[i].keys) for i in texts)
        if missing := missing_words(plain, self.numeric, columns, self.options):
            self.reading["missing"] = missing
            plain = [text for text in plain if text not in missing]
        # [a, b] is a list only where every cell looks so: [red] alone is a label.
        is_list = all(t[0] + t[-1] in ("[]", "{}") for t in plain) and any("," in t for t in plain)
        inner = [text[1:-1].strip() for text in plain] if is_list else plain
        if self.known and not any("," in label for label in self.known):
            dotted = (_DECIMAL_COMMA.sub(".", text) if "," in text else text for text in inner)
            pairs = zip(dotted, inner, strict=True)  # a decimal comma, where the table has a point
            inner = [code if code in self.known else text for code, text in pairs]
        self._find_separators(inner, texts, one_per_row, is_list)
        split = self.separators.split_all(inner)
        if len(self.columns) == 1 and len(plain) == len(next(iter(texts.values()))):
            return {i: parsed[i] | dict(zip(texts[i], split, strict=True)) for i in parsed}
        labels = dict(zip(plain, split, strict=True))
        return {i: parsed[i] | {k: labels.get(t) for k, t in texts[i].items()} for i in parsed}

    def _structures_and_texts(self, i: int) -> tuple[dict[Hashable, Labels], dict[Hashable, str]]:
        """The labels of a column's lists, objects and numbers, and the texts of its other cells."""
        column, missing = self.columns[i], {"", *ERRORS, *self.table.missing.get(i, ())}
        texts = dict(zip(column.distinct, cell_names(list(column.distinct.values())), strict=True))
        if not missing.isdisjoint(texts.values()):
            texts = {key: text for key, text in texts.items() if text not in missing}
        values = (column.distinct[k] for k, text in texts.items() if not NO_VALUE.fullmatch(text))
        floats = are_floats(values)
        joined = "".join(texts.values())
        if column.is_text and not floats and not any(mark in joined for mark in "[{(<"):
            return {}, texts
        parsed: dict[Hashable, Labels] = {}
        for key, text in list(texts.items()):
            value = column.distinct[key]
            if NO_VALUE.fullmatch(text):
                continue
            try:
                if isinstance(value, ValueLabel):
                    value = self._code_or_wording(value)
                elif floats:
                    value = float(value if is_number(value) else text)
                elif isinstance(value, str) and (value := nested_values.structure_of(text)) is None:
                    continue
                self._has_objects |= isinstance(value, dict)
                names = map(self._name, nested_values.labels_in(value, self.declared))
                parsed[key] = list(filter(None, names))
            except DataError as error:
                raise DataError(f"{self._at(i, key)}: {error}") from None
            del texts[key]
        return parsed, texts

    def _name(self, value: Any) -> str:
        name = _label_name(value)
        if name and is_number(value):
            self.numeric.add(name)
        return name

    def _code_or_wording(self, cell: ValueLabel) -> str | int:
        """A value label, unless there is a label table and that does not list it."""
        if not self.known or plain_form(cell) in self.known:
            return cell
        return int(cell.code) if re.fullmatch("[1-9][0-9]*", cell.code) else cell.code

    def _find_separators(
        self,
        cells: list[str],
        texts: Mapping[int, Mapping[Hashable, str]],
        one_per_row: bool,
        is_list: bool,
    ) -> None:
        def at(text: str) -> str:
            holding = ((i, key) for i in texts for key, cell in texts[i].items() if text in cell)
            return next(itertools.starmap(self._at, holding), self.table.name)

        given, hint = self.options.label_sep, self.options.hints.get("label_sep")
        if given is not None or is_list:
            self.separators = Separators((",",) if given is None else marks_of(given), self.known)
        elif cells and not self._has_objects and (hint != NONE or self.known):
            evidence = Evidence(cells, self.known, at, one_per_row or hint is not None)
            self.separators = evidence.separators(marks_of(hint))
        if self.separators.marks or given is not None:
            self.reading["label_sep"] = spelled(self.separators.marks or [NONE])


def _tuple(labels: Labels) -> tuple[str, ...] | None:
    return None if labels is None else tuple(labels)


def _united(*cells: tuple[str, ...] | None) -> Labels:
    filled = [labels for labels in cells if labels is not None]
    return list(itertools.chain.from_iterable(filled)) if filled else None


def label_name(value: Any, table: Table, line: int) -> str:
    try:
        return _label_name(value)
    except DataError as error:
        raise DataError(f"{table.at(line)}: {error}") from None


def _label_name(value: Any) -> str:
    if is_date(value):
        raise DataError(
            f"the label is a date or time, {value}; the spreadsheet has changed what was typed. "
            "Format the column as text and enter it again."
        )
    if isinstance(value, list | dict):
        raise nested_values.not_a_label(value)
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
