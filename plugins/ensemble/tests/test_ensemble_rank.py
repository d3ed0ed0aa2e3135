import copy

import lightgbm
import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, log_loss, roc_auc_score

from textcat_core import (
    Context,
    DataError,
    LabelSpace,
    LabelTable,
    MemberScores,
    Shortlist,
    TextcatError,
    registry,
)
from textcat_ensemble.blend import Blend, choose_floor
from textcat_ensemble.candidates import Candidates
from textcat_ensemble.forest import Forest
from textcat_ensemble.trees import grow


def sample(documents, labels=8, seed=0):
    """Member 0 is right on short documents and member 1 on long ones."""
    rng = np.random.default_rng(seed)
    Y = rng.random((documents, labels)) < 0.2
    long = rng.random(documents) < 0.5
    good, bad = (expit(3 * y - 2 + rng.normal(size=Y.shape)) for y in (Y, rng.permutation(Y)))
    scores = [np.where(mask[:, None], good, bad).astype(np.float32) for mask in (~long, long)]
    return MemberScores(scores, np.where(long, 100, 5)), Y


def rank(spec="rank"):
    return registry.create("combiner", spec)


@pytest.fixture(scope="module")
def fitted():
    return rank().fit(*sample(800), Context(threads=2))


def test_trees_learn_when_to_trust_which_member(fitted):
    members, Y = sample(500, seed=1)
    blend = rank("rank:trees=0").fit(*sample(800))
    precisions = [
        average_precision_score(Y, c.combine(members), average="micro") for c in (fitted, blend)
    ]
    assert precisions[0] > precisions[1] + 0.1


@pytest.mark.parametrize(
    "counts", [[7] * 60, [7] * 59 + [9], [8] * 30 + [1, 2, 3, 4, 5, 6] * 5 + [0] * 90]
)
def test_so_many_examples_a_label_leave_the_scores_calibrated(counts):
    def drawn(seed):
        Y = np.repeat(np.eye(len(counts), dtype=bool), counts, axis=0)
        scores = expit(3 * Y - 4 + np.random.default_rng(seed).normal(size=(2, *Y.shape)) * 1.5)
        return MemberScores(list(scores.astype(np.float32)), np.full(len(Y), 5)), Y

    members, Y = drawn(1)
    assert rank().fit(*drawn(0)).combine(members).sum() == pytest.approx(Y.sum(), rel=0.15)


def test_scores_are_calibrated(fitted):
    members, Y = sample(2000, seed=1)
    scores = fitted.combine(members)
    for low in 0, 0.25, 0.5, 0.75:
        inside = (scores >= low) & (scores < low + 0.25)
        assert Y[inside].mean() == pytest.approx(scores[inside].mean(), abs=0.06)


def test_learns_that_labels_go_together():
    def paired(seed):
        rng = np.random.default_rng(seed)
        Y = np.tile(rng.random((1000, 3)) < 0.3, 2)
        signal = Y * [6, 6, 6, 0, 0, 0] - [3, 3, 3, 0, 0, 0]  # the member cannot see the twins
        scores = expit(signal + rng.normal(size=Y.shape)).astype(np.float32)
        return MemberScores([scores], np.ones(1000)), Y

    members, Y = paired(1)
    assert average_precision_score(Y[:, 3:], rank().fit(*paired(0)).combine(members)[:, 3:]) > 0.9


@pytest.mark.parametrize("copies", [1, 3])
def test_label_counts_do_not_give_away_the_truth(copies, monkeypatch):
    """Labels are drawn at random, so a feature can tell them only by having counted them.

    The copies of a text share their labels, and would give each other away.
    """
    tables = []

    def watched(X, y, *rest, **options):
        tables.append((X, y))
        return grow(X, y, *rest, **options)

    monkeypatch.setattr("textcat_ensemble.rank.grow", watched)
    rng, groups = np.random.default_rng(0), np.arange(20, dtype=np.uint64).repeat(copies)
    Y = (rng.random((20, 300)) < 0.15)[groups]
    members = MemberScores([rng.random(Y.shape, dtype=np.float32)], np.ones(len(Y)))
    rank("rank:trees=1").fit(members, Y, Context(groups=groups))
    [(X, y)] = tables
    assert [roc_auc_score(y, feature) for feature in X.T] == pytest.approx(
        [0.5] * X.shape[1], abs=0.06
    )


def test_useless_members_give_no_false_certainty():
    def noise(seed):
        rng = np.random.default_rng(seed)
        scores = rng.random((300, 150), dtype=np.float32)
        return MemberScores([scores], np.ones(300)), rng.random(scores.shape) < 0.01

    members, Y = noise(1)
    scores = rank().fit(*noise(0)).combine(members)
    assert log_loss(Y.ravel(), scores.ravel()) < 1.05 * log_loss(Y.ravel(), np.full(Y.size, 0.01))


def test_threads_and_batches_change_nothing(fitted):
    members, _ = sample(60, seed=1)
    alone = rank().fit(*sample(800), Context(threads=1))
    rows = [alone.combine(members.take(np.array([row]))) for row in range(60)]
    np.testing.assert_array_equal(np.vstack(rows), fitted.combine(members))


def test_labels_outside_the_candidates_stay_positive_and_in_order():
    Y = np.eye(30, dtype=bool)[np.arange(600) % 30]
    scores = (0.7 * Y + 0.3 * np.random.default_rng(0).random(Y.shape)).astype(np.float32)
    combiner = rank().fit(MemberScores([scores], np.ones(600)), Y)
    new = np.array([[0.9, *np.linspace(0.2, 0, 29)]], dtype=np.float32)
    combined = combiner.combine(MemberScores([new], np.ones(1)))[0]
    assert combined[0] > 0.9
    assert combined[1] < 0.05
    assert combined[-1] > 0
    assert (np.diff(combined) < 0).all()


def test_a_document_may_have_very_many_labels():
    rng = np.random.default_rng(0)
    Y = rng.random((100, 200)) < np.where(np.arange(100) < 3, 0.6, 0.01)[:, None]
    members = MemberScores([(0.6 * Y + 0.4 * rng.random(Y.shape)).astype("f")], np.ones(100))
    np.testing.assert_array_equal(rank().fit(members, Y).combine(members) > 0.5, Y)


def test_takes_more_labels_than_it_was_fitted_on_but_not_fewer(fitted):
    members, Y = sample(300, labels=10, seed=1)
    assert average_precision_score(Y[:, 8:], fitted.combine(members)[:, 8:]) > 0.5
    with pytest.raises(DataError, match="fitted on 8 labels; got 7"):
        fitted.combine(sample(5, labels=7)[0])


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (2, 1), (5, 3)])
@pytest.mark.parametrize("share", [0, 0.5, 1])
@pytest.mark.parametrize("scale", [0, 1])
def test_tiny_and_degenerate_held_out_sets(shape, share, scale):
    rng = np.random.default_rng(0)
    members = MemberScores([scale * rng.random(shape, dtype=np.float32)], np.ones(shape[0]))
    combiner = rank().fit(members, rng.random(shape) < share)
    loaded = rank()
    loaded.set_state(combiner.get_state(), combiner.state_version)
    scores = loaded.combine(members)
    assert scores.shape == shape
    assert ((scores > 0) & (scores < 1)).all()
    assert loaded.combine(members.take(np.arange(0))).shape == (0, shape[1])


@pytest.mark.parametrize("seed", range(3))
def test_the_forest_equals_lightgbm(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1500, 6)).round(1).astype(np.float32)  # with ties and zeros
    y = rng.random(1500) < expit(3 * X[:, 0] * X[:, 1])
    models = grow(X, y, np.zeros(1500), trees=20, leaves=8, rate=0.2, seed=seed, threads=1)
    plain = [
        lightgbm.Booster(model_str=m).predict(X, raw_score=True, num_threads=1) for m in models
    ]
    assert np.std(plain) > 0.1
    np.testing.assert_allclose(Forest.parse(models).predict(X), np.mean(plain, axis=0), atol=1e-6)


def test_a_threshold_between_two_float32_values_parts_them():
    below = np.float32(0.1)
    X = np.array([[np.nextafter(below, 0)], [below], [np.nextafter(below, 1)]])
    children = np.int32([[1, 2], [0, 0], [0, 0], [0, 0]])
    for threshold, expected in (float(below) - 1e-12, [9, 11, 11]), (float(below), [9, 9, 11]):
        values = np.array([threshold, -1, 1, 10])  # the second tree is a single leaf
        forest = Forest(np.int32([0, 3]), np.zeros(4, np.int32), values, children)
        assert forest.predict(X).tolist() == expected


def test_trees_grown_on_thinned_rows_keep_their_calibration():
    rng = np.random.default_rng(0)
    X, start = rng.normal(size=(120_000, 1)).astype(np.float32), np.full(120_000, -5.0)
    y = rng.random(120_000) < expit(X[:, 0] - 4)
    models = grow(X, y, start, trees=40, leaves=4, rate=0.2, seed=0, threads=1)
    first = lightgbm.Booster(model_str=models[0]).dump_model()["tree_info"][0]
    assert first["tree_structure"]["internal_count"] == pytest.approx(0.7 * 27_000, rel=0.1)
    assert expit(start + Forest.parse(models).predict(X)).mean() == pytest.approx(y.mean(), rel=0.1)


def test_the_sampled_blend_is_close_to_logistic_regression_on_every_pair():
    members, Y = sample(2000, labels=60)
    blend = Blend.fit(members.shortlists, sparse.csr_matrix(Y), np.random.default_rng(0))
    log_odds = blend.log_odds(members.shortlists).values
    best = [np.repeat(scores.max(axis=1), 60) for scores in members.scores]
    X = np.column_stack([*(scores.ravel() for scores in members.scores), *best])
    plain = LogisticRegression(C=50).fit(X, Y.ravel()).predict_proba(X)[:, 1]
    assert np.abs(expit(log_odds).ravel() - plain).mean() < 0.005


def test_candidates_respect_the_budget_and_know_their_rivals():
    log_odds = np.random.default_rng(0).normal(size=(50, 20)).astype(np.float32)
    floor = choose_floor(Shortlist.of(log_odds), sparse.csr_matrix(log_odds > -1), most=100)
    assert (log_odds >= floor).sum() == 100
    pairs = Candidates.of(Shortlist.of(log_odds), floor)
    np.testing.assert_array_equal(pairs.labels[pairs.starts], log_odds.argmax(axis=1))
    values = pairs.log_odds.round()  # with ties
    plain = [
        max(np.delete(values, i)[np.delete(pairs.rows, i) == row], default=-9)
        for i, row in enumerate(pairs.rows)
    ]
    np.testing.assert_array_equal(pairs.best_other(values, -9), plain)


DAMAGE = [
    ("forest", "roots", lambda a: a + 10**6),
    ("forest", "roots", lambda a: a[::-1]),
    ("forest", "roots", lambda a: a + 1),
    ("forest", "features", lambda a: a + 1000),
    ("forest", "features", lambda a: a[:-1]),
    ("forest", "children", lambda a: -a),
    ("forest", "children", np.ones_like),
    ("forest", "children", lambda a: a * np.int32([1, 0])),
    ("forest", "values", lambda a: a * np.nan),
    ("forest", "values", lambda a: a.astype(np.int64)),
    ("blend", "shifts", lambda a: a[:1]),
    ("blend", "bias", lambda a: np.inf),
    ("habits", "totals", lambda a: -a),
    ("habits", "together", lambda a: a[:3]),
    ("habits", "variances", lambda a: -a),
]


@pytest.mark.parametrize(("part", "key", "damage"), DAMAGE)
def test_a_damaged_state_is_refused(fitted, part, key, damage):
    state = copy.deepcopy(fitted.get_state())
    state[part][key] = damage(state[part][key])
    with pytest.raises((ValueError, TextcatError)):
        rank().set_state(state, fitted.state_version)


@pytest.mark.parametrize("shortlist", [None, 10])
@pytest.mark.parametrize("counts", [[10] * 99 + [12], [3, 5, 8, 20] * 25])
def test_the_trees_meet_the_features_that_they_were_grown_on(counts, shortlist, monkeypatch):
    def drawn(seed):
        Y = np.repeat(np.eye(len(counts), dtype=bool), counts, axis=0)
        scores = expit(3 * Y - 4 + np.random.default_rng(seed).normal(size=(2, *Y.shape)) * 1.5)
        lists = [Shortlist.of(each.astype(np.float32), shortlist) for each in scores]
        return MemberScores(lists, np.full(len(Y), 5)), Y

    grown, met, predict = [], [], Forest.predict
    monkeypatch.setattr(
        "textcat_ensemble.rank.grow", lambda X, *a, **k: grown.append(X) or grow(X, *a, **k)
    )
    monkeypatch.setattr(Forest, "predict", lambda self, X: met.append(X) or predict(self, X))
    rank("rank:trees=1").fit(*drawn(0), Context(label_frequencies=np.array(counts))).combine(
        drawn(1)[0]
    )
    old, new = grown[0], np.vstack(met)
    assert (abs(old.mean(axis=0) - new.mean(axis=0)) <= 0.25 * old.std(axis=0) + 1e-6).all()


def test_a_labels_relatives_speak_for_it():
    """The member tells the families apart, and within one it is often fooled by another's label."""
    names = [f"{family}{n}" for family in "abcdef" for n in range(4)]
    table = LabelTable(dict.fromkeys([*names, *"abcdef"], ""), {name: name[0] for name in names})

    def drawn(seed):
        rng = np.random.default_rng(seed)
        true = rng.integers(24, size=400)
        Y, kin = np.eye(24, dtype=bool)[true], np.arange(24) // 4 == true[:, None] // 4
        scores = expit(Y + 1.5 * kin - 3 + rng.normal(size=Y.shape)).astype(np.float32)
        return MemberScores([scores], np.ones(400)), Y

    def right(labels):
        (members, Y), combiner = drawn(1), rank().fit(*drawn(0), Context(labels=labels))
        return log_loss(Y.ravel(), combiner.combine(members).ravel())

    assert right(LabelSpace(names, table)) < 0.97 * right(LabelSpace(names))
