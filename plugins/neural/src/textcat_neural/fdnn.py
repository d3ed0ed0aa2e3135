"""The feed-forward deep network (Lenc and Král, section 3.1)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from textcat_core import ConfigError, Context, param
from textcat_core.compute import as_csr
from textcat_neural.learner import Learner
from textcat_neural.network import Array, Pass, Weight, dense_layer, distinct
from textcat_neural.relevance import word_rates


@dataclass(kw_only=True)
class FDNN(Learner):
    """A perceptron over a bag of words, whose first layer sums the rows of the words present."""

    batch_size: int = param(64, "documents per step", min=1)
    hidden: tuple[int, ...] = param((1024, 512), "units in each hidden layer", min=1)
    dropout: float = param(0.3, "share of hidden units dropped in training", min=0, below=1)
    word_dropout: float = param(0.1, "share of words dropped in training", min=0, below=1)
    relevance: bool = param(True, "words that go with a label learn faster than others")

    name: ClassVar[str] = "fdnn"
    inputs: ClassVar[tuple[str, ...]] = ("sparse", "dense")
    default_representation: ClassVar[str] = "bow"
    keeps_documents: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        X = as_csr(X)
        self._fit(X, Y, X.shape[1], context)
        return self

    def scores(self, X: Any, context: Context | None = None) -> Array:
        return self._predict(as_csr(X, columns=self._sizes()[0]), context)

    def layout(self, inputs: int, labels: int) -> dict[str, Weight]:
        if not self.hidden:
            raise ConfigError(
                "Parameter 'hidden' of fdnn needs at least one layer, as in 1024x512."
            )
        first = self.hidden[0]
        layout = {
            "embedding": Weight((inputs, first), 0.01, rate=2),
            "embedding_bias": Weight((first,)),
        }
        for layer, sizes in enumerate(pairwise(self.hidden)):
            layout |= dense_layer(f"hidden{layer}", *sizes, gain=6**0.5)
        return layout | dense_layer("output", self.hidden[-1], labels)

    def logits(self, run: Pass, X: sparse.csr_matrix) -> Tensor:
        X = X.copy()
        X.data *= run.mask(X.data.shape, self.word_dropout)
        X.eliminate_zeros()
        words, columns = distinct(X.indices)
        bags = sparse.csr_matrix((X.data, columns, X.indptr), shape=(X.shape[0], len(words)))
        units = _SumOfRows.apply(run.weight("embedding", words), bags)
        units = units + run.weight("embedding_bias")
        for name in [*(f"hidden{layer}" for layer in range(len(self.hidden) - 1)), "output"]:
            units = run.dense(name, run.dropout(units.relu(), self.dropout))
        return units

    def _row_rates(self, inputs: int, X: Any, Y: sparse.csr_matrix) -> dict[str, Array]:
        return {"embedding": word_rates(X, Y)} if self.relevance else {}


class _SumOfRows(torch.autograd.Function):
    """`bags @ rows`. Its gradient is an embedding bag too, which is quicker than torch's own."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, bags: sparse.csr_matrix) -> Tensor:
        ctx.bags = bags
        return _embedding_bag(bags, rows.detach())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _embedding_bag(ctx.bags.T.tocsr(), gradient.contiguous()), None


def _embedding_bag(bags: sparse.csr_matrix, rows: Tensor) -> Tensor:
    if not bags.nnz:
        return rows.new_zeros((bags.shape[0], rows.shape[1]))
    ids, starts, values = (
        torch.from_numpy(array).to(rows.device)
        for array in (bags.indices, bags.indptr[:-1], bags.data)
    )
    return functional.embedding_bag(ids, rows, starts, mode="sum", per_sample_weights=values)
