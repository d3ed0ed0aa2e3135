"""The `self-taught` classifier, which `--uncoded` adds to a model."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, DataError, Survey
from textcat_core.checks import check_fitted, reading_state, saved_array, saved_matrix
from textcat_core.compute import as_csr, as_indicator
from textcat_core.retrieval import largest
from textcat_ensemble.clusters import (
    ROWS_AT_ONCE,
    Floats,
    Vectors,
    centres_of,
    cluster,
    cosines,
    stacked,
    unit,
)
from textcat_ensemble.spreading import kernel, self_train, shares

_FEWEST_TEXTS, _TEXTS_PER_LABEL, _FEWEST_CLUSTERS = 200, 5, 10
_MOST_DOCUMENTS = 3000
_LABELS_PER_CLUSTER = 20
_WEIGHT_OF_VECTORS, _WEIGHT_OF_WORDS = 1.5, 0.4
_LEAST_AGREEMENT = (10, 50), (0.8, 0.7)
"""By the number of labels: with few, even texts on topics that the table lacks agree well."""
_MORE_FOR_FULL_TRUST = 0.15
_LEAST_TRUST = 0.5
"""The share of its weight that it has at the least agreement, or with none."""
_LEAST_LIKENESS = 0.45
"""To the nearest title, as a share of what the ninth decile of the texts has."""
_CHECKED = slice(None, None, 4)
"""The texts whose first scores are withheld, to see whether the others' lead to them."""
_LARGEST = 1e9


@dataclass(kw_only=True)
class SelfTaught:
    """Kernel ridge regression on the documents, the titles and clusters of uncoded texts."""

    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "tfidf:analyzer=prefix,min-df=3,max-features=30000"
    keeps_documents: ClassVar[bool] = True
    takes_weights: ClassVar[bool] = True
    narrow_state: ClassVar[bool] = True
    state_version: ClassVar[int] = 1

    def fewest_texts(self, labels: int) -> int:
        return max(_FEWEST_TEXTS, _TEXTS_PER_LABEL * labels)

    def survey(
        self, X: Any, Y: Any, uncoded: Any, scores: Floats | None, context: Context | None = None
    ) -> Survey:
        """Cluster the `uncoded` rows, and check the clusters against a first model's `scores`.

        `X` and `Y` are the rows that are no documents, such as titles.
        """
        context, rows = context or Context(), np.flatnonzero(_has_features(uncoded))

        def survey_of(rows: NDArray[np.intp]) -> Survey:
            return _survey(X, Y, uncoded[rows], None if scores is None else scores[rows], context)

        whole = survey_of(rows)
        if whole.is_confirmed or not whole.weight or scores is None or sparse.issparse(X):
            return whole
        # Texts of another kind may have spoilt it. An encoder puts those far from every title.
        likeness = cosines(unit(uncoded[rows]), centres_of(as_csr(Y.T), X)).max(axis=1)
        kept = rows[likeness >= _LEAST_LIKENESS * np.quantile(likeness, 0.9)]
        if self.fewest_texts(Y.shape[1]) <= len(kept) < len(rows):
            return part if (part := survey_of(kept)).is_confirmed else whole
        return whole

    def last_survey(self) -> Survey:
        check_fitted(self, "_coefficients")
        return self._survey

    def fit(self, X: Any, Y: Any, context: Context | None = None) -> Self:
        context = context or Context()
        nothing = {"centres": as_csr(X[:0]), "sizes": np.zeros(0, np.float32)}
        survey = context.survey or Survey(0, summary=nothing)
        summary, Y = survey.summary, as_indicator(Y, rows=X.shape[0])
        known, targets, weights, documents = _known_rows(_vectors(X, summary), Y, context)
        first = None
        if "first" in summary:  # labels that were learned since come last
            first = np.zeros((len(summary["sizes"]), Y.shape[1]), np.float32)
            first[:, : summary["first"].shape[1]] = summary["first"].toarray()
        self._survey, self._known = survey, known
        self._rows = stacked(summary["centres"], known)
        self._coefficients = np.ascontiguousarray(
            self_train(self._rows, summary["sizes"], first, targets, weights, documents)
        )
        return self

    def scores(self, X: Any, context: Context | None = None) -> Floats:
        check_fitted(self, "_coefficients")
        if X.shape[1] != self._rows.shape[1]:
            raise DataError(f"It was fitted on {self._rows.shape[1]} features; got {X.shape[1]}.")
        scores = np.empty((X.shape[0], self._coefficients.shape[1]), np.float32)
        for start in range(0, X.shape[0], ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            near = kernel(_vectors(X[rows], self._survey.summary), self._rows)
            scores[rows] = (near @ self._coefficients).clip(0, 1) * _has_features(X[rows])[:, None]
        return scores

    def get_state(self) -> dict[str, Any]:
        survey = self.last_survey()
        own = {"known": self._known, "coefficients": self._coefficients}
        return {**survey.summary, **own, "weight": survey.weight}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            read: Any = saved_array if "mean" in state else saved_matrix
            centres = read(state, "centres", np.float32, (None, None))
            count, width = centres.shape
            self._known = read(state, "known", np.float32, (None, width))
            self._rows = stacked(centres, self._known)
            shape = self._rows.shape[0], None
            self._coefficients = saved_array(
                state, "coefficients", np.float32, shape, below=_LARGEST
            )
            sizes = saved_array(state, "sizes", np.float32, (count,), below=_LARGEST)
            summary = {"centres": centres, "sizes": sizes}
            if "mean" in state:
                summary["mean"] = saved_array(state, "mean", np.float32, (width,), below=_LARGEST)
            if "first" in state:
                summary["first"] = saved_matrix(state, "first", np.float32, (count, None))
            if (sizes < 1).any() or abs(self._rows).max() > 1.001:
                raise DataError("It has an impossible cluster.")
            self._survey = Survey(float(state["weight"]), "", "first" in state, summary)


def _survey(X: Any, Y: Any, uncoded: Any, scores: Floats | None, context: Context) -> Survey:
    summary: dict[str, Any] = {}
    if not sparse.issparse(uncoded):
        summary["mean"] = uncoded.sum(axis=0, dtype=np.float32) / max(1, len(uncoded))
    centres, members = cluster(_vectors(uncoded, summary), context.seed)
    if centres.shape[0] < _FEWEST_CLUSTERS:
        return Survey(0, "too few of them resemble each other")
    summary |= {"centres": centres, "sizes": members.getnnz(axis=1).astype(np.float32)}
    weight = _WEIGHT_OF_WORDS if sparse.issparse(uncoded) else _WEIGHT_OF_VECTORS
    if scores is None:
        return Survey(_LEAST_TRUST * weight, summary=summary)
    first, withheld = shares(scores, 3), shares(scores, 3)
    withheld[_CHECKED] = 0
    trial = Survey(weight, summary=summary | {"first": _by_cluster(members, withheld)})
    pupil = SelfTaught().fit(X, Y, dataclasses.replace(context, survey=trial))
    agreement = _agreement(pupil.scores(uncoded[_CHECKED]), scores[_CHECKED])
    if agreement < (least := np.interp(Y.shape[1], *_LEAST_AGREEMENT)):
        found = f"agreement {agreement:.1%}, where {least:.0%} is needed"
        remark = f"their clusters do not follow the labels' titles ({found})"
        return Survey(_LEAST_TRUST * weight, remark, summary=summary)
    trust = np.interp(agreement - least, (0, _MORE_FOR_FULL_TRUST), (_LEAST_TRUST, 1))
    summary["first"] = _by_cluster(members, first)
    return Survey(round(weight * float(trust), 2), is_confirmed=True, summary=summary)


def _vectors(X: Any, summary: Mapping[str, Any]) -> Vectors:
    """Dense rows are measured from the uncoded texts' mean. A row of zeros stays one."""
    if "mean" not in summary:
        return unit(as_csr(X))
    X = np.asarray(X, np.float32)
    return unit((X - summary["mean"]) * _has_features(X)[:, None])


def _has_features(X: Any) -> NDArray[np.bool_]:
    return np.asarray(X.getnnz(axis=1) > 0 if sparse.issparse(X) else X.any(axis=1))


def _known_rows(
    vectors: Vectors, Y: sparse.csr_matrix, context: Context
) -> tuple[Vectors, Floats, Floats, int]:
    """A bounded sample of the documents, and then one centre for each label's title and notes.

    Gives those rows, their labels and weights, and how many of them are documents.
    """
    count, worded = (
        Y.shape[0] if context.groups is None else len(context.groups),
        _has_features(vectors),
    )
    rows = np.random.default_rng(context.seed).permutation(np.flatnonzero(worded[:count]))
    rows = np.sort(rows[:_MOST_DOCUMENTS])
    names = sparse.csr_matrix(Y[count:].multiply(worded[count:, None]).T, dtype=np.float32)
    named = np.flatnonzero(names.sum(axis=1).A1)
    known = stacked(vectors[rows], centres_of(names[named], vectors[count:]))
    targets = np.vstack([Y[rows].toarray(), np.eye(Y.shape[1])[named]]).astype(np.float32)
    weights = np.ones(len(targets), np.float32)
    if context.weights is not None:
        weights[: len(rows)] = context.weights[rows].clip(1e-3, 10)
    return known, targets, weights, len(rows)


def _by_cluster(members: sparse.csr_matrix, beliefs: Floats) -> sparse.csr_matrix:
    """The mean over each cluster's texts that have beliefs, for its likeliest labels."""
    sums = members @ beliefs
    means = sums / sums.sum(axis=1, keepdims=True).clip(min=1e-6)
    return largest(sparse.csr_matrix(means, dtype=np.float32), _LABELS_PER_CLUSTER)


def _agreement(own: Floats, first: Floats) -> float:
    """Cohen's kappa of the best labels, on the half of the texts that `first` is surest about."""
    if (labels := first.shape[1]) < 2:
        return 0.0
    second, best = np.partition(first, -2)[:, -2:].T
    sure = (best - second >= np.median(best - second)) & (best > second)
    if not sure.any():
        return 0.0
    one, other = own[sure].argmax(axis=1), first[sure].argmax(axis=1)
    pairs = np.bincount(one, minlength=labels) @ np.bincount(other, minlength=labels)
    chance = int(pairs) / len(one) ** 2
    return max(0.0, float((np.mean(one == other) - chance) / max(1 - chance, 1e-9)))
