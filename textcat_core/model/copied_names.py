"""Training documents that only repeat their labels' names or notes, as an index's rows do.

Those are trained on too, so holding out such a document alone would test on what was trained.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.data.labels import LabelSpace
from textcat_core.data.near_copies import NEAR, Rows, dice, shared_weight, weighted, wording_of
from textcat_core.unicode import folded, word_pattern

_SAME_WORDS = 0.9
"""The share of its pieces, unweighted, from which a text is a title. New texts, too, are often
merely close to one."""
_KEYS_PER_NAME = 3
"""A name is looked for by its rarest pieces: more than two, which one word has."""
_WITHIN = 0.9
"""The share of its weight from which a text stands in a passage."""


def copied_names(
    wording: sparse.csr_matrix,
    Y: sparse.csr_matrix,
    labels: LabelSpace,
    texts: Sequence[str] | None,
) -> tuple[NDArray[np.bool_], sparse.csr_matrix]:
    """Which documents have the words of a title of theirs, and which other names each repeats.

    The second is documents × `labels.synonyms` and then `labels.notes`. It has those of which a
    document is made, and the passages in which it stands.
    """
    n, first_synonym = Y.shape[0], Y.shape[0] + len(labels)
    names = [labels.table.titles.get(label, "") for label in labels.names]
    names += [name for _, name in [*labels.synonyms, *labels.notes]]
    owners = np.array(labels.owners)
    is_title, shape = np.zeros(n, dtype=bool), (n, len(names) - len(labels))
    if not (any(names) and Y.nnz):
        return is_title, sparse.csr_matrix(shape, dtype=bool)
    X = weighted(sparse.vstack([wording, wording_of(names)], "csr"))
    rows, found = _candidates(X[:n], Y, X[n:], owners)
    found += n
    totals, shared = X.sum(axis=1).A1, shared_weight(X, rows, found)
    is_near = 2 * shared >= NEAR * (totals[rows] + totals[found])
    is_title[rows[(dice(X.sign(), rows, found) >= _SAME_WORDS) & (found < first_synonym)]] = True

    is_part = is_near | (shared >= NEAR * totals[found])
    parts = sparse.csr_matrix((is_part, (rows, found)), (n, X.shape[0]))
    covered = X[:n].minimum(parts @ X).sum(axis=1).A1
    is_copied = (is_near | (is_part & (covered >= NEAR * totals[:n])[rows])) & ~is_title[rows]
    at = np.flatnonzero(is_copied & (found >= first_synonym))
    rows, found = np.hstack([(rows[at], found[at]), _in_passages(X, Y, labels, texts)])
    rows, found = rows[~is_title[rows]], found[~is_title[rows]]
    return is_title, sparse.csr_matrix(
        (np.ones(len(rows), bool), (rows, found - first_synonym)), shape
    )


def _in_passages(
    X: sparse.csr_matrix, Y: sparse.csr_matrix, labels: LabelSpace, texts: Sequence[str] | None
) -> Rows:
    """Pairs of rows of `X`: a document, and a passage of its labels' notes in which it stands.

    A model that learns has only the wording of its earlier texts, so their words' order is ignored.
    """
    if not (count := len(labels.notes)):
        return np.empty((2, 0), np.intp)
    places = labels.owners[-count:], np.arange(count)
    rows, found = (Y @ sparse.csr_matrix((np.ones(count), places), (len(labels), count))).nonzero()
    pairs, totals = np.array([rows, found + X.shape[0] - count], np.intp), X.sum(axis=1).A1
    pairs = pairs[:, (totals[rows] > 0) & (totals[pairs[1]] >= _WITHIN * totals[rows])]
    pairs = pairs[:, shared_weight(X, pairs[0], pairs[1]) >= _WITHIN * totals[pairs[0]]]
    in_order = [
        not texts or _spaced(texts[row]) in _spaced(labels.notes[at - X.shape[0]][1])
        for row, at in pairs.T.tolist()
    ]
    return pairs[:, np.array(in_order, bool)]


def _spaced(text: str) -> str:
    return " ".join(word_pattern().findall(folded(text)))


def _candidates(
    documents: sparse.csr_matrix, Y: sparse.csr_matrix, names: sparse.csr_matrix, owners: Rows
) -> tuple[Rows, Rows]:
    """The (document, name) pairs that share a label and one of the name's rarest pieces."""
    width, entries = names.shape[1], names.tocoo()
    order = np.lexsort((-entries.data, entries.row))
    rarest = order[np.arange(len(order)) - names.indptr[entries.row] < _KEYS_PER_NAME]
    wanted = owners[entries.row[rarest]].astype(np.int64) * width + entries.col[rarest]
    keys, column = np.unique(wanted, return_inverse=True)
    index = sparse.csr_matrix(
        (np.ones(len(rarest), bool), (column, entries.row[rarest])), (len(keys), len(owners))
    )
    # A document that is much longer than all the names of its labels is not made of them.
    room = Y @ np.bincount(owners, np.diff(names.indptr))
    rows, labels = Y.multiply((np.diff(documents.indptr) <= 2 * room)[:, None]).nonzero()
    of_label = sparse.csr_matrix(
        (np.arange(1, len(keys) + 1), np.divmod(keys, width)), (Y.shape[1], width)
    )
    hits = documents[rows].astype(bool).multiply(of_label[labels]).tocoo()
    has = sparse.csr_matrix(
        (np.ones(hits.nnz, bool), (rows[hits.row], hits.data - 1)), (Y.shape[0], len(keys))
    )
    return (has @ index).nonzero()
