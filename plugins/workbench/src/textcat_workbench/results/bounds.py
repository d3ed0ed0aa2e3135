"""What is certain about counts, and what no sample speaks for. Both adjust the estimates."""

import dataclasses
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from textcat_count.results import Count, Counts, Part
from textcat_count.strata import Codes, Row
from textcat_workbench.results.design import FEW


@dataclass
class _Tally:
    rows: int = 0
    weight: float = 0.0
    by_code: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))


class Bounds:
    """Tallies for each group, and under None for all rows."""

    def __init__(self, codes: Codes) -> None:
        self._codes, self._columns = codes, {name: at for at, name in enumerate(codes.names)}
        self._coded: dict[str | None, _Tally] = defaultdict(_Tally)
        self._guessed: dict[str | None, _Tally] = defaultdict(_Tally)
        self._stand_ins: Counter[tuple[str | None, str]] = Counter()

    def add_coded(self, row: Row) -> None:
        """A row with people's labels, whoever chose it."""
        self._add(self._coded, row, row.weight)

    def add_guessed(self, row: Row, among: str, stands_for: float = 1) -> None:
        """A row that is counted `among` the `known` or the `sampled`, though nobody coded it."""
        self._add(self._guessed, row, row.weight * stands_for)
        self._stand_ins.update((group, among) for group in {None, row.group})

    def _add(self, tallies: dict[str | None, _Tally], row: Row, weight: float) -> None:
        columns = self._codes.columns(row.labels)
        for tally in (tallies[group] for group in {None, row.group}):
            tally.rows += 1
            tally.weight += weight
            for column in columns:
                tally.by_code[column] += weight

    def applied(self, counts: Counts) -> Counts:
        overall, *groups = (self._part(p, counts) for p in (counts.overall, *counts.groups))
        return dataclasses.replace(counts, overall=overall, groups=groups)

    def _part(self, part: Part, counts: Counts) -> Part:
        coded, guessed = self._coded[part.group], self._guessed[part.group]
        left = max(0, 1 - coded.weight / part.weight) if coded.rows < part.rows else 0
        is_narrow = left <= FEW and not counts.population

        def bounded(count: Count) -> Count:
            at, low, high = self._columns[count.label], count.low, count.high
            least = min(1, coded.by_code.get(at, 0) / part.weight)
            most = min(1, least + left)
            share = min(max(count.share, least), most)
            if low is not None and high is not None:
                given = guessed.by_code.get(at, 0) / part.weight
                low = min(share, max(0, low - given))
                high = max(share, min(1, high + guessed.weight / part.weight - given))
                if not counts.population:
                    low, high = max(low, least), min(high, most)
            elif is_narrow:
                low, high = least, most
            rows = round(share * part.weight, 6)
            return dataclasses.replace(count, share=share, low=low, high=high, count=rows)

        return dataclasses.replace(
            part,
            counts=list(map(bounded, part.counts)),
            known=part.known - self._stand_ins[part.group, "known"],
            sampled=part.sampled - self._stand_ins[part.group, "sampled"],
            unchecked=0 if is_narrow else part.unchecked,
        )
