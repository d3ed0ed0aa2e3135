"""Coding a long text of a wide row on a small laptop."""

from plugins.serve.tests.browsing import browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import Coder, table

# ruff: noqa: F811

LINES = "text => text.clientHeight / parseFloat(getComputedStyle(text).lineHeight)"


def test_the_text_has_room_the_keys_are_shown_and_the_main_code_leads(review, visit, tmp_path):
    columns = [f"coluna {n}" for n in range(40)]
    (codes := tmp_path / "codes.csv").write_text("label,title\n10,padaria\n20,oficina\n")
    row = ["padaria e oficina da esquina, " * 200, *columns]
    (rows := tmp_path / "rows.csv").write_text(table(["text", *columns], [row]))
    flags = "--clf", "title-match", "--labels", codes, "--add", rows, "--text-column", "text"
    ana = visit(server := review(tmp_path / "project", *flags), "Ana", "pt-BR")
    ana.go("review")
    for width, height in (1024, 640), (1093, 614):
        ana.page.set_viewport_size({"width": width, "height": height})
        assert ana["#text"].evaluate(LINES) >= 10
        for hint in "#keys > :first-child", "#keys > :last-child", "#save kbd", "#undo kbd":
            expect(ana[hint]).to_be_in_viewport(ratio=1)
    first, second = ana["#choices .code"].all_text_contents()
    ana.press("0", "1", "2", "Shift+ArrowUp", "Enter")
    ana.sees("#status", second)
    assert [row["final_labels"] for row in Coder(server, "Ana").export()] == [f"{second};{first}"]
