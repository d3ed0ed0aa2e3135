"""What an existing code list already has a code for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import Corpus, LabelSpace, LabelTable
from textcat_discover.answers import Answer, read_answers
from textcat_discover.assigning import Assigned, Clusters, units_of
from textcat_discover.rows import Rows
from textcat_discover.vectors import membership, renumbered

_NEARLY_AS_NEAR = 0.9
_LEAST_FIT = 0.5
_LEAST_EXAMPLES, _LEAST_SHARE = 3, 0.5


@dataclass(frozen=True)
class Listed:
    """The texts that describe the list's codes: names and notes, and then the coded examples.

    They are read as further rows, after the user's, so that all have vectors of one kind.
    """

    answers: list[Answer]
    labels: list[str]
    examples: int

    @classmethod
    def of(cls, table: LabelTable, examples: Corpus | None) -> Self:
        space = LabelSpace(table.leaves, table)
        described = [*enumerate(space.titles), *space.synonyms, *space.notes]
        named = _read([(space.names[at], text) for at, text in described])
        rows = zip(examples.texts or (), examples.labels, strict=True) if examples else ()
        coded = _read([(k, text) for text, labels in rows for k in labels if k in table.titles])
        every = [*named, *coded]
        return cls([answer for _, answer in every], [label for label, _ in every], len(coded))

    def lacking(self, assigned: Assigned, rows: Rows, clusters: Clusters) -> Assigned:
        """The rows that are not coded and have a cluster that no code claims, with those alone."""
        examples = range(len(rows.wholes) - self.examples, len(rows.wholes))
        is_claimed = self._near_a_code(rows, clusters) | _hold_examples(rows, examples, clusters)
        coded = {rows.wholes[row] for row in examples}
        unclaimed = {
            row: {at: passage for at, passage in own.items() if not is_claimed[at]}
            for row, own in assigned.items()
            if rows.wholes[row] not in coded
        }
        return {row: own for row, own in unclaimed.items() if own or not assigned[row]}

    def _near_a_code(self, rows: Rows, clusters: Clusters) -> NDArray[np.bool_]:
        """A code claims the cluster nearest to its texts, and those that are nearly as near."""
        described = rows.vectors[np.array(rows.wholes[-len(self.labels) :])]
        prototypes = described.sums(membership(renumbered(np.array(self.labels)))).unit()
        cosines = prototypes.products(clusters.centroids)
        floors = np.maximum(
            _NEARLY_AS_NEAR * cosines.max(axis=1), _LEAST_FIT * clusters.median_cosine
        )
        return np.asarray((cosines >= floors[:, None]).any(axis=0))


def _read(pairs: Sequence[tuple[str, str]]) -> list[tuple[str, Answer]]:
    read = zip(pairs, read_answers([text for _, text in pairs]), strict=True)
    return [(label, answer) for (label, _), answer in read if not answer.reason]


def _hold_examples(rows: Rows, examples: range, clusters: Clusters) -> NDArray[np.bool_]:
    """The clusters that have about their share of the examples.

    This finds a broad code's many clusters, which are not all near its centre.
    """
    units = units_of(rows, examples, None).values() if examples else ()
    fitting = [unit for own in units for unit in own if clusters.belongs[unit]]
    found = np.bincount(clusters.nearest[fitting], minlength=len(clusters.sizes))
    expected = len(fitting) * clusters.sizes / max(clusters.sizes.sum(), 1)
    return found >= np.maximum(_LEAST_EXAMPLES, _LEAST_SHARE * expected)
