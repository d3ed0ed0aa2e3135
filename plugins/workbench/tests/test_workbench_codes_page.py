"""The lead's screens in headless Chromium: codes, editions, batches and the history."""

import csv

import pytest

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import Coder, table
from plugins.workbench.tests.pages import give
from plugins.workbench.tests.projects import CODES

# ruff: noqa: F811


@pytest.fixture
def lead(review, visit, tmp_path):
    """At the page and at the routes of a project with a row of each code."""
    (codes := tmp_path / "codes.csv").write_text(table(["label", "title"], CODES.items()))
    server = review(tmp_path / "project", "--clf", "title-match", "--labels", codes)
    rows = table(["text", "code"], [(f"firma {label}", label) for label in CODES])
    (routes := Coder(server, "Ana")).add("jan.csv", rows, label_columns=["code"])
    return visit(server, "Ana"), routes


def labels(routes):
    return [row["final_labels"] for row in routes.export()]


def find(person, label):
    person["#search"].fill(label)
    person.press("Enter")
    person.sees("#code-heading", label)


def make(person, effect, **fields):
    """Fill in a change's dialog, see its effect, and make it."""
    for name, value in fields.items():
        person[f"#{name.replace('_', '-')}"].fill(value)
    if fields:
        person.click("#change-go")
    person.sees("#change-effect", effect)
    person.click("#change-go")
    expect(person["dialog"]).to_have_count(0)


def test_codes_and_the_index_are_changed_after_a_preview_and_undone(lead, tmp_path):
    ana, routes = lead
    routes.post("proposals", who="Bia", title=MARKUP)
    ana.go("codes")
    ana.click("#tab-proposals")
    ana.click("#grant-1")
    make(ana, "no row", code_label="50", code_notes="a\nb")
    assert routes.get("/codes", label="50")["notes"] == ["a", "b"]

    ana.click("#tab-index")
    give(ana, "#table-replace", tmp_path / "index.csv", "phrase,code\nbar,30\nterno,40\n")
    make(ana, "2 rows")
    ana.click("#tab-list")
    find(ana, "10")
    ana.click("#code-merge")
    make(ana, "1 is recoded", merge_into="50")
    ana.sees("#code-heading", MARKUP)
    find(ana, "20")
    ana.click("#code-split")
    make(ana, "1 goes back to the queue", split_label_0="21", split_label_1="22")
    find(ana, "40")
    ana.click("#code-retire")
    make(ana, "1 goes back to the queue")
    assert labels(routes) == ["50", "", "30", ""]

    ana.click("#tab-index")
    ana.sees("#table-lost", "1 row is out of use")
    ana["#row-code-0"].fill("31")
    ana.click("#table-save")
    ana.sees("#change-problem", "row 1: there is no code '31'")
    ana.click("#change-cancel")
    ana["#row-code-0"].fill("21")
    ana.click("#table-save")
    make(ana, "2 rows")
    ana.click("#tab-retired")
    ana.click("[data-label='40'] button")
    make(ana, "1 is recoded", code_synonyms="boutique")
    ana.click("#tab-index")
    written = ana.download("#download-index-csv", tmp_path).read_text("utf-8-sig")
    assert written.split() == ["phrase,code", "bar,21", "terno,40"]

    ana.go("history")
    ana.click("[data-what=codes-split] button")
    make(ana, "1 is recoded")
    ana.sees("#log", "Undid: Split 20 into 21, 22")
    assert labels(routes) == ["50", "20", "30", "40"]


def test_an_edition_is_a_difference_and_a_closed_batch_keeps_its_own(lead, tmp_path):
    ana, routes = lead
    feb = table(["text", "code"], [("a", "10"), ("b", "20"), ("c", "30"), ("d", "see"), ("e", "")])
    ana.click("#close-2")
    ana.click("#answer-yes")
    ana.sees("#batch-2", "Closed by Ana")
    give(ana, "#add-batch", tmp_path / "feb.csv", feb)
    ana.choose("#column-0", "text")
    ana.choose("#column-1", "label")
    ana.sees("#unknown", "1 label is not in the code list. Rows that have one are queued")
    ana.click("#confirm")
    ana.sees("#batch-3", "60%")
    routes.wait()
    routes.act("decide", routes.next(), labels=[])

    ana.go("codes")
    new = {"11": "padaria", "20": "mecânica", "31": "bar", "32": "boteco", "40": CODES["40"]}
    give(ana, "#add-labels", tmp_path / "2027.csv", table(["label", "title"], new.items()))
    ana.sees("#edition-effect", "3 go back to the queue")
    ana.click("[data-label='20'] .same")
    give(ana, "#add-map", tmp_path / "map.csv", "old,new\n10,11\n30,31\n30,32\n")
    expect(ana["#move-30"]).to_have_value("31; 32")
    for choice, said in ("33", "#unreadable"), ("32", "#edition-effect"):
        ana["#move-30"].fill(choice)
        ana.press("Enter")
        ana.sees(said, "33" if choice == "33" else "2 are recoded at once.")
    ana.click("#confirm")
    ana.sees("#status", "Added 2027.csv")
    assert labels(routes) == [*CODES, "11", "20", "32", "", ""]
    routes.wait()
    ana.page.go_back()

    ana.sees("#batch-3", "60%1 open, 1 with no code")
    ana.click("#one_hot")
    with ana.download("#download-2-csv", tmp_path).open(encoding="utf-8-sig") as file:
        assert next(csv.reader(file))[-4:] == [*CODES]
    ana.click("#close-3")
    ana.sees("#unfinished", "1 row is still open")
    ana.click("#answer-no")
    ana.click("#reopen-2")
    ana.click("#answer-yes")
    ana.sees("#status", "Reopened jan.csv")
    assert labels(routes)[:4] == ["11", "20", "32", "40"]

    ana.page.set_viewport_size({"width": 830, "height": 640})
    ana.click("#more summary")
    ana.click("#more a[href='#history']")
    ana.sees("[data-what=reopen]", "Reopened jan.csv")


def test_failed_checks_are_shown_with_their_batch_and_no_table_is_called_ready(start, visit):
    routes = Coder(server := start(), "Ana")
    routes.wait()
    checks = [row for row in routes.get("/rows", limit=500)["rows"] if row["source"] == "model"]
    for row in [row for row in checks if row["reason"] == "spot-check"][:10]:
        routes.act("decide", routes.open(row["document"]), labels=[])
    ana = visit(server, "Ana")
    ana.sees("#batch-1", "Below the target0 of 10 right")
    ana.sees("#missed-1", "the rows that it had coded went back to the queue")
    ana.sees("#count-model b", "0")
    ana.click("#close-1")
    ana.sees("#unfinished", "The model failed its spot checks")
    ana.click("#answer-yes")
    ana.go("review")
    ana.sees("#finished", "rows are still open")
