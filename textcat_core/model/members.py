"""Fitting members and taking their scores; members with one view share a representation."""

import dataclasses
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_csr, check_memory
from textcat_core.model.config import Member
from textcat_core.model.context import Context
from textcat_core.model.documents import Documents, TrainingSet
from textcat_core.model.prediction import Scores
from textcat_core.model.runner import Runner
from textcat_core.plugin.step import Step

_MOST_DOCUMENTS = 8192
_MOST_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Scored:
    """One member's view of some documents."""

    scores: Scores
    known: NDArray[np.bool_]
    """Whether the document has any feature that the member knows."""
    subword: bool


@dataclass(frozen=True, eq=False)
class Fitted:
    rep: Step | None
    clf: Step | None
    """Both are None when only the scores were wanted."""
    scored: list[Scored]
    vocabulary: int
    fit_seconds: float
    predict_seconds: float


@dataclass(frozen=True, eq=False)
class _Features:
    rep: Step | None
    X: Any
    Y: sparse.csr_matrix
    titles: Any
    targets: list[tuple[Any, NDArray[np.bool_]]]
    subword: bool
    vocabulary: int
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0


def batch_size(labels: int) -> int:
    return max(1, min(_MOST_DOCUMENTS, _MOST_CELLS // max(1, labels)))


def fit_members(
    members: Iterable[Member],
    train: TrainingSet,
    targets: Sequence[Documents],
    runner: Runner,
    *,
    seed: int,
    keep: bool,
) -> dict[Member, Fitted]:
    """Fit each distinct member once, and score every set of target documents with it."""
    views: dict[Any, list[Member]] = {}
    for member in dict.fromkeys(members):
        views.setdefault(member.view, []).append(member)
    known = {"label_frequencies": train.frequencies, "groups": train.documents.keys}

    def fit_view(sharing: list[Member]) -> list[tuple[Member, Fitted]]:
        first = sharing[0]
        features = runner.call(
            _represent,
            Step.create("representation", first.rep) if first.rep else None,
            train.documents.input(first),
            train.Y,
            train.titles.get(first.pre),
            first.titles,
            [target.input(first) for target in targets],
            keep,
        )
        matrices = dataclasses.replace(features, rep=None)

        def fit_one(member: Member) -> tuple[Member, Fitted]:
            clf = Step.create("classifier", member.clf)
            fitted = runner.call(_fit_classifier, clf, matrices, seed, known, keep)
            return member, dataclasses.replace(fitted, rep=features.rep)

        return runner.each(fit_one, sharing, "Classifiers")

    return dict(
        pair for pairs in runner.each(fit_view, views.values(), "Members") for pair in pairs
    )


def _represent(
    runner: Runner,
    rep: Step | None,
    texts: Any,
    Y: sparse.csr_matrix,
    titles: list[str],
    train_on_titles: bool,
    targets: list[Any],
    keep: bool,
) -> _Features:
    if rep is None:
        ready = [featurize(None, target) for target in targets]
        return _Features(None, texts, Y, None, ready, False, texts.shape[1])
    start = time.perf_counter()
    if train_on_titles:
        titled = [label for label, title in enumerate(titles) if title.strip()]
        texts = texts + [titles[label] for label in titled]
        own_label = sparse.identity(len(titles), dtype=np.float32, format="csr")[titled]
        Y = sparse.vstack([Y, own_label], format="csr")
    if rep.has("fit_transform"):
        X = _checked_features(rep, rep.call("fit_transform", texts, Y), len(texts))
    else:
        rep.call("fit", texts, Y)
        X, _ = featurize(rep, texts)
    title_rows, _ = featurize(rep, titles)
    is_sequence = rep.declares("output") == "sequence"
    vocabulary = sum(map(bool, rep.call("feature_names"))) if is_sequence else X.shape[1]
    fitted = time.perf_counter()
    transformed = [featurize(rep, target) for target in targets]
    seconds = fitted - start, time.perf_counter() - fitted
    kept, subword = rep if keep else None, rep.declares("subword", False)
    return _Features(kept, X, Y, title_rows, transformed, subword, vocabulary, *seconds)


def _fit_classifier(
    runner: Runner, clf: Step, features: _Features, seed: int, known: dict[str, Any], keep: bool
) -> Fitted:
    start = time.perf_counter()
    context = runner.context(seed, make_titles=lambda: features.titles, **known)
    clf.call("fit", as_input(clf, features.X), features.Y, context=context)
    fitted = time.perf_counter()
    scored = [
        Scored(score(clf, X, features.Y.shape[1], context), has_features, features.subword)
        for X, has_features in features.targets
    ]
    fit_seconds = features.fit_seconds + fitted - start
    predict_seconds = features.predict_seconds + time.perf_counter() - fitted
    kept = clf if keep else None
    return Fitted(None, kept, scored, features.vocabulary, fit_seconds, predict_seconds)


def featurize(rep: Step | None, documents: Any) -> tuple[Any, NDArray[np.bool_]]:
    """The documents' features, and whether each document has any."""
    if rep is None:
        return documents, np.ones(documents.shape[0], dtype=bool)
    X = _checked_features(rep, rep.call("transform", documents), len(documents))
    return X, np.diff(X.indptr) > 0 if sparse.issparse(X) else np.asarray(X.any(axis=1))


def _checked_features(rep: Step, X: Any, rows: int) -> Any:
    X = sparse.csr_matrix(X) if sparse.issparse(X) else np.asarray(X)
    if X.ndim != 2 or X.shape[0] != rows:
        raise rep.fault(f"returned features of shape {X.shape} for {rows} texts")
    if X.dtype.kind not in "biuf" or not np.isfinite(X.data if sparse.issparse(X) else X).all():
        raise rep.fault("returned features that are NaN, infinite or not numbers")
    return X


def as_input(clf: Step, X: Any) -> Any:
    inputs = clf.declares("inputs", ("sparse", "dense"))
    return X if sparse.issparse(X) or {"dense", "sequence"}.intersection(inputs) else as_csr(X)


def score(clf: Step, X: Any, labels: int, context: Context) -> Scores:
    n, size = X.shape[0], batch_size(labels)
    check_memory(4 * n * labels, f"Scores for {n:,} documents and {labels:,} labels")
    scores = np.empty((n, labels), dtype=np.float32)
    for start in range(0, n, size):
        batch = as_input(clf, X if n <= size else X[start : start + size])
        given = clf.call("scores", batch, context=context)
        scores[start : start + size] = checked_scores(clf, given, (batch.shape[0], labels))
    return scores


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
