"""The `linear` classifier: its parameters, its state and what it answers."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import ConfigError, Context, DataError, Explanation, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array, saved_matrix
from textcat_core.compute import as_csr, as_indicator
from textcat_linear.explain import Examples, explain
from textcat_linear.hard import train_hard
from textcat_linear.scoring import Hyperplanes
from textcat_linear.training import Settings, train

# A squared-hinge margin m estimates 2p - 1, so p rises by 1/2 at m = 0: as sigmoid(2m) does.
_SLOPES = {"squared-hinge": 2.0, "logistic": 1.0}
MANY_LABELS = 10_000


@dataclass(kw_only=True)
class Linear:
    """For each label, the w and b that minimize |w|² / 2 + c · Σ loss(y · (w·x + b))."""

    loss: Literal["squared-hinge", "logistic"] = param(
        "squared-hinge", "squared-hinge is an SVM; logistic is slower and gives probabilities"
    )
    c: float = param(1.0, "the cost of a training error: more fits closer", min=1e-6, max=1e6)
    tolerance: float = param(0.1, "stop when the dual gradients are within this", min=1e-4, max=1)
    prune: float = param(0.002, "drop weights that move no training margin by more", min=0)
    penalize_bias: bool = param(False, "add b² / 2 to the objective, as LIBLINEAR does")
    negatives: Literal["auto", "all", "hard"] = param(
        "auto",
        "the rows that a label is trained against: all, or only the hard ones, which is far "
        f"quicker with many labels; auto is hard for an SVM with over {MANY_LABELS:,} labels",
    )
    examples: bool = param(True, "keep the training rows, so that explanations name the nearest")

    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True
    narrow_state: ClassVar[bool] = True
    state_version: ClassVar[int] = 1

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        check_parameters(self)
        X = as_csr(X)
        Y = as_indicator(Y, rows=X.shape[0])
        if not all(X.shape):
            raise DataError(f"linear needs documents and features; got shape {X.shape}.")
        settings = Settings(
            logistic=self.loss == "logistic",
            c=float(self.c),
            tolerance=float(self.tolerance),
            prune=float(self.prune),
            penalize_bias=bool(self.penalize_bias),
        )
        if self.negatives == "hard" and settings.logistic:
            raise ConfigError("linear's negatives=hard trains SVMs: leave loss=logistic out.")
        is_many = Y.shape[1] > MANY_LABELS and not settings.logistic
        if self.negatives == "hard" or (self.negatives == "auto" and is_many):
            self._planes, converged = train_hard(X, Y, settings, context or Context()), True
        else:
            self._planes, converged = train(X, Y, settings, context or Context())
        self._examples = Examples(X.copy(), Y) if self.examples else None
        if not converged:
            warnings.warn(
                "linear stopped short of its tolerance on some labels: "
                "lower c, or scale the features to about unit length.",
                stacklevel=2,
            )
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        check_fitted(self, "_planes")
        planes, threads = self._planes, (context or Context()).threads
        X = as_csr(X, columns=planes.weights.shape[0])
        return planes.scores(X, _SLOPES[self.loss], threads)

    def top_scores(self, X: Any, k: int, context: Context | None = None) -> sparse.csr_matrix:
        check_fitted(self, "_planes")
        planes, threads = self._planes, (context or Context()).threads
        X = as_csr(X, columns=planes.weights.shape[0])
        return planes.top_scores(X, k, _SLOPES[self.loss], threads)

    def explain(self, X: Any, pairs: Any, context: Context | None = None) -> Explanation:
        """Each feature's weight × value, and the label's nearest training rows by cosine."""
        check_fitted(self, "_planes")
        weights = self._planes.weights
        return explain(weights, self._examples, as_csr(X, columns=weights.shape[0]), pairs)

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_planes")
        planes = self._planes
        state = {"weights": planes.weights, "bias": planes.bias, "trained": planes.trained}
        if self._examples is not None:
            state["examples"] = {"features": self._examples.X, "labels": self._examples.Y}
        return state

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            weights = saved_matrix(state, "weights", np.float32)
            features, labels = weights.shape
            bias = saved_array(state, "bias", np.float32, (labels,))
            trained = saved_array(state, "trained", np.bool_, (labels,))
            examples = None
            if self.examples:
                X = saved_matrix(state["examples"], "features", np.float32, (None, features))
                Y = saved_matrix(state["examples"], "labels", np.float32, (X.shape[0], labels))
                examples = Examples(X, as_indicator(Y))
        self._planes, self._examples = Hyperplanes(weights, bias, trained), examples
