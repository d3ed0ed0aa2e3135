"""The workbench in headless Chromium: the whole job, and what can go wrong on the way."""

import csv
import datetime
import re
import shutil
from pathlib import Path

import openpyxl

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import BAKERY, codes_of
from plugins.workbench.tests.pages import GARAGE, code, small, small_files, write_csv  # noqa: F401

# ruff: noqa: F811

CASES = Path(__file__).parents[2] / "formats/tests/cases"
HEADER = ["nº", "firma", "o que faz", "aberta em", "capital"]


def write_book(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(path)
    return path


def test_two_people_code_a_workbook(review, visit, demo, tmp_path):
    single = demo.take(row for row, labels in enumerate(demo.labels) if len(labels) == 1)
    known, new = single.split(0.15)
    (codes := tmp_path / "codes.csv").write_bytes(codes_of(demo).encode())
    coded = [(text, label) for text, [label] in zip(known.texts, known.labels, strict=True)]
    examples = write_csv(tmp_path / "old.csv", [("text", "label"), *coded], "cp1252")
    truth = {text: label for text, [label] in zip(new.texts, new.labels, strict=True)}
    truth |= {MARKUP: BAKERY, "=1+1": GARAGE}
    rows = [
        [f"{n:03}", f"=SUM({n})", text, datetime.datetime(2020, 1, 1 + n % 28), n * 1000.5]
        for n, text in enumerate([*truth, "=1+1", "=1+1"])
    ]
    book = write_book(tmp_path / "firmas.xlsx", Notas=[["a", "b"]], Firmas=[HEADER, *rows])
    server = review(tmp_path / "project", "--clf", "linear", "--accept", "0.7", "--token", "s3cret")

    ana = visit(server, "s3cret")
    ana.sees("dialog", "Your name")
    ana.answer("Ana")
    for kind, path, shown in ("labels", codes, "divisão"), ("examples", examples, coded[0][0]):
        ana.send(kind, path)
        ana.sees("#preview", shown)
        ana.click("#confirm")
    ana.send("batch", book)
    ana.choose("#sheet", "Firmas")
    ana.sees("#unreadable .question", "Which column holds the text?")
    expect(ana["#confirm"]).to_be_disabled()
    ana.choose("#column-2", "text")
    ana.click("#confirm")
    ana.sees("#status", f"Added firmas.xlsx: {len(rows)} rows")
    expect(ana["#job"]).to_be_hidden()
    ana.click("#to-review")

    bia = visit(server, "s3cret", "pt-BR")
    bia.sees("dialog", "Seu nome")
    bia.answer("Bia <b>")
    bia.go("review")
    decided, checks, at_work = {}, 0, {"Ana": ana, "Bia <b>": bia}
    while at_work:
        on_show = {who: person.text() for who, person in at_work.items()}
        assert len({*on_show.values()} - {*decided}) == len(on_show)
        for who, text in on_show.items():
            person = at_work[who]
            if text == "=1+1":
                person.sees("#equal", "3")
            checks += person["#document .badge.model"].count()
            code(person, truth[text])
            decided[text] = who
            if person["#finished"].count():
                del at_work[who]
    assert {MARKUP, "=1+1"} < decided.keys() < truth.keys()
    assert {*decided.values()} == {"Ana", "Bia <b>"}

    ana.go("overview")
    ana.sees("#progress", f"100% of {len(rows)} rows")
    ana.sees("#count-person b", str(len(decided)))
    ana.sees("#count-same-text b", "2")
    ana.sees("#checks", f"of {checks} checked")
    ana.sees("#checks", "The target is 70%")
    result = ana.download("#download-3-xlsx", tmp_path)
    assert result.name == "firmas-coded.xlsx"
    header, *written = openpyxl.load_workbook(result).active.iter_rows()
    assert [cell.value for cell in header[:6]] == [*HEADER, "final_labels"]
    assert [[cell.value for cell in row[:5]] for row in written] == rows
    assert "f" not in {cell.data_type for row in written for cell in row}
    texts = [row[2] for row in rows]
    reply = server.client().post(
        "/v1/predict", json={"texts": texts}, headers={"Authorization": "Bearer s3cret"}
    )
    expected = [
        [truth[text], "person", decided[text]] if text in decided else [*own["labels"], "model", ""]
        for text, own in zip(texts, reply.json()["predictions"], strict=True)
    ]
    expected[-2:] = [[GARAGE, "same-text", ""]] * 2
    assert [[row[at].value or "" for at in (5, 7, 8)] for row in written] == expected
    with ana.download("#download-3-csv", tmp_path).open(encoding="utf-8-sig", newline="") as file:
        assert [row["final_labels"] for row in csv.DictReader(file)] == [e[0] for e in expected]
    assert not [url for url in ana.requested + bia.requested if "/v1/labels" in url]


def test_files_that_need_help_or_are_bad(small, visit, small_files, tmp_path):
    ana = visit(server := small(), "Ana")
    (tmp_path / "bad.xlsx").write_bytes(b"PK\x03\x04 no workbook")
    ana.send("batch", tmp_path / "bad.xlsx")
    ana.sees("#unreadable", "bad.xlsx cannot be read as a spreadsheet")
    expect(ana["#confirm"]).to_be_disabled()
    ana.click("#cancel")
    ana.send("batch", shutil.copy(small_files[1], tmp_path / "again.csv"))
    ana.sees("#unreadable", "in the project already, as new.csv")
    ana.click("#cancel")
    expect(ana["#batches tbody th"]).to_have_text([re.compile("^new.csv")])

    rows = [("7", "pekařství", BAKERY), ("8", "čistírna", "")]
    ana.send("batch", write_csv(tmp_path / "bare.csv", rows, "cp1250"))
    ana.choose("#header_rows", "0")
    ana.choose("#encoding", "windows-1252")
    ana.sees("#preview", "pekaøství")
    ana.choose("#encoding", "windows-1250")
    for column, role in enumerate(["other", "text", "label"]):
        ana.choose(f"#column-{column}", role)
    expect(ana["#preview td.text"]).to_have_text(["pekařství", "čistírna"])
    ana.click("#confirm")
    ana.sees("#progress", "20% of 5 rows")
    ana.click("#batches tr:has-text('bare.csv') button:has-text('Remove')")
    ana.click("dialog button:has-text('Remove')")
    expect(ana["#batches tbody th"]).to_have_text([re.compile("^new.csv")])
    ana.click("#training tr:has-text('codes.csv') button")
    ana.click("dialog button:has-text('Remove')")
    ana.sees("#training", "No files")
    assert server.client().get("/v1/codes?label=99").json()["codes"] == []


def test_the_preview_asks_and_takes_every_part_of_a_reading(review, visit, tmp_path):
    ana = visit(review(tmp_path / "project", "--clf", "knn:k=1"), "Ana")
    ana.send("batch", CASES / "far-cell.xlsx")
    ana.sees("#unreadable", "1,048,576 rows")
    ana.click("#cancel")

    ana.send("examples", CASES / "semicolon-titles.csv")
    expect(ana["#confirm"]).to_be_disabled()
    ana.click("#unreadable button:has-text('Semicolon')")
    ana.sees("#found", "4 rows, 6 labels")
    ana.choose("#label_sep", "none")
    ana.sees("#found", "4 rows, 4 labels")
    ana.click("#cancel")

    ana.send("examples", CASES / "r-na.csv")
    expect(ana["#missing"]).to_have_value("NA")
    ana["#missing"].fill("")
    ana.press("Tab")
    ana.sees("#found", "8 rows, 4 labels")
    ana.click("#cancel")

    ana.send("labels", CASES / "soc-index.csv")
    expect(ana["#column-2"]).to_have_value("synonyms")
    ana.choose("#column-1", "other")
    ana.choose("#column-2", "title")
    ana.sees("#found", "11-1011 Mayor")
    ana.click("#cancel")

    ana.send("examples", CASES / "qualtrics.csv")
    ana.page.set_viewport_size({"width": 700, "height": 800})
    ana["#column-4"].scroll_into_view_if_needed()
    ana.choose("#column-4", "text")
    expect(ana["#column-4"]).to_be_in_viewport()
    ana.sees("#unreadable .question", "Which column holds the labels?")
    ana.choose("#column-5", "label")
    ana.sees("#found", "8 rows, 3 labels")
    ana.sees("#header_rows option:checked", "Automatic (3)")
    ana.click("#confirm")
    ana.sees("#status", "Added qualtrics.csv: 8 rows")


def test_retraining_shows_figures_and_can_be_rolled_back(review, visit, demo, tmp_path):
    codes = write_csv(tmp_path / "codes.csv", [("label", "title"), *demo.table.titles.items()])
    rows = [(text, own[0]) for text, own in zip(demo.texts, demo.labels, strict=True)]
    batch = write_csv(tmp_path / "done.csv", [("text", "done"), *rows[:300], ("padaria", "")])
    server = review(tmp_path / "project", "--clf", "linear", "--labels", codes)
    ana = visit(server, "Ana")
    ana.send("batch", batch)
    ana.choose("#column-1", "label")
    ana.click("#confirm")
    ana.go("models")
    ana.sees("#models h2", "300 decisions since")
    ana["#lang"].select_option(label="Portuguese")
    ana["#accept"].select_option(label="70%")
    ana.click("#retrain")
    ana.sees("#models tr:has-text('In use')", "Model 2")
    in_use = server.client().get("/v1/model").json()
    assert (in_use["lang"], in_use["config"]["accept"]) == ("pt", 0.7)
    figures = server.client().get("/v1/project/models").json()["models"][0]["figures"]
    before, after = (figures[time]["first"] for time in ("before", "after"))
    ana.sees("#models tr:has-text('In use')", f"{before:.1%} → {after:.1%}")
    ana.click("#use-1")
    ana.sees("#models tr:has-text('In use')", "Model 1")
    assert server.client().get("/v1/model").json()["documents"] == 0

    ana["#language"].select_option("cs")
    expect(ana["html"]).to_have_attribute("lang", "cs")
    ana.sees("#retrain", "Přetrénovat")
    expect(ana["#settings option:checked"]).to_have_text(
        ["portugalština", "70 %", re.compile("kód"), "Jako v příkladech"]
    )
