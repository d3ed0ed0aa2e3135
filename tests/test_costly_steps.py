"""Representations that encode each text once, and classifiers that train once."""

from collections import Counter

import numpy as np
import pytest

from textcat_core import Corpus, Pipeline, cross_validate, registry
from textcat_core.model.config import Member
from textcat_core.model.members import FittedMember, seconds_of

TEXTS = [f"as padarias {n % 90}" if n % 2 else f"as oficinas {n % 90}" for n in range(120)]
CORPUS = Corpus(texts=TEXTS, labels=[text.split()[1] for text in TEXTS])


class Stateless:
    def get_state(self):
        return {}

    def set_state(self, state, version):
        pass


@pytest.fixture
def encoded():
    counts = Counter()

    @registry.register("representation", "counting")
    class Counting(Stateless):
        output, lemmas = "dense", False

        def fit(self, texts, Y):
            return self

        def encode(self, texts, context=None):
            counts.update(texts)
            numbers = [float(text.split()[-1]) if text[-1:].isdigit() else 0 for text in texts]
            return np.column_stack(
                [["padar" in text for text in texts], numbers, np.ones(len(texts))]
            )

    return counts


def test_each_text_is_encoded_once_and_without_lemmas(encoded):
    methods = [Pipeline(clf, rep="counting", lang="pt") for clf in ("knn", "linear")]
    cross_validate(CORPUS, methods, folds=4, metrics="micro-f1")
    assert set(encoded.values()) == {1}
    assert encoded.keys() == {*TEXTS, "padarias", "oficinas"}


def test_an_encoder_makes_no_word_known(encoded):
    alone = [{"clf": "knn", "rep": "counting"}]
    for members, labels in (alone, 1), ([*alone, {"clf": "knn"}], 0):
        model = Pipeline(config={"members": members}, single=True).fit(CORPUS)
        assert len(model.predict(["xyzzy"])[0]["labels"]) == labels


@pytest.mark.parametrize("takes_gaps", [False, True])
def test_a_member_that_trains_once_scores_only_what_it_did_not_see(encoded, takes_gaps):
    fits, met = [], []

    @registry.register("classifier", "slow")
    class Slow(Stateless):
        trains_once, inputs = True, ("dense",)

        def fit(self, X, Y, context=None):
            fits.append(set(X[:, 1]))
            return self

        def scores(self, X, context=None):
            return np.repeat((X[:, 1:2] + 1) / 100, 2, axis=1)

    @registry.register("combiner", "spy")
    class Spy(Stateless):
        def fit(self, members, Y, context=None):
            met.append((members.texts, members.scores[1][:, 0]))
            return self

        def combine(self, members, context=None):
            return members.scores[0]

    Spy.takes_gaps = takes_gaps
    Pipeline(["knn", "slow"], rep="counting", combiner="spy", inner_folds=3).fit(CORPUS)
    [seen], (texts, scores) = fits, met[-1]
    numbers = np.array([float(text.split()[-1]) for text in texts])
    assert scores[scores > 0] * 100 - 1 == pytest.approx(numbers[scores > 0], abs=1e-3)
    assert set(numbers[scores > 0]) == set(range(90)) - seen
    assert 10 <= 90 - len(seen) <= 20
    assert len(texts) == (120 if takes_gaps else (scores > 0).sum())


def test_explaining_encodes_a_text_once(encoded):
    model = Pipeline(["knn", "linear"], rep="counting").fit(CORPUS)
    [record] = model.predict(["as padarias 1001"], explain=True)
    assert record["suggestions"][0]["neighbours"]
    assert encoded["as padarias 1001"] == 1


def test_the_time_of_shared_features_counts_once():
    def member(rep, clf):
        return FittedMember(Member(rep=rep, clf=clf), None, None, 0, (1, 2), (10, 20))

    assert seconds_of([member("a", "x"), member("a", "y"), member("b", "x")]) == [23, 46]
