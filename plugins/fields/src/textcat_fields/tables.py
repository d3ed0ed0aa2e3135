"""All that the columns say: two tables for each view, alone and beside terms, and the crosses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, Shortlist
from textcat_fields.cases import Cases
from textcat_fields.columns import Column
from textcat_fields.crosses import Crosses
from textcat_fields.evidence import Evidence, Occurrences


def with_none(Y: sparse.csr_matrix) -> sparse.csr_matrix:
    """With a last label for the documents that have none, which a field may tell too."""
    none = sparse.csr_matrix(Y.getnnz(axis=1)[:, None] == 0)
    return sparse.csr_matrix(sparse.hstack([Y.astype(bool), none]))


def layout(columns: Sequence[Column]) -> list[tuple[int, bool]]:
    """For each table, its column and whether it is of the interplay."""
    return [
        (at, is_interplay)
        for at, column in enumerate(columns)
        for is_interplay in (False, True)
        for _ in range(column.views)
    ]


@dataclass(frozen=True, eq=False)
class Tables:
    evidence: list[Evidence]
    """In the order of `layout`."""
    is_taught: NDArray[np.bool_]
    """The labels that had a document. Of the others, no field says anything."""
    crosses: Crosses | None = None

    @classmethod
    def fit(cls, cases: Cases, Y: sparse.csr_matrix) -> Self:
        evidence, labels = [], with_none(Y)
        for column, views in enumerate(cases.cells):
            for terms in cases.terms(column) if views else ():
                seen = Occurrences.of(terms, labels)
                evidence += [Evidence.fit(seen, cells) for cells in views]
        return cls(evidence, Y.getnnz(axis=0) > 0)

    def crossed(
        self, cases: Cases, Y: sparse.csr_matrix, columns: Sequence[int], context: Context
    ) -> Self:
        """With crosses of those columns, if there are any."""
        crosses = Crosses.fit(cases, Y, columns, context) if columns else None
        return type(self)(self.evidence, self.is_taught, crosses)

    def features(self, cases: Cases, scores: Shortlist) -> Iterator[NDArray[np.float32]]:
        """Documents × places: each table's evidence, and last that of the crosses."""
        tables, nothing = iter(self.evidence), np.zeros(scores.values.shape, np.float32)
        is_taught = scores.spread(self.is_taught)
        for column, views in enumerate(cases.cells):
            for terms in cases.terms(column) if views else ():
                for cells, table in zip(views, tables, strict=False):
                    yield table.of(terms, cells, scores) * is_taught if len(table) else nothing
        if self.crosses:
            yield np.take_along_axis(self.crosses.of(cases), scores.label_table, 1) * is_taught
        else:
            yield nothing

    def owners(self, columns: Sequence[Column]) -> NDArray[np.bool_]:
        """Columns × `features`: which of those have anything to say of each column."""
        owned = np.zeros((len(columns), len(self.evidence) + 1), bool)
        for place, (at, _) in enumerate(layout(columns)):
            owned[at, place] = len(self.evidence[place]) > 0
        owned[list(self.crosses.columns if self.crosses else ()), -1] = True
        return owned
