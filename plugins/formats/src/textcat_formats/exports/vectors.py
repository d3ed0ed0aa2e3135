"""Rows of ready features, gathered into a matrix that stays sparse if the file was."""

import math
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy  # which loads scipy.sparse only when it is used

from textcat_core import Corpus, DataError
from textcat_formats import limits
from textcat_formats.documents import batched

_MAX_WIDTH = 2**31 - 1
_BYTES_PER_FEATURE = 32
"""Even the plainest classifier keeps a few numbers for each feature."""


@dataclass(slots=True, kw_only=True)
class Vector:
    where: str
    indices: list[int]
    values: list[float]
    labels: list[str]
    id: str | None = None
    is_dense: bool = False

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, self.values)):
            raise DataError(f"{self.where}: a feature is not a finite number.")
        if len(set(self.indices)) < len(self.indices):
            raise DataError(f"{self.where}: a feature's index occurs twice.")


@dataclass(kw_only=True)
class Vectors:
    """A file of features: its rows, and what its header declares."""

    name: str
    rows: Iterator[Vector]
    width: int | None
    fields: dict[str, Any] = field(default_factory=dict)

    def whole(self) -> Corpus:
        return self._corpus(self.rows)

    def batches(self) -> Iterator[Corpus]:
        groups = batched(self.rows, lambda row: 8 * len(row.values))
        yield self._corpus(next(groups, []))
        yield from map(self._corpus, groups)

    def _corpus(self, rows: Iterable[Vector]) -> Corpus:
        indices, values, ends = array("i"), array("d"), [0]
        labels, ids = [], []
        seen: set[str] = set()
        width, is_dense = self.width or 1, True
        for row in rows:
            if (needed := max(row.indices, default=0) + 1) > width:
                width = check_width(needed, row.where)
            seen.update(row.labels)
            limits.check_labels(len(seen), row.where)
            indices.extend(row.indices)
            values.extend(row.values)
            ends.append(len(indices))
            labels.append(row.labels)
            ids += [] if row.id is None else [row.id]
            is_dense &= row.is_dense
        if not labels:
            raise DataError(f"{self.name} {'has only a header' if self.width else 'is empty'}.")
        arrays = np.frombuffer(values), np.frombuffer(indices, np.intc), ends
        matrix = scipy.sparse.csr_matrix(arrays, shape=(len(labels), width))
        matrix.eliminate_zeros()
        if is_dense:
            limits.check_fits(8 * len(labels) * width, f"{self.name}: its features")
            matrix = matrix.toarray()
        return Corpus(features=matrix, labels=labels, ids=ids, **self.fields)


def check_width(width: int, where: str) -> int:
    if width > _MAX_WIDTH:
        raise DataError(f"{where}: over the limit of {_MAX_WIDTH:,} features.")
    limits.check_fits(_BYTES_PER_FEATURE * width, f"{where}: {width:,} features")
    return width
