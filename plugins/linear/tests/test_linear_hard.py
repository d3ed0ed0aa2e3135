"""SVMs that see only their hard negatives."""

import numpy as np
import pytest
from scipy import sparse

from textcat_core import ConfigError, Context
from textcat_linear.classifier import Linear


def problem(documents, labels=60, seed=0):
    """Labels come in pairs that share their heavy features and differ in a light one."""
    rng = np.random.default_rng(seed)
    y = rng.integers(labels, size=documents)
    X = (rng.random((documents, 3 * labels)) < 0.02) * 0.3
    X[np.arange(documents), y // 2] = 1
    X[np.arange(documents), labels + y] = 0.4
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return sparse.csr_matrix(X, dtype=np.float32), sparse.csr_matrix(np.eye(labels)[y]), y


def hard(X, Y, **context):
    return Linear(negatives="hard").fit(X, Y, Context(**context))


def test_is_as_accurate_as_training_on_all_rows():
    (X, Y, _), (new, _, truth) = problem(600), problem(500, seed=1)
    right = [
        (m.scores(new).argmax(axis=1) == truth).mean() for m in (hard(X, Y), Linear().fit(X, Y))
    ]
    assert right[0] > max(0.9, right[1] - 0.02)


def test_a_rivals_own_feature_counts_against_a_label():
    X, Y, _ = problem(600)
    weights = hard(X, Y).get_state()["weights"].toarray()
    labels = np.arange(60)
    assert (weights[60 + labels, labels] > 0).all()
    assert (weights[60 + (labels ^ 1), labels] < 0).mean() > 0.9


def test_top_scores_are_the_best_of_the_scores():
    X, Y, _ = problem(300)
    model = hard(X, Y)
    top, dense = model.top_scores(X, 2).toarray(), model.scores(X)
    assert np.allclose(np.sort(top)[:, -2:], np.sort(dense)[:, -2:], atol=1e-5)
    assert np.allclose(top[top > 0], dense[top > 0], atol=1e-5)


def test_a_label_with_only_a_title_keeps_just_its_words():
    X, Y, _ = problem(200)
    title = sparse.csr_matrix(([0.6, 0.8], ([0, 0], [170, 171])), (1, X.shape[1]))
    rows, labels = sparse.vstack([X, title]), sparse.block_diag([Y, [[1]]], "csr")
    model = hard(rows, labels, groups=np.arange(200, dtype=np.uint64))
    assert model.get_state()["weights"][:, 60].nonzero()[0].tolist() == [170, 171]
    assert model.scores(title).argmax() == 60


def test_the_weightier_of_two_equal_rows_wins():
    X, Y = sparse.csr_matrix(np.ones((2, 3)) / 3**0.5), sparse.identity(2, format="csr")
    for weights in [5.0, 0.2], [0.2, 5.0]:
        assert hard(X, Y, weights=np.array(weights)).scores(X[0]).argmax() == np.argmax(weights)


def test_threads_change_nothing():
    X, Y, _ = problem(900, labels=600)
    one, two = (hard(X, Y, threads=n).get_state()["weights"] for n in (1, 2))
    assert (one != two).nnz == 0


def test_it_is_for_svms():
    with pytest.raises(ConfigError, match="leave loss=logistic out"):
        Linear(negatives="hard", loss="logistic").fit(*problem(20)[:2])
