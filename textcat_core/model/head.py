"""What follows the members: the combiner, the decision and the confidence."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_indicator, run_chunks
from textcat_core.data.splits import k_folds
from textcat_core.errors import ModelError
from textcat_core.model.config import Config
from textcat_core.model.context import Context
from textcat_core.model.contracts import MemberScores
from textcat_core.model.documents import Documents
from textcat_core.model.members import Scored, batch_size, checked_scores
from textcat_core.model.prediction import Prediction, Scores
from textcat_core.model.recipe import DEFAULT_DECISION
from textcat_core.plugin.step import Step

DEFAULT_CONFIDENCE = "calibrated"
CROSS_FITS = 2


@dataclass(frozen=True, eq=False)
class Batch:
    """Every member's scores for some documents."""

    members: MemberScores
    known: NDArray[np.bool_]
    document_keys: NDArray[np.uint64]
    label_keys: NDArray[np.uint64]

    @classmethod
    def of(cls, scored: Sequence[Scored], documents: Documents, keys: NDArray[np.uint64]) -> Self:
        by_word = [member for member in scored if not member.subword] or scored
        known = np.any([member.known for member in by_word], axis=0)
        members = MemberScores([member.scores for member in scored], documents.lengths)
        return cls(members, known, documents.keys, keys)

    def prediction(self, scores: Scores) -> Prediction:
        if not self.known.all():
            scores = scores * self.known[:, None]
        return Prediction(scores, None, self.members.lengths, self.document_keys, self.label_keys)


@dataclass(frozen=True, eq=False)
class Decided:
    prediction: Prediction
    member_sets: list[sparse.csr_matrix]
    confidence: NDArray[np.float64] | None = None
    accepted: NDArray[np.bool_] | None = None


@dataclass(eq=False)
class Head:
    combiner: Step | None
    decision: Step
    confidence: Step | None
    member_decisions: list[Step] = field(default_factory=list)
    """What each member of an ensemble would decide alone; the error analysis reads this."""

    @classmethod
    def of(cls, config: Config) -> Self:
        confidence = f"{DEFAULT_CONFIDENCE}:accept={config.accept},on={config.accept_on}"
        return cls(
            Step.create("combiner", config.combiner) if config.combiner else None,
            Step.create("decision", config.decision),
            Step.create("confidence", confidence) if config.accept else None,
        )

    @property
    def learns(self) -> bool:
        steps = self.combiner, self.decision, self.confidence
        return any(step and step.has("fit") for step in steps)

    def fit(self, batch: Batch, Y: sparse.csr_matrix, context: Context) -> Self:
        if self.decision.has("fit") or self.confidence:
            prediction = batch.prediction(self._cross_fitted(batch, Y, context))
            if self.decision.has("fit"):
                self.decision.call("fit", prediction, Y, context=context)
            if self.confidence:
                decided = _decide(self.decision, prediction, batch, None)
                self.confidence.call("fit", decided, Y, context=context)
        if self.combiner and self.combiner.has("fit"):
            context = dataclasses.replace(context, groups=batch.document_keys)
            self.combiner.call("fit", batch.members, Y, context=context)

        def decide_alone(member: int, _: int) -> Step:
            step = Step.create("decision", DEFAULT_DECISION)
            step.call("fit", batch.prediction(batch.members.scores[member]), Y, context=context)
            return step

        if (count := len(batch.members.scores)) > 1:
            self.member_decisions = run_chunks(decide_alone, count, size=1, threads=context.threads)
        return self

    def _cross_fitted(self, batch: Batch, Y: sparse.csr_matrix, context: Context) -> Scores:
        """Combined scores, each from a combiner that was not trained on that document."""
        if not (self.combiner and self.combiner.has("fit")):
            return _combine(self.combiner, batch.members, context)
        scores = np.zeros(Y.shape, dtype=np.float32)
        keys = batch.document_keys
        folds = self.combiner.declares("cross_fits", CROSS_FITS)
        for train, held in k_folds(Y, keys, max(2, min(folds, len(set(keys)))), context.seed):
            combiner = self.combiner.fresh()
            part = dataclasses.replace(context, groups=keys[train])
            combiner.call("fit", batch.members.take(train), Y[train], context=part)
            scores[held] = _combine(combiner, batch.members.take(held), context)
        return scores

    def apply(
        self,
        batch: Batch,
        context: Context,
        truth: sparse.csr_matrix = None,
        *,
        alone: bool = False,
    ) -> Decided:
        """Decide; with `alone`, also what each member would have decided on its own."""
        prediction = batch.prediction(_combine(self.combiner, batch.members, context))
        prediction = _decide(self.decision, prediction, batch, truth)
        pairs = zip(self.member_decisions if alone else (), batch.members.scores, strict=False)
        member_sets = [_decide(step, batch.prediction(s), batch, None).sets for step, s in pairs]
        if not self.confidence:
            return Decided(prediction, member_sets)
        confidence = self.confidence.call("confidence", prediction) * batch.known
        cutoff = self.confidence.declares("cutoff")
        accepted = batch.known & (confidence >= (np.inf if cutoff is None else cutoff))
        return Decided(prediction, member_sets, confidence, accepted)


def _combine(combiner: Step | None, members: MemberScores, context: Context) -> Scores:
    if combiner is None:
        return members.scores[0]
    n, labels = members.scores[0].shape
    scores = np.empty((n, labels), dtype=np.float32)
    for start in range(0, n, size := batch_size(labels)):
        rows = slice(start, start + size)
        part = MemberScores([member[rows] for member in members.scores], members.lengths[rows])
        combined = combiner.call("combine", part, context=context)
        scores[rows] = checked_scores(combiner, combined, part.scores[0].shape)
    return scores


def _decide(
    decision: Step, prediction: Prediction, batch: Batch, truth: sparse.csr_matrix
) -> Prediction:
    reads_truth = decision.declares("reads_truth", False)
    if reads_truth and truth is None:
        raise ModelError(f"The decision '{decision.spec}' reads the truth: it only evaluates.")
    sets = as_indicator(decision.call("decide", prediction, *([truth] if reads_truth else [])))
    if sets.shape != prediction.scores.shape:
        raise decision.fault(f"returned sets of shape {sets.shape}, not {prediction.scores.shape}")
    return prediction.with_sets(sets.multiply(batch.known[:, None]))
