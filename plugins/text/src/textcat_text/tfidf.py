"""TF-IDF over word or character n-grams, with the first line as an optional second block."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import ConfigError, Context, DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import lean_kernel
from textcat_text import counts as counting
from textcat_text.sorting import sorted_rows
from textcat_text.terms import Analyzer, Documents, conceal
from textcat_text.vocabulary import Vocabulary

_DEFAULT_NGRAMS = {"word": (1, 1), "char": (3, 5), "prefix": (4, 8)}
_PREFIXES = {"text": "", "first_line": "first-line:", "first_line_chars": "first-line:"}


class _Block(NamedTuple):
    vocabulary: Vocabulary
    idf: NDArray[np.float32]


@dataclass(kw_only=True)
class Tfidf:
    analyzer: Literal["word", "char", "prefix"] = param(
        "word", "n-grams of words, of a word's characters, or of its first characters"
    )
    ngrams: tuple[int, ...] | None = param(
        None,
        "n-gram sizes, MINxMAX; none is 1x1 for words, 3x5 for characters and 4x8 for prefixes",
        min=1,
        max=10,
    )
    idf: Literal["smooth", "plain", "none"] = param(
        "smooth", "smooth is 1 + log((1 + N) / (1 + df)); plain is log(N / df)"
    )
    sublinear: bool = param(True, "use 1 + log(tf) in place of the count tf")
    fold_accents: bool = param(True, "read accented letters as plain ones")
    min_df: int = param(1, "fewest training documents that a term must be in", min=1)
    max_df: float = param(
        1.0, "largest share of the training documents that a term may be in", above=0, max=1
    )
    max_features: int | None = param(None, "keep only this many of the commonest terms", min=1)
    first_line: float = param(
        0.0, "weight of the first line's words and word pairs as extra features", min=0, max=100
    )
    first_line_chars: float = param(
        0.0, "weight of the first line's character 4- and 5-grams, likewise", min=0, max=100
    )
    first_line_only: bool = param(False, "read nothing but the first line")

    output: ClassVar[str] = "sparse"
    state_version: ClassVar[int] = 2

    @property
    def subword(self) -> bool:
        return self.analyzer != "word"

    def fit(self, texts: Documents, Y: Any = None, context: Context | None = None) -> Self:
        self._learn(texts, context)
        return self

    def fit_transform(
        self, texts: Documents, Y: Any = None, context: Context | None = None
    ) -> sparse.csr_matrix:
        def features(counts: dict[str, sparse.csr_matrix]) -> sparse.csr_matrix:
            return self._weigh({name: sorted_rows(counts[name], kept[name]) for name in kept})

        parts, kept = self._learn(texts, context)
        return counting.stacked(counting.for_each(features, parts))

    def transform(self, texts: Documents, context: Context | None = None) -> sparse.csr_matrix:
        def features(part: Documents) -> sparse.csr_matrix:
            return self._weigh(
                {
                    name: counting.count_known(part, self._terms(name), block.vocabulary)
                    for name, block in self._fitted().items()
                }
            )

        return counting.stacked(counting.for_each(features, _in_parts(texts, context)))

    def conceal(self, texts: Sequence[str]) -> list[bytes]:
        return conceal(texts, list(map(self._terms, self._block_names())))

    def feature_names(self) -> list[str]:
        """The terms after `fit`, and their hashes after `set_state`."""
        return [
            _PREFIXES[name] + term
            for name, block in self._fitted().items()
            for term in self._terms(name).names(block.vocabulary.hashes, self._fitted_on)
        ]

    def get_state(self) -> dict[str, Any]:
        return {
            name: block.vocabulary.to_state() | {"idf": block.idf}
            for name, block in self._fitted().items()
        }

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            blocks = {
                name: _load_block(state[name], version, self._terms(name).block)
                for name in self._block_names()
            }
            if state.keys() != blocks.keys():
                raise DataError("Its blocks of terms do not match its parameters.")
        for block in blocks.values():
            block.vocabulary.cuts_unspaced = blocks["text"].vocabulary.cuts_unspaced
        self._blocks: dict[str, _Block] = blocks
        self._fitted_on: Documents = ()

    def _sizes(self) -> tuple[int, int]:
        given: Any = _DEFAULT_NGRAMS[self.analyzer] if self.ngrams is None else self.ngrams
        sizes = np.ravel(given.split("x") if isinstance(given, str) else given).astype(int).tolist()
        if len(sizes) not in (1, 2) or sizes[0] > sizes[-1]:
            raise ConfigError(
                "Parameter 'ngrams' of tfidf must be one size, or MINxMAX with the smaller first "
                f"such as 1x2; got {'x'.join(map(str, sizes))!r}."
            )
        return sizes[0], sizes[-1]

    def _block_names(self) -> list[str]:
        return ["text", *(name for name in list(_PREFIXES)[1:] if getattr(self, name))]

    def _fitted(self) -> dict[str, _Block]:
        check_fitted(self, "_blocks")
        return self._blocks

    def _terms(self, block: str) -> Analyzer:
        number = list(_PREFIXES).index(block)
        if block == "text":
            return Analyzer(self.analyzer, self._sizes(), self.fold_accents, self.first_line_only)
        kind, sizes = ("word", (1, 2)) if block == "first_line" else ("char", (4, 5))
        return Analyzer(kind, sizes, self.fold_accents, first_line=True, block=number)

    def _learn(
        self, texts: Documents, context: Context | None
    ) -> tuple[list[dict[str, sparse.csr_matrix]], dict[str, NDArray[np.intp]]]:
        """For each part of the texts, each block's counts; and the columns that a block keeps."""
        check_parameters(self)
        blocks, counted, kept, parts = {}, {}, {}, _in_parts(texts, context)
        for block in self._block_names():
            counts, hashes = counting.count_all(parts, self._terms(block))
            df = counting.totals(counts, of_documents=True)
            wanted = (df >= self.min_df) & (df <= max(self.min_df, self.max_df * len(texts)))
            columns = counting.by_hash(np.flatnonzero(wanted), hashes)
            if block == "text" and not len(columns):
                raise self._nothing_left(texts, len(hashes))
            if self.max_features is not None:
                top = counting.most_frequent(counts, columns, self.max_features)
                columns = columns[np.sort(top)]
            counted[block], kept[block] = counts, columns
            blocks[block] = _Block(Vocabulary(hashes[columns]), self._idf(df[columns], len(texts)))
        self._blocks, self._fitted_on = blocks, list(texts)
        return [{name: counted[name][at] for name in blocks} for at in range(len(parts))], kept

    def _nothing_left(self, texts: Documents, terms: int) -> DataError:
        if terms and self.max_df < 1:
            return DataError(f"No term of the {len(texts)} texts is within min-df and max-df.")
        if terms:
            return DataError(
                f"No term is in {self.min_df} of the {len(texts)} training texts; lower min-df."
            )
        if any(len(words.hashes) for words in Analyzer("word", (1, 1), self.fold_accents)(texts)):
            return DataError(f"No training text has {self._sizes()[0]} words; lower ngrams.")
        return counting.no_words(len(texts))

    def _idf(self, df: NDArray[np.intp], documents: int) -> NDArray[np.float32]:
        if self.idf == "smooth":
            return (1 + np.log((1 + documents) / (1 + df))).astype(np.float32)
        if self.idf == "plain":
            return np.log(documents / df).astype(np.float32)
        return np.ones(len(df), np.float32)

    def _weigh(self, counts: dict[str, sparse.csr_matrix]) -> sparse.csr_matrix:
        """Each block gets a length of its own first, so a long text cannot drown its headline."""
        for name, matrix in counts.items():
            if self.sublinear:
                np.log(matrix.data, out=matrix.data)
                matrix.data += 1
            _scale_columns(matrix.data, matrix.indices, self._blocks[name].idf)
            length = 1 if name == "text" else getattr(self, name)
            _scale_rows(matrix.data, matrix.indptr, float(length))
        features = counts["text"]
        if len(counts) > 1:
            features = sparse.hstack(list(counts.values()), format="csr")
            _scale_rows(features.data, features.indptr, 1.0)
        features.eliminate_zeros()  # log(N / df) is 0 for a term in every document
        return features


def _in_parts(texts: Documents, context: Context | None) -> list[Documents]:
    return counting.in_parts(texts, context.threads if context else 1)


def _load_block(state: Any, version: int, number: int) -> _Block:
    vocabulary = Vocabulary.from_state(state, version, number)
    idf = saved_array(state, "idf", np.float32, (len(vocabulary),))
    if not ((idf >= 0) & (idf < 100)).all():  # the logarithm of any number of documents
        raise DataError("It has an impossible weight.")
    return _Block(vocabulary, idf)


@lean_kernel()
def _scale_columns(
    data: NDArray[np.float32], columns: NDArray[np.int32], factors: NDArray[np.float32]
) -> None:
    for position in range(len(data)):
        data[position] *= factors[np.uint64(columns[position])]


@lean_kernel()
def _scale_rows(data: NDArray[np.float32], indptr: NDArray[np.int32], length: float) -> None:
    """Give every row that is not all zero this Euclidean length."""
    for row in range(len(indptr) - 1):
        squares, values = 0.0, data[indptr[row] : indptr[row + 1]]
        for value in values:
            squares += np.float64(value) ** 2
        if squares > 0:
            factor = length / np.sqrt(squares)
            for position in range(len(values)):
                values[position] *= factor
