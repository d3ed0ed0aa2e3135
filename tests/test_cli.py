"""The commands, as a user runs them."""

import csv
import json
from pathlib import Path

import pytest

from textcat_core import Pipeline

VGRAM = "vgram-cor:neurons=64"
ROWS = "id,text,labels\na,pão e bolo,food\nb,padaria,food\nc,oficina de carros,cars\nd,pneus,cars\n"


@pytest.fixture
def model(textcat):
    Path("data.csv").write_text(ROWS, encoding="utf-8")
    textcat("train", "data.csv", "--clf", VGRAM, "--decision", "top", "-o", "m.textcat")
    return "m.textcat"


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_the_main_job_needs_no_data(textcat):
    result = textcat("pipeline", "--clf", VGRAM, "--metrics", "all", "--folds", 3)
    rows = [line for line in result.stdout.splitlines() if line.endswith(("higher", "lower"))]
    assert len(rows) == 19
    assert all(" ± " in row for row in rows)
    assert "Decision  tuned" in result.stdout
    assert "model-written, model-labelled" in result.stderr


def test_json_has_the_promised_shape(textcat):
    result = textcat("pipeline", "--clf", VGRAM, "--decision", "oracle", "--json")
    found = json.loads(result.stdout)
    figures = found["metrics"]["micro-f1"]
    assert len(figures["folds"]) == len(found["data"]["vocabulary"]) == 10
    assert figures["mean"] == pytest.approx(sum(figures["folds"]) / 10)
    assert 0 < figures["std"] < 0.2 < figures["mean"] < 1
    assert set(found["seconds"]) == {"fit", "predict"}
    assert (found["config"]["decision"], found["data"]["reads_truth"]) == ("oracle", True)


def test_the_oracle_is_said_to_read_the_truth(textcat):
    result = textcat("pipeline", "--clf", VGRAM, "--decision", "oracle", "--folds", 2)
    assert "reads the true number of labels" in result.stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pipeline --clf vgram-cr", "Did you mean vgram-cor"),
        ("pipeline --clf vgram:neurons=-1", "'neurons' of vgram must be a whole number"),
        ("pipeline --clf vgram:nerons=1", "Did you mean neurons"),
        ("pipeline --clf vgram --metrics micro-f2", "Did you mean micro-f1"),
        ("pipeline missing.csv --clf vgram", "No such file or folder: missing.csv"),
        ("pipeline --clf vgram --test missing.csv", "No such file or folder: missing.csv"),
        ("pipeline --clf vgram --labels missing.csv", "No such file or folder: missing.csv"),
        ("pipeline --config missing.toml", "Cannot read the config missing.toml"),
        ("pipeline --clf vgram --lang xx", "xx"),
        ("pipeline --clf vgram --report no/r.html", "there is no folder no"),
        ("pipline", "Did you mean pipeline"),
        ("train demo --clf vgram --decision oracle -o m", "reads the truth"),
        ("predict missing.textcat --text a", "No such model file"),
        ("plugins nothing-like-it", "No component is called"),
    ],
)
def test_a_mistake_gets_one_message_and_exit_2(textcat, command, message):
    result = textcat(*command.split(), status=2)
    assert result.stdout == ""
    assert result.stderr.count("Error:") == 1
    assert message in result.stderr


def test_debug_shows_the_traceback(textcat):
    with pytest.raises(ValueError, match="Unknown classifier"):
        textcat("pipeline", "--clf", "nope", "--debug")


def test_predict_gives_the_librarys_records_from_any_source(textcat, model):
    expected = Pipeline.load(model).predict(["pão", "", "???"])
    Path("new.txt").write_text("pão\n\n???\n", encoding="utf-8")
    assert records(textcat("predict", model, "new.txt")) == expected
    assert records(textcat("predict", model, "-", input="pão\n\n???\n")) == expected
    assert records(textcat("predict", model, "--text", "pão")) == expected[:1]
    assert [record["labels"] for record in expected] == [["food"], [], []]


def test_predict_keeps_the_users_columns(textcat, model):
    Path("new.csv").write_text("city,text\nVitória,pneus\n", encoding="utf-8")
    textcat("predict", model, "new.csv", "-o", "out.csv")
    [row] = csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert list(row.values())[:3] == ["Vitória", "pneus", "cars"]


def test_a_later_file_wins_per_id(textcat, model):
    Path("fixes.jsonl").write_text('{"id": "b", "text": "padaria", "labels": ["shops"]}\n')
    textcat("train", "data.csv", "fixes.jsonl", "--clf", VGRAM, "--decision", "top", "-o", model)
    counts = json.loads(textcat("inspect", model, "--json").stdout)["label_counts"]
    assert counts == {"cars": 2, "food": 1, "shops": 1}


def test_learn_needs_no_original_file(textcat, model):
    Path("data.csv").unlink()
    Path("more.csv").write_text("id,text,labels\ne,lanchas,boats\n")
    textcat("learn", model, "more.csv")
    found = records(textcat("predict", model, "--text", "lanchas", "--text", "pneus"))
    assert [record["labels"] for record in found] == [["boats"], ["cars"]]


def test_a_model_that_cannot_learn_is_left_untouched(textcat, model):
    textcat("train", "data.csv", "--clf", VGRAM, "--clf", "linear", "-o", model)
    before = Path(model).read_bytes()
    said = textcat("learn", model, "data.csv", status=2).stderr
    assert "cannot learn, since linear keeps no documents" in said
    assert Path(model).read_bytes() == before


def test_evaluate(textcat, model):
    found = json.loads(textcat("evaluate", model, "data.csv", "--json").stdout)
    assert found["metrics"]["micro-f1"] == {"mean": 1.0, "std": 0.0, "folds": [1.0]}


def test_inspect_counts_and_prints_labels_as_text(textcat):
    rows = ["text,labels", "pão,[red]", "PÃO,[red]", ",\x1b[31mx", "carro,"]
    Path("odd.csv").write_text("\n".join(rows), encoding="utf-8")
    found = json.loads(textcat("inspect", "odd.csv", "--json").stdout)
    counts = "documents", "labels", "duplicate_texts", "empty_texts", "unlabelled_documents"
    assert [found[key] for key in counts] == [4, 2, 1, 1, 1]
    shown = textcat("inspect", "odd.csv").stdout
    assert "[red]" in shown
    assert r"\x1b[31mx" in shown


@pytest.mark.parametrize(
    "command",
    [
        "train data.csv -o data.csv",
        "train m.textcat -o m.textcat",
        "train demo --labels m.textcat -o m.textcat",
        "train data.csv -o link.csv",
        "train demo --labels data.csv -o data.csv",
        "train demo --dev data.csv -o data.csv",
        "train . -o data.csv",
        "train demo -o data.csv",
        "predict m.textcat data.csv -o ./data.csv",
        "predict m.textcat data.csv -o m.textcat",
        "evaluate m.textcat data.csv --report data.csv",
        "pipeline demo --test data.csv --report data.csv",
        "pipeline demo --label-map data.csv --by-label data.csv",
        "evaluate m.textcat demo --label-map data.csv --by-label data.csv",
        "audit demo --label-map data.csv -o data.csv",
    ],
)
def test_no_command_overwrites_its_input(textcat, model, command):
    Path("link.csv").symlink_to("data.csv")
    assert "Refusing to overwrite" in textcat(*command.split(), status=2).stderr
    assert Path("data.csv").read_text(encoding="utf-8") == ROWS


def test_a_read_only_output_is_left_as_it_is(textcat, model):
    Path("kept.csv").write_text("old")
    Path("kept.csv").chmod(0o444)
    said = textcat("predict", model, "data.csv", "-o", "kept.csv", status=2).stderr
    assert "kept.csv: it is read-only" in said
    assert Path("kept.csv").read_text() == "old"


def test_train_finds_a_folder_unwritable_before_it_reads_the_data(textcat, monkeypatch):
    def refuse(*_, **__):  # a folder's mode would not stop root
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "touch", refuse)
    said = textcat("train", "missing.csv", "-o", "new.textcat", status=2).stderr
    assert "Cannot write new.textcat in its folder: Permission denied" in said


def test_plugins_lists_components_and_their_parameters(textcat):
    listed = json.loads(textcat("plugins", "--json").stdout)
    assert listed["broken"] == []
    assert ("classifier", "vgram-cor") in {(c["kind"], c["name"]) for c in listed["components"]}
    lines = textcat("plugins", "vgram-cor").stdout.splitlines()
    [line] = [line for line in lines if line.startswith("votes")]
    assert "equal or weighted" in line
