import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from textcat_core import Prediction, registry
from textcat_decisions.search import best_cut


def decide(spec, scores, truth=None, on=None):
    decision = registry.create("decision", spec)
    if hasattr(decision, "fit"):
        decision.fit(Prediction(scores), np.array(truth))
    extra = [truth] if spec == "oracle" else []
    return decision.decide(Prediction(scores if on is None else on), *extra).toarray().tolist()


def f1(given, truth):
    given, truth = np.array(given, bool), np.array(truth, bool)
    return 2 * (given & truth).sum() / max(1, given.sum() + truth.sum())


def test_threshold_is_inclusive():
    assert decide("threshold:at=0.7", [[0.7, 0.69, 0.9]]) == [[1, 0, 1]]


@pytest.mark.parametrize("spec", ["threshold:at=0", "top:k=3", "oracle"])
def test_a_label_scored_zero_is_never_given(spec):
    assert decide(spec, [[0.2, 0, 0], [0, 0, 0]], [[1, 1, 1]] * 2) == [[1, 0, 0], [0, 0, 0]]


def test_oracle_takes_as_many_as_are_true():
    scores = [[0.5, 0.3, 0.2]] * 3
    truth = [[0, 1, 1], [0, 0, 1], [0, 0, 0]]
    assert decide("oracle", scores, truth) == [[1, 1, 0], [1, 0, 0], [0, 0, 0]]


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_best_cut_equals_trying_every_threshold(pairs):
    scores = np.array([score / 5 for score, _ in pairs], dtype=np.float32)
    truth = np.array([true for _, true in pairs])
    cut = best_cut(scores, truth, truth.sum())
    plain = max(f1(scores >= at, truth) for at in [*scores[scores > 0], 2])
    assert cut.f1 == pytest.approx(plain)
    assert f1(scores >= np.float32(cut.threshold), truth) == pytest.approx(plain)


def test_a_cut_parts_scores_that_have_no_float_between_them():
    scores = np.array([0.5, np.nextafter(np.float32(0.5), np.float32(1))], dtype=np.float32)
    cut = best_cut(scores, np.array([False, True]), 1)
    assert (scores >= np.float32(cut.threshold)).tolist() == [False, True]


def test_tuned_learns_to_keep_the_top_label():
    scores, truth = [[0.9, 0.5], [0.2, 0.1]], [[1, 0], [1, 0]]
    assert decide("tuned", scores, truth, on=[[0.01, 0.02]]) == [[0, 1]]


def test_tuned_learns_that_some_documents_have_no_label():
    scores, truth = [[0.9, 0.8], [0.2, 0.1]], [[1, 1], [0, 0]]
    assert decide("tuned", scores, truth) == truth


def test_per_label_has_own_thresholds_and_a_shared_one_for_rare_and_new_labels():
    scores = [[0.9, 0.3, 0.0], [0.6, 0.1, 0.0]] * 10 + [[0.9, 0.3, 0.05]]
    truth = [[1, 1, 0], [0, 0, 0]] * 10 + [[1, 1, 1]]
    spec = "per-label:keep-top=false"
    assert decide(spec, scores, truth)[:2] == truth[:2]
    assert decide("tuned:keep-top=false", scores, truth)[:2] != truth[:2]
    assert decide(spec, scores, truth, on=[[0.6, 0.3, 0.05, 0.95]]) == [[0, 1, 0, 1]]


def softmax_like(seed):
    rng = np.random.default_rng(seed)
    truth = rng.random((600, 10)).argsort(axis=1) < rng.integers(1, 6, (600, 1))
    mass = truth + 0.45 * rng.random(truth.shape) ** 6
    return mass / mass.sum(axis=1, keepdims=True), truth


def test_cardinality_beats_one_threshold_where_scores_share_a_fixed_mass():
    (scores, truth), (new, new_truth) = softmax_like(0), softmax_like(1)
    single, grouped = (
        f1(decide(d, scores, truth, new), new_truth) for d in ("tuned", "cardinality")
    )
    assert grouped > single + 0.01


def test_cardinality_leaves_small_groups_the_shared_threshold():
    scores, truth = softmax_like(0)
    assert decide("cardinality:min-examples=600", scores, truth) == decide("tuned", scores, truth)


def calibrated_world(seed, n=4000):
    """Scores that are true probabilities, for one label that is always given."""
    rng = np.random.default_rng(seed)
    chance = rng.uniform(0.3, 1, n)
    sets = np.tile([1, 0], (n, 1))
    truth = np.where((rng.random(n) < chance)[:, None], sets, 1 - sets)
    return Prediction(np.column_stack([chance, 1 - chance]), sets), sparse.csr_matrix(truth), chance


@pytest.mark.parametrize("on", ["set", "top"])
def test_confidence_is_calibrated_and_its_cutoff_meets_the_target(on):
    model = registry.create("confidence", f"calibrated:accept=0.9,on={on}")
    model.fit(*calibrated_world(0)[:2])
    prediction, truth, chance = calibrated_world(1)
    confidence = model.confidence(prediction)
    accepted = confidence >= model.cutoff
    assert np.abs(confidence - chance).mean() < 0.03
    assert prediction.is_right(truth, on)[accepted].mean() == pytest.approx(0.9, abs=0.03)
    assert accepted.mean() == pytest.approx(0.2 / 0.7, abs=0.06)


def test_confidence_is_of_the_set_or_of_the_top_label_as_asked():
    prediction, truth, chance = calibrated_world(0, 500)
    truth = np.column_stack([truth.toarray()[:, 0], np.ones(500)])  # a label that is always missed
    top, whole = (registry.create("confidence", f"calibrated:on={on}") for on in ("top", "set"))
    assert np.abs(top.fit(prediction, truth).confidence(prediction) - chance).mean() < 0.1
    with pytest.warns(UserWarning, match="unreachable"):
        assert whole.fit(prediction, truth).confidence(prediction).max() < 0.05


@pytest.mark.filterwarnings("ignore:An accuracy of")
def test_the_cutoff_is_not_chosen_on_documents_that_the_regression_has_seen():
    """Answers are right by the toss of a coin, which a regression can fit but not foresee."""

    def is_fooled(seed):
        rng = np.random.default_rng(seed)
        scores = rng.random((50, 4)) ** 3
        sets = scores > rng.random(scores.shape)
        truth = np.where(rng.permutation(50)[:, None] < 25, sets, ~sets)
        model = registry.create("confidence", "calibrated:accept=0.7")
        return model.fit(Prediction(scores, sets, lengths=rng.integers(1, 99, 50)), truth).cutoff

    assert sum(is_fooled(seed) is not None for seed in range(40)) < 8


def test_documents_of_equal_confidence_are_accepted_all_or_none():
    sets = np.tile([1, 0], (400, 1))
    truth = np.where(np.arange(400)[:, None] < 200, sets, 1 - sets)
    model = registry.create("confidence", "calibrated:accept=0.9")
    with pytest.warns(UserWarning, match="unreachable"):
        model.fit(Prediction(0.8 * sets, sets), truth)
    assert model.cutoff is None


def test_texts_with_no_score_do_not_vouch_for_the_others():
    """They go to review whatever their confidence, so their being right must not count."""
    prediction, truth, _ = calibrated_world(0, 1000)
    blank = np.zeros((1000, 2))
    scores, sets, truth = (
        np.vstack([part, blank])
        for part in (prediction.scores, prediction.sets.toarray(), truth.toarray())
    )
    model = registry.create("confidence", "calibrated:accept=0.9")
    model.fit(Prediction(scores, sets), truth)
    prediction, truth, _ = calibrated_world(1)
    accepted = model.confidence(prediction) >= model.cutoff
    assert prediction.is_right(truth, "set")[accepted].mean() == pytest.approx(0.9, abs=0.04)


def test_an_unreachable_target_is_said():
    prediction, truth, _ = calibrated_world(0, 500)
    unrelated = truth[np.random.default_rng(0).permutation(500)]
    model = registry.create("confidence", "calibrated:accept=0.99")
    with pytest.warns(UserWarning, match="99.0% is unreachable"):
        model.fit(prediction, unrelated)
    assert model.cutoff is None


def test_right_on_top_reads_the_first_given_label():
    prediction = Prediction([[0.9, 0.5]] * 4, [[1, 1], [0, 1], [0, 0], [0, 0]])
    truth = sparse.csr_matrix([[1, 0], [1, 0], [1, 0], [0, 0]])
    assert prediction.is_right(truth, "top").tolist() == [True, False, False, True]
    assert prediction.is_right(truth, "set").tolist() == [False, False, False, True]


def cutoff_and_accuracy(seed, n, target=0.9):
    model = registry.create("confidence", f"calibrated:accept={target}")
    model.fit(*calibrated_world(seed, n)[:2])
    prediction, _, chance = calibrated_world(1000)
    accepted = model.confidence(prediction) >= (model.cutoff or 2)
    return model.cutoff, chance[accepted].mean() if accepted.any() else 1.0


@pytest.mark.filterwarnings("ignore:An accuracy of")
def test_a_small_sample_promises_less_and_keeps_its_promise():
    accuracies = np.array([cutoff_and_accuracy(seed, 150)[1] for seed in range(100)])
    assert (accuracies < 0.87).sum() <= 3
    assert (accuracies < 1).sum() >= 10


def test_what_is_likelier_wrong_is_not_accepted_though_the_target_would_allow_it():
    assert 0.5 <= cutoff_and_accuracy(0, 2000, target=0.55)[0] < 0.51


def test_a_steady_threshold_varies_less_from_sample_to_sample():
    def threshold(spec, seed):
        rng = np.random.default_rng(seed)
        scores = rng.random((40, 5), dtype=np.float32)
        Y = rng.random(scores.shape) < scores**2
        return registry.create("decision", spec).tune(Prediction(scores), Y).threshold

    best, steady = (
        np.array([threshold(f"tuned:keep-top=false,steady={flag}", seed) for seed in range(60)])
        for flag in ("false", "true")
    )
    assert steady.std() < 0.6 * best.std()
