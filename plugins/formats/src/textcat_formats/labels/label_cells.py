"""Labels from cells: ticks, vectors, lists, objects, or names with separators between them."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from textcat_core import DataError, FormattedNumber, ReadOptions
from textcat_core.unicode import plain_form
from textcat_formats.cells import (
    ERRORS,
    NO_VALUES,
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
        by_column = [self.columns[i].by_row(parsed[i]) for i in columns]
        self.rows: list[Labels] = by_column[0]
        if len(by_column) > 1:
            self.rows = list(map(_united, zip(*by_column, strict=True)))

    def _at(self, column: int, place: int) -> str:
        """Where a distinct cell first stands."""
        return self.table.at(self.lines[self.columns[column].places.index(place)])

    def _ticks(self) -> dict[int, list[Labels]]:
        values = (v for column in self.columns.values() for v in column.distinct)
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
        parsed: dict[int, list[Labels]] = {i: [] for i in self.columns}
        for (i, column), name in zip(self.columns.items(), names, strict=True):
            meanings = {**ticks[i], **dict.fromkeys(refused, False)}
            for place, value in enumerate(column.distinct):
                is_ticked = meanings.get(word := word_of(value))
                parsed[i].append(None if is_ticked is None else [name] if is_ticked else [])
                if is_ticked is None and word in counts[i]:
                    raise DataError(
                        f"{self._at(i, place)}: {quoted([cell_name(value)])} in the 0/1 column "
                        f"{self.table.header[i]!r}. Mend it, or pick other label columns."
                    )
        return parsed

    def _vectors(self) -> dict[int, list[Labels]]:
        [(i, column), *others] = self.columns.items()
        filled = (v for v in column.distinct if cell_name(v) not in ("", "[]"))
        first = next(filled, None)
        is_whole = self.options.label_sep == NONE and isinstance(first, str) and first[0] != "["
        if others or is_whole or not nested_values.bits_of(first):
            return {}
        expected = self.options.hints.get("labels_from") == POSITIONS
        if not (size := nested_values.vector_size([first, *filled], expected=expected)):
            return {}
        self.declared = dict.fromkeys(map(str, range(size)))
        self.reading["labels_from"] = POSITIONS
        parsed: list[Labels] = []
        for place, value in enumerate(column.distinct):
            if len(bits := nested_values.bits_of(value) or []) not in (0, size):
                raise DataError(
                    f"{self._at(i, place)}: {quoted([cell_name(value)])} has {len(bits)} value(s), "
                    f"where other rows have a vector of {size}. Mend it, or pick another column."
                )
            parsed.append([*itertools.compress(self.declared, bits)] if cell_name(value) else None)
        return {i: parsed}

    def _names(self, one_per_row: bool) -> dict[int, list[Labels]]:
        structures: dict[int, dict[int, Labels]] = {}
        texts: dict[int, list[str]] = {}
        for i in self.columns:
            structures[i], texts[i] = self._structures_and_texts(i)
        plain = list(filter(None, itertools.chain(*texts.values())))
        columns = (self.columns[i].by_row(texts[i]) for i in texts)
        missing = missing_words(plain, self.numeric, columns, self.options)
        declared = (word for i in texts for word in self.table.missing.get(i, ()))
        if words := list(dict.fromkeys([*declared, *missing])):
            self.reading["missing"] = words
        filled = (text for text in plain if text not in missing)
        # [a, b] is a list only where every cell looks so: [red] alone is a label.
        is_list = all(t[0] + t[-1] in ("[]", "{}") for t in filled) and any("," in t for t in plain)
        if missing or is_list or (self.known and any("," in text for text in plain)):
            texts = {i: [self._inner(text, missing, is_list) for text in texts[i]] for i in texts}
            plain = list(filter(None, itertools.chain(*texts.values())))
        self._find_separators(plain, texts, one_per_row, is_list)
        split = iter(self.separators.split_all(plain))
        return {
            i: [next(split) if text else structures[i].get(at) for at, text in enumerate(own)]
            for i, own in texts.items()
        }

    def _inner(self, text: str, missing: list[str], is_list: bool) -> str:
        """A cell without brackets, and with a point for a decimal comma if the table has one."""
        inner = "" if text in missing else text[1:-1].strip() if is_list else text
        return code if (code := _DECIMAL_COMMA.sub(".", inner)) in self.known else inner

    def _structures_and_texts(self, i: int) -> tuple[dict[int, Labels], list[str]]:
        """The labels of a column's lists, objects and numbers, and the texts of its other cells."""
        column, missing = self.columns[i], {*ERRORS, *self.table.missing.get(i, ())}
        texts = cell_names(column.distinct)
        if not missing.isdisjoint(texts):
            texts = ["" if text in missing else text for text in texts]

        def places() -> Iterator[int]:
            return (at for at, text in enumerate(texts) if text and text not in NO_VALUES)

        floats, joined = are_floats(column.distinct[at] for at in places()), "".join(texts)
        parsed: dict[int, Labels] = {}
        if column.is_text and not floats and not any(mark in joined for mark in "[{(<"):
            return parsed, texts
        for place in places():
            value, text = column.distinct[place], texts[place]
            try:
                if isinstance(value, ValueLabel):
                    value = self._code_or_wording(value)
                elif floats:
                    value = float(value if is_number(value) else text)
                elif isinstance(value, str) and (value := nested_values.structure_of(text)) is None:
                    continue
                self._has_objects |= isinstance(value, dict)
                names = map(self._name, nested_values.labels_in(value, self.declared))
                parsed[place], texts[place] = list(filter(None, names)), ""
            except DataError as error:
                raise DataError(f"{self._at(i, place)}: {error}") from None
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
        texts: Mapping[int, list[str]],
        one_per_row: bool,
        is_list: bool,
    ) -> None:
        def at(text: str) -> str:
            holding = ((i, at) for i in texts for at, cell in enumerate(texts[i]) if text in cell)
            return next(itertools.starmap(self._at, holding), self.table.name)

        given, hint = self.options.label_sep, self.options.hints.get("label_sep")
        if given is not None or is_list:
            self.separators = Separators((",",) if given is None else marks_of(given), self.known)
        elif cells and not self._has_objects and (hint != NONE or self.known):
            evidence = Evidence(cells, self.known, at, one_per_row or hint is not None)
            self.separators = evidence.separators(marks_of(hint))
        if self.separators.marks or given is not None:
            self.reading["label_sep"] = spelled(self.separators.marks or [NONE])


def _united(cells: tuple[Labels, ...]) -> Labels:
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
