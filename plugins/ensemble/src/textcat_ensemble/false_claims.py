"""More per-label features for `rank` with shortlists, where most labels are in no held-out row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat_core import Context, Shortlist
from textcat_core.checks import saved_array
from textcat_ensemble.blend import Floats
from textcat_ensemble.candidates import Candidates
from textcat_ensemble.forest import LARGEST

_POWER = 3
"""Only a member's high scores count as claims."""


@dataclass(frozen=True, eq=False)
class FalseClaims:
    """How often each member claims a label for documents that lack it.

    A title that is in many texts and labels few of them is just a common word.
    """

    table: Floats
    """A column per label: its training documents that were not held out, the length of its title,
    and each member's false claims."""

    @staticmethod
    def of_documents(lists: Sequence[Shortlist], Y: sparse.csr_matrix) -> list[Shortlist]:
        """For each member, every document's claims."""
        truth = Y.astype(bool)
        return [each.with_values(each.values**_POWER * ~each.pick(truth)) for each in lists]

    @classmethod
    def count(
        cls, claims: Sequence[Shortlist], shares: Floats, Y: sparse.csr_matrix, context: Context
    ) -> Self:
        """`shares` says how much each of the held-out documents counts."""
        table = np.zeros((2 + len(claims), Y.shape[1]), np.float32)
        if context.label_frequencies is not None:
            table[0] = context.label_frequencies - Y.getnnz(axis=0)
        if context.labels is not None:
            table[1] = list(map(len, context.labels.titles))
        for total, each in zip(table[2:], claims, strict=True):
            counted = each.values * shares[:, None]
            total[:] = np.bincount(each.label_table.ravel(), counted.ravel(), len(total))
        return cls(table)

    @classmethod
    def checked(cls, state: Mapping[str, Any], members: int, labels: int) -> Self:
        return cls(saved_array(state, "facts", np.float32, (2 + members, labels), below=LARGEST))

    @property
    def directions(self) -> list[int]:
        """For each feature: whether it may only raise (1) or only lower (-1) a label's chance."""
        return [1, 0, *[-1, 1] * (len(self.table) - 2)]

    def features(self, pairs: Candidates, held: Floats) -> Iterator[Floats]:
        """`held` has each pair's label's count among the held-out documents."""
        is_known = pairs.labels < self.table.shape[1]
        elsewhere, letters, *claimed = self.table[:, pairs.labels * is_known] * is_known
        yield from (elsewhere + held, letters)
        for claims in claimed:
            yield from (claims.round(3), (elsewhere + held + 1) / (claims.round(3) + 0.3))
