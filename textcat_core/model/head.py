"""Fitting what follows the members, on their held-out scores: combiner, decision, confidence."""

import dataclasses
import time
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.context import Context
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.data.identity import Keys
from textcat_core.model.config import Config
from textcat_core.model.documents import TrainingSet
from textcat_core.model.model import Model, apply, combine
from textcat_core.model.runner import Runner
from textcat_core.plugin.step import Step
from textcat_core.splits import k_folds

DEFAULT_CONFIDENCE = "calibrated"


def new_head(config: Config, data: TrainingSet) -> Model:
    """A model with no members yet, and with nothing fitted."""
    confidence = f"{DEFAULT_CONFIDENCE}:accept={config.accept},on={config.accept_on}"
    return Model(
        config=config,
        labels=dataclasses.replace(data.labels, seed=config.seed),
        frequencies=data.frequencies,
        data=data.about | {"documents": len(data)},
        combiner=Step.create("combiner", config.combiner) if config.combiner else None,
        decision=Step.create("decision", config.decision),
        confidence=Step.create("confidence", confidence) if config.accept else None,
    )


def learns(head: Model) -> bool:
    return any(
        step and step.abilities.fit for step in (head.combiner, head.decision, head.confidence)
    )


def fit_head(
    runner: Runner,
    head: Model,
    held: MemberScores,
    Y: sparse.csr_matrix,
    groups: Keys,
    texts: Any,
    text_groups: Keys,
) -> tuple[Model, sparse.csr_matrix | None, float]:
    """The fitted head, the held-out documents' labels if it was tuned on them, and the seconds."""
    start, context, measured = time.perf_counter(), head.context(runner), None
    if head.decision.abilities.fit or head.confidence:
        prediction = head.prediction(_cross_fitted(head.combiner, held, Y, groups, context), held)
        if head.decision.abilities.fit:
            head.decision.call("fit", prediction, Y, context=context)
        decided = apply(head.decision, prediction, held, Y)
        measured = decided.sets
        if head.confidence:
            head.confidence.call(
                "fit",
                decided,
                Y,
                context=dataclasses.replace(
                    context, texts=texts, text_groups=text_groups, groups=groups
                ),
            )
    if head.combiner and head.combiner.abilities.fit:
        head.combiner.call("fit", held, Y, context=dataclasses.replace(context, groups=groups))
    return head, measured, time.perf_counter() - start


def _cross_fitted(
    combiner: Step | None, held: MemberScores, Y: sparse.csr_matrix, groups: Keys, context: Context
) -> Shortlist:
    """Combined scores, each from a combiner that was not trained on that document."""
    if not (combiner and combiner.abilities.fit):
        return combine(combiner, held, context)
    folds = max(2, min(combiner.abilities.cross_fits, len(set(groups))))
    splits, parts = k_folds(Y, groups, folds, context.seed), []
    for train, rows in splits:
        # The counts would give away the labels of the documents that the twin is to score.
        counts = context.label_frequencies - Y[rows].getnnz(axis=0)
        twin, unaware = combiner.fresh(), dataclasses.replace(context, label_frequencies=counts)
        part = dataclasses.replace(unaware, groups=groups[train])
        twin.call("fit", held.take(train), Y[train], context=part)
        parts.append(combine(twin, held.take(rows), unaware))
    return Shortlist.stacked(parts)[np.argsort(np.concatenate([rows for _, rows in splits]))]
