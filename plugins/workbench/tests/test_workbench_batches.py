"""Closed batches, spot checks that fail, and which models go into use."""

import csv
from pathlib import Path

import pytest

from plugins.workbench.tests.coders import Coder, examples_of, table
from textcat_core import Pipeline

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def check(coder, count, labels):
    """Answer that many spot checks, and skip the rest of the queue. Gives their documents."""
    saved, document = [], coder.next()
    while len(saved) < count:
        if document["reason"] in ("spot-check", "failed-checks"):
            saved.append(coder.act("decide", document, labels=labels(document)))
        document = coder.next(skip=document["id"])
    return saved


def test_a_closed_batch_exports_the_same_until_it_is_reopened_on_the_record(trained, parts):
    def exported():
        return trained.export(file=2, best_guess=True, one_hot=True)

    first, second = sorted({r["final_labels"][:7] for r in exported() if r["final_labels"]})[:2]
    decided = trained.act("decide", trained.next(), labels=[first])
    trained.do("files/2/close")
    before = exported()
    assert (trained.next(), trained.get()["queue"]) == (None, 0)
    for action in "undo", "reopen":
        trained.act(action, decided, 409)
    trained.do("files/2/remove", 409)
    feb = trained.add_rows("feb", *((text, second) for text in parts[1].texts[:40]))
    trained.do("codes/merge", labels=[first], into=second, title="outro")
    trained.retrain()
    trained.do(f"files/{feb}/remove")
    trained.do("files/1/remove")
    assert exported() == before
    trained.do("files/2/reopen")
    assert first not in str(exported())
    done = [(entry["who"], entry["what"]) for entry in reversed(trained.history())]
    wanted = "add-file", "train", "close", "codes-merge", "remove-file", "reopen"
    assert [what for what in dict(map(reversed, done)) if what in wanted] == list(wanted)
    assert {who for who, _ in done} == {"Ana"}


def test_the_export_has_the_model_its_confidence_a_guess_and_a_column_a_code(trained):
    rows, model = (
        trained.export(best_guess=True, one_hot=True),
        trained.project.bench.trainer.load(1),
    )
    assert {row["source"] for row in rows} == {"model", "open"}
    for row, record in zip(rows, model.predict([row["text"] for row in rows]), strict=True):
        assert (row["model"], float(row["confidence"])) == ("1", record["confidence"])
        ones = {label: row[label] for label in model.label_names}
        if row["source"] == "open":
            guess = ";".join(record["labels"] or [s["label"] for s in record["suggestions"][:1]])
            assert (row["best_guess"], set(ones.values())) == (guess, {""})
        else:
            assert ones == {label: str(int(label in record["labels"])) for label in ones}


def test_failed_spot_checks_reopen_the_models_rows_under_any_rollback(trained):
    accepted = trained.get()["rows"]["model"]
    check(trained, 9, lambda _: [])
    assert trained.get()["rows"]["model"] == accepted - 9
    [last] = check(trained, 1, lambda _: [])
    project = trained.get()
    assert (project["rows"]["model"], project["queue"], project["checks"]["missed"]) == (
        0,
        140,
        True,
    )
    assert trained.history()[0].items() >= {"what": "checks-missed", "right": 0}.items()
    trained.act("undo", last)
    assert trained.get()["rows"]["model"] == accepted - 9
    trained.decide(last["text"])
    trained.retrain()
    trained.do("models/2/use")
    trained.do("models/1/use")
    assert {row["source"] for row in trained.export()} == {"person", "open"}


def test_checks_that_hold_change_nothing(trained, parts):
    truth, accepted = (
        dict(zip(parts[1].texts, parts[1].labels, strict=True)),
        trained.get()["rows"]["model"],
    )
    check(trained, 20, lambda document: truth[document["text"]])
    assert (trained.get()["rows"]["model"], trained.get()["checks"]["missed"]) == (
        accepted - 20,
        False,
    )


def test_reused_decisions_share_the_spot_checks_and_one_that_fails_is_reused_no_more(
    trained, parts
):
    asked = trained.next()
    label = parts[0].labels[0][0]
    trained.act("decide", asked, labels=[label])
    trained.do("files/2/close")
    others = [text for text in parts[1].texts if text != asked["text"]]
    feb = trained.add_rows("feb", *[asked["text"]] * 100, *others)
    rows = trained.get("/rows", file=feb, limit=500)["rows"]
    drawn = [row for row in rows if row["reason"] == "spot-check"]
    assert [row["source"] for row in drawn] == ["same-text"] * 5 + ["model"] * 15
    trained.act("decide", trained.open(drawn[0]["document"]), labels=[label], scope="text")
    assert trained.get()["sources"]["same-text"] == 99
    trained.act("decide", trained.open(drawn[1]["document"]), labels=[], scope="text")
    assert trained.get()["sources"]["same-text"] == 0


def test_a_model_that_learned_from_a_removed_file_is_replaced_for_good(trained, parts):
    more = trained.add_rows(
        "feb", *zip(parts[1].texts[:5], map(";".join, parts[1].labels), strict=False)
    )
    trained.retrain()
    trained.post(f"files/{more}/remove", who="Ana")
    assert trained.get()["rows"]["model"] == 0
    assert trained.wait()["rows"]["model"] > 0
    assert [(m["documents"], m["in_use"]) for m in trained.models()] == [
        (450, True),
        (455, False),
        (450, False),
    ]
    assert "has been removed" in trained.do("models/2/use", 409)["error"]


@pytest.mark.parametrize("texts", ["the same", "new"])
def test_examples_with_shifted_labels_put_no_model_in_use(trained, parts, texts):
    old = parts[0]
    shifted = map(";".join, old.labels[1:] + old.labels[:1])
    rows = zip(old.texts, shifted, strict=True)
    if texts == "new":
        rows = [(word, labels) for text, labels in rows for word in set(text.split()[1:4])]
    trained.add("shifted.csv", table(["text", "labels"], rows), "examples")
    assert [(m["in_use"], m["set_aside"]) for m in trained.models()] == [
        (False, "worse"),
        (True, None),
    ]


def test_a_rollback_during_a_training_stands(trained, monkeypatch):
    def fit(model, corpus, fit=Pipeline.fit):
        trained.post("models/1/use", who="Bia")
        return fit(model, corpus)

    trained.retrain()
    monkeypatch.setattr(Pipeline, "fit", fit)
    trained.retrain()
    states = [(model["in_use"], model["set_aside"]) for model in trained.models()]
    assert states == [(False, "overruled"), (False, None), (True, None)]


def test_a_project_trains_as_single_label_only_when_it_says_so(project_with, demo):
    ana, one = (
        project_with(clf=["knn"]),
        demo.take(n for n in range(90) if len(demo.labels[n]) == 1),
    )
    ana.add("old.csv", examples_of(one), "examples")
    ana.do("models", options={"single": True})
    load = ana.project.bench.trainer.load
    assert [bool(load(model).config.single) for model in (1, 2)] == [False, True]


def test_a_file_is_added_beside_the_running_server(start, textcat, parts, tmp_path):
    ana = Coder(start(), "Ana")
    Path("feb.csv").write_text(
        table(["text"], ([f"{text} ltda"] for text in parts[1].texts)), "utf-8"
    )
    for _ in range(2):
        textcat("review", tmp_path / "project", "--add", "feb.csv")
    textcat("export", tmp_path / "project", "--batch", "feb", "-o", "out.csv")
    with open("out.csv", encoding="utf-8-sig") as file:
        assert {row["source"] for row in csv.DictReader(file)} == {"model", "open"}
    assert [file["checks"]["drawn"] for file in ana.get("/files")["files"]] == [20, 20]
    assert ana.wait()["rows"]["total"] == 300
