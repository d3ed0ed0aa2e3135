"""What the three networks share as components: parameters, fitting, scoring and state.

The paper gives only the hidden layers' sizes. The other defaults were chosen on a fifth of the
training parts of reuters21578 and cs-restaurants.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from scipy import sparse

from textcat_core import Context, DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import as_indicator, check_memory
from textcat_core.devices import choose_device, serial_torch, sole_use
from textcat_neural.network import Array, Pass, Weight, Weights
from textcat_neural.optimizer import LazyAdam
from textcat_neural.training import Trainer, predict, train

_COPIES = 6
"""Of each weight in training: itself, two moments, the average, the best, and one in passing."""


@dataclass(kw_only=True)
class Learner(ABC):
    output: Literal["sigmoid", "softmax"] = param("sigmoid", "the output layer's activation")
    epochs: int = param(30, "most passes over the training documents", min=1)
    patience: int = param(3, "epochs without a held-out gain before training stops", min=1)
    batch_size: int = param(32, "documents per step", min=1)
    learning_rate: float = param(0.001, "Adam's step size", above=0, max=1)

    name: ClassVar[str]
    least_held_out: ClassVar[int] = 20
    """Fewer documents than this cannot tell when to stop, and are better spent on training."""
    state_version: ClassVar[int] = 1

    @abstractmethod
    def layout(self, inputs: int, labels: int) -> dict[str, Weight]:
        """Every weight by name; the last layer is called `output`."""

    @abstractmethod
    def logits(self, run: Pass, X: Any) -> torch.Tensor: ...

    def trainer(self, inputs: int, X: Any, Y: sparse.csr_matrix, context: Context) -> Trainer:
        """Fresh weights on the context's device. No draw comes from torch's global generator."""
        device, layout = choose_device(context.device), self.layout(inputs, Y.shape[1])
        size = sum(math.prod(weight.shape) for weight in layout.values())
        check_memory(4 * _COPIES * size, f"Training {self.name}'s {size:,} weights")
        rng = np.random.default_rng(context.seed % 2**64)
        arrays = {name: weight.draw(rng) for name, weight in layout.items()}
        arrays["output_bias"] = self._first_bias(Y).astype(np.float32)
        rates = {
            name: np.full(weight.shape[0], self.learning_rate * weight.rate, np.float32)
            for name, weight in layout.items()
        }
        for name, factors in self._row_rates(inputs, X, Y).items():
            rates[name] *= factors
            arrays[name] *= factors[:, None]
        weights = _to_device(arrays, device)
        optimizer = LazyAdam(weights, _to_device(rates, device), context.threads)
        return Trainer(self, weights, optimizer, rng, context.threads)

    def get_state(self) -> dict[str, Any]:
        inputs, _ = self._sizes()
        return {"inputs": inputs, "weights": dict(self._arrays)}

    def set_state(self, state: dict[str, Any], version: int) -> None:
        with reading_state(self, version):
            inputs, saved = state["inputs"], state["weights"]
            labels = len(saved_array(saved, "output_bias", np.float32))
            if type(inputs) is not int or inputs < 1 or not labels:
                raise DataError(f"It has {inputs!r} inputs and {labels} labels.")
            layout = self.layout(inputs, labels)
            if saved.keys() != layout.keys():
                raise DataError("Its weights are not those of this network.")
            arrays = {key: saved_array(saved, key, np.float32, layout[key].shape) for key in saved}
        self._keep(inputs, arrays)

    def _row_rates(self, inputs: int, X: Any, Y: sparse.csr_matrix) -> dict[str, Array]:
        """For some weights, a factor on each row's first values and learning rate."""
        return {}

    def _first_bias(self, Y: sparse.csr_matrix) -> Any:
        """The label prior, so that no steps are spent on learning that most labels are rare."""
        prior = (Y.getnnz(axis=0) + 0.5) / (Y.shape[0] + 1)
        return np.log(prior / (1 - prior) if self.output == "sigmoid" else prior)

    def _fit(self, X: Any, Y: Any, inputs: int, context: Context | None) -> None:
        check_parameters(self)
        context, Y = context or Context(), as_indicator(Y, rows=X.shape[0])
        if not (inputs and all(Y.shape)):
            raise DataError(
                f"{self.name} needs documents, features and labels; "
                f"got {Y.shape[0]}, {inputs} and {Y.shape[1]}."
            )
        rows, others = context.split(Y)
        if len(others) < self.least_held_out:
            rows, others = np.arange(Y.shape[0]), others[:0]
        fitted, held = (X[rows], Y[rows]), (X[others], Y[others])
        with sole_use(choose_device(context.device)), serial_torch():
            trainer = self.trainer(inputs, *fitted, context)
            if (costs := context.weights) is not None:
                trainer.costs = (costs[rows] / costs[rows].mean()).astype(np.float32)
            best = train(trainer, fitted, held, context, f"Training {self.name} ({self.output})")
            self._keep(inputs, {name: weight.cpu().numpy() for name, weight in best.items()})

    def _predict(self, X: Any, context: Context | None) -> Array:
        context = context or Context()
        device = choose_device(context.device)
        with sole_use(device):
            if device not in self._on_device:
                self._on_device[device] = _to_device(self._arrays, device)
            return predict(self, self._on_device[device], X, context.threads)

    def _keep(self, inputs: int, arrays: dict[str, Array]) -> None:
        self._inputs = inputs
        self._arrays = {name: np.require(a, None, ["C", "A", "W"]) for name, a in arrays.items()}
        self._on_device: dict[torch.device, Weights] = {}

    def _sizes(self) -> tuple[int, int]:
        """The inputs and labels that it was fitted on."""
        check_fitted(self, "_arrays")
        return self._inputs, len(self._arrays["output_bias"])


def _to_device(arrays: dict[str, Array], device: torch.device) -> Weights:
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}
