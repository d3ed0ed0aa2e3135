"""Every kernel path against the definition."""

import numpy as np
import pytest
from scipy import sparse, stats

from textcat_vgram import network, patterns
from textcat_vgram.network import Network
from textcat_vgram.randomness import wire

PATHS = {"bitmaps": (False, 2), "packed-postings": (True, 2), "packed-columns": (True, 0)}


def use(monkeypatch, path):
    packed, dense_share = PATHS[path]
    monkeypatch.setattr(network, "prefers_packed", lambda *_: packed)
    monkeypatch.setattr(network, "suits_table", lambda *_: False)
    monkeypatch.setattr(network, "suits_itemsets", lambda *_: False)
    monkeypatch.setattr(patterns, "_DENSE_SHARE", dense_share)


def plain_distances(stored, queries, synapses):
    """Queries × entries, for the neuron that reads the features `synapses`."""

    def encode(X):
        return X[:, synapses] > X[:, np.roll(synapses, -1)]

    return (encode(queries)[:, None] != encode(stored)[None]).sum(axis=2)


def answers_of(net, queries):
    [(_, answers)] = net.answer(sparse.csr_matrix(queries), threads=2)
    return answers


def random_case(seed):
    """Few distinct values and skewed features, so that ties and long runs of one weight abound."""
    rng = np.random.default_rng(seed)
    features, entries = rng.choice([1, 2, 9, 70, 400]), rng.choice([1, 3, 64, 65, 513, 1500])
    synapses = rng.choice([1, 2, 7, 63, 64, 65, 200, 700])
    share = rng.choice([0, 0.02, 0.3, 3, 1000]) / np.arange(1, features + 1) ** 0.5
    values = rng.choice([1, 2, 3] if seed % 2 else [-2, -1, 1, 2], (entries + 50, features))
    X = values * (rng.random(values.shape) < share)
    stored, queries = X[:entries], np.vstack([X[entries:], X[:5], X[-5:], -X[:2], 0 * X[:2]])
    return stored.astype(float), queries.astype(float), int(synapses)


@pytest.mark.parametrize("seed", range(80))
def test_every_path_finds_the_nearest_entries_and_draws_the_same_one(seed, monkeypatch):
    stored, queries, synapses = random_case(seed)
    results = []
    for path in PATHS:
        use(monkeypatch, path)
        net = Network(sparse.csr_matrix(stored), 3, synapses, seed)
        results += [answers_of(net, queries) for _ in range(3)]  # built, kept, and from the cache
        assert net._cache
    for other in results[1:]:
        np.testing.assert_array_equal(other, results[0])
    for wires, winners, ties, nearest in zip(net.wiring, *results[0], strict=True):
        distances = plain_distances(stored, queries, wires)
        np.testing.assert_array_equal(nearest, distances.min(axis=1))
        np.testing.assert_array_equal(ties, (distances == nearest[:, None]).sum(axis=1))
        np.testing.assert_array_equal(distances[np.arange(len(queries)), winners], nearest)


@pytest.mark.parametrize("seed", range(1, 160, 2))
def test_the_table_answers_as_the_bitmaps_do(seed, monkeypatch):
    stored, queries, synapses = random_case(seed)
    repeats = -(-synapses // stored.shape[1])
    synapses = synapses if repeats <= 20 else 20 * stored.shape[1]
    most = 126 // min(repeats, 20)
    stored, queries = (abs(X) * ((X != 0).cumsum(axis=1) <= most) for X in (stored[:1024], queries))
    stored = stored[(stored != 0).sum(axis=1).cumsum() * min(repeats, 20) <= 30_000]
    net = Network(sparse.csr_matrix(stored), 130, synapses, seed)
    answers = answers_of(net, queries)
    assert not net._used
    use(monkeypatch, "bitmaps")
    np.testing.assert_array_equal(answers_of(net, queries), answers)
    assert net._used


@pytest.mark.parametrize("X", [[[-1, 2]], *map(np.ones, [(1, 127), (1025, 1), (301, 100)])])
def test_the_table_is_not_for_negative_values_heavy_patterns_or_many_documents(X):
    assert not network.suits_table(sparse.csr_matrix(X), synapses=1)


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("seed", range(12))
def test_the_draws_reach_each_tie_exactly_once(path, seed, monkeypatch):
    """Sweep the draw over its range: neuron r, wired like the rest, draws rank r."""
    stored, queries, synapses = random_case(seed)
    use(monkeypatch, path)
    wires = wire(seed, 1, synapses, stored.shape[1])
    for query, distances in zip(
        queries[::16], plain_distances(stored, queries[::16], wires[0]), strict=True
    ):
        tied = np.flatnonzero(distances == distances.min())
        draws = ((np.arange(len(tied)) + 0.5) / len(tied) * 2**32).astype(np.uint32)[:, None]

        def sweep(found, seed, first, draws=draws):
            return draws[first : first + len(getattr(found, "weights", found))]

        monkeypatch.setattr(network, "draw_for_words", sweep)
        monkeypatch.setattr(network, "draw_for_postings", sweep)
        net = Network(sparse.csr_matrix(stored), len(tied), synapses, seed)
        net.wiring[:] = wires
        assert sorted(answers_of(net, query[None]).entries[:, 0]) == list(tied)


@pytest.mark.parametrize("path", PATHS)
def test_draws_are_uniform_over_neurons_patterns_and_seeds(path, monkeypatch):
    use(monkeypatch, path)
    stored = sparse.csr_matrix((7, 100))
    queries = np.random.default_rng(0).random((3000, 100))
    samples = [
        answers_of(Network(stored, 3000, 4, 0), 0 * queries[:1]).entries,
        answers_of(Network(stored, 1, 100, 0), queries).entries,
        [answers_of(Network(stored, 1, 4, seed), queries[:1]).entries for seed in range(300)],
    ]
    for winners in samples:
        assert stats.chisquare(np.bincount(np.ravel(winners), minlength=7)).pvalue > 0.001


def test_a_feature_repeats_only_when_there_are_too_few():
    assert all(len(set(wires)) == 50 for wires in wire(0, 20, 50, 50))
    assert all(set(np.bincount(wires)) == {3, 4} for wires in wire(0, 20, 50, 15))
    assert stats.chisquare(np.bincount(wire(0, 2000, 5, 40).ravel())).pvalue > 0.001


def test_wiring_and_draws_never_change_because_saved_models_hold_only_the_seed():
    net = Network(sparse.csr_matrix((1000, 1000)), 2, 4, seed=7)
    assert net.wiring.tolist() == [[908, 705, 20, 425], [752, 329, 238, 648]]
    answers = answers_of(net, [np.arange(1000.0), np.zeros(1000)])
    assert answers.entries.tolist() == [[118, 119], [390, 848]]


def test_the_cache_stays_within_its_budget_and_changes_no_answer(monkeypatch):
    use(monkeypatch, "bitmaps")
    stored = sparse.random(300, 200, density=0.02, format="csr", random_state=0)
    whole = Network(stored, 256, 64, 0)
    expected = answers_of(whole, stored[:3])
    monkeypatch.setattr(network, "CACHE_BYTES", whole._cache_bytes // 2)
    net = Network(stored, 256, 64, 0)
    for _ in range(2):
        np.testing.assert_array_equal(answers_of(net, stored[:3]), expected)
    assert 0 < sum(a.nbytes for index in net._cache.values() for a in index) <= network.CACHE_BYTES


def test_the_search_is_chosen_by_density():
    assert not network.prefers_packed(8000, 1024, weight=3)
    assert network.prefers_packed(8000, 1024, weight=500)
