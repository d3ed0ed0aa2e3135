import dataclasses
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from textcat_core import ConfigError, Corpus, DataError, Pipeline, registry
from textcat_experiments import tune
from textcat_experiments.grid import expand, parse_grid

GRID = {"clf.noise": [1, 0, 0.5]}

pytestmark = pytest.mark.usefixtures("fits")


@pytest.mark.parametrize("metric", ["ranking-loss", "micro-f1", "precision@1", "macro-f1:beta=2"])
def test_the_best_point_wins_whichever_way_the_metric_runs(corpus, metric):
    result = tune(corpus, {"clf.noise": np.array([1, 0, 0.5])}, clf="noisy", metric=metric)
    assert result.best.parameters == {"clf.noise": 0.0}
    assert result.config.members[0].clf == "noisy:noise=0.0"
    assert [row["best"] for row in result.to_rows()] == [False, True, False]


def test_every_point_of_a_tie_is_marked(corpus):
    grid = {"clf.noise": [1, 0], "decision.k": [1, 2]}
    rows = tune(corpus, grid, clf="noisy", decision="top").to_rows()
    assert [row["best"] for row in rows] == [False, False, True, True]
    assert [row["taken"] for row in rows] == [False, False, True, False]


def test_test_documents_judge_no_point(corpus, unseen, fits):
    options = {"clf": "noisy", "decision": "top:k=1"}
    plain = tune(corpus, GRID, **options)
    data_set = tune(dataclasses.replace(corpus, test=unseen), GRID, **options)
    assert data_set.test is None
    fits.clear()
    tested = tune(corpus, GRID, test=unseen, **options)
    assert plain.to_rows() == data_set.to_rows() == tested.to_rows()
    assert Counter(fits) == {(1, 96): 1, (0, 96): 1, (0.5, 96): 1, (0, 120): 1}
    assert tested.test.data["test_documents"] == [80]


def test_points_share_preprocessing_and_members(corpus, fits):
    seen = []

    @registry.register("preprocessor", "counted")
    class Counted:
        def transform(self, texts):
            seen.extend(texts)
            return list(texts)

    grid = GRID | {"decision.k": [1, 2]}
    result = tune(corpus, grid, clf="noisy", pre="counted", decision="top", folds=2)
    assert len({point.evaluation.config for point in result.points}) == 6
    assert Counter(seen)[corpus.texts[0]] == 1
    assert len(fits) == 3 * 2


def test_keys_reach_their_steps(corpus):
    base = Pipeline(["noisy", "knn", "mlknn"], pre="lemma:lang=en").resolve(corpus)
    texts = ["clf.k=7,7", "clf1.noise=0.5", "rep2.min-df=2", "pre3.drop-prepositions=yes"]
    [(values, config)] = expand(parse_grid([*texts, "decision.keep-top=no"]), base)
    assert list(values.values()) == [7, 0.5, 2, True, False]
    assert ["k=7" in member.clf for member in config.members] == [False, True, True]
    assert ["min-df=2" in member.rep for member in config.members] == [False, True, False]
    assert ["=true" in member.pre[0] for member in config.members] == [False, False, True]
    assert config.decision.startswith("tuned:keep-top=false")


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "grid is empty"),
        ({"noise": [1]}, "STEP.PARAMETER"),
        ({"clf.noise": []}, "no values"),
        ({"clf.nois": [1]}, "noisy has noise"),
        ({"clf.noise": [0, "loud"]}, "must be a number"),
        ({"clf2.noise": [1]}, "has 1 member"),
        ({"combiner.x": [1]}, "no combiner"),
        ({"clf.noise": [1], "clf1.noise": [0]}, "same parameter"),
        ({"clf.noise": range(40), "rep.min-df": range(1, 41)}, "1,600 points"),
    ],
)
def test_mistakes_stop_before_any_work(corpus, fits, grid, message):
    with pytest.raises(ConfigError, match=message):
        tune(corpus, grid, clf="noisy")
    assert not fits


def test_one_text_cannot_be_split():
    with pytest.raises(DataError, match="too few"):
        tune(Corpus(texts=["a", "a"], labels=["x", "y"]), GRID, clf="noisy")


def test_the_written_config_reproduces_the_best_point(textcat, files):
    Path("labels.csv").write_text("label,title\nbread,bread1\ncars,cars1\nlaw,law1\nmusic,music1\n")
    Path("out").mkdir()
    data = ["train.jsonl", "--folds", 3, "--json"]
    model = ["--clf", "noisy:noise=0.9", "--rep", "tfidf:min-df=99", "--labels", "labels.csv"]
    grid = ["--grid", "clf.noise=1,0.2", "--grid", "rep.min-df=1", "--seed", 3]
    tuned = json.loads(textcat("tune", *data, *model, *grid, "-o", "out/best.toml").stdout)
    assert tuned["best"]["parameters"] == {"clf.noise": 0.2, "rep.min-df": 1}
    again = json.loads(textcat("pipeline", *data, "--config", "out/best.toml").stdout)
    assert (again["metrics"], again["config"]) == (tuned["best"]["metrics"], tuned["config"])


def test_a_config_gains_no_lemmatizer_from_a_data_set(corpus):
    english = dataclasses.replace(corpus, lang="en")
    config = tune(english, GRID, clf="noisy", pre="lemma:lang=cs").config
    assert Pipeline(config=config).resolve(english) == config


def test_command_names_the_best_and_a_flat_metric(textcat, files):
    command = ["tune", "train.jsonl", "--clf", "noisy", "--decision", "top", "--test", "test.jsonl"]
    shown = textcat(*command, "--grid", "decision.k=1,2").stdout
    assert "Every point has the same ranking-loss" in shown
    assert "tested on test.jsonl" in shown
    assert shown.endswith("Best by ranking-loss: decision.k=1\n")
