"""A server that runs for months: its model is replaced, and its log holds no text."""

import re
import time

import pytest

from plugins.fields.tests.records import by_both, records
from textcat_core import Pipeline

pytest.importorskip("fastapi")

from textcat_serve.app import Service
from textcat_serve.reloading import ModelFile


def save(path, label):
    Pipeline("knn", decision="top:k=1").fit(["padaria", "oficina"], [label, "other"]).save(path)


def test_a_replaced_model_is_served_with_no_failed_request_and_no_text_in_the_log(serve, tmp_path):
    save(path := tmp_path / "m.textcat", "old")
    server = serve(path, "--feedback", tmp_path / "f.jsonl")
    client, end = server.client(), time.monotonic() + 180

    def label():
        reply = client.post("/v1/predict", json={"texts": ["padaria secreta"]})
        return reply.raise_for_status().json()["predictions"][0]["labels"]

    assert label() == ["old"]
    save(path, "new")
    while label() == ["old"]:
        assert time.monotonic() < end
        time.sleep(0.1)
    client.post("/v1/feedback", json={"text": "secreta", "labels": ["new"]}).raise_for_status()
    for asked in "/v1/codes?q=secreta", "/v1/secreta", "/health", "/v1/model":
        client.get(asked)
    logged = server.log.read_text()
    lines = re.findall(r"Z 127\.0\.0\.1 (\w+ \S+ \d+) \d+ ms", logged)
    assert {*lines} - {"GET /v1/model 200"} == {
        "POST /v1/predict 200",
        "POST /v1/feedback 200",
        "GET /v1/codes 200",
        "GET - 404",
    }
    assert "secreta" not in logged


def test_a_file_that_cannot_be_served_leaves_the_old_model(tmp_path, capsys):
    save(path := tmp_path / "m.textcat", "old")
    file = ModelFile(str(path), Pipeline.load)
    service = Service(*file.warmed(), {})

    def after_looks(count=3):
        for _ in range(count):
            file.look(service)
        return "old" in service.codes, capsys.readouterr().err.count("is not taken up")

    path.write_bytes(path.read_bytes()[:100])
    assert after_looks() == (True, 1)
    path.unlink()
    assert after_looks() == (True, 0)
    Pipeline("linear", single=True, jobs=1).fit(records(200, by_both)).save(path)
    assert after_looks() == (True, 1)
    save(path, "new")
    assert (after_looks(1), after_looks(1)) == ((True, 0), (False, 0))
