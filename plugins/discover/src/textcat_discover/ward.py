"""Ward's merging and k-means, on rows of length 1."""

from collections.abc import Callable

import numpy as np

from textcat_discover.vectors import Floats, Indices, membership, renumbered, unit

_TIDY_AFTER = 0.75
"""A round of k-means follows whenever the clusters have become this many times as few."""
_MOST_SINGLE = 600


def ward(places: Floats, count: int, seed: int) -> Indices:
    """Exactly `count` clusters, or one a row.

    scipy's takes time quadratic in the rows. This starts from many small clusters, merges several
    pairs a round, and lets rows move between rounds, which also mends early mistakes.
    """
    starts = max(len(places) // 5, _MOST_SINGLE, 2 * count)
    seeds = np.random.default_rng(seed).permutation(len(places))[:starts]
    clusters = (places @ places[seeds].T).argmax(axis=1)
    clusters[seeds] = np.arange(len(seeds))
    tidied = np.inf
    while (left := int(clusters.max()) + 1) > count:
        if left < _TIDY_AFTER * tidied:
            clusters, tidied = reassigned(clusters, lambda c: nearness(places, c), 1), left
        clusters = _merged(places, clusters, max(1, min((left - count) // 4, left // 8)))
    return reassigned(clusters, lambda c: nearness(places, c), 3)


def _merged(places: Floats, clusters: Indices, most: int) -> Indices:
    """Merge the pairs that add least to the squared error, of those that are each other's best."""
    sizes = np.bincount(clusters).astype(np.float32)
    means = membership(clusters) @ places / sizes[:, None]
    products = means @ means.T
    squares = np.diag(products)
    costs = (squares + squares[:, None] - (products + products.T)) / (
        1 / sizes + 1 / sizes[:, None]
    )
    np.fill_diagonal(costs, np.inf)
    best, numbers = costs.argmin(axis=1), np.arange(len(sizes))
    firsts = numbers[(best[best] == numbers) & (numbers < best)]
    firsts = firsts[np.argsort(costs[firsts, best[firsts]], kind="stable")[:most]]
    numbers[best[firsts]] = firsts
    return renumbered(numbers)[clusters]


def nearness(places: Floats, clusters: Indices) -> Floats:
    """Rows × clusters: the cosine to each centroid."""
    return places @ unit(membership(clusters) @ places).T


def reassigned(clusters: Indices, scores: Callable[[Indices], Floats], rounds: int) -> Indices:
    """Rounds of k-means, in which no cluster is emptied."""
    for _ in range(rounds):
        best = scores(clusters).argmax(axis=1)
        while (is_emptied := ~np.isin(clusters, best)).any():
            best = np.where(is_emptied, clusters, best)
        clusters = best
    return clusters
