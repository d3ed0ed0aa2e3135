"""Evaluation: of many pipelines on the same folds or test part, and of one fitted model."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable, to_indicator
from textcat_core.data.splits import Split, hold_out, k_folds
from textcat_core.errors import ConfigError, DataError
from textcat_core.evaluation.outcome import Outcome, pool
from textcat_core.evaluation.results import Evaluation
from textcat_core.evaluation.scoring import Figures, Metrics, choose_metrics, measure
from textcat_core.model.config import Config
from textcat_core.model.documents import Documents, Preprocessing, TrainingSet, label_keys
from textcat_core.model.head import Batch
from textcat_core.model.model import conform
from textcat_core.model.pipeline import Pipeline
from textcat_core.model.runner import Runner
from textcat_core.model.training import held_out_count, train
from textcat_core.plugin.step import Step

DEFAULT_FOLDS = 10

Method = Pipeline | Config | str


@dataclass(frozen=True, eq=False)
class _Fold:
    """One config on one test part."""

    figures: Figures
    outcome: Outcome | None
    train: int
    test: int
    vocabulary: list[int]
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True, eq=False)
class _Judge:
    metrics: dict[str, Step]
    space: set[str]
    """The labels of the training and test parts."""
    table: LabelTable
    details: bool

    def result(
        self, config: Config, folds: Sequence[_Fold], data: dict[str, Any], shared: float = 0
    ) -> Evaluation:
        def by_fold(values: Sequence[dict[str, float]]) -> dict[str, list[float]]:
            return {name: [each[name] for each in values] for name in self.metrics}

        figures = [fold.figures for fold in folds]
        outcomes = [fold.outcome for fold in folds if fold.outcome]
        data = data | {
            "labels": len(self.space),
            "folds": len(folds),
            "train_documents": [fold.train for fold in folds],
            "test_documents": [fold.test for fold in folds],
            "unlabelled_test_documents": sum(each.unlabelled for each in figures),
            "macro_ceiling": float(np.mean([each.macro_ceiling for each in figures])),
            "vocabulary": [max(fold.vocabulary) for fold in folds if fold.vocabulary],
            "reads_truth": Step.create("decision", config.decision).declares("reads_truth", False),
        }
        return Evaluation(
            metrics=by_fold([each.values for each in figures]),
            higher_is_better={
                n: m.declares("higher_is_better", True) for n, m in self.metrics.items()
            },
            levels=[
                by_fold(level) for level in zip(*(each.levels for each in figures), strict=False)
            ],
            seconds={
                "fit": shared + sum(fold.fit_seconds for fold in folds),
                "predict": sum(fold.predict_seconds for fold in folds),
            },
            data=data,
            config=config,
            table=self.table,
            outcome=pool(outcomes).within(self.space) if outcomes else None,
        )


def cross_validate(
    corpus: Corpus,
    methods: Method | Sequence[Method],
    *,
    folds: int | None = None,
    test: Corpus | None = None,
    metrics: Metrics = "default",
    details: bool = True,
) -> list[Evaluation]:
    """Evaluate each method (a `Pipeline`, a `Config` or a `--clf` value) on the same folds.

    Without `folds`, the test part is `test` or the data set's own; with neither there are ten
    folds. Each distinct preprocessing runs once, and each distinct representation and member
    once per fold. The first method's seed makes the folds, and its `jobs`, `device`, `executor`
    and `progress` serve them all.
    """
    chosen = choose_metrics(metrics)
    if folds is not None and (test is not None or folds < 2):
        raise ConfigError("Give either --test or --folds, and at least 2 folds.")
    pipelines = [
        _as_pipeline(m) for m in (methods if isinstance(methods, list | tuple) else [methods])
    ]
    if not pipelines:
        raise ConfigError("There is no method to evaluate.")
    test = test if folds or test is not None else corpus.test
    task, runner = pipelines[0]._settle(corpus), pipelines[0]._runner
    corpus, configs = task.corpus, [pipeline._plan.resolve(task.corpus) for pipeline in pipelines]
    _check_same_task(configs)

    start = time.perf_counter()
    preprocessing = Preprocessing(member.pre for config in configs for member in config.members)
    data = TrainingSet.prepare(corpus, preprocessing, aside=task.aside)
    about = {"name": corpus.name, "documents": len(corpus)}
    if test is None:
        data = _set_aside_once(data, configs)
        splits = _outer_folds(data, folds or DEFAULT_FOLDS, configs[0].seed)
        tested, documents = corpus, data.documents
    else:
        tested = _as_test(test, data.labels, configs[0])
        width = None if corpus.texts is not None else corpus.features.shape[1]
        tested = conform(tested, width, corpus.feature_names)
        splits = [Split(np.arange(len(corpus)), np.arange(len(tested)))]
        documents = preprocessing.documents(tested)
        about["test"] = tested.name
    shared = time.perf_counter() - start
    space = {*corpus.label_names(), *tested.label_names()}
    judge = _Judge(chosen, space, corpus.table or LabelTable(), details)

    def run(split: Split) -> list[_Fold]:
        part = data.take(split.train).without_unseen_names()
        return _run_fold(
            configs, part, tested.take(split.held), documents.take(split.held), judge, runner
        )

    by_config = zip(*runner.each(run, splits, "Folds"), strict=True)
    return [
        judge.result(c, done, about, shared) for c, done in zip(configs, by_config, strict=True)
    ]


def evaluate(pipeline: Pipeline, corpus: Corpus, *, metrics: Metrics = "default") -> Evaluation:
    """Evaluate a fitted pipeline on labelled documents: a data set's test part, if it has one."""
    chosen, model = choose_metrics(metrics), pipeline._fitted
    test = _as_test(corpus.test or corpus, model.labels, model.config)
    seen = {label for label, count in zip(model.labels, model.frequencies, strict=True) if count}
    judge = _Judge(chosen, seen.union(test.label_names()), model.table, details=True)
    labels = list(dict.fromkeys([*model.labels, *test.label_names()]))
    start = time.perf_counter()
    decided = model.decide(model.prepare(test), pipeline._runner, to_indicator(test.labels, labels))
    seconds = time.perf_counter() - start
    outcome = Outcome.of(test, labels, decided, model.config.seed)
    figures = measure(outcome, judge.space, chosen, model.table, model.config.seed)
    fold = _Fold(figures, outcome, model.data["documents"], len(test), [], 0.0, seconds)
    about = {"name": model.data["name"], "documents": model.data["documents"], "test": corpus.name}
    return judge.result(model.config, [fold], about)


def _run_fold(
    configs: Sequence[Config],
    data: TrainingSet,
    test: Corpus,
    documents: Documents,
    judge: _Judge,
    runner: Runner,
) -> list[_Fold]:
    labels = list(dict.fromkeys([*data.labels, *test.label_names()]))
    truth = to_indicator(test.labels, labels)
    folds = []
    for config, trained in zip(configs, train(configs, data, runner, documents), strict=True):
        start = time.perf_counter()
        scored = [member.scored[-1] for member in trained.members]
        batch = Batch.of(scored, documents, label_keys(data.labels, config.seed))
        context = runner.context(config.seed, label_frequencies=data.frequencies)
        decided = trained.head.apply(batch, context, truth, alone=judge.details)
        seconds = time.perf_counter() - start + sum(m.predict_seconds for m in trained.members)
        outcome = Outcome.of(test, labels, decided, config.seed)
        figures = measure(outcome, judge.space, judge.metrics, judge.table, config.seed)
        sizes = len(data.ids), len(test), [member.vocabulary for member in trained.members]
        kept = outcome if judge.details else None
        folds.append(_Fold(figures, kept, *sizes, trained.fit_seconds, seconds))
    return folds


def _as_pipeline(method: Any) -> Pipeline:
    if isinstance(method, Pipeline):
        return method
    return Pipeline(config=method) if isinstance(method, Config) else Pipeline(method)


def _as_test(test: Corpus, labels: Sequence[str], config: Config) -> Corpus:
    if not len(test):
        raise DataError(f"{test.name} holds no documents to test on.")
    test = test.match_labels(labels)
    return test.keep_labels(labels) if config.top_labels else test


def _check_same_task(configs: Sequence[Config]) -> None:
    """The first method settles the labels and the development file, so none may want others."""
    for key in "labels", "top_labels", "dev":
        values = [getattr(config, key) for config in configs]
        if key == "dev":
            values = [value if isinstance(value, str) else None for value in values]
        if set(values) - {None, values[0]}:
            flag = "--" + key.replace("_", "-")
            raise ConfigError(f"The methods differ in {flag}; give it once, for all of them.")


def _set_aside_once(data: TrainingSet, configs: Sequence[Config]) -> TrainingSet:
    """A count of development documents is drawn before the folds, as the second paper does."""
    counts = {config.dev for config in configs if isinstance(config.dev, int)}
    if len(counts) > 1:
        raise ConfigError("The methods differ in --dev; give it once, for all of them.")
    if not counts or data.aside.any():
        return data
    count = held_out_count(counts.pop(), len(data.ids))
    aside = np.zeros(len(data.ids), dtype=bool)
    aside[hold_out(data.Y, data.documents.keys, count, configs[0].seed).held] = True
    return dataclasses.replace(data, aside=aside)


def _outer_folds(data: TrainingSet, k: int, seed: int) -> list[Split]:
    rest, aside = np.flatnonzero(~data.aside), np.flatnonzero(data.aside)
    folds = k_folds(data.Y[rest], data.documents.keys[rest], k, seed)
    return [Split(np.union1d(rest[fold.train], aside), rest[fold.held]) for fold in folds]
