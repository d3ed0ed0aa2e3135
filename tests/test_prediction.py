import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textcat_core import Prediction


@given(st.integers(0, 999), st.integers(0, 8), st.integers(1, 6), st.integers(0, 7))
def test_top_follows_the_ranks_and_the_ranks_follow_the_scores(seed, documents, labels, k):
    prediction = Prediction(np.random.default_rng(seed).integers(4, size=(documents, labels)) / 3)
    order = np.argsort(prediction.ranks, axis=1)
    assert (np.sort(prediction.ranks, axis=1) == np.arange(1, labels + 1)).all()
    assert (np.diff(np.take_along_axis(prediction.scores, order, 1), axis=1) <= 0).all()
    assert prediction.top(k).tolist() == order[:, :k].tolist()
