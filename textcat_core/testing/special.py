"""The checks that hold for one kind of component."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from textcat_core.contracts.components import Explanation
from textcat_core.testing.check import check
from textcat_core.testing.comparing import as_array, require, require_same
from textcat_core.testing.samples import TEST, TRAIN, Sample
from textcat_core.testing.trials import (
    ClassifierTrial,
    MetricTrial,
    PreprocessorTrial,
    RepresentationTrial,
    Trial,
    describe,
    predicted,
)


def _only(kind: type[Trial], method: str = "") -> Callable[[Trial], bool]:
    return lambda trial: isinstance(trial, kind) and (not method or trial.subject.has(method))


@check(
    "Keep every line break: a representation may weigh the first line.", _only(PreprocessorTrial)
)
def line_breaks(trial: Trial) -> None:
    for before, after in zip(TEST.texts, trial.expected, strict=True):
        require(before.count("\n") == after.count("\n"), f"{before!r} became {after!r}")


@check(
    "Return a name for each column or, for a sequence, for each word id from 0.",
    _only(RepresentationTrial),
)
def feature_names(trial: Trial) -> None:
    names, X = list(trial.fitted.feature_names()), trial.expected
    require(all(isinstance(name, str) for name in names), "some feature names are not text")
    if trial.fitted.output == "sequence":
        require(len(names) > X.max(), f"there are {len(names)} names for ids up to {X.max()}")
    else:
        require(len(names) == X.shape[1], f"there are {len(names)} names for {X.shape[1]} columns")


@check(
    "Make fit_transform equal to fit followed by transform, or leave it out.",
    _only(RepresentationTrial, "fit_transform"),
)
def fit_transform(trial: Trial) -> None:
    component = trial.subject.make()
    got = component.fit_transform(*trial.training(TRAIN))
    require_same(got, trial.apply(trial.fitted, TRAIN), "between fit_transform and transform")
    require_same(trial.apply(component, TEST), trial.expected, "after fit_transform")


@check(
    "Return an Explanation that has, for each pair, a row of feature weights and a list of "
    "training rows with the label.",
    _only(ClassifierTrial, "explain"),
)
def explain(trial: Trial) -> None:
    (X,), pairs = trial.inputs(TEST), np.argwhere(TEST.truth)
    found = trial.fitted.explain(X, pairs, context=trial.context(None))
    require(isinstance(found, Explanation), f"explain returned {describe(found)}")
    weights = as_array(found.weights)
    require(
        len(weights) == len(pairs) and (trial.form == "sequence" or weights.shape[1] == X.shape[1]),
        f"the weights have shape {weights.shape} for {len(pairs)} pairs and {X.shape[1]} features",
    )
    require(np.isfinite(weights).all(), "some weights are NaN or infinite")
    require(len(found.rows) == len(pairs), f"{len(pairs)} pairs got {len(found.rows)} row lists")
    for label, rows in zip(pairs[:, 1], found.rows, strict=True):
        examples = set(np.flatnonzero(TRAIN.truth[:, label]).tolist())
        require(examples.issuperset(rows), "it names training rows that lack the label")


@check(
    "Return each document's best scores just as the dense method gives them, or leave "
    "top_scores out.",
    _only(Trial, "top_scores"),
)
def top_scores(trial: Trial) -> None:
    k, dense = 2, trial.expected
    found = trial.fitted.top_scores(*trial.inputs(TEST), k, context=trial.context(None))
    require(
        sparse.issparse(found) and found.shape == dense.shape,
        f"top_scores returned {describe(found)}, not a sparse matrix of shape {dense.shape}",
    )
    found = found.toarray()
    require_same(found, np.where(found != 0, dense, 0), "between top_scores and the dense scores")
    best = dense.max(axis=1) > dense.min(axis=1)
    require_same(found.max(axis=1)[best], dense.max(axis=1)[best], "in each document's best score")


@check("Reverse higher_is_better.", _only(MetricTrial))
def direction(trial: Trial) -> None:
    metric, truth = trial.fitted, TEST.truth
    right, wrong = (metric(TEST.Y, predicted(TEST, sets, sets)) for sets in (truth, ~truth))
    require(
        right >= wrong if metric.higher_is_better else right <= wrong,
        f"a perfect prediction gets {right:g} and its opposite {wrong:g}",
    )


@check(
    "Return a value per document (NaN to leave one out) whose mean is the metric, "
    "or leave per_document out.",
    _only(MetricTrial, "per_document"),
)
def per_document(trial: Trial) -> None:
    def values(sample: Sample) -> np.ndarray:
        return np.asarray(trial.fitted.per_document(*trial.inputs(sample)))

    for sample in TEST, TEST.with_empty_documents():
        got, n = values(sample), len(sample.texts)
        require(got.shape == (n,), f"per_document returned shape {got.shape} for {n} documents")
        whole = trial.apply(trial.fitted, sample)
        require_same(np.nanmean(got), whole, "between the metric and the mean of per_document")
