"""The networks' inputs: two views of one dictionary of the most frequent words."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state
from textcat_core.compute import check_memory
from textcat_text import counts as counting
from textcat_text.terms import Analyzer, Documents, conceal
from textcat_text.vocabulary import Vocabulary


@dataclass(kw_only=True)
class _Dictionary:
    words: int = param(20000, "how many of the most frequent words to keep", min=1)
    fold_accents: bool = param(True, "read accented letters as plain ones")

    state_version: ClassVar[int] = 2

    def fit(self, texts: Documents, Y: Any = None) -> Self:
        check_parameters(self)
        counts, hashes = counting.count_all([texts], self._terms)
        if not len(hashes):
            raise counting.no_words(len(texts))
        columns = counting.by_hash(np.arange(len(hashes)), hashes)
        columns = columns[counting.most_frequent(counts, columns, self.words)]
        self._vocabulary = Vocabulary(hashes[columns])
        self._fitted_on: Documents = list(texts)
        return self

    def feature_names(self) -> list[str]:
        """The words after `fit`, and their hashes after `set_state`."""
        return self._terms.names(self._fitted().hashes, self._fitted_on)

    def get_state(self) -> dict[str, Any]:
        return self._fitted().to_state()

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            vocabulary = Vocabulary.from_state(state, version)
            if not 0 < len(vocabulary) <= self.words:
                raise DataError(f"It has {len(vocabulary)} words, not 1 to {self.words}.")
        self._vocabulary, self._fitted_on = vocabulary, ()

    def _fitted(self) -> Vocabulary:
        check_fitted(self, "_vocabulary")
        return self._vocabulary

    @property
    def _terms(self) -> Analyzer:
        return Analyzer("word", (1, 1), self.fold_accents)


@dataclass(kw_only=True)
class BagOfWords(_Dictionary):
    output: ClassVar[str] = "sparse"

    def transform(self, texts: Documents) -> sparse.csr_matrix:
        matrix = counting.count_known(texts, self._terms, self._fitted())
        matrix.data[:] = 1
        return matrix

    def conceal(self, texts: Sequence[str]) -> list[bytes]:
        return conceal(texts, [self._terms])


@dataclass(kw_only=True)
class WordSequence(_Dictionary):
    length: int = param(400, "words kept from the start of each text", min=1)

    output: ClassVar[str] = "sequence"

    def transform(self, texts: Sequence[str]) -> NDArray[np.int32]:
        vocabulary = self._fitted()
        check_memory(4 * len(texts) * self.length, f"sequence:length={self.length}")
        sequences = np.zeros((len(texts), self.length), np.int32)
        row = 0
        for terms in dataclasses.replace(self._terms, cuts_unspaced=vocabulary.cuts_unspaced)(
            texts
        ):
            ids = vocabulary.find(terms.hashes) + 1
            for start, stop in zip(terms.indptr[:-1], terms.indptr[1:], strict=True):
                kept = ids[start:stop][: self.length]
                sequences[row, : len(kept)] = kept
                row += 1
        return sequences

    def feature_names(self) -> list[str]:
        """Indexed by id, so the first name, for padding and unknown words, is empty."""
        return ["", *super().feature_names()]
