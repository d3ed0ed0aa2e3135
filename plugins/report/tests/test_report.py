import csv
import dataclasses
import hashlib
import io
import json
import re
import shlex
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_core import Corpus, LabelTable, Pipeline, cross_validate, read_corpus, registry
from textcat_report import findings, quotes
from textcat_report.charts import Scale
from textcat_report.writer import HtmlWriter

MARKUP = "<script>alert(1)</script>$x$\"'&"
LABELS = ["bread", "cars", MARKUP]
LONG = "loaf " * 200 + "THE END"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.open, self.texts = [], [], [], []
        self.feed(source)
        self.text = " ".join(text for tag, text in self.texts if tag not in ("style", "script"))
        self.sections = [value for name, value in self.attributes if name == "id"]
        assert not self.open
        assert not {"link", "img", "iframe"}.intersection(self.tags)
        assert self.tags.count("script") == 1
        self.blocks = [text for tag, text in self.texts if tag == "pre"]
        assert all(v.startswith("#") for name, v in self.attributes if name in ("href", "src"))
        assert not re.search(r"url\(|@import|\b(nan|inf)\b", source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self.open += [] if tag in ("meta", "br", "input") else [tag]

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        self.texts.append((self.open[-1] if self.open else "", text))


def render(result):
    HtmlWriter().write(result, file := io.BytesIO())
    return Page(file.getvalue().decode())


def saved_page():
    return Page(Path("r.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def corpus():
    rng = np.random.default_rng(0)
    rows = [rng.choice(3, rng.integers(1, 3), replace=False) for _ in range(90)]
    words = [[f"w{n}x{rng.integers(5)}" for n in [*row, *row, *rng.choice(3, 2)]] for row in rows]
    return Corpus(
        texts=[" ".join([*row, MARKUP]) for row in words],
        labels=[[LABELS[n] for n in row] for row in rows],
        ids=[f"{n}{MARKUP}" for n in range(90)],
        name=MARKUP,
    )


@pytest.fixture(scope="module")
def result(corpus):
    table = LabelTable(
        dict.fromkeys([*LABELS, "all"], f"title {MARKUP}"), dict.fromkeys(LABELS[:2], "all")
    )
    pipeline = Pipeline(["knn", "mlknn"], labels=table, accept=0.6, accept_on="top")
    return cross_validate(corpus, pipeline, folds=2, metrics="all")[0]


@pytest.fixture(scope="module")
def confused():
    train = Corpus(texts=["loaf", "wheel"], labels=["bread", "cars"])
    test = Corpus(
        texts=[LONG, "loaf", "xyzzy", "loaf loaf"],
        labels=[["cars"], ["bread", "cars"], ["cars"], []],
        ids=["long", "both", "unknown", "none"],
    )
    return cross_validate(train, Pipeline("knn:k=1", decision="top:k=1"), test=test)[0]


@pytest.fixture
def data(corpus, tmp_path):
    rows = zip(corpus.texts, corpus.labels, strict=True)
    lines = (json.dumps({"text": text, "labels": labels}) + "\n" for text, labels in rows)
    (tmp_path / "data.jsonl").write_text("".join(lines))
    return "data.jsonl"


def test_an_evaluation_has_every_section_and_keeps_markup_as_text(result):
    page = render(result)
    assert page.sections == [
        *("metrics", "levels", "acceptance", "thresholds", "labels", "confusions", "worst"),
        *("members", "label-counts", "data", "config"),
    ]
    assert f"title {MARKUP}" in page.text
    assert f"{result.mean('coverage'):.4f}" in page.text
    assert page.tags.count("u") == 19 * 2  # a tick for each metric and fold


def test_a_browser_sorts_and_searches_the_labels_and_runs_nothing_else(result, tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with (path := tmp_path / "page.html").open("wb") as file:
        HtmlWriter().write(result, file)
        file.write(b"<script>document.title = 'ran'</script>")
    rows = result.by_label()
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(path.as_uri())
        assert page.title() != "ran"
        shown = page.locator("#labels tbody tr:visible")
        for reverse in False, True:
            page.click("#labels th:has-text('F1') button")
            expected = [f"{f1:.1%}" for f1 in sorted((r["f1"] for r in rows), reverse=reverse)]
            assert shown.locator("td:nth-child(9)").all_inner_texts() == expected
        page.fill("#labels input", "BRÉAD")
        assert shown.count() == 1
        shown.locator("summary").first.click()
        bread = next(row for row in rows if row["label"] == "bread")
        tags = shown.locator(".tag:visible").all_inner_texts()
        assert tags == [k for k in ("missed", "spurious") for _ in range(min(4, bread[k]))]


def test_on_a_phone_errors_open_to_their_whole_texts(confused, tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with (path := tmp_path / "page.html").open("wb") as file:
        HtmlWriter().write(confused, file)
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto(path.as_uri())
        for section in "#labels", "#confusions":
            page.locator(f"{section} summary", has_text="cars").first.click()
            quote = page.locator(f"{section} details.quote:visible").first
            assert 320 < quote.bounding_box()["width"] < 390 - quote.bounding_box()["x"]
            assert "THE END" not in quote.inner_text()
            quote.get_by_text("read on").click()
            assert quote.inner_text().split() == LONG.split()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for words, said in ("tram", "Nothing listed here matches “tram”."), ("cars", ""):
            page.fill("#labels input", words)
            assert page.text_content("#labels [role=status]") == said


def test_a_quoted_error_names_the_other_label(confused):
    text = " ".join(render(confused).text.split())
    labels, pairs = re.search("Labels The tested(.*)Confusions(.*)Worst documents", text).groups()
    assert "missed at 0.00 in long; given instead: bread 1.00" in labels
    assert "spurious at 1.00 in long; given instead of cars 0.00" in labels
    assert "missed at 0.00 in both; given only bread 1.00" in labels
    assert "missed at 0.00 in unknown; no label was given" in labels
    assert "spurious at 1.00 in none; no label is true" in labels
    assert "cars → bread missed at 0.00 in long; given instead: bread 1.00 loaf" in pairs
    assert "1 of 3" in pairs


@given(st.text(" ab", max_size=900), st.integers(1, 20_000))
def test_a_folded_quote_loses_nothing_unsaid(text, among):
    start, rest, left_out = quotes.fold(text, 160, among)
    assert start + rest == text[: len(text) - left_out]
    assert len(start) <= 200
    assert not left_out or (among > 3000 and len(start + rest) >= 500)


def test_a_tie_for_first_place_names_its_methods(textcat, data):
    methods = "--clf", "knn:k=500", "--clf", "knn:k=600"
    run = textcat("compare", data, *methods, "--folds", 2, "--report", "r.html")
    assert "2 methods tie for first place: knn:k=500 (1); knn:k=600 (2)." in run.stdout
    text = " ".join(saved_page().text.split())
    assert "a tie of 2 methods method 1 knn:k=500 , method 2 knn:k=600" in text
    assert text.count("1st, tied") == 2


def test_a_label_leads_to_its_own_errors(result):
    outcome = result.outcome
    truth, sets = outcome.truth.toarray() > 0, outcome.prediction.sets.toarray() > 0
    found = quotes.mistakes(result, LABELS)
    for label in LABELS:
        column = outcome.labels.index(label)
        scores = outcome.prediction.scores[:, column]
        missed, spurious = (scores[m[:, column]] for m in (truth & ~sets, sets & ~truth))
        assert [dict(d.missed)[label] for d in found[label]["missed"]] == sorted(missed)[:4]
        surest = sorted(spurious)[::-1][:4]
        assert [dict(d.spurious)[label] for d in found[label]["spurious"]] == surest
    errors = [row["missed"] + row["spurious"] for row in result.by_label()]
    assert errors == sorted(errors, reverse=True)
    assert sum(errors) == (truth != sets).sum() > 0


def test_the_rows_of_the_labels_are_in_json_and_in_a_table(textcat, data):
    run = textcat("pipeline", data, "--clf", "knn", "--folds", 2, "--json", "--by-label", "l.csv")
    with open("l.csv", encoding="utf-8-sig", newline="") as file:
        table = [(row["label"], int(row["missed"])) for row in csv.DictReader(file)]
    assert table == [(row["label"], row["missed"]) for row in json.loads(run.stdout)["by_label"]]
    assert len(table) == 3


@pytest.mark.parametrize(("target", "words"), [(0.01, None), (0.999999, "Chance cannot")])
def test_a_missed_target_is_flagged(result, target, words):
    stricter = dataclasses.replace(result, config=dataclasses.replace(result.config, accept=target))
    assert 0.01 < stricter.acceptance["accuracy"] < 1
    assert (words in stricter.shortfall()) if words else not stricter.shortfall()
    assert ("Chance" in render(stricter).text) == bool(words)


def test_findings_equal_plain_counts(result):
    outcome = result.outcome
    truth, sets = outcome.truth.toarray() > 0, outcome.prediction.sets.toarray() > 0
    for row in result.by_label():
        true, got = (matrix[:, outcome.labels.index(row["label"])] for matrix in (truth, sets))
        assert (row["true"], row["given"], row["right"]) == (sum(true), sum(got), sum(true & got))
        assert row["f1"] == pytest.approx(2 / (1 / row["precision"] + 1 / row["recall"]))
    confused = (truth & ~sets).T.astype(int) @ (sets & ~truth)
    pairs = quotes.confusions(result)
    assert [pair.count for pair in pairs] == sorted(confused[confused > 0], reverse=True)
    for pair in pairs:
        missed, got = map(outcome.labels.index, (pair.missed, pair.given))
        rows = np.flatnonzero((truth & ~sets)[:, missed] & (sets & ~truth)[:, got])
        assert (pair.count, pair.of) == (len(rows), truth[:, missed].sum())
        assert sorted(each.id for each in pair.documents) == sorted(outcome.ids[r] for r in rows)
    cuts, counts = findings.by_threshold(result)
    above = outcome.prediction.scores >= cuts[:, None, None]
    np.testing.assert_array_equal(counts.given, above.sum(axis=(1, 2)))
    np.testing.assert_array_equal(counts.right, (above & truth).sum(axis=(1, 2)))
    f1 = 2 * (truth & sets).sum(axis=1) / (truth.sum(axis=1) + sets.sum(axis=1))
    worst = [f1[outcome.ids.index(each.id)] for each in quotes.worst_documents(result)]
    assert worst == sorted(f1[f1 < 1])[: quotes.MOST_DOCUMENTS]


@pytest.mark.parametrize(
    "test",
    [
        Corpus(texts=["unknown words"], labels=[["new"]]),
        Corpus(texts=["w0x1", ""], labels=[[], []]),
        Corpus(texts=["w0x1 \ud800"], labels=[["bread"]]),
    ],
)
@pytest.mark.filterwarnings("ignore:An accuracy of")
def test_odd_test_parts(corpus, test):
    [result] = cross_validate(corpus, Pipeline(["knn", "mlknn"], accept=0.999), test=test)
    assert "acceptance" in render(result).sections


def test_features_and_results_without_details(corpus):
    features = np.random.default_rng(0).random((90, 4))
    [result] = cross_validate(Corpus(features=features, labels=corpus.labels), "mlknn", folds=2)
    assert "worst" in render(result).sections
    assert render(dataclasses.replace(result, outcome=None)).sections == ["metrics", "config"]


def test_another_plugins_analysis_is_shown(result, monkeypatch):
    monkeypatch.setattr(registry, "_local", {})

    @registry.register("analysis", "mine")
    class Mine:
        def analyse(self, evaluation):
            return {"found": "ação " + MARKUP}

    assert "ação <script>" in render(dataclasses.replace(result)).text


def test_the_command_on_the_page_reproduces_the_run(textcat, corpus):
    rows = zip(corpus.texts, map("+".join, corpus.labels), ["a"] * len(corpus), strict=True)
    with open("my data.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("x", "y", "text"), *rows])
    reading = "my data.csv", "--text-column", "x", "--label-column", "y", "--label-sep", "+"
    run = "pipeline", *reading, "--folds", 2, "--metrics", "ndcg@2,micro-f1", "--json"
    first = json.loads(textcat(*run, "--clf", "knn:k=3", "--seed", 5, "--report", "r.html").stdout)
    command, checksums, config = saved_page().blocks[-3:]
    assert json.loads(textcat(*shlex.split(command)[1:]).stdout)["metrics"] == first["metrics"]
    digest = hashlib.sha256(Path("my data.csv").read_bytes()).hexdigest()
    assert checksums == f"{digest}  my data.csv\n"
    Path("config.toml").write_text(config)
    again = json.loads(textcat(*run, "--config", "config.toml").stdout)
    assert again["metrics"] == first["metrics"]


def test_a_named_data_set_has_a_checksum_too(textcat):
    textcat("pipeline", "demo", "--clf", "knn", "--folds", 2, "--report", "r.html")
    demo = read_corpus("demo")
    checksum = hashlib.sha256(json.dumps([[demo.texts, demo.labels]]).encode()).hexdigest()
    assert saved_page().blocks[-2] == f"{checksum}  demo\n"


def test_a_saved_models_page_offers_no_recipe(textcat, data):
    textcat("train", data, "--clf", "knn", "-o", "m.textcat")
    textcat("evaluate", "m.textcat", shutil.copy(data, "next.jsonl"), "--report", "r.html")
    page = saved_page()
    assert "[[members]]" not in page.text
    assert dict(page.texts)["h1"] == "next.jsonl"
    assert "Evaluation on next.jsonl" in page.text
    assert "a model that was trained on data.jsonl" in page.text
    assert page.blocks[-2] == "textcat evaluate m.textcat next.jsonl --report r.html"
    assert "  m.textcat\n" in page.blocks[-1]


def test_unlike_configs_ties_and_many_methods_are_told(textcat, data):
    Path("other.toml").write_text('seed = 3\ndev = 0.3\n[[members]]\nclf = "knn"\n')
    methods = "other.toml", "knn:k=1", "knn:k=3", "linear", "title-match"
    flags = [part for method in methods for part in ("--clf", method)]
    flags += "--significance", "paired-t"  # on four folds, the corrected test finds too little
    flags += "--folds", 4, "--metrics", "micro-f1"
    run = textcat("compare", data, *flags, "--report", "r.html")
    page = saved_page()
    for words in "differ in seed (3, 0)", "differ in dev (0.3, none)":
        assert words in run.stderr
        assert words in page.text
    assert re.search(r"^4 +≻ [\d, ]*5$", run.stdout, re.MULTILINE)
    assert re.search(r"^5th +title-match \(5\) +0 +4 +-4$", run.stdout, re.MULTILINE)
    assert "verdicts" in page.sections
    tuned = textcat("tune", data, "--clf", "knn", "--grid", "clf.k=1,500,600", "--report", "r.html")
    for text in tuned.stdout, saved_page().text:
        assert (
            "2 points tie for the best ranking-loss: clf.k=500, which is taken; clf.k=600" in text
        )
    assert saved_page().attributes.count(("class", "ring")) == 2


@pytest.mark.parametrize(
    ("command", "section", "words"),
    [
        ("compare DATA --clf knn --clf mlknn --folds 2 --decision oracle", "verdicts", "No real"),
        (
            "compare DATA --clf knn --clf mlknn --clf knn:k=1 --test DATA --subsets",
            "members",
            "1+3",
        ),
        ("tune DATA --clf mlknn --grid clf.k=5,1 --grid clf.s=1,2 --folds 2", "curves", "clf.s=2"),
        ("tune DATA --clf knn --grid clf.k=3 --test DATA", "worst", "By clf.k"),
        ("evaluate model.textcat DATA", "labels", "to predict"),
    ],
)
def test_each_command_writes_its_page(textcat, data, command, section, words):
    textcat("train", data, "--clf", "knn", "-o", "model.textcat")
    textcat(*command.replace("DATA", data).split(), "--report", "r.html")
    page = saved_page()
    assert section in page.sections
    assert words in page.text
    accepted = textcat(command.split()[0], "--help").stdout
    advice = " ".join(text for tag, text in page.texts if tag in ("p", "code"))
    assert [flag for flag in re.findall(r"--[a-z-]+", advice) if flag not in accepted] == []
    assert ("--by-label" in advice) == command.startswith("evaluate")


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5))
def test_a_scale_holds_its_values(values):
    scale = Scale.over("", values)
    assert 2 <= len(scale.ticks) <= 8
    assert len({name for _, name in scale.ticks}) == len(scale.ticks)
    assert all(-1e-6 <= scale.share(value) <= 1 + 1e-6 for value in values)
