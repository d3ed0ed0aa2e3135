"""From strata to counts: the model's guess at the rows that nobody coded, plus its sampled error.

This is the difference estimator of survey sampling, or prediction-powered inference.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError
from textcat_count import calibration
from textcat_count.intervals import Errors, proportion
from textcat_count.results import Count, Counts, Part, Size
from textcat_count.strata import EXAMPLES, PREDICTORS, Codes, Entries, Floats, Stratum, Sums

_SURE = np.array([1, 0.8, 0.64, 1])
"""The predictors of a code that the model gives with little doubt."""


def estimate(strata: Sequence[Stratum], *, population: bool = False) -> Counts:
    """Each code's share among all rows, and within each of their groups.

    Args:
        strata: One or more, with the same `Codes`, and distinct names.
        population: Whether the rows are themselves a random sample, whose error is added.
    """
    if not any(stratum.frame or stratum.known for stratum in strata):
        raise DataError("There are no rows to count.")
    codes = strata[0].codes
    if any(stratum.codes.names != codes.names for stratum in strata):
        raise DataError("Strata that are counted together must have the same codes.")
    if len({stratum.name for stratum in strata}) < len(strata):
        raise DataError("Strata that are counted together must have distinct names.")
    sample = _Sample(strata, codes)
    whole = _Domain(strata, sample, lambda _: True)
    order = _order(codes, whole.totals)
    groups = {group for each in strata for group in each.frame | each.known if group is not None}
    parts = [
        _Domain(strata, sample, {group}.__contains__).part(group, order, population)
        for group in sorted(groups, key=_natural)
    ]
    return Counts(overall=whole.part(None, order, population), groups=parts, population=population)


class _Sample:
    """All strata's sampled rows, with the model's cross-fitted error on each."""

    def __init__(self, strata: Sequence[Stratum], codes: Codes) -> None:
        self.rows, self.codes = [], codes
        self.sizes: dict[str, tuple[int, int]] = {}
        expansions: list[float] = []
        for stratum in strata:
            own = [row for row in stratum.sample if row.weight]
            left = {group: sums.rows for group, sums in stratum.frame.items()}
            for row in own:
                left[row.group] = left.get(row.group, 0) - 1
            if min(left.values(), default=0) < 0:
                raise DataError("A sample has rows that were not added to its stratum.")
            self.rows += own
            self.sizes[stratum.name] = len(own) + sum(left.values()), len(own)
            expansions += [sum(left.values()) / max(1, len(own))] * len(own)
        self.expansions = np.array(expansions)
        """How many unsampled rows each stands for."""
        self.weights = np.array([row.weight for row in self.rows])
        self.entries = entries = Entries.of(self.rows, codes)
        self.folds = calibration.assign_folds(len(self.rows))
        self.coefficients = calibration.coefficients(entries, self.folds, len(codes))
        own_coefficients = self.coefficients[self.folds[entries.rows], entries.columns]
        self.errors = entries.truth - (own_coefficients * entries.predictors).sum(axis=1)

    def total(self, by_row: Floats, by_entry: Floats) -> Floats:
        """For each code, the sum of the products."""
        products = by_row[self.entries.rows] * by_entry
        return np.bincount(self.entries.columns, products, len(self.codes)).astype(float)


class _Rest(NamedTuple):
    """The rows that nobody coded, as totals for each code."""

    total: Floats
    down: Floats
    up: Floats


class _Domain:
    """The rows of the groups that `has` accepts, in all strata."""

    def __init__(
        self, strata: Sequence[Stratum], sample: _Sample, has: Callable[[str | None], bool]
    ) -> None:
        self.sample, self.codes = sample, sample.codes
        self.frames = {s.name: [v for g, v in s.frame.items() if has(g)] for s in strata}
        self.known = [sums for s in strata for group, sums in s.known.items() if has(group)]
        self.inside: NDArray[np.bool_] = np.array([has(row.group) for row in sample.rows], bool)
        weights = sample.weights * self.inside
        checked, unchecked = self._frame(is_sampled=True), self._frame(is_sampled=False)
        known = self._joined(self.known)
        self.all = self._joined([checked, unchecked, known])
        self.of_model = known.truth + checked.predictors[:, 0] + unchecked.predictors[:, 0]
        self.coded = known.truth + sample.total(weights, sample.entries.truth)
        sampled = [sample.total(weights, column) for column in sample.entries.predictors.T]
        self.left = Sums(
            predictors=checked.predictors - np.column_stack(sampled),
            truth=checked.truth,
            rows=checked.rows - int(self.inside.sum()),
            weight=checked.weight - weights.sum(),
            squares=checked.squares - weights @ weights,
        )
        self.unchecked = unchecked.rows
        stands_for = sample.expansions * weights
        if self.left.rows and stands_for.any():
            self.rest = self._corrected(stands_for * self.left.weight / stands_for.sum())
        else:
            none = np.zeros(len(self.codes))
            self.rest = _Rest(self.left.predictors[:, 0] if self.left.rows else none, none, none)
            self.unchecked += self.left.rows
        self.totals = self.coded + self.rest.total + unchecked.predictors[:, 0]

    def _frame(self, is_sampled: bool) -> Sums:
        names = [name for name, (_, n) in self.sample.sizes.items() if bool(n) == is_sampled]
        return self._joined([sums for name in names for sums in self.frames[name]])

    def _joined(self, parts: Sequence[Sums]) -> Sums:
        return Sums(
            predictors=sum((p.predictors for p in parts), np.zeros((len(self.codes), PREDICTORS))),
            truth=sum((p.truth for p in parts), np.zeros(len(self.codes))),
            rows=sum(p.rows for p in parts),
            weight=sum(p.weight for p in parts),
            squares=sum(p.squares for p in parts),
        )

    def _corrected(self, stands_for: Floats) -> _Rest:
        """`stands_for`: the weight of the unsampled rows that each sampled one speaks for."""
        sample, left = self.sample, self.left
        by_fold = np.bincount(sample.folds, stands_for, calibration.FOLDS) / left.weight
        coefficients = np.tensordot(by_fold, sample.coefficients, 1)
        mean = sample.total(stands_for, sample.errors) / left.weight
        total = (coefficients * left.predictors).sum(axis=1) + mean * left.weight
        errors = self._errors(stands_for, mean)
        # Too much can be counted only where the model gives the code.
        given = np.minimum(1, left.predictors[:, 0] / errors.step)
        false_alarm = np.clip(coefficients @ _SURE, 0, 1) * given
        down = errors.reach(-1, np.clip(mean + false_alarm, 0, 1))
        up = errors.reach(1, np.clip(1 - mean, 0, 1))
        total = np.clip(total, 0, left.weight)
        return _Rest(total, np.minimum(down, total), np.minimum(up, left.weight - total))

    def _errors(self, stands_for: Floats, mean: Floats) -> Errors:
        sample, left = self.sample, self.left
        # With the finite-population correction: (N - n) N / n² for equal weights.
        factors = stands_for * (stands_for + sample.weights)

        def central(by_row: Floats, power: int) -> Floats:
            centres = -mean[sample.entries.columns]
            listed = sample.total(by_row, (sample.errors + centres) ** power - centres**power)
            return listed + by_row.sum() * (-mean) ** power

        step = float(stands_for @ stands_for) / left.weight
        # A sample that missed the heaviest rows would understate the variance.
        expansion = stands_for @ (stands_for / sample.weights) / left.weight
        heavier = max(1, expansion * left.squares / left.weight / step)
        whole = left.weight + sample.weights @ self.inside
        return Errors(
            variance=heavier * np.maximum(0, central(factors, 2)),
            third=heavier**2 * central(factors * stands_for, 3),
            step=heavier * step,
            unit=heavier**2 * (factors @ stands_for) / left.weight,
            curvature=factors.sum() / whole**2,
        )

    def part(self, group: str | None, order: Sequence[int], population: bool) -> Part:
        sizes = {
            name: Size(*self.sample.sizes[name], sum(sums.squares for sums in own))
            for name, own in self.frames.items()
            if own
        }
        return Part(
            group=group,
            rows=self.all.rows,
            weight=self.all.weight,
            effective_rows=self.all.weight**2 / self.all.squares,
            sampled=int(self.inside.sum()),
            known=sum(sums.rows for sums in self.known),
            unchecked=self.unchecked,
            strata=sizes,
            counts=list(self._counts(group, order, population)),
        )

    def _counts(self, group: str | None, order: Sequence[int], population: bool) -> Iterator[Count]:
        sample, table, weight = self.sample, self.codes.table, self.all.weight
        entries, effective = sample.entries, weight**2 / self.all.squares
        texts: dict[int, list[str]] = {}
        is_hit = (entries.truth > 0) & self.inside[entries.rows]
        for at, column in zip(entries.rows[is_hit], entries.columns[is_hit].tolist(), strict=True):
            texts.setdefault(column, []).append(sample.rows[at].text)
        frames = [sums for own in self.frames.values() for sums in own]
        shares = np.clip(self.totals / weight, 0, 1).tolist()
        downs, ups = (self.rest.down / weight).tolist(), (self.rest.up / weight).tolist()
        for at in order:
            label, share, down, up = self.codes.names[at], shares[at], downs[at], ups[at]
            if population and (wider := proportion(share * effective, effective)):
                down, up = math.hypot(down, share - wider.low), math.hypot(up, wider.high - share)
            coded = _examples(texts.get(at, []), *(s.examples.get(at, []) for s in self.known))
            guessed = _examples(*(sums.examples.get(at, []) for sums in frames))
            yield Count(
                label=label,
                share=share,
                low=None if self.unchecked else max(0.0, share - down),
                high=None if self.unchecked else min(1.0, share + up),
                count=round(share * weight, 6),
                group=group,
                title=table.titles.get(label, ""),
                parent=table.parents.get(label),
                level=len(self.codes.lineage(label)),
                model_share=float(self.of_model[at] / weight),
                in_sample=len(texts.get(at, ())),
                coded_examples=coded,
                model_examples=tuple(text for text in guessed if text not in coded),
            )


def _examples(*lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for texts in lists for text in texts if text))[:EXAMPLES]


def _order(codes: Codes, totals: Floats) -> list[int]:
    """Each parent before its children, and the commonest first."""
    ranks = list(zip((-totals).round(6).tolist(), codes.names, strict=True))
    lineages = [[ranks[at] for at in codes.lineage(name)] for name in codes.names]
    return sorted(range(len(codes)), key=lineages.__getitem__)


def _natural(group: str) -> list[str]:
    """A key that puts 2 before 10."""
    return [*(p.zfill(30) if p.isdigit() else p for p in re.split(r"(\d+)", group.lower())), group]
