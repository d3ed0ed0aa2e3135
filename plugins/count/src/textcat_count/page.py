"""Counts as one self-contained page."""

import itertools
from dataclasses import dataclass
from typing import BinaryIO

from textcat_count import wording
from textcat_count.results import Count, Counts
from textcat_report.pages import Scale, render

MOST_CODES = 500
MOST_CELLS = 5_000
"""Beyond these, the page lists the commonest codes; the table has them all."""


@dataclass(kw_only=True)
class PageWriter:
    def write(self, result: Counts, file: BinaryIO) -> None:
        file.write(as_page(result).encode("utf-8", "replace"))


def as_page(counts: Counts) -> str:
    """The HTML of the report."""
    met = wording.met(counts)
    ranked = sorted((c for c in counts.overall.counts if c.label in met), key=lambda c: -c.share)
    listed = {count.label: count for count in ranked[:MOST_CODES]}
    crossed = set(list(listed)[: MOST_CELLS // max(1, len(counts.groups))])
    by_code = zip(*(part.counts for part in counts.groups), strict=True)
    changes = [change for change in counts.changes if change.label in crossed]
    moves = [abs(value or 0) for c in changes for value in (c.change, c.low, c.high)]
    widest = max(moves, default=0) or 0.01
    return render(
        "textcat_count",
        "counts.html",
        counts=counts,
        wording=wording,
        listed=listed,
        shown=[count for count in counts.overall.counts if count.label in listed],
        crossed=[same for same in by_code if same[0].label in crossed],
        changes=[list(own) for _, own in itertools.groupby(changes, lambda c: c.group)],
        scale_of=_scale,
        change_scale=Scale.over("", [-widest, widest]),
    )


def _scale(counts: list[Count]) -> Scale:
    ends = (end or 0 for count in counts for end in (count.share, count.high, count.model_share))
    return Scale.over("", [0, max(ends, default=0) or 0.01])
