"""What a network is to the training loop: named weights, and a function from them to logits."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

Array = NDArray[np.float32]
Weights = dict[str, Tensor]
Output = Literal["sigmoid", "softmax"]


@dataclass(frozen=True)
class Weight:
    shape: tuple[int, ...]
    spread: float = 0.0
    """It starts uniform between minus and plus this."""
    rate: float = 1.0
    """Its learning rate, relative to the network's."""

    def draw(self, rng: np.random.Generator) -> Array:
        values = rng.random(self.shape, dtype=np.float32)
        values -= 0.5
        values *= 2 * self.spread
        return values


def dense_layer(name: str, inputs: int, outputs: int, gain: float = 1.0) -> dict[str, Weight]:
    return {
        name: Weight((outputs, inputs), gain / inputs**0.5),
        f"{name}_bias": Weight((outputs,)),
    }


@dataclass(eq=False)
class Pass:
    """One batch's way through a network. It trains when it has a random generator."""

    weights: Weights
    threads: int = 1
    rng: np.random.Generator | None = None
    used: dict[str, tuple[Tensor, Tensor | None]] = field(default_factory=dict)
    """For each weight read: the values to differentiate by, and which of its rows they are."""

    def weight(self, name: str, rows: NDArray[Any] | None = None) -> Tensor:
        """A weight, or some distinct rows of it; the others then get no gradient and no step."""
        index = None if rows is None else self.tensor(rows.astype(np.int64))
        whole = self.weights[name]
        values = whole.detach() if index is None else whole.index_select(0, index)
        self.used[name] = values.requires_grad_(self.rng is not None), index
        return values

    def tensor(self, array: NDArray[Any]) -> Tensor:
        device = next(iter(self.weights.values())).device
        return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(device)

    def dense(self, name: str, values: Tensor) -> Tensor:
        return functional.linear(values, self.weight(name), self.weight(f"{name}_bias"))

    def mask(self, shape: tuple[int, ...], rate: float) -> Array:
        """Dropout's factors: 0 with the chance `rate`, and 1 on average."""
        if self.rng is None or not rate:
            return np.ones(shape, np.float32)
        kept = self.rng.random(shape, dtype=np.float32) >= rate
        return kept * np.float32(1 / (1 - rate))

    def dropout(self, values: Tensor, rate: float) -> Tensor:
        return values if self.rng is None else values * self.tensor(self.mask(values.shape, rate))


class Network(Protocol):
    output: Output
    epochs: int
    patience: int
    batch_size: int
    learning_rate: float

    def layout(self, inputs: int, labels: int) -> dict[str, Weight]: ...

    def logits(self, run: Pass, X: Any) -> Tensor: ...


def distinct(ids: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """`np.unique` with its inverse, without a sort."""
    present = np.zeros(int(ids.max(initial=0)) + 1, bool)
    present[ids] = True
    return np.flatnonzero(present), present.cumsum(dtype=np.int32)[ids] - 1


def targets(Y: Array, output: Output) -> Array:
    """Softmax aims at the label vector over its sum; a document with no label asks for nothing."""
    return Y if output == "sigmoid" else Y / np.maximum(Y.sum(axis=1, keepdims=True), 1)


def activate(logits: Tensor, output: Output) -> Tensor:
    return logits.sigmoid() if output == "sigmoid" else logits.softmax(dim=1)


def loss(logits: Tensor, wanted: Tensor, output: Output, costs: Tensor | None = None) -> Tensor:
    """Cross-entropy, summed over labels and averaged over documents, each times its cost."""
    costs = None if costs is None else costs[:, None]
    if output == "softmax":
        return functional.cross_entropy(logits, wanted if costs is None else wanted * costs)
    total = functional.binary_cross_entropy_with_logits(logits, wanted, costs, reduction="sum")
    return total / len(logits)
