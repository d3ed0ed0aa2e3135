"""The networks' inputs: two views of one dictionary of the most frequent words."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state
from textcat_core.compute import check_memory
from textcat_text import counts as counting
from textcat_text.tokens import Terms, tokenize
from textcat_text.vocabulary import Vocabulary


@dataclass(kw_only=True)
class _Dictionary:
    words: int = param(20000, "how many of the most frequent words to keep", min=1)
    fold_accents: bool = param(True, "read accented letters as plain ones")

    state_version: ClassVar[int] = 1

    def fit(self, texts: Sequence[str], Y: Any = None) -> Self:
        check_parameters(self)
        counts, names = counting.count_all(texts, self._terms)
        if not names:
            raise counting.no_words(len(texts))
        columns = counting.alphabetical(np.arange(len(names)), names)
        columns = columns[counting.most_frequent(counts, columns, self.words)]
        self._vocabulary = Vocabulary.of([names[column] for column in columns.tolist()])
        return self

    def get_state(self) -> dict[str, Any]:
        return {"terms": self._fitted().to_state()}

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            vocabulary = Vocabulary.from_state(state)
            if not 0 < len(vocabulary) <= self.words:
                raise DataError(f"It has {len(vocabulary)} words, not 1 to {self.words}.")
        self._vocabulary = vocabulary

    def _fitted(self) -> Vocabulary:
        check_fitted(self, "_vocabulary")
        return self._vocabulary

    def _terms(self, texts: Sequence[str], cut: bool = True) -> Iterator[Terms]:
        return (words.ngrams("word", (1, 1)) for words in tokenize(texts, self.fold_accents, cut))


@dataclass(kw_only=True)
class BagOfWords(_Dictionary):
    output: ClassVar[str] = "sparse"

    def transform(self, texts: Sequence[str]) -> sparse.csr_matrix:
        vocabulary = self._fitted()
        terms = functools.partial(self._terms, cut=vocabulary.cuts_unspaced)
        matrix = counting.count_known(texts, terms, vocabulary)
        matrix.data[:] = 1
        return matrix

    def feature_names(self) -> list[str]:
        return self._fitted().names()


@dataclass(kw_only=True)
class WordSequence(_Dictionary):
    length: int = param(400, "words kept from the start of each text", min=1)

    output: ClassVar[str] = "sequence"

    def transform(self, texts: Sequence[str]) -> NDArray[np.int32]:
        vocabulary = self._fitted()
        check_memory(4 * len(texts) * self.length, f"sequence:length={self.length}")
        sequences = np.zeros((len(texts), self.length), np.int32)
        row = 0
        for terms in self._terms(texts, vocabulary.cuts_unspaced):
            ids = vocabulary.find(terms) + 1
            for start, stop in zip(terms.indptr[:-1], terms.indptr[1:], strict=True):
                kept = ids[start:stop][: self.length]
                sequences[row, : len(kept)] = kept
                row += 1
        return sequences

    def feature_names(self) -> list[str]:
        """Indexed by id, so the first name, for padding and unknown words, is empty."""
        return ["", *self._fitted().names()]
