"""The service with a model that learns from further columns."""

import pytest

from plugins.fields.tests.records import by_both, records
from plugins.serve.tests.browsing import browser, visit  # noqa: F401
from textcat_core import Pipeline

CARS, SHOES = {"sector": "cars", "staff": 3.5}, {"sector": "shoes", "staff": None}


@pytest.fixture(scope="module")
def served(serve_for_module, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fields")
    pipeline = Pipeline("linear", single=True, jobs=1).fit(records(100, by_both))
    pipeline.save(folder / "m")
    server = serve_for_module(folder / "m", "--feedback", folder / "feedback.jsonl")
    return server.client(), pipeline, folder / "feedback.jsonl", server


def test_each_text_comes_with_its_fields(served):
    reply = served[0].post("/v1/predict", json={"texts": ["sale"] * 2, "fields": [CARS, SHOES]})
    labels = [record["labels"] for record in reply.json()["predictions"]]
    assert labels == [["sale of cars"], ["sale of shoes"]]


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        (None, "fields[0] lacks the field 'sector'"),
        ([CARS, CARS], "1 texts but 2 sets of fields"),
        ([CARS | {"town": "Brno"}], "fields[0] has the unknown field 'town'"),
        ([CARS | {"staff": "many"}], "'staff' holds numbers, but a document has 'many'"),
        ([CARS | {"staff": [1]}], "fields[0].staff"),
    ],
)
def test_wrong_fields_are_refused(served, fields, problem):
    reply = served[0].post("/v1/predict", json={"texts": ["sale"], "fields": fields})
    assert reply.status_code == 422
    assert problem in reply.json()["error"]


def test_feedback_is_about_a_text_and_its_fields(served):
    client, pipeline, path, _ = served
    path.write_text("")
    for fields, label in (CARS, "sale of cars"), (SHOES, "sale of shoes"):
        body = {"text": "sale", "fields": fields, "labels": [label]}
        client.post("/v1/feedback", json=body).raise_for_status()
    found = client.post("/v1/feedback/find", json={"text": "Sale", "fields": CARS})
    assert found.json() == {"labels": ["sale of cars"]}
    corpus = pipeline.read(path)
    assert corpus.labels == [["sale of cars"], ["sale of shoes"]]
    assert corpus.fields == {"sector": ["cars", "shoes"], "staff": ["3.5", ""]}


def test_the_page_has_a_box_for_each_field(served, visit, jsonl):  # noqa: F811
    ana = visit(served[3])
    ana.paste("rental w1")
    ana["#fields input"].first.fill("shoes")
    ana.press("Enter")
    ana.has_ticked("rental of shoes")
    ana.press("Enter")
    ana["#input"].wait_for()
    assert jsonl(served[2])[-1].items() >= {"sector": "shoes", "staff": ""}.items()
