"""The `linear` classifier: its parameters, its state and what it answers."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, DataError, Explanation, ModelError, check_parameters, param
from textcat_core.compute import as_csr, as_indicator, checked_copy
from textcat_linear.explain import Examples, explain
from textcat_linear.scoring import Hyperplanes
from textcat_linear.training import Settings, train

# A squared-hinge margin m estimates 2p - 1, so p rises by 1/2 at m = 0: as sigmoid(2m) does.
_SLOPES = {"squared-hinge": 2.0, "logistic": 1.0}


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
    examples: bool = param(True, "keep the training rows, so that explanations name the nearest")

    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = False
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
        planes, threads = self._fitted(), (context or Context()).threads
        X = as_csr(X, columns=planes.weights.shape[0])
        return planes.scores(X, _SLOPES[self.loss], threads)

    def explain(self, X: Any, pairs: Any, context: Context | None = None) -> Explanation:
        """Each feature's weight × value, and the label's nearest training rows by cosine."""
        weights = self._fitted().weights
        return explain(weights, self._examples, as_csr(X, columns=weights.shape[0]), pairs)

    def get_state(self) -> dict[str, Any]:
        planes = self._fitted()
        state = {"weights": planes.weights, "bias": planes.bias, "trained": planes.trained}
        if self._examples is not None:
            state["examples"] = {"features": self._examples.X, "labels": self._examples.Y}
        return state

    def set_state(self, state: dict[str, Any], version: int) -> None:
        if version != self.state_version:
            raise ModelError(f"linear reads state version 1, not {version}: upgrade textcat.")
        check_parameters(self)
        try:
            weights = _matrix(state, "weights")
            bias = _vector(state, "bias", np.float32, weights.shape[1])
            trained = _vector(state, "trained", np.bool_, weights.shape[1])
            examples = _examples(state.get("examples"), weights.shape) if self.examples else None
        except DataError as error:
            raise ModelError(f"The state of linear is damaged. {error}") from error
        self._planes, self._examples = Hyperplanes(weights, bias, trained), examples

    def _fitted(self) -> Hyperplanes:
        if not hasattr(self, "_planes"):
            raise ModelError("linear is not fitted: call fit first.")
        return self._planes


def _matrix(state: Any, name: str) -> sparse.csr_matrix:
    matrix: Any = state.get(name) if isinstance(state, dict) else None
    if not sparse.issparse(matrix) or matrix.format != "csr" or matrix.dtype != np.float32:
        raise DataError(f"Its {name} are not a CSR matrix of float32.")
    return as_csr(checked_copy(matrix, name))


def _vector(state: dict[str, Any], name: str, dtype: Any, labels: int) -> NDArray[Any]:
    vector = state.get(name)
    if not isinstance(vector, np.ndarray) or vector.dtype != dtype or vector.shape != (labels,):
        raise DataError(f"Its '{name}' is not one {np.dtype(dtype)} for each of {labels} labels.")
    if not np.isfinite(vector).all():
        raise DataError(f"Its '{name}' holds NaN or infinite values.")
    return vector.copy()


def _examples(state: Any, shape: tuple[int, int]) -> Examples:
    X, Y = _matrix(state, "features"), _matrix(state, "labels")
    if (X.shape[1], Y.shape[1]) != shape:
        raise DataError(f"Its examples do not have {shape[0]} features and {shape[1]} labels.")
    return Examples(X, as_indicator(Y, rows=X.shape[0]))
