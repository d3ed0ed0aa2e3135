"""Documents as keys: their words, and their cells in each view of each column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import Fields
from textcat_fields.columns import Column
from textcat_fields.hashing import Keys, Terms, joint


@dataclass(frozen=True, eq=False)
class Cases:
    cells: list[list[Keys]]
    """For each column and each of its views."""
    words: Terms | None
    """None where there is to be no interplay."""
    count: int

    @classmethod
    def of(cls, fields: Fields, columns: Sequence[Column], interplay: bool) -> Self:
        cells = [each.cells(values) for each, values in zip(columns, fields.columns, strict=True)]
        return cls(cells, Terms.of_texts(fields.texts) if interplay else None, len(fields))

    def __len__(self) -> int:
        return self.count

    def take(self, rows: NDArray[np.intp]) -> Self:
        cells, words = [[view[rows] for view in views] for views in self.cells], self.words
        if words is not None:
            places = np.full(self.count, -1)
            places[rows] = np.arange(len(rows))
            words = words.within(places >= 0)
            words = Terms(places[words.documents], words.keys)
        return type(self)(cells, words, len(rows))

    def coarse(self, column: int) -> Keys:
        """The cells of a column's coarsest view, as keys that no other column's have."""
        return joint(np.full(self.count, column + 1, np.uint64), self.cells[column][0])

    def terms(self, column: int) -> tuple[Terms, Terms]:
        """What a column is judged beside: a term that all have; words and the other columns."""
        if self.words is None:
            return Terms.of_all(self.count), Terms.of_all(0)
        others = [self.coarse(at) for at, views in enumerate(self.cells) if views and at != column]
        return Terms.of_all(self.count), self.words.plus(others)
