"""How far a text's wording falls short of the training texts'.

It is measured by the share of the text's 6- and 8-byte runs, word boundaries included, that some
training text or title has too. Runs that span words tell a trade's phrases from other prose about
the same things, which the members' scores do not.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textcat_core.checks import saved_array
from textcat_decisions.evidence import Floats
from textcat_decisions.hashing import RUNS, Hashes, Rows, Sample, Texts, is_among, runs_of

_FALLING_SHORT = 0.1
"""Of the training texts, each judged without itself and its near copies."""
_HIGHEST_CUT = 0.75
"""Even where the training texts come from a template, a few new words are allowed."""
_TEXTS_PER_BAND = 150
_MOST_BANDS = 5


@dataclass(frozen=True, eq=False)
class Wording:
    runs: Hashes
    """The sorted hashes of the runs that are known."""
    lengths: Floats
    cuts: Floats
    """The lowest usual share at each log-length: a short text's share varies more."""

    @classmethod
    def fit(cls, sample: Sample) -> tuple[Self, Self]:
        """For new texts, and for the training texts themselves."""
        rows, hashes = runs_of(sample.texts)
        runs, elsewhere = sample.known(rows, hashes)
        shares, lengths = (each[: sample.documents] for each in _shares(rows, hashes, elsewhere))
        count = np.clip(sample.documents // _TEXTS_PER_BAND, 1, _MOST_BANDS)
        bands = np.array_split(np.lexsort((sample.sources[: sample.documents], lengths)), count)
        middles = np.array([np.median(lengths[band]) for band in bands])
        cuts = np.array([np.quantile(shares[b], _FALLING_SHORT, method="lower") for b in bands])
        cuts = cuts.clip(max=_HIGHEST_CUT)
        return cls(runs, middles, cuts), cls(elsewhere, middles, cuts)

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        lengths = saved_array(state, "lengths", np.float64)
        cuts = saved_array(state, "cuts", np.float64, lengths.shape)
        return cls(saved_array(state, "runs", np.uint32), lengths, cuts)

    def shortfall(self, texts: Texts) -> Floats:
        """0 for a text with a usual share of known runs, and up to 1 for one with none."""
        shares, lengths = _shares(*runs_of(texts), self.runs)
        cuts = np.interp(lengths, self.lengths, self.cuts)
        return np.asarray((cuts - shares).clip(min=0) / cuts.clip(min=1e-9))


def _shares(rows: Rows, hashes: Hashes, known: Hashes) -> tuple[Floats, Floats]:
    """Each text's share of known runs, and the logarithm of its length in bytes."""
    counts, found = np.bincount(rows), np.bincount(rows, is_among(hashes, known))
    return found / counts, np.log((counts + sum(RUNS)) / len(RUNS) - 1)
