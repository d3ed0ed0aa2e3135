"""The hierarchy that a list's codes, or its column of levels, imply.

Tried in order: codes that start with other codes (ISIC, NAICS, ISCO), a column of levels, and
punctuated codes padded with zeros (SOC). Plain numbering, and codes such as 100, 101, 200, stay
flat.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from textcat_formats.cells import without_punctuation
from textcat_formats.code_lists.grid import is_code, is_section
from textcat_formats.code_lists.layout import Layout

_NUMBERED = re.compile(r"([A-Za-z]*[-_]?)(0|[1-9]\d{0,17})")
_RANGE = re.compile(r"(\d\d)-(\d\d)")


def implied_parents(layout: Layout, rows: Mapping[str, int]) -> tuple[dict[str, str], list[int]]:
    """The parents of labels, given their rows, and the column of levels if one showed them."""
    codes = list(rows) if layout.roles["label"][0] in layout.grid.coded else []
    if parents := _by_prefix(codes):
        return parents, []
    for i in layout.free() if codes else layout.free("level"):
        levels = {label: layout.grid.texts[i][row] for label, row in rows.items()}
        if parents := _by_level(levels, layout.kinds[i] == "level"):
            return parents, [i]
    return _by_prefix(codes, padded=True), []


def _by_prefix(labels: list[str], padded: bool = False) -> dict[str, str]:
    """Each code's parent, the nearest that it starts with, if that makes a tree.

    With `padded`, the zeros that end a code such as 29-1140 do not count.
    """
    if _is_numbering(labels) or (padded and any(map(str.isdigit, labels))):
        return {}
    stems = {label: _stem(label, padded) for label in labels if is_code(label)}

    def is_under(code: str, other: str) -> bool:
        if code not in stems or _RANGE.fullmatch(code):
            return code in stems and is_section(other)
        if span := _RANGE.fullmatch(other):
            return span[1] <= code[:2] <= span[2]
        stem = stems.get(other)
        return stems[code].startswith(stem) and stems[code] != stem if stem else is_section(other)

    for order in labels, sorted(labels):
        parents = _nested(order, is_under)
        roots, inner = [k for k in labels if k not in parents], set(parents.values())
        is_tree = 2 * len(inner.intersection(roots)) > len(roots)
        if is_tree and not (len(inner) == 1 and is_section(*inner)):
            return parents
    return {}


def _is_numbering(labels: list[str]) -> bool:
    """Whether they are running numbers, as 1 to 99 or s1 to s99, among which 12 is not under 1."""
    series = defaultdict(set)
    for match in filter(None, map(_NUMBERED.fullmatch, labels)):
        series[match[1]].add(int(match[2]))
    running = (n for n in series.values() if {9, 10} <= n or 9 < max(n) < 1.25 * len(n))
    return 2 * sum(map(len, running)) > len(labels)


def _by_level(levels: Mapping[str, str], is_named: bool) -> dict[str, str]:
    """Each label's parent, the nearest above it of a higher level, if that makes a tree.

    Unless the column `is_named` as one of levels, the codes must bear the result out.
    """
    order = list(dict.fromkeys(levels.values()))
    if not 1 < len(order) < 10:
        return {}
    depth = {label: order.index(level) for label, level in levels.items()}
    parents = _nested(levels, lambda label, other: depth[label] > depth[other])
    upper = sum(level < len(order) - 1 for level in depth.values())
    steps = sum(b == a + 1 for a, b in itertools.pairwise(depth.values()))
    agreeing = sum(_stem(k, False).startswith(_stem(v, True)) for k, v in parents.items())
    return parents if 2 * steps > upper and (is_named or agreeing > 0.8 * len(parents)) else {}


def _nested(labels: Iterable[str], is_under: Callable[[str, str], bool]) -> dict[str, str]:
    parents, path = {}, list[str]()
    for label in labels:
        while path and not is_under(label, path[-1]):
            path.pop()
        if path:
            parents[label] = path[-1]
        path.append(label)
    return parents


def _stem(code: str, padded: bool) -> str:
    return without_punctuation(re.sub("(?<=.)0+$", "", code) if padded else code)
