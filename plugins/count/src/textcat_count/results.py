"""Counts as values, from which the table, the JSON and the page are made."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from textcat_core import ConfigError, DataError, some
from textcat_count.groups import group_key
from textcat_count.intervals import Interval, difference

Record = dict[str, Any]


@dataclass(frozen=True, kw_only=True, slots=True)
class Count:
    """One code among all rows, or in one group. Shares run from 0 to 1."""

    label: str
    share: float
    low: float | None
    high: float | None
    """The 95% interval; None where the share is uncorrected."""
    count: float
    """The number of rows, or the sum of their weights."""
    group: str | None
    title: str
    parent: str | None
    level: int
    """1 at the top of the hierarchy."""
    model_share: float
    """The share before the correction."""
    in_sample: int
    """How many sampled rows have the code."""
    coded_examples: Sequence[str]
    model_examples: Sequence[str]
    """A few texts that people gave the code, and a few that the model did."""

    def to_json(self) -> Record:
        """Without the examples."""
        keys = "label", "share", "low", "high", "count", "title", "parent", "model_share"
        record = {key: getattr(self, key) for key in (*keys, "in_sample")}
        record["corrected"] = self.low is not None
        return record if self.group is None else {"group": self.group} | record


@dataclass(frozen=True, kw_only=True, slots=True)
class Change:
    """A code's share less its share in the group or file `since`."""

    label: str
    group: str | None
    since: str
    change: float
    low: float | None
    high: float | None
    """The 95% interval; None if either share is uncorrected."""

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


class Size(NamedTuple):
    """A stratum's rows that could be sampled, and those that were."""

    rows: int
    sampled: int
    squares: float
    """The sum of the squared weights of those of its rows that are in the part."""


@dataclass(frozen=True, kw_only=True)
class Part:
    """All rows, or one group of them."""

    group: str | None
    rows: int
    weight: float
    effective_rows: float
    """Kish's: how many rows of equal weight would say as much."""
    sampled: int
    known: int
    """Rows that people coded outside the sample."""
    unchecked: int
    """Rows that no sampled row stands for. With any, the counts are uncorrected."""
    strata: Mapping[str, Size]
    counts: Sequence[Count]

    def to_json(self) -> Record:
        record = {k: getattr(self, k) for k in ("rows", "weight", "sampled", "known", "unchecked")}
        return record | {"corrected": not self.unchecked}


@dataclass(frozen=True, kw_only=True)
class Counts:
    """Every code's share: each parent before its children, and the commonest first."""

    overall: Part
    groups: Sequence[Part] = ()
    changes: Sequence[Change] = ()
    population: bool = False
    """Whether the intervals are about a population of which the rows are a sample."""
    name: str = "Counts"
    by: str | None = None
    weight_column: str | None = None
    cautions: Sequence[str] = ()
    """Sentences that belong with the figures."""

    @property
    def counts(self) -> list[Count]:
        """Those of each group in turn; without groups, those of all rows."""
        return [count for part in self.groups or [self.overall] for count in part.counts]

    def part(self, group: str | None = None) -> Part:
        """The group of that name, or all rows."""
        parts = {group_key(part.group): part for part in (self.overall, *self.groups)}
        if group_key(group) not in parts:
            names = some((repr(part.group) for part in self.groups), 12) or "none"
            raise ConfigError(f"There is no group {group!r}. The groups are: {names}.")
        return parts[group_key(group)]

    def with_change(self, earlier: str, later: str) -> Self:
        """With the `changes` from one group to another."""
        if group_key(earlier) == group_key(later):
            raise ConfigError(f"A change takes two groups; got {earlier!r} twice.")
        before = map(Count.to_json, self.part(earlier).counts)
        return dataclasses.replace(self, changes=_changes(before, self.part(later), earlier))

    def since(self, earlier: Mapping[str, Any], name: str = "earlier") -> Self:
        """With the `changes` from the `to_json()` of other rows: overall, and in like groups."""
        by_group: dict[str | None, list[Record]] = {}
        try:
            for record in [*earlier["counts"], *earlier.get("overall", ())]:
                by_group.setdefault(group_key(record.get("group")), []).append(record)
            parts = [self.overall, *(self.groups if earlier.get("by") == self.by else ())]
            alike = ((part, by_group.get(group_key(part.group), ())) for part in parts)
            changes = [c for part, before in alike for c in _changes(before, part, name)]
        except (KeyError, TypeError, AttributeError) as error:
            raise DataError(f"{name} is not the JSON of counts.") from error
        if not changes:
            raise DataError(f"{name} has none of these codes.")
        if earlier.get("population", False) != self.population:
            raise ConfigError(f"Count both this and {name} with --population, or neither.")
        return dataclasses.replace(self, changes=changes)

    def to_json(self) -> Record:
        """What `count --json` prints."""
        found = {"counts": [count.to_json() for count in self.counts], **self.overall.to_json()}
        if self.groups:
            found["overall"] = [count.to_json() for count in self.overall.counts]
            found["groups"] = [{"group": part.group} | part.to_json() for part in self.groups]
        if self.changes:
            found["changes"] = list(map(dataclasses.asdict, self.changes))
        about = "name", "by", "weight_column", "population", "cautions"
        return found | {key: getattr(self, key) for key in about}


def _changes(earlier: Iterable[Record], later: Part, since: str) -> list[Change]:
    """For the codes that both have."""
    before, changes = {record["label"]: record for record in earlier}, []
    for now in (count for count in later.counts if count.label in before):
        old, low, high = before[now.label], None, None
        if old["low"] is not None and now.low is not None and now.high is not None:
            pair = Interval(old["share"], old["low"], old["high"])
            _, low, high = difference(pair, Interval(now.share, now.low, now.high))
        change = now.share - old["share"]
        changes.append(
            Change(label=now.label, group=now.group, since=since, change=change, low=low, high=high)
        )
    return changes
