"""Whether a sample looks drawn at random: its rows against all rows, in a few traits."""

import bisect
import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import bdtr

from textcat_core import DataError
from textcat_count.rows import Place
from textcat_count.samples import Coded
from textcat_count.strata import Floats, Row

FALSE_ALARMS = 1e-4
"""At most this share of random samples fail any one test."""
_SCORE, _ALPHABET, _POSITION = range(3)


class Traits:
    """For each group, sums of its rows' best scores, ranks in the alphabet, and positions."""

    def __init__(self, drawn: Iterable[Coded]) -> None:
        self._keys = sorted(row.key for row in drawn)
        self._sums: dict[str | None, Floats] = {}
        """The sums of the traits to the powers 0, 1 and 2."""
        self._least, self._most = np.full(3, np.inf), np.zeros(3)

    def add(self, rows: Sequence[tuple[Place, Row]]) -> None:
        """Take in rows that could have been sampled."""
        groups: dict[str | None, list[tuple[float, float, float]]] = {}
        for place, row in rows:
            groups.setdefault(row.group, []).append(self._of(place, row))
        for group, traits in groups.items():
            values = np.array(traits)
            self._least = np.minimum(self._least, values.min(axis=0))
            self._most = np.maximum(self._most, values.max(axis=0))
            powers = np.array([(values**power).sum(axis=0) for power in range(3)])
            self._sums[group] = self._sums.get(group, 0) + powers

    def _of(self, place: Place, row: Row) -> tuple[float, float, float]:
        rank = bisect.bisect(self._keys, place.key) / max(1, len(self._keys))
        return max(row.scores.values(), default=0.0), rank, place.position

    def is_even(self, sample: Sequence[Row]) -> bool:
        """Whether the groups have the numbers of sampled rows that one draw might give them."""
        found, n = Counter(row.group for row in sample), len(sample)
        sizes = np.array([sums[0, 0] for sums in self._sums.values()])
        hits, shares = np.array([found[group] for group in self._sums]), sizes / sizes.sum()
        chances = np.minimum(bdtr(hits, n, shares), bdtr(n - hits, n, 1 - shares))
        return bool(2 * len(sizes) * chances.min() >= FALSE_ALARMS)

    def check_scores(self, sample: Sequence[tuple[Place, Row]], file: str, data: str) -> None:
        """Refuse rows of which the model is surer, or less sure, than of their groups."""
        gap = self._gaps(sample)[_SCORE]
        redraw = "Counts need rows drawn at random, such as those of --draw"
        if gap > 0:
            raise DataError(
                f"The model is much surer of the rows of {file} than of the rest of {data}. Either "
                "it was trained on them, and they hide its errors: count with a model that was "
                f"not, or draw again with another --seed. Or only easy rows were coded. {redraw}."
            )
        if gap < 0:
            raise DataError(
                f"The model is much less sure of the rows of {file} than of the rest of {data}, as "
                f"it is of rows that were picked for review. {redraw}."
            )

    def check_order(self, sample: Sequence[tuple[Place, Row]], file: str, data: str) -> str | None:
        """Refuse rows from one end of their groups. Return a caution for one run of rows."""
        gaps = self._gaps(sample)
        finish = "If it was sorted and then coded in part, code the rest."
        if gaps[_ALPHABET]:
            raise DataError(f"The texts of {file} are from one end of the alphabet. {finish}")
        if not gaps[_POSITION]:
            return None
        positions = np.sort([place.position for place, _ in sample])
        in_runs = np.searchsorted(positions, positions + len(sample)) - np.arange(len(sample))
        if in_runs.max() < 0.8 * len(sample):
            end = "end" if gaps[_POSITION] > 0 else "start"
            raise DataError(
                f"The rows of {file} lie towards the {end} of {data}, so not all had the same "
                f"chance. {finish} If the data has grown since the draw, count --by a column that "
                "tells the old rows from the new, or draw again."
            )
        return (
            f"The rows of {file} follow one another in {data}. They are taken for a random "
            f"sample, which they are only if {data} was shuffled."
        )

    def _gaps(self, sample: Sequence[tuple[Place, Row]]) -> Floats:
        """For each trait: how far the sample's sum is from chance, or 0 if chance explains it.

        Bernstein's inequality bounds the chance for any bounded trait, however skewed.
        """
        gaps, variances = np.sum([self._of(*pair) for pair in sample], axis=0), np.zeros(3)
        for group, n in Counter(row.group for _, row in sample).items():
            rows, sums, squares = self._sums[group]
            gaps -= n * sums / rows
            # A sample of most rows varies as little as the rows that it leaves.
            variances += np.minimum(n, rows - n) * (squares / rows - (sums / rows) ** 2)
        ranges = self._most - self._least
        bound = 2 * math.log(2 / FALSE_ALARMS) * (variances + ranges * np.abs(gaps) / 3)
        return np.where(gaps**2 > bound + 1e-6, gaps, 0)
