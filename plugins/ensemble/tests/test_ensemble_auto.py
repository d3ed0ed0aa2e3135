"""What `auto` does for a user, whichever members its recipe takes."""

import itertools

import numpy as np
import pytest
from scipy import sparse

from textcat_core import Corpus, LabelTable, Pipeline, cross_validate, read_corpus


@pytest.fixture(scope="module")
def demo():
    return read_corpus("demo")


@pytest.fixture(scope="module")
def parts(demo):
    return demo.take(range(400)), demo.take(range(400, len(demo)))


@pytest.fixture(scope="module")
def model(parts):
    return Pipeline(jobs=1).fit(parts[0])


def trained(phrases, documents=60, **options):
    """On each label's phrase in turn, followed by a number that says nothing."""
    rows = list(itertools.islice(itertools.cycle(phrases.items()), documents))
    texts = [f"{phrase} {1000 + n}" for n, (_, phrase) in enumerate(rows)]
    return Pipeline("auto", jobs=1, **options).fit(texts, [[label] for label, _ in rows])


def labels_of(model, texts):
    return [record["labels"] for record in model.predict(list(texts))]


def gain_over_linear(train, test):
    pipelines = [Pipeline(clf, jobs=1) for clf in ("auto", "linear")]
    auto, linear = cross_validate(train, pipelines, test=test)
    return auto.mean("micro-f1") - linear.mean("micro-f1")


def test_is_the_default(demo):
    assert Pipeline().resolve(demo) == Pipeline("auto").resolve(demo)


def test_beats_a_single_linear_model(parts):
    assert gain_over_linear(*parts) > 0.03


def test_thirty_documents_are_enough(demo, parts):
    assert gain_over_linear(demo.take(range(30)), parts[1]) > -0.02


@pytest.mark.parametrize("documents", [3, 12])
def test_a_handful_of_documents_is_learned(documents):
    phrases = {"A": "fresh bread", "B": "car repair", "C": "dental clinic"}
    records = trained(phrases, documents).predict(list(phrases.values()))
    assert [record["suggestions"][0]["label"] for record in records] == list(phrases)


def test_scores_are_probabilities(model, parts):
    records = model.predict(parts[1].texts, top=5)
    scores, right = np.transpose(
        [
            (each["score"], each["label"] in true)
            for record, true in zip(records, parts[1].labels, strict=True)
            for each in record["suggestions"]
        ]
    )
    for half in scores < 0.5, scores >= 0.5:
        assert right[half].mean() == pytest.approx(scores[half].mean(), abs=0.06)


def test_explains_its_labels_and_survives_saving(model, parts, tmp_path):
    model.save(tmp_path / "m.textcat")
    texts = parts[1].texts[:20]
    records = model.predict(texts, explain=True)
    assert Pipeline.load(tmp_path / "m.textcat").predict(texts, explain=True) == records
    assert records[0]["suggestions"][0]["words"]
    assert records[0]["suggestions"][0]["neighbours"]


def test_a_text_with_no_known_word_gets_no_label(model):
    assert labels_of(model, ["qqqq"]) == [[]]


def test_word_order_counts_in_short_texts():
    phrases = {"drink": "chocolate milk", "sweet": "milk chocolate"}
    assert labels_of(trained(phrases), phrases.values()) == [["drink"], ["sweet"]]


def test_a_misspelt_word_is_recognised():
    model = trained({"A": "a carpentry", "B": "a hairdresser", "C": "a restaurant"})
    texts = ["a carpentery", "a hairdreser", "a restaurnt"]
    assert labels_of(model, texts) == [["A"], ["B"], ["C"]]


def test_the_headline_counts_in_long_texts():
    """Every text has the same words, so only the line that they stand in tells them apart."""
    body = " ".join(f"word{n}" for n in range(200))
    phrases = {"A": f"wheat\ncopper {body}", "B": f"copper\nwheat {body}"}
    assert labels_of(trained(phrases), phrases.values()) == [["A"], ["B"]]


def test_the_language_joins_the_forms_of_a_word():
    phrases, forms = {"A": "ser", "B": "fazer", "C": "poder"}, ["sou", "fiz", "pude"]
    assert labels_of(trained(phrases, lang="pt_BR"), forms) == [["A"], ["B"], ["C"]]
    assert labels_of(trained(phrases), forms) == [[], [], []]


def test_prepositions_keep_their_say():
    phrases = {"with": "bar com música sem comida", "without": "bar sem música com comida"}
    assert labels_of(trained(phrases, lang="pt"), phrases.values()) == [["with"], ["without"]]


@pytest.mark.parametrize("documents", [12, 60])
def test_a_label_without_documents_is_suggested_by_its_title(documents):
    table = LabelTable({"A": "bakeries", "B": "garages", "C": "dental clinics"})
    model = trained({"A": "bread", "B": "engines"}, documents, labels=table)
    [record] = model.predict(["dental clinics"])
    assert record["suggestions"][0]["label"] == "C"


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("documents", [60, 400])
def test_learns_from_ready_features(form, documents):
    X = np.random.default_rng(0).normal(size=(documents + 100, 4)).astype(np.float32)
    corpus = Corpus.of(form(X), [[f"l{i}" for i in np.flatnonzero(row > 0)] for row in X])
    train, test = corpus.take(range(documents)), corpus.take(range(documents, len(X)))
    assert cross_validate(train, Pipeline(jobs=1), test=test)[0].mean("micro-f1") > 0.9


def test_inspect_says_which_recipe_was_chosen_and_why(textcat, tmp_path):
    rows = "".join(f"bread w{n},A\nengine w{n},B\n" for n in range(20))
    (tmp_path / "d.csv").write_text(f"text,label\n{rows}", encoding="utf-8")
    textcat("train", "d.csv", "-o", "m")
    why = "short texts, since the median text has 2 words; 40 documents are too few for trees"
    assert why in textcat("inspect", "m").stdout
