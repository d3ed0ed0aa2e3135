"""A blank label is not taken for "no label applies" unless somebody says so."""

import json
from pathlib import Path

import numpy as np
import pytest

from textcat_core import (
    Corpus,
    DataError,
    Output,
    OutputTable,
    Pipeline,
    evaluate,
    merge_corpora,
    read_corpus,
)

KNN = ["--clf", "knn:k=3", "--decision", "top", "--jobs", "1"]
TEXTS = [f"{['bread', 'tyres'][n % 2]} word{n} other{n * 7}" for n in range(100)]
LABELS = [["bakery", "garage"][n % 2] for n in range(100)]


def sheet(name, blank, cell=""):
    rows = [f"{name}{n},{TEXTS[n]},{cell if n < blank else LABELS[n]}\n" for n in range(100)]
    Path(name).write_text("id,text,label\n" + "".join(rows))
    return name


def documents(model):
    return Pipeline.load(model).info()["documents"]


def count_tested(result):
    return json.loads(result.stdout)["data"]["test_documents"]


def test_a_few_are_left_out_and_counted(textcat):
    said = textcat("train", sheet("a.csv", 2), *KNN, "-o", "m").stderr
    assert "left out 2 document(s) with a blank label" in said
    assert documents("m") == 98
    assert count_tested(textcat("evaluate", "m", "a.csv", "--json")) == [98]
    assert "unlabelled" not in Pipeline.load("m").info()["config"]
    for seed in range(4):  # more than 2% of a part is still a few of the file
        textcat("tune", "a.csv", *KNN, "--grid", "clf.k=1,3", "--seed", seed)


@pytest.mark.parametrize(
    "command",
    [
        "train blank.csv -o n",
        "train full.csv blank.csv -o n",
        "train full.csv --dev blank.csv -o n",
        "pipeline blank.csv --folds 2",
        "pipeline full.csv --test blank.csv",
        "compare blank.csv --clf knn:k=1 --folds 2",
        "tune blank.csv --grid clf.k=1,3",
        "audit blank.csv --folds 2",
        "evaluate m blank.csv",
        "learn m blank.csv",
    ],
)
def test_more_stop_every_command_until_a_flag_settles_them(textcat, command):
    textcat("train", sheet("full.csv", 0), *KNN, "-o", "m")
    sheet("blank.csv", 3)
    words = command.split() + ([] if " m " in command else KNN)
    said = textcat(*words, status=2).stderr
    assert "blank.csv: 3 of 100" in said
    assert "--unlabelled skip" in said
    assert "--unlabelled negative" in said
    assert "left out 3" in textcat(*words, "--unlabelled", "skip").stderr
    assert "left out" not in textcat(*words, "--unlabelled", "negative").stderr


@pytest.mark.parametrize(("choice", "kept"), [("skip", 70), ("negative", 100)])
def test_a_model_remembers_the_choice(textcat, choice, kept):
    Path("c.toml").write_text(f'unlabelled = "{choice}"')
    textcat("train", sheet("a.csv", 30), *KNN, "--config", "c.toml", "-o", "m")
    textcat("learn", "m", sheet("b.csv", 30))
    assert documents("m") == 2 * kept
    assert count_tested(textcat("evaluate", "m", "b.csv", "--json")) == [kept]
    assert count_tested(textcat("evaluate", "m", "b.csv", "--json", "--unlabelled", "skip")) == [70]


@pytest.mark.filterwarnings("ignore:The model was made with")
def test_the_default_that_an_earlier_release_recorded_is_no_choice():
    model = Pipeline.load(Path(__file__).parent / "released/d463a5a/stored/accept.textcat")
    assert model.config.unlabelled == "negative"
    blank = Corpus(texts=["padaria", "bar"], labels=[model.label_names[0], None])
    model.learn(blank, unlabelled="negative")
    for call in model.learn, model.fit, lambda corpus: evaluate(model, corpus):
        with pytest.raises(DataError, match="--unlabelled skip"):
            call(blank)


def test_an_explicit_none_is_a_negative_example_whatever_the_flag(textcat):
    for flags in [], ["--unlabelled", "skip"]:
        textcat("train", sheet("a.csv", 30, "[]"), *KNN, *flags, "-o", "m")
        assert documents("m") == 100
    Path("f.jsonl").write_text('{"id": "1", "text": "x", "labels": [], "decided_at": "2026"}')
    textcat("learn", "m", "f.jsonl")
    assert documents("m") == 101


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text,labels\nx,a\ny,[]\nz, \n"),
        ("a.csv", "text,a,b\nx,1,1\ny,0,\nz,,\n"),
        ("a.csv", "id,text,label\n1,x,a\n1,x,\n2,y,[]\n2,y,\n3,z,\n"),
        ("a.csv", "annotation_id,annotator,text,label\n1,1,x,a\n2,1,y,\n"),
        ("a.jsonl", '{"text":"x","labels":["a"]}\n{"text":"y","labels":[]}\n{"text":"z"}'),
        ("a.json", '[{"text":"x","y":"a"},{"text":"y","y":[]},{"text":"z","y":null}]'),
    ],
)
def test_which_rows_are_blank(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    corpus = read_corpus(tmp_path / name, label_column="y" if name == "a.json" else None)
    assert corpus.without_blanks("skip").texts == ["x", "y"]


def test_a_blank_row_replaces_no_label_unless_it_is_a_negative(textcat):
    labelled, blank = (Corpus(texts=["x"], labels=[each], ids=[1]) for each in ("a", None))
    assert merge_corpora([labelled, blank]).without_blanks("skip").labels == [["a"]]
    Path("b.csv").write_text(Path(sheet("a.csv", 30)).read_text())
    for choice, positives in ("skip", 100), ("negative", 70):
        textcat("train", sheet("a.csv", 0), "b.csv", *KNN, "--unlabelled", choice, "-o", "m")
        counts = json.loads(textcat("inspect", "m", "--json").stdout)["label_counts"]
        assert (documents("m"), sum(counts.values())) == (100, positives)


@pytest.mark.parametrize("missing", [None, np.nan, ""])
def test_lists_frames_and_the_estimator(missing):
    pd = pytest.importorskip("pandas")
    estimator = pytest.importorskip("textcat_core.estimator").TextcatClassifier
    labels = [*[missing] * 10, *[[]] * 10, *([label] for label in LABELS[20:])]
    frame = pd.DataFrame({"text": TEXTS, "labels": labels})
    for given in (TEXTS, labels), (frame,), (frame["text"], frame["labels"]), (frame, labels):
        with pytest.raises(DataError, match="10 of 100"):
            Pipeline("knn").fit(*given)
        assert Pipeline("knn", unlabelled="skip").fit(*given).info()["documents"] == 90
    with pytest.raises(DataError, match="10 of 100"):
        estimator("knn").fit(TEXTS, labels)
    fitted = estimator("knn", unlabelled="skip").fit(TEXTS, labels)
    score = fitted.score(TEXTS[10:], labels[10:])
    assert fitted.score(TEXTS, labels) == score
    assert fitted.score(TEXTS, labels, np.ones(100)) == pytest.approx(score)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_an_audit_keeps_blanks_and_negatives_apart(textcat, suffix):
    labels = [None, [], *([label] for label in LABELS[2:])]
    records = ({"text": text, "labels": own} for text, own in zip(TEXTS, labels, strict=True))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    textcat("audit", "a.jsonl", *KNN, "--folds", "2", "-o", f"out.{suffix}")
    assert sorted(read_corpus(f"out.{suffix}").without_blanks().texts) == sorted(TEXTS[1:])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_the_workbenchs_export(tmp_path, suffix):
    added = pytest.importorskip("textcat_workbench.export").ADDED
    answers = [(("a", "b"), "person"), (("b",), "model"), ((), "person"), ((), "open")]
    rows = [
        dict.fromkeys(added, "") | {"final_labels": labels, "source": source}
        for labels, source in answers
    ]
    cells = [[f"text {n}", "old", "open", *row.values()] for n, row in enumerate(rows)]
    table = OutputTable(own=["text", "label", "source"], added=added, batches=[cells])
    Output("table", path := tmp_path / f"coded.{suffix}").write(table)
    for choice in None, "skip", "negative":
        assert read_corpus(path).without_blanks(choice).labels == [["a", "b"], ["b"], []]
