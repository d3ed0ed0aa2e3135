"""The first stage of `rank`: a logistic blend of the members, which picks the candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import DataError, Shortlist
from textcat_core.checks import saved_array
from textcat_core.regression import fit_logistic
from textcat_ensemble.forest import LARGEST

Floats = NDArray[np.float32]

_SAMPLED_PAIRS = 30_000
_RIDGE = 0.02
_LEAST_WEIGHT = 1e-3
_LOST_SHARE = 0.01
"""Of the true labels, how many may fall outside the candidates."""
_FLOORS = -7.0, -3.0
"""The floor's bounds, in log-odds: chances of about 0.1% and 5%."""


@dataclass(frozen=True, eq=False)
class Blend:
    """Log-odds that rise with each score, shifted by each member's best for the document."""

    weights: Floats
    shifts: Floats
    bias: float

    @classmethod
    def fit(cls, lists: Sequence[Shortlist], Y: sparse.csr_matrix, rng: Any) -> Self:
        """The lists are aligned."""
        scores, m = [each.values for each in lists], len(lists)
        truth = lists[0].pick(Y.astype(bool)) & listed(lists)
        rows, labels, counts = _sample_pairs(scores, truth, rng)
        own = [member[rows, labels] for member in scores]
        best = [member.max(axis=1, initial=0)[rows] for member in scores]
        X = np.array([*own, *best, np.ones(len(rows))], dtype=np.float64)
        y = truth[rows, labels]
        base_rate = np.log((counts[y].sum() + 1) / (counts[~y].sum() + 1))
        fitted = fit_logistic(
            X.T,
            y,
            counts=counts,
            penalty=_RIDGE,
            lowest=np.where(np.arange(len(X)) < m, _LEAST_WEIGHT, -np.inf),
            start=[*np.zeros(2 * m), base_rate],
        ).astype(np.float32)
        return cls(fitted[:m], fitted[m:-1], float(fitted[-1]))

    @classmethod
    def even(cls, members: int) -> Self:
        """For want of anything to learn from: by the members' mean, with even odds at 0.5."""
        return cls(np.full(members, 8 / members, np.float32), np.zeros(members, np.float32), -4.0)

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        weights = saved_array(state, "weights", np.float32, below=LARGEST)
        shifts = saved_array(state, "shifts", np.float32, weights.shape, below=LARGEST)
        if not abs(bias := float(state["bias"])) < LARGEST:
            raise DataError(f"Its bias is {bias}.")
        return cls(weights, shifts, bias)

    def log_odds(self, lists: Sequence[Shortlist]) -> Shortlist:
        """Minus infinity where the lists are cut and no member names the label."""
        scores = [each.values for each in lists]
        total = np.zeros(scores[0].shape, dtype=np.float32)
        shifted = np.full(len(total), self.bias, dtype=np.float32)
        for weight, shift, member in zip(self.weights, self.shifts, scores, strict=True):
            total += weight * member
            shifted += shift * member.max(axis=1, initial=0)
        total += shifted[:, None]
        if lists[0].is_cut:
            total[~listed(lists)] = -np.inf
        return lists[0].with_values(total)


def listed(lists: Sequence[Shortlist]) -> Any:
    """Which places count. The others only fill rows up to the longest of their batch."""
    return np.logical_or.reduce([each.values > 0 for each in lists]) if lists[0].is_cut else True


def choose_floor(log_odds: Shortlist, Y: sparse.csr_matrix, most: int) -> float:
    """The log-odds from which a label is a candidate: few true ones are lost, `most` are kept."""
    values = log_odds.values
    true = values[log_odds.pick(Y.astype(bool)) & (values > -np.inf)]
    floor = float(np.clip(np.quantile(true, _LOST_SHARE) if len(true) else 0, *_FLOORS))
    above = values[values >= floor]
    return float(np.partition(above, -most)[-most]) if len(above) > most else floor


def _sample_pairs(
    scores: Sequence[Floats], truth: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[Any, Any, Any]:
    """Pairs to fit on, and how many each stands for: true and high-scored ones are favoured."""
    mean = sum(scores, np.zeros(truth.shape, dtype=np.float32)).ravel()
    probe = mean[rng.integers(len(mean), size=_SAMPLED_PAIRS)]
    high = mean > np.quantile(probe, max(0.0, 1 - _SAMPLED_PAIRS / len(mean)))
    true = truth.ravel()
    cells, counts = [], []
    for stratum in np.flatnonzero(true), np.flatnonzero(high & ~true):
        chosen = rng.choice(stratum, min(len(stratum), _SAMPLED_PAIRS), replace=False)
        cells.append(chosen)
        counts.append(np.full(len(chosen), len(stratum) / max(1, len(chosen))))
    drawn = rng.choice(len(mean), min(len(mean), _SAMPLED_PAIRS), replace=False)
    cells.append(drawn[~high[drawn] & ~true[drawn]])
    counts.append(np.full(len(cells[-1]), len(mean) / len(drawn)))
    return *np.divmod(np.concatenate(cells), truth.shape[1]), np.concatenate(counts)
