"""The search by itemsets against the definition."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from textcat_vgram import itemset_index, itemsets, network
from textcat_vgram.itemset_choice import suits_itemsets
from textcat_vgram.itemset_search import search_itemsets
from textcat_vgram.network import Network
from textcat_vgram.randomness import bit_keys, draw_keys, random_word, wire


def plain_answers(stored, queries, wiring, seed):
    """Entries, ties and distances, each neurons × queries. Ties are in order of weight and row."""
    answers = []
    for wires, key in zip(wiring, draw_keys(np.uint64(seed), len(wiring)), strict=True):
        t, q = (X[:, wires] > X[:, np.roll(wires, -1)] for X in (stored, queries))
        order = np.argsort(t.sum(axis=1), kind="stable")
        distances = q.astype(np.float32) @ (1 - 2 * t[order].T.astype(np.float32)) + t[order].sum(1)
        tied = distances == distances.min(axis=1, keepdims=True)
        draws = random_word.py_func(key, q @ bit_keys(len(wires))) >> np.uint64(32)
        ranks = draws.astype(np.int64) * tied.sum(axis=1) >> 32
        drawn = (tied.cumsum(axis=1) > ranks[:, None]).argmax(axis=1)
        answers.append([order[drawn], tied.sum(axis=1), distances.min(axis=1)])
    return np.swapaxes(answers, 0, 1)


def texts(rng, count, features, length):
    """Skewed features with few distinct values, so that bits are often cleared and ties many."""
    share = 1 / np.arange(1, features + 1)
    present = rng.random((count, features)) < length * rng.permutation(share) / share.sum()
    return present * rng.choice([1.0, 2.0, 3.0], present.shape)


def network_of(stored, neurons, synapses, seed, monkeypatch):
    monkeypatch.setattr(network, "suits_table", lambda *_: False)
    monkeypatch.setattr(network, "suits_itemsets", lambda *_: True)
    return Network(sparse.csr_matrix(stored), neurons, synapses, seed)


def check(net, stored, queries, seed):
    [(_, answers)] = net.answer(sparse.csr_matrix(queries), threads=1 + seed % 2)
    np.testing.assert_array_equal(answers, plain_answers(stored, queries, net.wiring, seed))


@pytest.mark.parametrize("seed", range(60))
def test_itemsets_answer_as_the_definition_does(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    entries, features = rng.choice([1, 3, 64, 65, 400]), rng.choice([1, 2, 9, 40, 200])
    X = texts(rng, entries + 70, features, rng.choice([0, 1, 4, 15]))
    stored, queries = X[:entries], np.vstack([X[entries:], X[:3], 0 * X[:1]])
    monkeypatch.setattr(itemset_index, "_LEAST_SUPPORT", rng.choice([1, 3, 20, 1000]))
    monkeypatch.setattr(itemsets, "_MOST_OF_A_SIZE", rng.choice([5, 4096]))
    synapses = int(rng.choice([1, features // 2 + 1, features, 2 * features + 1]))
    net = network_of(stored, int(rng.choice([1, 64, 70])), synapses, seed, monkeypatch)
    check(net, stored, queries, seed)
    assert net._itemsets
    assert not net._cache


def test_many_steps_and_hits_are_taken_in_parts(monkeypatch):
    X = texts(np.random.default_rng(0), 2400, 12, 6)
    monkeypatch.setattr(itemset_index, "_LEAST_SUPPORT", 5000)
    check(network_of(X[:1600], 16, 8, 0, monkeypatch), X[:1600], X[1600:], 0)


def test_heavy_entries_are_searched_and_heavy_long_or_negative_queries_are_left(monkeypatch):
    rng = np.random.default_rng(0)
    stored, queries = np.split(texts(rng, 220, 900, 8), [200])
    stored[:20], queries[3] = rng.random((20, 900)), rng.random(900)
    queries[7, :300], queries[8, :200], queries[9, 5] = 1, rng.random(200), -1
    queries[10, :50] = stored[0, :50]
    for synapses, expected in (600, [3, 7, 8, 9]), (20, [3, 7, 9]):
        net = network_of(stored, 64, synapses, 0, monkeypatch)
        check(net, stored, queries, 0)
        _, left = search_itemsets(net._itemsets, sparse.csr_matrix(queries), np.uint64(0), 1)
        assert left.tolist() == expected


def test_an_index_that_would_be_too_large_is_not_kept(monkeypatch):
    X = texts(np.random.default_rng(0), 100, 30, 5)
    monkeypatch.setattr(network, "CACHE_BYTES", 100)
    net = network_of(X, 64, 20, 0, monkeypatch)
    check(net, X, X[:5], 0)
    assert net._itemsets is None


def test_the_itemsets_are_the_frequent_sets_of_up_to_four_features():
    X = sparse.csr_matrix(texts(np.random.default_rng(0), 200, 15, 6))
    found = itemsets.find_itemsets(X.indptr, X.indices, 15, support=10)
    subsets = (s for x in X for n in range(5) for s in itertools.combinations(x.indices, n))
    expected = {subset: count for subset, count in Counter(subsets).items() if count >= 10}
    assert len(found.sizes) == len(expected)
    for subset, count in expected.items():
        itemset = 0
        for column in subset:
            itemset = found.children[itemset, found.numbers[column]]
        assert (found.sizes[itemset], np.diff(found.starts)[itemset]) == (len(subset), count)


def test_itemsets_are_for_short_distinct_documents_that_fill_their_patterns():
    X, wiring = sparse.random(500, 200, density=0.06, format="csr", rng=0), wire(0, 128, 100, 200)
    assert suits_itemsets(X, wiring, 1e9)
    assert not suits_itemsets(X, wiring, 1e3)
    assert not suits_itemsets(X, wiring[:, :10], 1e9)
    assert not suits_itemsets(X, wiring[:10], 1e9)
    for other in -X, X[np.arange(500) % 5], sparse.csr_matrix(X.toarray() + 1):
        assert not suits_itemsets(other, wiring, 1e9)
