"""The Results screen in headless Chromium."""

import csv

from plugins.serve.tests.browsing import MARKUP, browser, expect, visit  # noqa: F401
from plugins.workbench.tests.coders import BAKERY, Coder, table
from plugins.workbench.tests.pages import GARAGE, small, small_files  # noqa: F401

# ruff: noqa: F811


def test_a_lead_draws_checks_and_reads_the_counts_by_group_and_batch(small, visit, tmp_path):
    coder = Coder(server := small(), "Bo")
    later = [("A", f"padaria {MARKUP}"), ("B", "oficina nova")]
    feb = coder.add("feb.csv", table(["cidade", "text"], later))["file"]["id"]
    ana = visit(server, "Ana")
    ana.go("results")
    ana.sees("#standing", "Uncorrected")
    ana.click("#draw")
    ana.sees("#standing", "Drawn rows that wait in the queue: 5.")
    while row := coder.next():
        coder.act("decide", row, labels=[BAKERY if "padaria" in row["text"] else GARAGE])
    ana.choose("#results-by", "cidade")
    ana.sees("#standing", "Exact")
    bakery = f"tr[data-label='{BAKERY}']"
    expect(ana[f"{bakery} td b"]).to_have_text(["60.0%", "100.0%", "50.0%", "0.0%"])
    ana.click(f"{bakery} button")
    ana.sees("tr.opened:visible", MARKUP)
    with ana.download("#download-counts-csv", tmp_path).open(encoding="utf-8-sig") as file:
        rows = {(row["group"], row["label"]): row["share"] for row in csv.DictReader(file)}
    assert float(rows["B", GARAGE]) == 0.5
    ana.choose("#results-by", "")
    ana.choose("#results-file", str(feb))
    ana["#results-since"].select_option(label="new.csv")
    ana.sees(f"{bakery} .move", "−16.7")
    ana.page.reload()
    ana.sees(f"{bakery} .move", "−16.7")
    assert "Decided by a person" in ana.download("#download-statement", tmp_path).read_text("utf-8")
    ana.go("history")
    ana.sees("#log", "Drew more checks in feb.csv: 2")
