"""Documents × terms count matrices, and the choice of terms to keep."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import DataError
from textcat_core.compute import kernel
from textcat_text.tokens import Positions, Terms
from textcat_text.vocabulary import UNKNOWN, Vocabulary


def count_known(batches: Iterable[Terms], vocabulary: Vocabulary) -> sparse.csr_matrix:
    return _sorted(_count(batches, vocabulary, learn=False))


def count_all(batches: Iterable[Terms]) -> tuple[sparse.csr_matrix, list[str]]:
    """The counts of every term, and the terms, in order of arrival."""
    vocabulary = Vocabulary()
    return _count(batches, vocabulary, learn=True), vocabulary.names()


def no_words(documents: int) -> DataError:
    return DataError(
        f"None of the {documents} training texts has a word in it. Check that the right column "
        "is read (--text-column) and that preprocessing leaves something."
    )


def alphabetical(columns: NDArray[np.intp], names: list[str]) -> NDArray[np.intp]:
    return np.array(sorted(columns.tolist(), key=names.__getitem__), np.intp)


def most_frequent(
    counts: sparse.csr_matrix, columns: NDArray[np.intp], most: int
) -> NDArray[np.intp]:
    """Places in `columns` of the `most` commonest, commonest first; ties keep their order."""
    totals = np.bincount(counts.indices, counts.data, counts.shape[1])
    return np.argsort(-totals[columns], kind="stable")[:most]


def select(
    counts: sparse.csr_matrix, names: list[str], columns: NDArray[np.intp]
) -> tuple[sparse.csr_matrix, Vocabulary]:
    """The given columns in the given order, and their vocabulary."""
    return _sorted(counts[:, columns]), Vocabulary.of([names[i] for i in columns.tolist()])


def _sorted(matrix: sparse.csr_matrix) -> sparse.csr_matrix:
    if matrix.nnz > matrix.shape[1]:
        return matrix.tocsc().tocsr()  # two counting sorts beat a comparison sort of each row
    matrix.sort_indices()
    return matrix


def _count(batches: Iterable[Terms], vocabulary: Vocabulary, *, learn: bool) -> sparse.csr_matrix:
    parts = []
    tally = np.zeros(0, np.int32)
    for terms in batches:
        ids = vocabulary.add(terms) if learn else vocabulary.find(terms)
        if len(tally) < len(vocabulary):
            tally = np.zeros(len(vocabulary) * (2 if learn else 1), np.int32)
        counts, lengths = np.empty(len(ids), np.float32), np.empty(len(terms.indptr) - 1, np.int64)
        distinct = _merge_repeats(ids, terms.indptr, tally, counts, lengths)
        parts.append((counts[:distinct].copy(), ids[:distinct].copy(), lengths))
    data, indices, row_lengths = map(np.concatenate, zip(*parts, strict=True))
    indptr = np.concatenate([[0], row_lengths.cumsum()])
    return sparse.csr_matrix((data, indices, indptr), shape=(len(row_lengths), len(vocabulary)))


@kernel()
def _merge_repeats(
    ids: NDArray[np.int32],
    indptr: Positions,
    tally: NDArray[np.int32],
    counts: NDArray[np.float32],
    lengths: Positions,
) -> int:
    """Move each document's distinct known ids to the front of `ids`. `tally` stays all zero."""
    end = 0
    for document in range(len(lengths)):
        start = end
        for position in range(indptr[document], indptr[document + 1]):
            term = ids[position]
            if term != UNKNOWN:
                ids[end] = term
                end += tally[term] == 0
                tally[term] += 1
        for position in range(start, end):
            counts[position] = tally[ids[position]]
            tally[ids[position]] = 0
        lengths[document] = end - start
    return end
