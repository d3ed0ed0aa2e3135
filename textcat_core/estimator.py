"""`Pipeline` as a scikit-learn classifier. scikit-learn is no dependency of the core."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import as_indicator
from textcat_core.data.arguments import as_corpus, is_table
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import count_labels, to_indicator, to_label_sets
from textcat_core.errors import ConfigError, DataError, TextcatError
from textcat_core.pipeline import Pipeline, evaluate
from textcat_core.plugin.registry import registry
from textcat_core.plugin.spec import Spec, write_value
from textcat_core.plugin.step import Step

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.metrics import f1_score
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError(
        "TextcatClassifier needs scikit-learn; install with: pip install scikit-learn"
    ) from error

__all__ = ["TextcatClassifier"]

_KINDS = {
    "clf": "classifier",
    "pre": "preprocessor",
    "rep": "representation",
    "combiner": "combiner",
    "decision": "decision",
}

Form = Literal["single", "lists", "dense", "sparse"]


@dataclass(eq=False, repr=False)
class TextcatClassifier(ClassifierMixin, BaseEstimator):
    """The arguments are `Pipeline`'s for training, and `metric`, which `score` measures.

    A component's own parameters are `clf__k`, or `clf__0__k` where `clf` is a list. `X` is texts
    or a feature matrix. `y` is a label per document, a list of labels per document, or an
    indicator matrix, and `predict` answers in the same form.
    """

    clf: str | Sequence[str] | None = None
    _: KW_ONLY
    lang: str | None = None
    pre: str | Sequence[str] | None = None
    rep: str | None = None
    combiner: str | None = None
    decision: str | None = None
    single: bool | None = None
    unlabelled: str | None = None
    labels: Any = None
    uncoded: Any = None
    titles: bool | None = None
    index: Any = None
    rules: Any = None
    top_labels: int | None = None
    dev: Any = None
    inner_folds: int | None = None
    refit: bool | None = None
    shortlist: int | None = None
    config: Any = None
    seed: int | None = None
    jobs: int | None = None
    device: str = "auto"
    metric: str | None = None

    # Groups that are routed to an outer splitter must not be divided by the inner splits either.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        corpus, form, values = _labelled(self._documents(X, reset=True), y)
        if y is None and len(corpus) and not any(corpus.labels):
            raise DataError(
                "There is nothing to learn: fit requires y to be passed, but the target y is None."
            )
        weights = None if sample_weight is None else np.asarray(sample_weight)
        if weights is not None and weights.ndim != 1:
            raise DataError(
                f"sample_weight has one number per document, not shape {weights.shape}."
            )
        corpus = Corpus.of(corpus, groups=groups, weights=weights)
        if form != "lists":  # scikit-learn tells classes and columns apart by their exact values
            corpus = corpus.with_rules(fixed=frozenset(values))
        options = self.get_params(deep=False)
        del options["metric"]
        if form == "single":  # the best label is the answer, so there is no threshold to tune
            options["decision"] = self.decision or "top"
        self.pipeline_ = Pipeline(**options).fit(corpus)
        if form == "lists":  # a label table may add labels, and top_labels drop some
            values = {name: values.get(name, name) for name in self.pipeline_.label_names}
        self._form, self._names = form, list(values)
        self._hints = corpus.reading
        self._dtype = _array(y).dtype if form in ("dense", "sparse") else np.int64
        self.classes_ = np.array(list(values.values()), object if form == "lists" else None)
        counts = count_labels(corpus.labels)
        self._counts = [counts.get(name, 0) for name in self._names]
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        if self._form == "single":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        sets = self.pipeline_.prediction(self._documents(X)).sets @ self._to_classes()
        sets = sets.astype(self._dtype).sorted_indices()
        if self._form == "lists":
            return to_label_sets(sets, self.classes_.tolist())
        return sets if self._form == "sparse" else sets.toarray()

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Scores, documents × `classes_`; not calibrated. With single labels a row sums to 1."""
        check_is_fitted(self)
        scores = self.pipeline_.prediction(self._documents(X)).scores @ self._to_classes()
        if self._form != "single":
            return scores
        scores[~scores.any(axis=1)] = self._counts  # no known word, yet an answer is owed
        return scores / scores.sum(axis=1, keepdims=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """`metric`, negated if lower is better; by default micro-F1, or single labels' accuracy."""
        check_is_fitted(self)
        if self._form == "single" and self.metric is None:
            return float(super().score(X, y, sample_weight))
        columns = self._names if self._form in ("dense", "sparse") else None
        corpus = _labelled(self._documents(X), y, columns)[0]
        if sample_weight is not None:
            return self._weighted_f1(corpus, sample_weight)
        result = evaluate(self.pipeline_, corpus, metrics=[self.metric or "micro-f1"])
        if len(result.metrics) > 1:
            raise ConfigError(f"metric names one metric, and '{self.metric}' is a group.")
        [(name, higher_is_better)] = result.higher_is_better.items()
        return result.mean(name) if higher_is_better else -result.mean(name)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        parameters = super().get_params(deep=False)
        for path, (kind, spec) in self._components().items() if deep else ():
            try:
                own = _step(kind, spec).parameters
            except TextcatError:
                continue  # a config file, or a mistake for `fit` to report
            parameters |= {f"{path}__{name}": value for name, value in own.items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """A component's parameter is written into its spec, which is what `clone` copies."""
        super().set_params(**{key: value for key, value in parameters.items() if "__" not in key})
        for key, value in parameters.items():
            if "__" in key:
                self._set_inner(key, value.item() if isinstance(value, np.generic) else value)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = True  # `one_d_array` is for numbers
        tags.classifier_tags.multi_label = True
        return tags

    def _documents(self, X: Any, *, reset: bool = False) -> Any:
        """Texts as they are, and features checked as scikit-learn checks them."""
        for name in ("n_features_in_", "feature_names_in_") if reset else ():
            self.__dict__.pop(name, None)
        X = _array(X) if not hasattr(X, "__len__") and hasattr(X, "__array__") else X
        if (texts := _texts(X)) is not None:
            return as_corpus(texts, {}, {}, {} if reset else {"hints": self._hints})
        floats = [np.float64, np.float32]
        return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=floats)

    def _weighted_f1(self, corpus: Corpus, weights: Any) -> float:
        if self.metric not in (None, "micro-f1"):
            raise ConfigError(f"'{self.metric}' takes no weights; only micro-F1 and accuracy do.")
        corpus = Corpus.of(corpus, weights=weights).without_blanks(self.pipeline_.config.unlabelled)
        corpus, weights = corpus.match_labels(self.pipeline_.label_names), corpus.weights
        given = to_label_sets(self.pipeline_.prediction(corpus).sets, self.pipeline_.label_names)
        names = sorted({*corpus.label_names(), *self.pipeline_.label_names})
        truth, sets = (to_indicator(rows, [*names, ""]) for rows in (corpus.labels, given))
        return float(f1_score(truth, sets, average="micro", sample_weight=weights, zero_division=0))

    def _components(self) -> dict[str, tuple[str, str]]:
        """The kind and spec of each component that is named, by its path."""
        found: dict[str, tuple[str, str]] = {}
        for option, kind in _KINDS.items():
            given = getattr(self, option)
            if isinstance(given, list | tuple):
                found |= {f"{option}__{at}": (kind, spec) for at, spec in enumerate(given)}
            elif given is not None:
                found[option] = kind, given
        return found

    def _set_inner(self, key: str, value: Any) -> None:
        path, _, name = key.rpartition("__")
        components = self._components()
        if path not in components:
            raise ConfigError(
                f"Cannot set {key}: no component is named at {path}. Name one first, as in "
                f"rep='tfidf'. Named so far: {', '.join(components) or 'none'}."
            )
        kind, old = components[path]
        parsed = Spec.parse(old)
        spec = str(Spec(parsed.name, parsed.parameters | {name: write_value(value)}))
        _step(kind, spec)  # refuses an unknown parameter or a bad value
        option, _, at = path.partition("__")
        if at:
            specs = list(getattr(self, option))
            specs[int(at)] = spec
        setattr(self, option, specs if at else spec)

    def _to_classes(self) -> sparse.csr_matrix:
        """The matrix that turns the pipeline's columns into those of `classes_`."""
        wanted = set(self._names)
        rows = [[name] if name in wanted else [] for name in self.pipeline_.label_names]
        return to_indicator(rows, self._names).astype(np.float64)


def _step(kind: str, spec: str) -> Step:
    is_preset = kind == "classifier" and registry.matches("preset", Spec.parse(spec).name)
    return Step.create("preset" if is_preset else kind, spec)


def _array(values: Any) -> Any:
    return values if sparse.issparse(values) else np.asarray(values)


def _texts(X: Any) -> Any:
    """`X` as `Pipeline` takes texts, also from nested lists or one column; None for numbers."""
    if isinstance(X, list | tuple) and X and _is_collection(X[0]):
        X = np.array(X)
    if not hasattr(X, "shape") or (len(X.shape) == 2 and X.shape[1] > 1 and is_table(X)):
        return X
    values = _array(X)
    if values.dtype.kind not in "OUT" or values.shape[1:] not in ((), (1,)):
        return None
    column = values.reshape(-1)
    return column if values.ndim == 1 or any(isinstance(v, str) for v in column) else None


def _labelled(
    X: Any, y: Any, columns: list[str] | None = None
) -> tuple[Corpus, Form, dict[str, Any]]:
    """The corpus, the form of `y`, and the caller's own value for each label name, in order."""
    y = _array(y) if not hasattr(y, "__len__") and hasattr(y, "__array__") else y
    if (Y := _indicator(y)) is not None:
        values = {str(value): value for value in getattr(y, "columns", range(Y.shape[1]))}
        names = columns or list(values)
        if len(names) != Y.shape[1]:
            raise DataError(f"y has {Y.shape[1]} columns for {len(names)} distinct labels.")
        corpus = Corpus.of(X, to_label_sets(Y, names))
        corpus.declared_labels = names
        return corpus, "sparse" if sparse.issparse(y) else "dense", values
    if getattr(y, "ndim", 1) == 2 and y.shape[1] == 1:
        y = column_or_1d(y, warn=True)
    corpus = Corpus.of(X, y)
    if y is None or not all(corpus.labels) or any(map(_is_collection, y)):
        rows = (row if _is_collection(row) else [row] for row in ([] if y is None else y))
        return corpus, "lists", {str(value): value for row in rows for value in row}
    classes, first = np.unique(np.asarray(y), return_index=True)
    if classes.dtype.kind in "fc" and _is_continuous(classes, len(corpus)):
        raise DataError("y is continuous, where a classifier needs labels. Give codes as text.")
    names = [corpus.labels[row][0] for row in first]
    return corpus, "single", dict(zip(names, classes, strict=True))


def _is_continuous(classes: NDArray[Any], documents: int) -> bool:
    """Fractions that recur, as 6.1 and 6.2 do, are codes."""
    if classes.dtype.kind == "c" or not np.isfinite(classes).all():
        return True
    return bool((classes % 1).any() and len(classes) > documents / 2)


def _indicator(y: Any) -> sparse.csr_matrix | None:
    """`y`, if it is a matrix of zeros and ones; one with a single column holds single labels."""
    if sparse.issparse(y):
        return as_indicator(y)
    try:
        matrix = np.asarray(y)
    except ValueError:  # lists of unequal lengths
        return None
    if matrix.ndim != 2 or matrix.shape[1] < 2 or matrix.dtype.kind not in "biuf":
        return None
    if np.isin(matrix, (0, 1)).all():
        return as_indicator(matrix)
    if hasattr(y, "shape"):
        raise DataError("An indicator matrix holds only 0 and 1; y holds other numbers.")
    return None


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)
