"""What a release stored (feedback, configs, models, projects) opens whole, and means the same."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.driving import (
    RELEASES,
    cut_to,
    has_early_cutoff,
    having,
    in_review,
    json_lines,
    project_answers,
    read,
    release_name,
    retrain,
    serving,
    textcat,
)
from textcat_core import Pipeline, Spec, read_corpus, read_label_table

pytestmark = pytest.mark.filterwarnings("ignore:The model was made with")


@pytest.fixture(params=RELEASES, ids=release_name)
def expected(request, tmp_path, monkeypatch):
    """What the release made of its stored files, in a copy of which the test runs."""
    monkeypatch.chdir(shutil.copytree(request.param / "stored", tmp_path / "stored"))
    return read(request.param / "stored.json")


def parsed(config):
    """A config with its components' parameters as keys, since they may gain some."""
    if isinstance(config, dict):
        return {key: parsed(value) for key, value in config.items()}
    if isinstance(config, list):
        return list(map(parsed, config))
    if isinstance(config, str):
        spec = Spec.parse(config)
        return {"name": spec.name, "parameters": dict(spec.parameters)}
    return config


def test_models_give_the_records_that_they_gave(expected):
    for command, records in expected["records"].items():
        records = in_review(records) if has_early_cutoff(command.split()[1]) else records
        assert cut_to(records, json_lines(textcat(command))) == records


def test_models_saved_again_give_the_same_records(expected):
    for command in expected["records"]:
        records, path = json_lines(textcat(command)), command.split()[1]
        Pipeline.load(path).save(path)
        assert json_lines(textcat(command)) == records


def test_a_model_keeps_its_titles_and_parents(expected):
    table, written = Pipeline.load("accept.textcat").table, read_label_table("labels.csv")
    assert table.parents
    assert (table.titles, table.parents) == (written.titles, written.parents)


def test_configs_train_with_every_setting(expected):
    for name, config in expected["configs"].items():
        textcat(f"train companies.jsonl --config {name} -o new.textcat")
        now = json.loads(textcat("inspect new.textcat --json"))["config"]
        assert cut_to(parsed(config), parsed(now)) == parsed(config)


def test_the_service_finds_what_was_confirmed(expected):
    pytest.importorskip("fastapi")
    before = Path("feedback.jsonl").read_bytes()
    with serving("serve accept.textcat --feedback feedback.jsonl") as client:
        for record in expected["feedback"].values():
            found = client.post("/v1/feedback/find", json={"text": record["text"]}).json()
            assert found == {"labels": record["labels"]}
    assert Path("feedback.jsonl").read_bytes() == before


@pytest.mark.parametrize("expected", having("stored/project"), ids=release_name, indirect=True)
def test_a_project_opens_whole_and_work_goes_on(expected):
    pytest.importorskip("fastapi")
    with serving("review project") as client:
        for row in expected["project"]["rows"]:
            del row["document"]  # it is for the next request, and names a row now, not its text
        assert cut_to(expected["project"], project_answers(client)) == expected["project"]
        check_that_work_goes_on(client)


def test_the_first_project_opens_whole_and_work_goes_on(tmp_path, monkeypatch):
    """It was kept alone, with its export as rows of cells."""
    pytest.importorskip("fastapi")
    monkeypatch.chdir(shutil.copytree(RELEASES[0].with_name("project-1"), tmp_path / "first"))
    header, *rows = read("export.json")
    with serving("review project") as client:
        textcat("export project -o out.jsonl")
        assert [[record[key] for key in header] for record in read("out.jsonl")] == rows
        check_that_work_goes_on(client)


def check_that_work_goes_on(client):
    """Old events can be undone, old decisions hold for new rows, and all is trained on."""

    def post(path, **body):
        return client.post(f"/v1/project/{path}", json=body | {"who": "third"}).json()

    reopened = post("next", session="new")["document"]
    undone = post(f"documents/{reopened['id']}/undo", session="new", version=reopened["version"])
    assert (reopened["reason"], undone["document"]["decided_by"]) == ("reopened", "second")

    before = project_answers(client)
    decided = next(row for row in before["rows"] if row["source"] == "person")
    content, kind = f"text\n{decided['text'].swapcase()}\n", "application/octet-stream"
    sent = client.post(
        "/v1/project/uploads?name=a.csv", content=content, headers={"content-type": kind}
    )
    post(f"uploads/{sent.json()['upload']}/confirm", kind="batch")
    retrain(client)
    after = project_answers(client)
    added = after["rows"][-1]
    assert (added["source"], added["labels"]) == ("same-text", decided["labels"])
    examples = sum(file["rows"] for file in before["files"] if file["kind"] == "examples")
    decisions = {row["text"].casefold() for row in before["rows"] if row["source"] == "person"}
    assert after["models"][0]["documents"] == examples + len(decisions)
    assert post("models/1/use") == {}


def test_feedback_is_training_data(expected):
    corpus = read_corpus("feedback.jsonl")
    rows = zip(corpus.ids, corpus.texts, corpus.labels, strict=True)
    found = {id_: {"id": id_, "text": text, "labels": labels} for id_, text, labels in rows}
    assert cut_to(found, expected["feedback"]) == found
    assert len(corpus) == len(expected["feedback"])

    textcat("train companies.jsonl feedback.jsonl --clf knn -o new.textcat")
    textcat("learn accept.textcat feedback.jsonl")
    for model in "new.textcat", "accept.textcat":
        assert Pipeline.load(model).info()["documents"] == len(read("companies.jsonl") + corpus.ids)
