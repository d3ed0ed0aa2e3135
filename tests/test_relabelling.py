"""`--fold-labels` and `--label-map` across the files of a command, and a table's counts."""

import json
from pathlib import Path

import pytest

from textcat_core import Pipeline, read_corpus

KNN = ["--clf", "knn", "--decision", "top:k=1", "--jobs", "1"]
ADVICE = "Pass --fold-labels"


def save(name, *labels):
    rows = "".join(
        f"{name}{n},about {label} {name[0]}{n},{label}\n" for n, label in enumerate(labels)
    )
    Path(name).write_text("id,text,label\n" + rows, encoding="utf-8")
    return name


def test_only_case_accents_and_spaces_are_folded(tmp_path):
    apart = ["C", "C++", "C#", "06.1", "06.10", "061", "m2", "m²", "=", "≠", "कल", "कुल"]
    alike = ["SAUDE  publica", "Saúde pública", "saúdepública", "Saúde pública", "b", "B"]
    (path := tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps({"text": "x", "labels": [label]}) for label in apart + alike)
    )
    assert read_corpus(path, fold_labels=True).label_names() == sorted([*apart, alike[1], "B"])
    with pytest.warns(UserWarning, match=f"2 label.*'B' / 'b'.*{ADVICE}"):
        assert len(read_corpus(path).label_names()) == len(apart) + 5


def test_the_commonest_spelling_of_all_the_files_wins_unless_the_table_has_one(textcat):
    files = save("a.csv", "Bar", "Bar", "bar", "x"), save("b.csv", "BAR", "BAR", "bar", "bar")
    Path("t.csv").write_text("label,title\nBár,Pub\nx,X\n", encoding="utf-8")
    for more, spelling in ([], "bar"), (["--labels", "t.csv"], "Bár"):
        dev = ["--dev", save("d.csv", "baR", "X")]
        done = textcat("train", *files, *dev, *more, *KNN, "--fold-labels", "-o", "m")
        assert Pipeline.load("m").label_names == [spelling, "x"]
        assert "Warning" not in done.stderr


def test_the_models_spelling_wins_and_a_split_pair_is_named_anywhere(textcat):
    old, new = save("a.csv", "Bar", "x"), save("b.csv", "BAR", "BAR", "BAR")
    Path("t.csv").write_text("label,title\nbar,Pub\nx,X\n")
    textcat("train", old, *KNN, "-o", "m")
    for command in ["evaluate", "m", new], ["pipeline", old, "--test", new, *KNN]:
        assert ADVICE in textcat(*command).stderr
        done = textcat(*command, "--fold-labels", "--json", "--metrics", "micro-f1")
        assert json.loads(done.stdout)["metrics"]["micro-f1"]["mean"] == 1
    assert ADVICE in textcat("train", old, new, *KNN, "-o", "both").stderr
    assert ADVICE in textcat("inspect", old, "--labels", "t.csv").stderr
    textcat("learn", "m", new, "--fold-labels")
    assert Pipeline.load("m").label_names == ["Bar", "x"]
    assert textcat("learn", "m", new).stderr.count(ADVICE) == 1
    assert "several spellings" in textcat("evaluate", "m", new, "--fold-labels").stderr


def test_learn_takes_new_labels_from_the_table_and_keeps_its_own(textcat):
    Path("t.csv").write_text("label,title\nBar,Pub\nCafé,Coffee\n", encoding="utf-8")
    textcat("train", save("a.csv", "Bar", "x"), *KNN, "-o", "m")
    textcat("learn", "m", save("b.csv", "bar", "cafe"), "--labels", "t.csv", "--fold-labels")
    assert Pipeline.load("m").label_names == ["Bar", "x", "Café"]


def test_a_map_serves_every_labelled_file_and_a_split_code_writes_nothing(textcat):
    Path("map.csv").write_text("old,new\na,A1\nb,B1\ns,A1\ns,B1\n")
    flags = ["--label-map", "map.csv"]
    files = save("old.csv", "a", "b"), save("new.csv", "A1", "B1"), "--dev", save("d.csv", "b")
    textcat("train", *files, *KNN, *flags, "-o", "m")
    textcat("learn", "m", "old.csv", *flags)
    assert Pipeline.load("m").label_names == ["A1", "B1"]
    plain = textcat("predict", "m", "old.csv").stdout
    assert textcat("predict", "m", "old.csv", *flags, "--fold-labels").stdout == plain
    failed = textcat("train", "old.csv", save("s.csv", "s"), *KNN, *flags, "-o", "n", status=2)
    assert "s -> A1, B1" in failed.stderr
    assert not Path("n").exists()
    for path, cause in ("none.csv", "No such file for --label-map"), (".", "cannot be a label map"):
        assert cause in textcat("inspect", "old.csv", "--label-map", path, status=2).stderr


def test_inspect_counts_the_table(textcat):
    Path("t.csv").write_text("label,title,parent\nA,a,\nB,b,A\nc,c,B\nd,d,B\ne,e,\n")
    command = "inspect", save("a.csv", "c"), "--labels", "t.csv"
    counts = json.loads(textcat(*command, "--json").stdout)["table"]
    assert counts == {"labels": 5, "leaves": 3, "levels": 3}
    assert "5 labels, 3 leaves, 3 level(s)" in textcat(*command).stdout
