"""The nets and the combiner as components: learning, seeds, state and errors."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from textcat_core import (
    ConfigError,
    Context,
    DataError,
    MemberScores,
    ModelError,
    Pipeline,
    read_corpus,
    registry,
)

torch = pytest.importorskip("torch")

SMALL = {
    "fdnn": {"hidden": (32, 16), "learning_rate": 0.01},
    "cnn": {"embedding": 16, "kernels": 4, "kernel_size": 3, "learning_rate": 0.01},
    "fnn": {"hidden": 32, "learning_rate": 0.01},
}
every_net = pytest.mark.parametrize("name", SMALL)
every_output = pytest.mark.parametrize("output", ["sigmoid", "softmax"])


def make(name, **parameters):
    kind = "combiner" if name == "fnn" else "classifier"
    return registry.get(kind, name)(**SMALL[name] | parameters)


def sample(name, documents=300, seed=0):
    """Word l + 1 marks label l. Some documents have no label, and the last label no document."""
    rng = np.random.default_rng(seed)
    Y = rng.random((documents, 5)) < [0.3, 0.3, 0.3, 0.3, 0]
    words = np.hstack([Y * np.arange(1, 6), rng.integers(6, 40, (documents, 6))])
    X = rng.permuted(words, axis=1)
    if name == "fdnn":
        X = sparse.csr_matrix((X[:, :, None] == np.arange(1, 40)).any(axis=1), dtype=np.float32)
    if name == "fnn":  # one member takes each label for the next, and the other guesses
        confused = 0.1 + 0.8 * np.roll(Y, 1, axis=1)
        X = MemberScores([confused, rng.random(Y.shape)], np.full(documents, 11))
    return X, sparse.csr_matrix(Y, dtype=np.float32)


def score(model, X, context=None):
    return (model.combine if model.name == "fnn" else model.scores)(X, context)


def well_ranked(scores, Y):
    """The share of labelled documents whose labels all outscore the others."""
    truth = Y.toarray() > 0
    right = np.where(truth, scores, 1).min(axis=1) > np.where(truth, 0, scores).max(axis=1)
    return right[truth.any(axis=1)].mean()


@every_net
@every_output
def test_it_learns(name, output):
    model = make(name, output=output, epochs=12).fit(*sample(name))
    X, Y = sample(name, seed=1)
    scores = score(model, X)
    assert scores.dtype == np.float32
    assert well_ranked(scores, Y) > 0.9
    if output == "softmax":
        np.testing.assert_allclose(scores.sum(axis=1), 1, atol=1e-5)
    else:
        assert ((scores > 0.5) == Y.toarray()).mean() > 0.95


@pytest.mark.parametrize("name", ["fdnn", "cnn"])
def test_it_learns_on_the_path_of_other_devices(name, monkeypatch):
    X, Y = sample(name)
    with monkeypatch.context() as patch:
        patch.setattr("textcat_neural.devices.has_kernels", lambda tensor: False)
        model = make(name, epochs=8).fit(X, Y)
        scores = model.scores(X)
    assert well_ranked(scores, Y) > 0.9
    np.testing.assert_allclose(model.scores(X), scores, atol=1e-5)


@pytest.mark.parametrize("name", ["fdnn", "cnn"])
@pytest.mark.parametrize("documents", [1, 4])
def test_a_few_documents_are_all_learned(name, documents):
    X = np.arange(1, documents + 1)[:, None] if name == "cnn" else np.eye(documents)
    Y = sparse.csr_matrix(np.eye(documents, 5))
    assert ((make(name).fit(X, Y).scores(X) > 0.5) == Y.toarray()).all()


@every_output
def test_the_combiner_starts_at_the_average(output):
    members, Y = sample("fnn")
    model = make("fnn", output=output, learning_rate=1e-12, epochs=1).fit(members, Y)
    average = np.mean(members.scores, axis=0)
    if output == "softmax":
        average /= average.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.combine(members), average, atol=1e-3)


def test_training_stops_early_on_noise_and_closes_its_bar():
    (X, _), (_, Y), calls = sample("fdnn"), sample("fdnn", seed=1), []
    make("fdnn", epochs=100).fit(X, Y, Context(progress=lambda *call: calls.append(call[1:])))
    assert calls[0] == (0, 100)
    assert calls[-1] == (100, 100)
    assert len(calls) < 20


def test_epochs_past_the_best_one_leave_no_trace():
    (X, _), (_, Y) = sample("fdnn"), sample("fdnn", seed=1)
    brief, patient = (make("fdnn", patience=n).fit(X, Y).scores(X) for n in (3, 6))
    assert np.array_equal(brief, patient)


@every_net
def test_the_seed_alone_decides_and_torch_is_left_as_it_was(name):
    X, Y = sample(name)

    def run(seed, threads):
        context = Context(seed=seed, threads=threads, device="cpu")
        return score(make(name, epochs=2).fit(X, Y, context), X, context)

    generator, threads = torch.get_rng_state(), torch.get_num_threads()
    alone = run(0, 1)
    with ThreadPoolExecutor(3) as pool:
        same, other, again = pool.map(run, [0, 1, 0], [2, 1, 3])
    assert np.array_equal(alone, same)
    assert np.array_equal(alone, again)
    assert not np.array_equal(alone, other)
    assert torch.equal(torch.get_rng_state(), generator)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


@pytest.fixture(scope="module", params=SMALL)
def fitted(request):
    return make(request.param, epochs=1).fit(*sample(request.param))


def test_the_state_is_plain_arrays_and_restores_the_scores(fitted):
    state, restored = fitted.get_state(), make(fitted.name)
    state["weights"] = {
        name: np.frombuffer(array.tobytes(), np.float32).reshape(array.shape)  # read-only
        for name, array in state["weights"].items()
    }
    restored.set_state(state, 1)
    X, _ = sample(fitted.name, seed=2)
    assert np.array_equal(score(restored, X), score(fitted, X))


@pytest.mark.parametrize(
    "damage",
    [lambda a: a[:-1], lambda a: a[None], lambda a: a * np.nan, np.int32, list, lambda a: None],
)
def test_a_damaged_weight_is_refused(fitted, damage):
    for name, array in fitted.get_state()["weights"].items():
        state = fitted.get_state()
        state["weights"][name] = damage(array)
        with pytest.raises(ModelError, match="damaged"):
            make(fitted.name).set_state(state, 1)


@pytest.mark.parametrize(
    "change", [{"inputs": 7}, {"inputs": "2"}, {"weights": {}}, {"weights": 1}]
)
def test_an_inconsistent_state_is_refused(fitted, change):
    with pytest.raises(ModelError, match="damaged"):
        make(fitted.name).set_state(fitted.get_state() | change, 1)


@pytest.mark.parametrize(("cuda", "chosen"), [(False, "cpu"), (True, "cuda")])
def test_no_untested_device_is_chosen_in_silence(cuda, chosen, monkeypatch, recwarn):
    from textcat_core.devices import _say_once_that_cuda_is_untested, choose_device

    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    _say_once_that_cuda_is_untested.cache_clear()
    named = ["cpu", "mps", chosen]
    assert [choose_device(name).type for name in named] == named
    assert not recwarn
    assert [choose_device("auto").type, choose_device("auto").type] == [chosen, chosen]
    assert len(recwarn) == cuda
    assert all(re.search("chose cuda.*tested.*--device cpu", str(w.message)) for w in recwarn)


@every_net
@pytest.mark.filterwarnings("ignore:The device 'auto' chose cuda")
def test_off_the_cpu_one_thread_at_a_time_calls_torch(name, monkeypatch):
    """The device is simulated: tensors stay on the CPU, and all else takes it for cuda."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, device: tensor)
    monkeypatch.setattr("textcat_neural.devices.has_kernels", lambda tensor: False)
    model, (X, Y), context = make(name, epochs=1), sample(name), Context(threads=4)
    logits, callers, inside = model.logits, [], threading.Lock()

    def watched(*arguments):
        callers.append(threading.get_ident())
        assert inside.acquire(blocking=False), "two threads are in torch at once"
        try:
            time.sleep(0.001)  # lets any other thread in
            return logits(*arguments)
        finally:
            inside.release()

    model.logits = watched
    alone = score(model.fit(X, Y, context), X, context)
    assert set(callers) == {threading.get_ident()}
    with ThreadPoolExecutor(4) as pool:
        for together in pool.map(lambda _: score(model, X, context), range(4)):
            assert np.array_equal(together, alone)


@every_output
@pytest.mark.parametrize("name", ["fdnn", "cnn"])
def test_the_heavier_of_two_contradicting_copies_wins(name, output):
    X, _ = sample(name)
    X, Y = X[[0] * 16], np.eye(2)[[0, 1] * 8]
    for heavy in 0, 1:
        context = Context(weights=1 + 19 * Y[:, heavy])
        model = make(name, output=output, learning_rate=0.01).fit(X, Y, context)
        assert model.scores(X[:1])[0, heavy] > 0.75


def test_an_unavailable_device_is_named(fitted, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    X, Y = sample(fitted.name)
    with pytest.raises(ConfigError, match=r"'cuda' is not available.*--device cpu"):
        make(fitted.name).fit(X, Y, Context(device="cuda"))
    with pytest.raises(ConfigError, match="auto, cpu, cuda or mps"):
        score(fitted, X, Context(device="tpu"))


def test_ids_that_training_never_saw_are_unknown_words():
    model = make("cnn", epochs=1).fit(*sample("cnn"))
    scores = model.scores(np.array([[1, 0, 2], [1, 10**6, 2]]))
    np.testing.assert_allclose(scores[0], scores[1], atol=1e-6)
    assert model.scores(np.zeros((0, 3), int)).shape == (0, 5)


def test_bad_input_is_refused_with_its_cause():
    (ids, Y), (bags, _), (members, _) = sample("cnn"), sample("fdnn"), sample("fnn")
    for X, cause in (bags, "--rep sequence"), (-ids, "outside"), (ids / 2, "whole numbers"):
        with pytest.raises(DataError, match=cause):
            make("cnn").fit(X, Y)
    with pytest.raises(DataError, match="needs documents"):
        make("fdnn").fit(bags[:0], Y[:0])
    with pytest.raises(DataError, match="fitted on"):
        make("fnn", epochs=1).fit(members, Y).combine(MemberScores(members.scores[:1], ids[:, 0]))
    with pytest.raises(ModelError, match="not fitted"):
        make("fdnn").scores(bags)
    with pytest.raises(ConfigError, match="memory"):
        make("fdnn", hidden=(10**7, 10**7)).fit(bags, Y)
    with pytest.raises(ConfigError, match="at least one layer"):
        make("fdnn", hidden=()).fit(bags, Y)
    with pytest.raises(ConfigError, match="diverged"):
        make("fdnn", learning_rate=1).fit(bags * 3e38, Y)


def test_an_ensemble_trains_saves_and_evaluates(textcat):
    fdnn = "fdnn:hidden=32,learning-rate=0.01,epochs=4"
    cnn = "cnn:embedding=16,kernels=4,kernel-size=2,learning-rate=0.01,epochs=4,output=softmax"
    members = "--clf", fdnn, "--clf", cnn, "--combiner", "fnn:hidden=16,epochs=2"
    textcat("train", "demo", *members, "--dev", 0.3, "-o", "nets.textcat")
    result = json.loads(textcat("evaluate", "nets.textcat", "demo", "--json").stdout)
    assert result["metrics"]["micro-f1"]["mean"] > 0.7


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[3].glob("configs/*.toml")))
def test_the_papers_configs_resolve(path):
    config = Pipeline(config=path).resolve(read_corpus("demo"))
    assert len(config.members) == (4 if config.combiner else 1)
