"""A column of labels as its distinct cells, so that each is parsed once."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, TypeVar

from textcat_formats.labels.ticks import word_of

T = TypeVar("T")

Labels = list[str] | None
"""A cell's or a row's labels; None where it is blank."""


class LabelColumn:
    def __init__(self, cells: list[Any]) -> None:
        self.is_text = {str}.issuperset(map(type, cells))
        keys: list[Any] = cells
        if not self.is_text:  # a list has no hash, and the numbers 6.1 and 06.10 are equal
            keys = [cell if type(cell) is str else (type(cell), str(cell)) for cell in cells]
        places: dict[Hashable, int] = {}
        self.places = [places.setdefault(key, len(places)) for key in keys]
        """Each row's position in `distinct`."""
        self.distinct: list[Any] = list(places)
        if not self.is_text:
            self.distinct = list(dict(zip(self.places, cells, strict=True)).values())

    def by_row(self, values: Sequence[T]) -> list[T]:
        """From a value for each distinct cell, one for each row."""
        return list(map(values.__getitem__, self.places))

    def words(self) -> Counter[str]:
        """How often each word fills it."""
        counts: Counter[str] = Counter()
        for place, count in Counter(self.places).items():
            counts[word_of(self.distinct[place])] += count
        del counts[""]
        return counts
