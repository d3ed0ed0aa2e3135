import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from textcat_core import Prediction, cross_validate, registry
from textcat_experiments import bootstrap, significance
from textcat_experiments.verdicts import PairTest, total_order

PAIRS = [("WC", "WN"), ("WC", "ML"), ("WN", "ML")]
EX100 = ["≡≻≻", "≻≡≡", "≻≡≡"] + ["≡≻≻"] * 16
AT100 = ["≻≻≻", "≻≻≻", "≻≺≺"] + ["≻≻≻"] * 16


@pytest.mark.parametrize(("table", "scores"), [(EX100, [19, 15, -34]), (AT100, [36, -2, -34])])
def test_the_papers_verdicts_give_its_totals(table, scores):
    tests = [
        PairTest(str(metric), a, b, 0, 0, verdict)
        for metric, row in enumerate(table)
        for (a, b), verdict in zip(PAIRS, row, strict=True)
    ]
    order = total_order(["ML", "WN", "WC"], tests)
    assert [s.method for s in order] == ["WC", "WN", "ML"]
    assert [s.score for s in order] == scores


@given(st.integers(0, 10_000), st.integers(2, 12))
def test_p_values_match_scipy(seed, folds):
    a, b = np.random.default_rng(seed).random((2, 5, folds))
    expected = stats.ttest_rel(a, b, axis=1)
    np.testing.assert_allclose(significance.paired_t(a - b), expected.pvalue)
    shrunk = np.abs(expected.statistic) / np.sqrt(1 + folds * 0.25)
    np.testing.assert_allclose(
        significance.paired_t(a - b, 0.25), 2 * stats.t.sf(shrunk, folds - 1)
    )


def test_differences_without_variance():
    differences = np.array([[0.0] * 4, [1e-17] * 4, [0.25] * 4])
    assert significance.paired_t(differences).tolist() == [1, 1, 0]
    assert significance.percentile(differences).tolist() == [1, 1, 2 / 5]


def test_holm():
    adjusted = significance.holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9]))
    np.testing.assert_allclose(adjusted, [0.09, 0.04, 0.09, 0.025, 0.9])


def test_the_bootstrap_rejects_about_one_true_null_in_twenty():
    rng = np.random.default_rng(0)
    [(_, weights)] = bootstrap._draw(rng, 200, 1, 1000)
    assert (weights.sum(axis=1) == 200).all()
    p = significance.percentile(rng.normal(size=(2000, 200)) @ weights.T)
    assert 0.03 < np.mean(p < 0.05) < 0.07


@pytest.mark.usefixtures("fits")
def test_resamples_centre_on_the_mean_of_all_folds(corpus):
    [result] = cross_validate(corpus, "noisy:noise=0.6", folds=4, metrics="hamming-loss")
    [draws] = bootstrap.resample([result], seed=0)["hamming-loss"]
    assert min(abs(np.array(result.metrics["hamming-loss"]) - draws.mean())) > 0.003
    assert draws.mean() == pytest.approx(result.mean("hamming-loss"), abs=0.002)


def jaccard(truth, prediction):
    return truth.multiply(prediction.sets).nnz / max(1, (truth + prediction.sets).nnz)


def score_of_true(truth, prediction):
    return float(truth.multiply(prediction.scores).sum() / prediction.scores.sum())


@given(st.integers(0, 10_000))
def test_every_resampled_metric_equals_the_metric_on_the_drawn_rows(seed):
    rng = np.random.default_rng(seed)
    n, labels = 14, 6
    scores = rng.random((n, labels), dtype=np.float32)
    truth = sparse.csr_matrix(rng.random((n, labels)) < 0.3, dtype=np.float32)
    sets = sparse.csr_matrix(scores > 0.7, dtype=np.float32)
    rows = rng.integers(n, size=n)
    weights = np.bincount(rows, minlength=n)[None].astype(float)
    names = [*registry.names("metric"), "macro-f1:beta=2", "micro-f1:beta=0.5"]
    metrics = {name: registry.create("metric", name) for name in names}
    # The last has a known name and another meaning, so it must not take the fast path.
    metrics |= {"jaccard": jaccard, "score": score_of_true, "other/micro-f1": score_of_true}
    for name, metric in metrics.items():
        [value] = bootstrap.statistic(name, metric, truth, Prediction(scores, sets))(weights)
        plain = metric(truth[rows], Prediction(scores[rows], sets[rows]))
        assert value == pytest.approx(plain, rel=1e-5), name


def test_the_papers_metrics_are_never_resampled_one_by_one(monkeypatch):
    monkeypatch.delattr(bootstrap, "_one_by_one")
    scores = np.random.default_rng(0).random((30, 5), dtype=np.float32)
    truth = sparse.csr_matrix(scores > 0.5, dtype=float)
    prediction = Prediction(scores, scores > 0.7)
    for entry in registry.entries("metric"):
        if "all" in entry.record.tags:
            metric = entry.load()()
            of = bootstrap.statistic(entry.record.name, metric, truth, prediction)
            assert of(np.ones((1, 30)))[0] == pytest.approx(metric(truth, prediction))
