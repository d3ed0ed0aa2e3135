"""From texts with no codes to review, in headless Chromium."""

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import Coder, table
from plugins.workbench.tests.test_workbench_themes import ANSWERS

# ruff: noqa: F811


def test_a_project_with_no_codes_opens_on_the_proposal(review, visit, tmp_path):
    (batch := tmp_path / "answers.csv").write_text(table(["n", "text"], enumerate(ANSWERS)))
    no_encoder = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    server = review(tmp_path / "project", "--clf", "title-match", "--add", batch, **no_encoder)
    ana, routes = visit(server, "Ana"), Coder(server, "Ana")
    if routes.get("/themes/method")["encoder"]:  # else there is nothing to ask
        ana.sees("#find", "Download 90 MB")
        assert routes.get("/themes")["step"] is None
        ana.click("#find")
        ana.sees("#themes-problem", "is not on this machine")
        ana.click("#by-words")
    ana.sees("#themes-heading", "proposed themes")

    ana.click("#theme-list li button:has-text('coffee') >> nth=0")
    ana.sees("#theme-examples", "coffee")
    ana.click("#theme-rename")
    ana.answer(MARKUP)
    ana.sees("#theme-heading", MARKUP)
    ana.click("input[aria-label='Keep Nothing']")
    ana.sees("#themes-undo", "Undo the drop")
    ana.click("#themes-adopt")
    ana.sees("#adopting", "language becomes English")
    ana.click("#answer-adopt")
    expect(ana["#text"]).to_be_visible()
    titles = routes.client.get("/v1/project/codes/export", params={"format": "csv"}).text
    assert [title in titles for title in (MARKUP, "Don't know", "Nothing")] == [True, True, False]
