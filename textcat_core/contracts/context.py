"""What a component may know about the run it is part of."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from textcat_core.compute import as_indicator, available_threads
from textcat_core.contracts.survey import Survey
from textcat_core.splits import Split, hold_out

if TYPE_CHECKING:
    from textcat_core.data.labels import LabelSpace

Progress = Callable[[str, int, int], None]
Features: TypeAlias = sparse.csr_matrix | NDArray[np.number]
"""Documents × features, in the form that the representation's `output` names."""


def no_progress(task: str, done: int, total: int) -> None:
    """The progress callback of a run that nobody watches."""


@dataclass(kw_only=True)
class Context:
    """The seed, the resources and the labels of a run, as `fit` and `scores` get them.

    It is never saved, and may gain fields. A component that is given `None` uses `Context()`.
    """

    seed: int = 0
    """The seed of every random choice."""
    threads: int = field(default_factory=available_threads)
    """From `--jobs`."""
    device: str = "auto"
    """From `--device`."""
    progress: Progress = no_progress
    """Call as `progress(task, done, total)`; the bar goes when `done` reaches `total`."""
    labels: "LabelSpace | None" = None
    """The names, titles and parents of the columns of `Y` and of the scores.

    None outside a pipeline."""
    label_frequencies: NDArray[np.int64] | None = None
    """Training documents per label, titles not counted."""
    shortlist: int | None = None
    """With many labels: how many scores each document keeps. Otherwise None."""
    groups: NDArray[np.uint64] | None = None
    """In `fit`: a key per document, equal for near copies and within a group of the user's.
    Rows of `X` past these are titles."""
    weights: NDArray[np.float64] | None = None
    """In the `fit` of a classifier that `takes_weights`: one above 0 for each row of `X`.

    None when all rows count alike."""
    texts: NDArray[np.object_] | None = None
    """In a confidence's `fit`: every training text, as it was given."""
    text_groups: NDArray[np.uint64] | None = None
    """In a confidence's `fit`: the key of each of `texts`, as in `groups`."""
    copies: NDArray[np.uint64] | None = None
    """In a confidence's `fit`: a key for each held-out document, equal only for near copies."""
    survey: Survey | None = None
    """In a classifier's `fit`: what its own `survey` made of the uncoded texts."""
    make_titles: Callable[[], Features | None] | None = None
    """Makes the features of every title, then synonym, then note, when first asked for."""

    @functools.cached_property
    def titles(self) -> Features | None:
        """A row per label (its title, else its name) in the member's representation, or None."""
        has_more = self.synonyms is not None or self.notes is not None
        if has_more and self.labels and self._names is not None:
            return self._names[: len(self.labels)]
        return self._names

    @functools.cached_property
    def synonyms(self) -> Features | None:
        """The same for each of `labels.synonyms`; None if there is none."""
        if self.labels and self.labels.synonyms and self._names is not None:
            return self._names[len(self.labels) : len(self.labels) + len(self.labels.synonyms)]
        return None

    @functools.cached_property
    def notes(self) -> Features | None:
        """The same for each of `labels.notes`; None unless the member has `notes`."""
        if self.labels and self._names is not None and self.labels.notes:
            rest = self._names[len(self.labels) + len(self.labels.synonyms) :]
            return rest if rest.shape[0] else None
        return None

    @functools.cached_property
    def _names(self) -> Features | None:
        return self.make_titles() if self.make_titles else None

    def split(self, Y: sparse.csr_matrix | ArrayLike, share: float = 0.1) -> Split:
        """Rows to fit on and rows to stop on; the second is empty with only one distinct text.

        The split is stratified and seeded, keeps `groups` together and holds out no title.
        """
        labels = as_indicator(Y)
        rows = np.arange(labels.shape[0])
        groups = rows if self.groups is None else self.groups
        count = max(1, round(share * len(groups)))
        held = hold_out(labels[: len(groups)], groups, count, self.seed + 1).held
        return Split(np.setdiff1d(rows, held), held)
