"""Fitting what follows the members, on their held-out scores: from combiner to confidence."""

import dataclasses
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.abilities import CutoffFor
from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.context import Context
from textcat_core.contracts.fields import FieldExamples
from textcat_core.contracts.prediction import Prediction
from textcat_core.contracts.ruling import left_to_model
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.data.identity import Keys
from textcat_core.model.config import Config
from textcat_core.model.documents import TrainingSet
from textcat_core.model.guesses import can_be_judged, guessed_labels
from textcat_core.model.model import Model, combine, decide, rescored
from textcat_core.model.overruling import overrule_sets
from textcat_core.model.runner import Runner
from textcat_core.model.verdicts import if_taken
from textcat_core.plugin.step import Step
from textcat_core.splits import Rows, example_folds

CONFIDENCE = "calibrated"
"""By the contract, the confidence that `--accept` uses has this name, whoever wrote it."""


class FittedHead(NamedTuple):
    model: Model
    sets: sparse.csr_matrix | None
    """The labels that the held-out documents got, if the decision or a confidence was fitted."""
    seconds: float
    cutoff_for: CutoffFor | None = None
    """The confidence's. It is no part of its state, so it would not come back from an executor."""


def new_head(config: Config, data: TrainingSet) -> Model:
    """A model with no members yet, and with nothing fitted."""
    confidence = f"{CONFIDENCE}:accept={config.accept},on={config.accept_on}"
    guessed = [] if data.is_guess is None else guessed_labels(data.Y, data.is_guess)
    return Model(
        config=config,
        labels=dataclasses.replace(data.labels, seed=config.seed),
        frequencies=data.frequencies,
        data=data.about | {"documents": len(data)} | ({"guessed": guessed} if guessed else {}),
        combiner=Step.create("combiner", config.combiner) if config.combiner else None,
        decision=Step.create("decision", config.decision),
        confidence=Step.create("confidence", confidence) if config.accept else None,
        rescorer=Step.create("rescorer", str(config.rescorer)) if config.rescores else None,
    )


def fit_head(
    runner: Runner,
    head: Model,
    held: MemberScores,
    Y: sparse.csr_matrix,
    groups: Keys,
    for_confidence: Mapping[str, Any],
    examples: FieldExamples | None = None,
    is_guess: NDArray[np.bool_] | None = None,
    *,
    decides: bool = False,
) -> FittedHead:
    """Fit on the held-out documents, whose labels are `Y` and whose split keys are `groups`.

    `for_confidence` has the fields of `Context` that only a confidence gets. With `decides`, the
    documents are labelled even if no step needs that.
    """
    start, sets = time.perf_counter(), None
    context = head.context(runner)
    grouped = dataclasses.replace(context, groups=groups)
    if decides or head.decision.abilities.fit or head.confidence or head.rescorer:
        every = np.ones(len(groups), bool)
        decided = fit_decision(head, held, Y, groups, every, context, examples=examples)
        sets = decided.sets
        if head.confidence:
            with_texts = dataclasses.replace(grouped, **for_confidence)
            _fit_confidence(head.confidence, head, decided, held, Y, with_texts, is_guess)
    if head.combiner and head.combiner.abilities.fit:
        head.combiner.call("fit", held, Y, context=grouped)
    cutoff_for = head.confidence.abilities.cutoff_for if head.confidence else None
    return FittedHead(head, sets, time.perf_counter() - start, cutoff_for)


def _fit_confidence(
    step: Step,
    head: Model,
    decided: Prediction,
    held: MemberScores,
    Y: sparse.csr_matrix,
    context: Context,
    is_guess: NDArray[np.bool_] | None,
) -> None:
    """The promise is about the documents that an index and rules leave to the model, and is not
    borne out by guessed labels."""
    left = np.arange(Y.shape[0])
    if decided.rulings is not None:
        left = left[left_to_model(decided.rulings, head.config.accept_on)]
    if is_guess is not None:
        left = left[can_be_judged(decided, Y, is_guess, head.data.get("guessed", ()))[left]]
    if len(left) < Y.shape[0] and context.groups is not None and context.copies is not None:
        decided, held, Y = decided.take(left), held.take(left), Y[left]
        context.groups, context.copies = context.groups[left], context.copies[left]
    step.call("fit", decided, Y, context=context, **if_taken(step, "fit", held))


def fit_decision(
    head: Model,
    held: MemberScores,
    Y: sparse.csr_matrix,
    groups: Keys,
    is_example: NDArray[np.bool_],
    context: Context,
    most: int | None = None,
    examples: FieldExamples | None = None,
) -> Prediction:
    """Tune the decision on the examples' cross-fitted scores, and decide on every document.

    Each fit of the combiner gets at most `most` documents. A rescorer is fitted on `examples`.
    """
    if head.combiner and head.combiner.abilities.fit:
        k = max(2, min(head.combiner.abilities.cross_fits, len(np.unique(groups[is_example]))))
        shuffled = np.random.default_rng(context.seed).permutation
        folds = example_folds(Y, groups, is_example, k, context.seed)
        splits = [(np.sort(shuffled(train)[:most]), rows) for train, rows in folds]
        grouped = dataclasses.replace(context, groups=groups)
        scores = cross_fit(head.combiner.spec, held, Y, splits, grouped)
    else:
        scores = combine(head.combiner, held, context)
    if head.rescorer:
        known = head.prediction(scores, held, overruled=False).shortlist
        scores = rescored(head.rescorer, known, "fit_transform", examples, context)
    prediction = head.prediction(scores, held)
    if head.decision.abilities.fit:
        rows = slice(None) if is_example.all() else np.flatnonzero(is_example)
        # A threshold is for the model's own scores, which a ruling's 1 says nothing about.
        own = (
            head.prediction(scores, held, overruled=False)
            if held.rulings is not None
            else prediction
        )
        head.decision.call("fit", own.take(rows), Y[rows], context=context)
    return overrule_sets(decide(head.decision, prediction, held, Y), head.labels)


def cross_fit(
    combiner: str,
    members: MemberScores,
    Y: sparse.csr_matrix,
    splits: Sequence[tuple[Rows, Rows]],
    context: Context,
) -> Shortlist:
    """Combined scores, each from a fit of the combiner that did not see that document.

    Args:
        combiner: Its written form, such as `"rank"`. It need not have `fit`.
        members: The members' held-out scores for some documents.
        Y: The labels of those documents, documents × labels.
        splits: Pairs of rows: those to fit on, and those to score. No row is scored twice.
        context: Its `groups`, if any, has a key for each of the documents.

    Returns:
        A row for each scored document, in the order of `members`.
    """
    parts, counts, groups = [], context.label_frequencies, context.groups
    for train, held in splits:
        # The counts would give away the labels of the documents that are to be scored.
        rest = None if counts is None else counts - Y[held].getnnz(axis=0)
        without_held = dataclasses.replace(context, label_frequencies=rest, groups=None)
        step = Step.create("combiner", combiner)
        if step.abilities.fit:
            own_groups = None if groups is None else groups[train]
            own = dataclasses.replace(without_held, groups=own_groups)
            step.call("fit", members.take(train), Y[train], context=own)
        parts.append(combine(step, members.take(held), without_held))
    return Shortlist.stacked(parts)[np.argsort(np.concatenate([held for _, held in splits]))]
