import dataclasses
import io
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_core import Corpus, LabelTable, Pipeline, cross_validate, registry
from textcat_report import findings
from textcat_report.charts import Scale
from textcat_report.writer import HtmlWriter

MARKUP = "<script>alert(1)</script>$x$\"'&"
LABELS = ["bread", "cars", MARKUP]


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.open, self.texts = [], [], [], []
        self.feed(source)
        self.text = " ".join(text for tag, text in self.texts if tag != "style")
        self.sections = [value for name, value in self.attributes if name == "id"]
        assert not self.open
        assert not {"script", "link", "img", "iframe"}.intersection(self.tags)
        assert all(v.startswith("#") for name, v in self.attributes if name in ("href", "src"))
        assert not re.search(r"url\(|@import|\b(nan|inf)\b", source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self.open += [tag] * (tag not in ("meta", "br"))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, text):
        self.texts.append((self.open[-1] if self.open else "", text))


def render(result):
    HtmlWriter().write(result, file := io.BytesIO())
    return Page(file.getvalue().decode())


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


def test_the_page_lets_a_browser_run_and_fetch_nothing(result):
    attributes = render(result).attributes
    at = attributes.index(("http-equiv", "Content-Security-Policy"))
    assert attributes[at + 1] == ("content", "default-src 'none'; style-src 'unsafe-inline'")


def test_findings_equal_plain_counts(result):
    outcome = result.outcome
    truth, sets = outcome.truth.toarray() > 0, outcome.prediction.sets.toarray() > 0
    for row in findings.per_label(result):
        true, got = (matrix[:, outcome.labels.index(row["label"])] for matrix in (truth, sets))
        assert (row["true"], row["given"], row["right"]) == (sum(true), sum(got), sum(true & got))
        assert row["f1"] == pytest.approx(2 / (1 / row["precision"] + 1 / row["recall"]))
    confused = (truth & ~sets).T.astype(int) @ (sets & ~truth)
    assert [pair["documents"] for pair in findings.confusions(result)] == sorted(
        confused[confused > 0], reverse=True
    )
    for pair in findings.confusions(result):
        missed, got = (outcome.labels.index(pair[key]) for key in ("missed", "given"))
        assert pair["documents"] == confused[missed, got]
    cuts, counts = findings.by_threshold(result)
    above = outcome.prediction.scores >= cuts[:, None, None]
    np.testing.assert_array_equal(counts.given, above.sum(axis=(1, 2)))
    np.testing.assert_array_equal(counts.right, (above & truth).sum(axis=(1, 2)))
    f1 = 2 * (truth & sets).sum(axis=1) / (truth.sum(axis=1) + sets.sum(axis=1))
    worst = [f1[outcome.ids.index(each["id"])] for each in findings.worst_documents(result)]
    assert worst == sorted(f1[f1 < 1])[: findings.MOST_DOCUMENTS]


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


def test_the_config_on_the_page_reproduces_the_run(textcat, data):
    run = ["pipeline", data, "--folds", 2, "--json"]
    first = textcat(*run, "--clf", "knn:k=3", "--seed", 5, "--report", "run.html")
    page = Page(Path("run.html").read_text(encoding="utf-8"))
    Path("config.toml").write_text([text for tag, text in page.texts if tag == "pre"][-1])
    again = textcat(*run, "--config", "config.toml")
    assert json.loads(again.stdout)["metrics"] == json.loads(first.stdout)["metrics"]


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
    textcat(*command.replace("DATA", data).split(), "--report", "page.html")
    page = Page(Path("page.html").read_text(encoding="utf-8"))
    assert section in page.sections
    assert words in page.text


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5))
def test_a_scale_holds_its_values(values):
    scale = Scale.over("", values)
    assert 2 <= len(scale.ticks) <= 8
    assert len({name for _, name in scale.ticks}) == len(scale.ticks)
    assert all(-1e-6 <= scale.share(value) <= 1 + 1e-6 for value in values)
