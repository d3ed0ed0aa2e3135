"""Which texts are nearly the same, so that no held-out split may part them.

A text's wording is the set of its words' first four and last four letters, so a typo changes half
a word. Each piece weighs its idf: a phrase that many texts share makes none of them a copy.
"""

from __future__ import annotations

import functools
import sys
import unicodedata
from collections.abc import Sequence

import numpy as np
import scipy  # which loads scipy.sparse only when it is used
from numpy.typing import NDArray

from textcat_core.data.identity import Keys
from textcat_core.unicode import cut_unspaced, folded

Rows = NDArray[np.intp]
Floats = NDArray[np.float64]

NEAR = 0.8
"""The share of their weight (Dice's coefficient) from which two texts are near copies."""
PIECES = 1 << 20
"""Pieces are hashed to this many columns."""

_LETTERS, _DIGITS = 4, 16
"""A word with a digit is read whole, as far as that."""
_UNSEEN, _ACCENT, _SPACE = 0, 1, ord(" ")
_FIRST_UNSPACED = 0xE00
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_TEXTS_PER_BATCH = 1000
_BANDS, _HASHES_PER_BAND = 12, 3
"""MinHash compares a pair at `NEAR` with a chance of 98.5%, and one at 0.85 with 99.8%."""
_COMMON_SHARE, _FEWEST_COMMON = 0.1, 10
_NEAR_WITHOUT_COMMON = 0.5
"""What so many texts share, such as a form's printed words, is not enough to make two near."""
_LONGEST_CHAIN = 10
_ENTRIES_PER_CHUNK = 1 << 22


def wording_of(texts: Sequence[str]) -> scipy.sparse.csr_matrix:
    """Texts × `PIECES`, true where the text has the piece."""
    starts = range(0, max(1, len(texts)), _TEXTS_PER_BATCH)
    return scipy.sparse.vstack(
        [_wording(texts[at : at + _TEXTS_PER_BATCH]) for at in starts], "csr"
    )


def _wording(texts: Sequence[str]) -> scipy.sparse.csr_matrix:
    letters, ends = _letters(texts)
    if letters.max() >= _FIRST_UNSPACED:
        letters, ends = _letters(list(map(cut_unspaced, texts)))
    edges = np.flatnonzero(np.diff(letters == _SPACE)) + 1
    starts, stops = edges[::2], edges[1::2]
    sizes = np.minimum(stops - starts, _LETTERS)
    numbers = np.searchsorted(stops, np.flatnonzero(letters - ord("0") < 10), "right")
    sizes[numbers] = np.minimum(stops - starts, _DIGITS)[numbers]
    pieces = _hashed(letters, starts, sizes, 1), _hashed(letters, stops - sizes, sizes, 2)
    indices, indptr = np.column_stack(pieces).ravel(), 2 * np.searchsorted(starts, ends)
    matrix = scipy.sparse.csr_matrix(
        (np.ones(len(indices), bool), indices, indptr), (len(texts), PIECES)
    )
    matrix.sum_duplicates()
    return matrix


def _letters(texts: Sequence[str]) -> tuple[NDArray[np.uint32], Rows]:
    """The texts' folded code points, with spaces for all but words, and where each text starts."""
    joined = " ".join(["", *texts, " "]).encode("utf-32-le", "surrogatepass")
    codes, table = np.frombuffer(joined, "<u4"), _letter_table()
    for code in np.unique(codes[table.take(codes) == _UNSEEN]).tolist():
        plain = folded(chr(code))[:1]
        is_letter = plain and unicodedata.category(plain)[0] in "LMN"
        table[code] = ord(plain) if is_letter else _SPACE if plain else _ACCENT
    letters, ends = table.take(codes), np.cumsum([0, *(len(text) + 1 for text in texts)])
    accents = np.flatnonzero(letters == _ACCENT)
    return np.delete(letters, accents), ends - np.searchsorted(accents, ends)


@functools.cache
def _letter_table() -> NDArray[np.uint32]:
    """Filled as characters are met."""
    return np.zeros(sys.maxunicode + 1, np.uint32)


def _hashed(letters: NDArray[np.uint32], starts: Rows, sizes: Rows, salt: int) -> Keys:
    hashes, rest = np.full(len(starts), salt, np.uint64) * _GOLDEN, np.arange(len(starts))
    for offset in range(sizes.max(initial=0)):
        rest = rest[sizes[rest] > offset]
        hashes[rest] = (hashes[rest] ^ letters[starts[rest] + offset]) * _GOLDEN
    return (hashes >> np.uint64(32)) % np.uint64(PIECES)


def weighted(wording: scipy.sparse.csr_matrix) -> scipy.sparse.csr_matrix:
    """The wording with each piece's idf, in only the columns that are used."""
    counts = np.bincount(wording.indices, minlength=1)
    columns = (np.cumsum(counts > 0) - 1)[wording.indices]
    idf = np.log1p(wording.shape[0] / counts.clip(min=1))
    shape = wording.shape[0], max(1, np.count_nonzero(counts))
    return scipy.sparse.csr_matrix((idf[wording.indices], columns, wording.indptr), shape)


def shared_weight(X: scipy.sparse.csr_matrix, left: Rows, right: Rows) -> Floats:
    """For each pair of rows of a `weighted` wording, the weight of the pieces that both have."""
    entries = np.cumsum(np.diff(X.indptr)[left] + np.diff(X.indptr)[right])
    cuts = np.flatnonzero(np.diff(entries // _ENTRIES_PER_CHUNK)) + 1
    chunks = zip(np.split(left, cuts), np.split(right, cuts), strict=True)
    return np.concatenate([X[a].minimum(X[b]).sum(axis=1).A1 for a, b in chunks])


def dice(X: scipy.sparse.csr_matrix, left: Rows, right: Rows) -> Floats:
    """For each pair of rows, the share of their weight that they have in common; 1 if it is 0."""
    totals = X.sum(axis=1).A1
    both = totals[left] + totals[right]
    return np.divide(2 * shared_weight(X, left, right), both, np.ones(len(both)), where=both > 0)


def copy_keys(keys: Keys, wording: scipy.sparse.csr_matrix) -> Keys:
    """From a key for each distinct text, one that near copies share. Row order plays no part."""
    distinct, first, text = np.unique(keys, return_index=True, return_inverse=True)
    X = weighted(wording[first])
    left, right = _candidates(X)
    likeness = dice(X, left, right)
    order = np.argsort(-likeness, kind="stable")[: np.count_nonzero(likeness >= NEAR)]
    is_rare = X.getnnz(axis=0) <= max(_FEWEST_COMMON, _COMMON_SHARE * X.shape[0])
    order = order[dice(X[:, is_rare], left[order], right[order]) >= _NEAR_WITHOUT_COMMON]
    return distinct[_join(X, left[order], right[order])][text]


def _candidates(X: scipy.sparse.csr_matrix) -> tuple[Rows, Rows]:
    """Pairs of rows that are worth comparing: at most `_BANDS` a row, by weighted MinHash."""
    rows = np.flatnonzero(np.diff(X.indptr))
    if len(rows) < 2:
        return rows[:0], rows[:0]
    rng, weights = np.random.default_rng(0), np.ones(X.shape[1])
    weights[X.indices] = X.data
    columns = X.indices.astype(np.intp)

    def band() -> Keys:
        key = np.zeros(len(rows), np.uint64)
        for _ in range(_HASHES_PER_BAND):
            clocks = (rng.exponential(size=len(weights)) / weights).astype(np.float32)
            earliest = np.minimum.reduceat(clocks.take(columns), X.indptr[rows])
            key = (key + earliest.view(np.uint32)) * _GOLDEN
        return key

    bands, pairs = [band() for _ in range(_BANDS)], []
    for key, following in zip(bands, [*bands[1:], bands[0]], strict=True):
        order = np.lexsort((following, key))  # in a crowded bucket, the most alike are neighbours
        at = np.flatnonzero(key[order[1:]] == key[order[:-1]])
        pair = rows[order[at]], rows[order[at + 1]]
        pairs.append(np.minimum(*pair) * X.shape[0] + np.maximum(*pair))
    return np.divmod(np.unique(np.concatenate(pairs)), X.shape[0])


def _join(X: scipy.sparse.csr_matrix, left: Rows, right: Rows) -> Rows:
    """Each row's group, named by one of its rows, from near pairs with the nearest first.

    Every text joins its nearest copy. Two groups that would make a long chain join only if the
    texts that name them are near: so a template's texts stay whole, and a topic's do not.
    """
    parent, size = list(range(X.shape[0])), [1] * X.shape[0]
    totals = X.sum(axis=1).A1

    def root(row: int) -> int:
        while parent[row] != row:
            row = parent[row]
        return row

    def are_near(a: int, b: int) -> bool:
        one, other = (slice(X.indptr[row], X.indptr[row + 1]) for row in (a, b))
        _, both, _ = np.intersect1d(X.indices[one], X.indices[other], True, return_indices=True)
        return bool(2 * X.data[one][both].sum() >= NEAR * (totals[a] + totals[b]))

    for pair in zip(left.tolist(), right.tolist(), strict=True):
        small, large = sorted(map(root, pair), key=size.__getitem__)
        is_short = size[small] == 1 or size[small] + size[large] <= _LONGEST_CHAIN
        if small != large and (is_short or are_near(small, large)):
            parent[small] = large
            size[large] += size[small]
    return np.array(list(map(root, range(len(parent)))), np.intp)
