"""Interplay that is spread over many words: what an SVM gains from pairs of a word and a cell.

The evidence is that SVM's log-odds less those of one on the words alone, so that it adds nothing of
its own about the text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logit

from textcat_core import Context, DataError, registry
from textcat_core.checks import saved_array
from textcat_fields.cases import Cases
from textcat_fields.hashing import Keys, Terms, joint, positions

_SVM = "linear:examples=false,prune=0.01"
_FEWEST_DOCUMENTS = 2
_OF_CELL = 0.3
"""The value of a cell's own feature, beside words of length 1."""
_EDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Crosses:
    columns: Sequence[int]
    """Those whose coarsest cells are paired with words."""
    words: Keys
    idf: NDArray[np.float32]
    pairs: Keys
    plain: Any
    crossed: Any
    """The classifiers of the words, and of the words and pairs."""

    @classmethod
    def fit(
        cls, cases: Cases, Y: sparse.csr_matrix, columns: Sequence[int], context: Context
    ) -> Self | None:
        """None if no word recurs."""
        words, counts = np.unique(_words_of(cases).keys, return_counts=True)
        words, counts = words[counts >= _FEWEST_DOCUMENTS], counts[counts >= _FEWEST_DOCUMENTS]
        if not len(words):
            return None
        idf = (1 + np.log(len(cases) / counts)).astype(np.float32)
        X = _tfidf(cases, words, idf)
        pairs, counts = np.unique(_pairs(cases, X, words, columns)[0].keys, return_counts=True)
        svms = (registry.create("classifier", _SVM) for _ in range(2))
        fitted = cls(columns, words, idf, pairs[counts >= _FEWEST_DOCUMENTS], *svms)
        own = Context(seed=context.seed, threads=context.threads)
        fitted.plain.fit(X, Y, own)
        fitted.crossed.fit(sparse.hstack([X, fitted._paired(cases, X)], "csr"), Y, own)
        return fitted

    def of(self, cases: Cases) -> NDArray[np.float32]:
        """Documents × labels; 0 for a document none of whose cells is known."""
        X, alone = _tfidf(cases, self.words, self.idf), Context(threads=1)
        paired = self._paired(cases, X)
        both = self.crossed.scores(sparse.hstack([X, paired], "csr"), alone)
        new, old = (logit(s.clip(_EDGE, 1 - _EDGE)) for s in (both, self.plain.scores(X, alone)))
        return np.asarray((new - old) * (paired.getnnz(axis=1) > 0)[:, None], np.float32)

    def _paired(self, cases: Cases, X: sparse.csr_matrix) -> sparse.csr_matrix:
        terms, values = _pairs(cases, X, self.words, self.columns)
        found = positions(self.pairs, terms.keys)
        places = terms.documents[found >= 0], found[found >= 0]
        return sparse.csr_matrix((values[found >= 0], places), (len(cases), len(self.pairs)))

    def state(self) -> dict[str, Any]:
        svms = {"plain": self.plain.get_state(), "crossed": self.crossed.get_state()}
        return vars(self) | svms | {"version": self.plain.state_version}

    @classmethod
    def checked(cls, state: Mapping[str, Any], columns: Sequence[int], labels: int) -> Self:
        """`columns` are those that have cells."""
        words, pairs = (saved_array(state, key, np.uint64) for key in ("words", "pairs"))
        svms = []
        for key, width in ("plain", len(words)), ("crossed", len(words) + len(pairs)):
            if state[key]["weights"].shape != (width, labels):
                raise DataError("Its classifiers do not fit its words and labels.")
            svms.append(registry.create("classifier", _SVM))
            svms[-1].set_state(state[key], state["version"])
        if not state["columns"] or not {*state["columns"]} <= {*columns}:
            raise DataError("It pairs words with a column that it lacks.")
        idf = saved_array(state, "idf", np.float32, words.shape)
        return cls(state["columns"], words, idf, pairs, *svms)


def _words_of(cases: Cases) -> Terms:
    assert cases.words is not None
    return cases.words


def _tfidf(cases: Cases, words: Keys, idf: NDArray[np.float32]) -> sparse.csr_matrix:
    terms = _words_of(cases)
    found = positions(words, terms.keys)
    documents, found = terms.documents[found >= 0], found[found >= 0]
    values = idf[found] / np.sqrt(np.bincount(documents, idf[found] ** 2))[documents]
    return sparse.csr_matrix((values, (documents, found)), (len(cases), len(words)), np.float32)


def _pairs(
    cases: Cases, X: sparse.csr_matrix, words: Keys, columns: Sequence[int]
) -> tuple[Terms, NDArray[np.float32]]:
    """Each document's cells, alone and with each of its words, and their values."""
    found = X.tocoo()
    documents = np.concatenate([found.row, np.arange(len(cases))])
    keys = np.concatenate([words[found.col], np.zeros(len(cases), np.uint64)])
    values = np.concatenate([found.data, np.full(len(cases), _OF_CELL)]) / np.sqrt(len(columns))
    paired = np.concatenate([joint(keys, cases.coarse(at)[documents]) for at in columns])
    every = np.tile(documents, len(columns))
    return Terms(every, paired), np.tile(values, len(columns)).astype(np.float32)
