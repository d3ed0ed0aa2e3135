"""Self-training: labels spread over the clusters of uncoded texts, and then teach a regression.

Each cluster starts with the labels that a regression on the titles and documents gives it, and
those of a first model. Then, for a few rounds, the labels are averaged over neighbouring clusters,
evened out so that none takes over, and the regression is fitted again on the clusters too.
"""

import numpy as np
from scipy import linalg, sparse

from textcat_ensemble.clusters import Floats, Vectors, cosines, nearest

_SHARPNESS = 2
_PENALTY = 0.3
_ROUNDS = 3
_NEIGHBOURS, _STEPS, _ONE_WAY = 5, 2, 0.2
_FEWEST_PAIRS = 25
_TEXT_WEIGHT = 0.3
"""Of an uncoded text, beside 1 for a title."""
_DOCUMENT_WEIGHT = 6
"""In the last fits: a person's label must hold against a cluster that believes otherwise."""


def kernel(vectors: Vectors, others: Vectors) -> Floats:
    near = cosines(vectors, others)
    near -= 1
    near *= _SHARPNESS
    return np.exp(near, out=near)


def shares(scores: Floats, power: int) -> Floats:
    """Each row's scores above its mean, raised to a power and scaled to a sum of 1."""
    above = (scores - scores.mean(axis=1, keepdims=True)).clip(min=0)
    return _summing_to_one((above / above.max(axis=1, keepdims=True).clip(min=1e-9)) ** power)


def self_train(
    rows: Vectors, sizes: Floats, first: Floats | None, Y: Floats, weights: Floats, documents: int
) -> Floats:
    """The coefficients, rows × labels, of a kernel ridge regression on clusters and known rows.

    Args:
        rows: The clusters' centres, then the documents, and then the labels' titles.
        sizes: The texts in each cluster.
        first: Clusters × labels: the `shares` that a first model gave their texts, if there is one.
        Y: The labels of the known rows, those after the centres.
        weights: How much each known row counts.
        documents: How many of the known rows are documents.
    """
    count, system = len(sizes), kernel(rows, rows)
    near = system[:count].copy()
    known = system[count:, count:] + np.diag(_PENALTY / weights)
    alone: Floats = linalg.cho_solve(linalg.cho_factor(known), Y) if len(Y) else Y
    if not count:
        return alone
    start = shares(near[:, count:] @ alone, 3)
    if first is not None:
        start += (first - start) * (0.5 * Y.shape[1] / (Y.shape[1] + documents))
    weights = np.concatenate([_TEXT_WEIGHT * sizes, weights])
    weights[count : count + documents] *= _DOCUMENT_WEIGHT
    system[np.diag_indices_from(system)] += _PENALTY / weights
    factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
    labels_per_text = Y[:documents].sum() / documents if documents else 1
    graph, evening, beliefs = _graph(rows[:count]), _evening(Y[:documents]), start
    for _ in range(_ROUNDS):
        for _ in range(_STEPS):
            beliefs = graph @ beliefs
        evened = beliefs / np.power(sizes @ beliefs + 1e-3, evening, dtype=np.float32)
        beliefs = _summing_to_one(np.square(evened, dtype=np.float32))
        targets = np.vstack([np.minimum(max(1, labels_per_text) * beliefs, 1), Y])
        coefficients: Floats = linalg.cho_solve(factor, targets, check_finite=False)
        beliefs = (start + shares(near @ coefficients, 2)) / 2
    return coefficients


def _evening(Y: Floats) -> float:
    """The power of its total by which each label's share is divided.

    At 1 all labels are taken to be equally common, and at 0 a popular title swallows the others.
    The documents say how even the labels are, by how many pairs share one (Simpson's index).
    """
    counts = Y.sum(axis=0, dtype=np.float64)
    pairs_if_even = counts.sum() * (counts.sum() - 1) / 2 / len(counts)
    if pairs_if_even < _FEWEST_PAIRS:
        return 0.75
    evenness = pairs_if_even / max(1, counts @ (counts - 1) / 2)
    return float(np.interp(evenness, (0.4, 0.9), (0.5, 1)))


def _graph(centres: Vectors) -> sparse.csr_matrix:
    """The mean over each cluster and its neighbours; those that are not mutual count less."""
    count = centres.shape[0]
    columns = nearest(centres, centres, min(_NEIGHBOURS, count))
    places = np.repeat(np.arange(count), columns.shape[1]), columns.ravel()
    edges = sparse.csr_matrix((np.ones(columns.size, np.float32), places), (count, count))
    edges = _ONE_WAY * (edges + edges.T) + (1 - 2 * _ONE_WAY) * edges.multiply(edges.T)
    return sparse.csr_matrix(edges.multiply(1 / edges.sum(axis=1)))


def _summing_to_one(values: Floats) -> Floats:
    """Tiny shares become 0, before they become denormal numbers, which are slow."""
    values = values / values.sum(axis=1, keepdims=True).clip(min=1e-12)
    return np.where(values > 1e-6, values, 0)
