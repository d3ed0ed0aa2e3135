import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from textcat_core import DataError, Prediction, registry

# Rankings: A B C D; C A B D; and A, then three labels scored 0 (of which B is true).
TRUTH = [[1, 0, 1, 0], [0, 1, 0, 0], [1, 1, 0, 0]]
SCORES = [[0.9, 0.6, 0.4, 0.1], [0.5, 0.3, 0.8, 0.2], [0.7, 0, 0, 0]]
SETS = [[1, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 0]]
IDEAL_GAIN = 1 + 1 / np.log2(3)

WORKED = {
    "one-error": 1 / 3,
    "ranking-loss": (1 / 4 + 2 / 3 + 2 / 4) / 3,
    "avg-precision": ((1 + 2 / 3) / 2 + 1 / 3 + (1 + 0) / 2) / 3,
    "r-precision": (1 / 2 + 0 + 1) / 3,
    "hamming-loss": (2 + 2 + 1) / 12,
    "exact-match": 0,
    "macro-precision": (1 + 0 + 0 + 0) / 4,
    "macro-recall": (1 + 0 + 0 + 0) / 4,
    "macro-f1": 1 / 4,
    "micro-precision": 2 / 4,
    "micro-recall": 2 / 5,
    "micro-f1": 4 / 9,
    "micro-f1:beta=2": 5 * (1 / 2) * (2 / 5) / (4 * (1 / 2) + 2 / 5),
    "macro-precision-doc": (1 / 2 + 0 + 1) / 3,
    "macro-recall-doc": (1 / 2 + 0 + 1 / 2) / 3,
    "macro-f1-doc": (1 / 2 + 0 + 2 / 3) / 3,
    "micro-precision-doc": 2 / 4,
    "micro-recall-doc": 2 / 5,
    "micro-f1-doc": 4 / 9,
    "precision@3": (2 / 3 + 1 / 3 + 1 / 3) / 3,
    "recall@3": (1 + 1 + 1 / 2) / 3,
    "ndcg@3": (1.5 / IDEAL_GAIN + 0.5 + 1 / IDEAL_GAIN) / 3,
}


def value(spec, truth, scores, sets=None):
    return registry.create("metric", spec)(truth, Prediction(scores, sets))


@pytest.mark.parametrize("spec", WORKED)
def test_worked_case(spec):
    assert value(spec, TRUTH, SCORES, SETS) == pytest.approx(WORKED[spec])


@pytest.mark.parametrize("spec", ["precision@4", "recall@4", "ndcg@4", "r-precision"])
def test_a_label_scored_zero_is_not_found_at_any_depth(spec):
    assert value(spec, [[0, 1, 1, 1]], [[0.7, 0, 0, 0]]) == 0


def test_a_document_with_no_score_is_a_one_error_wherever_the_tie_falls():
    assert value("one-error", np.eye(3)[[0, 1, 2] * 20], np.zeros((60, 3))) == 1
    assert value("one-error", [[1, 1], [1, 0]], [[0, 0], [1e-9, 0]]) == 1 / 2


def test_ranking_loss_is_the_same_in_chunks(monkeypatch):
    monkeypatch.setattr("textcat_metrics.ranking._CELLS_AT_ONCE", 8)
    assert value("ranking-loss", TRUTH, SCORES) == pytest.approx(WORKED["ranking-loss"])


def test_coverage_is_the_worst_true_rank_minus_one():
    assert value("coverage", [[1, 0, 1, 0], [0, 0, 1, 0]], SCORES[:2]) == (2 + 0) / 2


def test_exact_match_counts_whole_sets():
    assert value("exact-match", TRUTH, SCORES, [TRUTH[0], *SETS[1:]]) == pytest.approx(1 / 3)


def test_the_group_all_is_the_papers_19_and_only_losses_are_better_low():
    names = [e.record.name for e in registry.entries("metric") if "all" in e.record.tags]
    low = {name for name in names if not registry.get("metric", name).higher_is_better}
    assert len(names) == 19
    assert low == {"one-error", "coverage", "ranking-loss", "hamming-loss"}


@given(st.integers(0, 10_000), st.integers(2, 12), st.integers(3, 9))
def test_agrees_with_scikit_learn(seed, documents, labels):
    rng = np.random.default_rng(seed)
    truth, sets = rng.random((2, documents, labels)) < 0.4
    scores = (rng.random(truth.shape).argsort(axis=1) + 1) / labels
    expected = {
        "hamming-loss": sk.hamming_loss(truth, sets),
        "exact-match": sk.accuracy_score(truth, sets),
    }
    for name, average in ("macro-{}", "macro"), ("micro-{}", "micro"), ("macro-{}-doc", "samples"):
        figures = sk.precision_recall_fscore_support(truth, sets, average=average, zero_division=0)
        expected |= zip(map(name.format, ["precision", "recall", "f1"]), figures, strict=False)
        beta = sk.fbeta_score(truth, sets, beta=0.5, average=average, zero_division=0)
        expected[name.format("f1") + ":beta=0.5"] = beta
    some = truth.any(axis=1)  # the others are left out of score metrics
    if some.any():
        ranked = truth[some], scores[some]
        expected["coverage"] = sk.coverage_error(*ranked) - 1
        expected["avg-precision"] = sk.label_ranking_average_precision_score(*ranked)
        expected["ndcg@3"] = sk.ndcg_score(*ranked, k=3)
        tied = sk.label_ranking_loss(truth[some], scores[some].round())
        assert value("ranking-loss", truth, scores.round()) == pytest.approx(tied)
    assert {spec: value(spec, truth, scores, sets) for spec in expected} == pytest.approx(expected)


@pytest.mark.parametrize("true_label", [0, 4, 9])
def test_constant_scores_rank_at_chance_wherever_the_true_label_stands(true_label):
    truth, scores = np.eye(10)[[true_label] * 3000], np.full((3000, 10), 0.5)
    assert value("one-error", truth, scores) == pytest.approx(0.9, abs=0.02)
    assert value("coverage", truth, scores) == pytest.approx(4.5, abs=0.2)
    assert value("ranking-loss", truth, scores) == 1


def test_nothing_true_and_nothing_given_is_zero():
    nothing = np.zeros((2, 3))
    for name in set(registry.names("metric")) - {"exact-match"}:
        assert value(name, nothing, nothing, nothing) == 0


def test_mismatched_shapes_are_refused():
    with pytest.raises(DataError, match=r"truth is \(1, 2\)"):
        value("one-error", [[1, 0]], [[0.1, 0.2, 0.3]])


def test_propensity_scores_by_hand():
    counts = np.array([100, 10, 1, 0])
    a, b, c, _ = 1 + (np.log(1000) - 1) * (2.5 / (counts + 1.5)) ** 0.55
    prediction = Prediction(SCORES, label_frequencies=counts, trained_on=1000)
    psp, psndcg = (registry.create("metric", name) for name in ("psp@2", "psndcg@2"))
    assert psp(TRUTH, prediction) == pytest.approx((a + 0 + a) / (a + c + b + a + b))
    second = IDEAL_GAIN - 1
    best = (c + a * second) / IDEAL_GAIN + b + (b + a * second) / IDEAL_GAIN
    assert psndcg(TRUTH, prediction) == pytest.approx(2 * a / IDEAL_GAIN / best)
