"""Which columns of a label map hold the old codes and the new."""

import re
from collections.abc import Sequence

from textcat_core import DataError
from textcat_core.unicode import normalized, unaccented
from textcat_formats.cells import quoted
from textcat_formats.tables.column_names import NEW, OLD, count_roles, known_columns
from textcat_formats.tables.table import TOP_ROWS

Grid = Sequence[Sequence[str]]
"""Filled rows of one width, as text."""

_CODE = re.compile(r"(?:ex )?[A-Za-z]{0,3}[-._]?\d[\d\s.,;|/*-]*(?:[A-Za-z]|\(p\))?")
_TITLES = re.compile(
    r"titles?|titulos?|denominac\w+|names?|nomes?|nazev|desc|descri\w+|popis|headings?"
    r"|notes?|notas?|obs|observac\w+|comments?|remarks?|poznamk[ay]"
)
_SIDES = {"old": re.compile(OLD), "new": re.compile(NEW)}
_NUMBER = re.compile(r"\d+(?:[._]\d+)*")
_EDITION = re.compile(r"\d[._]\d|(?<!\d)(?:19|20)\d\d(?!\d)|(?:rev|v|version|versao)[\W_]*\d", re.I)


def is_code(cell: str) -> bool:
    return bool(_CODE.fullmatch(cell))


def split_header(grid: Grid) -> tuple[list[str], int]:
    """The columns' names, empty where there is no header, and the first row of the body."""
    wide = [at for at, row in enumerate(grid[:TOP_ROWS]) if sum(map(bool, row)) > 1]
    if not wide:
        return [""] * len(grid[0]), 0
    coded = next((at for at in wide if any(map(is_code, grid[at]))), None)
    is_codes = coded is not None and any(_holds_codes(grid[coded:], i) for i in range(len(grid[0])))
    above = [at for at in wide if at < (coded or 0)] if is_codes else []
    named = [at for at in above or wide[:1] if _is_header(grid[at])]
    if not (rows := named[-2:] or above[-1:]):
        return [""] * len(grid[0]), wide[0]
    names, upper = list(grid[rows[-1]]), grid[rows[0]]
    if len(rows) == 2 and not all(upper):  # an edition's name spans its code and its title
        for i in range(len(names)):
            span = next((cell for cell in upper[i::-1] if cell), "")
            names[i] = f"{span} {names[i]}".strip()
    return names, rows[-1] + 1


def choose_columns(name: str, header: Sequence[str], body: Grid) -> tuple[int, int]:
    """The old column and the new: by their names, else by their editions, else left to right."""
    filled = [i for i in range(len(header)) if any(row[i] for row in body)]
    untitled = [i for i in filled if not any(map(_TITLES.fullmatch, _words(header[i])))]
    columns = untitled if len(untitled) > 1 else filled
    coded = [i for i in columns if _holds_codes(body, i)]
    for among in columns, coded:
        old, new = ([i for i in among if _side(header[i]) == side] for side in _SIDES)
        if len(old) == len(new) == 1:
            return old[0], new[0]
    editions = [i for i in coded if _EDITION.search(header[i])]
    # Of two code columns beside a third of words, that one is a title unless its name says not.
    plain = not any(_side(header[i]) for i in columns if i not in coded)
    candidates = [columns, coded, editions] if plain else [columns]
    pair = next((c for c in candidates if len(c) == 2), None)
    if pair and (is_reversed := _is_reversed(header[pair[0]], header[pair[1]])) is not None:
        return (pair[1], pair[0]) if is_reversed else (pair[0], pair[1])
    shown = quoted(header[i] or str(i + 1) for i in filled)
    raise DataError(
        f"{name}: cannot tell which column has the old labels and which the new. Its columns are "
        f"{shown}. A label map needs two: name them old and new, in a header."
    )


def _is_reversed(left: str, right: str) -> bool | None:
    """Whether the new codes stand first; None where the names leave that open."""
    sides = _side(left), _side(right)
    if any(sides):
        return None if sides[0] == sides[1] else sides[0] == "new" or sides[1] == "old"
    first, second = (_numbers(name) for name in (left, right))
    if not (first and second) or first <= second or _words(left) != _words(right):
        return False
    # ISCO-88 came before ISCO-08, and level 4 rolls up to level 2.
    return True if _EDITION.search(left) and _EDITION.search(right) else None


def _is_header(row: Sequence[str]) -> bool:
    filled = [cell for cell in row if cell]
    is_editions = sum(bool(_EDITION.search(cell)) and not is_code(cell) for cell in filled) > 1
    is_sided = set(map(_side, filled)) >= set(_SIDES)
    is_familiar = all(known_columns("label", [c]) or known_columns("title", [c]) for c in filled)
    has_side = count_roles(filled, _SIDES) and count_roles(filled, ("old", "new", "label")) > 1
    return bool(is_editions or is_sided or is_familiar or has_side)


def _holds_codes(body: Grid, column: int) -> bool:
    cells = [row[column] for row in body[:1000] if row[column]]
    return sum(map(is_code, cells)) > 0.6 * len(cells)


def _side(name: str) -> str | None:
    words = _words(name)
    # In the middle of a name, `de` and `to` are only prepositions.
    telling = [w for at, w in enumerate(words) if len(w) > 2 or at in (0, len(words) - 1)]
    found = [side for side, pattern in _SIDES.items() if any(map(pattern.fullmatch, telling))]
    return found[0] if len(found) == 1 else None


def _words(name: str) -> list[str]:
    plain = unaccented(normalized(name[:200], "NFKD"))
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", plain)]


def _numbers(name: str) -> list[int]:
    return [int(n) for found in _NUMBER.findall(name[:200]) for n in re.split(r"[._]", found)]
