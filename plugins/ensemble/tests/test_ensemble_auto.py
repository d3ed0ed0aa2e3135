import numpy as np
import pytest
from scipy import sparse

from textcat_core import Corpus, Pipeline, cross_validate, read_corpus, registry

STATISTICS = {
    "documents": 5000,
    "labels": 50,
    "labels_per_document": 1.5,
    "input": "texts",
    "dense": False,
    "median_words": 10,
    "multiline_share": 0.0,
    "titles": False,
}


def config(lang=None, **changes):
    return registry.create("preset", "auto").config(STATISTICS | changes, lang)


def representations(**changes):
    return " ".join(member["rep"] for member in config(**changes)["members"])


@pytest.fixture(scope="module")
def demo():
    return read_corpus("demo")


def test_long_texts_trade_word_pairs_for_the_first_line():
    assert "ngrams=1x2" in representations()
    assert "ngrams=1x2" not in representations(median_words=300)
    assert "first-line" in representations(median_words=300, multiline_share=1.0)
    assert "first-line" not in representations(median_words=300)


def test_the_combination_grows_with_the_data():
    combiners = [config(documents=n).get("combiner") for n in (29, 30, 299, 300)]
    assert combiners == [None, "rank:trees=0", "rank:trees=0", "rank"]
    assert config(documents=99, input="features") == {"members": [{"clf": "linear"}]}


def test_the_language_chooses_a_lemmatizer_that_keeps_prepositions(demo):
    member = Pipeline("auto", lang="pt_BR").resolve(demo).members[0]
    assert member.pre == ("lemma:lang=pt,drop-prepositions=false",)
    assert not any(member["pre"] for member in config()["members"])


def test_is_the_default_and_survives_saving(demo, tmp_path):
    model = Pipeline(lang=demo.lang, jobs=1).fit(demo)
    assert model.config.combiner.startswith("rank")
    model.save(tmp_path / "m.textcat")
    texts = [*demo.texts[:20], "qqqq"]
    records = model.predict(texts, explain=True)
    assert Pipeline.load(tmp_path / "m.textcat").predict(texts, explain=True) == records
    assert sum(set(r["labels"]) == set(t) for r, t in zip(records, demo.labels, strict=False)) > 15
    assert records[0]["suggestions"][0]["words"]
    assert records[0]["suggestions"][0]["neighbours"]
    assert records[-1]["labels"] == []


def test_thirty_documents_are_enough(demo):
    few = demo.take(range(30))
    pipelines = [Pipeline(clf, jobs=1) for clf in ("auto", "linear")]
    auto, linear = cross_validate(few, pipelines, test=demo.take(range(30, len(demo))))
    assert auto.mean("micro-f1") > linear.mean("micro-f1") - 0.02


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("documents", [60, 400])
def test_learns_from_ready_features(form, documents):
    X = np.random.default_rng(0).normal(size=(documents + 100, 4)).astype(np.float32)
    corpus = Corpus.of(form(X), [[f"l{i}" for i in np.flatnonzero(row > 0)] for row in X])
    train, test = corpus.take(range(documents)), corpus.take(range(documents, len(X)))
    assert cross_validate(train, Pipeline(jobs=1), test=test)[0].mean("micro-f1") > 0.9
