"""A prediction beside its truth, over the label space that evaluation uses."""

import dataclasses
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.prediction import Prediction, stack
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelSpace, LabelTable, to_indicator
from textcat_core.evaluation.targets import Retargeted


@dataclass(frozen=True, eq=False)
class Outcome:
    """Every tested document: rows are documents, and columns are `labels`."""

    ids: list[str]
    texts: list[str] | None
    labels: list[str]
    truth: sparse.csr_matrix
    prediction: Prediction
    member_sets: list[sparse.csr_matrix]
    """What each member of an ensemble decides alone, under its own threshold."""
    folds: list[tuple[int, NDArray[np.int64]]]
    """For each fold in turn: its number of rows, and its model's training documents per label."""
    retargeted: list[Retargeted] = dataclasses.field(default_factory=list)
    """For each fold that was trained with `accept` in this run: its verdicts at other targets."""

    @classmethod
    def of(
        cls,
        test: Corpus,
        labels: LabelSpace,
        truth: sparse.csr_matrix,
        prediction: Prediction,
        member_sets: list[sparse.csr_matrix],
    ) -> Self:
        """`labels` are the model's and then those that only the test documents have."""

        def widen(sets: sparse.csr_matrix) -> sparse.csr_matrix:
            return sparse.csr_matrix((sets.data, sets.indices, sets.indptr), truth.shape)

        frequencies: Any = prediction.label_frequencies
        if extra := len(labels) - prediction.shape[1]:
            frequencies = np.pad(frequencies, (0, extra))
            prediction = prediction.replace(
                scores=prediction.shortlist.widened(len(labels)),
                sets=widen(prediction.sets),
                label_keys=labels.keys,
                label_frequencies=frequencies,
            )
        member_sets, folds = list(map(widen, member_sets)), [(len(test), frequencies)]
        return cls(test.ids, test.texts, labels.names, truth, prediction, member_sets, folds)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The folds' outcomes as one."""
        return cls(
            [id_ for part in parts for id_ in part.ids],
            parts[0].texts and [text for part in parts for text in part.texts or ()],
            parts[0].labels,
            stack([part.truth for part in parts]),
            Prediction.stacked([part.prediction for part in parts]),
            [stack(sets) for sets in zip(*(part.member_sets for part in parts), strict=True)],
            [fold for part in parts for fold in part.folds],
            [fold for part in parts for fold in part.retargeted],
        )

    def by_fold(self) -> Iterator[tuple[sparse.csr_matrix, Prediction]]:
        """Each fold's truth and prediction."""
        start = 0
        for size, frequencies in self.folds:
            rows = slice(start, start := start + size)
            own = self.prediction.take(rows).replace(label_frequencies=frequencies)
            yield self.truth[rows], own

    def within(self, space: Collection[str]) -> Self:
        """Only the labels of `space`, and any other that was predicted."""
        keep = np.array([label in space for label in self.labels], dtype=bool)
        keep[self.prediction.sets.indices] = True
        if keep.all():
            return self
        columns, old = np.flatnonzero(keep), self.prediction
        keys = None if old.label_keys is None else old.label_keys[columns]
        folds = [(size, frequencies[columns]) for size, frequencies in self.folds]
        return dataclasses.replace(
            self,
            labels=[self.labels[column] for column in columns],
            truth=self.truth[:, columns],
            prediction=old.replace(
                scores=old.shortlist.only(columns),
                sets=old.sets[:, columns],
                label_keys=keys,
                label_frequencies=folds[0][1],
            ),
            member_sets=[sets[:, columns] for sets in self.member_sets],
            folds=folds,
        )

    def at_level(
        self, table: LabelTable, level: int, seed: int
    ) -> tuple[sparse.csr_matrix, Prediction]:
        """Truth and prediction with each label replaced by its ancestor; 1 is the top level."""
        ancestors = [table.lineage(label)[:level][-1] for label in self.labels]
        space = LabelSpace(sorted(set(ancestors)), table, seed)
        lift = to_indicator([[ancestor] for ancestor in ancestors], space.names)
        lifted = self.prediction.replace(
            scores=self.prediction.shortlist.merged(lift.indices, np.maximum),
            sets=self.prediction.sets @ lift,
            label_keys=space.keys,
            label_frequencies=np.bincount(lift.indices, self.folds[0][1]).astype(np.int64),
        )
        return (self.truth @ lift).sign().sorted_indices(), lifted
