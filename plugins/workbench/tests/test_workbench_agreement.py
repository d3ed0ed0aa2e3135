"""Blind rows, rows coded twice, what goes to the lead, and the figures."""

import json
import sqlite3

import pytest

from plugins.workbench.tests.coders import table
from plugins.workbench.tests.projects import Person, places_of
from textcat_count.agreement import alpha
from textcat_workbench import answers
from textcat_workbench.people import Person as Invited

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def coder(lead, name):
    """Someone with a coder's personal link."""
    from fastapi.testclient import TestClient

    async def app(scope, *rest):
        await lead.project.app(scope | {"user": Invited(name, "coder")}, *rest)

    person = Person(lead.project, name)
    person.client = TestClient(app)
    return person


def code_all(person, labels):
    """`labels` is by text. Gives the documents as they were shown."""
    seen = []
    while document := person.next():
        person.act("decide", document, labels=labels[document["text"]])
        seen.append(document)
    return seen


@pytest.fixture
def team(ana):
    """The lead and two coders of a project in which every row is coded twice."""
    ana.do("agreement", share=1)
    return ana, coder(ana, "Bia"), coder(ana, "Caio")


def test_a_spot_check_shows_nothing_of_the_models_answer(trained):
    drawn = next(row for row in trained.get("/rows", source="model")["rows"] if row["reason"])
    document, bia = trained.open(drawn["document"]), coder(trained, "Bia")
    offered = [each["label"] for each in document["suggestions"]]
    assert (offered, len(offered), document["labels"]) == (sorted(offered), 9, [])
    assert {key for each in document["suggestions"] for key in each} == {"label", "title"}
    answer = drawn["labels"][0]["label"]
    assert (json.dumps(document).count(answer), document["confidence"]) == (1, None)
    for query, labels in ({"source": "model"}, [None]), ({"label": answer}, []):
        found = bia.get("/rows", limit=500, **query)["rows"]
        assert [r["labels"] for r in found if r["document"] == drawn["document"]] == labels


def test_the_second_coder_gets_the_same_document_whatever_the_first_has_said(team):
    ana, bia, caio = team
    ana.add_rows("jan", "padaria", "padaria")
    first, seen = bia.row("jan0"), []
    for labels, scope in (["10"], "text"), (["30", "20"], "row"), ([], "alone"):
        bia.act("decide", bia.open(first["id"]), labels=labels, scope=scope)
        bia.post(f"documents/{first['id']}/comment", text=f"I say {labels}")
        seen.append(caio.open(first["id"]))
    assert seen[0] == seen[1] == seen[2]
    assert (seen[0]["task"], seen[0]["labels"], "Bia" in str(seen[0])) == ("second", [], False)
    assert [each["label"] for each in seen[0]["suggestions"]] == ["10", "20", "30", "40"]
    assert caio.get("/rows", q="jan0")["rows"][0]["labels"] is None
    caio.act("reopen", seen[0], 409)


def test_a_disagreement_goes_to_the_lead_and_exports_the_first_answer_meanwhile(team):
    ana, bia, caio = team
    ana.add_rows("jan", "pão", "bar")
    assert len(code_all(bia, {"pão": ["10"], "bar": ["20"]})) == 2
    assert (bia.get()["queue"], bia.post("next", session="b")["held"]) == (0, 0)
    assert len(code_all(caio, {"pão": ["10"], "bar": ["30"]})) == 2
    assert (bia.next(), ana.answers()) == (None, ["10 person", "20 person"])
    bia.decide("jan1", "40")
    dispute = ana.next()
    said = [(each["who"], each["labels"][0]["label"]) for each in dispute["codings"]]
    assert (dispute["task"], said) == ("dispute", [("Bia", "20"), ("Caio", "30")])
    ana.act("undo", ana.act("decide", dispute, labels=["30"]))
    assert len(code_all(ana, {"bar": ["30"]})) == 1
    assert (ana.answers(), ana.get()["tasks"]) == (["10 person", "30 person"], [])
    right = {each["name"]: each["same"]["hits"] for each in ana.get("/agreement")["coders"]}
    assert right == {"Bia": 1, "Caio": 2}
    assert bia.client.get("/v1/project/agreement").status_code == 403
    bia.post("agreement", 403, share=0)


def test_a_second_answer_can_be_undone_and_a_late_one_replaces_nothing(team):
    ana, bia, caio = team
    ana.add_rows("jan", "bar")
    code_all(bia, {"bar": ["30"]})
    late = (duda := coder(ana, "Duda")).row("jan0")
    caio.decide("jan0", "20")
    duda.act("decide", late, 409, labels=["40"])
    own = caio.post("last", session="new")["document"]
    assert (own["labels"][0]["label"], "Bia" in str(own)) == ("20", False)
    caio.act("decide", caio.act("undo", own), labels=["30"])
    assert (ana.answers(), ana.next()) == (["30 person"], None)


def test_a_referred_text_waits_for_the_lead_and_comments_leave_with_their_file(ana):
    jan, bia = ana.add_rows("jan", "bar", "bar"), coder(ana, "Bia")
    path = f"documents/{bia.next()['id']}/comment"
    bia.post(path, 422, text=" ")
    for _ in range(2):
        bia.post(path, text="xyzzy?", refer=True)
    assert (bia.next(), ana.get()["queue"]) == (None, 0)
    assert ana.get("/files")["files"][-1]["with_lead"] == 1
    ana.do(f"files/{jan}/close")
    bia.post(path, 409, text="late")
    assert ana.next() is None
    ana.do(f"files/{jan}/reopen")
    [referred] = code_all(ana, {"bar": ["30"]})
    assert (referred["task"], [c["text"] for c in referred["comments"]]) == ("referred", ["xyzzy?"])
    assert ana.answers() == ["30 person", "30 same-text"]
    assert [each["comment"] for each in ana.get("/agreement")["comments"]] == ["xyzzy?"]
    ana.do(f"files/{jan}/remove")
    assert not places_of("xyzzy", ana.project.folder)


def test_the_rows_come_from_the_sample_in_proportion_and_a_lower_share_frees_them(trained):
    def doubled():
        with trained.project.store.reading() as db:
            query = "SELECT stratum, drawn FROM doubles JOIN sample_rows USING (row)"
            return [stratum for stratum, drawn in db.execute(query) if drawn is not None]

    before = trained.get()
    trained.do("agreement", share=0.1)
    assert (len(doubled()), trained.get()["checks"]["drawn"]) == (15, 20)
    trained.do("agreement", share=0.8)
    expected = 0.8 * before["rows"]["open"]
    assert doubled().count("open") == pytest.approx(expected, abs=6)
    trained.do("agreement", 422, share=10)
    trained.do("agreement", share=0)
    assert (doubled(), trained.get()) == ([], before)


def test_drawn_rows_outlast_a_retraining_and_the_model_is_measured_on_them(trained, parts):
    truth = dict(zip(parts[1].texts, parts[1].labels, strict=True))
    records = trained.project.bench.trainer.load(1).predict(parts[1].texts)
    best = {record["text"]: record["suggestions"][0]["label"] for record in records}
    trained.do("agreement", share=0.1)
    code_all(trained, truth)
    trained.retrain()
    seen = [d["text"] for d in code_all(coder(trained, "Bia"), truth) if d["task"] == "second"]
    found, right = trained.get("/agreement"), sum(best[text] in truth[text] for text in seen)
    assert (found["drawn"], found["coded"], found["alpha"]["alpha"]) == (15, 15, 1)
    assert (found["model"]["main"]["hits"], found["model"]["main"]["rows"]) == (right, 15)
    with trained.project.store.trying() as db:
        changes = db.total_changes
        answers.settle_batches(db)
        assert db.total_changes == changes


def test_the_figures_are_by_level_move_with_the_codes_and_stay_once_closed(project_with):
    ana = project_with(accept=0.99)
    codes = [("A", "a", ""), ("B", "b", ""), *((k, k, k[0]) for k in ("A1", "A2", "B1", "B2"))]
    ana.add("codes.csv", table(["label", "title", "parent"], codes), "labels")
    pairs = dict(enumerate(["A1 A1", "A1 A2", "A2 A1", "B1 B1", "B2 B2", "B1 A2"]))
    jan = ana.add_rows("jan", *(f"texto {n}" for n in pairs))
    ana.do("agreement", share=1)
    for at, name in enumerate(["Bia", "Caio"]):
        code_all(coder(ana, name), {f"texto {n}": [p.split()[at]] for n, p in pairs.items()})
    found = ana.get("/agreement", file=jan)
    assert found["alpha"] == alpha([[[k] for k in p.split()] for p in pairs.values()])._asdict()
    # Of the 12 answers, 7 are under A and 5 under B; one row has both.
    assert found["levels"][0]["alpha"]["alpha"] == pytest.approx(1 - 11 * 1 / (7 * 5))
    assert [level["same"]["hits"] for level in found["levels"]] == [5, 3]
    worst = found["confused"][0]
    assert [code["label"] for code in worst["codes"]] == ["A1", "A2"]
    assert (worst["share"]["hits"], worst["share"]["rows"], found["unsettled"]) == (2, 4, 3)
    ana.do("codes/merge", labels=["A2"], into="A1")
    merged = ana.get("/agreement", file=jan)
    assert (merged["same"]["hits"], len(merged["waiting"])) == (5, 1)
    ana.do(f"files/{jan}/close")
    ana.do("codes/retire", labels=["B2"])
    assert ana.get("/agreement", file=jan) == merged | {"waiting": []}
    assert ana.get("/agreement")["left_out"] == 1


def test_a_lone_coders_rows_that_wait_for_another_do_not_slow_the_work(team, monkeypatch):
    """Counted in SQLite's steps, which no busy machine changes."""
    ana, bia, _ = team
    store, steps = ana.project.store, []

    def connect(*arguments, connect=sqlite3.connect, **options):
        (db := connect(*arguments, **options)).set_progress_handler(lambda: steps.append(1), 10)
        return db

    def cost():
        steps.clear()
        bia.act("decide", bia.next(), labels=["10"])
        return len(steps)

    ana.add_rows("jan", *(f"texto {n}" for n in range(80)))
    store.close()
    monkeypatch.setattr(sqlite3, "connect", connect)
    costs = [cost() for _ in range(80)]
    assert max(costs[-5:]) < 1.15 * min(costs[2:7])
