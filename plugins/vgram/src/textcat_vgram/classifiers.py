"""VG-RAM WNN and VG-RAM WNN-COR (De Souza, Melotti and Badue, section III)."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Context, DataError, Explanation, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_matrix
from textcat_core.compute import as_csr, as_indicator
from textcat_vgram.explain import Memory, explain
from textcat_vgram.network import Network
from textcat_vgram.votes import Ballot

_SEEDS = 1 << 64
_MOST = (1 << 31) - 1


@dataclass(kw_only=True)
class VGRAMCor:
    """Each neuron votes for the whole label set of the training document nearest to its pattern."""

    neurons: int = param(1024, "how many neurons vote", min=1, max=_MOST)
    synapses: int = param(1024, "how many features each neuron reads", min=1, max=_MOST)
    votes: Literal["equal", "weighted"] = param(
        "equal", "equal is the paper's rule; a weighted vote counts 1/√(number of ties)"
    )

    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "tfidf"
    keeps_documents: ClassVar[bool] = True
    narrow_state: ClassVar[bool] = True
    state_version: ClassVar[int] = 1

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        check_parameters(self)
        context = context or Context()
        self._store(X, Y, int(context.seed) % _SEEDS)
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        check_fitted(self, "_memory")
        context, memory = context or Context(), self._memory
        X = _as_features(X, columns=self._X.shape[1])
        scores = np.zeros((X.shape[0], self._Y.shape[1]), np.float32)
        for rows, answers in memory.network.answer(X, context.threads):
            memory.ballot.count(answers, scores[rows], context.threads)
        return scores

    def explain(self, X: Any, pairs: Any, context: Context | None = None) -> Explanation:
        """Share each vote among the features behind the bits that its two patterns both set."""
        check_fitted(self, "_memory")
        context, memory = context or Context(), self._memory
        return explain(memory, _as_features(X, columns=self._X.shape[1]), pairs, context.threads)

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_memory")
        return {"features": self._X, "labels": self._Y, "seed": self._seed}

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            seed = state["seed"]
            if type(seed) is not int or not 0 <= seed < _SEEDS:
                raise DataError(f"Its seed is {seed!r}.")
            X = saved_matrix(state, "features", np.floating)
            self._store(X, saved_matrix(state, "labels", np.float32), seed)

    def _store(self, X: Any, Y: Any, seed: int) -> None:
        X = _as_features(X).copy()
        Y = as_indicator(Y, rows=X.shape[0])
        if not all(X.shape):
            raise DataError(f"A VG-RAM needs documents and features; got shape {X.shape}.")
        entries, rows, labels = self._entries(X, Y)
        network = Network(entries, int(self.neurons), int(self.synapses), seed)
        self._memory = Memory(entries, rows, network, Ballot(labels, self.votes == "weighted"))
        self._X, self._Y, self._seed = X, Y, seed

    def _entries(self, X: sparse.csr_matrix, Y: sparse.csr_matrix) -> tuple[Any, Any, Any]:
        """The features, training row and labels of each entry that the neurons store."""
        return X, np.arange(X.shape[0]), Y


@dataclass(kw_only=True)
class VGRAM(VGRAMCor):
    """Each neuron stores a document once per label, and votes for the nearest entry's label."""

    def _entries(self, X: sparse.csr_matrix, Y: sparse.csr_matrix) -> tuple[Any, Any, Any]:
        rows = np.repeat(np.arange(Y.shape[0]), np.diff(Y.indptr))
        one_each = Y.data, Y.indices, np.arange(Y.nnz + 1)
        return X[rows], rows, sparse.csr_matrix(one_each, shape=(Y.nnz, Y.shape[1]))


def _as_features(X: Any, columns: int | None = None) -> sparse.csr_matrix:
    """Rounding to float32 could make unequal values equal, and so clear a bit."""
    dtype = np.float32 if getattr(X, "dtype", None) == np.float32 else np.float64
    return as_csr(X, columns=columns, dtype=dtype)
