"""What describes a label besides its title: its notes, its documents and its relatives."""

from typing import Any

import numpy as np
from scipy import sparse

from textcat_core import LabelSpace
from textcat_mlknn.features import unit_rows

_HALF_WEIGHT_AT = 3
"""The number of documents at which they have half of their full weight."""
_WEIGHT_OF_NOTES = 2


def with_notes(titles: Any, passages: Any, owners: list[int]) -> sparse.csr_matrix:
    """Each title plus the direction of its label's passages. `owners` has each passage's label."""
    places = owners, np.arange(len(owners))
    own = sparse.csr_matrix((np.ones(len(owners)), places), (titles.shape[0], len(owners)))
    centres = unit_rows(sparse.csr_matrix(own @ unit_rows(sparse.csr_matrix(passages))))
    joined = unit_rows(sparse.csr_matrix(titles)) + _WEIGHT_OF_NOTES * centres
    return sparse.csr_matrix(joined, dtype=titles.dtype)


def with_examples(titles: Any, X: Any, Y: sparse.csr_matrix, weight: float) -> sparse.csr_matrix:
    """Each title plus the direction of its label's documents.

    Only the direction counts, so a label gains nothing from being frequent among the documents.
    """
    counts = np.bincount(Y.indices, minlength=Y.shape[1])
    centres = unit_rows(sparse.csr_matrix(Y.T @ unit_rows(sparse.csr_matrix(X))))
    trust = sparse.diags(weight * counts / (counts + _HALF_WEIGHT_AT))
    return sparse.csr_matrix(unit_rows(sparse.csr_matrix(titles)) + trust @ centres, dtype=X.dtype)


def families_of(labels: LabelSpace | None, count: int) -> sparse.csr_matrix:
    """Ancestors × labels, 1 where the label is under the ancestor."""
    numbers: dict[str, int] = {}
    rows, columns = [], []
    for label, lineage in enumerate(labels.lineages if labels else ()):
        for ancestor in lineage[:-1]:
            rows.append(numbers.setdefault(ancestor, len(numbers)))
            columns.append(label)
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_matrix((ones, (rows, columns)), shape=(len(numbers), count))


def mixing(families: sparse.csr_matrix, part: float) -> sparse.csr_matrix:
    """From the matches of the labels and then of the families, to the labels' scores.

    A label's families share `part` equally. One that is in none keeps its own match.
    """
    depths = np.bincount(families.indices, minlength=families.shape[1])
    own = sparse.diags(np.where(depths > 0, 1 - part, 1.0))
    shared = families @ sparse.diags(part / np.maximum(depths, 1))
    return sparse.vstack([own, shared], format="csr", dtype=np.float32)
