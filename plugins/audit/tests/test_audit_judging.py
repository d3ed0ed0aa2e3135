import random

import numpy as np
import pytest

from textcat_audit import audit
from textcat_core import ConfigError, Corpus, DataError, LabelTable, read_corpus

TABLE = LabelTable({"01": "bread cake", "02": "tyre brake", "03": "shirt", "04": "dentist"})


def run(texts, labels, /, **options):
    return audit(Corpus(texts=texts, labels=labels), jobs=1, **options)


def findings(result):
    pairs = zip(result.positions, result.suspects, strict=False)
    return {row: (record["reason"], sorted(record["suggested"])) for row, record in pairs}


@pytest.mark.parametrize(
    "options",
    [{}, {"clf": "linear"}, {"clf": "knn", "single": True}, {"clf": ["linear", "knn"], "folds": 3}],
)
def test_swapped_labels_come_first_and_alone(documents, options):
    texts, labels = documents(120)
    labels[4], labels[9] = ["03"], ["04"]
    result = run(texts, labels, **options)
    assert findings(result) == {4: ("wrong", ["01"]), 9: ("wrong", ["02"])}
    assert sorted(result.positions) == list(range(120))
    suspicions = [record["suspicion"] for record in result.records]
    assert suspicions == sorted(suspicions, reverse=True)


def test_each_slip_among_several_labels(documents):
    texts, labels = documents(280, pairs=120)
    both = sorted(labels[-1])
    labels[0], labels[1], labels[2], labels[-1] = ["02"], ["02", "04"], [], both[:1]
    assert findings(run(texts, labels)) == {
        0: ("wrong", ["01"]),
        1: ("extra", ["02"]),
        2: ("missing", ["03"]),
        279: ("missing", both),
    }


def test_documents_that_rightly_have_no_label_pass(documents):
    texts, labels = documents()
    labels = [[] if each == ["04"] else each for each in labels]
    assert run(texts, labels, unlabelled="negative").suspects == []


def test_skipped_blanks_get_suggestions_and_no_suspicion(documents):
    texts, labels = documents()
    result = run([*texts, texts[0]], [*labels[:40], *[None] * 41], unlabelled="skip")
    assert result.suspects == []
    suggested = dict(zip(result.positions, result.records, strict=True))
    assert [suggested[row]["suggested"] for row in range(40, 80)] == labels[40:]


def test_only_examples_do_not_flood_the_list(documents):
    texts, labels = documents(120)
    labels[0] = ["02"]
    texts += [f"{text.split()[0]} odd{n} rare{n}" for n, text in enumerate(texts[:20])]
    labels += [[f"only{n}"] for n in range(20)]
    assert list(findings(run(texts, labels, clf="linear"))) == [0]


def test_labels_unrelated_to_the_texts_raise_few_alarms(documents):
    texts, labels = documents(200)
    random.Random(0).shuffle(labels)
    assert len(run(texts, labels, clf="linear").suspects) < 10


def test_equal_texts_with_other_labels():
    texts = ["a b", "A  b", "c d", "c d", "c d", "e f", "e f", "", ""]
    result = run(texts, ["x", "y", "x", "x", "y", "x", "x", "x", "y"])
    reasons = {row: reason for row, (reason, _) in findings(result).items()}
    assert reasons == {0: "conflict", 1: "conflict", 4: "conflict"}
    conflicts = {record["id"]: record["conflicts"] for record in result.records}
    assert conflicts["3"] == [{"id": "5", "labels": ["y"]}]
    assert conflicts["6"] == []


def test_a_copy_does_not_vouch_for_a_wrong_label(documents):
    texts, labels = documents()
    texts += ["bread cake oven zzz"] * 4
    assert set(findings(run(texts, labels + [["02"]] * 4, clf="knn:k=3"))) == {80, 81, 82, 83}


def test_a_document_that_equals_a_title_is_judged_too(documents):
    texts, labels = documents()
    corpus = Corpus(texts=[*texts, "Bread cake", "tyre brake"], labels=[*labels, ["03"], ["02"]])
    result = audit(corpus, labels=TABLE, jobs=1)
    assert findings(result) == {80: ("wrong", ["01"])}
    assert result.records[result.positions.index(81)]["suggested"] == ["02"]


def test_ready_features():
    rng = np.random.default_rng(0)
    kinds = np.arange(150) % 3
    features = np.eye(3)[kinds] + rng.normal(0, 0.1, (150, 3))
    kinds[7] = 2
    result = audit(Corpus(features=features, labels=kinds.tolist()), jobs=1)
    assert findings(result) == {7: ("wrong", ["1"])}
    assert result.records[0]["text"] is None


def test_top_labels_leaves_the_others_in_the_record(documents):
    texts, labels = documents()
    labels[0] = ["01", "rare"]
    result = run(texts, labels, top_labels=4)
    assert result.suspects == []
    assert result.records[result.positions.index(0)]["labels"] == ["01", "rare"]


@pytest.mark.parametrize("labels", [["x", "y"], ["x", "x"], ["x", []]])
def test_two_documents_are_enough(labels):
    result = run(["a b", "c d"], labels)
    assert (len(result.records), result.suspects) == (2, [])


def test_the_seed_and_not_the_threads_decides():
    corpus = read_corpus("demo").take(range(320))
    first, second, other = (audit(corpus, jobs=j, seed=s) for j, s in [(1, 0), (2, 0), (1, 1)])
    assert first.records == second.records != other.records


def test_bad_input():
    with pytest.raises(DataError, match="two distinct documents"):
        run(["a", "A"], ["x", "y"])
    with pytest.raises(ConfigError, match="audit needs at least 2 folds"):
        run(["a", "b"], ["x", "y"], folds=1)
    with pytest.raises(ConfigError, match="reads the truth"):
        run(["a", "b"], ["x", "y"], decision="oracle")
    with pytest.raises(ConfigError, match="takes a corpus"):
        audit(["a", "b"])


def test_titles_are_in_the_language_asked_for(documents, tmp_path):
    rows = "".join(f"0{n},Shop {n},Loja {n}\n" for n in range(1, 5))
    (table := tmp_path / "t.csv").write_text("label,label_en,label_pt\n" + rows)
    result = run(*documents(40), clf="linear", labels=str(table), lang="pt")
    assert result.table.titles["01"] == "Loja 1"
