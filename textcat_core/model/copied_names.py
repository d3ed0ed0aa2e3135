"""Training documents that only repeat their labels' names, as the rows of an index do.

Names are trained on too, so holding out such a document alone would test on what was trained.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.data.labels import LabelSpace
from textcat_core.data.near_copies import NEAR, Rows, dice, shared_weight, weighted, wording_of

_SAME_WORDS = 0.9
"""The share of its pieces, unweighted, from which a text is a title. New texts, too, are often
merely close to one."""
_KEYS_PER_NAME = 3
"""A name is looked for by its rarest pieces: more than two, which one word has."""


def copied_names(
    wording: sparse.csr_matrix, Y: sparse.csr_matrix, labels: LabelSpace
) -> tuple[NDArray[np.bool_], sparse.csr_matrix]:
    """Which documents have the words of a title of theirs, and documents × `labels.synonyms`
    with the synonyms of each document that is made of little but names."""
    n, first_synonym = Y.shape[0], Y.shape[0] + len(labels)
    names = [labels.table.titles.get(label, "") for label in labels.names]
    names += [name for _, name in labels.synonyms]
    owners = np.array([*range(len(labels)), *(column for column, _ in labels.synonyms)])
    is_title, shape = np.zeros(n, dtype=bool), (n, len(labels.synonyms))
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
    return is_title, sparse.csr_matrix(
        (is_copied[at], (rows[at], found[at] - first_synonym)), shape
    )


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
