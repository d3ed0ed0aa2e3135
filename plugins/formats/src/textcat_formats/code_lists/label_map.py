"""A table of old and new labels, as people and statistics offices save it."""

import contextlib
import re

from textcat_core import DataError, LabelMap, note
from textcat_formats import limits
from textcat_formats.cells import is_number, quoted
from textcat_formats.code_lists.grid import Grid, is_code
from textcat_formats.code_lists.names import kind_of, side_of, words
from textcat_formats.labels.label_cells import are_floats, label_name
from textcat_formats.tables.table import Table

_IN_PART = re.compile(r"(?:ex )?(\d[\d./-]*) ?(?:\*+|\(p\))?")
"""Offices mark a code of which only a part moves."""
_NOTHING = ("", "-", "\N{EN DASH}", "\N{EM DASH}")
_EDITION = re.compile(r"\b(?:\d \d|(?:19|20)\d\d|(?:rev|v|version|versao) \d+(?: \d)?)\b")


def read_label_map(tables: list[Table]) -> LabelMap:
    """The map in a file's one table, or in the only one of its sheets that holds a map."""
    maps = []
    for table in tables:
        with contextlib.suppress(*[DataError] if len(tables) > 1 else []):
            grid = Grid(table, lambda cell: side_of(cell) or kind_of(cell) or _edition(cell), 2)
            maps.append((grid, _old_and_new(grid)))
    if len(maps := [each for each in maps if each[0].has_header] or maps) != 1:
        raise DataError(f"{table.name} has several sheets. Save the one with the map alone.")
    [(grid, columns)] = maps
    old, new = grid.names(columns)
    note(f"{table.name}: old labels from column {old!r}, new ones from column {new!r}.")
    found, above = LabelMap(table.name), list[str]()
    for olds, news in zip(*(_read_column(grid, i, found.numeric) for i in columns), strict=True):
        above = olds or above
        for label in above if news else ():
            known = found.targets.setdefault(label, [])
            known += [target for target in news if target not in known]
            found.continued.update([] if olds else [label])
    limits.check_labels(len(found.targets), table.name)
    if not found.targets:
        raise DataError(f"{table.name}: no row has both an old label and a new one.")
    return found


def _old_and_new(grid: Grid) -> list[int]:
    """The two columns, as the header names them. Without a header there must be just two."""
    if not grid.has_header and len(grid.filled) == 2:
        return grid.filled
    header = grid.header
    columns = [i for i in grid.filled if kind_of(header[i]) not in ("description", "notes")]
    columns = [i for i in columns if kind_of(header[i]) != "title" or side_of(header[i])]
    for among in columns, [i for i in columns if i in grid.coded]:
        old, new = ([i for i in among if side_of(header[i]) == side] for side in ("old", "new"))
        if len(among) == 2 and len(old + new) == 1:
            return among if old == among[:1] or new == among[1:] else among[::-1]
        if len(old) == len(new) == 1:
            return old + new
    # Offices publish both directions, so a later edition on the left may be the old or the new.
    dated = [i for i in columns if i in grid.coded and _edition(header[i])]
    if len(dated) == 2 and _edition(header[dated[0]]) < _edition(header[dated[1]]):
        return dated
    raise DataError(
        f"{grid.table.name}: cannot tell which column has the old labels and which the new. Its "
        f"columns are {quoted(grid.names(grid.filled))}. Name two of them old and new, in a header."
    )


def _edition(name: str) -> list[int]:
    return [int(n) for found in _EDITION.findall(words(name)) for n in re.findall(r"\d+", found)]


def _read_column(grid: Grid, column: int, numeric: set[str]) -> list[list[str]]:
    """Each cell's labels. Those that were numbers are added to `numeric`."""
    floats, cells = are_floats(grid.values[column]), []
    for line, value in zip(grid.lines, grid.values[column], strict=True):
        items = value if isinstance(value, list) else [value]
        texts = [label_name(item, grid.table, line) for item in items]
        labels = [k for text in texts for k in _split(text.removesuffix(".0") if floats else text)]
        numeric.update(labels if is_number(value) else ())
        cells.append(list(dict.fromkeys(labels)))
    return cells


def _split(text: str) -> list[str]:
    listed = [part.strip() for part in re.split(r"[;|\n]|, |,(?=\d{3})", text)]
    parts = listed if all(map(is_code, listed)) else map(str.strip, re.split(r"[;|\n]", text))
    return [m[1] if (m := _IN_PART.fullmatch(p)) else p for p in parts if p not in _NOTHING]
