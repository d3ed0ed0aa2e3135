"""The page of `textcat serve`, driven by keyboard in headless Chromium."""

import re
import shutil

import pytest

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from textcat_core import LabelTable, Pipeline

# ruff: noqa: F811

TITLES = {
    "1091-1/02": "Padaria e confeitaria",
    "4520-0/01": "Manutenção de veículos",
    "4771-7/01": "Comércio de remédios",
    "<b>": f"Marcação {MARKUP}",
}
BAKERY, GARAGE, PHARMACY, ODD = TITLES
PHRASES = {
    BAKERY: "padaria de pão e bolo",
    GARAGE: "oficina motor freio",
    PHARMACY: "farmácia drogaria receita",
    ODD: "script window",
}
TEXT = "oficina e padaria, motor"


@pytest.fixture(scope="module")
def small_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.textcat"
    table = LabelTable(TITLES | {"47": "Varejo"}, {PHARMACY: "47"})
    pipeline = Pipeline("knn:k=2", decision="top:k=1", labels=table)
    pipeline.fit(list(PHRASES.values()), list(PHRASES)).save(path)
    return path


@pytest.fixture(scope="module")
def shared(serve_for_module, small_model, tmp_path_factory):
    feedback = tmp_path_factory.mktemp("feedback") / "feedback.jsonl"
    return serve_for_module(small_model, "--feedback", feedback), feedback


@pytest.fixture
def saved(shared, jsonl):
    """The texts and labels in the feedback file, which starts empty."""
    _, feedback = shared
    feedback.write_text("")
    return lambda: [(record["text"], record["labels"]) for record in jsonl(feedback)]


@pytest.fixture
def ana(visit, shared, saved):
    person = visit(shared[0])
    person.paste(TEXT)
    person.press("Enter")
    person.has_ticked(GARAGE)
    return person


def test_enter_after_pasting_saves_nothing(visit, shared, saved):
    ana = visit(shared[0])
    ana.paste("padaria")
    ana.has_ticked(BAKERY)
    ana.press("Enter")
    ana.rush("Enter")
    assert (saved(), ana.text()) == ([], "padaria")
    ana.press("Enter")
    assert saved() == [("padaria", [BAKERY])]


def test_a_corrected_text_pasted_again_shows_the_correction(visit, shared, saved):
    ana = visit(shared[0])
    ana.paste("pão")
    ana.press("Enter", "0")
    ana.type("remedio")
    ana.press("Enter", "Enter")
    ana.paste("pão")
    ana.sees("#document .top", "Confirmed")
    ana.sees("#notice", f"Saved already: {PHARMACY}")
    ana.press("Enter")
    ana.sees("#document .top", "Confirmed")
    ana.has_ticked(PHARMACY)
    ana.sees("#choices [aria-selected=true]", TITLES[PHARMACY])
    ana.press("Enter")
    assert saved() == [("pão", [PHARMACY])] * 2


def test_a_code_is_typed_after_a_slash_and_toggles_nothing(ana, saved):
    for code in "0111", "2.1", "1091102", "1091-1/02":
        ana.type(f"/{code}")
        expect(ana["#search"]).to_have_value(code)
        ana.has_ticked(GARAGE)
        ana.press("Enter" if "/" in code else "Escape")
    ana.has_ticked(GARAGE, BAKERY)
    ana.type("/4771")
    ana.press("Shift+Enter")
    assert saved() == [(TEXT, [PHARMACY])]


def test_digits_tick_however_fast_they_come(ana, saved):
    ana.rush("0", "2")
    ana.has_ticked(BAKERY)
    ana.rush("0", "1", "2", "7")
    ana.sees("#status", "There is no suggestion 7")
    ana.press("Enter")
    assert saved() == [(TEXT, [GARAGE, BAKERY])]


def test_several_labels_is_for_one_text(ana):
    def as_single(route):
        answer = route.fetch().json()
        route.fulfill(json=answer | {"config": answer["config"] | {"single": True}})

    ana.page.route("**/v1/model", as_single)
    ana.page.reload()
    ana.press("+", "2")
    ana.has_ticked(GARAGE, BAKERY)
    ana.press("Enter")
    ana.paste(f"{TEXT} novo")
    ana.press("2")
    ana.has_ticked(BAKERY)
    expect(ana["#several"]).not_to_be_checked()


def test_the_main_label_is_put_first_by_key_or_mouse(ana, saved):
    ana.press("2", "Shift+ArrowUp")
    ana.has_ticked(BAKERY, GARAGE)
    ana.sees("#choices li:has(.main)", BAKERY)
    ana.click("#choices :text('Make main')")
    ana.has_ticked(GARAGE, BAKERY)
    ana.press("0", "2", "1", "Enter")
    assert saved() == [(TEXT, [BAKERY, GARAGE])]
    ana.paste(TEXT)
    ana.has_ticked(BAKERY, GARAGE)


def test_after_pasting_a_digit_ticks_unless_the_text_is_being_edited(visit, shared, saved):
    ana = visit(shared[0])
    ana.paste(TEXT)
    ana.press("2")
    ana.has_ticked(GARAGE, BAKERY)
    assert ana.text() == TEXT
    ana.press("Escape", "ControlOrMeta+a")
    ana.paste("pão ")
    ana.press("End", "2")
    expect(ana["#input"]).to_have_value("pão 2")


def test_a_reload_keeps_the_text_and_its_ticks_until_they_are_saved(ana, saved):
    ana.press("2")
    ana.page.reload()
    assert ana.text() == TEXT
    ana.has_ticked(GARAGE, BAKERY)
    ana.press("Enter")
    ana.page.reload()
    ana.wait()
    expect(ana["#input"]).to_have_value("")
    ana.paste("padaria")
    ana.page.reload()
    ana.has_ticked(BAKERY)
    assert saved() == [(TEXT, [GARAGE, BAKERY])]


def test_numbers_tick_suggestions_and_with_shift_save_one(ana, saved):
    ana.type("12")
    ana.has_ticked(BAKERY)
    ana.click("#several")
    ana.press("1")
    ana.has_ticked(GARAGE)
    ana.press("Shift+Digit2")
    assert saved() == [(TEXT, [BAKERY])]


def test_an_inflected_word_finds_its_label_without_the_table_in_the_page(ana):
    ana.type("padarias")
    expect(ana["#matches .title"]).to_have_text([TITLES[BAKERY]])
    assert not [url for url in ana.requested if "/v1/labels" in url]


@pytest.mark.parametrize(
    "keys",
    [["0", *"varejo", "Enter"], ["0", "Control+b", "Home", "Enter"]],
    ids=["search", "tree"],
)
def test_a_parent_code_can_be_chosen(ana, saved, keys):
    ana.press(*keys, "Enter")
    assert saved() == [(TEXT, ["47"])]


def test_explanations_leave_out_function_words(visit, shared):
    text = PHRASES[BAKERY]
    reply = shared[0].client().post("/v1/predict", json={"texts": [text], "explain": True})
    assert {"de", "e"} <= set(reply.json()["predictions"][0]["suggestions"][0]["words"])
    ana = visit(shared[0])
    ana.paste(text)
    ana.press("Enter")
    expect(ana["#text mark"]).to_have_text(["padaria", "pão", "bolo"])


def test_a_screen_reader_is_told_the_text_and_the_label_pointed_at(ana):
    ana.sees("[aria-live]", TEXT)
    suggestions = ana.page.get_by_role("listbox", name="Suggested")
    expect(suggestions).to_be_focused()
    pointed = suggestions.get_by_role("option", name=TITLES[GARAGE], selected=True)
    expect(suggestions).to_have_attribute("aria-activedescendant", pointed.get_attribute("id"))


def test_correct_restart_and_learn(visit, serve, small_model, textcat, tmp_path):
    model, feedback = shutil.copy(small_model, tmp_path), tmp_path / "feedback.jsonl"
    ana = visit(server := serve(model, "--feedback", feedback))
    ana.paste("quitanda")
    ana.press("Enter")
    ana.sees("#remark", "no suggestion")
    ana.sees("#save", "Save with no label")
    ana.press(*"/10911", "Enter")
    server.kill()
    ana.press("Enter")
    ana.sees("#problem", "Not saved")
    serve(model, "--feedback", feedback, "--port", server.port)
    ana.press("Enter")
    ana.sees("#status", f"Saved: {BAKERY}")
    textcat("learn", model, feedback)
    assert Pipeline.load(model).predict(["quitanda"])[0]["labels"] == [BAKERY]


def test_a_typed_text_behind_a_token(visit, serve, small_model, tmp_path, jsonl):
    feedback = tmp_path / "feedback.jsonl"
    server = serve(small_model, "--feedback", feedback, "--token", "s3cret")
    ana = visit(server)
    ana.answer("wröng")
    ana.sees("dialog", "not right")
    ana.answer("s3cret")
    expect(ana["#input"]).to_be_focused()

    ana.page.keyboard.insert_text(MARKUP)
    ana.press("Enter")
    assert ana.text() == MARKUP
    expect(ana["#choices .title"].first).to_have_text(TITLES[ODD])
    ana.type("marcacao")
    expect(ana["#matches .title"]).to_have_text([TITLES[ODD]])
    assert ana["#work :is(script, img)"].count() == 0
    ana.press("Escape")
    ana.type("veiculos")
    ana.press("Enter")
    ana.has_ticked(ODD, GARAGE)
    ana.press(*["ArrowUp"] * 3, "Space")
    ana.has_ticked(GARAGE)
    ana.press("Enter")
    expect(ana["#input"]).to_be_focused()
    [record] = jsonl(feedback)
    assert (record["text"], record["labels"]) == (MARKUP, [GARAGE])
    assert re.fullmatch("text-[0-9a-f]{16}", record["id"])
    assert all(url.startswith(f"{server.url}/") for url in ana.requested)


def test_without_feedback_the_labels_are_copied(visit, serve, small_model):
    server = serve(small_model)
    ana = visit(server)
    ana.paste("padaria")
    ana.has_ticked(BAKERY)
    ana.sees("#save", "Copy the labels")
    ana.press("Enter", "Enter")
    ana.sees("#status", f"Copied: {BAKERY}")
    assert ana.page.evaluate("navigator.clipboard.readText()") == BAKERY
    # A name that someone else has pointed at this machine gets nothing.
    assert ana.page.goto(f"http://rebound.test:{server.port}/").status == 403
