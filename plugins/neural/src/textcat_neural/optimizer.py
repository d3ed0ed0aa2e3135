"""Adam that steps only the rows a batch has read. The other rows and their moments stand still."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from textcat_core.compute import kernel, run_chunks
from textcat_neural import devices
from textcat_neural.network import Weights

FIRST_DECAY = 0.9
SECOND_DECAY = 0.999
EPSILON = 1e-8
_NEGLIGIBLE = 1e-30
_CHUNK_VALUES = 1 << 19


class LazyAdam:
    def __init__(self, weights: Weights, rates: Weights, threads: int) -> None:
        """`rates` has a learning rate for each row of each weight."""
        self._rates, self._threads = rates, threads
        self._tensors = {
            name: (weight, torch.zeros_like(weight), torch.zeros_like(weight))
            for name, weight in weights.items()
        }
        self._steps = dict.fromkeys(weights, 0)

    def step(self, name: str, gradient: Tensor, rows: Tensor | None = None) -> None:
        """`gradient` is that of the distinct `rows` of the weight, or of all of it."""
        self._steps[name] = steps = self._steps[name] + 1
        unbias = (1 - SECOND_DECAY**steps) ** 0.5 / (1 - FIRST_DECAY**steps)
        weight, first, second = (t.view(len(t), -1) for t in self._tensors[name])
        if rows is None:
            rows = torch.arange(len(weight), device=weight.device)
        gradient = gradient.reshape(len(rows), weight.shape[1]).contiguous()
        rates = self._rates[name][rows] * unbias
        if not devices.has_kernels(weight):
            _step_in_torch(weight, first, second, rows, gradient, rates)
            return
        arrays = weight.numpy(), first.numpy(), second.numpy()
        by_row = rows.numpy(), gradient.numpy(), rates.numpy()
        run_chunks(
            lambda a, b: _step_rows(*arrays, *(values[a:b] for values in by_row)),
            len(rows),
            size=max(1, _CHUNK_VALUES // weight.shape[1]),
            threads=self._threads,
        )


def _step_in_torch(
    weight: Tensor, first: Tensor, second: Tensor, rows: Tensor, gradient: Tensor, rates: Tensor
) -> None:
    first[rows] = mean = first[rows].lerp_(gradient, 1 - FIRST_DECAY)
    second[rows] = square = second[rows].lerp_(gradient.square(), 1 - SECOND_DECAY)
    weight[rows] -= rates[:, None] * mean / (square.sqrt() + EPSILON)


@kernel(error_model="numpy")
def _step_rows(weight: Any, first: Any, second: Any, rows: Any, gradient: Any, rates: Any) -> None:
    single = np.float32
    for i, row in enumerate(rows):
        w, m, v, g = weight[row], first[row], second[row], gradient[i]
        rate = rates[i]
        for j in range(len(g)):
            mean = m[j] + single(1 - FIRST_DECAY) * (g[j] - m[j])
            square = v[j] + single(1 - SECOND_DECAY) * (g[j] * g[j] - v[j])
            # An idle unit's moments would decay into subnormal numbers, which are slow.
            m[j] = mean if abs(mean) > single(_NEGLIGIBLE) else single(0)
            v[j] = square if square > single(_NEGLIGIBLE) else single(0)
            w[j] -= rate * mean / (np.sqrt(square) + single(EPSILON))
