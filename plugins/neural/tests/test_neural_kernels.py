"""The fast layers and optimizer against their plain definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

torch = pytest.importorskip("torch")

from textcat_neural import devices  # noqa: E402
from textcat_neural.cnn import CNN  # noqa: E402
from textcat_neural.fdnn import FDNN  # noqa: E402
from textcat_neural.network import Pass, loss, targets  # noqa: E402
from textcat_neural.optimizer import LazyAdam  # noqa: E402
from textcat_neural.relevance import word_rates  # noqa: E402

F = torch.nn.functional
WORDS, LABELS = 60, 3


@pytest.fixture(scope="module", params=["compiled", "torch"])
def path(request):
    """The second runs, on the CPU, the code that every other device gets."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "torch":
            patch.setattr(devices, "has_kernels", lambda tensor: False)
        yield


def normal(rng, shape):
    return torch.from_numpy(rng.standard_normal(shape, dtype=np.float32))


def literal_cnn(weights, X):
    size, rows = weights["kernels"].shape[1], []
    for ids in X:
        text = np.trim_zeros(ids, "b").tolist() or [0]
        ids = torch.tensor(text + [0] * (size - 1))
        image = (weights["embedding"][ids] * (ids > 0)[:, None])[None, None]
        maps = F.conv2d(image, weights["kernels"][:, None, :, None], weights["kernels_bias"][:, 0])
        rows.append(F.max_pool2d(maps.relu(), (len(text), 1)).flatten())
    return F.linear(torch.stack(rows), weights["output"], weights["output_bias"])


def literal_fdnn(weights, X):
    units = torch.from_numpy(X.toarray()).double() @ weights["embedding"]
    units = (units + weights["embedding_bias"]).relu()
    units = F.linear(units, weights["hidden0"], weights["hidden0_bias"]).relu()
    return F.linear(units, weights["output"], weights["output_bias"])


def assert_same_function(net, literal, X, rng):
    weights = {name: normal(rng, w.shape) for name, w in net.layout(WORDS, LABELS).items()}
    exact = {name: weight.double().requires_grad_() for name, weight in weights.items()}
    run, direction = Pass(weights, threads=2, rng=rng), normal(rng, (X.shape[0], LABELS))
    ours, wanted = net.logits(run, X), literal(exact, X)
    torch.testing.assert_close(ours.double(), wanted, atol=2e-3, rtol=1e-4)
    ours.backward(direction)
    wanted.backward(direction.double())
    assert run.used.keys() == weights.keys()
    for name, (values, rows) in run.used.items():
        gradient = torch.zeros_like(exact[name])
        gradient[slice(None) if rows is None else rows] = values.grad.double()
        torch.testing.assert_close(gradient, exact[name].grad, atol=2e-3, rtol=1e-4)


def padded_texts(rng, documents, length):
    X = rng.integers(0, WORDS, (documents, length), dtype=np.int32)
    return X * (np.arange(length) < rng.integers(0, length + 1, (documents, 1)))


@given(
    seed=st.integers(0, 999),
    embedding=st.sampled_from([1, 5, 16, 33, 130]),
    kernels=st.integers(1, 9),
    size=st.sampled_from([1, 2, 5, 16, 19]),
    length=st.integers(1, 40),
)
def test_cnn_equals_conv2d_and_max_pooling(path, seed, embedding, kernels, size, length):
    rng = np.random.default_rng(seed)
    net = CNN(embedding=embedding, kernels=kernels, kernel_size=size, dropout=0, word_dropout=0)
    assert_same_function(net, literal_cnn, padded_texts(rng, 6, length), rng)


def test_cnn_equals_conv2d_at_its_default_sizes(path):
    rng = np.random.default_rng(0)
    net = CNN(dropout=0, word_dropout=0)
    assert_same_function(net, literal_cnn, padded_texts(rng, 3, 50), rng)


@given(seed=st.integers(0, 999), density=st.sampled_from([0, 0.02, 0.3, 1]))
def test_fdnn_equals_a_dense_input_layer(seed, density):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((7, WORDS), dtype=np.float32) * (rng.random((7, WORDS)) < density)
    net = FDNN(hidden=(9, 4), dropout=0, word_dropout=0)
    assert_same_function(net, literal_fdnn, sparse.csr_matrix(X), rng)


@given(seed=st.integers(0, 999), extra=st.integers(1, 50))
def test_padding_and_batch_do_not_change_the_logits(path, seed, extra):
    rng = np.random.default_rng(seed)
    net, X = CNN(embedding=6, kernels=3, kernel_size=8), padded_texts(rng, 5, 12)
    X[:, 2] = 0  # an unknown word inside the text
    weights = {name: normal(rng, w.shape) for name, w in net.layout(WORDS, LABELS).items()}
    padded = net.logits(Pass(weights), np.pad(X, ((0, 0), (0, extra))))
    alone = [net.logits(Pass(weights), np.trim_zeros(ids, "b")[None]) for ids in X]
    torch.testing.assert_close(padded, torch.cat(alone), atol=1e-4, rtol=1e-4)


@given(seed=st.integers(0, 999), columns=st.integers(1, 40))
def test_lazy_adam_equals_sparse_adam(path, seed, columns):
    rng = np.random.default_rng(seed)
    start, rates = normal(rng, (8, columns)), torch.linspace(0.01, 0.1, 8)
    ours, theirs = start.clone(), torch.zeros_like(start, requires_grad=True)
    lazy = LazyAdam({"w": ours}, {"w": rates}, threads=2)
    # SparseAdam has one rate for all rows, so it moves at rate 1 and each row is scaled afterwards.
    peer = torch.optim.SparseAdam([theirs], lr=1)
    for _ in range(5):
        rows = torch.from_numpy(np.flatnonzero(rng.random(8) < 0.4))
        gradient = normal(rng, (len(rows), columns))
        lazy.step("w", gradient, rows)
        theirs.grad = torch.sparse_coo_tensor(
            rows[None], gradient, theirs.shape, check_invariants=True
        )
        peer.step()
    wanted = start + rates[:, None] * theirs.detach()
    torch.testing.assert_close(ours, wanted, atol=1e-5, rtol=1e-4)


def test_softmax_aims_at_the_label_vector_over_its_sum():
    wanted = targets(np.array([[1, 1, 0], [0, 0, 0]], np.float32), "softmax")
    assert wanted.tolist() == [[0.5, 0.5, 0], [0, 0, 0]]
    logits = torch.zeros((2, 3), requires_grad=True)
    loss(logits, torch.from_numpy(wanted), "softmax").backward()
    torch.testing.assert_close(logits.grad, torch.tensor([[-1, -1, 2], [0, 0, 0]]) / 12)


def test_a_keyword_learns_faster_than_a_common_or_a_chance_word():
    labelled = np.arange(100) < 30
    X = sparse.csr_matrix(np.stack([labelled, np.ones(100), np.arange(100) == 0], axis=1))
    keyword, common, chance = word_rates(X, sparse.csr_matrix(labelled[:, None], dtype=np.float32))
    assert keyword > 10 * max(common, chance)
    assert min(common, chance) > 0
