"""How fast each word's vector learns.

Adam gives every word steps of one size, so a network soon memorises its documents by their
incidental words. Smaller steps for words that go with no label leave the keywords to do the work.
This is not in the paper. On held-out training documents it helped on reuters21578, and cost a
little on cnae-companies, whose labels are mostly rare.
"""

import numpy as np
from scipy import sparse

from textcat_neural.network import Array

_SMOOTHING = 3
_LEAST_CORRELATION = 0.02


def word_rates(X: sparse.csr_matrix, Y: sparse.csr_matrix) -> Array:
    """Each word's highest correlation with a label, scaled to a mean square of 1 over the text."""
    present, n = (X != 0).astype(np.float64), X.shape[0]
    words, labels = present.getnnz(axis=0), Y.getnnz(axis=0)
    both = (present.T @ Y).tocoo()
    word, label = words[both.row].astype(np.float64), labels[both.col].astype(np.float64)
    # One meeting is discounted: every word of a document meets its labels once.
    covariance = (both.data - 1) * n - word * label
    variances = (word + _SMOOTHING) * (n - word + 1) * (label + _SMOOTHING) * (n - label + 1)
    rates = np.full(X.shape[1], _LEAST_CORRELATION)
    np.maximum.at(rates, both.row, covariance / np.sqrt(variances))
    usual = np.average(rates**2, weights=words if words.any() else None) ** 0.5
    return (rates / usual).astype(np.float32)
