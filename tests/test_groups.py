"""Groups stay on one side of every split, and weights reach the classifiers that take them."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_audit import audit
from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    Pipeline,
    cross_validate,
    merge_corpora,
    read_corpus,
    registry,
)
from textcat_core.splits import linked
from textcat_experiments import tune

ROWS = np.arange(120)
GROUPS = ROWS // 6
# A document's first feature is its row, so that a spy can tell which ones it meets.
FEATURES = np.column_stack([ROWS, np.random.default_rng(0).random(len(ROWS))])
GROUPED = Corpus(features=FEATURES, labels=(ROWS % 3).tolist(), groups=GROUPS)
TABLE = "text,labels,firm,trust\n" + "".join(
    f"{word} {firm}{n},{word},{firm},{n + 1}\n"
    for firm in "abcd"
    for n, word in enumerate(["bread", "tyre", "bread", "tyre"])
)


def groups_of(column):
    return set(GROUPS[np.rint(column).astype(int)].tolist())


@pytest.fixture
def met(monkeypatch):
    """Registers spies, and lists the (groups fitted on, groups held out) that they meet."""
    monkeypatch.setattr("textcat_core.model.training.check_model", lambda *_: None)  # fits nothing
    pairs = []

    @registry.register("classifier", "spy")
    @dataclass(kw_only=True)
    class Spy:
        twin: int = 0

        def fit(self, X, Y, context=None):
            self.seen, self.labels = groups_of(X[:, 0]), Y.shape[1]
            pairs.append(tuple(groups_of(X[rows, 0]) for rows in context.split(Y)))
            return self

        def scores(self, X, context=None):
            pairs.append((self.seen, groups_of(X[:, 0])))
            return np.repeat((X[:, :1] + 1) / 1000, self.labels, axis=1)

    @registry.register("combiner", "spy")
    class Combining:
        def fit(self, members, Y, context=None):
            self.seen = groups_of(members.scores[0][:, 0] * 1000 - 1)
            return self

        def combine(self, members, context=None):
            pairs.append((self.seen, groups_of(members.scores[0][:, 0] * 1000 - 1)))
            return members.scores[0]

    return pairs


def auditing_blanks(corpus):
    labels = [own if row % 6 else [] for row, own in enumerate(corpus.labels)]
    audit(Corpus.of(corpus, labels), clf="spy", unlabelled="skip", folds=3)


@pytest.mark.parametrize(
    "run",
    [
        lambda corpus: cross_validate(corpus, "spy", folds=4),
        lambda corpus: cross_validate(corpus, Pipeline("spy", dev=20), folds=3),
        lambda corpus: Pipeline("spy", dev=0.2).fit(corpus),
        lambda corpus: Pipeline("spy", inner_folds=3).fit(corpus),
        lambda corpus: Pipeline("spy", dev=corpus.take(range(99, 120))).fit(corpus.take(range(99))),
        lambda corpus: Pipeline(["spy", "spy:twin=1"], combiner="spy").fit(corpus),
        lambda corpus: tune(corpus, {"clf.twin": [0, 1]}, clf="spy"),
        lambda corpus: audit(corpus, clf=["spy", "spy:twin=1"], combiner="spy", folds=3),
        auditing_blanks,
    ],
    ids=["folds", "count", "share", "inner", "dev-file", "combiner", "tune", "audit", "blanks"],
)
def test_no_split_divides_a_group(met, run):
    run(GROUPED)
    assert len(met) > 1
    assert [fitted & held for fitted, held in met if fitted & held or not held] == []
    met.clear()
    run(Corpus.of(GROUPED, groups=[]))
    assert any(fitted & held for fitted, held in met)


@given(st.lists(st.tuples(st.integers(1, 12), st.integers(0, 6)), min_size=1, max_size=20))
def test_documents_are_linked_by_any_chain_of_texts_and_groups(documents):
    keys, groups = np.array(documents, dtype=np.uint64).T
    near = (keys[:, None] == keys) | ((groups[:, None] == groups) & (groups > 0))
    for _ in documents:
        near = near @ near
    found = linked(keys, groups)
    assert ((found[:, None] == found) == near).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_held_out_part_is_neither_the_giant_group_nor_a_lone_document(seed):
    groups = ["giant"] * 79 + ["a"] * 20 + ["b"] * 20 + [None]
    _, held = Corpus.of(GROUPED, groups=groups).split(0.1, seed)
    assert len(held) in (20, 21)


def test_too_few_groups_are_named():
    with pytest.raises(DataError, match=r"4 folds from 3 group"):
        cross_validate(Corpus.of(GROUPED, groups=ROWS % 3), "knn", folds=4)
    with pytest.raises(DataError, match="one group"):
        Pipeline("knn").fit(GROUPED, groups=["same"] * len(ROWS))
    with pytest.raises(DataError, match="120 documents but 2 groups"):
        Pipeline("knn").fit(GROUPED, groups=["a", "b"])


def test_a_test_file_that_shares_groups_gets_a_warning():
    with pytest.warns(UserWarning, match="3 document.* share a group"):
        cross_validate(GROUPED.take(range(99)), "knn", test=GROUPED.take(range(99, 120)))


@pytest.fixture
def weighed():
    """Registers a classifier that takes weights, and lists those of each fit."""
    seen = []

    @registry.register("classifier", "scales")
    class Scales(registry.get("classifier", "knn")):
        takes_weights = True

        def fit(self, X, Y, context=None):
            seen.append(None if context.weights is None else context.weights.tolist())
            return super().fit(X, Y, context)

    return seen


def test_weights_follow_their_documents_into_folds_and_learning(weighed, tmp_path):
    table = LabelTable({"x": "first title", "y": "second title"})
    model = Pipeline("scales", labels=table, decision="top")
    model.fit(["a b", "c d", "e f"], ["x", "y", "x"], ids=["1", "2", "3"], weights=[2, 0, 0.5])
    model.save(tmp_path / "m")
    Pipeline.load(tmp_path / "m").learn(["g h", "a b"], ["y", "y"], ids=["4", "1"], weights=[7, 3])
    Pipeline.load(tmp_path / "m").learn(["g h"], ["y"])
    assert weighed == [[2, 0.5, 1, 1], [0.5, 7, 3, 1, 1], [2, 0.5, 1, 1, 1]]
    weighed.clear()
    cross_validate(
        Corpus.of(GROUPED, weights=GROUPS + 1), Pipeline("scales", decision="top"), folds=2
    )
    assert sorted(weighed[0] + weighed[1]) == (GROUPS + 1).tolist()


def test_a_classifier_that_cannot_take_weights_says_so(weighed):
    with pytest.raises(ConfigError, match="weights, which mlknn cannot take"):
        Pipeline("mlknn").fit(GROUPED, weights=ROWS + 1)
    with pytest.warns(UserWarning, match="mlknn cannot take weights; the other classifiers do"):
        Pipeline(["mlknn", "scales"]).fit(GROUPED, weights=ROWS + 1)
    model = Pipeline("mlknn").fit(GROUPED, weights=ROWS > 9)  # 0 and 1 need no classifier's help
    assert model.info()["documents"] == 110
    with pytest.raises(ConfigError, match="mlknn cannot take"):
        model.learn(FEATURES[:1], [0], weights=[2])


def test_methods_that_take_no_weights_can_be_compared_and_audited_beside_one_that_does():
    corpus, methods = Corpus.of(GROUPED, weights=ROWS % 4), ["linear", "knn:k=1", "knn:k=3"]
    with pytest.warns(UserWarning, match="^knn cannot take weights"):
        cross_validate(corpus, methods, folds=2)
    with pytest.warns(UserWarning, match="^knn cannot take weights"):
        audit(corpus, clf=methods, folds=2)


@pytest.mark.filterwarnings("ignore:.*cannot take weights")
@pytest.mark.parametrize("clf", ["linear", "auto"])
def test_the_heavier_of_two_coders_who_disagree_is_followed(clf):
    texts = [f"{word} {n}" for n in range(20) for word in ("bread", "tyre")] * 2
    labels = ["a", "b"] * 20 + ["b", "a"] * 20
    for weights, expected in ([9, 1], "ab"), ([1, 9], "ba"):
        model = Pipeline(clf, single=True).fit(texts, labels, weights=np.repeat(weights, 40))
        assert "".join(r["labels"][0] for r in model.predict(["bread", "tyre"])) == expected


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, None, "heavy"])
def test_a_bad_weight_is_named(weight):
    with pytest.raises(DataError, match="weight of document 2 is"):
        Pipeline().fit(["a", "b"], ["x", "y"], weights=[1, weight])


def test_the_columns_are_read_from_files_and_frames(tmp_path):
    (path := tmp_path / "t.csv").write_text(TABLE.replace("a,2\n", 'a,"0,5"\n'))
    corpus = read_corpus(path, group_column="firm", weight_column="trust")
    assert (corpus.groups[3:5], corpus.weights[:3]) == (["a", "b"], [1, 0.5, 3])
    assert not read_corpus(path).groups
    merged = merge_corpora([corpus, Corpus(texts=["new"], labels=["tyre"])])
    assert (merged.groups[-2:], merged.weights[-2:]) == (["d", ""], [4, 1])
    with pytest.raises(ConfigError, match="cannot take"):
        Pipeline("mlknn").fit(pd.read_csv(path), groups="firm", weights="trust")


def test_the_flags_work_and_their_mistakes_are_named(textcat, weighed):
    Path("t.csv").write_text(TABLE)
    Path("more.csv").write_text("text,labels\nwheel,tyre\n")
    flags = "--clf", "scales", "--decision", "top", "--group-column", "firm"
    result = textcat("pipeline", "t.csv", *flags, "--folds", 3, "--json")
    assert sorted(json.loads(result.stdout)["data"]["test_documents"]) == [4, 4, 8]
    textcat("train", "t.csv", "more.csv", *flags, "--weight-column", "trust", "-o", "m.textcat")
    assert weighed[-1] == [1, 2, 3, 4] * 4 + [1]
    for cell in "", "-1", '"1,000"':
        Path("bad.csv").write_text(TABLE.replace("a,2\n", f"a,{cell}\n"))
        failed = textcat("pipeline", "bad.csv", "--weight-column", "trust", status=2)
        assert "bad.csv, line 3: the weight is" in failed.output
    assert "no column 'x'" in textcat("pipeline", "t.csv", "--group-column", "x", status=2).output
    assert "has no columns for" in textcat("pipeline", "demo", *flags, status=2).output
