import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from textcat_core import (
    ConfigError,
    Context,
    DataError,
    LabelSpace,
    LabelTable,
    ModelError,
    Pipeline,
    registry,
)

NAMES = ["mlknn", "knn", "title-match"]
forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix], ids=["dense", "sparse"])


def make(name, **parameters):
    return registry.get("classifier", name)(**parameters)


def sample(seed=0):
    """Training features, labels (the last one unused) and queries, all full of ties."""
    rng = np.random.default_rng(seed)
    X = rng.integers(-1, 3, (80, 9)) * (rng.random((80, 9)) < 0.3)
    return X[:60].astype(float), rng.random((60, 5)) < [0.9, 0.5, 0.2, 0.05, 0], X[60:]


def fitted(name, form=sparse.csr_matrix):
    X, Y, _ = sample()
    return make(name).fit(form(X), Y, Context(make_titles=lambda: form(X[:5])))


def plain_mlknn(X, Y, queries, k, s):
    def votes(q, own=-1):
        order = np.argsort(((X - q) ** 2).sum(axis=1), kind="stable")
        return Y[order[order != own][:k]].sum(axis=0)

    def joint(members, c):
        prior = (s + members.sum(axis=0)) / (2 * s + len(X))
        return (
            prior * (s + (members & (seen == c)).sum(axis=0)) / (s * (k + 1) + members.sum(axis=0))
        )

    seen = np.array([votes(x, i) for i, x in enumerate(X)])
    return [joint(Y, c) / (joint(Y, c) + joint(~Y, c)) for c in map(votes, queries)]


def plain_knn(X, Y, queries, k, score, power):
    for q in queries:
        cosines = X @ q / np.maximum(np.linalg.norm(X, axis=1) * np.linalg.norm(q), 1e-300)
        rows = [r for r in np.argsort(-cosines.round(10), kind="stable")[:k] if cosines[r] > 0]
        weights = cosines[rows, None] ** power
        lent = weights * Y[rows]
        yield lent.max(axis=0, initial=0) if score == "best" else lent.sum(0) / (weights.sum() or 1)


@forms
@given(seed=st.integers(0, 999), k=st.integers(1, 59), s=st.sampled_from([0.01, 1, 3]))
def test_mlknn_equals_the_definition(form, seed, k, s):
    X, Y, queries = sample(seed)
    scores = make("mlknn", k=k, s=s).fit(form(X), Y).scores(form(queries))
    assert_allclose(scores, plain_mlknn(X, Y, queries, k, s), rtol=1e-6)


@forms
@pytest.mark.parametrize("score", ["votes", "best"])
@given(seed=st.integers(0, 999), k=st.integers(1, 70), power=st.sampled_from([0, 0.5, 1, 4]))
def test_knn_equals_the_definition(form, score, seed, k, power):
    X, Y, queries = sample(seed)
    scores = make("knn", k=k, score=score, power=power).fit(form(X), Y).scores(form(queries))
    assert_allclose(scores, list(plain_knn(X, Y, queries, k, score, power)), atol=1e-6)


@forms
@pytest.mark.parametrize("name", ["knn", "mlknn"])
def test_changing_the_input_afterwards_leaves_the_model_alone(name, form):
    X, Y, queries = sample()
    X = form(X)
    model, loaded = make(name).fit(X, Y), make(name)
    expected = model.scores(queries)
    (X.data if sparse.issparse(X) else X)[:] = 1
    loaded.set_state(model.get_state(), 1)
    assert_allclose(model.scores(queries), expected)
    assert_allclose(loaded.scores(queries), expected)


def test_a_huge_power_leaves_the_nearest_its_vote():
    model = make("knn", power=1e6).fit([[1, 1, 1], [1, 1, 0]], np.eye(2))
    assert model.scores([[1, 0, 0]]).tolist() == [[0, 1]]


def test_yeast_gives_the_reference_figures(data_dir, textcat):
    expected = {"hamming-loss": 0.19801, "one-error": 0.23446, "coverage": 6.41439}
    expected |= {"ranking-loss": 0.17150, "avg-precision": 0.75846}
    train, test = (data_dir / f"formats/yeast-{part}.arff" for part in ("train", "test"))
    options = f"--clf mlknn --decision threshold:at=0.5 --json --metrics {','.join(expected)}"
    found = json.loads(textcat("pipeline", train, "--test", test, *options.split()).stdout)
    means = {name: values["mean"] for name, values in found["metrics"].items()}
    assert means == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("count", [1, 2, 10])
def test_k_is_lowered_with_a_warning(count):
    X, Y, queries = sample()
    with pytest.warns(UserWarning, match=f"lowers k from 10 to {count - 1}"):
        model = make("mlknn").fit(X[:count], Y[:count])
    loaded = make("mlknn")
    loaded.set_state(model.get_state(), 1)
    assert model.k == 10
    assert_allclose(
        loaded.scores(queries), plain_mlknn(X[:count], Y[:count], queries, count - 1, 1)
    )


@forms
@pytest.mark.parametrize(
    ("score", "expected", "weights"),
    [
        ("cosine", [0.36, 0, 0.8], [0.36, 0, 0]),
        ("share", [3 / 7, 0, 1], [3 / 7, 0, 0]),
        ("coverage", [0.36, 0, 0.64], [0.36, 0, 0]),
    ],
)
def test_title_match(form, score, expected, weights):
    titles = form(np.array([[3.0, 4, 0], [0, 0, 0], [0, 0, 2]]))
    X = form(np.array([[6.0, 0, 8], [0, 0, 0]]))
    model = make("title-match", score=score)
    model.fit(X, np.eye(2, 3), Context(make_titles=lambda: titles))
    assert_allclose(model.scores(X), [expected, [0, 0, 0]], rtol=1e-6)
    found = model.explain(X, [(0, 0), (0, 1)])
    assert_allclose(found.weights.toarray(), [weights, [0, 0, 0]])
    assert found.rows == [[], []]


def test_examples_turn_a_title_towards_their_own_direction():
    titles, X = np.eye(2, 3), np.array([[0, 0, 5.0]] * 3)
    model = make("title-match", examples=2)
    model.fit(X, np.array([[1, 0]] * 3), Context(make_titles=lambda: titles))
    assert_allclose(model.scores(np.eye(3)), [[0.5**0.5, 0], [0, 1], [0.5**0.5, 0]], rtol=1e-6)


def test_a_label_shares_in_the_matches_of_its_family():
    labels = LabelSpace(["a", "b", "alone"], LabelTable({}, {"a": "family", "b": "family"}))
    model, loaded = (make("title-match", relatives=0.5) for _ in range(2))
    model.fit(np.eye(3), np.eye(3), Context(labels=labels, make_titles=lambda: np.eye(3)))
    loaded.set_state(model.get_state(), 1)
    shared = 0.5 * 0.5**0.5
    for each in model, loaded:
        assert_allclose(each.scores(np.eye(3)[::2]), [[0.5 + shared, shared, 0], [0, 0, 1]], 1e-6)


def test_title_match_needs_fitting_titles():
    X, Y, _ = sample()
    with pytest.raises(ConfigError, match="ready features have no words"):
        make("title-match").fit(X, Y)
    with pytest.raises(DataError, match="labels × features"):
        make("title-match").fit(X, Y, Context(make_titles=lambda: X[:4]))


@pytest.mark.parametrize("name", ["knn", "mlknn"])
def test_explanations_name_the_nearest_rows_with_the_label(name):
    X = np.array([[1, far, 0] for far in (6, 5, 4, 3, 2, 1, 0.5, 0)] + [[0, 0, 1]])
    Y = np.eye(3)[[0, 0, 0, 0, 0, 0, 0, 1, 1]]
    model = make(name, k=2).fit(sparse.csr_matrix(X), Y)
    found = model.explain([[2, 0, 0], [0, 0, 1]], [(0, 0), (0, 1), (0, 2), (1, 0)])
    assert found.rows == [[6, 5, 4, 3, 2], [7], [], []]
    assert found.weights.toarray().tolist() == [[10, 0, 0], [2, 0, 0], [0, 0, 0], [0, 0, 0]]


@forms
@pytest.mark.parametrize("name", NAMES)
def test_scores_depend_on_neither_form_batch_thread_nor_saving(name, form):
    model, loaded, queries = fitted(name, form), make(name), sample()[2]
    loaded.set_state(model.get_state(), 1)
    with ThreadPoolExecutor(4) as pool:
        singly = np.vstack(list(pool.map(loaded.scores, map(sparse.csr_matrix, queries))))
    assert_allclose(singly, model.scores(queries), atol=1e-7)
    assert model.scores(queries[:0]).shape == (0, 5)
    assert model.explain(queries, []).weights.shape == (0, 9)


@forms
@pytest.mark.parametrize("name", NAMES)
def test_bad_input_is_refused(name, form):
    model = fitted(name, form)
    for value, width, cause in [(1, 8, "9 features"), (np.nan, 9, "NaN"), (1e200, 9, "scale")]:
        with pytest.raises(DataError, match=cause):
            model.scores(form(np.full((1, width), value)))
    with pytest.raises(DataError, match="second column"):
        model.explain(np.ones((1, 9)), [(0, 5)])


def damaged(value):
    yield from (None, "text", np.array(1.0))
    if sparse.issparse(value):
        for part, wrong in [("indices", 99), ("indptr", 10**6), ("data", np.nan)]:
            copy = value.copy()
            getattr(copy, part)[1] = wrong
            yield copy
    else:
        yield from (value[..., 1:], value + 1, -value, value.astype(float))


@pytest.mark.parametrize("name", NAMES)
def test_a_damaged_state_is_refused(name):
    state = fitted(name).get_state()
    for key, value in state.items():
        for wrong in damaged(value):
            with pytest.raises(ModelError, match="damaged"):
                make(name).set_state(state | {key: wrong}, 1)


@pytest.mark.parametrize("clf", ["mlknn:k=2", "knn", "title-match:score=share"])
def test_a_saved_pipeline_predicts_the_same(clf, tmp_path):
    texts = [f"{kind} {word}{kind}" for word in "abcdef" for kind in ("bread", "fish")]
    model = Pipeline(clf=clf, decision="top:k=1").fit(texts, [["bread"], ["fish"]] * 6)
    model.save(tmp_path / "m.textcat")
    records = Pipeline.load(tmp_path / "m.textcat").predict(["fish", "bread"])
    assert records == model.predict(["fish", "bread"])
    assert [record["labels"] for record in records] == [["fish"], ["bread"]]
