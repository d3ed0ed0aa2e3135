"""`Pipeline`, which every command uses too, and the functions that evaluate it."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np

from textcat_core.contracts.context import Progress, no_progress
from textcat_core.contracts.predicted import PredictedBatches
from textcat_core.contracts.prediction import Prediction
from textcat_core.data.arguments import as_corpus
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable
from textcat_core.data.reading import (
    FRAME_READER,
    is_frame,
    read_corpus,
    read_label_table,
    stream_corpus,
)
from textcat_core.errors import ConfigError, ModelError
from textcat_core.evaluation.crossval import evaluate_configs, evaluate_model
from textcat_core.evaluation.held_out import HeldOut, predict_held_out
from textcat_core.evaluation.results import Evaluation
from textcat_core.evaluation.scoring import Metrics, choose_metrics
from textcat_core.files import FilePath, locked
from textcat_core.messages import one_job
from textcat_core.model.config import Config
from textcat_core.model.documents import TrainingSet, chains_of
from textcat_core.model.languages import language_of
from textcat_core.model.learning import learn
from textcat_core.model.model import Model
from textcat_core.model.modelfile import check_exists, load_model, save_model
from textcat_core.model.records import make_columns, stream_columns
from textcat_core.model.remembered import as_in_training, unlabelled_of, with_reading_rules
from textcat_core.model.resolving import UnresolvedConfig
from textcat_core.model.runner import Runner
from textcat_core.model.uncoded import train_with_uncoded
from textcat_core.plugin.step import Step

_NOT_FLAGS = "self", "config", "jobs", "device", "executor", "progress"


class Pipeline:
    """Preprocessors → representation → classifier for each member, then combiner and decision.

    The arguments are the command line's model options, and override those of `config`. A component
    is written as on the command line, `name:key=value`. Whatever is left out has its default.

    Args:
        clf: A classifier, a preset or a `.toml` file; several make an ensemble.
        labels: A label table, or its file.
        index: Phrases whose code is certain: a table's file, a data frame, or a dict for each row.
        rules: Rules, with the columns when, then, value and column, given in the same ways.
        uncoded: Texts with no labels, to learn from as well: texts, a frame, a `Corpus` or a file,
            or a list of frames, corpora and `Path`s.
        dev: The share or count of documents to hold out, or those documents, or their file.
        config: A TOML file, a dict of the same shape, or a `Config`.
        jobs: Threads; all cores by default. This and the next three are not saved.
        device: Where networks run: `auto`, `cpu`, `cuda` or `mps`.
        executor: Runs the fits and batches elsewhere, such as on a cluster.
        progress: Called as `progress(task, done, total)`.
    """

    def __init__(
        self,
        clf: str | Sequence[str] | None = None,
        *,
        lang: str | None = None,
        pre: str | Sequence[str] | None = None,
        rep: str | None = None,
        combiner: str | None = None,
        decision: str | None = None,
        single: bool | None = None,
        unlabelled: str | None = None,
        labels: FilePath | LabelTable | None = None,
        uncoded: Any = None,
        titles: bool | None = None,
        index: Any = None,
        rules: Any = None,
        top_labels: int | None = None,
        dev: float | FilePath | Corpus | None = None,
        inner_folds: int | None = None,
        refit: bool | None = None,
        accept: float | None = None,
        accept_on: str | None = None,
        shortlist: int | None = None,
        config: FilePath | Mapping[str, Any] | Config | None = None,
        seed: int | None = None,
        jobs: int | None = None,
        device: str = "auto",
        executor: Executor | None = None,
        progress: Progress = no_progress,
    ) -> None:
        flags = {name: value for name, value in locals().items() if name not in _NOT_FLAGS}
        self._given: UnresolvedConfig | None = UnresolvedConfig(flags, config)
        self._runner = Runner(jobs, device, executor, progress)
        self._model: Model | None = None

    def __repr__(self) -> str:
        if self._model is None:
            return "<Pipeline, not fitted>"
        names = " + ".join(member.clf.entry.record.name for member in self._model.members)
        return f"<Pipeline {names}, {len(self.label_names)} labels>"

    def resolve(self, corpus: Corpus) -> Config:
        """The config that fitting on this corpus would use, with every default spelled out."""
        return self._unresolved.resolve(self._unresolved.settle(corpus)[0])

    @one_job()
    def fit(
        self,
        texts: Any = None,
        labels: Any = None,
        *,
        ids: Any = None,
        groups: Any = None,
        weights: Any = None,
        fields: Any = None,
        **reading: Any,
    ) -> Self:
        """Train the pipeline, and return it.

        Args:
            texts: A `Corpus`, a data frame, texts, or a matrix of documents × features. With none,
                the titles of the label table make a first model.
            labels: A label or a list of labels for each document. With a frame, this and the next
                three may name columns.
            ids: A name for each document; row numbers by default.
            groups: For each document, a value such as its author. No split divides a group.
            weights: How much each document counts.
            fields: Further columns to learn from: a frame or a dict of them, or a dict for each
                document. With a frame of documents, the names of those columns.
            **reading: For a frame, the options of `read_corpus`.
        """
        beside = {"labels": labels, "ids": ids, "groups": groups, "weights": weights}
        documents = Corpus(texts=[], name="titles") if texts is None else texts
        given = as_corpus(
            documents, beside | {"fields": fields}, reading, self._unresolved.reading()
        )
        corpus, aside = self._unresolved.settle(given)
        config = self._unresolved.resolve(corpus)
        rulebook = self._unresolved.rulebook(corpus, [config])
        data = TrainingSet.of(corpus, chains_of(config.members), aside=aside, rulebook=rulebook)
        uncoded = self._unresolved.uncoded(corpus)
        [trained] = train_with_uncoded([config], data, uncoded, self._runner)
        trained.model.note_fields()
        self._model = with_reading_rules(trained.model, corpus, config.unlabelled)
        return self

    @one_job()
    def learn(
        self,
        texts: Any,
        labels: Any = None,
        *,
        ids: Any = None,
        groups: Any = None,
        weights: Any = None,
        fields: Any = None,
        table: FilePath | LabelTable | None = None,
        replace: bool = False,
        unlabelled: str | None = None,
        label_edition: str | None = None,
        **reading: Any,
    ) -> Self:
        """Add documents to a model that keeps them, and refit every step.

        The documents are given as in `fit`, and join the old ones as in `merge_corpora`. `table`
        brings new or changed titles. `unlabelled` and `label_edition` are as in `evaluate`.
        """
        if table is not None and not isinstance(table, LabelTable):
            table = read_label_table(table, lang=self._reading["lang"])
        beside = {"labels": labels, "ids": ids, "groups": groups, "weights": weights}
        beside |= {"fields": fields}
        new = as_corpus(texts, beside, reading, self._reading | {"replace": replace})
        new = as_in_training(self._fitted, new, unlabelled, label_edition)
        self._model = learn(self._fitted, new, table, replace, self._runner)
        return self

    def predict(
        self,
        texts: Any,
        *,
        ids: Any = None,
        fields: Any = None,
        top: int = 5,
        explain: bool = False,
        decision: str | None = None,
        **reading: Any,
    ) -> list[dict[str, Any]]:
        """Label documents, which are given as in `fit`.

        Args:
            top: How many scored suggestions each record lists.
            explain: Whether to add the words and training documents behind each suggestion.
            decision: One that needs no training, such as `top:k=2`, in place of the model's.

        Returns:
            A record for each document, in order, with `id`, `labels` and `suggestions`.
        """
        model = self._fitted.with_decision(decision)
        corpus = as_corpus(texts, {"ids": ids, "fields": fields}, reading, self._reading)
        return make_columns(self._runner, model, corpus, top, explain).records(self.table.titles)

    def predict_frame(
        self,
        frame: Any,
        *,
        top: int = 5,
        explain: bool = False,
        decision: str | None = None,
        **reading: Any,
    ) -> Any:
        """A copy of the frame with the columns that `textcat predict` adds to a table.

        Plain texts come back as a pandas frame.
        """
        frame = frame.to_frame() if hasattr(type(frame), "to_frame") else frame
        corpus = as_corpus(frame, {}, reading, self._reading)
        model = self._fitted.with_decision(decision)
        columns = make_columns(self._runner, model, corpus, top, explain)
        result = PredictedBatches.of_columns([(corpus, columns)], self.table)
        reader = Step.create("reader", FRAME_READER)
        return reader.call("extend", frame if is_frame(frame) else None, result)

    def stream(
        self,
        source: FilePath | Iterable[Corpus],
        *,
        top: int = 5,
        explain: bool = False,
        decision: str | None = None,
        fork: bool = False,
        **reading: Any,
    ) -> PredictedBatches:
        """Predict a file of any size, or some corpora, batch by batch as the result is read.

        With `fork`, forked processes run the model while this one reads ahead and writes. That
        is done only on Linux, with more than one job, and in a process that has no other threads.
        """
        if isinstance(source, str | os.PathLike) or is_frame(source):
            source = stream_corpus(source, **self._reading | reading)
        model = self._fitted.with_decision(decision)
        batches = stream_columns(self._runner, model, source, top, explain, fork)
        return PredictedBatches.of_columns(batches, self.table)

    def prediction(self, texts: Any) -> Prediction:
        """Scores, ranks and label sets as matrices whose columns are `label_names`."""
        model, runner = self._fitted, self._runner
        corpus = as_corpus(texts, {}, {}, self._reading)
        return model.decide(model.score(model.prepare(corpus), runner), runner)

    def read(self, source: FilePath, **reading: Any) -> Corpus:
        """`read_corpus`, with the training file's columns and language as the defaults."""
        return read_corpus(source, **self._reading | reading)

    def save(self, path: FilePath) -> None:
        """Write the model to one file, which replaces any earlier one only when it is whole."""
        save_model(self._fitted, path)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        jobs: int | None = None,
        device: str = "auto",
        executor: Executor | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """Open a saved model. The other arguments are the constructor's."""
        pipeline = cls.__new__(cls)
        pipeline._given, pipeline._runner = None, Runner(jobs, device, executor, progress)
        pipeline._model = load_model(path, Runner(jobs, device))
        return pipeline

    @classmethod
    @contextlib.contextmanager
    def updating(cls, path: FilePath, **running: Any) -> Iterator[Self]:
        """Load a model, and save it when the block ends well. Others who update it wait."""
        check_exists(path)
        with locked(path):
            stamp = os.stat(path).st_mtime_ns
            yield (pipeline := cls.load(path, **running))
            if os.stat(path).st_mtime_ns != stamp:
                raise ModelError(f"{path} was changed by something else meanwhile. Try again.")
            pipeline.save(path)

    @property
    def config(self) -> Config:
        """The resolved config of the fitted model."""
        return self._fitted.config

    @property
    def label_names(self) -> list[str]:
        """Every label that the fitted model can give."""
        return list(self._fitted.labels.names)

    @property
    def table(self) -> LabelTable:
        """The fitted model's label table; empty when it has none."""
        return self._fitted.labels.table

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """The fitted model's `index` and `rules`, if any, as the constructor takes them."""
        rulebook = self._fitted.rulebook
        return dict(rulebook.call("tables")) if rulebook else {}

    def info(self) -> dict[str, Any]:
        """JSON values that describe the fitted model."""
        model = self._fitted
        return {
            "trained_on": model.data["name"],
            "documents": model.data["documents"],
            "labels": len(model.labels),
            "labels_without_example": int(np.sum(model.frequencies == 0)),
            "input": "features" if "features" in model.data else "texts",
            "fields": model.column_names,
            "lang": language_of(model.config),
            "can_learn": model.memory is not None,
            "can_explain": any(member.explains for member in model.members),
            "acceptance": model.confidence and model.confidence.call("summary"),
            "reading": model.data["reading"],
            "config": model.config.to_dict(),
        }

    def promises(self) -> list[str]:
        """With `accept`: sentences on what the cut-offs gave on held-out documents."""
        step = self._fitted.confidence
        sentences = list(step.call("describe")) if step and step.abilities.describe else []
        if sentences and (count := len(self._fitted.data.get("guessed", ()))):
            sentences.append(
                f"That leaves out answers with one of {count:,} label(s) that were mostly guessed "
                "for split codes, which always go to review."
            )
        scope = "The promise is about the documents that the index and rules leave to the model."
        return [*sentences, scope] if step and self._fitted.rulebook else sentences

    @property
    def _fitted(self) -> Model:
        if self._model is None:
            raise ModelError("The pipeline is not fitted: call fit, or use Pipeline.load.")
        return self._model

    @property
    def _unresolved(self) -> UnresolvedConfig:
        """What `fit` starts from: the constructor's arguments, or a loaded model's config."""
        if self._given:
            return self._given
        config = dataclasses.replace(self.config, unlabelled=unlabelled_of(self._fitted))
        return UnresolvedConfig(
            {"labels": self.table if self.table.titles else None, **self.tables()}, config
        )

    @property
    def _reading(self) -> dict[str, Any]:
        hints, known = self._fitted.data["reading"], self._fitted.labels.known
        return {"hints": hints, "lang": language_of(self.config), "known_labels": known}


Method = Pipeline | Config | str
"""A pipeline, a resolved config, or a value of `--clf`."""


@one_job()
def cross_validate(
    corpus: Corpus,
    methods: Method | Sequence[Method],
    *,
    folds: int | None = None,
    test: Corpus | None = None,
    metrics: Metrics = "default",
    details: bool = True,
) -> list[Evaluation]:
    """Train and test each method on the same folds, or on one test part.

    Each distinct preprocessing runs once, and each distinct representation and member once a fold.

    Args:
        corpus: Labelled documents, as a `Corpus` or a data frame.
        methods: One or several. The first one's seed makes the folds, and its `jobs`, `device`,
            `executor` and `progress` serve them all.
        folds: How many; ten by default, unless there is a test part.
        test: A fixed test part, in place of folds. A data set's own is the default.
        metrics: Names of metrics or of their groups, in a list or between commas.
        details: Whether to keep each document's prediction, as `Evaluation.outcome`.

    Returns:
        An `Evaluation` for each method.
    """
    chosen = choose_metrics(metrics)
    if folds is not None and (test is not None or folds < 2):
        raise ConfigError("Give either --test or --folds, and at least 2 folds.")
    unresolved, runner = _configs_and_runner(methods)
    corpus = _from_frame(corpus, unresolved[0])
    if is_frame(test):
        test = as_corpus(test, {"labels": None}, {}, {"hints": corpus.reading})
    test = test if folds or test is not None else corpus.test
    return evaluate_configs(unresolved, corpus, test, folds, chosen, details, runner)


@one_job()
def cross_predict(
    corpus: Corpus, methods: Method | Sequence[Method], *, folds: int = 5
) -> list[HeldOut]:
    """Score and label every document by fits that saw neither it, its near copies nor its group.

    Each member is fitted once a fold, and the combiner is cross-fitted on those scores. Only the
    decision is tuned on all of them. `dev`, `inner_folds`, `refit` and `accept` have no effect.

    Args:
        corpus: A `Corpus` or a data frame. A document with a blank label (unless
            `unlabelled="negative"`) or a weight of 0 is scored, and never trained on.
        methods: One or several, which share the folds and any equal work. The first one's seed,
            label table and ways of running serve them all.
        folds: How many, at most.

    Returns:
        A `HeldOut` for each method, with a row for each document of the corpus.
    """
    if folds < 2:
        raise ConfigError(f"Held-out scores need at least 2 folds; got {folds}.")
    unresolved, runner = _configs_and_runner(methods)
    corpus = _from_frame(corpus, unresolved[0])
    return predict_held_out(unresolved, corpus, folds, runner)


@one_job()
def evaluate(
    pipeline: Pipeline,
    corpus: Corpus,
    *,
    metrics: Metrics = "default",
    unlabelled: str | None = None,
    label_edition: str | None = None,
) -> Evaluation:
    """Evaluate a fitted pipeline on labelled documents: a data set's test part, if it has one.

    Args:
        pipeline: A fitted or loaded one.
        corpus: A `Corpus` or a data frame. Its labels are recoded and folded as in training.
        metrics: As in `cross_validate`.
        unlabelled: Whether a blank label is `negative`, or its document one to `skip`.
        label_edition: Whether the labels are the `old` or the `new` ones of the model's label map.
    """
    corpus = as_corpus(corpus, {"labels": None}, {}, pipeline._reading)
    test = as_in_training(pipeline._fitted, corpus.test or corpus, unlabelled, label_edition)
    test = dataclasses.replace(test, name=corpus.name)
    return evaluate_model(pipeline._fitted, test, choose_metrics(metrics), pipeline._runner)


def _from_frame(corpus: Any, first: UnresolvedConfig) -> Corpus:
    if not is_frame(corpus):
        return corpus
    return read_corpus(corpus, carried_columns=first.reading()["carried_columns"])


def _configs_and_runner(methods: Any) -> tuple[list[UnresolvedConfig], Runner]:
    """Each method's config, and the first one's runner."""
    pipelines = []
    for method in methods if isinstance(methods, list | tuple) else [methods]:
        if not isinstance(method, Pipeline):
            method = Pipeline(config=method) if isinstance(method, Config) else Pipeline(method)
        pipelines.append(method)
    if not pipelines:
        raise ConfigError("There is no method to evaluate.")
    return [pipeline._unresolved for pipeline in pipelines], pipelines[0]._runner
