"""A team's year in small, in headless Chromium, with every export checked."""

import csv

from plugins.serve.tests.browsing import browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import Coder, table
from plugins.workbench.tests.pages import code, give

# ruff: noqa: F811

OLD = {"10": "padaria", "20": "oficina", "21": "borracharia", "30": "bar", "40": "locadora"}
NEW = {"11": "pães", "12": "bolos", "20": "oficina e borracharia", "30": "bar", "50": "outros"}
MAP = "old,new\n10,11\n10,12\n21,20\n"

JANUARY = [
    ("Sol", "pães caseiros"),
    ("Lua", "pães caseiros"),
    ("Bar do Zé", "comércio"),
    ("Pneus Sá", "comércio"),
    ("Vídeo Mania", "aluguel de filmes"),
    ("Sem nome", ""),
]
FEBRUARY = [
    ("Mel", "bolos de festa", "10"),
    ("Roda", "conserto de pneus", "21"),
    ("Fita", "aluguel de fitas", "40"),
    ("Gole", "boteco", "check this"),
    ("Mar", "pães caseiros", ""),
]
MARCH = [("Rio", "Conserto de pneus"), ("Céu", "pães caseiros"), ("Peças Ito", "comércio")]


def test_a_year(review, visit, tmp_path):
    server = review(tmp_path / "project", "--clf", "title-match", "--lang", "pt")
    lia, routes = visit(server, "Lia"), Coder(server, "Lia")

    def add(name, rows):
        lia.go("overview")
        give(
            lia,
            "#add-batch",
            tmp_path / name,
            table(["firma", "text", "code"][: len(rows[0])], rows),
        )
        if len(rows[0]) > 2:
            lia.choose("#column-2", "label")
            lia.sees("#unknown", "check this")
        lia.click("#confirm")
        lia.sees("#status", f"Added {name}")
        routes.wait()

    def confirm(button):
        lia.go("overview")
        lia.click(button)
        lia.click("#answer-yes")
        expect(lia["dialog"]).to_have_count(0)
        lia.wait()

    def work(truth):
        """Ana codes as many rows as `truth` has, which gives each firm's or text's code."""
        ana.go("overview")
        ana.go("review")
        for _ in truth:
            text, firm = ana.text(), ana["#cells dd"].first.text_content()
            if firm in truth and ana["#others"].count() and not truth.keys() & {text}:
                ana.press("-")
            code(ana, truth.get(firm) or truth[text])

    def exported(file):
        lia.go("overview")
        return lia.download(f"#download-{file}-csv", tmp_path).read_bytes()

    def answers(file):
        rows = csv.DictReader(exported(file).decode("utf-8-sig").splitlines())
        keys = "final_labels", "source", "decided_by"
        return [" ".join(filter(None, map(row.get, keys))) for row in rows]

    give(lia, "#add-labels", tmp_path / "2026.csv", table(["label", "title"], OLD.items()))
    lia.click("#confirm")
    lia.go("people")
    lia["#invitee"].fill("Ana")
    lia.press("Enter")
    ana = visit(server, link=lia["#link"].input_value())
    lia.click("#done")

    add("january.csv", JANUARY)
    work({"pães caseiros": "10", "Bar do Zé": "30", "Pneus Sá": "21", "aluguel de filmes": "40"})
    confirm("#leave-empty-2")
    confirm("#close-2")
    by_ana = [f"{label} person Ana" for label in ("30", "21", "40")]
    assert answers(2) == ["10 person Ana", "10 same-text", *by_ana, "person Lia"]
    january = exported(2)

    shifted = [
        (*row[:2], above[2]) for row, above in zip(FEBRUARY, FEBRUARY[-1:] + FEBRUARY, strict=False)
    ]
    add("february.csv", shifted)
    assert answers(3) == ["open", "10 file", "21 file", "40 file", "open"]
    routes.retrain()
    confirm("#remove-3")
    add("february.csv", FEBRUARY)
    work({"boteco": "30"})
    assert answers(4) == ["10 file", "21 file", "40 file", "30 person Ana", "10 same-text"]

    lia.go("codes")
    give(lia, "#add-labels", tmp_path / "2027.csv", table(["label", "title"], NEW.items()))
    give(lia, "#add-map", tmp_path / "map.csv", MAP)
    lia.sees("#edition-effect", "3 go back to the queue")
    expect(lia["#move-21"]).to_have_value("20")
    lia.click("#confirm")
    lia.sees("#status", "Added 2027.csv")
    server.kill()
    routes = Coder(review(tmp_path / "project", "--port", server.port), "Lia")
    routes.wait()
    assert answers(4) == ["open", "20 file", "open", "30 person Ana", "open"]
    work({"bolos de festa": "12", "aluguel de fitas": "50", "pães caseiros": "11"})
    assert answers(4) == [
        "12 person Ana",
        "20 file",
        "50 person Ana",
        "30 person Ana",
        "11 person Ana",
    ]

    add("march.csv", MARCH)
    assert answers(6) == ["20 same-text", "11 same-text", "open"]
    work({"Peças Ito": "20"})
    assert answers(6) == ["20 same-text", "11 same-text", "20 person Ana"]
    assert exported(2) == january
    lia.go("history")
    for what, name in ("close", "january"), ("remove-file", "february"), ("codes-edition", "2027"):
        expect(lia[f"[data-what={what}]"].first).to_contain_text(f"{name}.csv")
