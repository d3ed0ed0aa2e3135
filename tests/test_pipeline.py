"""Fitting, predicting, learning and configs, through the library."""

import numpy as np
import pytest
from scipy import sparse

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    Pipeline,
    evaluate,
    merge_corpora,
)

VGRAM = "vgram-cor:neurons=64"
TEXTS = ["pão e bolo", "padaria de pão", "oficina de carros", "pneus de carros", "nada a ver"]
LABELS = [["food"], ["food"], ["cars"], ["cars"], []]


def fitted(clf=VGRAM, ids=None, **options):
    return Pipeline(clf, **{"decision": "top"} | options).fit(TEXTS, LABELS, ids=ids)


def labels_of(pipeline, *texts):
    return [record["labels"] for record in pipeline.predict(texts)]


def test_one_record_per_text_and_no_label_without_a_known_word():
    records = fitted().predict(["pão", "", "???", "xyzzy"])
    assert [record["id"] for record in records] == ["1", "2", "3", "4"]
    assert [record["labels"] for record in records] == [["food"], [], [], []]
    assert records[3]["suggestions"] == []


def test_known_character_ngrams_are_no_known_word():
    members = [{"clf": "linear"}, {"clf": "linear", "rep": "tfidf:analyzer=char,ngrams=3x4"}]
    assert labels_of(fitted(None, config={"members": members}), "padarias") == [[]]


def test_top_sizes_the_suggestions_and_never_cuts_the_labels():
    [record] = fitted(decision="threshold:at=0.001").predict(["pão de carros"], top=1)
    assert (len(record["labels"]), len(record["suggestions"])) == (2, 1)
    assert record["labels"][0] == record["suggestions"][0]["label"]


def test_records_do_not_depend_on_batch_or_threads(demo):
    one, two = (Pipeline(VGRAM, decision="top:k=4", jobs=n).fit(demo) for n in (1, 2))
    texts = [text + " loja" for text in demo.texts[:30]]
    alone = [one.predict([text], ids=[at + 1])[0] for at, text in enumerate(texts)]
    assert two.predict(texts) == alone


def test_a_code_with_no_example_is_predicted_from_its_title():
    table = LabelTable({"food": "comida", "cars": "veículos", "boats": "barcos e lanchas"})
    [record] = fitted(labels=table).predict(["lanchas"])
    assert record["labels"] == ["boats"]
    assert record["suggestions"][0]["title"] == "barcos e lanchas"


def test_labels_missing_from_the_table_are_reported():
    with pytest.warns(UserWarning, match="not in the label table: cars"):
        fitted(labels=LabelTable({"food": "comida"}))
    with pytest.raises(DataError, match="another edition"):
        fitted(labels=LabelTable({"0101": "comida"}))


def test_leading_zeros_come_back_only_for_numbers_with_one_match():
    labels = [["111"], ["222"], ["333"]]
    corpus = Corpus(texts=["a", "b", "c"], labels=labels, numeric_labels=frozenset({"111", "222"}))
    matched = corpus.match_labels(["0111", "0222", "00222", "0333"])
    assert matched.labels == [["0111"], ["222"], ["333"]]


def test_a_cycle_of_parents_is_refused():
    with pytest.raises(DataError, match="its own ancestor"):
        LabelTable({"a": "", "b": ""}, {"a": "b", "b": "a"})


def test_learning_equals_training_on_everything(demo, tmp_path):
    old, new = demo.take(range(400)), demo.take(range(400, 600))
    Pipeline(VGRAM, decision="top:k=2").fit(old).save(tmp_path / "m")
    taught = Pipeline.load(tmp_path / "m").learn(new)
    whole = Pipeline(VGRAM, decision="top:k=2").fit(demo)
    assert taught.predict(demo.texts[::20]) == whole.predict(demo.texts[::20])


@pytest.mark.parametrize("decision", ["top", "tuned", "per-label", "cardinality"])
def test_learning_takes_in_new_words_and_labels(decision):
    pipeline = fitted(decision=decision).learn(["aluguel de lanchas"], [["boats"]])
    assert labels_of(pipeline, "aluguel de lanchas", "pão e bolo") == [["boats"], ["food"]]


def test_learning_replaces_a_document_with_the_same_id():
    pipeline = fitted(ids=list("abcde")).learn(["pão e bolo"], [["cakes"]], ids=["a"])
    assert pipeline.info()["documents"] == 5
    assert labels_of(pipeline, "pão e bolo") == [["cakes"]]


def test_learning_reports_a_label_that_the_table_lacks():
    pipeline = fitted(labels=LabelTable({"food": "comida", "cars": "veículos"}))
    with pytest.warns(UserWarning, match="in new.csv or the model are not in the label table: x"):
        pipeline.learn(Corpus(texts=["lanchas"], labels=["x"], name="new.csv"))


def test_row_numbers_never_replace_documents():
    parts = [Corpus(texts=["a"]), Corpus(texts=["b"]), Corpus(texts=["c"], ids=["1"])]
    whole = merge_corpora(parts)
    assert whole.texts == ["a", "b", "c"]
    assert len(set(whole.ids)) == 3


@pytest.mark.parametrize("clf", [VGRAM, "vgram:neurons=64", "linear", "knn:k=2", "mlknn:k=1"])
def test_explanations_use_the_typed_words_and_training_ids(clf):
    pipeline = fitted(clf, ids=list("abcde"), lang="pt")
    best = pipeline.predict(["PNEU novo"], explain=True)[0]["suggestions"][0]
    assert (best["label"], best["words"], best["neighbours"][0]) == ("cars", ["PNEU"], "d")


def test_accept_adds_confidence_and_sends_unknown_text_to_review(demo):
    train, test = demo.split(0.3)
    pipeline = Pipeline("linear", accept=0.9, accept_on="top").fit(train)
    [unknown] = pipeline.predict(["xyzzy"])
    assert (unknown["status"], unknown["confidence"]) == ("review", 0)
    acceptance = evaluate(pipeline, test).acceptance
    statuses = [record["status"] for record in pipeline.predict(test.texts)]
    assert acceptance["accepted"] == statuses.count("accept") / len(test) > 0.3
    assert acceptance["accuracy"] == pytest.approx(0.9, abs=0.06)


def test_ready_features_skip_the_representation_and_must_match():
    names = ["x", "y"]
    train = Corpus(features=np.array([[1.0, -1], [-1, 1]]), labels=["a", "b"], feature_names=names)
    pipeline = Pipeline("knn:k=1", decision="top").fit(train)
    assert pipeline.predict(sparse.csr_matrix([[2.0]]))[0]["labels"] == ["a"]
    with pytest.raises(DataError, match="reads ready features"):
        pipeline.predict(["text"])
    with pytest.raises(DataError, match="Feature 1 of data is 'y'"):
        pipeline.predict(Corpus(features=train.features, feature_names=names[::-1]))


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("one text", [["a"]], "in a list; got str"),
        (["a", "b"], [["a"]], "2 documents but 1 label sets"),
        (["a", 2], ["a", "b"], "Document 2 is not text"),
        (["a", "b"], [[], []], "no document in data has a label"),
        (["a", "b"], np.eye(2) / 2, "got a matrix of numbers"),
        (["a", "A"], ["a", "b"], "one distinct document"),
        (["x" * 10_000_001], ["a"], "the limit is 10,000,000"),
    ],
)
def test_bad_training_input(texts, labels, message):
    with pytest.raises(DataError, match=message):
        Pipeline(VGRAM).fit(texts, labels)


def test_a_resolved_config_reads_back_from_toml(demo, tmp_path):
    config = Pipeline([VGRAM, "linear"], lang="pt", dev=0.2, accept=0.8, seed=3).resolve(demo)
    (tmp_path / "c.toml").write_text(config.to_toml(tmp_path))
    assert Pipeline(config=tmp_path / "c.toml").resolve(demo) == config
    assert Pipeline(str(tmp_path / "c.toml")).resolve(demo) == config
    assert "synapses=1024" in config.members[0].clf


def test_flags_override_a_config(demo):
    base = {"members": [{"clf": "knn", "rep": "bow"}], "decision": "top", "inner-folds": 3}
    config = Pipeline("knn:k=3", config=base, decision="per-label", dev=50, lang="cs").resolve(demo)
    [member] = config.members
    assert [member.pre[0][:8], member.rep[:3], member.clf[:7]] == ["lemma-cs", "bow", "knn:k=3"]
    assert (config.decision[:9], config.dev, config.inner_folds) == ("per-label", 50, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"config": {"membres": []}}, "Unknown key 'membres'.*Did you mean members"),
        ({"config": {"members": [{"rep": "bow"}]}}, "every member needs a clf"),
        ({"clf": VGRAM, "rep": "sequence"}, "takes sparse or dense input"),
        ({"clf": [VGRAM, "knn"], "combiner": "majority"}, "needs 3 members"),
        ({"dev": 0.1, "inner_folds": 3}, "cannot go with"),
        ({"dev": 1.5}, "a share below 1"),
        ({"accept": 90}, "below 1"),
        ({"seed": -1}, "at least 0"),
    ],
)
def test_bad_options(demo, options, message):
    with pytest.raises(ConfigError, match=message):
        Pipeline(**options).resolve(demo)


def test_a_table_given_to_learn_is_read_in_the_models_language(tmp_path):
    (table := tmp_path / "t.csv").write_text("label,label_en,label_pt\nA,Bakery,Padaria\n")
    model = Pipeline("knn", lang="pt", labels=table, decision="top:k=1").fit(["pão"], [["A"]])
    [record] = model.learn(["bolo"], [["A"]], table=table).predict(["bolo"])
    assert record["suggestions"][0]["title"] == "Padaria"
