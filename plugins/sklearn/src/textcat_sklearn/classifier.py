"""The `sklearn` classifier: a scikit-learn estimator for each label, or one for all of them."""

import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from textcat_core import ConfigError, Context, DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import as_csr, as_indicator, check_memory
from textcat_sklearn.estimators import build
from textcat_sklearn.storage import from_array, to_array


@dataclass(kw_only=True)
class Sklearn:
    estimator: str = param("LogisticRegression", "the name of a classifier in scikit-learn")
    reduction: Literal["one-vs-rest", "multiclass"] = param(
        "one-vs-rest", "an estimator per label, or one that sees a document once for each label"
    )
    other_parameters: dict[str, Any] = field(
        default_factory=dict,
        metadata={"help": "the estimator's own, written beside these: C=10,max-iter=500"},
    )

    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = False
    state_version: ClassVar[int] = 1

    def __post_init__(self) -> None:
        self._template = build(self.estimator, self.other_parameters)

    @property
    def takes_weights(self) -> bool:
        return bool(has_fit_parameter(self._template, "sample_weight"))

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        check_parameters(self)
        context, matrix = context or Context(), as_csr(X)
        Y = as_indicator(Y, rows=matrix.shape[0])
        self._features = matrix.shape[1]
        self._dense = not (sparse.issparse(X) and get_tags(self._template).input_tags.sparse)
        counts, weights = Y.getnnz(axis=0), context.weights
        if self.reduction == "multiclass":
            rows, labels = Y.nonzero()
            weights = None if weights is None else weights[rows]
            self._trained = (counts > 0) & (np.count_nonzero(counts) > 1)
            X, targets = self._takes(matrix[rows]), [labels] if self._trained.any() else []
        else:
            self._trained, columns = (counts > 0) & (counts < Y.shape[0]), Y.T.tocsr()
            X, targets = self._takes(matrix), [columns[at] for at in np.flatnonzero(self._trained)]
        self._constants = ((counts > 0) & ~self._trained).astype(np.float32)
        # One at a time: LIBLINEAR and LIBSVM each draw from one generator for the whole process.
        task, self._fitted = f"Training {self.estimator}", []
        try:
            for done, y in enumerate(targets):
                context.progress(task, done, len(targets))
                self._fitted.append(self._fit_one(X, y, weights, context.seed))
        finally:
            context.progress(task, len(targets), len(targets))
        if any(map(_ran_out_of_iterations, self._fitted)):
            warnings.warn(
                f"{self.estimator} did not converge in {self._template.max_iter} iterations: "
                "raise its max-iter, or regularize it more.",
                stacklevel=2,
            )
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        check_fitted(self, "_fitted")
        X = self._takes(as_csr(X, columns=self._features))
        scores = np.tile(self._constants, (X.shape[0], 1))
        if not (self._fitted and X.shape[0]):
            return scores
        try:
            if self.reduction == "multiclass":
                scores[:, self._trained] = _class_scores(self._fitted[0], X)
            else:
                for at, fitted in zip(np.flatnonzero(self._trained), self._fitted, strict=True):
                    scores[:, at] = _class_scores(fitted, X)[:, 1]
        except ValueError as error:
            raise ConfigError(f"{self.estimator} cannot score these documents: {error}") from error
        return scores

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_fitted")
        return {
            "features": self._features,
            "dense": self._dense,
            "trained": self._trained,
            "constants": self._constants,
            "estimators": to_array(self._fitted),
        }

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            trained = saved_array(state, "trained", np.bool_)
            constants = saved_array(state, "constants", np.float32, trained.shape)
            features, dense = int(state["features"]), bool(state["dense"])
            fitted = from_array(saved_array(state, "estimators", np.uint8))
            count = trained.any() if self.reduction == "multiclass" else trained.sum()
            kind = type(self._template)
            if [(type(e), e.n_features_in_) for e in fitted] != [(kind, features)] * int(count):
                raise DataError(f"It does not hold {count} {self.estimator} of its width.")
        self._features, self._dense, self._fitted = features, dense, fitted
        self._trained, self._constants = trained, constants

    def _takes(self, X: sparse.csr_matrix) -> Any:
        """In double precision, where sums do not depend on a document's batch."""
        if not self._dense:
            return X.astype(np.float64)
        check_memory(8 * X.shape[0] * X.shape[1], f"Dense features for {self.estimator}")
        return X.astype(np.float64).toarray()

    def _fit_one(self, X: Any, y: Any, weights: Any, seed: int) -> Any:
        estimator = clone(self._template)
        if estimator.get_params(deep=False).get("random_state", 0) is None:
            estimator.set_params(random_state=seed % 2**32)
        y = y.toarray().ravel().astype(np.int8) if sparse.issparse(y) else y
        try:
            estimator.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
        except (ValueError, TypeError) as error:
            raise ConfigError(f"{self.estimator} cannot be fitted: {error}") from error
        vars(estimator).pop("_optimizer", None)  # a perceptron's moments, twice its weights in size
        return estimator


def _ran_out_of_iterations(estimator: Any) -> bool:
    """Read from its state, since catching scikit-learn's own warning is not safe among threads."""
    if isinstance(estimator, HistGradientBoostingClassifier):  # its iterations are its trees
        return False
    if any(getattr(estimator, key, None) is None for key in ("n_iter_", "max_iter", "tol")):
        return False
    return bool(0 < estimator.max_iter <= np.max(estimator.n_iter_))


def _class_scores(estimator: Any, X: Any) -> NDArray[Any]:
    """Documents × classes: probabilities or, failing those, the sigmoid of the margins."""
    if hasattr(estimator, "predict_proba"):
        return np.nan_to_num(estimator.predict_proba(X))
    margins = estimator.decision_function(X)
    return special.expit(np.column_stack([-margins, margins]) if margins.ndim == 1 else margins)
