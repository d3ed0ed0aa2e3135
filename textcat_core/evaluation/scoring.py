"""Evaluating one model on one test part."""

import dataclasses
import math
import numbers
import time
from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from textcat_core.compute import as_indicator, run_chunks
from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.prediction import Prediction
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import to_indicator
from textcat_core.errors import ConfigError, DataError
from textcat_core.evaluation.outcome import Outcome
from textcat_core.evaluation.results import Evaluation
from textcat_core.model.config import Config
from textcat_core.model.model import Model, decide
from textcat_core.model.runner import Runner
from textcat_core.plugin.registry import registry
from textcat_core.plugin.spec import split_commas
from textcat_core.plugin.step import Step

Metrics = str | Sequence[str]


def choose_metrics(metrics: Metrics) -> dict[str, Step]:
    """Metrics by the names that results will use. A group, such as `all`, stands for several."""
    specs: list[str] = []
    for item in split_commas(metrics) if isinstance(metrics, str) else metrics:
        if "=" in item and ":" not in item and specs:  # one more parameter of the metric before
            specs[-1] += f",{item}"
            continue
        group = [e for e in registry.entries("metric") if item in e.record.tags]
        specs += map(registry.shortest_name, group) if group else [item]
    if not specs:
        raise ConfigError("No metric was named: try --metrics all.")
    return {spec: Step.create("metric", spec) for spec in specs}


def as_test(test: Corpus, labels: Sequence[str], config: Config) -> Corpus:
    test = test.without_blanks(config.unlabelled).without_splits()
    if not len(test):
        raise DataError(f"{test.name} holds no documents to test on.")
    test = test.match_labels(labels)
    return test.keep_labels(labels) if config.top_labels else test


def evaluate_fold(
    model: Model,
    members: MemberScores,
    test: Corpus,
    space: Collection[str],
    metrics: dict[str, Step],
    runner: Runner,
    details: bool = True,
    thresholds: Sequence[Step] = (),
) -> Evaluation:
    """Decide on the members' scores, and compute the metrics over the labels of `space`.

    `thresholds`, from `tune_members`, say which labels each member would give alone.
    """
    names = list(dict.fromkeys([*model.labels.names, *test.label_names()]))
    labels, truth = dataclasses.replace(model.labels, names=names), to_indicator(test.labels, names)
    start = time.perf_counter()
    prediction = model.decide(members, runner, truth)
    seconds = time.perf_counter() - start
    alone = _member_sets(model, members, prediction, thresholds) if details else []
    outcome = Outcome.of(test, labels, truth, prediction, alone)
    shown = outcome.within(space)
    depth = max(len(labels.table.lineage(label)) for label in shown.labels)
    levels = (shown.at_level(labels.table, level, labels.seed) for level in range(1, depth))
    return Evaluation(
        metrics=_values(metrics, shown.truth, shown.prediction),
        higher_is_better={n: m.abilities.higher_is_better for n, m in metrics.items()},
        levels=[_values(metrics, *level) for level in levels],
        seconds={"fit": 0.0, "predict": seconds},
        data={
            "labels": len(space),
            "folds": 1,
            "train_documents": [model.data["documents"]],
            "test_documents": [len(test)],
            "unlabelled_test_documents": int(np.sum(np.diff(shown.truth.indptr) == 0)),
            "macro_ceiling": len(np.unique(shown.truth.indices)) / len(shown.labels),
            "vocabulary": [],
            "reads_truth": model.decision.abilities.reads_truth,
        },
        config=model.config,
        table=labels.table,
        outcome=outcome if details else None,
        rulebook=model.rulebook,
    )


def _values(
    metrics: dict[str, Step], truth: sparse.csr_matrix, prediction: Prediction
) -> dict[str, list[float]]:
    values = {}
    for name, metric in metrics.items():
        value = metric.call("__call__", truth, prediction)
        if not isinstance(value, numbers.Real) or not math.isfinite(value):
            raise metric.fault(f"returned {value!r}; a metric must be a finite number")
        values[name] = [float(value)]
    return values


def tune_members(
    model: Model, held: MemberScores, Y: sparse.csr_matrix, runner: Runner
) -> list[Step]:
    """For each member, the default decision tuned on its held-out scores, if that can be tuned."""
    decision = Step.create("decision", registry.default("decision"))

    def tune(member: int, _: int) -> Step:
        step = decision.fresh()
        step.call("tune", model.prediction(held.shortlists[member], held), Y)
        return step

    count = len(held.shortlists) if decision.abilities.tune else 0
    return run_chunks(tune, count, size=1, threads=model.context(runner).threads)


def _member_sets(
    model: Model, members: MemberScores, joint: Prediction, thresholds: Sequence[Step]
) -> list[sparse.csr_matrix]:
    """Each member's own labels. With no tuned threshold, it gives as many as the ensemble did."""
    alone = (model.prediction(scores, members) for scores in members.shortlists)
    if thresholds:
        return [decide(t, own, members).sets for t, own in zip(thresholds, alone, strict=True)]
    if len(members.shortlists) < 2:
        return []

    def best_pairs(own: Shortlist) -> sparse.csr_matrix:
        count = min(max(1, joint.sets.nnz), own.values.size)
        cut = np.partition(own.values, -count, axis=None)[-count]
        return as_indicator(own.matrix((own.values >= cut) & (own.values > 0)))

    return [best_pairs(own.shortlist) for own in alone]
