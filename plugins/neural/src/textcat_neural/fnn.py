"""The supervised combiner (Lenc and Král, section 3.2), with a skip path from the members."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from textcat_core import Context, DataError, MemberScores, param
from textcat_neural.learner import Learner
from textcat_neural.network import Array, Pass, Weight, dense_layer

_FLOOR = 1e-4
"""Scores are kept this far from 0 and 1, whose log-odds are infinite."""


@dataclass(kw_only=True)
class FNN(Learner):
    """A perceptron over all members' scores, which learns a correction to their average.

    A few hundred held-out documents show most labels once or never, too little for a
    perceptron alone. The skip path's few weights are shared by all labels.
    """

    hidden: int = param(512, "units in the hidden layer", min=1)
    dropout: float = param(0.5, "share of hidden units dropped in training", min=0, below=1)

    name: ClassVar[str] = "fnn"
    least_held_out: ClassVar[int] = 1  # on little data, stopping is what keeps it near the average
    cross_fits: ClassVar[int] = 5

    def fit(
        self, members: MemberScores, Y: sparse.csr_matrix, context: Context | None = None
    ) -> Self:
        X = _stacked(members)
        if X.shape[2:] != np.shape(Y)[1:]:
            raise DataError(f"The members score {X.shape[2]} labels, but Y is {np.shape(Y)}.")
        self._fit(X, Y, X.shape[1], context)
        return self

    def combine(self, members: MemberScores, context: Context | None = None) -> Array:
        X, sizes = _stacked(members), self._sizes()
        if X.shape[1:] != sizes:
            raise DataError(f"fnn was fitted on (members, labels) = {sizes}; got {X.shape[1:]}.")
        return self._predict(X, context)

    def layout(self, inputs: int, labels: int) -> dict[str, Weight]:
        return (
            {"skip": Weight((2 * inputs + 2,), rate=10)}
            | dense_layer("hidden", inputs * labels, self.hidden)
            | dense_layer("output", self.hidden, labels, gain=0)
        )

    def logits(self, run: Pass, X: Array) -> Tensor:
        scores = run.tensor(X)
        average = self._inverse(scores.mean(dim=1, keepdim=True))
        # Against the document's best, a softmax member's score no longer shrinks with each label.
        relative = scores / scores.amax(dim=2, keepdim=True).clamp(min=_FLOOR)
        direct = torch.cat([self._inverse(scores), relative, average, torch.ones_like(average)], 1)
        skip = average[:, 0] + (direct * run.weight("skip")[:, None]).sum(dim=1)
        units = run.dense("hidden", scores.flatten(1)).relu()
        return skip + run.dense("output", run.dropout(units, self.dropout))

    def _inverse(self, scores: Tensor) -> Tensor:
        """The logits that the output layer would turn back into these scores."""
        inside = _FLOOR + (1 - 2 * _FLOOR) * scores
        return inside.logit() if self.output == "sigmoid" else inside.log()

    def _first_bias(self, Y: sparse.csr_matrix) -> Any:
        return np.zeros(Y.shape[1])


def _stacked(members: MemberScores) -> Array:
    """Documents × members × labels."""
    shapes = {np.shape(scores) for scores in members.scores}
    if len(shapes) != 1 or len(min(shapes)) != 2:
        raise DataError(f"fnn needs members with scores of one shape; got {sorted(shapes)}.")
    X = np.stack(list(members.scores), axis=1, dtype=np.float32)
    if not ((X >= 0) & (X <= 1)).all():
        raise DataError("fnn needs members' scores that lie in [0, 1].")
    return X
