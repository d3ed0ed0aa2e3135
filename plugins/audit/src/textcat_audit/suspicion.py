"""How likely it is that a document's labels hold a mistake."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import entr, expit, log_expit, logsumexp

from textcat_core import Shortlist

# The constants were chosen on five corpora with planted mistakes.
_EXTRA, _MISSING = -2.0, 1.5
"""Log-weights of a label too many and one too few, beside one in the place of another."""
_LEAST_LEVEL, _LEVEL_PER_NAT = 2.8, 1.2
_ODD_BLANKS = 0.05
"""Documents with no label are suspect as such when they are rarer than this."""
_RARE, _RARE_TITLED = 2.0, 0.3
"""Floors under the odds of a label's only example, where 1 is the edge of looking wrong."""
_NEVER = -30.0


def judge(
    odds: Shortlist,
    Y: sparse.csr_matrix,
    examples: NDArray[np.float64],
    titled: NDArray[np.bool_],
) -> NDArray[np.float64]:
    """Each document's suspicion, in (0, 1), from the labels' log-odds.

    The evidence is how much likelier the labels would be after a correction: without the least
    likely given label, with the likeliest other label, or both.
    """
    rows, labels = Y.nonzero()
    # Among many labels, even right ones are often given little chance.
    level = max(_LEAST_LEVEL, _LEVEL_PER_NAT * entr(np.bincount(labels) / len(labels)).sum())
    # A model cannot learn a label from no example, so its low score then says nothing.
    floors = np.where(titled[labels], _RARE_TITLED, _RARE) / examples[labels] ** 3
    doubt = np.full(len(odds), _NEVER)
    np.maximum.at(doubt, rows, -np.logaddexp(odds.at(rows, labels), np.log(floors) - level))
    others = odds.values.copy()
    others[rows, odds.places(rows, labels)] = _NEVER
    rival = others.max(axis=1).astype(np.float64)
    fewer, more = _count_ratios(np.diff(Y.indptr))
    evidence = [doubt + log_expit(rival), doubt + fewer + _EXTRA, rival + more + _MISSING]
    return expit(logsumexp(evidence, axis=0) - level)


def count_examples(Y: sparse.csr_matrix, keys: NDArray[np.uint64]) -> NDArray[np.float64]:
    """Texts per label. Equal ones are held out together, so they are one example."""
    group = np.unique(keys, return_inverse=True)[1]
    by_text = sparse.csr_matrix((np.ones(len(keys)), (group, np.arange(len(keys))))) @ Y
    return by_text.getnnz(axis=0).astype(np.float64)


def _count_ratios(counts: NDArray[np.int32]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The log of how common one label fewer, and one more, is beside each document's count.

    Where every document has one label, none is extra or missing; a blank among them stands out.
    """
    documents = np.bincount(counts, minlength=counts.max() + 2) + 1e-6
    fewer = np.log(documents[counts - 1] / documents[counts]).clip(max=0)
    more = np.log(documents[counts + 1] / documents[counts])
    most = np.where(counts == 0, (more + np.log(_ODD_BLANKS)).clip(min=0), 0)
    return fewer, np.minimum(more, most)
