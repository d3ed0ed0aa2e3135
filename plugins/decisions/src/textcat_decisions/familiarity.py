"""Whether a text is worded like the training texts.

A text's familiarity is the share of its 6- and 8-byte runs, word boundaries included, that some
training text or title has too. Runs that span words tell a trade's phrases from other prose about
the same things, which single words and the cosine to the nearest document do not.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core.checks import saved_array
from textcat_decisions.evidence import Floats

UNFAMILIAR_SHARE = 0.03
"""Of the training texts, each judged without itself and its near copies."""
HIGHEST_CUT = 0.75
"""Even where the training texts come from a template, a few new words are allowed."""

_RUNS = 6, 8
_CHARACTERS_READ = 600
_MOST_TEXTS = 20_000
_TEXTS_PER_BAND = 150
_MOST_BANDS = 5

Runs = NDArray[np.uint32]
Texts = Sequence[str | bytes]
"""Bytes are what `conceal` made of a text."""


@dataclass(frozen=True, eq=False)
class Familiarity:
    runs: Runs
    """The sorted hashes of the runs that are known."""
    lengths: Floats
    cuts: Floats
    """The lowest familiar share at each log-length: a short text's share varies more."""

    @classmethod
    def fit(
        cls, texts: Texts, groups: NDArray[Any] | None, titles: Iterable[str]
    ) -> tuple[Self, Self]:
        """For new texts, and for these very texts: there a run must occur in another group too."""
        groups = np.arange(len(texts)) if groups is None else groups
        step = 1 + len(texts) // _MOST_TEXTS
        own, group = list(texts[::step]), np.unique(groups[::step], return_inverse=True)[1]
        names = sorted(set(titles))
        rows, hashes = _runs([*own, *names])
        source = np.append(group, len(own) + np.arange(len(names))).astype(np.uint64)
        pairs = np.unique(hashes.astype(np.uint64) << np.uint64(32) | source[rows])
        runs, counts = np.unique((pairs >> np.uint64(32)).astype(np.uint32), return_counts=True)
        elsewhere = runs[counts > 1]
        shares, lengths = (each[: len(own)] for each in _shares(rows, hashes, elsewhere))
        count = np.clip(len(own) // _TEXTS_PER_BAND, 1, _MOST_BANDS)
        bands = np.array_split(np.lexsort((group, lengths)), count)
        middles = np.array([np.median(lengths[band]) for band in bands])
        cuts = np.array([np.quantile(shares[b], UNFAMILIAR_SHARE, method="lower") for b in bands])
        cuts = cuts.clip(max=HIGHEST_CUT)
        return cls(runs, middles, cuts), cls(elsewhere, middles, cuts)

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        lengths = saved_array(state, "lengths", np.float64)
        cuts = saved_array(state, "cuts", np.float64, lengths.shape)
        return cls(saved_array(state, "runs", np.uint32), lengths, cuts)

    def holds(self, texts: Texts) -> NDArray[np.bool_]:
        shares, lengths = _shares(*_runs(texts), self.runs)
        return shares >= np.interp(lengths, self.lengths, self.cuts)


def conceal(texts: Sequence[str]) -> list[bytes]:
    """Each text as the sorted hashes of its runs."""
    return [np.sort(_runs([text])[1]).astype("<u4").tobytes() for text in texts]


def _plain(text: str) -> bytes:
    """Its first words between end marks, without case, accents or the digits' values."""
    # Not `unicode.folded`, which composes Hangul and kana again: saved models hold hashes of this.
    letters = unicodedata.normalize("NFKD", text.lstrip()[:_CHARACTERS_READ]).casefold()
    letters = re.sub(r"\d", "0", re.sub("[\u0300-\u036f]", "", letters))
    return " ".join(["^^", *re.findall(r"[^\W_]+", letters), "$$"]).ljust(max(_RUNS)).encode()


def _runs(texts: Texts) -> tuple[NDArray[np.intp], Runs]:
    """The row and the hash of every run."""
    plain = [_plain(text) if isinstance(text, str) else b"" for text in texts]
    hidden = [b"" if isinstance(text, str) else text for text in texts]
    numbers = np.arange(len(texts))
    owners = np.repeat(numbers, [len(text) // 4 for text in hidden])
    found = [(owners, np.frombuffer(b"".join(hidden), "<u4"))]
    data = np.frombuffer(b"".join(plain), np.uint8)
    rows, packed = np.repeat(numbers, list(map(len, plain))), np.zeros(len(data), np.uint64)
    for size in range(1, max(_RUNS) + 1):
        packed = packed[: len(data[size - 1 :])] << np.uint64(8) | data[size - 1 :]
        if size in _RUNS:
            whole = np.flatnonzero(rows[: len(packed)] == rows[size - 1 :])
            mixed = packed[whole] * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
            found.append((rows[whole], mixed.astype(np.uint32)))
    return np.concatenate([f[0] for f in found]), np.concatenate([f[1] for f in found])


def _shares(rows: NDArray[np.intp], hashes: Runs, known: Runs) -> tuple[Floats, Floats]:
    """Each text's share of known runs, and the logarithm of its length in bytes."""
    found = np.searchsorted(known, hashes, "right") > np.searchsorted(known, hashes)
    counts = np.bincount(rows)
    return np.bincount(rows, found) / counts, np.log((counts + sum(_RUNS)) / len(_RUNS) - 1)
