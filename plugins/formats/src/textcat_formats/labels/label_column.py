"""A column of labels as its distinct cells, so that each is parsed once."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from textcat_formats.labels.ticks import word_of

Labels = list[str] | None
"""A cell's or a row's labels; None where it is blank."""


class LabelColumn:
    """A column as its distinct cells, and each row's key among them."""

    def __init__(self, cells: list[Any]) -> None:
        self.is_text = {str}.issuperset(map(type, cells))
        self.keys: list[Hashable] = cells
        if not self.is_text:  # a list has no hash, and the numbers 6.1 and 06.10 are equal
            self.keys = [cell if type(cell) is str else (type(cell), str(cell)) for cell in cells]
        self.distinct: dict[Hashable, Any] = dict(zip(self.keys, cells, strict=True))

    def words(self) -> Counter[str]:
        """How often each word fills it."""
        counts: Counter[str] = Counter()
        for key, count in Counter(self.keys).items():
            counts[word_of(self.distinct[key])] += count
        del counts[""]
        return counts
