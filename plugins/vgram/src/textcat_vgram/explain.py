"""Trace a score back to the votes that made it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Explanation
from textcat_core.checks import as_pairs
from textcat_vgram.network import Network
from textcat_vgram.patterns import Documents
from textcat_vgram.votes import Ballot

Array = NDArray[Any]

_MOST_ROWS = 5


class Memory(NamedTuple):
    """Everything that a fitted classifier derives from its state."""

    entries: sparse.csr_matrix
    rows: Array
    """The training row of each entry."""
    network: Network
    ballot: Ballot


def explain(memory: Memory, X: sparse.csr_matrix, pairs: Any, threads: int) -> Explanation:
    pairs = as_pairs(pairs, X.shape[0], memory.ballot.labels.shape[1])
    weights = sparse.lil_matrix((len(pairs), X.shape[1]), dtype=np.float32)
    nearest: list[list[int]] = [[] for _ in pairs]
    for row, winners, votes in _votes(memory, X, np.unique(pairs[:, 0]), threads):
        labels = memory.ballot.labels[winners]
        votes = votes / max(1, votes @ np.diff(labels.indptr))
        neurons, features = _shared_bits(memory, X[row], winners)
        shares = votes[neurons] / np.bincount(neurons)[neurons]
        for pair in np.flatnonzero(pairs[:, 0] == row):
            voted = labels[:, pairs[pair, 1]].toarray().ravel() > 0
            spoke, credit = _sum_by(features[voted[neurons]], shares[voted[neurons]])
            weights.rows[pair], weights.data[pair] = spoke.tolist(), credit.tolist()
            rows, won = _sum_by(memory.rows[winners[voted]], votes[voted])
            nearest[pair] = rows[np.argsort(-won, kind="stable")[:_MOST_ROWS]].tolist()
    return Explanation(weights.tocsr(), nearest)


def _votes(
    memory: Memory, X: sparse.csr_matrix, rows: Array, threads: int
) -> Iterator[tuple[int, Array, Array]]:
    """For each of `rows`: the entry that each neuron answered with, and its vote's worth."""
    for batch, answers in memory.network.answer(X[rows], threads):
        for row, winners, ties in zip(rows[batch], answers.entries.T, answers.ties.T, strict=True):
            yield row, winners.astype(np.intp), memory.ballot.worth[ties]


def _shared_bits(memory: Memory, x: sparse.csr_matrix, winners: Array) -> tuple[Array, Array]:
    """The neuron and the cause of each bit set in both the document and that neuron's answer.

    The cause is the bit's own feature if that is positive, else the negative one that follows.
    """
    wiring = memory.network.wiring
    patterns = Documents(x).postings(wiring)
    neurons = np.repeat(np.arange(len(wiring)), patterns.weights[:, 0])
    if not len(neurons):
        return neurons, neurons
    bits = patterns.bits[: len(neurons)]
    own, following = wiring[neurons, bits], wiring[neurons, (bits + 1) % wiring.shape[1]]
    stored = [memory.entries[winners[neurons], side].A1 for side in (own, following)]
    shared = stored[0] > stored[1]
    causes = np.where(x.toarray()[0, own] > 0, own, following)
    return neurons[shared], causes[shared]


def _sum_by(keys: Array, values: Array) -> tuple[Array, Array]:
    distinct, positions = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(positions, values)
