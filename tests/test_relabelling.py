"""Spellings and `--label-map`, across the files of a command and in a saved model."""

import json
from pathlib import Path

import pytest

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    Pipeline,
    evaluate,
    merge_corpora,
    read_corpus,
    registry,
)

KNN = ["--clf", "knn", "--decision", "top:k=1", "--jobs", "1"]
ADVICE = "Pass --fold-labels"


def save(name, *labels):
    rows = "".join(
        f"{name}{n},about {label} {name[0]}{n},{label}\n" for n, label in enumerate(labels)
    )
    Path(name).write_text("id,text,label\n" + rows, encoding="utf-8")
    return name


def f1(textcat, *command):
    done = textcat(*command, "--json", "--metrics", "micro-f1")
    return json.loads(done.stdout)["metrics"]["micro-f1"]["mean"]


def counts(textcat, model):
    return json.loads(textcat("inspect", model, "--json").stdout)["label_counts"]


def test_only_case_accents_and_spaces_are_folded(tmp_path):
    signs = ["C", "C++", "C#", "m2", "m²", "=", "≠", "कल", "कुल"]
    apart = [*signs, "06.1", "06.10", "061", "1 11", "11 1", "111"]
    alike = ["SAUDE  publica", "Saúde pública", "saúdepública", "Saúde pública", "b", "B", "\uff42"]
    (path := tmp_path / "a.jsonl").write_text(
        "\n".join(json.dumps({"text": "x", "labels": [label]}) for label in apart + alike)
    )
    assert read_corpus(path, fold_labels=True).label_names() == sorted([*apart, alike[1], "B"])
    with pytest.warns(UserWarning, match=f"1 label.*SAUDE.*{ADVICE}"):
        assert read_corpus(path).label_names() == sorted([*apart, *alike[:2], "B"])


def test_the_commonest_spelling_of_all_the_files_wins_unless_the_table_has_one(textcat):
    files = save("a.csv", "Bar", "Bar", "bar", "x"), save("b.csv", "BAR", "BAR", "bar", "bar")
    Path("t.csv").write_text("label,title\nBár,Pub\nx,X\n", encoding="utf-8")
    for more, spelling in ([], "bar"), (["--labels", "t.csv"], "Bár"):
        dev = ["--dev", save("d.csv", "baR", "X")]
        done = textcat("train", *files, *dev, *more, *KNN, "--fold-labels", "-o", "m")
        assert Pipeline.load("m").label_names == [spelling, "x"]
        assert "Warning" not in done.stderr


def test_case_and_spacing_make_no_label_of_their_own(textcat):
    old, new = save("a.csv", "Pet shop", "x"), save("b.csv", "PET  SHOP", "petshop", "petshop")
    Path("t.csv").write_text("label,title\npet Shop,Pets\nx,X\n")
    said = textcat("train", old, new, *KNN, "-o", "m").stderr
    assert counts(textcat, "m") == {"petshop": 4, "x": 1}
    assert "'Pet shop' as 'petshop'" in said
    textcat("train", old, new, *KNN, "--labels", "t.csv", "-o", "m")
    assert counts(textcat, "m") == {"pet Shop": 4, "x": 1}
    textcat("train", old, *KNN, "-o", "m")
    test = save("c.csv", "PET SHOP")
    assert f1(textcat, "evaluate", "m", test) == 1
    assert f1(textcat, "pipeline", old, "--test", test, *KNN) == 1
    textcat("learn", "m", new, "--labels", "t.csv")
    assert counts(textcat, "m") == {"Pet shop": 4, "x": 1}
    assert Pipeline.load("m").table.titles["Pet shop"] == "Pets"
    assert Pipeline("knn").fit([*"xyz"], ["A", "a", "a"]).label_names == ["a"]


@pytest.mark.parametrize("flags", [[], ["--fold-labels"]])
def test_spellings_that_a_table_or_a_model_lists_both_stay(textcat, flags):
    files = save("a.csv", "US", "us", "us", "x"), save("b.csv", "US"), "--dev", save("d.csv", "us")
    Path("t.csv").write_text("label,title\nUS,States\nus,We\nx,X\n")
    textcat("train", *files, *KNN, *flags, "--labels", "t.csv", "-o", "m")
    assert counts(textcat, "m") == {"us": 3, "US": 2, "x": 1}
    textcat("learn", "m", save("c.csv", "US", "US", "us"))
    assert counts(textcat, "m") == {"us": 4, "US": 4, "x": 1}
    assert "several spellings" in textcat("evaluate", "m", save("e.csv", "Us")).stderr
    textcat("train", "b.csv", save("f.csv", "x"), *KNN, "-o", "m")
    textcat("learn", "m", "d.csv", "--labels", "t.csv")
    assert counts(textcat, "m") == {"US": 1, "us": 1, "x": 1}
    textcat("audit", "a.csv", *KNN, "--labels", "t.csv", "-o", "out.jsonl")
    table = LabelTable({"US": "", "us": "", "x": ""})
    audited = read_corpus("out.jsonl").take(range(4))
    assert audited.with_table(table).label_names() == [*table.titles]
    own = Corpus(texts=[*"ab"], labels=["US", "us"], table=table)
    assert own.match_labels().labels == [["US"], ["us"]]


def test_an_audits_folds_agree_on_a_spelling(textcat):
    textcat("audit", save("a.csv", *["Bar", "bar", "x"] * 4), *KNN, "--folds", "4", "-o", "o.jsonl")
    assert {*Path("o.jsonl").read_text().split('"')} & {"Bar", "bar"} == {"Bar"}


def test_codes_cut_at_other_places_are_two_across_files():
    parts = [Corpus(texts=["x"], labels=[code]) for code in ("1 11", "11 1")]
    assert merge_corpora(parts).label_names() == ["1 11", "11 1"]


def test_a_model_remembers_its_map_and_folding(textcat):
    Path("map.csv").write_text("old,new\na1,Ácido\na2,Ácido\nb1,Base\n", encoding="utf-8")
    old = save("a.csv", "a1", "a2", "b1", "b1")
    textcat("train", old, *KNN, "--label-map", "map.csv", "--fold-labels", "-o", "m")
    Path("map.csv").unlink()
    assert "Label map  " in textcat("inspect", "m").stdout
    for n, labels in enumerate([("a2", "B1"), ("acido", "Base"), ("a1", "Base")], 3):
        assert f1(textcat, "evaluate", "m", old) == 1
        assert "Warning" not in textcat("learn", "m", save(f"{n}.csv", *labels)).stderr
        assert counts(textcat, "m") == {"Ácido": n, "Base": n}
    model = Pipeline.load("m").learn(["more"], ["a1"])
    assert model.label_names == ["Base", "Ácido"]
    assert evaluate(model, read_corpus(old)).mean("micro-f1") == 1
    Path("other.csv").write_text("old,new\na1,Base\n")
    textcat("learn", "m", save("b.csv", "a1"), "--label-map", "other.csv")
    textcat("learn", "m", save("c.csv", "a1"))
    assert counts(textcat, "m") == {"Base": 7, "Ácido": 5}


@pytest.mark.parametrize(
    ("labels", "flags", "added"),
    [
        ("ab", [], "bc"),
        ("bc", [], "bc"),
        ("b", ["--label-edition", "old"], "c"),
        ("b", ["--label-edition", "new"], "b"),
        ("b", ["--label-map", "map.csv"], "c"),
        ("a", ["--label-map", "map.csv"], "b"),
        ("b", [], None),
        ("abc", [], None),
    ],
)
def test_a_code_of_both_editions_needs_evidence_or_a_flag(textcat, labels, flags, added):
    Path("map.csv").write_text("old,new\na,b\nb,c\n")
    textcat("train", save("a.csv", "a", "b"), *KNN, "--label-map", "map.csv", "-o", "m")
    for command in "evaluate", "learn":
        done = textcat(command, "m", save("b.csv", *labels), *flags, status=0 if added else 2)
        assert added or "--label-edition old; if the new, --label-edition new" in done.stderr
    assert counts(textcat, "m") == {label: 1 + (added or "").count(label) for label in "bc"}


def test_a_label_that_training_left_unchanged_is_no_sign_of_the_new_edition(tmp_path):
    (path := tmp_path / "map.csv").write_text("old,new\na,b\nb,c\n")
    model = Pipeline("knn").fit(Corpus(texts=[*"xyz"], labels=[*"abc"]), label_map=path)
    with pytest.raises(DataError, match="--label-edition"):
        model.learn([*"xy"], [*"bc"])


def test_a_configs_development_file_is_recoded_too(textcat):
    Path("map.csv").write_text("old,new\na,A1\nb,B1\n")
    Path("c.toml").write_text(f'dev = "{save("d.csv", "b")}"')
    flags = "--label-map", "map.csv", "--config", "c.toml"
    textcat("train", save("a.csv", "a", "b"), *KNN, *flags, "-o", "m")
    assert counts(textcat, "m") == {"B1": 2, "A1": 1}


def test_learn_takes_new_labels_from_the_table_and_keeps_its_own(textcat):
    Path("t.csv").write_text("label,title\nBar,Pub\nCafé,Coffee\n", encoding="utf-8")
    textcat("train", save("a.csv", "Bar", "x"), *KNN, "-o", "m")
    textcat("learn", "m", save("b.csv", "bar", "cafe"), "--labels", "t.csv", "--fold-labels")
    assert Pipeline.load("m").label_names == ["Bar", "x", "Café"]


def test_a_map_serves_every_labelled_file(textcat):
    Path("map.csv").write_text("old,new\na,A1\nb,B1\ns,A1\ns,B1\n")
    flags = ["--label-map", "map.csv"]
    files = save("old.csv", "a", "b"), save("new.csv", "A1", "B1"), "--dev", save("d.csv", "b")
    textcat("train", *files, *KNN, *flags, "-o", "m")
    textcat("learn", "m", "old.csv", *flags)
    assert Pipeline.load("m").label_names == ["A1", "B1"]
    plain = textcat("predict", "m", "old.csv").stdout
    assert textcat("predict", "m", "old.csv", *flags, "--fold-labels").stdout == plain
    split = textcat("train", "old.csv", save("s.csv", "s"), *KNN, *flags, "-o", "n")
    assert "s -> A1, B1" in split.stderr
    assert counts(textcat, "n") == {"A1": 1, "B1": 1}
    for path, cause in ("none.csv", "No such file for --label-map"), (".", "cannot be a label map"):
        assert cause in textcat("inspect", "old.csv", "--label-map", path, status=2).stderr


def test_inspect_counts_the_table(textcat):
    Path("t.csv").write_text("label,title,parent\nA,a,\nB,b,A\nc,c,B\nd,d,B\ne,e,\n")
    command = "inspect", save("a.csv", "c"), "--labels", "t.csv"
    counts = json.loads(textcat(*command, "--json").stdout)["table"]
    assert counts == {"labels": 5, "leaves": 3, "levels": 3}
    assert "5 labels, 3 leaves, 3 level(s)" in textcat(*command).stdout


def test_without_the_formats_plugin_only_equal_labels_are_one(monkeypatch):
    others = [plugin for plugin in registry.plugins() if plugin.name != "formats"]
    monkeypatch.setattr(registry, "plugins", lambda: others)
    old = Corpus(texts=["rye bread", "olive oil"], labels=["Food", "food"], ids=["1", "2"])
    new = Corpus(texts=["winter tyres"], labels=["car"], ids=["1"])
    model = Pipeline("knn", decision="top", labels=LabelTable({"Food": "", "food": "", "car": ""}))
    model.fit(old).learn(new)
    assert model.label_names == ["Food", "car", "food"]
    assert evaluate(model, merge_corpora([old, new])).mean("micro-f1") == 1
    with pytest.raises(ConfigError, match="install textcat-formats"):
        model.learn(new, replace=True)
