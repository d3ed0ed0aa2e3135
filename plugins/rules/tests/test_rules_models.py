"""What an index and rules do in training, prediction and evaluation."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from textcat_core import Corpus, DataError, Pipeline, cross_validate, evaluate, read_corpus
from textcat_decisions.confidence import Calibrated

pytestmark = [pytest.mark.usefixtures("files"), pytest.mark.filterwarnings("ignore::UserWarning")]

TRAIN = "--clf", "knn", "--labels", "codes.csv", "--single"
INDEX = [{"phrase": "Blood bank", "code": "8690"}, {"phrase": "Mfg of rusks", "code": "1071"}]
RULES = [
    dict(zip(("when", "then", "value"), rule, strict=True))
    for rule in [
        ("bank", "assign", "6419"),
        ("seed bank", "forbid", "64"),
        ("rye; spelt", "assign", "0111"),
        ("confidential", "review", "ask first"),
        ("mfg", "means", "manufacture"),
        ("sw", "means", "software"),
    ]
]


def fitted(corpus=None, **options):
    defaults = {"clf": "knn", "labels": "codes.csv", "index": INDEX, "rules": RULES}
    return Pipeline(**defaults | options).fit(corpus or read_corpus("data.csv"))


def brief(record):
    return record["labels"], record.get("basis"), record.get("status"), record.get("reason")


def add_rows(*rows):
    with open("data.csv", "a") as file:
        file.writelines(f"{row},inland\n" for row in rows)


def test_the_index_beats_three_contrary_codings_which_are_listed(textcat):
    add_rows(*(f"old{n},blood bank,6419" for n in range(3)))
    Path("index.csv").write_text("phrase,code\nBlood bank,8690\n")
    trained = textcat("train", "data.csv", *TRAIN, "--index", "index.csv", "-o", "m")
    assert '"Blood bank" is 8690, but 6419 in id old0, old1, old2' in trained.stderr
    Path("index.csv").unlink()
    Path("new.csv").write_text("text\nBLOOD-BÁNK!\nloans\n")
    said = textcat("predict", "m", "new.csv", "-o", "out.csv").stderr
    assert "1 accepted (1 by index)" in said
    out = pd.read_csv("out.csv", dtype=str).fillna("")
    assert out[["predicted_labels", "status", "basis", "because"]].values.tolist() == [
        ["8690", "accept", "index", 'index: "Blood bank"'],
        ["6419", "", "", ""],
    ]


@pytest.mark.parametrize("options", [{}, {"accept": 0.8}, {"shortlist": 2}])
def test_precedence(options):
    fitted(single=True, **options).save("m")
    texts = "blood bank", "manufacture of rusks", "spelt software", "spelt", "confidential rye"
    texts += "seed bank loans farm", "rye bank loans"
    *settled, forbidden, collided = Pipeline.load("m").predict(texts)
    assert list(map(brief, settled)) == [
        (["8690"], "index", "accept", None),
        (["1071"], "index", "accept", None),
        (["0111"], "rule", "accept", None),
        (["0111"], "rule", "accept", None),
        (["0111"], "rule", "review", "rule"),
    ]
    assert settled[2]["suggestions"][0]["label"] == "0111"
    assert brief(forbidden)[:2] == (["0111"], None)
    assert "6419" not in json.dumps(forbidden["suggestions"])
    assert brief(collided)[1:] == (None, "review", "conflict")
    assert collided["because"] == 'rule: "bank" assign 6419 | rule: "rye; spelt" assign 0111'


def test_with_several_labels_an_assignment_adds_to_the_models():
    add_rows(*(f"both{n},bread and apps {n},1071;6201" for n in range(4)))
    model = fitted(decision="threshold:at=0.4")
    added, indexed = model.predict(["rye bank software coding websites", "blood bank"])
    assert brief(added) == (["6419", "0111", "6201"], "rule", None, None)
    assert brief(indexed) == (["8690"], "index", "accept", None)
    assert fitted(accept=0.8, accept_on="top").predict(["rye"])[0]["status"] == "accept"
    assert fitted(accept=0.8).predict(["rye"])[0]["status"] == "review"


def test_an_abbreviation_is_expanded_in_training_and_prediction():
    corpus = Corpus(texts=["SW", "bread"], labels=["6201", "1071"])
    model = Pipeline("knn", rules=RULES[-1:], single=True, accept=0.8).fit(corpus)
    short, long = model.predict(["s.w.", "software"], explain=False)
    assert short["suggestions"] == long["suggestions"]
    assert (long["labels"], short["text"]) == (["6201"], "s.w.")


def test_an_index_and_a_code_list_make_a_first_model(textcat):
    Path("index.csv").write_text("phrase,code\nDentist surgery,8690\nRusks,1071\n")
    for labels in ["--labels", "codes.csv"], []:
        textcat("train", *labels, "--index", "index.csv", "-o", "m")
        [record] = Pipeline.load("m").predict(["dentist"], explain=True)
        assert brief(record)[:2] == (["8690"], None)
        assert record["suggestions"][0]["phrases"] == ["Dentist surgery"]


def test_auto_gives_a_large_index_to_svms():
    def classifiers(size):
        index = [{"phrase": f"bread {n}", "code": "1071"} for n in range(size)]
        config = Pipeline(labels="codes.csv", index=index).resolve(Corpus(texts=[]))
        return {member.clf.partition(":")[0] for member in config.members}

    assert classifiers(1000) - classifiers(999) == {"linear"}


def test_phrases_are_never_tested_and_rules_are_counted(textcat):
    add_rows("a,Blood bank,8690", "b,blood bank,6419", "c,spelt bread,1071", "d,rye,0111")
    pd.DataFrame(INDEX).to_csv("index.csv", index=False)
    pd.DataFrame(RULES).to_csv("rules.csv", index=False)
    flags = "data.csv", *TRAIN, "--index", "index.csv", "--rules", "rules.csv", "--folds", 2
    result = json.loads(textcat("pipeline", *flags, "--json", "--report", "r.html").stdout)
    assert sum(result["data"]["test_documents"]) == 52
    counts = {r["rule"]: (r["fired"], r["right"], r["wrong_ids"]) for r in result["rules"]}
    assert counts["index"] == (2, 1, ["b"])
    assert counts['"rye; spelt" assign 0111'] == (2, 1, ["c"])
    assert counts['"bank" assign 6419'] == (6, 6, [])
    assert counts['"seed bank" forbid 64'] == (0, 0, [])
    assert "rye; spelt" in Path("r.html").read_text()
    printed = textcat("pipeline", *flags)
    assert ["index", "2", "1", "50.0%"] in map(str.split, printed.stdout.splitlines())
    assert (
        '1 rule(s), which win all the same:\n  "rye; spelt" assign 0111: right in 1 of 2'
        in printed.stderr
    )


def test_the_promise_is_about_what_is_left_to_the_model_after_forbid(monkeypatch):
    seen, fit = [], Calibrated.fit

    def spy(self, prediction, Y, context=None):
        seen.append(prediction)
        return fit(self, prediction, Y, context)

    monkeypatch.setattr(Calibrated, "fit", spy)
    add_rows("a,blood bank,8690", "b,confidential loans,6419", "c,seed bank savings,0111")
    model = fitted(single=True, accept=0.8)
    [held] = seen
    assert len(held.texts) == 51 - 2 - 6
    assert [text for text in held.texts if "bank" in text] == ["seed bank savings"]
    assert held.scores[held.texts == "seed bank savings", model.label_names.index("6419")] == 0
    result = evaluate(model, read_corpus("data.csv"))
    assert result.acceptance["left_to_model"] == 43
    accepted = result.acceptance["accepted"] * 43 + 1 + 6
    assert result.acceptance["overall"]["accepted"] == pytest.approx(accepted / 51)


def test_documents_that_are_all_in_the_index_still_train_a_combiner():
    corpus = read_corpus("data.csv")
    model = fitted(
        corpus,
        clf=["knn", "linear"],
        combiner="rank:trees=0",
        accept=0.8,
        index="data.csv",
        rules=None,
    )
    indexed, new = model.predict([corpus.texts[0], "loans and credit"])
    assert brief(indexed) == (["0111"], "index", "accept", None)
    assert brief(new)[:3] == (["6419"], None, "review")
    assert evaluate(model, corpus).acceptance is None


def test_learning_gives_what_training_on_everything_does():
    corpus = read_corpus("data.csv")
    fitted(corpus.take(range(40)), single=True, accept=0.8).save("m")
    taught = Pipeline.load("m").learn(corpus.take(range(40, 48)))
    whole = fitted(corpus, single=True, accept=0.8)
    texts = ["sw apps", "rusks", "blood bank", "seed bank farm"]
    assert taught.predict(texts) == whole.predict(texts)
    assert taught.info()["acceptance"] == whole.info()["acceptance"]
    assert Pipeline.load("m").fit(corpus).predict(texts) == whole.predict(texts)


def test_a_rule_looks_at_a_column_that_the_model_does_not_learn_from(textcat):
    Path("rules.csv").write_text("when,then,value,column\ncoast,forbid,0111,region\n")
    textcat("train", "data.csv", *TRAIN, "--rules", "rules.csv", "-o", "m")
    model, plain = Pipeline.load("m"), fitted(single=True, index=None, rules=None)
    frame = pd.DataFrame({"text": ["wheat farm bread"] * 2, "region": ["inland", "West Coast"]})
    assert model.predict_frame(frame)["predicted_labels"].tolist() == [["0111"], ["1071"]]
    assert np.array_equal(model.prediction(frame).scores[0], plain.prediction(frame).scores[0])
    with pytest.raises(DataError, match="region"):
        model.predict(frame[["text"]])
    Path("uncoded.txt").write_text("oats and barley\nsavings bank\n")  # these need no such column
    textcat(
        "train", "data.csv", *TRAIN, "--rules", "rules.csv", "--uncoded", "uncoded.txt", "-o", "m"
    )
    method = Pipeline("knn", rules="rules.csv")
    [result] = cross_validate(pd.read_csv("data.csv", dtype=str), method, folds=2)
    assert result.rules[0]["column"] == "region"
