"""The page of `textcat serve`, driven by keyboard in headless Chromium."""

import json
import re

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
QUEUE = ["oficina e padaria, motor", "drogaria", "bolo"]


@pytest.fixture(scope="module")
def small_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.textcat"
    table = LabelTable(TITLES | {"47": "Varejo"}, {PHARMACY: "47"})
    pipeline = Pipeline("knn:k=2", decision="top:k=1", labels=table)
    pipeline.fit(list(PHRASES.values()), list(PHRASES)).save(path)
    return path


@pytest.fixture(scope="module")
def shared(serve_for_module, small_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("queue")
    coarser = {"label": "47", "title": "Varejo", "level": 1, "confidence": 0.95}
    asked = {"status": "review", "reason": "unsure", "fallback": coarser}
    records = (asked | {"id": n, "text": t, "confidence": n / 10} for n, t in enumerate(QUEUE, 1))
    (folder / "review.jsonl").write_text("\n".join(map(json.dumps, records)))
    files = "--review", folder / "review.jsonl", "--feedback", folder / "feedback.jsonl"
    return serve_for_module(small_model, *files), folder / "feedback.jsonl"


@pytest.fixture
def saved(shared, jsonl):
    """The texts and labels in the feedback file, which starts empty."""
    _, feedback = shared
    feedback.write_text("")
    return lambda: [(record["text"], record["labels"]) for record in jsonl(feedback)]


@pytest.fixture
def ana(visit, shared, saved):
    person = visit(shared[0])
    person.has_ticked(GARAGE)
    return person


def test_enter_pressed_twice_saves_only_the_document_that_was_seen(ana, saved):
    ana.pause()
    ana.rush("Enter", "Enter", "Shift+Digit1")
    assert (saved(), ana.text()) == ([(QUEUE[0], [GARAGE])], QUEUE[1])
    ana.pause()
    ana.page.keyboard.down("Enter")
    ana.pause()
    ana.page.keyboard.down("Enter")  # held
    assert (ana.text(), len(saved())) == (QUEUE[2], 2)


def test_enter_after_pasting_saves_nothing(ana, saved):
    ana.go("text")
    ana.paste("padaria")
    ana.has_ticked(BAKERY)
    ana.press("Enter")
    ana.rush("Enter")
    assert (saved(), ana.text()) == ([], "padaria")
    ana.press("Enter")
    assert saved() == [("padaria", [BAKERY])]


def test_a_corrected_text_pasted_again_shows_the_correction(ana, saved):
    ana.go("text")
    ana.paste("pão")
    ana.press("Enter", "0")
    ana.type("remedio")
    ana.press("Enter", "Enter")
    ana.paste("pão")
    ana.press("Enter")
    ana.sees("#document .top", "Confirmed")
    ana.has_ticked(PHARMACY)
    ana.sees("#choices [aria-selected=true]", TITLES[PHARMACY])
    ana.press("Enter")
    assert saved() == [("pão", [PHARMACY])] * 2


def test_ticks_outlast_skipping_and_reloading(ana, saved):
    ana.press("2", "ArrowRight")
    ana.has_ticked(PHARMACY)
    ana.press("ArrowLeft")
    ana.has_ticked(GARAGE, BAKERY)
    ana.page.reload()
    ana.has_ticked(GARAGE, BAKERY)
    assert saved() == []


def test_a_numeric_code_is_searched_and_toggles_nothing(ana):
    for code in "0111", "2.1", "1091102", "1091-1/02":
        ana.press("Escape")
        ana.type(code)
        expect(ana["#search"]).to_have_value(code)
        ana.has_ticked(GARAGE)
    ana.press("Enter")
    ana.has_ticked(GARAGE, BAKERY)


def test_numbers_tick_suggestions_and_with_shift_save_one(ana, saved):
    ana.type("1 2")
    ana.has_ticked(BAKERY)
    ana.click("#several")
    ana.press("1")
    ana.has_ticked(GARAGE)
    ana.press("Shift+Digit2")
    assert saved() == [(QUEUE[0], [BAKERY])]


def test_an_inflected_word_finds_its_label_without_the_table_in_the_page(ana):
    ana.type("padarias")
    expect(ana["#matches .title"]).to_have_text([TITLES[BAKERY]])
    assert not [url for url in ana.requested if "/v1/labels" in url]


@pytest.mark.parametrize(
    "keys",
    [["0", *"varejo", "Enter"], ["="], ["0", "Control+b", "Home", "Enter"]],
    ids=["search", "fallback", "tree"],
)
def test_a_parent_code_can_be_chosen(ana, saved, keys):
    ana.press(*keys, "Enter")
    assert saved() == [(QUEUE[0], ["47"])]


def test_explanations_leave_out_function_words(ana, shared):
    text = PHRASES[BAKERY]
    reply = shared[0].client().post("/v1/predict", json={"texts": [text], "explain": True})
    assert {"de", "e"} <= set(reply.json()["predictions"][0]["suggestions"][0]["words"])
    ana.go("text")
    ana.paste(text)
    ana.press("Enter")
    expect(ana["#text mark"]).to_have_text(["padaria", "pão", "bolo"])


def test_a_screen_reader_is_told_each_new_text_and_the_label_pointed_at(ana):
    ana.press("ArrowRight")
    ana.sees("[aria-live]", f"{QUEUE[1]} — Unsure")
    suggestions = ana.page.get_by_role("listbox", name="Suggested")
    expect(suggestions).to_be_focused()
    pointed = suggestions.get_by_role("option", name=TITLES[PHARMACY], selected=True)
    expect(suggestions).to_have_attribute("aria-activedescendant", pointed.get_attribute("id"))


def test_correct_restart_resume_and_train(visit, serve, textcat, tmp_path, jsonl):
    rows = [
        {"id": f"{label}#{n}", "text": f"{phrase} {n}", "labels": [label]}
        for label, phrase in PHRASES.items()
        for n in range(15)
    ]
    data = jsonl(tmp_path / "data.jsonl", rows)
    table = jsonl(tmp_path / "table.jsonl", ({"label": k, "title": v} for k, v in TITLES.items()))
    train = ["train", "--clf", "knn:k=1", "--decision", "top:k=1", "--labels", table]
    textcat(*train, data, "--accept", "0.9", "-o", "m.textcat")
    texts = {"a": "oficina, xaropes", "b": "quitanda", "c": f"bolo {MARKUP}"}
    new = jsonl(tmp_path / "new.jsonl", ({"id": k, "text": v} for k, v in texts.items()))
    review, feedback = tmp_path / "review.jsonl", tmp_path / "feedback.jsonl"
    textcat("predict", "m.textcat", new, "-o", review)
    # The queue's order is fixed here, so that it does not hang on how confidence is fitted.
    doubts = zip(jsonl(review), [0.1, 0.3, 0.2], strict=True)
    asked = {"status": "review", "reason": "unsure"}
    jsonl(review, [record | asked | {"confidence": c} for record, c in doubts])
    arguments = [tmp_path / "m.textcat", "--review", review, "--feedback", feedback]
    server = serve(*arguments)

    ana = visit(server)
    assert ana.text() == texts["a"]
    ana.sees("#confidence", "Confidence 10%")
    ana.sees("#choices li:first-child", TITLES[GARAGE])
    expect(ana["#text mark"].first).to_have_text("oficina")
    ana.has_ticked(GARAGE)
    ana.press("1", *"REMEDIO", "Enter")
    ana.has_ticked(PHARMACY)
    ana.press("Enter")
    ana.sees("#status", f"Saved: {PHARMACY}")
    assert jsonl(feedback) == [{"id": "a", "text": texts["a"], "labels": [PHARMACY]}]
    assert ana.text() == texts["c"]

    server.kill()
    ana.press("Enter")
    ana.sees("#problem", "Not saved")
    expect(ana["#status"]).to_be_empty()
    ana.page.goto(serve(*arguments, "--port", server.port).url)
    ana.sees("#count", "1 of 3 reviewed")
    assert ana.text() == texts["c"]
    ana.press("ArrowLeft")
    ana.sees("#document .top", "Confirmed")
    ana.has_ticked(PHARMACY)
    ana.press("ArrowRight", "ArrowRight")
    ana.sees("#remark", "no suggestion")
    ana.press(*"10911", "Enter", "Enter")
    assert ana.text() == texts["c"]
    ana.press("0")
    ana.sees("#save", "Save with no label")
    ana.press("Enter")
    ana.sees("#finished", "Nothing is left")
    ana.sees("#count", "3 of 3 reviewed")

    def labels_from(model):
        lines = textcat("predict", model, new).stdout.splitlines()
        return [json.loads(line)["labels"] for line in lines[:2]]

    assert labels_from("m.textcat") == [[GARAGE], []]
    textcat(*train, data, feedback, "-o", "better.textcat")
    textcat("learn", "m.textcat", feedback)
    assert labels_from("better.textcat") == labels_from("m.textcat") == [[PHARMACY], [BAKERY]]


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
    ana.press("Enter", "Enter")
    ana.sees("#status", f"Copied: {BAKERY}")
    assert ana.page.evaluate("navigator.clipboard.readText()") == BAKERY
    # A name that someone else has pointed at this machine gets nothing.
    assert ana.page.goto(f"http://rebound.test:{server.port}/").status == 403
