"""The one pipeline that every command and the library use."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, Self

import numpy as np

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable
from textcat_core.data.reading import read_label_table
from textcat_core.errors import ConfigError, ModelError
from textcat_core.files import FilePath
from textcat_core.model import building
from textcat_core.model.config import Config
from textcat_core.model.context import Progress, no_progress
from textcat_core.model.members import batch_size
from textcat_core.model.model import Model
from textcat_core.model.modelfile import load_model, save_model
from textcat_core.model.prediction import Prediction
from textcat_core.model.recipe import Recipe
from textcat_core.model.records import make_records
from textcat_core.model.runner import Runner
from textcat_core.model.task import Task, settle


class Pipeline:
    """Preprocessors → representation → classifier for each member, then combiner and decision.

    The arguments are the command line's model options, and override those of `config` (a TOML
    file, a dict of the same shape, or a `Config`). `labels` and `dev` also take a `LabelTable`
    and a `Corpus`. `jobs`, `device`, `executor` and `progress` say how to run, and are not saved.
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
        labels: FilePath | LabelTable | None = None,
        titles: bool | None = None,
        top_labels: int | None = None,
        dev: float | FilePath | Corpus | None = None,
        inner_folds: int | None = None,
        refit: bool | None = None,
        accept: float | None = None,
        accept_on: str | None = None,
        config: FilePath | Mapping[str, Any] | Config | None = None,
        seed: int | None = None,
        jobs: int | None = None,
        device: str = "auto",
        executor: Executor | None = None,
        progress: Progress = no_progress,
    ) -> None:
        self._table = labels if isinstance(labels, LabelTable) else None
        self._dev = dev if isinstance(dev, Corpus) else None
        flags = {
            "clf": clf,
            "lang": lang,
            "pre": pre,
            "rep": rep,
            "combiner": combiner,
            "decision": decision,
            "labels": None if self._table else _plain(labels),
            "titles": titles,
            "top_labels": top_labels,
            "dev": dev.name if isinstance(dev, Corpus) else _plain(dev),
            "inner_folds": inner_folds,
            "refit": refit,
            "accept": accept,
            "accept_on": accept_on,
            "seed": seed,
        }
        self._recipe: Recipe | None = Recipe(flags, config)
        self._runner = Runner(jobs, device, executor, progress)
        self._model: Model | None = None

    def __repr__(self) -> str:
        if self._model is None:
            return "<Pipeline, not fitted>"
        names = " + ".join(member.clf.entry.record.name for member in self._model.members)
        return f"<Pipeline {names}, {len(self.label_names)} labels>"

    def resolve(self, corpus: Corpus) -> Config:
        """The config that fitting on this corpus would use, with every default spelled out."""
        return self._plan.resolve(self._settle(corpus).corpus)

    def fit(self, texts: Any, labels: Any = None, *, ids: Any = None) -> Self:
        """Fit on a `Corpus`, or on texts (or a feature matrix) with a list of labels for each."""
        task = self._settle(Corpus.of(texts, labels, ids))
        self._model = building.build(task, self._plan.resolve(task.corpus), self._runner)
        return self

    def learn(
        self,
        texts: Any,
        labels: Any = None,
        *,
        ids: Any = None,
        table: FilePath | LabelTable | None = None,
    ) -> Self:
        """Add documents, keeping the decision. One with a known id replaces the earlier one."""
        if table is not None and not isinstance(table, LabelTable):
            table = read_label_table(table)
        new = Corpus.of(texts, labels, ids)
        self._model = building.learn(self._fitted, new, table, self._runner)
        return self

    def predict(
        self, texts: Any, *, ids: Any = None, top: int = 5, explain: bool = False
    ) -> list[dict[str, Any]]:
        """One record per document, in order: its id, labels, and `top` scored suggestions."""
        if top < 0:
            raise ConfigError(f"top must be at least 0; got {top}.")
        model, corpus = self._fitted, Corpus.of(texts, ids=ids)
        n, size = len(corpus), batch_size(len(model.labels))
        records = []
        for start in range(0, n, size):
            batch = corpus if n <= size else corpus.take(range(start, min(start + size, n)))
            records += make_records(model, batch, self._runner, top, explain)
        return records

    def prediction(self, texts: Any) -> Prediction:
        """Scores, ranks and label sets as matrices whose columns are `label_names`."""
        return self._fitted.decide(self._fitted.prepare(Corpus.of(texts)), self._runner).prediction

    def save(self, path: FilePath) -> None:
        save_model(self._fitted, path)

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        jobs: int | None = None,
        device: str = "auto",
        progress: Progress = no_progress,
    ) -> Self:
        pipeline = cls.__new__(cls)
        pipeline._runner = Runner(jobs, device, None, progress)
        pipeline._model = model = load_model(path, Runner(jobs, device))
        pipeline._recipe, pipeline._dev = None, None
        pipeline._table = model.table if model.table.titles else None
        return pipeline

    @property
    def config(self) -> Config:
        """The resolved config of the fitted model."""
        return self._fitted.config

    @property
    def label_names(self) -> list[str]:
        """Every label that the fitted model can give."""
        return list(self._fitted.labels)

    @property
    def table(self) -> LabelTable:
        """The fitted model's label table; empty when it has none."""
        return self._fitted.table

    def info(self) -> dict[str, Any]:
        """JSON values that describe the fitted model."""
        model = self._fitted
        confidence = model.head.confidence
        return {
            "trained_on": model.data["name"],
            "documents": model.data["documents"],
            "labels": len(model.labels),
            "labels_without_example": int(np.sum(model.frequencies == 0)),
            "input": "features" if "features" in model.data else "texts",
            "can_learn": model.memory is not None,
            "can_explain": any(member.clf.has("explain") for member in model.members),
            "acceptance": confidence and confidence.call("summary"),
            "reading": model.data["reading"],
            "config": model.config.to_dict(),
        }

    @property
    def _fitted(self) -> Model:
        if self._model is None:
            raise ModelError("The pipeline is not fitted: call fit, or use Pipeline.load.")
        return self._model

    @property
    def _plan(self) -> Recipe:
        """A loaded model's config becomes a recipe only if it is fitted again."""
        return self._recipe or Recipe({}, self.config)

    def _settle(self, corpus: Corpus) -> Task:
        return settle(corpus, self._plan, self._table, self._dev)


def _plain(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value
