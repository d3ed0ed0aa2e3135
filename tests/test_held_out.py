"""`cross_predict` and `cross_fit`: no score comes from a fit that saw its document."""

import numpy as np
import pytest
from scipy import sparse

from textcat_core import (
    ConfigError,
    Context,
    Corpus,
    DataError,
    MemberScores,
    Pipeline,
    cross_fit,
    cross_predict,
    registry,
)

ROWS = np.arange(60)
LABELS = [[str(row % 3)] for row in ROWS]


@pytest.fixture
def fits():
    """Registers spies whose scores are 1 for a document they saw, and else its feature / 100."""
    seen = []

    @registry.register("classifier", "spy")
    class Classifier:
        def fit(self, X, Y, context=None):
            self.seen, self.labels = X[:, 0], Y.shape[1]
            seen.append(set(self.seen))

        def scores(self, X, context=None):
            return np.where(np.isin(X, self.seen), 1, X / 100).repeat(self.labels, axis=1)

    @registry.register("combiner", "spy")
    class Combiner:
        def fit(self, members, Y, context=None):
            self.seen = members.scores[0][:, 0]
            assert context.label_frequencies.tolist() == Y.getnnz(axis=0).tolist()

        def combine(self, members, context=None):
            return np.where(np.isin(members.scores[0], self.seen), 1, members.scores[0])

    return seen


def test_every_document_is_scored_in_order_by_fits_that_did_not_see_it(fits):
    values = np.append(ROWS[:-1], 0) + 1.0  # the last is a copy of the first
    labels = [*LABELS[:50], *[None] * 10]
    corpus = Corpus(features=values[:, None], labels=labels, weights=ROWS != 7)
    [held] = cross_predict(
        corpus, Pipeline(["spy", "spy"], combiner="spy", decision="top"), folds=3
    )
    for scores in (*held.members.scores, held.prediction.scores):
        assert scores[:, 0] == pytest.approx(values / 100)
    assert np.flatnonzero(~held.is_example).tolist() == [7, *range(50, 60)]
    assert held.truth.getnnz(axis=1).tolist() == held.is_example.tolist()
    assert len(fits) == 3 + 1
    assert set().union(*fits) == set(values[held.is_example])


def test_methods_share_their_fits_and_no_fold_is_nested(fits):
    corpus = Corpus(features=ROWS[:, None] + 1.0, labels=LABELS)
    methods = [Pipeline("spy", decision=f"top:k={k}", inner_folds=4) for k in (1, 2)]
    assert [held.prediction.sets.nnz for held in cross_predict(corpus, methods)] == [60, 120]
    assert len(fits) == 5


def test_held_out_labels_are_mostly_right(demo):
    [held] = cross_predict(demo, "linear", folds=3)
    assert held.labels.names == demo.label_names()
    assert 0.3 < held.prediction.is_right(held.truth).mean() < 0.9


def test_cross_fit_scores_only_the_held_rows(fits):
    members = MemberScores([(ROWS[:, None] + 1) / 100], np.ones(60, int))
    Y, splits = sparse.csr_matrix(np.ones((60, 1))), [(ROWS[2:], ROWS[1::-1])]
    scores = cross_fit("spy", members, Y, splits, Context(label_frequencies=np.array([60])))
    assert scores.values[:, 0] == pytest.approx([0.01, 0.02])


def test_bad_input(demo):
    with pytest.raises(ConfigError, match="at least 2 folds"):
        cross_predict(demo, "knn", folds=1)
    with pytest.raises(DataError, match="two groups or more"):
        cross_predict(Corpus(texts=["a", "b"], labels=["x", "y"], groups=["g", "g"]), "knn")
