"""Counts in words and rounded figures, for the terminal and the page alike."""

from collections.abc import Sequence

from textcat_core import some
from textcat_count.results import Change, Count, Counts, Part


def percent(share: float) -> str:
    return f"{share:.1%}"


def interval(count: Count) -> str:
    if count.low is None or count.high is None:
        return "uncorrected"
    return f"{100 * count.low:.1f}–{100 * count.high:.1f}%"


def count_interval(count: Count, part: Part) -> str:
    if count.low is None or count.high is None:
        return ""
    return f"{count.low * part.weight:,.0f}–{count.high * part.weight:,.0f}"


def points(change: float) -> str:
    return f"{round(100 * change, 1) + 0:+.1f}".replace("-", "−")


def change_interval(change: Change) -> str:
    if change.low is None or change.high is None:
        return "uncorrected"
    return f"{points(change.low)} to {points(change.high)}"


def group_name(group: str | None) -> str:
    return "all rows" if group is None else group or "(blank)"


def met(counts: Counts) -> set[str]:
    """The codes that the model or a person gave to any row."""
    every = counts.overall.counts
    return {c.label for c in every if c.model_share or c.in_sample or c.count >= 0.5}


def basis(part: Part) -> str:
    """What a part's figures rest on."""
    known = f", {part.known:,} known exactly" if part.known else ""
    return f"{part.rows:,} rows, {part.sampled:,} of them in the random sample{known}"


def scope(counts: Counts) -> str:
    """What the intervals are about."""
    weighted = f" Rows are weighted by {counts.weight_column}." if counts.weight_column else ""
    if all(part.unchecked for part in (counts.overall, *counts.groups)):
        return weighted.strip()
    if counts.population:
        about = "the population of which these rows are a random sample without clusters"
    else:
        about = "what people would find if they coded all of these rows"
    return f"The 95% intervals are about {about}.{weighted}"


def cautions(counts: Counts) -> Sequence[str]:
    """The result's own, after those about what is uncorrected."""
    overall, found = counts.overall, []
    if overall.unchecked and not overall.sampled:
        found.append(
            "Uncorrected: with no random sample, these are the model's own counts. They have no "
            "interval, and may be far off."
        )
        return [*found, *counts.cautions]
    if overall.unchecked:
        found.append(
            f"Uncorrected: no sampled row stands for {overall.unchecked:,} of the rows. They have "
            "the model's own codes, so the figures for all rows have no interval."
        )
    if bare := [group_name(part.group) for part in counts.groups if part.unchecked]:
        found.append(
            f"{len(bare):,} group(s) lack a sampled row, and are uncorrected: {some(bare, 8)}."
        )
    return [*found, *counts.cautions]
