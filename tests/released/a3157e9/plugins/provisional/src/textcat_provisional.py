"""A component of each provisional kind, and a classifier that uses all of `Context`."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import click
import numpy as np

from textcat_core import Component, Context, Corpus, LabelTable, hookimpl, note, param
from textcat_core.cli import Output, experiment_options, print_json, running_options
from textcat_core.compute import as_csr, as_indicator

FRUIT = {"apple": "crisp red pomes", "lemon": "sour yellow citrus", "plum": "soft purple drupes"}


@dataclass(kw_only=True)
class Centroids:
    inputs: ClassVar[tuple[str, ...]] = ("sparse",)
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = False
    state_version: ClassVar[int] = 1

    def fit(self, X, Y, context=None):
        X, Y, given = as_csr(X), as_indicator(Y), context or Context()
        own = Context(
            seed=given.seed,
            threads=given.threads,
            device=given.device,
            progress=given.progress,
            label_frequencies=given.label_frequencies,
            groups=given.groups,
            make_titles=lambda: given.titles,
        )
        self.centroids = (Y.T @ X).toarray()
        if own.titles is not None:
            self.centroids += as_csr(own.titles).toarray()
        own.progress("Centroids", 1, 1)
        train, held = own.split(Y, share=0.25)
        assert np.array_equal(held, given.split(Y, share=0.25).held)
        seen = {
            "seed": own.seed,
            "threads": own.threads,
            "device": own.device,
            "rows": X.shape[0],
            "frequencies": None
            if own.label_frequencies is None
            else own.label_frequencies.tolist(),
            "groups": None if own.groups is None else len(own.groups),
            "titles": None if own.titles is None else own.titles.shape[0],
            "split": len(train) + len(held),
            "titles_held": own.groups is not None and bool(held.max() >= len(own.groups)),
        }
        note(f"context {json.dumps(seen)}")
        return self

    def scores(self, X, context=None):
        raw = as_csr(X) @ self.centroids.T
        return (raw / (1 + raw)).astype(np.float32)

    def get_state(self):
        return {"centroids": self.centroids}

    def set_state(self, state, version):
        self.centroids = state["centroids"]


@dataclass(kw_only=True)
class Usual:
    """As many of the best labels as a held-out document usually has."""

    state_version: ClassVar[int] = 1

    def fit(self, prediction, Y, context=None):
        self.count = max(1, round(Y.nnz / len(prediction.scores)))
        return self

    def decide(self, prediction):
        return (prediction.ranks <= self.count) & (prediction.scores > 0)

    def get_state(self):
        return {"count": self.count}

    def set_state(self, state, version):
        self.count = state["count"]


@dataclass(kw_only=True)
class Truthful:
    reads_truth: ClassVar[bool] = True

    def decide(self, prediction, truth):
        return truth


@dataclass(kw_only=True)
class BestScore:
    accept: float = param(0.9, "wanted accuracy", above=0, below=1)
    on: Literal["set", "top"] = "set"

    state_version: ClassVar[int] = 1

    def fit(self, prediction, Y, context=None):
        self.cutoff = 0.25
        return self

    def confidence(self, prediction):
        return np.where(prediction.scores.max(axis=1) > 0, 0.75, 0.0)

    def summary(self):
        found = {"cutoff": self.cutoff, "accepted": 1.0, "accuracy": 1.0}
        return {"target": self.accept, "on": self.on} | found

    def get_state(self):
        return {"cutoff": self.cutoff}

    def set_state(self, state, version):
        self.cutoff = state["cutoff"]


@dataclass(kw_only=True)
class Sizes:
    def analyse(self, evaluation):
        outcome = evaluation.outcome
        return {
            "ids": len(set(outcome.ids)),
            "texts": len(outcome.texts),
            "labels": list(outcome.labels),
            "truth": list(outcome.truth.shape),
            "scores": list(outcome.prediction.scores.shape),
        }


@dataclass(kw_only=True)
class Pairs:
    """A line is `label=text`."""

    def read(self, source, options):
        labels, texts = zip(*self._pairs(source, options), strict=True)
        return Corpus(texts=texts, labels=labels, name=Path(source).name)

    def stream(self, source, options):
        for row, (_, text) in enumerate(self._pairs(source, options)):
            yield Corpus(texts=[text], ids=[f"line-{row}"])

    def read_labels(self, source, options):
        return LabelTable(dict(self._pairs(source, options)))

    def _pairs(self, source, options):
        lines = Path(source).read_text(encoding=options.encoding or "utf-8").splitlines()
        return [line.split("=") for line in lines]


@dataclass(kw_only=True)
class Titles:
    def write(self, result, file):
        for corpus, records in result.batches:
            for text, record in zip(corpus.texts, records, strict=True):
                titles = [result.table.titles[label] for label in record["labels"]]
                file.write(f"{record['id']}: {text}: {', '.join(titles)}\n".encode())


@dataclass(kw_only=True)
class Means:
    def write(self, result, file):
        file.write(json.dumps({name: result.mean(name) for name in result.metrics}).encode())


@dataclass(kw_only=True)
class Fruit:
    lang: ClassVar[str | None] = None
    terms: ClassVar[str] = "Free."

    @classmethod
    def cache_path(cls):
        return Path("fruit.cache")

    def load(self):
        labels = list(FRUIT) * 10
        texts = [f"{FRUIT[label]} {'o' * row}" for row, label in enumerate(labels)]
        test = Corpus(texts=["red pomes", "sour citrus", "drupes"], labels=list(FRUIT))
        return Corpus(texts=texts, labels=labels, name="fruit", table=LabelTable(FRUIT), test=test)


@dataclass(kw_only=True)
class Simple:
    def config(self, statistics, lang):
        names = (
            "documents labels labels_per_document input dense median_words multiline_share titles"
        )
        note(f"statistics {json.dumps({name: statistics[name] for name in names.split()})}")
        return {"members": [{"clf": "centroids"}], "decision": "usual"}


@dataclass(kw_only=True)
class Threads:
    def connect(self, address):
        note(f"connected {json.dumps(address)}")
        return ThreadPoolExecutor(1)


@click.command()
@click.option("-o", "path", required=True)
@experiment_options
def measure(experiment, path):
    output = experiment.output("evaluation", path)
    [result] = experiment.run([experiment.pipeline()])
    output.write(result)
    print_json({"documents": len(experiment.corpus), "clf": experiment.model["clf"]})


@click.command()
@click.argument("model")
@click.argument("path")
@running_options
def retest(model, path, running):
    from textcat_core import evaluate

    output = Output("evaluation", path, inputs=[model])
    output.write(evaluate(running.load(model), Fruit().load().test, metrics="micro-f1"))
    print_json({"jobs": running.jobs, "device": running.device})


def _component(name, target, **more):
    return Component(name=name, summary=f"The {name} of a test", target=target, api=1, **more)


@hookimpl
def textcat_classifiers():
    return [_component("centroids", Centroids)]


@hookimpl
def textcat_decisions():
    return [_component("usual", Usual), _component("truthful", Truthful)]


@hookimpl
def textcat_confidences():
    return [_component("calibrated", BestScore)]


@hookimpl
def textcat_analyses():
    return [_component("sizes", Sizes)]


@hookimpl
def textcat_readers():
    return [_component("pairs", Pairs, suffixes=(".pairs",))]


@hookimpl
def textcat_writers():
    return [
        _component("titles", Titles, suffixes=(".titles",), tags=("predictions",)),
        _component("means", Means, suffixes=(".means",), tags=("evaluation",)),
    ]


@hookimpl
def textcat_datasets():
    return [_component("fruit", Fruit)]


@hookimpl
def textcat_presets():
    return [_component("simple", Simple)]


@hookimpl
def textcat_executors():
    return [_component("dask", Threads)]


@hookimpl
def textcat_commands():
    return [_component("measure", measure), _component("retest", "textcat_provisional:retest")]
