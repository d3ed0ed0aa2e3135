from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from textcat_core import Context, check_parameters, param


@dataclass(kw_only=True)
class MyClassifierClassifier:
    """Cosine similarity to each label's centroid."""

    power: float = param(2.0, "above 1, weak similarities count for less", above=0)

    inputs: ClassVar[tuple[str, ...]] = ("sparse",)
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = False
    state_version: ClassVar[int] = 1

    def fit(self, X: Any, Y: Any, context: Context | None = None) -> Self:
        """X is documents by features, and Y is documents by labels, of zeros and ones."""
        check_parameters(self)
        self.centroids = unit_rows(Y.T @ unit_rows(X))
        return self

    def scores(self, X: Any, context: Context | None = None) -> np.ndarray:
        """Documents by labels, from 0 (no belief) to 1."""
        cosines = (unit_rows(X) @ self.centroids.T).toarray()
        return (cosines.clip(0, 1) ** self.power).astype(np.float32)

    def get_state(self) -> dict[str, Any]:
        return {"centroids": self.centroids}

    def set_state(self, state: dict[str, Any], version: int) -> None:
        self.centroids = sparse.csr_matrix(state["centroids"])


def unit_rows(X: Any) -> sparse.csr_matrix:
    X = sparse.csr_matrix(X)
    lengths = np.sqrt(X.multiply(X) @ np.ones(X.shape[1]))
    return sparse.diags(1 / np.where(lengths > 0, lengths, 1)) @ X
