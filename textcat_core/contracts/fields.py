"""What a rescorer reads: the documents' further columns, beside their texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Fields:
    """Some documents' texts and fields, all as strings; "" is a missing value."""

    names: tuple[str, ...]
    cells: NDArray[np.object_]
    """Documents × (the text, and then a value for each name)."""

    @classmethod
    def of(cls, names: Sequence[str], columns: Sequence[Sequence[str]]) -> Self:
        """From the column of texts, and then a column for each name."""
        return cls(tuple(names), np.array(columns, dtype=object).T)

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> Self:
        return type(self)(self.names, self.cells[rows])

    @property
    def texts(self) -> list[str]:
        return list(self.cells[:, 0])

    @property
    def columns(self) -> list[list[str]]:
        """The values of each name."""
        return [list(column) for column in self.cells.T[1:]]


@dataclass(frozen=True, eq=False)
class FieldExamples:
    """All the documents of a training, for a rescorer to learn from."""

    fields: Fields
    Y: sparse.csr_matrix
    groups: NDArray[np.uint64]
    """A key for each document, equal for those that a split keeps on one side."""
    copies: NDArray[np.uint64]
    """The same, but equal only for near copies."""
    is_example: NDArray[np.bool_]
    """False for a document that is only to be scored."""
    held: NDArray[np.intp]
    """The documents that have held-out scores, in the order of those."""
