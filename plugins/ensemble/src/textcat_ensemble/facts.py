"""What is known of a label that no held-out document has, as most of many labels are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat_core import Context, Shortlist
from textcat_core.checks import saved_array
from textcat_ensemble.blend import Floats
from textcat_ensemble.candidates import Candidates
from textcat_ensemble.trees import LARGEST

_POWER = 3
"""Only a member's high scores count as claims."""


@dataclass(frozen=True, eq=False)
class Facts:
    table: Floats
    """For each label: its training documents that were not held out, the length of its title, and
    how often each member claims it. A title that is in many texts and labels few is a plain word.
    """

    @classmethod
    def count(cls, lists: Sequence[Shortlist], Y: sparse.csr_matrix, context: Context) -> Self:
        table = np.zeros((2 + len(lists), Y.shape[1]), np.float32)
        if context.label_frequencies is not None:
            table[0] = context.label_frequencies - Y.getnnz(axis=0)
        if context.labels is not None:
            table[1] = list(map(len, context.labels.titles))
        for claims, each in zip(table[2:], lists, strict=True):
            claims[:] = np.bincount(
                each.label_table.ravel(), each.values.ravel() ** _POWER, len(claims)
            )
        return cls(table)

    @classmethod
    def checked(cls, state: Mapping[str, Any], members: int, labels: int) -> Self:
        return cls(saved_array(state, "facts", np.float32, (2 + members, labels), below=LARGEST))

    @property
    def width(self) -> int:
        return 2 * len(self.table) - 2

    def features(
        self, pairs: Candidates, lists: Sequence[Shortlist], held: Any, is_counted: bool
    ) -> Iterator[Any]:
        """`held` has the label's count among the other held-out documents, for each pair."""
        is_known = pairs.labels < self.table.shape[1]
        elsewhere, letters, *claimed = self.table[:, pairs.labels * is_known] * is_known
        yield from (elsewhere + held, letters)
        for claims, each in zip(claimed, lists, strict=True):
            own = each.values[pairs.rows, pairs.places] ** _POWER * is_counted
            others = np.maximum(claims - own, 0).round(3)
            yield from (others, (elsewhere + held + 1) / (others + 0.3))
