"""A prediction beside its truth, over the label space that evaluation uses."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable, to_indicator
from textcat_core.model.documents import label_keys
from textcat_core.model.head import Decided
from textcat_core.model.prediction import Prediction


@dataclass(frozen=True, eq=False)
class Outcome:
    """Every tested document: rows are documents, and columns are `labels`."""

    ids: list[str]
    texts: list[str] | None
    labels: list[str]
    truth: sparse.csr_matrix
    prediction: Prediction
    member_sets: list[sparse.csr_matrix]
    """What each member of an ensemble decides alone, under its own tuned threshold."""
    confidence: NDArray[np.float64] | None
    accepted: NDArray[np.bool_] | None

    @classmethod
    def of(cls, test: Corpus, labels: list[str], decided: Decided, seed: int) -> Self:
        """`labels` are the model's and then those that only the test documents have."""
        scores = decided.prediction.scores
        extra = len(labels) - scores.shape[1]

        def widen(sets: sparse.csr_matrix) -> sparse.csr_matrix:
            return sparse.csr_matrix(
                (sets.data, sets.indices, sets.indptr), (len(test), len(labels))
            )

        prediction = dataclasses.replace(
            decided.prediction,
            scores=np.pad(scores, ((0, 0), (0, extra))) if extra else scores,
            sets=widen(decided.prediction.sets),
            label_keys=label_keys(labels, seed),
        )
        truth, member_sets = (
            to_indicator(test.labels, labels),
            list(map(widen, decided.member_sets)),
        )
        return cls(
            test.ids,
            test.texts,
            labels,
            truth,
            prediction,
            member_sets,
            decided.confidence,
            decided.accepted,
        )

    def within(self, space: Iterable[str]) -> Self:
        """Only the labels of `space`, and any other that was predicted."""
        wanted = set(space)
        keep = np.array([label in wanted for label in self.labels], dtype=bool)
        keep[self.prediction.sets.indices] = True
        columns, old = np.flatnonzero(keep), self.prediction
        keys = None if old.label_keys is None else old.label_keys[columns]
        scores = old.scores if keep.all() else np.take(old.scores, columns, axis=1)
        return dataclasses.replace(
            self,
            labels=[self.labels[column] for column in columns],
            truth=self.truth[:, columns],
            prediction=dataclasses.replace(
                old, scores=scores, sets=old.sets[:, columns], label_keys=keys
            ),
            member_sets=[sets[:, columns] for sets in self.member_sets],
        )

    def at_level(
        self, table: LabelTable, level: int, seed: int
    ) -> tuple[sparse.csr_matrix, Prediction]:
        """Truth and prediction with each label replaced by its ancestor; 1 is the top level."""
        ancestors = [table.lineage(label)[:level][-1] for label in self.labels]
        names = sorted(set(ancestors))
        lift = to_indicator([[ancestor] for ancestor in ancestors], names)
        children = lift.tocsc()
        scores = np.maximum.reduceat(
            self.prediction.scores[:, children.indices], children.indptr[:-1], 1
        )
        prediction = dataclasses.replace(
            self.prediction,
            scores=scores,
            sets=self.prediction.sets @ lift,
            label_keys=label_keys(names, seed),
        )
        return (self.truth @ lift).sign().sorted_indices(), prediction

    def right(self, on: str) -> NDArray[np.bool_]:
        """Whether each document's whole label `set`, or its `top` label, is right."""
        return self.prediction.is_right(self.truth, on)


def pool(outcomes: Sequence[Outcome]) -> Outcome:
    """The folds' outcomes as one."""
    first = outcomes[0]
    if len(outcomes) == 1:
        return first

    def joined(owners: Sequence[Any], name: str) -> Any:
        parts = [getattr(owner, name) for owner in owners]
        if parts[0] is None:
            return None
        if isinstance(parts[0], list):
            return [item for part in parts for item in part]
        return sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts)

    predictions = [outcome.prediction for outcome in outcomes]
    by_row = {n: joined(predictions, n) for n in ("scores", "sets", "lengths", "document_keys")}
    members = zip(*(outcome.member_sets for outcome in outcomes), strict=True)
    return dataclasses.replace(
        first,
        **{n: joined(outcomes, n) for n in ("ids", "texts", "truth", "confidence", "accepted")},
        prediction=dataclasses.replace(first.prediction, **by_row),
        member_sets=[sparse.vstack(parts, "csr") for parts in members],
    )
