"""Themes among themselves: their groups, and their places on a map."""

import numpy as np
from scipy.spatial.distance import cdist

from textcat_discover.vectors import Floats
from textcat_discover.ward import ward

_FEWEST_GROUPED = 4
_ROUNDS = 100


def group_themes(cosines: Floats, seed: int) -> list[list[int]]:
    """About the square root as many groups, each of two themes or more. None for a few themes."""
    if len(cosines) < _FEWEST_GROUPED:
        return []
    values, axes = np.linalg.eigh(cosines)
    places = axes * np.sqrt(np.maximum(values, 0))  # whose products are those cosines
    groups = ward(places, round(1.2 * len(cosines) ** 0.5), seed)
    others = cosines - 9 * np.eye(len(cosines))
    for theme in range(len(groups)):
        if (groups == groups[theme]).sum() == 1:
            groups[theme] = groups[others[theme].argmax()]
    return [np.flatnonzero(groups == group).tolist() for group in np.unique(groups)]


def place_themes(cosines: Floats, groups: list[list[int]], seed: int) -> Floats:
    """Points in the unit square, by multidimensional scaling, with each group drawn together."""
    count = len(cosines)
    wanted = np.sqrt(np.maximum(2 - 2 * cosines, 0))
    for group in groups:
        wanted[np.ix_(group, group)] *= 0.3
    places = np.random.default_rng(seed).standard_normal((count, 2))
    for _ in range(_ROUNDS):  # Guttman's transform, as in SMACOF
        ratios = wanted / np.maximum(cdist(places, places), 1e-9)
        np.fill_diagonal(ratios, 0)
        places = (ratios.sum(axis=1)[:, None] * places - ratios @ places) / count
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return 0.5 + places / max(2 * np.abs(places).max(), 1e-9)
