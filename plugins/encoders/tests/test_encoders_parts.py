"""The parts that need no encoder."""

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss
from sklearn.preprocessing import normalize

from textcat_core import Context, Corpus, MemberScores, Pipeline, registry
from textcat_encoders.ridge import Ridge


@pytest.mark.parametrize(("landmarks", "within"), [(300, 1e-4), (299, 0.02)])
def test_ridge_is_kernel_ridge_regression(landmarks, within):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(1, size=(350, 8)), rng.uniform(0.5, 2, 300)
    Y, unit = X[:300, :3] > 1.5, normalize(X - X[:300].mean(axis=0))
    peer = KernelRidge(alpha=0.3, kernel="rbf", gamma=1).fit(unit[:300], Y, weights)
    ours = Ridge(landmarks=landmarks).fit(X[:300], sparse.csr_matrix(Y), Context(weights=weights))
    expected = ((peer.predict(unit[300:]) + 0.1) / 1.2).clip(0, 1)
    np.testing.assert_allclose(ours.scores(X[300:]), expected, atol=within)


@pytest.mark.parametrize("is_useful", [True, False])
def test_consult_heeds_the_last_member_as_far_as_it_was_right(is_useful):
    rng = np.random.default_rng(0)
    Y = rng.random((6000, 10)) < 0.2
    first = expit(2 * (2 * Y - 1 + rng.normal(size=Y.shape)) - 1.4)
    last = expit(2 * ((2 * Y - 1) * is_useful + rng.normal(size=Y.shape)))
    last[500:4000] = 0
    members = MemberScores([first, last], np.ones(len(Y), np.int64))
    consult = registry.create("combiner", "consult:first=average")
    joined = consult.fit(members.take(slice(4000)), sparse.csr_matrix(Y[:4000])).combine(members)
    np.testing.assert_allclose(joined[500:4000], first[500:4000], atol=1e-6)
    after, before = (log_loss(Y[4000:].ravel(), each[4000:].ravel()) for each in (joined, first))
    assert after / before < (0.65 if is_useful else 1.02)


@pytest.mark.parametrize(
    ("clf", "lang", "words", "documents", "larger", "tunes"),
    [
        ("best", "en", 5, 300, 5, True),
        ("best", "en", 5, 100, 5, False),
        ("best", "en", 5, 10, 0, False),
        ("best", "en", 60, 300, 0, True),
        ("best", "cs", 5, 300, 0, True),
        ("best:model=own/encoder", "en", 5, 300, 0, True),
        ("semantic", "en", 5, 300, 0, False),
    ],
)
def test_what_best_adds(clf, lang, words, documents, larger, tunes):
    texts = [f"{n}" + " word" * words for n in range(documents)]
    corpus = Corpus(texts=texts, labels=["a", "b"] * (documents // 2))
    config = Pipeline(clf, lang=lang).resolve(corpus)
    assert sum("mpnet" in member.rep for member in config.members) == larger
    assert config.members[-1].clf.startswith("finetune") == tunes
