"""A fitted model, and the one way from documents to labels: `prepare`, `score`, `decide`."""

import dataclasses
import functools
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_indicator
from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.context import Context, Features
from textcat_core.contracts.prediction import Prediction
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelSpace
from textcat_core.data.merging import conform
from textcat_core.errors import ConfigError, ModelError, note, some
from textcat_core.model.config import Config
from textcat_core.model.documents import Chains, Documents, Titles, preprocess_titles, titles_of
from textcat_core.model.encodings import Encodings
from textcat_core.model.guesses import with_guessed_in_review
from textcat_core.model.members import FittedMember, featurize, gather, scores_of
from textcat_core.model.memory import Memory
from textcat_core.model.overruling import overrule_scores, overrule_sets, overrule_verdicts
from textcat_core.model.runner import Runner
from textcat_core.model.verdicts import decided_otherwise, judge
from textcat_core.plugin.step import Step


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    """The fitted steps and what they need. Without members it is called a head."""

    config: Config
    labels: LabelSpace
    frequencies: NDArray[np.int64]
    data: dict[str, Any]
    """The training data's name, size and reading, and any ready features' count and names."""
    combiner: Step | None
    decision: Step
    confidence: Step | None
    rescorer: Step | None = None
    other_decision: Step | None = None
    """Replaces the decision in one call of `predict`; never saved."""
    chains: Chains = dataclasses.field(default_factory=dict)
    members: Sequence[FittedMember] = ()
    ids: Sequence[str] = ()
    """The ids of the members' training rows; rows past these are phrases, and then titles."""
    rulebook: Step | None = None
    phrases: Sequence[int] = ()
    """For the training rows that follow the documents: which phrase of the index each is."""
    memory: Memory | None = None

    @property
    def learns(self) -> bool:
        """Whether any step after the members has to be fitted."""
        steps = self.combiner, self.decision, self.confidence
        return bool(self.rescorer) or any(step and step.abilities.fit for step in steps)

    @property
    def field_names(self) -> Sequence[str]:
        """The fields that it learned from."""
        return self.data["reading"].get("field_columns", ())

    @property
    def column_names(self) -> list[str]:
        """The fields that a document must have: those, and any that its rules look at."""
        carried = self.data["reading"].get("carried_columns", ())
        return list(dict.fromkeys([*self.field_names, *carried]))

    def note_fields(self) -> None:
        """Tell the user what each field was taken for, and whether it is of use."""
        if self.rescorer and self.rescorer.abilities.describe:
            for sentence in self.rescorer.call("describe"):
                note(sentence)

    def prepare(self, corpus: Corpus) -> Documents:
        """Preprocess the texts, or check the ready features."""
        conformed = conform(corpus, self.data.get("features"), self.data.get("feature_names", ()))
        if unused := [name for name in corpus.learned_fields() if name not in self.column_names]:
            names = some(map(repr, unused))
            warnings.warn(f"The model was trained without the field(s) {names}.", stacklevel=2)
        return Documents.prepare(conformed, self.chains, self.rulebook, self.field_names)

    def score(
        self, documents: Documents, runner: Runner, features: Sequence[Features] = ()
    ) -> MemberScores:
        """Each member's scores. A caller that has the documents' `features` may pass them."""
        scored, features = [], features or self.features(documents, runner)
        for member, X in zip(self.members, features, strict=True):
            scored.append(member.score(X, len(self.labels), self.context(runner, member)))
        return gather(self.members, scored, documents, self.config.knows_parts_of_words)

    def decide(
        self, members: MemberScores, runner: Runner, truth: sparse.csr_matrix | None = None
    ) -> Prediction:
        """Combine, decide and, with `accept`, judge. `truth` is for a decision that reads it."""
        context = self.context(runner)
        scores, usual = combine(self.combiner, members, context), None
        if self.rescorer:
            scores = rescored(self.rescorer, scores, "rescore", members.fields, context)
            if self.confidence and self.rescorer.abilities.familiar:
                usual = self.rescorer.call("familiar", members.fields)
        undecided = self.prediction(scores, members)
        prediction = overrule_sets(decide(self.decision, undecided, members, truth), self.labels)
        if self.confidence:
            prediction = judge(self.confidence, prediction, members, context, usual)
            prediction = with_guessed_in_review(prediction, self.data.get("guessed", ()))
        if self.other_decision:
            other = overrule_sets(decide(self.other_decision, undecided, members), self.labels)
            prediction = decided_otherwise(prediction, other, self.config.accept_on)
        return overrule_verdicts(prediction, self.config.accept_on)

    def with_decision(self, spec: str | None) -> "Model":
        """The model with another decision, which must need no training."""
        step = None if spec is None else Step.create("decision", spec)
        if step is None or step.spec == self.decision.spec:
            return self
        if step.abilities.fit or step.abilities.reads_truth:
            raise ConfigError(
                f"The decision '{spec}' needs labelled documents, so it can only be chosen in "
                "training. Here, use one such as threshold:at=0.3 or top:k=2."
            )
        return dataclasses.replace(self, other_decision=step)

    def prediction(
        self, scores: Shortlist, members: MemberScores, overruled: bool = True
    ) -> Prediction:
        """A prediction with no label sets yet. A text with no known word scores 0."""
        if not members.known.all():
            scores = scores.with_values(scores.values * members.known[:, None])
        if overruled and members.rulings is not None:
            scores = overrule_scores(scores, members.rulings, self.labels)
        return Prediction(
            scores,
            lengths=members.lengths,
            document_keys=members.keys,
            label_keys=self.labels.keys,
            texts=members.texts,
            label_frequencies=self.frequencies,
            trained_on=self.data["documents"],
            rulings=members.rulings,
        )

    def features(
        self, documents: Documents, runner: Runner, encodings: Encodings | None = None
    ) -> list[Features]:
        """Each member's features. Equal ones are made once."""
        distinct = {member.config.feature_key: member for member in self.members}
        context = runner.context(seed=self.config.seed)
        done = {
            key: featurize(member.rep, documents.input(member.config), context, None, encodings)
            for key, member in distinct.items()
        }
        return [done[member.config.feature_key] for member in self.members]

    def context(self, runner: Runner, member: FittedMember | None = None) -> Context:
        def titles() -> Features | None:
            if member is None or member.rep is None:
                return None
            return featurize(member.rep, titles_of(member.config, self._titles, self.labels))

        return runner.context(
            seed=self.config.seed,
            labels=self.labels,
            label_frequencies=self.frequencies,
            shortlist=self.config.shortlist or None,
            make_titles=titles,
        )

    @functools.cached_property
    def _titles(self) -> Titles:
        return preprocess_titles(self.chains, self.labels, self.rulebook)


def combine(combiner: Step | None, members: MemberScores, context: Context) -> Shortlist:
    first = members.shortlists[0]
    return scores_of(combiner, "combine", members.take, first.shape, context) if combiner else first


def rescored(
    step: Step, scores: Shortlist, method: str, given: object, context: Context
) -> Shortlist:
    values = np.asarray(step.call(method, scores, given, context=context), np.float32)
    if values.shape != scores.values.shape or not ((values >= 0) & (values <= 1)).all():
        raise step.fault("must return a score in [0, 1] for each that it is given")
    return scores.with_values(values)


def decide(
    decision: Step,
    prediction: Prediction,
    members: MemberScores,
    truth: sparse.csr_matrix | None = None,
) -> Prediction:
    """The prediction with its label sets."""
    reads_truth = decision.abilities.reads_truth
    if reads_truth and truth is None:
        raise ModelError(f"The decision '{decision.spec}' reads the truth: it only evaluates.")
    sets = as_indicator(decision.call("decide", prediction, *([truth] if reads_truth else [])))
    if sets.shape != prediction.shape:
        raise decision.fault(f"returned sets of shape {sets.shape}, not {prediction.shape}")
    return prediction.with_sets(sets.multiply(members.known[:, None]))
