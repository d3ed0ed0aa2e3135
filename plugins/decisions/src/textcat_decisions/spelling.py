"""Typing errors: words that no training text has, and that are one slip from a word that one has.

Two words are a slip apart if they become equal when each loses at most one inner letter. That
covers a letter dropped, added or replaced, and two swapped. A model reads past such a word and
can be sure of what the others say, which its scores do not show.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textcat_core.checks import saved_array
from textcat_decisions.evidence import Floats
from textcat_decisions.hashing import Hashes, Sample, Texts, is_among, words_of

_DOUBT = 3.0
"""What a text loses of its log-odds of being right if all its long words are misspelt. Training
texts have too few typing errors to fit this on. At 3, the promise held on eight corpora's training
parts with errors put in."""


@dataclass(frozen=True, eq=False)
class Spelling:
    words: Hashes
    forms: Hashes
    """Sorted hashes: of the known words, and of those with and without an inner letter."""

    @classmethod
    def fit(cls, sample: Sample) -> tuple[Self, Self]:
        """For new texts, and for the training texts themselves."""
        rows, lines, forms = words_of(sample.texts)
        used, places = np.nonzero((forms != forms[:, :1])[lines])
        whole, shorter = forms[lines, 0], forms[lines[used], places]
        words = sample.known(rows, whole)
        near = sample.known(np.append(rows, rows[used]), np.append(whole, shorter))
        return cls(words[0], near[0]), cls(words[1], near[1])

    @classmethod
    def checked(cls, state: Mapping[str, Any]) -> Self:
        return cls(*(saved_array(state, key, np.uint32) for key in ("words", "forms")))

    def doubt(self, texts: Texts) -> Floats:
        """What to take off each text's log-odds of being right."""
        rows, lines, forms = words_of(texts)
        is_slip = ~is_among(forms[:, 0], self.words)
        is_slip[is_slip] = is_among(forms[is_slip], self.forms).any(axis=1)
        slips = np.bincount(rows, is_slip[lines], len(texts))
        return _DOUBT * slips / np.bincount(rows, minlength=len(texts)).clip(min=1)
