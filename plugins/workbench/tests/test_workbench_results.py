"""A project's counts hold the truth whatever people choose to code, and closed ones stay."""

import json
import random
import re
from collections import Counter
from importlib import resources

import pytest
from click.testing import CliRunner

from plugins.workbench.tests.coders import table
from plugins.workbench.tests.projects import CODES
from textcat_count.command import count as count_command
from textcat_workbench import decisions, examples, scoring
from textcat_workbench.results.cautions import NOTES
from textcat_workbench.results.commands import statement

ROWS = 600


def truth_of(n):
    """The model takes every 40 for a 30."""
    return "40" if n % 10 < 2 else "30" if n % 10 < 4 else "10" if n % 10 < 8 else "20"


def predict(_, texts, values):
    """It accepts all but the 20s, and is least sure of its mistakes."""

    def record(text):
        truth = truth_of(int(text.split()[-1]))
        label, confidence = ("30", 0.8) if truth == "40" else (truth, 0.9)
        reason = "unfamiliar" if "odd" in text else "unsure" if truth == "20" else None
        status = {"status": "review", "reason": reason} if reason else {"status": "accept"}
        suggestions = [{"label": label, "score": 0.9}]
        return {"labels": [label], "confidence": confidence, "suggestions": suggestions} | status

    return list(map(record, texts))


@pytest.fixture
def lead(project_with, monkeypatch):
    monkeypatch.setattr(scoring, "_predict", predict)
    monkeypatch.setattr(examples, "_decisions", lambda *_: [])  # so that retraining takes no time
    lead = project_with()
    lead.add_codes()
    add(lead, "jan", range(ROWS))
    return lead


def add(lead, name, numbers, word="text"):
    rows = [(f"{word} {n}", f"{2020 + n % 3}-01-31", "2,5" if n % 10 > 7 else "1") for n in numbers]
    content = table(["text", "date", "weight"], rows)
    return lead.add(f"{name}.csv", content, text_columns=["text"])["file"]["id"]


def code(lead, most=10**6, passing=0):
    """Codes the queue in its order, but for the row `passing`. Gives how many rows that was."""
    first, done = "SELECT id FROM rows WHERE place IS NOT NULL AND id != ? ORDER BY place", 0
    with lead.project.store.writing() as db:
        while done < most and (found := db.execute(f"{first} LIMIT 1", [passing]).fetchone()):
            decide(db, found[0], "text")
            done += 1
    return done


def choose(lead, numbers):
    """As from Rows, in the first batch."""
    with lead.project.store.writing() as db:
        for n in numbers:
            decide(db, n + 1, "alone")


def decide(db, id_, scope):
    row = decisions.row_of(db, id_)
    [text] = db.execute("SELECT text FROM texts WHERE id = ?", [row["text"]]).fetchone()
    decisions.decide(db, row, [truth_of(int(text.split()[-1]))], scope, "Bo")


def by_label(part):
    return {c["label"]: (c["low"], c["share"], c["high"]) for c in part["counts"]}


def counts(lead, **query):
    return by_label(lead.get("/counts", **query)["overall"])


def holds(found, numbers=range(ROWS)):
    true = Counter(map(truth_of, numbers))
    ends = ((*found.get(k, (0, 0, 1)), n / len(numbers)) for k, n in true.items())
    return all(low - 1e-9 <= share <= high + 1e-9 for low, _, high, share in ends)


def drawn(lead):
    query = "SELECT row FROM sample_rows WHERE drawn IS NOT NULL ORDER BY drawn"
    with lead.project.store.reading() as db:
        return [row for [row] in db.execute(query)]


def download(lead, path, **query):
    return lead.client.get(f"/v1/project/{path}", params=query).raise_for_status().text


def test_counts_are_uncorrected_until_the_queue_is_done_and_exact_once_all_is_coded(lead):
    found = lead.get("/counts")
    assert by_label(found["overall"])["30"] == (None, pytest.approx(0.4), None)
    assert found["notes"] == {"waiting": 24}
    code(lead)
    found = counts(lead)
    assert holds(found)
    assert found["40"][0] < found["40"][2]
    assert lead.do("counts/draw", rows=10_000)["drawn"] == code(lead) == 480 - 24
    assert counts(lead)["40"] == pytest.approx((0.2, 0.2, 0.2))
    assert "no row left" in lead.do("counts/draw", 409, rows=1)["error"]


def test_chosen_rows_do_not_stand_in_for_the_sample(lead):
    lead.do("counts/draw", rows=200)
    code(lead, 200)
    before = lead.get("/counts")["overall"]
    spared = set(drawn(lead))
    choose(lead, [n for n in range(ROWS) if truth_of(n) == "40" and n + 1 not in spared][:40])
    after = lead.get("/counts")["overall"]
    assert after["sampled"] == before["sampled"]
    assert by_label(after)["40"][1] == pytest.approx(by_label(before)["40"][1])


def test_no_figure_is_below_what_people_have_coded(lead):
    code(lead)
    choose(lead, [n for n in range(ROWS) if truth_of(n) == "40"])
    low, share, _ = counts(lead)["40"]
    assert low == pytest.approx(0.2)
    assert share >= low


def test_rows_that_were_coded_before_the_first_draw_are_exact(lead):
    choose(lead, [n for n in range(ROWS) if truth_of(n) == "20"][:60])
    lead.do("counts/draw", rows=30)
    code(lead, 30)
    assert lead.get("/counts")["overall"]["known"] >= 60


def test_a_large_sample_outlasts_retraining_and_takes_further_draws(lead):
    lead.do("counts/draw", rows=300)
    code(lead, 200)
    before = lead.get("/counts")
    lead.retrain()
    assert lead.get("/files")["files"][-1]["checks"]["model"] == lead.models()[0]["id"] > 1
    assert lead.get("/counts") == before
    more = lead.do("counts/draw", rows=50)["drawn"]
    code(lead, before["notes"]["waiting"] + more)
    after = lead.get("/counts")
    assert after["overall"]["sampled"] + after["overall"]["known"] > 360
    assert after["margin"] < before["margin"]
    assert holds(counts(lead))


def test_drawn_rows_that_were_picked_out_of_turn_do_not_tilt_the_sample(lead):
    lead.do("counts/draw", rows=300)
    code(lead, 100)
    before = lead.get("/counts")["overall"]["sampled"]
    choose(lead, [row - 1 for row in drawn(lead)[110:300] if truth_of(row - 1) == "40"])
    assert lead.get("/counts")["overall"]["sampled"] <= before + 2  # those that were next


def test_a_skipped_row_is_told_and_allowed_for(lead):
    lead.do("counts/draw", rows=100)
    [hard, *_] = (row for row in drawn(lead)[10:] if truth_of(row - 1) == "40")
    code(lead, passing=hard)
    found = lead.get("/counts")
    assert found["notes"] == {"waiting": 1, "skipped": 1}
    code(lead)
    assert counts(lead)["20"][2] < by_label(found["overall"])["20"][2] - 0.005


def test_the_needed_checks_give_the_margin(lead):
    code(lead)
    needed = {each["margin"]: each["rows"] for each in lead.get("/counts")["needed"]}
    assert 0 < needed[0.05] < needed[0.02] < 480
    lead.do("counts/draw", rows=needed[0.05])
    assert lead.get("/counts")["needed"][0] == {"margin": 0.05, "rows": 0}
    code(lead)
    assert 0.03 < lead.get("/counts")["margin"] < 0.06
    assert lead.history()[0].items() >= {"what": "draw", "who": "Ana"}.items()


def test_a_handful_of_checks_on_many_repeats_does_not_widen_the_counts(lead):
    repeated = [n for n in range(ROWS) if n % 10 == 4][:3]
    with lead.project.store.writing() as db:
        for n in repeated:
            decide(db, n + 1, "text")
    new = range(ROWS, ROWS + 100)
    feb = add(lead, "feb", [*repeated * 300, *new])
    code(lead)
    found = lead.get("/counts", file=feb)
    low, _, high = by_label(found["overall"])["10"]
    assert 0 < 900 - found["notes"]["reused"] < 20
    assert high - 0.05 < low <= 0.94 <= high


def test_a_few_ruled_or_reused_rows_leave_the_intervals_in_place(lead, monkeypatch):
    code(lead)

    def ruling(*asked):
        wrong = {"labels": ["10"], "status": "accept", "basis": "rule", "confidence": 1}
        return [r | wrong if r["labels"] == ["20"] else r for r in predict(*asked)]

    monkeypatch.setattr(scoring, "_predict", ruling)
    numbers = [8, *range(1000, 1030)]
    feb = add(lead, "feb", numbers)
    lead.do("counts/draw", file=feb, rows=4)
    found = lead.get("/counts", file=feb)
    assert found["notes"]["reused"] == 1
    mar = add(lead, "mar", numbers := range(2000, 2020))
    code(lead)
    assert lead.get("/counts", file=mar)["notes"] == {"loose": 4}
    assert counts(lead, file=mar)["10"] == pytest.approx((0.4, 0.6, 0.6))
    apr = add(lead, "apr", numbers := range(3000, 3400))
    code(lead)
    assert "loose" not in lead.get("/counts", file=apr)["notes"]
    assert holds(counts(lead, file=apr), numbers)


def test_counts_stay_right_after_failed_checks(lead):
    with lead.project.store.writing() as db:
        db.execute("UPDATE samples SET target = 0.999")
    code(lead, 250)
    assert lead.get()["checks"]["missed"]
    lead.do("counts/draw", rows=40)
    code(lead, 40)
    assert holds(counts(lead))
    code(lead)
    assert counts(lead)["40"] == pytest.approx((0.2, 0.2, 0.2))


def test_groups_and_weights(lead):
    lead.do("counts/draw", rows=300)
    code(lead)
    offered = lead.get("/counts/choices")
    assert (offered["periods"], offered["numbers"]) == (["date:year", "date:month"], ["weight"])
    groups = lead.get("/counts", by="date:year")["groups"]
    assert [(each["group"], each["rows"]) for each in groups][1] == ("2021", 200)
    assert holds(by_label(groups[1]), range(1, ROWS, 3))
    assert counts(lead, weight_column="weight")["20"][1] == pytest.approx(5 / 13, abs=0.005)
    for query, cause in [
        ({"by": "day"}, "jan.csv has no column 'day'"),
        ({"by": "text:year"}, "line 2: this is no date"),
        ({"weight_column": "date"}, "line 2: the weight is"),
    ]:
        assert cause in lead.client.get("/v1/project/counts", params=query).json()["error"]


def test_a_closed_batch_keeps_its_counts_and_statement_and_compares_what_it_can(lead):
    feb = add(lead, "feb", random.Random(0).sample(range(1000, 2000), 100))
    jan = feb - 1
    code(lead)
    lead.do(f"files/{feb}/close")
    kept = download(lead, "counts", file=feb), download(lead, f"files/{feb}/statement")
    before = counts(lead, file=jan)
    merge = lead.do("codes/merge", labels=["40"], into="30")["change"]
    assert counts(lead, file=jan)["30"][1] == pytest.approx(before["30"][1] + before["40"][1], 0.05)
    change = lead.get("/counts", file=feb, since=jan)
    assert {each["label"] for each in change["changes"]} == {"10", "20"}
    assert change["notes"]["incomparable"] == 2
    assert counts(lead).keys() == {"10", "20", "30"}
    assert [g["group"] for g in lead.get("/counts", by="batch")["groups"]] == ["jan.csv", "feb.csv"]
    lead.do(f"codes/changes/{merge}/undo")
    assert len(lead.get("/counts", file=feb, since=jan)["changes"]) == 4
    lead.do("codes/split", label="10", into=[{"label": k, "title": k} for k in ("11", "12")])
    assert {"11", "12"}.isdisjoint(counts(lead))
    assert lead.get("/counts")["notes"]["uncountable"] == 2
    assert (download(lead, "counts", file=feb), download(lead, f"files/{feb}/statement")) == kept
    assert "closed" in lead.do("counts/draw", 409, file=feb, rows=5)["error"]


def test_the_statement_tells_of_drift_and_moved_codes_without_texts_or_names(lead):
    feb = add(lead, "feb", range(1008, 2000, 10), "odd")
    code(lead)
    with lead.project.store.writing() as db:
        noted = "UPDATE samples SET (texts, unfamiliar, usually_unfamiliar) = (100, ?, 0.03)"
        db.execute(noted, [7])
        db.execute(f"{noted} WHERE file = ?", [20, feb])
    calm, drifted = (download(lead, f"files/{file}/statement") for file in (feb - 1, feb))
    assert "No drift was found" in calm
    assert "have drifted" not in calm
    assert "have drifted: 20.0%" in drifted
    assert f"20 {CODES['20']}" in drifted
    assert not any(word in drifted for word in ("odd 1", "Bo<", "Ana"))
    assert [each["name"] for each in lead.get("/counts/choices")["drifted"]] == ["feb.csv"]


def test_the_statement_is_in_the_language_of_the_page_or_the_flag(lead, tmp_path):
    lead.do("files/2/close")
    english = download(lead, "files/2/statement")
    lead.client.headers["Accept-Language"] = "pt-BR"
    portuguese = download(lead, "files/2/statement")
    flags = [str(lead.project.folder), "--lang", "cs", "-o", str(tmp_path / "cs.html")]
    assert CliRunner().invoke(statement, flags).exit_code == 0
    czech = (tmp_path / "cs.html").read_text("utf-8")
    assert ("600 rows" in english, "were never answered" in english) == (True, True)
    assert ('lang="pt"' in portuguese, "Linhas: 600," in portuguese) == (True, True)
    assert "ficaram sem resposta" in portuguese
    assert re.search(r"Okódováno modelem.*\n.*>\d+,\d\xa0%<", czech)


def test_every_phrase_of_the_statement_is_translated_with_its_blanks():
    folder = resources.files("textcat_workbench.results") / "templates"
    used = set(re.findall(r'say\("(.*?)"', (folder / "statement.html").read_text("utf-8")))
    of_one_batch = NOTES.keys() - {"uncountable", "retired", "incomparable"}
    used |= {NOTES[key].replace("{n:,}", "{n}") for key in of_one_batch}
    phrases = json.loads((folder / "statement.json").read_bytes())
    assert phrases.keys() == used
    for english, own in phrases.items():
        blanks = [sorted(re.findall(r"\{\w+\}", text)) for text in (english, own["pt"], own["cs"])]
        assert blanks[0] == blanks[1] == blanks[2], english


def test_a_models_sample_notes_how_many_texts_are_unfamiliar(trained):
    trained.add_rows("odd", *(f"zzqx wvkj{n} hhhy" for n in range(30)))
    [drifted] = trained.get("/counts/choices")["drifted"]
    assert (drifted["name"], drifted["texts"], drifted["unfamiliar"]) == ("odd.csv", 30, 30)


def test_the_commands_work_on_a_read_only_project(lead, tmp_path, monkeypatch):
    from textcat_workbench.results.commands import count_folder

    monkeypatch.setattr("textcat_count.command.count_project", count_folder)
    add(lead, "feb", range(1000, 1050))
    code(lead)
    folder, run = lead.project.folder, CliRunner().invoke
    folder.chmod(0o500)
    printed = run(count_command, [str(folder), "--batch", "feb", "--since", "jan", "--json"])
    page = run(statement, [str(folder), "--batch", "jan", "-o", str(tmp_path / "jan.html")])
    unnamed = run(statement, [str(folder), "-o", str(tmp_path / "all.html")])
    folder.chmod(0o700)
    found = json.loads(printed.stdout)
    assert by_label(found) == counts(lead, file=3)
    assert {each["since"] for each in found["changes"]} == {"jan.csv"}
    assert page.exit_code == 0
    assert "Coded by the model" in (tmp_path / "jan.html").read_text("utf-8")
    assert "one of: jan.csv, feb.csv" in str(unnamed.exception)
