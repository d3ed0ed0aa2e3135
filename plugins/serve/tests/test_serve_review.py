"""Working through review files on real servers."""

import pytest

from textcat_core import Corpus, LabelTable, Pipeline, merge_corpora, read_corpus

pytest.importorskip("httpx")

TABLE = LabelTable(
    {"47": "Comércio", "471": "Padaria", "472": "Farmácia"}, {"471": "47", "472": "47"}
)
TRAINING = Corpus(texts=["pão", "remédio", "bolo"], labels=["471", "472", "471"], ids=[*"123"])
FALLBACK = {"label": "47", "title": "Comércio", "level": 1, "confidence": 0.95}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "small.textcat"
    Pipeline("knn:k=1", decision="top", labels=TABLE).fit(TRAINING).save(path)
    return path


@pytest.fixture
def feedback(tmp_path):
    return tmp_path / "feedback.jsonl"


@pytest.fixture
def reviewing(serve, model, feedback, jsonl, tmp_path):
    """A client of a new server, whose review file has these texts under the ids 1 to N."""

    def start(*texts, **keys):
        records = [
            {"id": str(n), "text": text, "status": "review", "confidence": n / 100, **keys}
            for n, text in enumerate(texts, 1)
        ]
        path = jsonl(tmp_path / "review.jsonl", records)
        return serve(model, "--review", path, "--feedback", feedback).client()

    return start


def confirm(client, position, labels):
    document = client.get(f"/v1/review/{position}").json()
    body = {"id": document["id"], "text": document["text"], "labels": labels}
    assert client.post("/v1/feedback", json=body).status_code == 200


def test_two_months_and_two_servers_share_one_feedback_file(reviewing, feedback, jsonl):
    with reviewing("pão", "xarope", "bolo") as may, reviewing("broa", "pomada", "pão") as june:
        confirm(may, 1, ["472"])
        confirm(may, 2, ["472"])
        assert [record["id"] for record in jsonl(feedback)] == ["1", "2"]

        assert june.get("/v1/review").json() == {"total": 3, "done": 1, "next": 1}
        assert june.get("/v1/review/3").json()["confirmed"] == ["472"]
        confirm(june, 1, ["471"])
        confirm(june, 2, ["472"])
        assert may.get("/v1/review").json() == {"total": 3, "done": 2, "next": 3}
        for text, labels in ("Broa ", ["471"]), ("bolo", None):
            assert may.post("/v1/feedback/find", json={"text": text}).json() == {"labels": labels}

    merged = merge_corpora([TRAINING, read_corpus(feedback)])
    assert sorted(zip(merged.texts, merged.labels, strict=True)) == [
        ("bolo", ["471"]),
        ("broa", ["471"]),
        ("pomada", ["472"]),
        ("pão", ["472"]),
        ("remédio", ["472"]),
        ("xarope", ["472"]),
    ]


def test_a_fallback_is_shown_and_can_be_chosen_for_equal_texts(reviewing, feedback, jsonl):
    with reviewing("loja", "bar", "LOJA", reason="unsure", fallback=FALLBACK) as client:
        document = client.get("/v1/review/1").json()
        assert (document["reason"], document["fallback"]) == ("unsure", FALLBACK)
        confirm(client, 1, ["47"])
        assert {each["id"]: each["labels"] for each in jsonl(feedback)} == {
            "1": ["47"],
            "3": ["47"],
        }
        assert client.get("/v1/review").json() == {"total": 3, "done": 2, "next": 2}

        feedback.write_text("notes\n")
        broken = client.get("/v1/review")
        assert (broken.status_code, "line 1" in broken.json()["error"]) == (500, True)
