"""How many more random checks a wanted precision takes."""

import math

from textcat_core import ConfigError
from textcat_count.intervals import Z
from textcat_count.results import Count, Counts, Part

_HALVINGS = 40


def more_checks(
    counts: Counts, margin: float, *, label: str | None = None, group: str | None = None
) -> dict[str, int]:
    """For each stratum by name, the rows still to draw, which even out the strata's chances.

    It is a forecast from today's intervals. With none, it counts on no help from the model.
    A margin under `least_margin` takes every row.

    Args:
        counts: The counts so far.
        margin: The wanted half-width of an interval: 0.02 is ±2 points.
        label: The code that it is wanted for; by default, every code.
        group: The group that it is wanted in; by default, among all rows. Rows are still drawn
            from the whole of a stratum.
    """
    if not 0 < margin < 1:
        raise ConfigError(f"The margin is a share above 0 and below 1, such as 0.02; got {margin}.")
    part = counts.part(group)
    if not (chosen := [count for count in part.counts if label in (None, count.label)]):
        raise ConfigError(f"There is no code {label!r}.")
    allowed = min(_allowed_spread(count, part, margin, counts.population) for count in chosen)
    low, high = 0.0, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if _spread(part, middle) <= allowed else (middle, high)
    chance = 0 if not part.unchecked and _spread(part, 0) <= allowed else high
    sizes = part.strata.items()
    return {name: max(0, math.ceil(chance * size.rows) - size.sampled) for name, size in sizes}


def least_margin(counts: Counts, group: str | None = None) -> float:
    """The widest half-width that is left once every row is coded: 0, but for a `population`."""
    part = counts.part(group)
    binomial = max(count.share * (1 - count.share) for count in part.counts)
    return Z * math.sqrt(binomial / part.effective_rows) if counts.population else 0.0


def widest_margin(part: Part) -> float:
    """The largest half-width of its intervals; 1 if it has none."""
    ends = [(count.low, count.high) for count in part.counts]
    return max(1 if low is None or high is None else (high - low) / 2 for low, high in ends)


def _spread(part: Part, chance: float) -> float:
    """A share's variance, for errors of variance 1, if no stratum had a lower chance than this."""
    total = 0.0
    for size in part.strata.values():
        sampled = max(size.sampled, chance * size.rows)
        total += size.squares * (size.rows / sampled - 1) if sampled else math.inf
    return total / part.weight**2


def _allowed_spread(count: Count, part: Part, margin: float, population: bool) -> float:
    binomial = count.share * (1 - count.share)
    lasting = binomial / part.effective_rows if population else 0
    wanted = max(0, (margin / Z) ** 2 - lasting)
    if count.low is None or count.high is None:
        # A code that the sample never meets still has an interval, about Z² / n wide.
        return wanted / max(binomial, margin / 2)
    now = ((count.high - count.low) / 2 / Z) ** 2 - lasting
    return _spread(part, 0) * wanted / now if now > 0 else math.inf
