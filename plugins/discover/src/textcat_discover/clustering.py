"""Clusters of texts, as many as asked for or as the graph of neighbours bears out.

Each text is linked to its nearest neighbours. Ward's method cuts that graph's diffusion map, and
k-means tidies the cut.
"""

import numpy as np
from scipy import sparse

from textcat_core import Context
from textcat_discover.graph import LOOP, diffusion_map, neighbour_graph
from textcat_discover.vectors import Floats, Indices, Vectors, membership, renumbered, unit
from textcat_discover.ward import nearness, reassigned, ward

_DIMENSIONS = 256
_WEIGHT_OF_PLACES = 0.4
_JOIN_ABOVE, _JOIN_ABOVE_ON_WORDS = 0.095, 0.06
"""Cosines between bags of words are lower than an encoder's."""
_LEAST_COSINE, _LEAST_COSINE_ALONE = 0.05, 0.35
"""A text that is a piece by itself has all its edges outside, so only its cosine tells."""
_FEWEST_BY_ROOT = 0.8
"""Loose clusters are joined down to this many times the square root of the texts."""
_EVEN = 0.45
"""Sizes are even if their deviation is under this share of their mean."""
_CROWDING = 0.12
"""Where they are, a text between two clusters leans to the smaller."""


def cluster(
    vectors: Vectors, counts: Floats, wanted: int | None, least_inside: float, context: Context
) -> Indices:
    """The cluster of each of these distinct texts, which stand in `counts` rows each.

    With no number wanted, the texts are cut into too many pieces, and the close ones are joined.
    Clusters that then hold less than `least_inside` of the graph's edges are loose: they were cut
    from a continuum, as opinions are, and are joined further.
    """
    pieces = wanted or _too_many(len(counts), int(counts.sum()))
    graph = neighbour_graph(vectors, context)
    places = unit(diffusion_map(graph, min(_DIMENSIONS, int(1.3 * pieces) + 10), context.seed))
    clusters = ward(places, pieces, context.seed)
    if not wanted:
        is_frequent = counts >= max(3, counts.sum() / (2 * pieces))  # as large as a piece itself
        clusters = renumbered(np.where(is_frequent, -1 - np.arange(len(counts)), clusters))
        clusters = _joined(clusters, graph, vectors, repeat_weights(counts), least_inside)
        if _are_even(clusters, counts) and not is_frequent.any():
            clusters = ward(places, clusters.max() + 1, context.seed)  # best for even sizes
    crowding = _CROWDING if _are_even(clusters, counts) else 0

    def scores(found: Indices) -> Floats:
        by_meaning = held_out_cosines(vectors, found, counts)
        by_links = _WEIGHT_OF_PLACES * nearness(places, found)
        return by_meaning + by_links - crowding * np.log(np.bincount(found))

    return reassigned(clusters, scores, 3)


def _are_even(clusters: Indices, counts: Floats) -> bool:
    sizes = np.bincount(clusters, counts)
    return bool(sizes.std() < _EVEN * sizes.mean())


def _too_many(texts: int, rows: int) -> int:
    """More pieces than there are likely to be themes: 16 for 100 texts, 170 for 3,000."""
    by_rows = max(rows // 6, min(rows // 3, 8))
    return min(texts, by_rows, max(int(texts**0.64), 45))


def repeat_weights(counts: Floats) -> Floats:
    """A text that is repeated more than most counts for more, but cannot outweigh a theme."""
    return np.sqrt(np.maximum(counts / np.median(counts), 1))


def _joined(
    pieces: Indices,
    graph: sparse.csr_matrix,
    vectors: Vectors,
    weights: Floats,
    least_inside: float,
) -> Indices:
    """Join pairs of clusters, the closest first, until none is close enough."""
    members = membership(pieces)
    links = (members @ graph @ members.T).toarray().astype(np.float64)
    weighted = membership(pieces, weights)
    sums = vectors.sums(weighted)
    products = _centred(sums.products(sums), np.asarray(weighted.sum(axis=1)).ravel())
    floor = _JOIN_ABOVE if vectors.dense.size else _JOIN_ABOVE_ON_WORDS
    fewest = _FEWEST_BY_ROOT * len(pieces) ** 0.5
    while len(links) > 2:
        closeness = _closeness(links, products)
        kept, gone = sorted(np.unravel_index(closeness.argmax(), closeness.shape))
        is_loose = np.trace(links) < least_inside * links.sum() and len(links) > fewest
        if closeness[kept, gone] <= (0 if is_loose else floor):
            break
        links, products = _folded(links, kept, gone), _folded(products, kept, gone)
        pieces = np.where(pieces == gone, kept, pieces - (pieces > gone))
    return pieces


def _centred(products: Floats, sizes: Floats) -> Floats:
    """The products of the clusters' sums, had the mean of all texts been taken from each text."""
    centring = np.eye(len(sizes)) - (sizes / sizes.sum())[:, None]
    return centring @ products @ centring.T


def _closeness(links: Floats, products: Floats) -> Floats:
    """For each pair: the edges between them as a share of those within, times their cosine.

    Edges alone would join neighbours that differ in meaning, and the cosine alone the fine themes
    of a narrow subject. Large pairs and long lists need more, or merges would snowball.
    """
    volumes = links.sum(axis=1)
    inverse = 1 / (np.diag(links) + 0.1 * volumes)
    lengths = np.sqrt(np.maximum(np.diag(products), 1e-9))
    cosines = products / np.outer(lengths, lengths)
    floors = np.where(np.diag(links) > 2 * LOOP, _LEAST_COSINE, _LEAST_COSINE_ALONE)
    closeness = links * (inverse + inverse[:, None]) * cosines
    closeness *= cosines > np.maximum(floors, floors[:, None])
    closeness *= (2 * volumes.mean() / (volumes + volumes[:, None])) ** 0.75
    np.fill_diagonal(closeness, 0)
    return closeness * (30 / len(links)) ** 0.25


def _folded(matrix: Floats, kept: np.intp, gone: np.intp) -> Floats:
    matrix[kept] += matrix[gone]
    matrix[:, kept] += matrix[:, gone]
    return np.delete(np.delete(matrix, gone, axis=0), gone, axis=1)


def held_out_cosines(vectors: Vectors, clusters: Indices, counts: Floats) -> Floats:
    """Texts × clusters: the cosine to each centroid, with one row of the text left out of it."""
    weights = repeat_weights(counts)
    members = membership(clusters, weights)
    products = vectors.products(vectors.sums(members))
    rows = np.arange(len(clusters))
    own, length, one_row = products[rows, clusters], vectors.paired(vectors), weights / counts
    squares = members @ own
    cosines = products / np.sqrt(np.maximum(squares, 1e-9))
    rest = squares[clusters] - 2 * one_row * own + one_row**2 * length
    cosines[rows, clusters] = (own - one_row * length) / np.sqrt(np.maximum(rest, 1e-4))
    return cosines
