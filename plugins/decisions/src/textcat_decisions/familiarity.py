"""Whether a text is worded like the training texts.

A text's familiarity is the share of its 6- and 8-byte runs, word boundaries included, that some
training text or title has too. Runs that span words tell a trade's phrases from other prose about
the same things, which single words and the cosine to the nearest document do not.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core.checks import saved_array
from textcat_decisions.evidence import Floats

UNFAMILIAR_SHARE = 0.03
"""Of the training texts, each judged without itself."""
HIGHEST_CUT = 0.75
"""Even where the training texts come from a template, a few new words are allowed."""

_RUNS = 6, 8
_CHARACTERS_READ = 600
_MOST_TEXTS = 20_000
_TEXTS_PER_BAND = 150
_MOST_BANDS = 5

Runs = NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Familiarity:
    runs: Runs
    """The sorted hashes of the runs that are known."""
    lengths: Floats
    cuts: Floats
    """The lowest familiar share at each log-length: a short text's share varies more."""

    @classmethod
    def fit(cls, texts: Iterable[str], titles: Iterable[str]) -> tuple[Self, Self]:
        """For new texts, and for these very texts: there a run must occur in another one too."""
        plain = sorted(set(map(_plain, texts)), key=lambda text: (len(text), text))
        plain = plain[:: 1 + len(plain) // _MOST_TEXTS]
        rows, hashes = _runs([*plain, *set(map(_plain, titles)).difference(plain)])
        pairs = np.unique(hashes.astype(np.uint64) << np.uint64(32) | rows.astype(np.uint64))
        runs, counts = np.unique((pairs >> np.uint64(32)).astype(np.uint32), return_counts=True)
        elsewhere = runs[counts > 1]
        shares, lengths = _shares(plain, elsewhere), _lengths(plain)
        count = np.clip(len(plain) // _TEXTS_PER_BAND, 1, _MOST_BANDS)
        bands = np.array_split(np.arange(len(plain)), count)
        middles = np.array([np.median(lengths[band]) for band in bands])
        cuts = np.array([np.quantile(shares[b], UNFAMILIAR_SHARE, method="lower") for b in bands])
        cuts = cuts.clip(max=HIGHEST_CUT)
        return cls(runs, middles, cuts), cls(elsewhere, middles, cuts)

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        lengths = saved_array(state, "lengths", np.float64)
        cuts = saved_array(state, "cuts", np.float64, lengths.shape)
        return cls(saved_array(state, "runs", np.uint32), lengths, cuts)

    def holds(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        plain = list(map(_plain, texts))
        return _shares(plain, self.runs) >= np.interp(_lengths(plain), self.lengths, self.cuts)


def _plain(text: str) -> bytes:
    """Its first words between end marks, without case, accents or the digits' values."""
    letters = unicodedata.normalize("NFKD", text.lstrip()[:_CHARACTERS_READ]).casefold()
    letters = re.sub(r"\d", "0", re.sub("[\u0300-\u036f]", "", letters))
    return " ".join(["^^", *re.findall(r"[^\W_]+", letters), "$$"]).ljust(max(_RUNS)).encode()


def _lengths(plain: list[bytes]) -> Floats:
    return np.log([len(text) for text in plain])


def _runs(plain: list[bytes]) -> tuple[NDArray[np.intp], Runs]:
    """The row and the hash of every run."""
    data = np.frombuffer(b"".join(plain), np.uint8)
    rows = np.repeat(np.arange(len(plain)), [len(text) for text in plain])
    found, packed = [], np.zeros(len(data), np.uint64)
    for size in range(1, max(_RUNS) + 1):
        packed = packed[: len(data[size - 1 :])] << np.uint64(8) | data[size - 1 :]
        if size in _RUNS:
            whole = np.flatnonzero(rows[: len(packed)] == rows[size - 1 :])
            mixed = packed[whole] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
            found.append((rows[whole], mixed.astype(np.uint32)))
    return np.concatenate([f[0] for f in found]), np.concatenate([f[1] for f in found])


def _shares(plain: list[bytes], known: Runs) -> Floats:
    rows, hashes = _runs(plain)
    found = np.searchsorted(known, hashes, "right") > np.searchsorted(known, hashes)
    return np.bincount(rows, found, len(plain)) / np.bincount(rows, minlength=len(plain))
