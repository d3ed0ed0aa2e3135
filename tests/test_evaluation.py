"""Cross-validation: what is measured, what is shared, and what must never leak."""

from dataclasses import dataclass

import numpy as np
import pytest

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    Pipeline,
    cross_validate,
    evaluate,
    read_corpus,
    registry,
)

VGRAM = "vgram-cor:neurons=64"


def corpus(*rows, **more):
    return Corpus(texts=[t for t, _ in rows], labels=[list(labels) for _, labels in rows], **more)


def numbered(n):
    return corpus(*((f"w{i} common {'ab'[i % 2] * 3}", "AB"[i % 2]) for i in range(n)))


@pytest.fixture
def calls(monkeypatch):
    """Registers components that record what they are given."""
    monkeypatch.setattr("textcat_core.model.training.check_model", lambda *_: None)  # fits nothing
    seen = {"pre": [], "rep": [], "clf": [], "combiner": []}

    @registry.register("preprocessor", "spy")
    class Pre:
        def transform(self, texts):
            seen["pre"].append(list(texts))
            return texts

    @registry.register("representation", "spy")
    class Rep:
        output = "dense"

        def fit(self, texts, Y):
            seen["rep"].append(list(texts))

        def transform(self, texts):
            return np.array([[1 + int(t.split()[0][1:]) if t[:1] == "w" else 0] for t in texts])

    @registry.register("classifier", "spy")
    @dataclass(kw_only=True)
    class Clf:
        """Scores each document with its own number, so that a combiner can tell them apart."""

        tag: int = 0
        default_representation = "spy"

        def fit(self, X, Y, context=None):
            seen["clf"].append(set(X.ravel()))
            self.labels = Y.shape[1]

        def scores(self, X, context=None):
            return np.repeat(X / 10_000, self.labels, axis=1)

    @registry.register("combiner", "spy")
    class Combiner:
        def fit(self, members, Y, context=None):
            self.trained = set(members.scores[0][:, 0])

        def combine(self, members, context=None):
            seen["combiner"].append(self.trained & set(members.scores[0][:, 0]))
            return members.scores[0]

    return seen


def test_shared_work_is_done_once_per_fold(calls):
    members = [["spy"], ["spy:tag=1"], ["spy", "spy:tag=1"]]
    methods = [Pipeline(m, pre="spy", decision=d) for m in members for d in ("top", "oracle")]
    cross_validate(numbered(30), methods, folds=3)
    assert [len(texts) for texts in calls["pre"]] == [30, 2]  # the documents, and the label names
    assert (len(calls["rep"]), len(calls["clf"])) == (3, 6)


def test_nothing_is_fitted_on_test_documents(calls):
    data = numbered(60)
    train, test = data.take(range(40)), data.take(range(40, 60))
    cross_validate(train, Pipeline(["spy", "spy:tag=1"], combiner="spy"), test=test)
    assert set().union(*calls["rep"]) == set(train.texts)
    assert max(map(max, calls["clf"])) == 40


def test_the_decision_sees_only_cross_fitted_combiner_output(calls):
    Pipeline(["spy", "spy:tag=1"], combiner="spy").fit(numbered(40))
    assert calls["combiner"] == [set(), set()]


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, [32] * 5 + [40]),
        ({"dev": 0.25}, [30, 40]),
        ({"dev": 8, "refit": False}, [32]),
        ({"inner_folds": 2}, [20, 20, 40]),
        ({"decision": "top"}, [40]),
        ({"dev": numbered(50).take(range(40, 50))}, [40, 50]),
    ],
)
def test_held_out_options(calls, options, sizes):
    Pipeline("spy", **options).fit(numbered(40))
    assert [len(rows) for rows in calls["clf"]] == sizes


def test_a_dev_count_is_set_aside_once_before_the_folds(calls):
    [result] = cross_validate(numbered(50), Pipeline("spy", dev=10, refit=False), folds=4)
    assert result.data["test_documents"] == [10] * 4
    assert len(set().union(*calls["clf"])) == 40


def test_titles_train_but_are_never_tested(calls):
    table = LabelTable({"A": "alpha", "B": "beta", "C": "gamma"})
    [result] = cross_validate(numbered(20), Pipeline("spy", labels=table), folds=2)
    assert all(texts[-3:] == ["alpha", "beta", "gamma"] for texts in calls["rep"])
    assert sorted(result.outcome.texts) == sorted(numbered(20).texts)


def test_the_name_of_a_label_seen_only_in_the_test_fold_is_no_title(calls):
    data = numbered(20)
    data.labels[0].append("RARE")
    cross_validate(data, Pipeline("spy", titles=True, decision="top"), folds=2)
    assert [("RARE" in texts) == (data.texts[0] in texts) for texts in calls["rep"]] == [True] * 2


def test_a_label_unseen_in_training_is_a_miss():
    train, test = corpus(("pão", "A"), ("pão doce", "A")), corpus(("pão", "A"), ("doce", "AZ"))
    pipeline = Pipeline(VGRAM, decision="top")
    [result] = cross_validate(train, pipeline, test=test)
    assert result.mean("micro-recall") == pytest.approx(2 / 3)
    assert evaluate(pipeline.fit(train), test).metrics == result.metrics


def test_labels_absent_from_the_test_part_cap_the_macro_figures():
    train = corpus(("pão", "A"), ("carro", "B"), ("casa", "C"))
    [result] = cross_validate(train, Pipeline(VGRAM, decision="top"), test=corpus(("pão", "A")))
    assert result.mean("macro-f1") == result.data["macro_ceiling"] == pytest.approx(1 / 3)


def test_a_title_only_label_counts_once_it_is_predicted():
    table = LabelTable({"A": "pão", "B": "carro", "C": "casa", "D": "barco"})
    train, test = corpus(("pão", "A"), ("carro", "B")), corpus(("pão", "A"), ("casa", "B"))
    [result] = cross_validate(train, Pipeline(VGRAM, labels=table, decision="top"), test=test)
    assert result.outcome.labels == ["A", "B", "C"]
    assert result.mean("micro-precision") == 1 / 2


def test_parents_give_figures_per_level():
    table = LabelTable(dict.fromkeys("XYABC", ""), {"A": "X", "B": "X", "C": "Y"})
    train = corpus(("pão", "A"), ("bolo", "B"), ("carro", "C"))
    pipeline = Pipeline(VGRAM, labels=table, decision="top").fit(train)
    result = evaluate(pipeline, corpus(("pão", "B"), ("carro", "C")))
    assert pipeline.label_names == ["A", "B", "C"]
    assert (result.mean("micro-f1"), result.levels[0]["micro-f1"]) == (0.5, [1.0])


def test_one_label_everywhere_and_one_on_a_single_row():
    data = corpus(*((f"texto {i}", "AR" if i == 0 else "A") for i in range(9)))
    [result] = cross_validate(data, VGRAM, folds=3, metrics="all")
    assert len(result.metrics) == 19
    assert result.mean("one-error") == 0


def test_three_documents():
    data = corpus(("pão", "A"), ("carro", "B"), ("casa", "C"))
    with pytest.warns(UserWarning, match="k"):
        assert Pipeline("mlknn:k=10").fit(data).label_names == ["A", "B", "C"]
    with pytest.raises(DataError, match="Cannot make 10 folds from 3"):
        cross_validate(data, VGRAM)


def test_top_labels_drops_the_others_from_both_parts():
    train = corpus(("a b", "AB"), ("a c", "A"), ("b d", "B"), ("e", "C"))
    pipeline = Pipeline(VGRAM, top_labels=2, decision="top")
    [result] = cross_validate(train, pipeline, test=corpus(("a c", "AC"), ("e", "C")))
    assert result.outcome.labels == ["A", "B"]
    assert result.data["unlabelled_test_documents"] == 1


def test_metric_lists_may_carry_parameters():
    [result] = cross_validate(numbered(8), VGRAM, folds=2, metrics="micro-f1:beta=2,recall@1")
    assert [row["metric"] for row in result.to_rows()] == ["micro-f1:beta=2", "recall@1"]


def test_methods_must_agree_on_the_task():
    with pytest.raises(ConfigError, match="differ in --top-labels"):
        cross_validate(numbered(8), [Pipeline(VGRAM), Pipeline(VGRAM, top_labels=1)], folds=2)


def test_r_precision_on_cnae_companies(data_dir):
    train, test = (
        read_corpus(data_dir / f"cnae-companies/{p}.jsonl.gz") for p in ("train", "test")
    )
    [result] = cross_validate(train, Pipeline("vgram-cor", lang="pt"), test=test)
    assert result.mean("r-precision") >= 0.64
    assert result.data["macro_ceiling"] == pytest.approx(0.66, abs=0.005)
