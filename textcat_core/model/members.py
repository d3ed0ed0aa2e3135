"""Applying a member: from preprocessed texts to features, and from features to scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_csr, check_memory
from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.context import Context, Features
from textcat_core.contracts.shortlist import Shortlist
from textcat_core.model.config import Member
from textcat_core.model.documents import Documents
from textcat_core.model.encodings import Encodings
from textcat_core.plugin.step import Step

_MOST_DOCUMENTS = 8192
_MOST_CELLS = 1 << 24

Scored = tuple[Shortlist, NDArray[np.bool_]]
"""One member's scores, and whether each document has any feature that it knows."""


@dataclass(frozen=True, eq=False)
class FittedMember:
    """A member's representation and classifier, as steps."""

    config: Member
    rep: Step | None
    clf: Step
    vocabulary: int = 0
    seconds: tuple[float, float] = 0.0, 0.0
    """To fit and to score; measured in training, and not saved."""
    feature_seconds: tuple[float, float] = 0.0, 0.0
    """The same for its features, which other members may share."""

    def score(self, X: Features, labels: int, context: Context) -> Scored:
        shape = X.shape[0], labels
        scores = scores_of(
            self.clf, "scores", lambda rows: self.as_input(_part(X, rows)), shape, context
        )
        if self.config.rep is None:
            return scores, np.ones(X.shape[0], dtype=bool)
        known = X.any(axis=1) if isinstance(X, np.ndarray) else X.getnnz(axis=1) > 0
        return scores, np.asarray(known)

    @property
    def encodes(self) -> bool:
        return self.rep is not None and self.rep.abilities.encode

    @property
    def explains(self) -> bool:
        return self.encodes or self.clf.abilities.explain

    def as_input(self, X: Features) -> Features:
        """The features in a form that the classifier takes."""
        takes_dense = {*self.clf.abilities.inputs} - {"sparse"}
        return X if sparse.issparse(X) or takes_dense else as_csr(X)


def seconds_of(members: Sequence[FittedMember]) -> list[float]:
    """To fit and to score some members of one job, with shared features counted once."""
    shared = {member.config.feature_key: member.feature_seconds for member in members}
    return np.sum([(0, 0), *shared.values(), *(m.seconds for m in members)], axis=0).tolist()


def gather(
    members: Sequence[FittedMember], scored: Sequence[Scored], documents: Documents, parts: bool
) -> MemberScores:
    """The members' scores as a combiner reads them, with the documents that have a known word.

    Only the members with the most telling features judge that. Whole words come first, then parts
    of words (which count as whole with `parts`), then encoders, which
    make something of any text.
    """

    def priority(member: FittedMember) -> int:
        is_subword = member.rep is not None and member.rep.abilities.subword
        return 0 if member.encodes else 1 + (parts or not is_subword)

    scores, known = zip(*scored, strict=True)
    priorities = np.array([priority(member) for member in members])
    votes = np.array(known)[priorities == priorities.max()]
    beside = documents.texts, documents.rulings, documents.fields
    return MemberScores(list(scores), documents.lengths, documents.keys, votes.any(axis=0), *beside)


def featurize(
    rep: Step | None,
    documents: Any,
    context: Context | None = None,
    Y: sparse.csr_matrix | None = None,
    encodings: Encodings | None = None,
) -> Any:
    """The features of some texts; without a representation, they are features already.

    With `Y`, the representation is first fitted on them.
    """
    if rep is None:
        return documents

    def call(method: str, texts: Any, *arguments: Any) -> Any:
        optional = {"context": context} if rep.takes(method, "context") else {}
        return rep.call(method, texts, *arguments, **optional)

    def features(method: str, texts: Any, *arguments: Any) -> Any:
        X = call(method, texts, *arguments)
        X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X)
        if X.ndim != 2 or X.shape[0] != len(texts):
            raise rep.fault(f"returned features of shape {X.shape} for {len(texts)} texts")
        values = X.data if sparse.issparse(X) else X
        if X.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise rep.fault("returned features that are NaN, infinite or not numbers")
        return X

    if Y is not None and rep.abilities.fit_transform and not rep.abilities.encode:
        return features("fit_transform", documents, Y)
    if Y is not None:
        call("fit", documents, Y)
    if rep.abilities.encode:
        encodings = encodings or Encodings()
        return encodings.of(rep.spec, documents, lambda new: features("encode", new))
    return features("transform", documents)


def batch_size(scores_per_document: int) -> int:
    return max(1, min(_MOST_DOCUMENTS, _MOST_CELLS // max(1, scores_per_document)))


def scores_of(
    step: Step,
    method: str,
    inputs: Callable[[slice], Any],
    shape: tuple[int, int],
    context: Context,
) -> Shortlist:
    """A classifier's or combiner's scores, batch by batch. Dense ones are cut as they come."""
    (n, labels), k = shape, context.shortlist
    is_sparse = bool(k) and step.abilities.top_scores
    size, width = batch_size(k if k and is_sparse else labels), min(k or labels, labels)
    check_memory(4 * n * width, f"Scores for {n:,} documents and {width:,} labels")
    values = np.empty((n, width), np.float32)
    columns = np.empty((n, width), np.int32) if k else None
    for start in range(0, n, size):
        rows = slice(start, min(start + size, n))
        if is_sparse:
            given = step.call("top_scores", inputs(rows), k, context=context)
        else:
            given = step.call(method, inputs(rows), context=context)
        part = Shortlist.of(_checked(step, given, (rows.stop - start, labels), is_sparse), k)
        values[rows] = part.values
        if columns is not None:
            columns[rows] = part.label_table
    return Shortlist(values, columns, labels)


def _part(X: Features, rows: slice) -> Features:
    return X if rows.stop - rows.start == X.shape[0] else X[rows]


def _checked(step: Step, scores: Any, shape: tuple[int, int], is_sparse: bool) -> Any:
    if is_sparse:
        if not sparse.issparse(scores) or scores.shape != shape:
            raise step.fault(f"must return a sparse matrix of shape {shape} from top_scores")
        matrix = sparse.csr_matrix(scores, dtype=np.float32)
        values = _bounded(step, matrix.data)
        return sparse.csr_matrix((values, matrix.indices, matrix.indptr), shape)
    array = np.asarray(scores)
    if array.shape != shape or array.dtype.kind not in "biuf":
        got = f"shape {array.shape}" if array.ndim else type(scores).__name__
        raise step.fault(f"must return a dense array of scores of shape {shape}; got {got}")
    return _bounded(step, array)


def _bounded(step: Step, array: NDArray[Any]) -> NDArray[Any]:
    low, high = float(array.min(initial=0)), float(array.max(initial=0))
    if np.isnan(low):
        raise step.fault("returned NaN scores; scores must lie in [0, 1]")
    if low < -1e-5 or high > 1 + 1e-5:
        raise step.fault(f"returned scores from {low:g} to {high:g}; they must lie in [0, 1]")
    return array if low >= 0 and high <= 1 else array.clip(0, 1)  # rounding is forgiven
