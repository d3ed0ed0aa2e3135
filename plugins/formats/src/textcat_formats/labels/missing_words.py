"""Which words in label cells, such as NA, stand for no value and are no labels.

Such a word is a blank where the label table lacks it, where all other labels are codes of one kind,
where it only fills up a row's later columns, or where R has quoted every text but it.
"""

import itertools
import re
from collections.abc import Collection, Iterable

from textcat_core import ReadOptions
from textcat_core.unicode import plain_form
from textcat_formats.cells import NO_VALUES

_NUMBER = re.compile(r"(?:[1-9]\d*|0)(?:\.\d*[1-9])?")


def missing_words(
    cells: Collection[str],
    numbers: Collection[str],
    columns: Iterable[Iterable[str | None]],
    options: ReadOptions,
) -> list[str]:
    """Those that the user gives, or else those that the label table or the other labels rule out.

    Args:
        cells: The distinct texts of the label cells.
        numbers: The labels that were numbers in the file.
        columns: Each label column's texts, row by row.
    """
    if options.missing:
        return [word for word in options.missing if word != "none"]
    words = sorted(NO_VALUES.intersection(cells))
    if not words or options.known_labels:
        known = set(map(plain_form, options.known_labels if words else ()))
        return [word for word in words if plain_form(word) not in known]
    others = (re.split("[;,|]", text) for text in cells if text not in words)
    labels = {*numbers, *map(str.strip, itertools.chain.from_iterable(others))}
    shapes = {re.sub(r"\d+", "0", label) for label in labels}
    are_codes = all(map(_NUMBER.fullmatch, labels)) or (len(shapes) == 1 and "0" in min(shapes))
    pairs = {pair for row in zip(*columns, strict=True) for pair in itertools.pairwise(row)}
    # A word that fills up a row's later columns is never followed by a label.
    padding = {b for _, b in pairs} - {a for a, b in pairs if b and b not in words}
    hinted = options.hints.get("missing") or ()
    return [w for w in words if w in hinted or (w not in labels and (are_codes or w in padding))]
