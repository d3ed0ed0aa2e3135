import csv
import json
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from textcat_core import Corpus, Pipeline, cross_validate, evaluate

pytestmark = pytest.mark.filterwarnings("ignore:An accuracy of")
TOPICS = ["bread", "cars", "law"]
MODEL = "--clf", "knn", "--single", "--accept", 0.9, "--report", "r.html"


def topical(count, seed, mislabelled=0.0):
    """Texts from clear to muddled, and a few of no known word."""
    rng, texts, labels = np.random.default_rng(seed), [], []
    for _ in range(count):
        own, clarity = rng.integers(3), rng.random() ** 0.5
        topics = np.where(rng.random(6) < clarity, own, rng.integers(3, size=6))
        words = " ".join(f"{TOPICS[topic]}{rng.integers(20)}" for topic in topics)
        texts.append(words if rng.random() > 0.02 else f"xyzzy{rng.integers(10**6)}")
        labels.append([TOPICS[(own + (rng.random() < mislabelled)) % 3]])
    return Corpus(texts=texts, labels=labels)


def section(name):
    """The words of a part of the saved page."""
    pattern = "<header>(.*?)</header>" if name == "header" else f'id="{name}">(.*?)</section>'
    source = re.search(pattern, Path("r.html").read_text("utf-8"), re.DOTALL)[1]
    return " ".join(re.sub("<[^>]*>", " ", source).split())


@pytest.fixture
def files(tmp_path):
    for name, part in ("train", topical(400, 0)), ("test", topical(200, 1, mislabelled=0.3)):
        rows = zip(part.texts, part.labels, strict=True)
        lines = (json.dumps({"text": text, "labels": labels}) + "\n" for text, labels in rows)
        (tmp_path / f"{name}.jsonl").write_text("".join(lines))
    return "train.jsonl", "--test", "test.jsonl"


@pytest.mark.parametrize(
    "rules", [None, [{"when": "law1", "then": "assign", "value": "law"}]], ids=["plain", "rules"]
)
def test_each_row_is_what_training_for_that_target_gives(rules):
    corpus, options = topical(600, 0), {"single": True, "rules": rules}
    [result] = cross_validate(corpus, Pipeline("knn", accept=0.85, **options), folds=2)
    rows = result.by_target()
    assert [row["target"] for row in rows] == [0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99]
    pipelines = [Pipeline("knn", accept=row["target"], **options) for row in rows]
    real = [each.acceptance for each in cross_validate(corpus, pipelines, folds=2)]
    assert [(r["accepted"], r["accuracy"]) for r in rows] == [
        (r["accepted"], r["accuracy"]) for r in real
    ]
    assert len({row["documents"] for row in rows}) > 2
    assert rows[-1]["documents"] == 0
    assert result.acceptance["curve"][1]["accuracy"] >= 0.95  # hindsight would have found some


def test_an_executor_gives_the_same_rows():
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, task, *arguments):
            return super().submit(lambda: pickle.loads(pickle.dumps(task(*arguments))))

    def rows(executor):
        pipeline = Pipeline("knn", single=True, accept=0.9, executor=executor)
        return cross_validate(topical(300, 0), pipeline, test=topical(100, 1))[0].by_target()

    with Elsewhere(1) as executor:
        assert rows(executor) == rows(None)


def test_a_saved_model_has_only_its_own_target():
    model = Pipeline("knn", single=True, accept=0.9).fit(topical(400, 0))
    result = evaluate(model, topical(100, 1))
    assert [(row["target"], row["accepted"]) for row in result.by_target()] == [
        (0.9, result.acceptance["accepted"])
    ]


def test_the_page_of_a_pipeline_has_a_row_for_each_target(textcat, files):
    rows = json.loads(textcat("pipeline", *files, *MODEL, "--json").stdout)["by_target"]
    asked, text = rows[2], section("acceptance")
    figures = "90% asked {accepted:.1%} {documents} missed {accuracy:.1%}".format(**asked)
    assert figures in text
    assert "99% 0.0% 0 –" in text
    assert re.search(r"^0\.99 +0\.0% +–$", textcat("pipeline", *files, *MODEL).stdout, re.MULTILINE)


def test_compare_shows_each_methods_acceptance(textcat, files):
    run = textcat("compare", *files, "--clf", "mlknn", *MODEL, "-o", "c.json")
    methods = json.loads(Path("c.json").read_text())["methods"]
    for number, (name, found) in enumerate(methods.items(), 1):
        share, right = (f"{found['acceptance'][key]:.1%}" for key in ("accepted", "accuracy"))
        assert f"{name} 90% top {share} missed {right}" in section("acceptance")
        assert f"Method {number}: The target of 90.0% was missed" in section("header")
        assert re.search(
            rf"^{name} \({number}\) +90.0% +{share} +missed: {right}$", run.stdout, re.M
        )


def test_tune_tells_a_missed_target_without_a_test_part(textcat, files):
    for seed in range(20):  # a target that is met on average is missed about every other time
        grid = "--grid", "clf.k=5,10", "--seed", seed
        textcat("tune", "train.jsonl", *grid, *MODEL, "-o", "t.csv")
        with open("t.csv", encoding="utf-8") as file:
            [best] = (row for row in csv.DictReader(file) if row["taken"] == "True")
        assert ("target of 90.0% was missed" in section("header")) == (best["missed"] == "True")
        if best["missed"] == "True":
            break
    assert f"missed {float(best['accuracy']):.1%}" in section("points")
    assert f"90% asked {float(best['accepted']):.1%}" in section("acceptance")
