"""What `linear` promises as a component."""

import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

from textcat_core import ConfigError, Context, DataError, ModelError
from textcat_linear.classifier import Linear

both_losses = pytest.mark.parametrize("loss", ["squared-hinge", "logistic"])


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = sparse.random(300, 60, density=0.08, format="csr", dtype=np.float32, random_state=0)
    return X, X @ rng.normal(size=(60, 40)) > 1


@both_losses
def test_scores_depend_on_neither_threads_nor_batch_nor_layout(data, loss):
    X, Y = data
    one, three = Context(threads=1), Context(threads=3)
    expected = Linear(loss=loss).fit(X, Y, one).scores(X, one)
    model = Linear(loss=loss).fit(X.toarray(), sparse.csr_matrix(Y), three)
    np.testing.assert_array_equal(model.scores(X.tocsc(), three), expected)
    np.testing.assert_array_equal(np.vstack([model.scores(row) for row in X]), expected)
    assert model.scores(X[:0]).shape == (0, 40)


def test_input_is_not_kept(data):
    kept = Linear().fit(*data).get_state()["examples"]["features"]
    assert not np.shares_memory(kept.data, data[0].data)


@both_losses
@pytest.mark.parametrize("labels", [2, 3])
def test_three_documents_with_a_label_on_all_and_one_on_none(loss, labels):
    Y = np.array([[1, 0, 1], [1, 0, 0], [1, 0, 0]])[:, :labels]
    scores = Linear(loss=loss).fit(np.eye(3), Y).scores(np.eye(3))
    np.testing.assert_array_equal(scores[:, :2], [[1, 0]] * 3)
    assert (scores[0, 2:] > scores[1:, 2:]).all()


def test_empty_rows_give_the_prior():
    X, Y = sparse.csr_matrix((8, 3)), np.arange(8)[:, None] < 2
    scores = Linear(loss="logistic", tolerance=1e-3).fit(X, Y).scores(X)
    np.testing.assert_allclose(scores, 0.25, atol=1e-3)


def test_far_margins_keep_their_order_and_never_score_zero():
    model = Linear().fit(np.array([[1.0], [-1.0]]), np.array([[1], [0]]))
    scores = model.scores(np.array([[-3e38], [-40], [-39], [0], [3e38]]))[:, 0]
    assert scores[0] > 0
    assert (np.diff(scores) > 0).all()
    assert scores[-1] == 1


def test_a_problem_too_hard_gets_a_warning():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(100, 3)), rng.random((100, 1)) < 0.5
    with pytest.warns(UserWarning, match="lower c"):
        Linear(c=1e6).fit(X, Y)


def test_bad_input_is_refused_with_its_cause(data):
    X, Y = data
    with pytest.raises(ConfigError, match="'c'"):
        Linear(c=0).fit(X, Y)
    with pytest.raises(DataError, match="needs documents"):
        Linear().fit(X[:0], Y[:0])
    with pytest.raises(DataError, match="too large"):
        Linear().fit(X * 1e30, Y)
    with pytest.raises(DataError, match="60 features"):
        Linear().fit(X, Y).scores(X[:, :5])
    for pairs in [(0, 40)], [(300, 0)]:
        with pytest.raises(DataError):
            Linear().fit(X, Y).explain(X, pairs)


def test_explanations_are_the_margins_terms_and_the_nearest_examples(data):
    X, Y = data
    model = Linear().fit(X[:250], Y[:250])
    new = sparse.vstack([X[250:], sparse.csr_matrix((1, 60))], format="csr")
    pairs = [(row, row * 7 % 5) for row in range(51)] + [(3, 1), (3, 39)]
    explanation, weights = model.explain(new, pairs), model.get_state()["weights"].toarray()
    cosines = cosine_similarity(new, X[:250])
    for (row, label), terms, rows in zip(pairs, explanation.weights, explanation.rows, strict=True):
        np.testing.assert_allclose(terms.toarray(), new[row].toarray() * weights[:, label], 1e-6)
        near = cosines[row] * Y[:250, label]
        np.testing.assert_allclose(near[rows], np.sort(near[near > 0])[::-1][:5], 1e-5)
    assert max(map(len, explanation.rows)) == 5
    assert model.explain(new, []).weights.shape == (0, 60)


@pytest.mark.parametrize("examples", [True, False])
def test_the_state_restores_scores_and_explanations(data, examples):
    X, Y = data
    model, copy = Linear(examples=examples).fit(X, Y), Linear(examples=examples)
    copy.set_state(model.get_state(), 1)
    np.testing.assert_array_equal(copy.scores(X), model.scores(X))
    row, label = np.argwhere(Y)[0]
    assert copy.explain(X, [(row, label)]).rows[0][:1] == ([row] if examples else [])
    assert ("examples" in model.get_state()) == examples


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state.pop("weights"),
        lambda state: state.pop("examples"),
        lambda state: state.update(bias=state["bias"][1:]),
        lambda state: state.update(trained=state["bias"]),
        lambda state: state["bias"].fill(np.nan),
        lambda state: state["weights"].data.fill(np.inf),
        lambda state: state["weights"].indices.fill(40),
        lambda state: state["weights"].indptr.put(5, 10**6),
        lambda state: state["examples"].update(labels=state["examples"]["labels"][1:]),
        lambda state: state["examples"].update(features=state["examples"]["features"][:, 1:]),
    ],
)
def test_a_damaged_state_is_refused(data, damage):
    state = Linear().fit(*data).get_state()
    damage(state)
    with pytest.raises(ModelError, match="damaged"):
        Linear().set_state(state, 1)


def test_from_a_file_to_a_prediction(textcat, tmp_path):
    topics = {"bread": "flour yeast oven dough", "car": "engine wheel brake fuel"}
    rows = [
        {"id": f"{label}{i}", "text": f"{words.split()[i % 4]} item{i}", "labels": [label]}
        for label, words in topics.items()
        for i in range(20)
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    textcat("train", "a.jsonl", "--clf", "linear:loss=logistic,c=10", "-o", "m.textcat")
    textcat("predict", "m.textcat", "--text", "yeast", "--explain", "-o", "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text())
    assert record["labels"] == ["bread"]
    assert "bread1" in json.dumps(record["suggestions"][0])


def test_weights_kept_with_their_zeros_give_the_very_same_scores(data, monkeypatch):
    X, Y = data
    dense = Linear().fit(X, Y).scores(X)
    monkeypatch.setattr("textcat_linear.scoring._DENSE_LABELS", 0)
    assert (Linear().fit(X, Y).scores(X) == dense).all()
