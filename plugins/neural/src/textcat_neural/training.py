"""The one training loop, and scoring."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import ConfigError, Context
from textcat_core.compute import run_chunks
from textcat_core.devices import serial_torch
from textcat_neural import devices
from textcat_neural.network import Array, Network, Pass, Weights, activate, loss, targets
from textcat_neural.optimizer import LazyAdam

Part = tuple[Any, sparse.csr_matrix]
"""The inputs and labels of some documents."""

LEAST_STEPS = 25
"""An epoch over few documents repeats them until it has this many steps."""
UNJUDGED_EPOCHS = 10
AVERAGING = 0.3
"""The share of each epoch's weights in the running average, which is what gets judged and kept."""
_SCORED_AT_ONCE = 64


@dataclass(eq=False)
class Trainer:
    """A network in training."""

    network: Network
    weights: Weights
    optimizer: LazyAdam
    rng: np.random.Generator
    threads: int
    costs: Array | None = None
    """The training documents' weights, scaled to a mean of 1."""

    def step(self, X: Any, Y: sparse.csr_matrix, costs: Array | None = None) -> None:
        run, output = Pass(self.weights, self.threads, self.rng), self.network.output
        with torch.enable_grad():
            logits = self.network.logits(run, X)
            wanted = run.tensor(targets(Y.toarray(), output))
            error = loss(logits, wanted, output, None if costs is None else run.tensor(costs))
        gradients = torch.autograd.grad(error, [values for values, _ in run.used.values()])
        for (name, (_, rows)), gradient in zip(run.used.items(), gradients, strict=True):
            self.optimizer.step(name, gradient, rows)

    def epoch(self, X: Any, Y: sparse.csr_matrix) -> None:
        for batch in _batches(X.shape[0], self.network.batch_size, self.rng):
            self.step(X[batch], Y[batch], None if self.costs is None else self.costs[batch])


def train(trainer: Trainer, fitted: Part, held: Part, context: Context, task: str) -> Weights:
    """The averaged weights that did best on the held-out documents, the starting ones included.

    With none held out, they are those of the last of a fixed number of epochs.
    """
    network = trainer.network
    epochs = network.epochs if held[0].shape[0] else min(network.epochs, UNJUDGED_EPOCHS)
    average, best = _copy(trainer.weights), _copy(trainer.weights)
    least, waited = _error(network, best, *held, context.threads), 0
    try:
        for epoch in range(epochs):
            context.progress(task, epoch, epochs)
            trainer.epoch(*fitted)
            for name, weight in trainer.weights.items():
                average[name].lerp_(weight, max(AVERAGING, 1 / (epoch + 1)))
            if not all(weight.sum().isfinite() for weight in average.values()):
                raise ConfigError(
                    "Training diverged: lower 'learning-rate', or scale the features."
                )
            error = _error(network, average, *held, context.threads)
            if error <= least:
                least, waited = error, 0
                for name, weight in average.items():
                    best[name].copy_(weight)
            elif (waited := waited + 1) >= network.patience:
                break
    finally:
        context.progress(task, epochs, epochs)
    return best


def predict(network: Network, weights: Weights, X: Any, threads: int) -> Array:
    def score(start: int, stop: int) -> Array:
        with serial_torch():
            logits = network.logits(Pass(weights), X[start:stop])
            return activate(logits, network.output).cpu().numpy()

    threads = threads if devices.has_kernels(weights["output_bias"]) else 1
    parts = run_chunks(score, X.shape[0], size=_SCORED_AT_ONCE, threads=threads)
    return np.concatenate([np.empty((0, len(weights["output_bias"])), np.float32), *parts])


def _error(network: Network, weights: Weights, X: Any, Y: sparse.csr_matrix, threads: int) -> float:
    """The Brier score. Cross-entropy turns upwards while the decisions are still improving."""
    wanted = targets(Y.toarray(), network.output)
    return float(np.square(predict(network, weights, X, threads) - wanted).sum())


def _batches(rows: int, size: int, rng: np.random.Generator) -> Iterator[NDArray[np.int64]]:
    count = math.ceil(rows / size)
    for _ in range(math.ceil(LEAST_STEPS / count)):
        yield from np.array_split(rng.permutation(rows), count)


def _copy(weights: Weights) -> Weights:
    return {name: weight.clone() for name, weight in weights.items()}
