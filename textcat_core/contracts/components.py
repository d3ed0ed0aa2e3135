"""What the five stable kinds of component must have. Nothing has to inherit from these.

`abilities.py` lists what a component may add, and `provisional.py` has the other kinds.

A component is a keyword-only dataclass of typed, JSON-able parameters whose constructor does no
work. One that learns also has `state_version`, `get_state()` and `set_state(state, version)`. A
state is a dict of JSON values, NumPy arrays and CSR matrices, nested at will. It comes from a
file, so `set_state` checks sizes and indices before any kernel reads them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.context import Context, Features
from textcat_core.contracts.fields import Fields
from textcat_core.contracts.prediction import Prediction
from textcat_core.contracts.shortlist import DenseMemberScores, Scores, Shortlist


@dataclass(frozen=True, eq=False, repr=False)
class MemberScores:
    """The scores that each member of an ensemble gave to the same documents."""

    scores: DenseMemberScores = DenseMemberScores()  # noqa: RUF009
    """One documents × labels array per member. With many labels, read `shortlists`."""
    lengths: NDArray[np.int64]  # type: ignore[misc]
    """Words per document."""
    keys: NDArray[np.uint64] | None = None
    """A hash per document, equal for equal texts."""
    known: NDArray[np.bool_] = None  # type: ignore[assignment]
    """Whether the document has a word that some member knows; all do by default."""
    texts: NDArray[np.object_] | None = None
    """The documents' texts, as they were given."""
    rulings: NDArray[np.object_] | None = None
    """With an index or rules: each document's `Ruling`, or None."""
    fields: Fields | None = None
    """The further columns that the model learns from, if it has any."""

    def __post_init__(self) -> None:
        if self.known is None:
            object.__setattr__(self, "known", np.ones(len(self.lengths), dtype=bool))

    if TYPE_CHECKING:

        @property
        def shortlists(self) -> list[Shortlist]:
            """The scores as they are kept."""

    def take(self, rows: NDArray[np.intp] | slice) -> "MemberScores":
        """Only those documents."""
        keys = None if self.keys is None else self.keys[rows]
        texts = None if self.texts is None else self.texts[rows]
        scores = [each[rows] for each in self.shortlists]
        rulings = None if self.rulings is None else self.rulings[rows]
        beside = texts, rulings, None if self.fields is None else self.fields[rows]
        return MemberScores(scores, self.lengths[rows], keys, self.known[rows], *beside)


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a classifier scored some (document, label) pairs as it did."""

    weights: sparse.csr_matrix
    """Pairs × features: how much each feature of the document spoke for the label."""
    rows: Sequence[Sequence[int]]
    """For each pair, the nearest training rows that have the label, nearest first."""


class Preprocessor(Protocol):
    """Texts to as many texts. It is stateless, and keeps line breaks."""

    def transform(self, texts: Sequence[str]) -> list[str]: ...


class Representation(Protocol):
    """Texts to features, a row for each. A row of zeros means that no word is known."""

    output: ClassVar[str]
    """`sparse` (CSR), `dense`, `bytes`, or `sequence` (word ids; 0 is padding or unknown)."""

    def fit(self, texts: Sequence[str], Y: sparse.csr_matrix) -> Self: ...

    def transform(self, texts: Sequence[str]) -> Features: ...

    def feature_names(self) -> Sequence[str]: ...


class Classifier(Protocol):
    """Features to scores. `Y` and the scores are documents × labels."""

    inputs: ClassVar[tuple[str, ...]]
    default_representation: ClassVar[str]
    keeps_documents: ClassVar[bool]

    def fit(self, X: Features, Y: sparse.csr_matrix, context: Context | None = None) -> Self: ...

    def scores(self, X: Features, context: Context | None = None) -> Scores: ...


class Combiner(Protocol):
    """Several members' scores to one array of scores, documents × labels."""

    def combine(self, members: MemberScores, context: Context | None = None) -> Scores: ...


class Metric(Protocol):
    """A prediction and the true labels, documents × labels, to one finite number."""

    higher_is_better: ClassVar[bool]

    def __call__(self, truth: sparse.csr_matrix, prediction: Prediction) -> float: ...
