"""A member at work: from preprocessed texts to features, and from features to scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_csr, check_memory
from textcat_core.model.config import Member
from textcat_core.model.context import Context
from textcat_core.model.contracts import MemberScores
from textcat_core.model.documents import Documents
from textcat_core.model.prediction import Scores
from textcat_core.plugin.step import Step

_MOST_DOCUMENTS = 8192
_MOST_CELLS = 1 << 24

Scored = tuple[Scores, NDArray[np.bool_]]
"""One member's scores, and whether each document has any feature that it knows."""


@dataclass(frozen=True, eq=False)
class FittedMember:
    config: Member
    rep: Step | None
    clf: Step
    vocabulary: int = 0
    fit_seconds: float = 0.0
    score_seconds: float = 0.0
    """Measured in training, and not saved."""

    def score(self, X: Any, labels: int, context: Context) -> Scored:
        n, size = X.shape[0], batch_size(labels)
        check_memory(4 * n * labels, f"Scores for {n:,} documents and {labels:,} labels")
        scores = np.empty((n, labels), dtype=np.float32)
        for start in range(0, n, size):
            rows = slice(start, start + size)
            batch = self.takes(X if n <= size else X[rows])
            given = self.clf.call("scores", batch, context=context)
            scores[rows] = checked_scores(self.clf, given, scores[rows].shape)
        if self.config.rep is None:
            return scores, np.ones(n, dtype=bool)
        return scores, np.diff(X.indptr) > 0 if sparse.issparse(X) else np.asarray(X.any(axis=1))

    @property
    def inputs(self) -> Sequence[str]:
        return self.clf.declares("inputs", ("sparse", "dense"))

    def takes(self, X: Any) -> Any:
        """The features in a form that the classifier takes."""
        return X if sparse.issparse(X) or {"dense", "sequence"} & {*self.inputs} else as_csr(X)


def gather(
    members: Sequence[FittedMember], scored: Sequence[Scored], documents: Documents, owed: bool
) -> MemberScores:
    """All the members' scores. Part of a word is no known word, unless a label is `owed`."""
    scores, known = zip(*scored, strict=True)
    by_word = [owed or not (member.rep and member.rep.declares("subword")) for member in members]
    votes = np.array(known)[by_word] if any(by_word) else np.array(known)
    return MemberScores(
        list(scores), documents.lengths, documents.keys, votes.any(axis=0), documents.texts
    )


def featurize(rep: Step | None, documents: Any, *arguments: Any, method: str = "transform") -> Any:
    """The features of some texts; without a representation, they are features already."""
    if rep is None:
        return documents
    X = rep.call(method, documents, *arguments)
    X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim != 2 or X.shape[0] != len(documents):
        raise rep.fault(f"returned features of shape {X.shape} for {len(documents)} texts")
    if X.dtype.kind not in "biuf" or not np.isfinite(X.data if sparse.issparse(X) else X).all():
        raise rep.fault("returned features that are NaN, infinite or not numbers")
    return X


def batch_size(labels: int) -> int:
    return max(1, min(_MOST_DOCUMENTS, _MOST_CELLS // max(1, labels)))


def checked_scores(step: Step, scores: Any, shape: tuple[int, ...]) -> Scores:
    array = np.asarray(scores)
    if array.shape != shape or array.dtype.kind not in "biuf":
        got = f"shape {array.shape}" if array.ndim else type(scores).__name__
        raise step.fault(f"must return a dense array of scores of shape {shape}; got {got}")
    low, high = float(array.min(initial=0)), float(array.max(initial=0))
    if np.isnan(low):
        raise step.fault("returned NaN scores; scores must lie in [0, 1]")
    if low < -1e-5 or high > 1 + 1e-5:
        raise step.fault(f"returned scores from {low:g} to {high:g}; they must lie in [0, 1]")
    inside = array if low >= 0 and high <= 1 else array.clip(0, 1)  # rounding is forgiven
    return inside.astype(np.float32, copy=False)
