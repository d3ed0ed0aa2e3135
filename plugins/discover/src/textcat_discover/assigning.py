"""Clusters of the rows' passages, and from those each row's themes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from textcat_core import Context
from textcat_discover.clustering import cluster, held_out_cosines, repeat_weights
from textcat_discover.phrases import LEAST_SHARE
from textcat_discover.rows import Rows
from textcat_discover.vectors import Floats, Indices, Vectors, membership, renumbered

MOST_CLUSTERED = 6000
"""Further passages go to the nearest centroid, so that time grows only in step with the rows."""
SMALLEST_THEME = 3
FEW_THEMES = 3
"""With up to so many asked for, a row has one theme, as when a theme is split."""

# A fit is a cosine to a centroid, as a share of the median one.
_MEMBER_FIT = 0.3
_STRAY_FIT = 0.5
"""For a passage whose own cluster was no theme."""
_FURTHER_FIT = 1.0
"""For a point that adds a theme to that of its whole answer."""
_LEAST_COHERENCE, _LEAST_COHERENCE_UNNAMED = 0.87, 0.96
"""A cluster's mean fit, plus the share of it that has its commonest word."""
_LEAST_INSIDE, _LEAST_INSIDE_ON_WORDS = 0.75, 0.65
"""By words alone, whole texts have more stray neighbours, however clear their themes."""
_ROWS_AT_ONCE = 10_000

Units = Mapping[int, Sequence[int]]
"""For each row, the passages that stand for it in clustering."""
Assigned = dict[int, dict[int, int]]
"""Each row's clusters, the main one first, each with the passage that put it there."""


@dataclass(frozen=True)
class Clusters:
    """Every passage's nearest cluster, whether or not it helped to make one."""

    centroids: Vectors
    nearest: Indices
    cosines: Floats
    """To that cluster's centroid."""
    median_cosine: float
    belongs: NDArray[np.bool_]
    """False for a passage that fits nowhere."""
    sizes: Floats


def units_of(rows: Rows, some: Sequence[int], wanted: int | None) -> Units:
    wholes = {row: [rows.wholes[row]] for row in some}
    if not rows.are_lists(some):
        return wholes
    points = {row: rows.points_of(row) for row in some}
    if wanted and wanted <= FEW_THEMES:
        # A theme that is split should divide by what its rows share, not by what else they say.
        every = np.concatenate(list(points.values()))
        centre = rows.vectors[every].sums(membership(np.zeros_like(every)))
        nearness = rows.vectors.products(centre)[:, 0].tolist()
        points = {row: [max(own, key=nearness.__getitem__)] for row, own in points.items()}
    return points if count_distinct(points) >= (wanted or 0) else wholes


def count_distinct(units: Units) -> int:
    return len({unit for own in units.values() for unit in own})


def find_clusters(rows: Rows, units: Units, wanted: int | None, context: Context) -> Clusters:
    vectors = rows.vectors
    counts = np.bincount(np.concatenate(list(units.values())), minlength=len(vectors)) * 1.0
    sample = _sample(counts, context.seed)
    is_precise = vectors.dense.size or any(len(own) > 1 for own in units.values())
    inside = _LEAST_INSIDE if is_precise else _LEAST_INSIDE_ON_WORDS
    found = cluster(vectors[sample], counts[sample], wanted, inside, context)
    own = held_out_cosines(vectors[sample], found, counts[sample])[np.arange(len(found)), found]
    median = max(float(np.median(own)), 1e-3)
    weights, is_stray = repeat_weights(counts[sample]), np.zeros(len(vectors), bool)
    if not wanted:
        is_kept = _are_themes(rows, sample, found, counts[sample], own / median)[found]
        is_stray[sample[~is_kept]] = True
        sample, weights, own = sample[is_kept], weights[is_kept], own[is_kept]
        found = renumbered(found[is_kept])
    centroids = vectors[sample].sums(membership(found, weights)).unit()

    nearest, cosines = np.zeros(len(vectors), np.intp), np.zeros(len(vectors))
    nearest[sample], cosines[sample] = found, own
    rest = np.setdiff1d(np.arange(len(vectors)), sample)
    for some in np.array_split(rest, 1 + len(rest) // _ROWS_AT_ONCE):
        products = vectors[some].products(centroids)
        nearest[some], cosines[some] = products.argmax(axis=1), products.max(axis=1)
    belongs = cosines >= median * np.where(is_stray, _STRAY_FIT, _MEMBER_FIT)
    if wanted == 2:  # a split loses no row
        belongs[:] = True
    elif wanted:  # no theme that was asked for may end up empty
        belongs[sample[~np.isin(found, found[belongs[sample]])]] = True
    sizes = np.bincount(nearest, counts * belongs, len(centroids)) * 1.0
    return Clusters(centroids, nearest, cosines, median, belongs, sizes)


def _sample(counts: Floats, seed: int) -> Indices:
    """Passages drawn as if from the rows, so that one that is often repeated is not missed."""
    used = np.flatnonzero(counts)
    keys = np.random.default_rng(seed).exponential(size=len(used)) / counts[used]
    return np.sort(used[np.argsort(keys)[:MOST_CLUSTERED]])


def _are_themes(
    rows: Rows, passages: Indices, clusters: Indices, counts: Floats, fits: Floats
) -> NDArray[np.bool_]:
    """Not the tiny clusters, nor those of leftovers, which are loose and share no word."""
    sizes = np.bincount(clusters, counts)
    having = [Counter[str]() for _ in sizes]
    for passage, at, count in zip(passages, clusters, counts, strict=True):
        lemmas = rows.vocabulary.lemmas_in(rows.passages.clauses[passage])
        having[at].update(dict.fromkeys(lemmas, count))
    shares = np.array([max(own.values(), default=0) for own in having]) / sizes
    coherence = np.bincount(clusters, fits * counts) / sizes + shares
    floors = np.where(shares < LEAST_SHARE, _LEAST_COHERENCE_UNNAMED, _LEAST_COHERENCE)
    is_theme = (sizes >= SMALLEST_THEME) & (coherence >= floors)
    return is_theme if is_theme.any() else sizes == sizes.max()


def assign(rows: Rows, units: Units, clusters: Clusters, wanted: int | None) -> Assigned:
    nearest, cosines = clusters.nearest.tolist(), clusters.cosines.tolist()
    floor = np.inf if wanted and wanted <= FEW_THEMES else _FURTHER_FIT * clusters.median_cosine

    def themes_of(whole: int, own: Sequence[int]) -> dict[int, int]:
        fitting = [unit for unit in own if clusters.belongs[unit]]
        fitting.sort(key=lambda unit: (nearest[unit] != nearest[whole], -cosines[unit]))
        fitting += [point for point in rows.points.get(whole, ()) if cosines[point] >= floor]
        found: dict[int, int] = {}
        for passage in fitting:
            found.setdefault(nearest[passage], passage)
        return found

    return {row: themes_of(rows.wholes[row], own) for row, own in units.items()}
