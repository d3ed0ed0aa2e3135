"""95% intervals: for a proportion, and for a total that is estimated from a sample's errors."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from textcat_count.strata import Floats

Z = NormalDist().inv_cdf(0.975)
_UNSEEN_ERRORS = 1.2
_UNSEEN_VARIANCE = 0.2
"""In errors of one row, chosen by simulation. So a code that the sample never met keeps a width."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def proportion(hits: float, trials: float) -> Interval | None:
    """The share of hits with Wilson's interval; None with no trials."""
    if not trials:
        return None
    centre = hits + Z**2 / 2
    spread = Z * math.sqrt(max(0, hits * (trials - hits)) / trials + Z**2 / 4)
    low, high = ((centre + sign * spread) / (trials + Z**2) for sign in (-1, 1))
    return Interval(hits / trials, low if hits else 0.0, high if hits < trials else 1.0)


def difference(earlier: Interval, later: Interval) -> Interval:
    """Of two independent estimates, by Newcombe's method, which keeps each interval's skew."""
    value = later.value - earlier.value
    down = math.hypot(later.value - later.low, earlier.high - earlier.value)
    up = math.hypot(later.high - later.value, earlier.value - earlier.low)
    return Interval(value, value - down, value + up)


class Errors(NamedTuple):
    """The moments of a sample's errors, in the units of the total; arrays are by code."""

    variance: Floats
    third: Floats
    """The third moment, weighted as the variance is."""
    step: float
    """How far one more error moves the total."""
    unit: float
    """The variance that one more error adds."""
    curvature: float
    """One over the effective size of the sample."""

    def reach(self, sign: int, largest: Floats) -> Floats:
        """How far the true total may lie above (`sign` 1) or below (-1) the estimate.

        This is a score interval, as Wilson's is: the variance is that at the bound, to which the
        errors' skew extrapolates it. A few errors say little of their skew, so it is taken as if
        the sample also had an error of the `largest` size that leads that way.
        """
        unseen = _UNSEEN_ERRORS * self.unit * largest**2
        slope = (sign * self.third + unseen * self.step * largest) / np.maximum(
            self.variance + unseen, np.finfo(float).tiny
        )
        variance = self.variance + _UNSEEN_VARIANCE * self.unit
        # The positive root of d² = Z² (variance + slope d - curvature d²).
        a, b = 1 + Z**2 * self.curvature, Z**2 * np.clip(slope, -self.step, None) / 2
        return (b + np.sqrt(b**2 + a * Z**2 * variance)) / a
