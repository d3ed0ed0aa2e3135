"""The project's code list: edits, new editions, undoing them, and what they do to rows."""

from pathlib import Path

import pytest

from plugins.workbench.tests.coders import table
from plugins.workbench.tests.projects import CODES
from textcat_core import Pipeline, read_corpus, read_label_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CODED = ["10 person", "10 same-text", "10 file", "20 person", "30 file"]


@pytest.fixture
def coded(ana):
    ana.add_rows("jan", "pão", "pão", ("bolo de festa", "10"), "funilaria", ("boteco", "30"))
    ana.decide("jan0", "10", scope="text")
    ana.decide("jan3", "20")
    assert ana.answers() == CODED
    return ana


def undo(lead, effect, status=200):
    return lead.do(f"codes/changes/{effect['change']}/undo", status)


def test_a_merge_is_previewed_moves_its_rows_and_is_undone_exactly(coded):
    preview = coded.do("codes/merge", labels=["10"], into="30", preview=True)
    assert ([preview[key] for key in ("rows", "moved", "queued")], coded.answers()) == (
        [4, 3, 0],
        CODED,
    )
    merge = coded.do("codes/merge", labels=["10"], into="30")
    assert coded.answers() == [answer.replace("10", "30") for answer in CODED]
    coded.add_rows("feb", "café")
    coded.act("decide", coded.next(), 422, labels=["10"])
    coded.decide("feb0", "30")
    undo(coded, merge)
    assert (coded.answers(), coded.codes()) == ([*CODED, "open"], CODES)
    assert {s["label"] for s in coded.next()["suggestions"] if s.get("candidate")} == {"10", "30"}
    undo(coded, merge, 409)


def test_a_split_queues_each_text_once_with_the_best_candidate_first(coded):
    parts = [{"label": "11", "title": "pão e torradas"}, {"label": "12", "title": "bolos e doces"}]
    split = coded.do("codes/split", label="10", into=parts)
    assert (split["queued"], coded.get()["queue"]) == (3, 2)
    while document := coded.next():
        assert (document["reason"], document["lost"]) == (
            "split",
            [{"label": "10", "title": "padaria"}],
        )
        assert {each["label"] for each in document["suggestions"][:2]} == {"11", "12"}
        coded.act("decide", document, labels=[each["label"] for each in document["labels"]])
    assert coded.answers()[:3] == ["11 person", "11 same-text", "12 person"]
    undo(coded, split)
    assert coded.answers()[:3] == ["10 person", "10 same-text", "10 person"]


def test_a_retired_code_comes_back_with_its_rows_unless_it_means_something_else(coded):
    coded.do("codes/edit", label="20", notes=["Conserta carros."])
    coded.do("codes/retire", labels=["20"])
    assert (coded.answers()[3], coded.next()["reason"]) == ("open", "retired")
    back = coded.do("codes/add", label="20", title="Oficinas")
    assert (coded.answers(), coded.get("/codes", label="20")["notes"]) == (
        CODED,
        ["Conserta carros."],
    )
    undo(coded, back)
    coded.do("codes/add", label="20", title="farmácia")
    assert coded.answers()[3] == "open"


def test_a_retired_code_is_nowhere_under_any_model(trained):
    first = trained.models()[0]["id"]
    label = next(r for r in trained.export() if r["source"] == "model")["final_labels"].split(";")[
        0
    ]
    texts = [row["text"] for row in trained.export() if label in row["final_labels"]]
    assert trained.do("codes/retire", labels=[label])["queued"] == len(texts)
    trained.retrain()
    for model in trained.models()[0]["id"], first:
        trained.do(f"models/{model}/use")
        assert label not in str(trained.export(best_guess=True, one_hot=True))
        assert label not in trained.client.post("/v1/predict", json={"texts": texts}).text
        assert label not in trained.client.get("/v1/codes", params={"q": label}).text
    while document := trained.next():
        assert label not in str([document[key] for key in ("labels", "suggestions", "fallback")])
        trained.act("decide", document, labels=[])


def test_an_edit_changes_titles_and_notes_and_the_list_downloads_whole(coded, tmp_path):
    coded.do("codes/add", label="A", title="=alimentos")
    notes = {"synonyms": ["panificadora", "pães"], "notes": ["Faz pão."], "excludes": ["Bares."]}
    edit = coded.do("codes/edit", label="10", title="Padarias", parent="A", **notes)
    assert (edit["rows"], coded.export()[0]["final_titles"]) == (3, "Padarias")
    assert "own ancestor" in coded.do("codes/edit", 422, label="A", parent="10")["error"]
    assert "not in the code list" in coded.do("codes/edit", 422, label="10", parent="B")["error"]
    assert "has A already" in coded.do("codes/add", 422, label="a")["error"]
    coded.do("codes/edit", 409, label="10", title="x", edition=edit["change"] - 1)
    (path := tmp_path / "list.xlsx").write_bytes(coded.download("labels", "xlsx"))
    assert read_label_table(path) == coded.project.bench.service.codes._table
    later = coded.do("codes/retire", labels=["A"])
    assert undo(coded, edit, 409)["change"] == later["change"]
    undo(coded, later)
    undo(coded, edit)
    assert coded.get("/codes", label="10").items() >= {"title": "padaria", "notes": []}.items()


NEW = {"11": "pão", "12": "bolos", "20": "farmácia", "30": "Bares e botecos", "50": "oficina"}
MAP = "old,new\n10,11\n10,12\n20,50\n"


def test_a_new_edition_is_previewed_as_a_difference_and_moves_what_it_can(coded):
    upload = coded.upload("2027.csv", table(["label", "title"], NEW.items()))

    def difference(**edition):
        found = coded.post(f"{upload}/preview", kind="labels", edition=edition)["found"]["edition"]
        kinds = "added", "retitled", "dropped", "reused"
        return [[code["label"] for code in found[k]["codes"]] for k in kinds], found["queued"]

    kinds = [["11", "12", "50"], ["30"], ["10", "40"], ["20"]]
    label_map = coded.upload("map.csv", MAP).removeprefix("uploads/")
    assert (difference(), difference(label_map=label_map)) == ((kinds, 4), (kinds, 3))
    assert difference(moves={"10": ["11"], "20": ["20"]})[1] == 0
    assert difference(same_meaning=True) == ([kinds[0], ["20", "30"], kinds[2], []], 3)
    assert difference(keep=True)[0][2] == []
    assert coded.answers() == CODED
    file = coded.add_codes(NEW, "2027.csv", label_map=label_map)["file"]
    assert (coded.answers(), coded.codes()) == (["open"] * 3 + ["50 person", "30 file"], NEW)
    assert coded.row("jan2")["labels"] == [{"label": "12", "title": "bolos"}]
    coded.do(f"files/{file['id']}/remove")
    assert (coded.answers(), coded.codes()) == (CODED, CODES)


def test_a_wrong_first_list_is_replaced_and_the_decisions_stay(coded):
    coded.do("files/1/remove")
    assert (coded.codes(), set(coded.answers())) == ({}, {"open"})
    coded.add_codes(CODES | {"60": "hotel"})
    assert coded.answers() == CODED


def test_the_command_moves_decisions_by_a_map_once(textcat):
    files = {
        "old": table(["label", "title"], [("1", "padaria"), ("2", "oficina"), ("3", "bar")]),
        "new": table(["label", "title"], [("1", "oficina"), ("2", "padaria"), ("3", "bar")]),
        "swap": "old,new\n1,2\n2,1\n",
        "merge": "old,new\n3,2\n",
        "rows": "text,code\npão,1\nfunilaria,2\nboteco,3\n",
    }
    for name, content in files.items():
        Path(f"{name}.csv").write_text(content, "utf-8")

    def after(*flags):
        said = textcat("review", "project", "--no-serve", "--clf", "title-match", *flags).stderr
        textcat("export", "project", "-o", "out.csv")
        return [
            line.split(",")[2] for line in Path("out.csv").read_text("utf-8").split("\n")[1:4]
        ], said

    assert after("--labels", "old.csv", "--add", "rows.csv", "--label-column", "code")[0] == [
        *"123"
    ]
    labels, said = after("--labels", "new.csv", "--label-map", "swap.csv")
    assert (labels, "2 row(s) moved" in said) == ([*"213"], True)
    assert after("--labels", "new.csv", "--label-map", "swap.csv")[0] == [*"213"]
    assert after("--label-map", "merge.csv")[0] == [*"212"]


def test_a_model_of_the_old_edition_is_refused_or_else_moved_by_the_map(
    textcat, refusal, sure, parts
):
    old = Pipeline.load(sure)
    titles = {f"N{label}": title for label, title in old.table.titles.items()}
    Path("new.csv").write_text(table(["label", "title"], titles.items()), "utf-8")
    Path("map.csv").write_text(table(["old", "new"], ((label[1:], label) for label in titles)))
    Path("rows.csv").write_text(table(["text"], zip(parts[1].texts)), "utf-8")
    flags = "--model", sure, "--labels", "new.csv", "--add", "rows.csv", "--no-serve"
    assert "a model of another edition" in refusal("review", "wrong", *flags)
    textcat("review", "project", *flags, "--label-map", "map.csv")
    textcat("export", "project", "-o", "out.csv", "--best-guess", "--one-hot")
    accepted = [r["labels"] for r in old.predict(parts[1].texts) if r["status"] == "accept"]
    assert read_corpus("out.csv").labels == [[f"N{label}" for label in own] for own in accepted]


def test_examples_follow_the_code_list(project_with):
    ana = project_with(clf=["knn:k=1"])
    ana.add_codes()
    rows = [("pão", "10"), ("bolo", "10"), ("funilaria", "20"), ("boteco", "30"), ("terno", "?")]
    ana.add("old.csv", table(["text", "label"], rows), "examples")
    ana.do("codes/merge", labels=["30"], into="20")
    parts = [{"label": "11", "title": "pão"}, {"label": "12", "title": "bolo"}]
    ana.do("codes/split", label="10", into=parts)
    model = ana.project.bench.trainer.load(ana.models()[0]["id"])
    assert [r["labels"] for r in model.predict(["pão", "bolo", "boteco"])] == [
        ["11"],
        ["12"],
        ["20"],
    ]
    assert set(model.label_names) <= ana.codes().keys() == {"11", "12", "20", "40"}


def test_a_rule_acts_though_the_examples_say_otherwise(project_with):
    ana = project_with(clf=["knn:k=1"])
    ana.add_codes()
    rows = [("pão doce", "10"), ("pão de sal", "10"), ("pão e bolo", "10"), ("funilaria", "20")]
    ana.add("old.csv", table(["text", "label"], rows), "examples")
    ana.add_rows("jan", "pão caseiro")
    ana.do("codes/tables", rules=[{"when": "pão", "then": "assign", "value": ["30"]}])
    assert ana.answers() == ["30 rule"]


def test_a_coder_proposes_a_code_and_the_row_gets_it(ana):
    ana.add_rows("jan", "pet shop")
    bia = ana.project.person("Bia")
    for title in "animais", "outros":
        bia.do("proposals", title=title, document=bia.next()["id"])
    wanted, other = ana.get("/proposals")["proposals"]
    assert (wanted["who"], wanted["text"], ana.codes()) == ("Bia", "pet shop", CODES)
    ana.do("codes/add", label="60", title=wanted["title"], proposal=wanted["id"])
    ana.do(f"proposals/{other['id']}/decline")
    [row] = ana.export()
    assert (row["final_labels"], row["decided_by"], ana.get()["proposals"]) == ("60", "Bia", 0)


def test_the_index_and_rules_are_edited_follow_a_merge_and_are_undone(ana):
    ana.add_rows("jan", "Pão!", "pão!", "lanternagem")
    index = [{"phrase": "pão", "code": ["10"]}]
    rules = [{"when": "lanternagem", "then": "assign", "value": ["20"]}]
    assert "no code" in ana.do("codes/tables", 422, index=[{"phrase": "x", "code": ["9"]}])["error"]
    change = ana.do("codes/tables", index=index, rules=rules)
    assert (change["rows"], ana.answers()) == (3, ["10 index", "10 index", "20 rule"])
    ana.do("codes/merge", labels=["10"], into="30")
    retirement = ana.do("codes/retire", labels=["20"])
    assert ana.answers() == ["30 index", "30 index", "open"]
    assert ana.get("/codes/tables")["rules"][0]["lost"]
    undo(ana, retirement)
    upload = ana.upload("rules.csv", ana.download("rules")).removeprefix("uploads/")
    assert ana.do("codes/tables", rules={"upload": upload})["change"] is None
    undo(ana, change)
    assert ana.answers() == ["open"] * 3


def test_a_lost_row_stays_until_its_own_table_is_given_without_it(ana):
    rule = {"when": "lanternagem", "then": "assign", "value": ["20"], "column": ""}
    phrase = {"phrase": "funilaria", "code": ["20"]}
    ana.do("codes/tables", index=[phrase], rules=[rule])
    ana.do("codes/retire", labels=["20"])
    reuse = ana.do("codes/add", label="20", title="farmácia")
    index = [{"phrase": "pão", "code": ["10"]}, phrase | {"lost": True}]
    assert ana.do("codes/tables", index=index)["index"] == 2
    tables = ana.get("/codes/tables")
    assert (tables["index"], tables["rules"]) == (index, [rule | {"lost": True}])
    ana.do("codes/tables", index=index[:1])
    undo(ana, reuse)
    ana.do("codes/add", label="20", title="oficina")
    tables = ana.get("/codes/tables")
    assert (tables["index"], tables["rules"]) == (index[:1], [rule])
