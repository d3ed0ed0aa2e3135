"""Agreement between coders: Krippendorff's alpha for sets of labels."""

from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from textcat_core import ConfigError
from textcat_count.intervals import proportion
from textcat_count.strata import Floats

Distance = Literal["masi", "jaccard", "nominal"]


class Agreement(NamedTuple):
    alpha: float
    low: float
    high: float
    """The 95% interval."""
    units: int
    """How many rows were coded at least twice."""


def alpha(
    units: Iterable[Iterable[Collection[str] | None]],
    distance: Distance = "masi",
    *,
    resamples: int = 1000,
    seed: int = 0,
) -> Agreement | None:
    """Krippendorff's alpha, with a bootstrap interval over the units.

    Args:
        units: For each row, each coder's labels: None if they did not code it, and an empty
            collection if they said that none applies.
        distance: Between two sets of labels. For single labels, all three are the nominal one.
        resamples: How many the bootstrap takes.
        seed: The bootstrap's.

    Returns:
        None where alpha is undefined: no row was coded twice, or all answers are the same.
    """
    coded = ([_as_set(labels) for labels in unit if labels is not None] for unit in units)
    pairable = [unit for unit in coded if len(unit) > 1]
    values = {answer: None for unit in pairable for answer in unit}
    if len(values) < 2:
        return None
    tallies, alike = _tallies(pairable, values), _similarities(list(values), distance)
    sizes = tallies.sum(axis=1)
    within = (sizes**2 - ((tallies @ alike) * tallies).sum(axis=1)) / (sizes - 1)

    def disagreements(times: Floats) -> tuple[float, float]:
        """Observed and expected, with each unit taken so many times."""
        totals, n = times @ tallies, times @ sizes
        return times @ within / n, (n**2 - totals @ (alike @ totals)) / (n * (n - 1))

    count, rng = len(pairable), np.random.default_rng(seed)
    observed, expected = disagreements(np.ones(count))
    value = 1 - observed / expected
    draws = (np.bincount(rng.integers(count, size=count), None, count) for _ in range(resamples))
    resampled = (disagreements(times.astype(float)) for times in draws)
    alphas = [1 - seen / by_chance for seen, by_chance in resampled if by_chance > 1e-12]
    low, high = np.quantile(alphas or [value], [0.025, 0.975])
    # Resamples cannot show a disagreement that no unit has, so few units would seem certain.
    unseen = proportion(0, count)
    low = min(low, value, max(-1, 1 - unseen.high / expected) if unseen else low)
    return Agreement(float(value), float(low), float(max(high, value)), count)


def _as_set(labels: Collection[str]) -> frozenset[str]:
    return frozenset([labels] if isinstance(labels, str) else labels)


def _tallies(rows: Iterable[Iterable[object]], values: Iterable[object]) -> sparse.csr_array:
    """Rows × values: how often each has each."""
    column = {value: at for at, value in enumerate(values)}
    listed = [[column[value] for value in row] for row in rows]
    places = [at for at, row in enumerate(listed) for _ in row], [c for r in listed for c in r]
    return sparse.csr_array((np.ones(len(places[0])), places), (len(listed), len(column)))


def _similarities(sets: list[frozenset[str]], distance: Distance) -> sparse.csr_array:
    """One less the distance, which is 0 for the many sets that share nothing."""
    if distance not in ("masi", "jaccard", "nominal"):
        raise ConfigError(f"The distance must be masi, jaccard or nominal; got {distance!r}.")
    filled: list[Collection[object]] = [labels or [None] for labels in sets]
    members = _tallies(filled, dict.fromkeys(label for labels in filled for label in labels))
    shared, sizes = (members @ members.T).tocoo(), members.sum(axis=1)
    a, b = sizes[shared.row], sizes[shared.col]
    is_equal, jaccard = shared.row == shared.col, shared.data / (a + b - shared.data)
    monotonicity = np.select([is_equal, shared.data == np.minimum(a, b)], [1, 2 / 3], 1 / 3)
    factors = {"masi": monotonicity, "jaccard": 1, "nominal": is_equal}
    return sparse.csr_array((jaccard * factors[distance], (shared.row, shared.col)), shared.shape)
