"""The workbench in headless Chromium: the whole job, and what can go wrong on the way."""

import csv
import datetime
import re
import shutil
import sys
from pathlib import Path

import openpyxl
import pytest

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import BAKERY, codes_of
from textcat_core import Pipeline

# ruff: noqa: F811

CASES = Path(__file__).parents[2] / "formats/tests/cases"
GARAGE = "4520001"
SMALL = {BAKERY: "padaria", GARAGE: "oficina"}
HEADER = ["nº", "firma", "o que faz", "aberta em", "capital"]


def write_csv(path, rows, encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(rows)
    return path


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


def code(person, label):
    """One key if the model is right; else the label's code, typed."""
    person.wait()
    if (ticked := person["#ticked .chip"].all_text_contents()) != [label]:
        if ticked:
            person.press("0")
        person.type(f"/{label}")
        person.press("Enter")
        person.has_ticked(label)
    person.press("Enter")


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
    ana.sees("#count-person b", str(len(decided) + 2))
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
    assert [[row[at].value or "" for at in (5, 7, 8)] for row in written] == expected
    with ana.download("#download-3-csv", tmp_path).open(encoding="utf-8-sig", newline="") as file:
        assert [row["final_labels"] for row in csv.DictReader(file)] == [e[0] for e in expected]
    assert not [url for url in ana.requested + bia.requested if "/v1/labels" in url]


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    """A model that accepts nothing, 3 rows, and a branch of more codes than one request gives."""
    folder = tmp_path_factory.mktemp("start")
    many = [(f"99{n:03}", f"outro {n}", "99", "") for n in range(250)]
    rows = [("label", "title", "parent", "synonyms"), *((k, v, "", "") for k, v in SMALL.items())]
    write_csv(folder / "codes.csv", [*rows, ("99", "outros", "", "diversos"), *many])
    texts = "padaria central", "padaria e oficina", "oficina do bairro"
    write_csv(folder / "new.csv", [("cidade", "text"), *zip("ABC", texts, strict=True)])
    pipeline = Pipeline("linear", decision="top:k=1").fit([*SMALL.values()], [*SMALL])
    pipeline.save(folder / "m.textcat")
    return ["--model", folder / "m.textcat", "--labels", folder / "codes.csv"], folder / "new.csv"


@pytest.fixture
def small(review, small_files, tmp_path):
    known, batch = small_files
    return lambda **env: review(tmp_path / "project", *known, "--add", batch, **env)


def reviewing(visit, server, name):
    person = visit(server, name)
    person.go("review")
    return person


def decisions(server):
    rows = server.client().get("/v1/project/rows", params={"source": "person"}).json()["rows"]
    return {r["text"]: ([each["label"] for each in r["labels"]], r["decided_by"]) for r in rows}


def test_notes_are_shown_as_text_quoted_and_searched(review, visit, tmp_path):
    rows = [
        (BAKERY, "padaria", f"baguetes\n{MARKUP}", "quindins"),
        (GARAGE, "oficina", "funilaria", ""),
    ]
    codes = write_csv(tmp_path / "codes.csv", [("label", "title", "includes", "excludes"), *rows])
    batch = write_csv(tmp_path / "new.csv", [("text",), ("vende baguetes",)])
    ana = reviewing(visit, review(tmp_path / "project", "--labels", codes, "--add", batch), "Ana")
    ana.sees("#notes", f"{BAKERY} coversbaguetes {MARKUP}{BAKERY} excludesquindins")
    ana.sees("#quote", "In the code list: “baguetes”")
    ana["#search"].fill("funil")
    ana.sees("#matches", "oficinaIn the code list: “funilaria”")
    ana.sees("#notes", f"{GARAGE} covers")


def test_skip_undo_history_rows_and_reopening(small, visit):
    server = small()
    ana = reviewing(visit, server, "Ana")
    first = ana.text()
    ana.press("0", *"outros", "Enter", "ArrowRight")
    second = ana.text()
    ana.pause()
    ana.rush("Enter", "Enter")
    assert [*decisions(server)] == [second]
    ana.sees("[aria-live]", f"{ana.text()} — Unsure")
    ana.press("Control+z")
    assert (ana.text(), decisions(server)) == (second, {})
    expect(ana["#history li"]).to_have_text([re.compile("^Ana undid"), re.compile("^Ana saved")])
    ana.sees("#history li:first-child time", str(datetime.date.today().year))
    ana.press("Enter", "Enter")
    ana.page.reload()
    assert ana.text() == first
    ana.has_ticked("99")
    ana.press("Enter")
    ana.sees("#finished", "Nothing is left to review")

    ana.go("rows")
    expect(ana["#found tbody tr"]).to_have_count(3)
    ana["#find"].fill("BAIRRO c")
    expect(ana["#found tbody a"]).to_have_text(["oficina do bairro"])
    ana["#find"].fill("")
    ana["#of-label"].fill("99")
    expect(ana["#found tbody a"]).to_have_text([first])
    ana.click("#found tbody a")
    ana.sees("#history", "Ana saved 99")
    code(ana, GARAGE)
    ana.sees("#shown", "No row matches")
    ana["#of-label"].fill("")
    ana["#of-person"].fill("Ana")
    expect(ana["#found tbody tr"]).to_have_count(3)
    ana.click("#found tr:has-text('padaria central') button")
    expect(ana["#found tbody tr"]).to_have_count(2)
    ana["#of-person"].fill("")
    ana.click("#found button:has-text('Decide')")
    assert ana.text() == "padaria central"
    ana.sees("#document .top", "Reopened")


def test_a_held_key_saves_once_and_the_coarser_code_takes_one_key(small, visit):
    def with_fallback(route):
        answer = route.fetch().json()
        answer["document"]["fallback"] = {"label": "99", "title": "outros", "confidence": 0.95}
        route.fulfill(json=answer)

    ana = visit(server := small(), "Ana")
    ana.page.route("**/project/next", with_fallback)
    ana.go("review")
    first = ana.text()
    ana.press("=")
    ana.sees("#save", "Save")
    for _ in range(2):
        ana.pause()
        ana.page.keyboard.down("Enter")
    assert (ana.text() != first, decisions(server)) == (True, {first: (["99"], "Ana")})


def test_a_stale_save_is_shown_and_overwrites_only_when_told_to(small, visit):
    server = small()
    ana, bia = reviewing(visit, server, "Ana"), visit(server, "Bia")

    def bia_gets_there_first():
        text = ana.text()
        bia.go("rows")
        bia.click(f"#found a:text-is('{text}')")
        bia.sees("#notice", "Ana has this text open")
        code(bia, "99001")
        code(ana, "99002")
        ana.sees("#conflict", "Bia saved 99001")
        ana.sees("#conflict .sides", "outro 2")
        ana.press("Enter")
        expect(ana["#status"]).to_be_empty()
        assert decisions(server)[text] == (["99001"], "Bia")
        return text

    kept = bia_gets_there_first()
    ana.click("dialog button:has-text('Leave it')")
    expect(ana["#text"]).not_to_have_text(kept)
    replaced = bia_gets_there_first()
    ana.click("dialog button:has-text('Save mine')")
    ana.sees("#status", "Saved: 99002")
    assert decisions(server) == {kept: (["99001"], "Bia"), replaced: (["99002"], "Ana")}


def test_a_lease_is_renewed_until_its_holder_has_gone_away(small, visit):
    server = small(TEXTCAT_LEASE_SECONDS="2")
    ana = reviewing(visit, server, "Ana")
    text = ana.text()
    for _ in range(2):
        with ana.page.expect_response("**/documents/*/open") as renewal:
            pass
        assert renewal.value.json()["document"]["text"] == text
    ana.pause(60)
    bia = visit(server, "Bia")
    bia.sees("#progress", "rows")
    expect(bia["#progress"]).not_to_contain_text("Reviewing now")
    bia.go("review")
    assert bia.text() == text
    code(bia, "99001")
    ana.press("ArrowDown")
    ana.sees("#notice", "Bia saved 99001")


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_is_an_error_and_the_ticks_are_kept(small, visit):
    import resource

    server = small()
    ana = reviewing(visit, server, "Ana")
    ana.press("Enter")
    text, before = ana.text(), decisions(server)
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    code(ana, "99007")
    ana.sees("#problem", "Not saved. The project cannot be written")
    expect(ana["#status"]).to_be_empty()
    ana.has_ticked("99007")
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    assert (ana.text(), decisions(server)) == (text, before)
    ana.press("Enter")
    expect(ana["#problem"]).to_be_hidden()
    assert decisions(server)[text] == (["99007"], "Ana")


def test_the_tree_loads_only_what_is_opened(small, visit):
    ana = reviewing(visit, small(), "Ana")
    ana.press("0", "Control+b")
    expect(ana["#tree .code"]).to_have_text(["99", GARAGE, BAKERY])
    assert not [url for url in ana.requested if "parent=" in url]
    ana.press("Home", "ArrowRight")
    expect(ana["#tree [aria-level='2'] .code"]).to_have_count(200)
    ana.click("#tree .more")
    expect(ana["#tree [aria-level='2'] .code"]).to_have_count(250)
    ana.press("ArrowDown", "Enter")
    ana.has_ticked("99201")
    ana.press("Control+b")
    ana.click("#tree [aria-expanded] .choose")
    ana.has_ticked("99201", "99")
    ana["#search"].fill("diverso")
    ana.sees("#matches", "99 outrosAlso called “diversos”")


def test_files_that_need_help_or_are_bad(small, visit, small_files, tmp_path):
    ana = visit(server := small(), "Ana")
    (tmp_path / "bad.xlsx").write_bytes(b"PK\x03\x04 no workbook")
    ana.send("batch", tmp_path / "bad.xlsx")
    ana.sees("#unreadable", "bad.xlsx cannot be read as a spreadsheet")
    expect(ana["#confirm"]).to_be_disabled()
    ana.click("#cancel")
    ana.send("batch", shutil.copy(small_files[1], tmp_path / "again.csv"))
    ana.click("#confirm")
    ana.sees("#problem", "in the project already, as new.csv")
    ana.click("#cancel")
    expect(ana["#batches tbody th"]).to_have_text(["new.csv"])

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
    expect(ana["#batches tbody th"]).to_have_text(["new.csv"])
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
        ["portugalština", "70 %", re.compile("kód")]
    )
