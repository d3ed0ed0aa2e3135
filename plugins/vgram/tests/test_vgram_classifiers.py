import copy
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from textcat_core import ConfigError, Context, DataError, ModelError, registry
from textcat_vgram import network
from textcat_vgram.classifiers import VGRAM, VGRAMCor
from textcat_vgram.randomness import wire


@pytest.fixture(params=[VGRAM, VGRAMCor])
def kind(request):
    return request.param


@pytest.fixture
def data():
    """Some documents have no label, and the last label has no document."""
    X = sparse.random(260, 300, density=0.02, format="csr", dtype=np.float32, random_state=0)
    Y = np.random.default_rng(0).random((200, 6)) < [0.4, 0.3, 0.3, 0.1, 0.1, 0]
    return X[:200], sparse.csr_matrix(Y), X[200:]


def with_patterns(*patterns):
    """Documents in which a lone neuron with three synapses sees these patterns."""
    values = {"110": [3, 2, 1], "001": [1, 2, 3], "010": [2, 3, 1], "101": [2, 1, 3]}
    X = np.zeros((len(patterns), 3))
    X[:, wire(0, 1, 3, 3)[0]] = [values[pattern] for pattern in patterns]
    return X


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        pytest.param("vgram", np.eye(3), [0, 1, 0], id="figure 1"),
        pytest.param("vgram-cor", [[0, 1, 0], [1, 0, 1], [1, 1, 1]], [0.5, 0, 0.5], id="figure 2"),
    ],
)
def test_the_papers_lookup_tables(name, labels, expected):
    model = registry.get("classifier", name)(neurons=1, synapses=3)
    table, query = with_patterns("110", "001", "010"), with_patterns("101")
    assert model.fit(table, sparse.csr_matrix(labels)).scores(query).tolist() == [expected]
    for entry, distance in zip(table, [2, 1, 3], strict=True):
        [(_, answers)] = network.Network(sparse.csr_matrix(entry), 1, 3, 0).answer(
            sparse.csr_matrix(query), threads=1
        )
        assert answers.distances.item() == distance


@pytest.mark.parametrize(("votes", "power"), [("equal", 0), ("weighted", -0.5)])
def test_a_score_is_a_labels_votes_over_all_votes(kind, data, votes, power):
    X, Y, queries = data
    model = kind(neurons=40, synapses=64, votes=votes).fit(X, Y)
    [(_, answers)] = model._memory.network.answer(queries, threads=1)
    labels = Y.toarray() if kind is VGRAMCor else np.eye(6)[Y.nonzero()[1]]
    counts = (labels[answers.entries] * answers.ties[..., None] ** float(power)).sum(axis=0)
    scores = model.scores(queries)
    assert scores.dtype == np.float32
    assert_allclose(scores, counts / counts.sum(axis=1, keepdims=True), rtol=1e-6)
    assert not scores[:, -1].any()


def test_vgram_draws_one_of_a_documents_labels_and_cor_gives_them_all():
    X, Y = np.array([[1.0, 2.0]]), [[1, 1]]
    assert sorted(VGRAM(neurons=1).fit(X, Y).scores(X)[0]) == [0, 1]
    assert_allclose(VGRAM(neurons=4000, synapses=2).fit(X, Y).scores(X), 0.5, atol=0.03)
    assert VGRAMCor(neurons=1).fit(X, Y).scores(X).tolist() == [[0.5, 0.5]]


def test_an_unlabelled_document_is_an_empty_answer_in_cor_and_no_entry_in_vgram(kind):
    X = np.eye(2)
    assert kind(neurons=8).fit(X, [[1], [0]]).scores(X).tolist() == [[1], [kind is VGRAM]]
    model = kind(neurons=8).fit(X, [[0], [0]])
    assert model.scores(X).tolist() == [[0], [0]]
    assert model.explain(X, [[0, 0]]).rows == [[]]


@pytest.mark.parametrize("votes", ["equal", "weighted"])
def test_scores_depend_on_no_batch_order_thread_format_or_path(kind, data, votes, monkeypatch):
    X, Y, queries = data
    model = kind(neurons=150, synapses=100, votes=votes)
    expected = model.fit(X, Y).scores(queries, Context(threads=1))
    assert_array_equal(model.scores(queries[::-1], Context(threads=3, seed=5)), expected[::-1])
    assert_array_equal(model.scores(queries.toarray().astype(np.float64)), expected)
    assert_array_equal(copy.deepcopy(model).scores(queries), expected)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(np.vstack(list(pool.map(model.fit(X, Y).scores, queries))), expected)
    monkeypatch.setattr(network, "_BATCH_BYTES", 30_000)
    monkeypatch.setattr(network, "suits_table", lambda *_: False)
    for packed, itemsets in [(False, False), (True, False), (False, True)]:
        monkeypatch.setattr(network, "suits_itemsets", lambda *_, itemsets=itemsets: itemsets)
        monkeypatch.setattr(network, "prefers_packed", lambda *_, packed=packed: packed)
        assert_array_equal(model.fit(X.toarray(), Y).scores(queries), expected)
    assert_array_equal(copy.deepcopy(model).scores(queries), expected)
    assert not np.array_equal(model.fit(X, Y, Context(seed=1)).scores(queries), expected)


def test_input_is_neither_changed_nor_shared(data):
    X, Y, queries = data
    X.data[0] = queries.data[0] = 0
    for array in (queries.data, queries.indices, queries.indptr):
        array.flags.writeable = False
    stored = X.nnz
    model = VGRAMCor(neurons=8).fit(X, Y)
    expected = model.scores(queries)
    assert X.nnz == stored
    X.data[:] = 1
    model.set_state(model.get_state(), 1)
    assert_array_equal(model.scores(queries), expected)


def test_float64_values_too_close_or_large_for_float32_stay_distinct():
    X = np.array([[1, 1 + 1e-12], [1 + 1e-12, 1], [1e300, 1e300]])
    assert_array_equal(VGRAMCor(neurons=8).fit(X, np.eye(3)).scores(X), np.eye(3))


def test_one_feature_and_no_queries(kind):
    model = kind(neurons=2000, synapses=4).fit([[1], [2]], np.eye(2))
    assert_allclose(model.scores([[1]]), 0.5, atol=0.05)
    assert model.scores(np.empty((0, 1))).shape == (0, 2)


def test_wide_sparse_input_is_never_made_dense():
    rng = np.random.default_rng(0)
    cells = np.repeat(np.arange(20_000), 10), rng.integers(200_000, size=200_000)
    X = sparse.csr_matrix((rng.random(200_000), cells), shape=(20_000, 200_000))
    Y = np.eye(2)[np.arange(20_000) % 2]
    tracemalloc.start()
    try:
        scores = VGRAMCor(votes="weighted").fit(X, Y).scores(X[:100])
        assert tracemalloc.get_traced_memory()[1] < 300e6
    finally:
        tracemalloc.stop()
    assert (scores.argmax(axis=1) == Y[:100].argmax(axis=1)).mean() > 0.95


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"neurons": 0}, "neurons"),
        ({"synapses": 10**30}, "synapses"),
        ({"votes": "many"}, "equal or weighted"),
        ({"neurons": 10**9, "synapses": 10**6}, "GB of memory"),
    ],
)
def test_bad_parameters_are_refused(data, parameters, message):
    with pytest.raises(ConfigError, match=message):
        VGRAM(**parameters).fit(*data[:2])


def test_bad_input_is_refused(data):
    X, Y, queries = data
    for bad, message in [(X[:5], "rows of labels"), (X[:, :0], "features"), (X * np.nan, "NaN")]:
        with pytest.raises(DataError, match=message):
            VGRAM().fit(bad, Y)
    model = VGRAM().fit(X, Y)
    with pytest.raises(DataError, match="fitted on 300 features"):
        model.scores(queries[:, :10])
    for pair in [60, 0], [0, 6]:
        with pytest.raises(DataError, match="pairs"):
            model.explain(queries, [pair])


def test_the_state_restores_the_model(kind, data):
    X, Y, queries = data
    model, restored = kind(neurons=32).fit(X, Y, Context(seed=-3)), kind(neurons=32)
    restored.set_state(model.get_state(), model.state_version)
    assert_array_equal(restored.scores(queries), model.scores(queries))


@pytest.mark.parametrize("key", ["features", "labels", "seed"])
@pytest.mark.parametrize("value", [None, -1, 2**64, "7", np.zeros((200, 6))])
def test_a_state_of_the_wrong_types_is_refused(data, key, value):
    with pytest.raises(ModelError, match="damaged"):
        VGRAM().set_state(VGRAM().fit(*data[:2]).get_state() | {key: value}, 1)


@pytest.mark.parametrize("key", ["features", "labels"])
def test_an_inconsistent_state_is_refused(data, key):
    state = VGRAM().fit(*data[:2]).get_state()
    out_of_range = state[key].copy()
    out_of_range.indices[0] = 300
    for wrong in out_of_range, state[key][:-1], state[key].astype(complex):
        with pytest.raises(ModelError, match="damaged"):
            VGRAM().set_state(state | {key: wrong}, 1)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("votes", ["equal", "weighted"])
def test_an_explanation_retraces_the_votes(kind, data, votes, sign):
    X, Y, queries = sign * data[0], data[1], sign * data[2][:4]
    model = kind(neurons=30, synapses=100, votes=votes).fit(X, Y)
    pairs = [(3, 0), (0, 1), (3, 2), (1, 5), (3, 0)]
    explanation = model.explain(queries, pairs)
    _, rows, net, ballot = model._memory
    [(_, answers)] = net.answer(queries, threads=1)
    for (row, label), weights, nearest in zip(pairs, *vars(explanation).values(), strict=True):
        credit, won, cast = np.zeros(300), np.zeros(200), 0
        for wires, entry, ties in zip(net.wiring, *(a[:, row] for a in answers[:2]), strict=True):
            vote = ties**-0.5 if votes == "weighted" else 1
            cast += vote * ballot.labels[entry].nnz
            if ballot.labels[entry, label]:
                won[rows[entry]] += vote
                q, t = queries[row].toarray()[0, wires], X[rows[entry]].toarray()[0, wires]
                shared = (q > np.roll(q, -1)) & (t > np.roll(t, -1))
                credit[np.roll(wires, min(0, sign))[shared]] += vote / max(1, shared.sum())
        assert_allclose(weights.toarray()[0], credit / cast, rtol=1e-5)
        assert set(weights.indices) <= set(queries[row].indices)
        assert_allclose(won[nearest], np.sort(won[won > 0])[::-1][:5])
        assert Y[nearest, label].sum() == len(nearest)
    assert explanation.weights.nnz
    assert model.explain(queries, []).weights.shape == (0, 300)
