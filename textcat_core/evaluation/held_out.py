"""Scores and labels for every document of a corpus, from fits that did not see it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import check_memory
from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.prediction import Prediction, stack
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelSpace
from textcat_core.errors import ConfigError, DataError
from textcat_core.evaluation.crossval import resolve_alike
from textcat_core.model.config import Member
from textcat_core.model.documents import TrainingSet, chains_of
from textcat_core.model.fitting import Fit, Fits, Job, fit_members
from textcat_core.model.head import fit_decision, new_head
from textcat_core.model.members import Scored, gather
from textcat_core.model.model import Model
from textcat_core.model.planning import MOST_HELD_OUT
from textcat_core.model.resolving import UnresolvedConfig
from textcat_core.model.runner import Runner
from textcat_core.model.training import check_dense_steps, check_weights
from textcat_core.splits import Rows, Split, example_folds

_COPIES = 3
"""Of the members' scores: the folds', the joined ones, and the part that a combiner fits on."""


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut:
    """What `cross_predict` gives. Rows are all the documents, in order; columns are `labels`."""

    corpus: Corpus
    """The documents, with the label table attached and their labels spelt as in a model."""
    labels: LabelSpace
    truth: sparse.csr_matrix
    """The labels that were learned from, as an indicator matrix; other rows are empty."""
    is_example: NDArray[np.bool_]
    """False for a document that no fit saw: its label is blank or split, or its weight is 0."""
    members: MemberScores
    """Each member's scores."""
    prediction: Prediction
    """The combined scores, and the decided label sets."""


def predict_held_out(
    unresolved: Sequence[UnresolvedConfig], corpus: Corpus, folds: int, runner: Runner
) -> list[HeldOut]:
    first = unresolved[0]
    if first.has_uncoded:
        raise ConfigError("Held-out scores for every document are made without --uncoded.")
    table = first.table()
    corpus = corpus.match_labels() if table is None else corpus.with_table(table)
    is_example = np.array(corpus.weights or [1] * len(corpus)) > 0
    if corpus.blanks and first.setting("unlabelled") != "negative":
        is_example &= ~np.array(corpus.blanks)
    if corpus.splits:
        is_example &= [not own for own in corpus.splits]
    known = corpus.without_blanks(first.setting("unlabelled") or "skip").without_splits()
    settled, _ = first.settle(known)
    if any(corpus.splits):  # with some of its labels unknown, a document is not coded yet
        pairs = zip(corpus.labels, corpus.splits, strict=True)
        given: list[Any] = [None if split else labels for labels, split in pairs]
        corpus = dataclasses.replace(corpus, labels=given)
    configs = resolve_alike(unresolved, settled)
    members = dict.fromkeys(member for config in configs for member in config.members)

    labelled = dataclasses.replace(
        corpus,
        labels=[labels if is_example[row] else [] for row, labels in enumerate(corpus.labels)],
        weights=[weight or 1 for weight in corpus.weights],
    )
    labelled = labelled.keep_labels(settled.label_names()) if configs[0].top_labels else labelled
    data = TrainingSet.of(labelled, chains_of(members), rulebook=first.rulebook(settled, configs))
    if (distinct := len(np.unique(data.split_keys[is_example]))) < 2:
        what = "distinct documents" if data.groups is None else "groups"
        raise DataError(f"Held-out scores need two {what} or more; {corpus.name} has one.")
    examples = data.take(np.flatnonzero(is_example))
    heads = [new_head(dataclasses.replace(c, accept=None), examples) for c in configs]
    check_weights(configs, data)
    jobs: dict[Job, list[Member]] = {}
    for head in heads:
        if head.decision.abilities.reads_truth:
            raise ConfigError("Held-out labels cannot come from a decision that reads the truth.")
        check_dense_steps(head, data, len(data))
        jobs.setdefault(_job(head), []).extend(head.config.members)
    width = max(2 * (config.shortlist or 0) or len(data.labels) for config in configs)
    check_memory(_COPIES * 4 * len(members) * len(data) * width, "The held-out scores")

    def fit_fold(split: Split) -> Fits:
        rest = data.without(np.delete(np.arange(len(data)), split.train))
        rest = rest.without_unseen_names(corpus.declared_labels)
        return fit_members(jobs, rest, data.take(split.held), runner)

    splits = example_folds(
        data.Y, data.split_keys, is_example, min(folds, distinct), configs[0].seed
    )
    by_fold = runner.map_folds(fit_fold, splits, "Folds")
    order, results = np.argsort(np.concatenate([split.held for split in splits])), []
    for head in heads:
        fits = [[fold[_job(head)][member] for fold in by_fold] for member in head.config.members]
        scored = [_in_order(own, order) for own in fits]
        scores = gather(
            [own[0].member for own in fits], scored, data, head.config.knows_parts_of_words
        )
        context, keys = head.context(runner), data.split_keys
        with_fields = data.field_examples(np.arange(len(data)), is_example)
        prediction = fit_decision(
            head, scores, data.Y, keys, is_example, context, MOST_HELD_OUT, with_fields
        )
        results.append(HeldOut(corpus, head.labels, data.Y, is_example, scores, prediction))
    return results


def _job(head: Model) -> Job:
    return Job(head.config.seed, shortlist=head.config.shortlist or None)


def _in_order(fits: Sequence[Fit], order: Rows) -> Scored:
    """One member's scores from all the folds."""
    scores, known = zip(*(fit.tested for fit in fits if fit.tested), strict=True)
    return Shortlist.stacked(scores)[order], stack(known)[order]
