"""`textcat recode`, and training with a map that splits a code."""

import csv
import json
import random
from pathlib import Path

import openpyxl
import pytest

from textcat_core import Corpus, Pipeline, cross_predict, cross_validate, evaluate, read_corpus
from textcat_recode import recode

CODES = """label,title,includes,excludes
101,Bakeries,bread; rolls,"cakes, see 102"
102,Confectioners,sweets; toffee,
200,Garages,tyres,
300,Hotels,beds,
"""
WORDS = {"101": ["bread", "rolls"], "102": ["sweets", "toffee", "cakes"], "200": ["tyres"]}
WORDS["300"] = ["beds"]
OLD = {"101": "10", "102": "10", "200": "20", "300": "30"}
FLAGS = "--label-map", "map.csv", "--labels", "codes.csv"
ADDED = "new_labels", "new_titles", "old_labels", "status", "confidence"


@pytest.fixture(autouse=True)
def _tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("codes.csv").write_text(CODES)
    Path("map.csv").write_text("old,new\n10,101\n10,102\n20,200\n30,300\n")


def sample(count, seed, labels=("101", "102"), edition=None):
    rng = random.Random(seed)
    new = rng.choices(labels, k=count)
    texts = [f"{rng.choice(WORDS[label])} {rng.getrandbits(40):x}" for label in new]
    return Corpus(texts=texts, labels=[edition[k] for k in new] if edition else new), new


def saved(name, corpus):
    rows = [f"{text},{label}" for text, [label] in zip(corpus.texts, corpus.labels, strict=True)]
    Path(name).write_text("\n".join(["text,label", *rows]))
    return name


@pytest.mark.filterwarnings("ignore:1 of the", "ignore:1 label")
def test_records_say_what_is_mapped_and_with_nothing_to_hold_out_no_split_is_accepted(textcat):
    rows = "a,tyres,20\nb,fresh bread,10\nc,cakes,10\nd,tyres and toffee,10;20\ne,x,\nf,y,77\n"
    Path("old.csv").write_text(f"id,text,label\n{rows}")
    printed = textcat("recode", "old.csv", *FLAGS).stdout
    records = list(map(json.loads, printed.splitlines()))
    assert list(records[0]) == ["id", "text", "labels", "old_labels", "status", "confidence"]
    assert [(r["labels"], r["old_labels"], r["status"]) for r in records] == [
        (["200"], ["20"], "mapped"),
        (["101"], ["10"], "review"),
        (["102"], ["10"], "review"),
        (["200", "102"], ["10", "20"], "review"),
        (None, None, "review"),
        (["77"], ["77"], "review"),
    ]
    assert [records[at]["confidence"] for at in (0, 4, 5)] == [1, None, None]


def test_a_workbook_comes_back_whole_with_a_row_for_each_of_its_rows(textcat):
    book = openpyxl.Workbook()
    rows = [["id", "text", "code", "staff"], [7, "toffee", 10, 3], [7, "toffee", 20, 3]]
    for row in [["Register"], *rows, [8, "beds", 30, 5]]:
        book.active.append(row)
    book.create_sheet("About").append(["kept"])
    book.save("old.xlsx")
    textcat("recode", "old.xlsx", *FLAGS, "--label-column", "code", "-o", "new.xlsx")
    new = openpyxl.load_workbook("new.xlsx")
    assert new["About"]["A1"].value == "kept"
    title, header, *body = new.active.values
    assert (title[0], header[4:]) == ("Register", ADDED)
    assert [row[:5] + row[7:8] for row in body] == [
        (7, "toffee", 10, 3, "200;102", "review"),
        (7, "toffee", 20, 3, "200;102", "review"),
        (8, "beds", 30, 5, "300", "mapped"),
    ]


def test_coded_rows_teach_and_let_sure_choices_be_accepted(textcat):
    old, truth = sample(30, 0, edition=OLD)
    old = Corpus(texts=[*old.texts, "fudge", "zzz", "rye"], labels=["10"] * 33)
    coded, labels = sample(150, 1)
    coded = Corpus(texts=[*coded.texts, "fudge shop", "rye"], labels=[*labels, "102", "101"])
    more = "--coded", saved("coded.csv", coded), "-o", "new.csv"
    textcat("recode", saved("old.csv", old), *FLAGS, *more)
    with open("new.csv", encoding="utf-8-sig", newline="") as file:
        *usual, fudge, unknown, decided = csv.DictReader(file)
    assert [row["new_labels"] for row in usual] == truth
    assert sum(row["status"] == "accept" for row in usual) >= 25
    assert (fudge["new_labels"], unknown["status"]) == ("102", "review")
    assert (decided["new_labels"], decided["status"]) == ("101", "accept")


@pytest.mark.parametrize(
    ("labels", "statuses"), [(["101"], {"review"}), (["101", "102"], {"accept"})]
)
def test_new_rows_among_the_old_vouch_only_if_they_have_several_candidates(labels, statuses):
    old, new = sample(10, 0, ["101"], OLD)[0], sample(150, 1, labels)[0]
    mixed = Corpus(texts=old.texts + new.texts, labels=old.labels + new.labels)
    records = recode(mixed, "map.csv", "codes.csv")
    assert statuses <= {record["status"] for record in records[:10]} <= statuses | {"review"}
    assert {record["status"] for record in records[10:]} == {"mapped"}


def test_a_text_that_says_nothing_follows_the_other_rows_of_its_code():
    old = Corpus(texts=["sweets", "toffee", "cakes", "zzz"], labels=["10"] * 4)
    assert recode(old, "map.csv", "codes.csv")[-1]["labels"] == ["102"]


def test_codes_that_lost_their_zeros_match_in_the_data_and_the_coded_rows():
    Path("codes.csv").write_text("label,title\n0101,Bakeries\n0102,Confectioners\n")
    Path("map.csv").write_text("old,new\n010,0101\n010,0102\n")
    old, coded = Corpus(texts=["fudge"], labels=["10"]), Corpus(texts=["fudge bar"], labels=["102"])
    assert recode(old, "map.csv", "codes.csv", coded=coded)[0]["labels"] == ["0102"]


def test_mistakes_stop_it(textcat):
    Path("old.csv").write_text("text,label\nbread,10\n")
    Path("earlier.csv").write_text("label,title\n10,Food\n20,Cars\n")
    Path("both.csv").write_text("text,label,new_labels\nbread,10,101\n")
    for flags, cause in [
        ([*FLAGS, "--coded", "both.csv"], "with --coded-column"),
        (FLAGS[:2], "needs --label-map TABLE, and the new code list"),
        ([*FLAGS[:3], "earlier.csv"], "Is it the new edition's?"),
        ([*FLAGS, "-o", "old.csv"], "old.csv"),
    ]:
        assert cause in textcat("recode", "old.csv", *flags, status=2).stderr
    assert Path("old.csv").read_text() == "text,label\nbread,10\n"


@pytest.fixture
def old_rows():
    corpus, truth = sample(240, 2, list(OLD), OLD)
    return read_corpus(saved("old.csv", corpus), label_map="map.csv"), truth


def test_guesses_are_trained_on_but_never_tested_on(old_rows):
    corpus, truth = old_rows
    sure = sum(label in ("200", "300") for label in truth)
    method = Pipeline("knn", labels="codes.csv", single=True)
    [result] = cross_validate(corpus, method, folds=2)
    assert sum(result.data["test_documents"]) == sure
    [held] = cross_predict(corpus, method, folds=2)
    assert (held.is_example.sum(), sum(held.corpus.blanks)) == (sure, len(corpus) - sure)
    assert [r["labels"] for r in method.fit(corpus).predict(["rolls", "cakes"])] == [
        ["101"],
        ["102"],
    ]
    assert evaluate(method, read_corpus("old.csv")).data["test_documents"] == [sure]


def test_a_guessed_label_is_never_accepted_even_after_saving_and_learning(old_rows):
    Pipeline("knn", labels="codes.csv", single=True, accept=0.8).fit(old_rows[0]).save("m")
    model = Pipeline.load("m").learn(["bread and baps"], ["10"])
    assert "2 label(s) that were mostly guessed" in model.promises()[-1]
    new, truth = sample(60, 3, list(OLD))
    records = model.predict(new.texts)
    assert [record["labels"] for record in records] == new.labels
    assert {k for k, r in zip(truth, records, strict=True) if r["status"] == "accept"} == {
        "200",
        "300",
    }
    assert model.predict(["baps"])[0]["labels"] == ["101"]


def test_without_titles_the_rows_of_a_split_code_are_left_out(old_rows):
    corpus, truth = old_rows
    model = Pipeline("knn", single=True).fit(corpus)
    assert model.label_names == ["200", "300"]
    assert model.info()["documents"] == sum(label in ("200", "300") for label in truth)
