"""From the neurons' answers to scores. Votes are whole numbers, so their sums are exact."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import lean_kernel, run_chunks
from textcat_vgram.network import Answers

Array = NDArray[Any]

_WHOLE_VOTE = 1 << 30
_ROWS_AT_ONCE = 64


class Ballot:
    """What each entry votes for, and what a vote is worth."""

    def __init__(self, labels: sparse.csr_matrix, weighted: bool) -> None:
        self.labels = labels
        self._starts = labels.indptr.astype(np.uint64)
        self._columns = labels.indices.astype(np.uint32)
        ties = np.arange(labels.shape[0] + 1).clip(min=1)
        self.worth = np.rint(_WHOLE_VOTE / np.sqrt(ties if weighted else np.ones_like(ties)))
        self.worth = self.worth.astype(np.int64)
        """The worth of a vote, by its number of ties."""

    def count(self, answers: Answers, scores: Array, threads: int) -> None:
        """Write each label's votes over all votes into `scores`."""

        def count_rows(start: int, stop: int) -> None:
            votes = np.zeros(scores[start:stop].shape, np.int64)
            ballot = self.worth, self._starts, self._columns
            _count(answers.entries, answers.ties, *ballot, start, votes)
            scores[start:stop] = votes / votes.sum(axis=1, keepdims=True).clip(min=1)

        run_chunks(count_rows, len(scores), size=_ROWS_AT_ONCE, threads=threads)


@lean_kernel()
def _count(
    entries: Array,
    ties: Array,
    worth: Array,
    starts: Array,
    labels: Array,
    first: int,
    votes: Array,
) -> None:
    for neuron in range(len(entries)):
        for i in range(len(votes)):
            row = np.uint64(first + i)
            entry, vote = entries[neuron, row], worth[ties[neuron, row]]
            for at in range(starts[entry], starts[entry + 1]):
                votes[i, labels[at]] += vote
