"""The convolutional network (Lenc and Král, section 3.1 and Figure 1)."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from textcat_core import Context, DataError, param
from textcat_core.compute import check_indices
from textcat_neural.convolution import convolve_and_pool
from textcat_neural.learner import Learner
from textcat_neural.network import Array, Pass, Weight, dense_layer, distinct
from textcat_neural.relevance import word_rates


@dataclass(kw_only=True)
class CNN(Learner):
    """K × 1 kernels slide along each embedding column; their maxima feed the output layer.

    Those are kernels × columns values, after a ReLU. Padding and unknown words are zero vectors.
    """

    patience: int = param(2, "epochs without a held-out gain before training stops", min=1)
    learning_rate: float = param(0.0015, "Adam's step size", above=0, max=1)
    embedding: int = param(200, "length of a word's vector", min=1)
    kernels: int = param(40, "how many kernels", min=1)
    kernel_size: int = param(16, "words that a kernel spans", min=1)
    dropout: float = param(0.5, "share of pooled values dropped in training", min=0, below=1)
    word_dropout: float = param(0.2, "share of words dropped in training", min=0, below=1)
    relevance: bool = param(True, "words that go with a label learn faster than others")

    name: ClassVar[str] = "cnn"
    inputs: ClassVar[tuple[str, ...]] = ("sequence",)
    default_representation: ClassVar[str] = "sequence"
    keeps_documents: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        X = _as_sequences(X)
        self._fit(X, Y, int(X.max(initial=0)) + 1, context)
        return self

    def scores(self, X: Any, context: Context | None = None) -> Array:
        X = _as_sequences(X)
        # The dictionary may hold words that training saw only past the cut: they are unknown.
        return self._predict(np.where(self._sizes()[0] > X, X, 0), context)

    def layout(self, inputs: int, labels: int) -> dict[str, Weight]:
        return {
            "embedding": Weight((inputs, self.embedding), 0.05, rate=3),
            "kernels": Weight((self.kernels, self.kernel_size), self.kernel_size**-0.5),
            "kernels_bias": Weight((self.kernels, 1)),
        } | dense_layer("output", self.kernels * self.embedding, labels)

    def logits(self, run: Pass, X: NDArray[np.int32]) -> Tensor:
        # A window starts at each word up to the last known one, however much padding follows.
        windows = ((X > 0) * np.arange(1, X.shape[1] + 1)).max(axis=1, initial=1)
        ids = np.zeros((len(X), windows.max() + self.kernel_size - 1), np.int32)
        ids[:, : X.shape[1]] = X[:, : ids.shape[1]]
        ids *= run.mask(ids.shape, self.word_dropout) > 0
        words, places = distinct(ids)
        vectors = run.weight("embedding", words) * run.tensor(words[:, None] > 0)
        pooled = convolve_and_pool(vectors, run.weight("kernels"), places, windows, run.threads)
        features = (pooled + run.weight("kernels_bias")).relu().flatten(1)
        return run.dense("output", run.dropout(features, self.dropout))

    def _row_rates(self, inputs: int, X: Any, Y: sparse.csr_matrix) -> dict[str, Array]:
        if not self.relevance:
            return {}
        documents, positions = X.nonzero()
        entries = np.ones(len(documents), bool), (documents, X[documents, positions])
        return {"embedding": word_rates(sparse.csr_matrix(entries, shape=(len(X), inputs)), Y)}


def _as_sequences(X: Any) -> NDArray[np.int32]:
    if sparse.issparse(X) or np.ndim(X) != 2:
        raise DataError("cnn reads a matrix of word ids, documents × words: use --rep sequence.")
    X = np.asarray(X)
    check_indices(X, np.iinfo(np.int32).max, "The matrix of word ids")
    return X.astype(np.int32, copy=False)
