"""Folds, saved models, streams and the commands all score and decide alike."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from textcat_core import (
    Corpus,
    Output,
    Pipeline,
    PluginError,
    cross_validate,
    evaluate,
    read_corpus,
    read_label_table,
    registry,
)

OPTIONS = {
    "clf": ["linear", "knn", "title-match"],
    "combiner": "rank:trees=10",
    "accept": 0.85,
    "accept_on": "top",
    "seed": 3,
}


def test_a_fold_predicts_what_train_and_predict_do_on_the_same_split(demo, tmp_path):
    [result] = cross_validate(demo, Pipeline(**OPTIONS), folds=2)
    fold = result.outcome.prediction.take(slice(result.data["test_documents"][0]))
    tested = [demo.ids.index(id_) for id_ in result.outcome.ids[: len(fold.scores)]]
    test, train = demo.take(tested), demo.take(sorted(set(range(len(demo))) - set(tested)))
    Pipeline(**OPTIONS).fit(train).save(tmp_path / "m")
    model = Pipeline.load(tmp_path / "m")
    assert all(member.titles for member in model.config.members)
    assert model.label_names == result.outcome.labels
    assert 0 < fold.accepted.sum() < len(test)
    for other in model.prediction(test.texts), evaluate(model, test).outcome.prediction:
        assert (other.sets != fold.sets).nnz == 0
        for name in "scores", "ranks", "confidence", "accepted":
            assert np.array_equal(getattr(other, name), getattr(fold, name))
    records = model.predict(test.texts)
    assert [r["status"] == "accept" for r in records] == fold.accepted.tolist()
    sets = [{model.label_names[at] for at in row.indices} for row in fold.sets]
    assert [set(record["labels"]) for record in records] == sets


@pytest.mark.filterwarnings("ignore:An accuracy")
def test_an_executor_changes_no_result(demo):
    data = demo.take(range(200))
    with ThreadPoolExecutor(2) as pool:
        here, there = (
            cross_validate(data, Pipeline(**OPTIONS, executor=e), folds=2)[0] for e in (None, pool)
        )
    assert np.array_equal(here.outcome.prediction.scores, there.outcome.prediction.scores)
    assert here.analysis == there.analysis


def test_a_saved_ensemble_has_an_error_analysis_but_no_thresholds_for_it(demo):
    train, test = demo.split(0.3)
    outcome = evaluate(Pipeline(["linear", "knn"]).fit(train), test).outcome
    given = outcome.prediction.sets.nnz
    assert [sets.nnz for sets in outcome.member_sets] == pytest.approx([given] * 2, abs=5)


def test_python_streams_a_table_to_a_table_as_the_command_does(textcat, demo):
    with open("new.csv", "w", newline="", encoding="utf-8") as file:
        rows = ([n, demo.texts[n % 600], "x"] for n in range(2100))
        csv.writer(file).writerows([["n", "ramo", "nota"], *rows])
    textcat("train", "demo", "--clf", "linear", "-o", "m")
    textcat("predict", "m", "new.csv", "--text-column", "ramo", "-o", "command.csv")
    model = Pipeline.load("m")
    Output("predictions", "python.csv").write(model.stream("new.csv", text_columns="ramo"))
    assert Path("python.csv").read_bytes() == Path("command.csv").read_bytes()


def test_a_stream_reads_no_further_than_it_is_read(demo):
    batches = iter([Corpus(texts=[text]) for text in demo.texts[:3]])
    model = Pipeline("knn", decision="top").fit(demo)
    batch, records = next(iter(model.stream(batches).batches))
    assert (batch.texts, records) == (demo.texts[:1], model.predict(demo.texts[:1]))
    assert len(list(batches)) == 2


def test_components_reach_the_labels_through_the_context(demo):
    seen = []

    @registry.register("classifier", "spy")
    class Spy:
        def fit(self, X, Y, context=None):
            seen.append(context.labels)

        def scores(self, X, context=None):
            seen.append(context.labels)
            return np.zeros((X.shape[0], len(context.labels)))

    model = Pipeline("spy", decision="top").fit(demo)
    model.predict(["padaria"])
    titles = [demo.table.titles[name] for name in model.label_names]
    assert [(labels.names, labels.titles) for labels in seen] == [(model.label_names, titles)] * 2


@pytest.mark.parametrize("fault", ["raises", "returns"])
def test_a_readers_fault_names_its_plugin(textcat, fault):
    @registry.register("reader", "broken")
    @dataclass
    class Broken:
        def read(self, source, options):
            return [][0] if fault == "raises" else "text"

        read_labels = read

        def stream(self, source, options):
            yield Corpus(texts=["padaria"])
            yield self.read(source, options)

    Path("a.jsonl").write_text(json.dumps({"text": "padaria", "labels": ["a"]}))
    for read in read_corpus, read_label_table:
        with pytest.raises(PluginError, match=r"reader 'broken' \(plugin local"):
            read("a.jsonl", format="broken")
    textcat("train", "a.jsonl", "--clf", "knn", "--decision", "top", "-o", "m")
    said = textcat("predict", "m", "a.jsonl", "--format", "broken", "-o", "o.csv", status=2).stderr
    assert "reader 'broken' (plugin local" in said
    assert not Path("o.csv").exists()
