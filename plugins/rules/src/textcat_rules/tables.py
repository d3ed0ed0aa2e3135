"""From the user's tables to rows whose cells have their roles."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from textcat_core import DataError, Sheet, read_sheets, some
from textcat_core.unicode import folded

RULE_COLUMNS = "when", "then", "value", "column"
# The earlier pattern wins where a header has several such names.
_PHRASE_NAMES = (
    r"phrases?|frases?|fraze|index( (entry|item|term|phrase)s?)?",
    r"texto?s?|terms?|entry|activit(y|ies)|atividades?|cinnost|job titles?",
    r"descri\w+|popis",
    r"titles?|titulo|name|nome|nazev",
)
_CODE_NAMES = r"(codes?|codigos?|kody?|labels?)", r".*\b(codes?|codigos?|kod|cnae|sic|soc|nace)\b.*"


class Row(NamedTuple):
    place: str
    """Such as `rules.csv, line 7`."""
    cells: dict[str, str]

    def error(self, problem: str) -> DataError:
        return DataError(f"{self.place}: {problem}")


class Table(NamedTuple):
    name: str
    rows: list[Row]
    numeric: frozenset[str]
    """The cells that were numbers in the file."""
    reading: str
    """Which columns were taken, and which were not."""


def read_rules(source: Any, lang: str | None) -> Table:
    def roles(sheet: Sheet) -> dict[str, int]:
        names = list(map(_plain, sheet.header))
        if "when" not in names or "then" not in names or max(map(names.count, RULE_COLUMNS)) > 1:
            raise DataError(
                f"{sheet.name}: rules need one column each named when, then and value, and may "
                f"have one named column. {_header(sheet)}"
            )
        return {name: names.index(name) for name in RULE_COLUMNS if name in names}

    sheets = _sheets(source, "the rules", lambda cell: _plain(cell) in RULE_COLUMNS, lang)
    return _table(sheets, roles, RULE_COLUMNS)


def read_index(source: Any, known: Collection[str], lang: str | None) -> Table:
    """The columns are told by their names and, failing that, by which holds `known` codes."""

    def is_name(cell: str) -> bool:
        return any(re.fullmatch(name, _plain(cell)) for name in (*_PHRASE_NAMES, *_CODE_NAMES))

    def roles(sheet: Sheet) -> dict[str, int]:
        filled = [at for at, cells in enumerate(sheet.columns) if any(cells)]
        coded = [at for at in filled if _mostly(sheet.columns[at], lambda cell: cell in known)]
        worded = [at for at in filled if _mostly(sheet.columns[at], _has_word) and at not in coded]
        unworded = [at for at in filled if at not in worded]
        code = _named(sheet, filled, _CODE_NAMES) or coded or unworded
        code = [at for at in code if at in coded] or code
        others = [at for at in filled if at not in code]
        phrase = _named(sheet, others, _PHRASE_NAMES) or [at for at in others if at in worded]
        if len(code) != 1 or len(phrase) != 1 or "then" in map(_plain, sheet.header):
            raise DataError(
                f"{sheet.name}: cannot tell which column has the phrases and which the codes. "
                f"{_header(sheet)} Name two of them phrase and code."
            )
        return {"phrase": phrase[0], "code": code[0]}

    return _table(_sheets(source, "the index", is_name, lang), roles, ("phrase", "code"))


def _sheets(
    source: Any, name: str, is_name: Callable[[str], bool], lang: str | None
) -> list[Sheet]:
    """From a file, a data frame, or a dict for each row."""
    if not isinstance(source, list | tuple):
        is_frame = any(hasattr(type(source), each) for each in ("columns", "column_names"))
        if not (is_frame or isinstance(source, str | os.PathLike)):
            raise DataError(f"Give {name} as a file, a frame or a list of dicts.")
        return read_sheets(source, is_name, lang=lang)
    if not all(isinstance(row, Mapping) for row in source):
        raise DataError(f"Each row of {name} must be a dict, with the columns' names as its keys.")
    header = list(dict.fromkeys(key for row in source for key in row))
    values = [[_items(row.get(key)) for row in source] for key in header]
    numbers = (v for column in values for cell in column for v in cell if not isinstance(v, str))
    sheet = Sheet(
        name=name,
        header=list(map(str, header)),
        places=[f"{name}, row {number}" for number in range(1, len(source) + 1)],
        columns=[["\n".join(map(str, cell)).strip() for cell in column] for column in values],
        numeric=frozenset(map(str, numbers)),
    )
    return [sheet]


def _items(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _table(
    sheets: list[Sheet], roles: Callable[[Sheet], dict[str, int]], names: Sequence[str]
) -> Table:
    """The one sheet that has the columns. A row that is blank in all of them is passed over."""
    fitting, faults = [], []
    for sheet in sheets:
        try:
            fitting.append((sheet, roles(sheet)))
        except DataError as error:
            faults.append(str(error))
    exact = [each for each in fitting if set(each[1]) <= set(map(_plain, each[0].header))]
    if len(fitting := exact or fitting) > 1:
        raise DataError(
            f"Several sheets have such columns: {'; '.join(sheet.name for sheet, _ in fitting)}. "
            f"Name the columns {' and '.join(names[:2])} on one alone, or save it as a file."
        )
    if not fitting:
        raise DataError("\n".join(faults) or "No sheet of the workbook holds a table.")
    [(sheet, columns)] = fitting
    blank = dict.fromkeys(names, "")
    by_row = zip(sheet.places, *(sheet.columns[at] for at in columns.values()), strict=True)
    rows = [
        Row(place, blank | dict(zip(columns, cells, strict=True)))
        for place, *cells in by_row
        if any(cells)
    ]
    if not rows:
        raise DataError(f"{sheet.name} has only a header.")
    header = [repr(name) if name else str(at + 1) for at, name in enumerate(sheet.header)]
    taken = [
        f"{role} column {header[at]}" for role, at in columns.items() if role not in RULE_COLUMNS
    ]
    unused = [
        n for at, n in enumerate(header) if at not in columns.values() and any(sheet.columns[at])
    ]
    reading = ", ".join(taken + ([f"unused columns {some(unused, 12)}"] if unused else []))
    return Table(sheet.name, rows, sheet.numeric, reading)


def _named(sheet: Sheet, among: Iterable[int], patterns: Sequence[str]) -> list[int]:
    """The columns whose names fit the first pattern that any fits."""
    names = {at: _plain(sheet.header[at]) for at in among}
    fits = ([at for at in names if re.fullmatch(pattern, names[at])] for pattern in patterns)
    return next(filter(None, fits), [])


def _mostly(cells: Sequence[str], holds: Callable[[str], object]) -> bool:
    filled = list(filter(None, cells[:2000]))
    return 2 * sum(bool(holds(cell)) for cell in filled) > len(filled)


def _has_word(cell: str) -> object:
    return re.search(r"[^\W\d_]{2}", cell)


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", folded(name)))


def _header(sheet: Sheet) -> str:
    names = some(map(repr, filter(None, sheet.header)), 12)
    return f"Its columns are {names}." if names else "It has no header."
