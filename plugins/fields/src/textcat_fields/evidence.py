"""How a field changes the odds of each label, among the documents that have some term.

Among those documents, the labels in each cell are taken as drawn from a Dirichlet distribution
around the labels of them all. Its concentration is the likeliest of a few, and a term is kept only
if that explains the labels far better than ignoring the field does. A cell of one document explains
nothing, so a column of ids gives no evidence.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln

from textcat_core import Shortlist
from textcat_core.checks import saved_array, saved_matrix
from textcat_fields.hashing import Indices, Keys, Terms, joint, positions

Floats = NDArray[np.float64]

CONCENTRATIONS = 0.5, 4.0, 30.0, 250.0, 2000.0
_LEAST_LOG_FACTOR = 2.0
"""The log of the Bayes factor that one term needs; each of n terms needs log n more."""
_FEWEST_DOCUMENTS = 6


class Occurrences(NamedTuple):
    """Each time that a term came with a label. A *pair* is a distinct term and label."""

    documents: Indices
    pairs: Indices
    term_of_pair: Indices
    label_of_pair: Indices
    share_of_pair: Floats
    """Of its term's occurrences."""
    keys: Keys
    """Of the terms."""
    labels: int

    @classmethod
    def of(cls, terms: Terms, Y: sparse.csr_matrix) -> Self:
        keys, numbers, counts = np.unique(terms.keys, return_inverse=True, return_counts=True)
        is_common = counts >= _FEWEST_DOCUMENTS
        kept, labels = is_common[numbers], Y.shape[1]
        documents, numbers = terms.documents[kept], (np.cumsum(is_common) - 1)[numbers[kept]]
        found = Y[documents].tocoo()
        distinct, pairs = np.unique(numbers[found.row] * labels + found.col, return_inverse=True)
        term, label = np.divmod(distinct, labels)
        sizes = np.bincount(pairs, minlength=len(distinct))
        shares = sizes / np.bincount(term, sizes)[term]
        return cls(documents[found.row], pairs, term, label, shares, keys[is_common], labels)


class Tally(NamedTuple):
    """The labels' counts, with a row for each term and cell that came together."""

    keys: Keys
    terms: Indices
    sizes: Floats
    counts: sparse.csr_matrix
    shares: sparse.csr_matrix
    """In the same places as `counts`: the label's share in all the cells of the term."""

    @classmethod
    def of(cls, seen: Occurrences, cells: Keys) -> Self:
        """`cells` has each document's."""
        distinct, cell = np.unique(cells, return_inverse=True)
        width = max(1, len(distinct))
        triples, counts = np.unique(seen.pairs * width + cell[seen.documents], return_counts=True)
        pair, cell = np.divmod(triples, width)
        rows, row = np.unique(seen.term_of_pair[pair] * width + cell, return_inverse=True)
        places, shape = (row, seen.label_of_pair[pair]), (len(rows), seen.labels)
        matrices = (
            sparse.csr_matrix((x, places), shape) for x in (counts, seen.share_of_pair[pair])
        )
        term, cell = np.divmod(rows, width)
        sizes = np.bincount(row, counts, len(rows)).astype(np.float64)
        return cls(joint(seen.keys[term], distinct[cell]), term, sizes, *matrices)

    def log_bayes_factors(self) -> Floats:
        """Concentrations × terms: the log of how much likelier the labels are given the cells."""
        # A count of 1 adds nothing on either side.
        repeated, crowded = self.counts.data > 1, self.sizes > 1
        terms = np.repeat(self.terms, self.counts.getnnz(1))[repeated]
        counts, shares = self.counts.data[repeated], self.shares.data[repeated]
        count = self.terms.max(initial=-1) + 1

        def excess(prior: Floats | float, n: Floats) -> Floats:
            return np.asarray(gammaln(prior + n) - gammaln(prior) - n * np.log(prior))

        return np.array(
            [
                np.bincount(terms, excess(alpha * shares, counts), count)
                - np.bincount(self.terms[crowded], excess(alpha, self.sizes[crowded]), count)
                for alpha in CONCENTRATIONS
            ]
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """A row for each kept term and cell, with log(P(label | term, cell) / P(label | term))."""

    keys: Keys
    """Of each row's term and cell together, sorted."""
    gains: sparse.csr_matrix
    """Rows × labels: what is added to `bases` for the labels that were seen there."""
    bases: NDArray[np.float32]
    strengths: NDArray[np.float32]
    """How much a row counts beside those of a document's other terms."""

    @classmethod
    def fit(cls, seen: Occurrences, cells: Keys) -> Self:
        """`cells` has each document's."""
        tally = Tally.of(seen, cells)
        factors = tally.log_bayes_factors()
        best, alpha = factors.max(axis=0), np.array(CONCENTRATIONS)[factors.argmax(axis=0)]
        is_kept = best > _LEAST_LOG_FACTOR + np.log(max(1, len(seen.keys)))

        rows = np.flatnonzero(is_kept[tally.terms])
        rows = rows[np.argsort(tally.keys[rows])]
        terms, counts = tally.terms[rows], tally.counts[rows]
        gains = counts.data / (np.repeat(alpha[terms], counts.getnnz(1)) * tally.shares[rows].data)
        matrix = sparse.csr_matrix((np.log1p(gains), counts.indices, counts.indptr), counts.shape)
        bases = -np.log1p(tally.sizes[rows] / alpha[terms])
        strengths = (best[terms] / np.bincount(tally.terms, tally.sizes)[terms]) ** 2
        return cls(tally.keys[rows], *(x.astype(np.float32) for x in (matrix, bases, strengths)))

    def __len__(self) -> int:
        return len(self.keys)

    def of(self, terms: Terms, cells: Keys, scores: Shortlist) -> NDArray[np.float32]:
        """Documents × places: the weighted mean of each document's rows, or 0 if it has none."""
        rows = positions(self.keys, joint(terms.keys, cells[terms.documents]))
        documents, rows = terms.documents[rows >= 0], rows[rows >= 0]
        weights = self.strengths[rows]
        weights = (weights / np.bincount(documents, weights)[documents]).astype(np.float32)
        mean = sparse.csr_matrix((weights, (documents, rows)), (len(cells), len(self)))
        gains = (mean @ self.gains)[:, : scores.labels]
        return np.asarray(scores.pick(gains) + (mean @ self.bases)[:, None])

    @classmethod
    def checked(cls, state: Mapping[str, Any], labels: int) -> Self:
        keys = saved_array(state, "keys", np.uint64)
        gains = saved_matrix(state, "gains", np.float32, (len(keys), labels))
        bases, strengths = (
            saved_array(state, key, np.float32, keys.shape) for key in ("bases", "strengths")
        )
        return cls(keys, gains, bases, strengths)
