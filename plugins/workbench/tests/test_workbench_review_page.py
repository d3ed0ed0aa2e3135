"""The Review and Rows screens in headless Chromium."""

import datetime
import re
import sys

import pytest

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import BAKERY, Coder, table
from plugins.workbench.tests.pages import (  # noqa: F401
    GARAGE,
    code,
    decisions,
    reviewing,
    small,
    small_files,
    write_csv,
)

# ruff: noqa: F811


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
    ana.press("Control+z")
    assert [*decisions(server)] == [second]
    ana.press("Enter")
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
    ana["#of-person"].fill("an")
    expect(ana["#found tbody tr"]).to_have_count(3)
    ana.click("#found tr:has-text('padaria central') button")
    ana.sees("#heading", "Row 2 of new.csv")
    ana.click("#reopen")
    ana.sees("#document .top", "Reopened")
    ana.page.go_back()
    ana.sees("#shown", "2 rows")
    ana.page.reload()
    expect(ana["#of-person"]).to_have_value("an")
    ana.click("#clear")
    ana.sees("#shown", "3 rows")


def test_rows_of_one_text_are_shared_or_not_and_colleagues_keep_their_decisions(small, visit):
    server = small()
    lead = Coder(server, "Lia")
    lead.post(f"files/{lead.get('/files')['files'][-1]['id']}/close", who="Lia")
    shops = [("Bar do Zé", "comércio"), (MARKUP, "comércio"), ("Sol", "pães"), ("Lua", "pães")]
    lead.add("jan.csv", table(["firma", "text"], shops), text_columns=["text"])
    ana, bia = reviewing(visit, server, "Ana"), visit(server, "Bia")

    def answers():
        return [f"{row['final_labels']} {row['source']}" for row in lead.export()[3:]]

    if ana.text() != "comércio":
        ana.press("ArrowRight")
    ana.sees("#others", MARKUP)
    ana.press("-", *"xyzzy", "Control+Enter")
    ana.answer("comércio geral")
    ana.sees("#status", "Proposed: comércio geral")
    assert [each["text"] for each in lead.get("/proposals")["proposals"]] == ["comércio"]
    code(ana, "99001")
    for _ in range(2):
        code(ana, label := "99002" if ana.text() == "comércio" else BAKERY)
    assert answers() == ["99001 person", "99002 person", f"{BAKERY} person", f"{BAKERY} same-text"]
    ana.press(*["ArrowLeft"] * (1 if label == BAKERY else 2))
    code(ana, "99003")
    assert answers()[2:] == ["99003 person", "99003 same-text"]

    bia.go("rows")
    bia.click("#found a >> nth=0")
    bia.sees("#notice", "new.csv is closed")
    bia.press("1", "Enter", "Escape")
    bia.click("#found a >> nth=6")
    code(bia, "99004")
    bia.click("#found a >> nth=5")
    bia.press("Control+z", "Enter")
    bia.sees("#status", "The decision of Ana stands")
    bia.click("#found a >> nth=5")
    code(bia, "99005")
    bia.sees("dialog", "Replace the decision of Ana?")
    assert answers()[2:] == ["99003 person", "99004 person"]
    bia.click("dialog button:has-text('Save mine')")
    bia.sees("#status", "Saved: 99005")
    assert [row["decided_by"] for row in lead.export()] == [*[""] * 3, "Ana", "Ana", "Bia", "Bia"]


def test_rows_are_coded_twice_blind_and_the_lead_settles_them(small, visit):
    lia = visit(server := small(), "Lia")
    lia.go("agreement")
    lia["#double-share"].fill("100")
    lia.click("#set-share")
    lia.sees("#doubled", "0 of 3")

    def invited(name):
        token = Coder(server, "Lia").post("people", who="Lia", name=name)["token"]
        return visit(server, link=f"{server.url}/#token={token}")

    ana, bia = invited("Ana"), invited("Bia")
    ana.go("review")
    ana.press("Enter")
    ana.sees("#notice", "Nothing is ticked")
    ana.press("?")
    ana["dialog input"].fill(MARKUP)
    ana.press("Control+Enter")
    ana.sees("#status", "Referred")
    ana.press("Shift+Digit1", "Shift+Digit1")
    ana.sees("#finished", "1 row waits for a lead")
    bia.go("review")
    expect(bia["#choices .score, #ticked .chip, #history"]).to_have_count(0)
    bia.press("Shift+Digit1", "Shift+Digit2")
    bia.sees("#count", "0 to review")
    assert not [url for url in ana.requested + bia.requested if "predict" in url]
    lia.go("review")
    lia.sees("#comments", MARKUP)
    lia.press("Shift+Digit1")
    lia.click("#codings button:has-text('Bia')")
    lia.press("Enter")
    lia.sees("#finished", "Nothing is left to review")
    lia.go("agreement")
    lia.sees("#coders tr:has-text('Ana')", "50%")
    lia.sees("#coders tr:has-text('Bia')", "100%")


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
