"""The page, driven by keyboard in headless Chromium."""

import json
import re
import shutil

import pytest

from textcat_core import LabelTable, Pipeline

playwright = pytest.importorskip("playwright.sync_api", reason="needs the playwright package")
expect = playwright.expect

PATIENCE_MS = 120_000
MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
LOOPBACK_ONLY = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
TITLES = {
    "1091-1/02": "Fabricação de pães",
    "4520-0/01": "Manutenção de veículos",
    "4771-7/01": "Comércio de remédios",
    "<b>": f"Marcação {MARKUP}",
}
BAKERY, GARAGE, PHARMACY, ODD = TITLES
PHRASES = {
    BAKERY: "padaria pão bolo",
    GARAGE: "oficina motor freio",
    PHARMACY: "farmácia drogaria receita",
    ODD: "script window",
}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=[LOOPBACK_ONLY])
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults


@pytest.fixture(scope="module")
def small_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "small.textcat"
    pipeline = Pipeline("knn:k=2", decision="top:k=1", labels=LabelTable(TITLES))
    pipeline.fit(list(PHRASES.values()), list(PHRASES)).save(path)
    return path


def press(page, *keys):
    """Each key once the page is ready for it, as a person would."""
    for key in keys:
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
        page.keyboard.press(key)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def expect_ticked(page, *labels):
    expect(page.locator("#ticked .chip")).to_have_text(list(labels))


def test_correct_restart_resume_and_train(page, serve, textcat, tmp_path, jsonl):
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
    jsonl(review, [record | {"status": "review", "confidence": c} for record, c in doubts])
    arguments = [tmp_path / "m.textcat", "--review", review, "--feedback", feedback]
    server = serve(*arguments)

    page.goto(server.url)
    expect(page.locator("#text")).to_have_text(texts["a"])
    expect(page.locator("#confidence")).to_have_text("Confidence 10%")
    expect(page.locator("#choices li").first).to_contain_text(TITLES[GARAGE])
    expect(page.locator("#text mark").first).to_have_text("oficina")
    expect_ticked(page, GARAGE)
    press(page, "1", *"REMEDIO", "Enter")
    expect_ticked(page, PHARMACY)
    press(page, "Enter")
    expect(page.locator("#status")).to_have_text(f"Saved: {PHARMACY}")
    assert jsonl(feedback) == [{"id": "a", "text": texts["a"], "labels": [PHARMACY]}]
    expect(page.locator("#text")).to_have_text(texts["c"])

    server.kill()
    press(page, "Enter")
    expect(page.locator("#problem")).to_contain_text("Not saved")
    expect(page.locator("#status")).to_be_empty()
    page.goto(serve(*arguments, "--port", server.port).url)
    expect(page.locator("#count")).to_have_text("1 of 3 reviewed")
    expect(page.locator("#text")).to_have_text(texts["c"])
    press(page, "ArrowLeft")
    expect(page.locator("#confirmed")).to_be_visible()
    expect_ticked(page, PHARMACY)
    press(page, "ArrowRight", "ArrowRight")
    expect(page.locator("#remark")).to_contain_text("no suggestion")
    press(page, "/", *"10911", "Enter", "Enter")
    expect(page.locator("#text")).to_have_text(texts["c"])
    press(page, "0")
    expect(page.locator("#save")).to_contain_text("Save with no label")
    press(page, "Enter")
    expect(page.locator("#finished")).to_be_visible()
    expect(page.locator("#count")).to_have_text("3 of 3 reviewed")
    assert page.evaluate("window.ran") is None

    def labels_from(model):
        lines = textcat("predict", model, new).stdout.splitlines()
        return [json.loads(line)["labels"] for line in lines[:2]]

    assert labels_from("m.textcat") == [[GARAGE], []]
    textcat(*train, data, feedback, "-o", "better.textcat")
    textcat("learn", "m.textcat", feedback)
    assert labels_from("better.textcat") == labels_from("m.textcat") == [[PHARMACY], [BAKERY]]


def test_a_pasted_text_behind_a_token(page, serve, small_model, tmp_path, jsonl):
    feedback, requested = tmp_path / "feedback.jsonl", []
    server = serve(small_model, "--feedback", feedback, "--token", "s3cret")
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.url)
    for token in "wröng", "s3cret":
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#sign-in-remark")).to_contain_text("not right")
    expect(page.locator("#input")).to_be_focused()

    page.keyboard.insert_text(MARKUP)
    press(page, "Enter")
    expect(page.locator("#text")).to_have_text(MARKUP)
    expect(page.locator("#choices .title").first).to_have_text(TITLES[ODD])
    press(page, *"marcacao")
    expect(page.locator("#matches .title")).to_have_text([TITLES[ODD]])
    assert page.locator("#work :is(script, img)").count() == 0
    press(page, "Escape", *"de", "ArrowDown", "Enter")
    expect_ticked(page, ODD, GARAGE)
    press(page, *["ArrowUp"] * 3, "Space")
    expect_ticked(page, GARAGE)
    press(page, "Enter")
    expect(page.locator("#input")).to_be_focused()
    [record] = jsonl(feedback)
    assert (record["text"], record["labels"]) == (MARKUP, [GARAGE])
    assert re.fullmatch("text-[0-9a-f]{16}", record["id"])
    assert page.evaluate("window.ran") is None
    assert all(url.startswith(f"{server.url}/") for url in requested)


def test_without_feedback_the_labels_are_copied(page, serve, small_model):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    server = serve(small_model)
    page.goto(server.url)
    expect(page.locator("#input")).to_be_focused()
    page.evaluate("navigator.clipboard.writeText('padaria')")
    press(page, "ControlOrMeta+v")
    expect_ticked(page, BAKERY)
    press(page, "Enter")
    expect(page.locator("#status")).to_have_text(f"Copied: {BAKERY}")
    assert page.evaluate("navigator.clipboard.readText()") == BAKERY
    # A name that someone else has pointed at this machine gets nothing.
    assert page.goto(f"http://rebound.test:{server.port}/").status == 403
