"""Features for `rank` from the label table's hierarchy."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from textcat_core import LabelSpace
from textcat_ensemble.blend import Floats
from textcat_ensemble.candidates import Candidates

_MOST_LEVELS = 3


def ancestors_of(labels: LabelSpace | None, count: int) -> NDArray[np.int32]:
    """Levels × labels: a number for each label's ancestor, at the top few levels."""
    lineages = labels.lineages if labels and len(labels) == count else [[""]]
    levels = range(1, min(max(map(len, lineages)), _MOST_LEVELS + 1))
    names = ([line[:level][-1] for line in lineages] for level in levels)
    numbers = [np.unique(each, return_inverse=True)[1] for each in names]
    return np.array(numbers, np.int32).reshape(len(levels), count)


def relatives_shares(pairs: Candidates, ancestors: NDArray[np.int32]) -> Iterator[Floats]:
    """For each level: the share of the document's chances that the label's relatives have."""
    chances = pairs.chances
    for above in ancestors:
        keys = pairs.rows * len(above) + above.take(pairs.labels, mode="clip")
        _, family = np.unique(keys, return_inverse=True)
        yield (np.bincount(family, chances)[family] - chances) / (pairs.total(chances) + 1e-9)
