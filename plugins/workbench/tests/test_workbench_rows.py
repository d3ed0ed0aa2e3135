"""Decisions are about rows: what is shared, what came in a file, and what leaves with one."""

import datetime
import io
import random
from concurrent.futures import ThreadPoolExecutor, wait

import openpyxl
import pytest

from plugins.workbench.tests.coders import table
from plugins.workbench.tests.projects import places_of
from textcat_core import DataError
from textcat_workbench import answers, importing
from textcat_workbench.store import Store

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_plain_repeats_take_one_decision_and_are_marked_in_later_batches_too(ana):
    ana.add_rows("jan", "padaria", "PADARIA ", "padaria")
    document = ana.next()
    assert (ana.get()["queue"], document["rows"], document["scope"]) == (1, 3, "text")
    assert [other["cells"] for other in document["others"]] == [[["n", "jan1"]], [["n", "jan2"]]]
    ana.act("decide", document, labels=["10"])
    ana.add_rows("feb", "Padaria")
    assert ana.answers() == ["10 person", *["10 same-text"] * 3]
    assert [row["decided_by"] for row in ana.export()] == ["Ana", "", "", ""]
    assert ana.next() is None
    reused = ana.row("feb0")
    assert reused["first_row"]["cells"] == [["n", "feb0"]]
    assert reused["reused_from"].items() >= {"who": "Ana", "file": "jan.csv", "line": 2}.items()
    ana.act("undo", ana.row("jan0"))
    assert ana.answers() == ["open"] * 4


def test_a_text_whose_code_depends_on_the_row_is_asked_for_each_row_for_ever(ana):
    ana.add_rows("jan", "comércio", "comércio")
    ana.act("decide", ana.next(), labels=["30"], scope="row")
    second = ana.next()
    assert (second["reason"], second["can_share"]) == ("by-row", False)
    ana.act("decide", second, labels=["30"], scope="text")
    ana.add_rows("feb", "comércio", "comércio")
    assert (ana.answers(), ana.get()["queue"]) == (["30 person"] * 2 + ["open"] * 2, 2)


def test_empty_texts_are_never_shared(ana):
    ana.add_rows("jan", "", " ", "", "bar")
    ana.decide("jan0", "30", scope="text")
    assert ana.answers()[:3] == ["30 person", "open", "open"]
    assert (ana.row("jan1")["reason"], ana.get()["queue"]) == ("empty", 3)
    assert (ana.project.person("Bia").next()["text"], ana.get("/files")["files"][1]["empty"]) == (
        "bar",
        2,
    )
    assert ana.do("files/2/leave-empty") == {"rows": 2}
    ana.add_rows("feb", "", "bar")
    assert ana.answers() == ["30 person", "person", "person", *["open"] * 3]


def test_a_row_that_is_opened_changes_alone_and_its_text_is_shared_no_more(ana):
    ana.add_rows("jan", "comércio", "comércio", "comércio")
    ana.act("decide", ana.next(), labels=["30"])
    ana.decide("jan1", "40")
    assert ana.answers() == ["30 person", "40 person", "30 same-text"]
    feb = ana.add_rows("feb", "comércio", "comércio")
    ana.act("decide", ana.next(), labels=["20"])
    assert ana.answers(feb) == ["20 person", "open"]
    ana.decide("jan0", "10")
    assert ana.answers()[:3] == ["10 person", "40 person", "30 same-text"]


def test_a_shared_decision_is_corrected_for_all_where_it_was_made(ana):
    ana.add_rows("jan", "bar", "bar")
    ana.act("decide", ana.next(), labels=["20"])
    ana.decide("jan0", "30", "10", scope="text")
    assert ana.answers() == ["30;10 person", "30;10 same-text"]


def test_a_save_over_a_decision_that_was_shared_meanwhile_is_a_conflict(ana):
    ana.add_rows("jan", "bar", "bar")
    bia = ana.project.person("Bia")
    stale = bia.row("jan1")
    ana.act("decide", ana.next(), labels=["30"])
    assert bia.act("decide", stale, 409, labels=["20"])["source"] == "same-text"


def test_a_removed_file_takes_its_labels_copy_and_undecided_texts_along(ana):
    wrong = ana.add_rows("feb", ("padaria", "20"), ("oficina", "30"), "segredo xyzzy", "boteco")
    ana.add_rows("mar", "padaria")
    ana.decide("feb3", "30")
    assert ana.answers() == ["20 file", "30 file", "open", "30 person", "20 same-text"]
    ana.do(f"files/{wrong}/remove")
    assert ana.answers() == ["open"]
    assert not places_of("xyzzy", ana.project.folder)
    right = ana.add_rows("feb", ("padaria", "10"), ("oficina", "20"), "roupas", "boteco")
    assert ana.answers(right) == ["10 file", "20 file", "open", "30 person"]
    assert ana.answers()[0] == "10 same-text"


def test_a_row_that_comes_again_has_its_decision_back_and_its_files_label_under_that(ana):
    rows = ("bar", "20"), "pão"
    first = ana.add_rows("feb", *rows)
    ana.decide("feb0", "30")
    ana.do(f"files/{first}/remove")
    ana.add_rows("feb", *rows)
    assert ana.answers()[0] == "30 person"
    ana.act("undo", ana.row("feb0"))
    assert ana.answers()[0] == "20 file"


def test_a_new_batchs_answers_are_those_that_would_be_derived_row_by_row(ana):
    ana.add_rows("jan", "bar", "oficina")
    ana.act("decide", ana.row("jan0"), labels=["30"], scope="text")
    texts = "Bar", "oficina", "novo", "Novo", "", " ", "pão", "pão", "outro"
    content = table(["n", "text", "code"], zip(range(9), texts, [*[""] * 7, "10", ""], strict=True))
    reading = {"text_columns": ["text"], "label_columns": ["code"]}
    ana.post(f"{ana.upload('feb.csv', content)}/confirm", who="Ana", kind="batch", reading=reading)
    assert ana.get()["sources"] == {"person": 1, "file": 1, "same-text": 2, "model": 0, "open": 7}
    with ana.project.store.trying() as db:
        changes = db.total_changes
        answers.settle_batches(db)
        assert db.total_changes == changes


@pytest.mark.parametrize("is_beside", [False, True])
def test_a_save_waits_while_a_file_is_recorded_and_is_kept(ana, monkeypatch, tmp_path, is_beside):
    ana.add_rows("jan", "bar")
    document, saves = ana.next(), []
    store = Store(ana.project.folder) if is_beside else ana.project.store
    (tmp_path / "feb.csv").write_text("text\nbar\noficina\n", "utf-8")

    def settle(*given, settle=answers.settle_unknown):
        saves.append(pool.submit(ana.act, "decide", document, labels=["30"]))
        assert not wait(saves, timeout=0.3).done
        settle(*given)

    monkeypatch.setattr(answers, "settle_unknown", settle)
    with ThreadPoolExecutor(1) as pool:
        importing.add_file(store, tmp_path / "feb.csv", "batch", {}, "Bia")
    store.close()
    assert saves[0].result()["source"] == "person"
    assert ana.answers() == ["30 person", "30 same-text", "open"]


def test_rows_are_found_by_the_code_that_is_written_most_like_the_one_typed(ana):
    ana.add_codes({"C": "c", "C#": "sharp", "card_fee": "fee"}, "more.csv")
    ana.add_rows("jan", ("one", "C"), ("two", "C#"), ("three", "card_fee"))
    for typed, text in ("c", "one"), ("c#", "two"), ("Card fee", "three"):
        assert [row["text"] for row in ana.get("/rows", label=typed)["rows"]] == [text]


def test_a_label_that_the_list_lacks_is_previewed_and_queued_and_never_a_code(ana):
    content = table(["text", "code"], [("bar", "30"), ("bar", "check this"), ("pão", "check this")])
    upload = ana.upload("jan.csv", content)
    shown = ana.post(f"{upload}/preview", kind="batch", reading={"label_columns": ["code"]})
    assert shown["found"]["unknown"] == {"count": 1, "labels": [{"label": "check this", "rows": 2}]}
    ana.add("jan.csv", content, label_columns=["code"])
    ana.retrain()
    assert (ana.answers(), ana.get()["queue"]) == (["30 file", "open", "open"], 2)
    document = ana.next()
    assert (document["reason"], document["lost"][0]["label"]) == ("unknown-label", "check this")
    ana.act("decide", document, 422, labels=["check this"])
    assert "check this" not in [
        *ana.codes(),
        *ana.project.bench.service.predictor.pipeline.label_names,
    ]


def test_a_preview_refuses_what_adding_would_and_shows_what_is_left_out(ana, caplog):
    caplog.set_level("INFO", "textcat")
    content = "text,n\npadaria,1\nbar,2\nTotal,3\n"
    shown = ana.post(f"{ana.upload('a.csv', content)}/preview", kind="batch")
    assert shown["warnings"] == ["a.csv, line 4 is a row of totals, and gets no label."]
    ana.add("a.csv", content)
    shown = ana.post(f"{ana.upload('b.csv', content)}/preview", kind="batch")
    assert shown["problem"] == "This file is in the project already, as a.csv."


def test_a_person_does_not_wait_for_their_own_closed_tab_and_undo_outlasts_it(ana):
    ana.add_rows("jan", "bar", "padaria")
    first = ana.act("decide", ana.next(), labels=["30"])
    held = ana.next()
    again = ana.post("next", who="Ana", session="new tab")
    assert (again["document"]["id"], again["document"]["held_by"]) == (held["id"], None)
    assert ana.post("next", who="Bia", session="b") == {"document": None, "held": 1}
    assert ana.post("last", who="Ana", session="new tab")["document"]["id"] == first["id"]
    assert ana.post("last", who="Bia", session="b")["document"] is None


def test_no_coder_undoes_a_colleagues_decision(ana):
    ana.add_rows("jan", "bar")
    assert ana.decide("jan0", "30")["can_undo"]
    bia = ana.project.person("Bia")
    document = bia.row("jan0")
    assert not document["can_undo"]
    with pytest.raises(DataError, match="Only Ana"):
        ana.project.bench.queue.act(document["id"], "undo", "Bia", "b", document["version"])
    assert ana.answers() == ["30 person"]


def test_a_skipped_row_does_not_wait_for_ones_own_closed_tab(ana):
    ana.add_rows("jan", "bar")
    held = ana.next()
    assert ana.post("next", who="Ana", session="new", skip=held["id"])["document"] is not None


def test_a_closed_row_shows_the_title_that_its_code_had(ana):
    jan = ana.add_rows("jan", "bar")
    ana.decide("jan0", "30")
    ana.do(f"files/{jan}/close")
    ana.do("codes/edit", label="30", title="farmácia")
    assert ana.row("jan0")["labels"] == [{"label": "30", "title": "bar e boteco"}]


def test_a_row_has_the_number_that_a_spreadsheet_program_shows(ana):
    ana.add("a.csv", 'Empresas\n\nn,text\n1,"bar\ne café"\n\n2,padaria\n')
    assert [row["line"] for row in ana.get("/rows")["rows"]] == [4, 6]


def test_rows_are_found_as_people_type_what_they_see(project_with):
    ana = project_with()
    codes = [("47", "varejo", ""), ("4721102", "padaria", "47"), ("5611201", "bar", "")]
    ana.add("codes.csv", table(["label", "title", "parent"], codes), "labels")
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["text", "day"])
    for text, day in ("padaria", 2), ("bar", 13), ("nada", 14):
        book.active.append([text, datetime.datetime(2026, 3, day)])
    book.save(saved)
    ana.add("a.xlsx", saved.getvalue())
    ana.project.person("João da Silva").decide("padaria", "4721102")
    ana.decide("nada")

    def found(**query):
        page = ana.get("/rows", **query)
        assert page["total"] == len(page["rows"])
        return [row["text"] for row in page["rows"]]

    for label in "47", "4721-1/02", "47.21-1-02":
        assert found(label=label) == found(q=label) == ["padaria"]
    for day in "02/03/2026", "3/2/26", "2. 3. 2026", "2-Mar-26", "2026-03-02", "Mar 2, 2026":
        assert found(q=day) == ["padaria"], day
    assert (found(by="joao"), found(by="Bia"), found(label="9")) == (["padaria"], [], [])
    assert (found(source="no-code"), ana.get()["no_code"]) == (["nada"], 1)


@pytest.mark.parametrize("seed", range(3))
def test_stored_answers_and_totals_are_what_deriving_them_again_gives(ana, seed):
    rng, files = random.Random(seed), []
    texts, labels = ["bar", "pão", "", "loja"], ["10", "20", "30"]
    for step in range(30):
        rows, action = ana.get("/rows")["rows"], rng.choice(["add", "remove", "code", *"dddddru"])
        if action == "add" or not rows:
            rows = [(rng.choice(texts), rng.choice(["", "", "", "?", *labels])) for _ in range(4)]
            files.append(ana.add_rows(f"f{step}x", "oficina", *rows))
        elif action == "remove":
            ana.do(f"files/{files.pop(rng.randrange(len(files)))}/remove")
        elif action == "code":
            is_there = "20" in ana.codes()
            ana.do("codes/retire", labels=["20"]) if is_there else ana.do("codes/add", label="20")
        elif (document := ana.open(rng.choice(rows)["document"])) and action == "d":
            scope = rng.choice(["text", "text", "row", "alone"])
            ana.act("decide", document, labels=[rng.choice(["10", "30"])], scope=scope)
        elif action == "r" or document["can_undo"]:
            ana.act("reopen" if action == "r" else "undo", document)
        ana.wait()
        with ana.project.store.trying() as db:
            before = list(map(tuple, db.execute("SELECT * FROM rows")))
            answers.settle_batches(db)
            assert list(map(tuple, db.execute("SELECT * FROM rows"))) == before
            counted = (
                "SELECT file, source, count(*), count(place) FROM rows WHERE file GROUP BY 1, 2"
            )
            kept = db.execute("SELECT file, source, rows, queued FROM totals WHERE rows")
            assert set(map(tuple, kept)) == set(map(tuple, db.execute(counted)))
    while document := ana.next():
        ana.act("decide", document, labels=["40"])
    assert ana.get()["rows"]["open"] == 0
