"""Documents × terms count matrices, and the choice of terms to keep."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy import uint64
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import DataError
from textcat_core.compute import lean_kernel, run_chunks
from textcat_text.sorting import sorted_rows
from textcat_text.terms import Analyzer, Documents, Hashes, Terms
from textcat_text.tokens import Positions
from textcat_text.vocabulary import UNKNOWN, Vocabulary

T = TypeVar("T")
R = TypeVar("R")

_CHARACTERS_PER_THREAD = 100_000


def in_parts(texts: Documents, threads: int) -> list[Documents]:
    """Consecutive parts of the texts: one for each thread that would have enough to do."""
    if threads == 1 or isinstance(texts, str):
        return [texts]
    characters = sum(len(text) for text in texts if isinstance(text, str | bytes))
    count = max(1, min(threads, len(texts), characters // _CHARACTERS_PER_THREAD))
    return [texts[len(texts) * i // count : len(texts) * (i + 1) // count] for i in range(count)]


def for_each(work: Callable[[T], R], parts: Sequence[T]) -> list[R]:
    """`map`, with a thread for each part."""
    return run_chunks(lambda at, _: work(parts[at]), len(parts), size=1, threads=len(parts))


def stacked(parts: list[sparse.csr_matrix]) -> sparse.csr_matrix:
    return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")


def count_known(texts: Documents, terms: Analyzer, vocabulary: Vocabulary) -> sparse.csr_matrix:
    as_fitted = dataclasses.replace(terms, cuts_unspaced=vocabulary.cuts_unspaced)
    return sorted_rows(_count(as_fitted(texts), vocabulary, learn=False))


def count_all(
    texts: Sequence[Documents], terms: Analyzer
) -> tuple[list[sparse.csr_matrix], Hashes]:
    """The counts of every term in each part of the texts, with unsorted rows, and the terms."""

    def count(part: Documents) -> tuple[sparse.csr_matrix, Vocabulary]:
        own = Vocabulary()
        return _count(terms(part), own, learn=True), own

    parts, (vocabulary, *others) = zip(*for_each(count, texts), strict=True)
    for counts, own in zip(parts[1:], others, strict=True):
        counts.indices = vocabulary.add(own.hashes)[counts.indices]
    for counts in parts:
        counts.resize(counts.shape[0], len(vocabulary))
    return list(parts), vocabulary.hashes


def totals(parts: Sequence[sparse.csr_matrix], *, of_documents: bool = False) -> NDArray[Any]:
    """How often each term occurs, or in how many documents."""
    sums = for_each(
        lambda part: np.bincount(part.indices, None if of_documents else part.data, part.shape[1]),
        parts,
    )
    return np.sum(sums, axis=0)


def no_words(documents: int) -> DataError:
    return DataError(
        f"None of the {documents} training texts has a word in it. Check that the right column "
        "is read (--text-column) and that preprocessing leaves something."
    )


def by_hash(columns: NDArray[np.intp], hashes: Hashes) -> NDArray[np.intp]:
    """An order that depends neither on the documents' order nor on their being in clear."""
    return columns[np.argsort(hashes[columns])]


def most_frequent(
    parts: Sequence[sparse.csr_matrix], columns: NDArray[np.intp], most: int
) -> NDArray[np.intp]:
    """Places in `columns` of the `most` commonest, commonest first; ties keep their order."""
    return np.argsort(-totals(parts)[columns], kind="stable")[:most]


def _count(batches: Iterable[Terms], vocabulary: Vocabulary, *, learn: bool) -> sparse.csr_matrix:
    parts = []
    tally = np.zeros(0, np.int32)
    for terms in batches:
        ids = vocabulary.add(terms.hashes) if learn else vocabulary.find(terms.hashes)
        if len(tally) < len(vocabulary):
            tally = np.zeros(len(vocabulary) * (2 if learn else 1), np.int32)
        counts, lengths = np.empty(len(ids), np.float32), np.empty(len(terms.indptr) - 1, np.int64)
        distinct = _merge_repeats(ids, terms.indptr, tally, counts, lengths)
        parts.append((counts[:distinct].copy(), ids[:distinct].copy(), lengths))
    data, indices, row_lengths = map(np.concatenate, zip(*parts, strict=True))
    indptr = np.concatenate([[0], row_lengths.cumsum()])
    return sparse.csr_matrix((data, indices, indptr), shape=(len(row_lengths), len(vocabulary)))


@lean_kernel()
def _merge_repeats(
    ids: NDArray[np.int32],
    indptr: Positions,
    tally: NDArray[np.int32],
    counts: NDArray[np.float32],
    lengths: Positions,
) -> int:
    """Move each document's distinct known ids to the front of `ids`. `tally` stays all zero."""
    end = uint64(0)
    for document in range(len(lengths)):
        start = end
        for term in ids[indptr[document] : indptr[document + 1]]:
            if term != UNKNOWN:
                ids[end] = term
                end += uint64(tally[uint64(term)] == 0)
                tally[uint64(term)] += 1
        for position in range(start, end):
            counts[position] = tally[uint64(ids[position])]
            tally[uint64(ids[position])] = 0
        lengths[document] = end - start
    return int(end)
