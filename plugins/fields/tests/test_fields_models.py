"""Models that learn from fields, in the library and on the command line."""

import dataclasses
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

from plugins.fields.tests import records as made
from plugins.fields.tests.records import records, share_right
from textcat_core import Corpus, DataError, ModelError, Pipeline, cross_predict


def quick(clf="linear", **options):
    return Pipeline(clf, jobs=1, **options)


def changed(corpus, **fields):
    new = {name: [value] * len(corpus) for name, value in fields.items()}
    return dataclasses.replace(corpus, fields={**corpus.fields, **new})


def frame_of(corpus):
    labels = [own[0] for own in corpus.labels]
    return pd.DataFrame({"text": corpus.texts, "label": labels, **corpus.fields})


@pytest.fixture(scope="module")
def model():
    return quick(single=True, accept=0.9).fit(records(400, made.by_both))


@pytest.mark.parametrize(
    ("clf", "label_of", "options"),
    [
        ("linear", made.crosswise, {"single": True}),
        ("linear", made.by_size, {}),
        ("linear", made.by_both, {"shortlist": 4}),
        ("vgram-cor:neurons=64", made.crosswise, {}),
        ("linear", lambda trade, sector, _: ["car"] * int(trade < 2 and sector == "cars"), {}),
        ("linear", lambda trade, _, staff: [made.TRADES[trade], *["big"] * int(staff > 30)], {}),
    ],
)
def test_what_the_text_cannot_tell_is_learned(clf, label_of, options):
    fitted = quick(clf, **options).fit(records(500, label_of))
    assert share_right(fitted, records(300, label_of, seed=1)) > 0.95


def test_interplay_that_no_one_word_shows(tmp_path):
    """Each text has three of its kind's 150 words, so each word is seen a few times."""
    rng = np.random.default_rng(0)
    kinds, sectors = rng.integers(2, size=(2, 900))
    texts = [" ".join(f"w{150 * kind + n}" for n in rng.integers(150, size=3)) for kind in kinds]
    corpus = Corpus(texts=texts, labels=kinds ^ sectors, fields={"sector": sectors})
    quick(single=True).fit(corpus.take(range(600))).save(tmp_path / "m")
    assert share_right(Pipeline.load(tmp_path / "m"), corpus.take(range(600, 900))) > 0.9


def test_useless_fields_and_ids_change_nothing(caplog):
    corpus = records(300, made.by_trade, firm=lambda labels, _: [f"f{n}" for n in range(300)])
    corpus = corpus.take(np.argsort([own[0] for own in corpus.labels]))
    corpus = dataclasses.replace(corpus, fields={**corpus.fields, "row": range(300)})
    with caplog.at_level("INFO", "textcat"):
        scores = quick().fit(corpus).prediction(corpus).scores
    np.testing.assert_array_equal(
        scores, quick().fit(corpus.texts, corpus.labels).prediction(corpus.texts).scores
    )
    assert "Field 'row': serial numbers; not used" in caplog.text
    assert "Field 'firm': categories; not used" in caplog.text


def test_a_value_that_only_a_group_has_earns_no_held_out_score():
    rng = np.random.default_rng(0)
    corpus, firms = records(400, made.by_trade), np.arange(400) // 5
    labels = rng.integers(4, size=80)[firms]
    corpus = Corpus(texts=corpus.texts, labels=labels, groups=firms, fields={"firm": firms})
    [held] = cross_predict(corpus, quick(single=True), folds=3)
    assert held.prediction.is_right(held.truth).mean() < 0.45


def test_a_field_that_gives_the_label_away(caplog):
    code = {"code": lambda labels, _: labels}
    train, test = (records(400, made.by_both, seed, **code) for seed in (0, 1))
    train, test = (dataclasses.replace(c, fields={"code": c.fields["code"]}) for c in (train, test))
    with caplog.at_level("INFO", "textcat"):
        fitted = quick(single=True, accept=0.9).fit(train)
    assert "It gives the label away" in caplog.text
    assert np.mean([record["status"] == "accept" for record in fitted.predict(test)]) > 0.8
    alone = quick(single=True).fit(train.texts, train.labels).predict(test.texts)
    for value in "", "new":
        found = fitted.predict(changed(test, code=value))
        assert [record["labels"] for record in found] == [record["labels"] for record in alone]
        assert {record["reason"] for record in found} == {"unfamiliar"}


def test_an_empty_field_of_no_weight_sends_nothing_to_review(model):
    found = model.predict(changed(records(100, made.by_both, seed=1), staff=""))
    assert np.mean([record["status"] == "accept" for record in found]) > 0.8


def test_records_come_as_frames_dicts_or_columns(model, tmp_path):
    model.save(tmp_path / "m")
    loaded, texts = Pipeline.load(tmp_path / "m"), ["sale w1 w2"] * 2
    columns = {"sector": ["cars", "Shoes "], "staff": [3.5, None]}
    frame = pd.DataFrame({"text": texts, **columns})
    found = model.predict(texts, fields=columns, explain=True)
    assert [record["labels"] for record in found] == [["sale of cars"], ["sale of shoes"]]
    assert found[0]["suggestions"][0]["fields"] == ["sector"]
    assert loaded.predict(frame, explain=True) == found
    rows = frame[list(columns)].to_dict("records")
    assert loaded.predict(texts[:1], fields=rows[:1], explain=True) == found[:1]
    with pytest.raises(DataError, match="'sector', 'staff', which the documents lack"):
        loaded.predict(texts)
    with pytest.warns(UserWarning, match=r"trained without the field\(s\) 'town'"):
        loaded.predict(texts, fields=columns | {"town": ["Aš", ""]})


def test_a_frame_names_its_fields():
    fitted = quick().fit(frame_of(records(100, made.by_both)), "label", fields=["sector"])
    assert fitted.info()["fields"] == ["sector"]


def test_learning_more_is_like_training_on_all_and_keeps_no_rare_value(tmp_path):
    corpus = records(400, made.by_size)
    corpus.texts[0] += " zebedeu"
    corpus.fields["sector"][0], corpus.fields["staff"][0] = "quixabeira", "52998224725"
    quick("knn", single=True).fit(corpus.take(range(30))).save(tmp_path / "m")
    taught = Pipeline.load(tmp_path / "m").learn(corpus.take(range(30, 400)))
    assert share_right(taught, records(200, made.by_size, seed=1)) > 0.93
    taught.save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as archive:
        content = b"".join(map(archive.read, archive.namelist())) + pickle.dumps(taught._fitted)
    secrets = b"zebedeu", b"quixabeira", b"52998224725", np.float64(52998224725).tobytes()
    assert not [secret for secret in secrets if secret in content]
    with pytest.raises(DataError, match="which the documents lack"):
        taught.learn(["sale"], ["A"])
    with pytest.raises(ModelError, match=r"trained without the field\(s\) 'town'"):
        taught.learn(changed(corpus, town="Brno"))


def test_the_commands(textcat):
    train, test = (frame_of(records(200, made.crosswise, seed)) for seed in (0, 1))
    train.assign(staff=train.staff.str.replace(".", ",")).to_csv("old.csv", sep=";", index=False)
    test.rename(columns={"sector": "SECTOR"}).to_csv("new.csv", index=False)
    flags = "--clf", "linear", "--field-column", "sector", "--field-column", "staff", "--jobs", 1
    said = textcat("train", "old.csv", *flags, "-o", "m").stderr
    assert "Field 'sector': categories; used." in said
    assert "Field 'staff': numbers with a decimal comma; not used" in said
    assert (
        json.loads(textcat("evaluate", "m", "new.csv", "--json").stdout)["metrics"]["micro-f1"][
            "mean"
        ]
        > 0.95
    )
    result = textcat("pipeline", "old.csv", "--test", "new.csv", *flags)
    assert "Rescorer" in result.stdout
    assert result.stderr.count("Field 'sector'") == 1
    textcat("predict", "m", "new.csv", "--explain", "-o", "out.csv")
    assert "fields: sector" in pd.read_csv("out.csv").to_csv()
    test.drop(columns="staff").to_csv("short.csv", index=False)
    assert "there is no column 'staff'" in textcat("predict", "m", "short.csv", status=2).stderr
    assert "'sector', 'staff'" in textcat("predict", "m", "--text", "sale", status=2).stderr
