"""The model that is saved is the one that was measured: benchmarks/stability.py in small."""

import dataclasses
import statistics

import numpy as np
import pytest

from tests.samples import edited, noisy_corpus
from textcat_core import (
    Corpus,
    LabelTable,
    ModelError,
    Pipeline,
    evaluate,
    read_corpus,
    read_label_table,
    registry,
)
from textcat_ensemble.blend import Blend
from textcat_mlknn.knn import KNN

pytestmark = pytest.mark.filterwarnings("ignore:An accuracy of", "ignore:.*not in the label table")
TEST = noisy_corpus(1500, seed=99)


def figures(model, test=TEST):
    result = evaluate(model, test, metrics="micro-f1")
    without_label = np.mean(result.outcome.prediction.sets.getnnz(axis=1) == 0)
    return result.mean("micro-f1"), without_label, result.acceptance


@pytest.mark.parametrize(("size", "accepting"), [(150, 1), (400, 3)])
def test_harmless_changes_move_neither_the_accuracy_nor_the_promise(size, accepting):
    more = noisy_corpus(size + 3)
    sample, titles = more.take(range(size)), {name: name for name in more.label_names()}
    copies = [edited(text) for text in sample.texts[::3]]
    runs = [
        (sample, None),
        (sample.take(np.random.default_rng(0).permutation(size)), None),
        (more, None),
        (Corpus(texts=sample.texts + copies, labels=sample.labels + sample.labels[::3]), None),
        (sample, LabelTable(titles | {"U1": "unused", "U2": "reserved"})),
        (sample, LabelTable(dict(list(titles.items())[2:]))),
    ]
    found = [
        figures(Pipeline(labels=table, accept=0.9, accept_on="top", seed=seed).fit(corpus))
        for seed, (corpus, table) in enumerate(runs)
    ]
    scores = [f1 for f1, _, _ in found]
    assert min(scores) > statistics.fmean(sorted(scores)[1:]) - 0.05
    kept = [promise["accuracy"] for *_, promise in found if promise["accepted"] > 0.1]
    assert len(kept) >= accepting
    assert min(kept) >= 0.87


def test_two_more_rows_change_nothing_in_a_ten_shot_sample():
    test = noisy_corpus(1500, seed=99, labels=40)
    even, uneven = (
        figures(Pipeline().fit(noisy_corpus([*[10] * 39, last])), test) for last in (10, 12)
    )
    assert uneven[0] == pytest.approx(even[0], abs=0.03)
    assert max(even[1], uneven[1]) < 0.06


def test_the_blend_does_not_collapse_on_the_sample_where_a_step_overshoots(data_dir):
    faults = data_dir / "faults"
    options = {"lang": "en", "accept": 0.9, "unlabelled": "negative"}
    corpus = read_corpus(faults / "collapse-train.csv")
    model = Pipeline(labels=read_label_table(faults / "collapse-labels.csv"), **options).fit(corpus)
    questions = read_corpus(data_dir / "banking77/test.jsonl.gz").texts
    assert np.mean(model.prediction(questions).sets.getnnz(axis=1) > 0) > 0.6


def test_a_combiner_whose_last_fit_goes_wrong_is_never_saved(textcat, tmp_path, monkeypatch):
    textcat("train", "demo", "--clf", "knn", "-o", "m")
    before, sound = (tmp_path / "m").read_bytes(), Blend.fit

    def collapsing(lists, Y, rng):
        blend = sound(lists, Y, rng)
        return dataclasses.replace(blend, bias=blend.bias - 30) if Y.shape[0] > 500 else blend

    monkeypatch.setattr(Blend, "fit", collapsing)
    members = "--clf knn --clf linear --combiner rank:trees=0 --decision tuned:keep-top=false"
    said = textcat("train", "demo", *members.split(), "-o", "m", status=2).stderr
    assert "failed its last check" in said
    assert (tmp_path / "m").read_bytes() == before


def test_a_member_whose_last_fit_goes_wrong_is_never_put_in_use(monkeypatch):
    monkeypatch.setattr(registry, "_local", {})

    @registry.register("classifier", "fickle")
    @dataclasses.dataclass(kw_only=True)
    class Fickle(KNN):
        def fit(self, X, Y, context=None):
            return super().fit(X, Y[::-1] if Y.shape[0] == 300 else Y, context)

    model = Pipeline("fickle").fit(noisy_corpus(200))
    with pytest.raises(ModelError, match="failed its last check"):
        model.learn(noisy_corpus(100, seed=1))
    assert model.info()["documents"] == 200


def test_learning_refits_the_threshold_and_the_promise(tmp_path):
    whole = noisy_corpus(900)
    Pipeline("knn", accept=0.9).fit(whole.take(range(60))).save(tmp_path / "m")
    taught = Pipeline.load(tmp_path / "m").learn(whole.take(range(60, 900)))
    trained = Pipeline("knn", accept=0.9).fit(whole)
    assert taught.info()["acceptance"]["cutoff"] is not None
    assert taught.info()["acceptance"] == trained.info()["acceptance"]
    assert taught.predict(TEST) == trained.predict(TEST)
