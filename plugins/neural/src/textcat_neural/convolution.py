"""Convolution with K × 1 kernels and max over time, as one step.

Only the winning window of each (kernel, column) has a gradient. So the winners are searched for
without recording anything, and the backward pass touches K words each, not the whole text.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from textcat_core.compute import run_chunks
from textcat_neural import devices
from textcat_neural.windows import LANES, TILE, search, spread

_SEARCHED_AT_ONCE = 4
_SPREAD_AT_ONCE = 7 * LANES
_MOST_RESPONSES = 1 << 25


def convolve_and_pool(
    vectors: Tensor, kernels: Tensor, ids: NDArray[Any], windows: NDArray[Any], threads: int
) -> Tensor:
    """Documents × kernels × columns: each kernel's best response in each embedding column.

    `ids` are rows of `vectors`. Document d has `windows[d]` windows, at least one, and they
    must all lie inside its row of `ids`.
    """
    ids, windows = np.ascontiguousarray(ids, np.int64), np.ascontiguousarray(windows, np.int64)
    if devices.has_kernels(vectors):
        return _Compiled.apply(vectors, kernels, ids, windows, threads)
    embedded = vectors[torch.from_numpy(ids).to(vectors.device)]
    starts = _winners_in_torch(embedded.detach(), kernels.detach(), windows)
    taps = torch.arange(kernels.shape[1], device=vectors.device)
    positions = starts[:, :, None, :] + taps[:, None]
    words = embedded.gather(1, positions.flatten(1, 2)).view(positions.shape)
    return (words * kernels[:, :, None]).sum(dim=2)


def _winners_in_torch(embedded: Tensor, kernels: Tensor, windows: NDArray[Any]) -> Tensor:
    """Documents of like length go together, so that little of the work is spent on padding."""
    documents, length, columns = embedded.shape
    count, size = kernels.shape
    starts = torch.empty((documents, count, columns), dtype=torch.int64, device=embedded.device)
    order, step = np.argsort(windows), max(1, _MOST_RESPONSES // (length * count * columns))
    for part in np.split(order, range(step, documents, step)):
        rows, limits = (torch.from_numpy(a).to(embedded.device) for a in (part, windows[part]))
        longest = int(windows[part].max())
        responses = embedded[rows, : longest + size - 1].unfold(1, size, 1) @ kernels.T
        padding = torch.arange(longest, device=embedded.device) >= limits[:, None]
        responses.masked_fill_(padding[:, :, None, None], -torch.inf)
        starts[rows] = responses.max(dim=1).indices.transpose(1, 2)
    return starts


class _Compiled(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, vectors: Tensor, kernels: Tensor, ids: Any, windows: Any, threads: int
    ) -> Tensor:
        (count, size), columns = kernels.shape, vectors.shape[1]
        table, taps = _padded(vectors, 1, LANES), _padded(kernels, TILE, LANES)
        best = np.empty((len(ids), len(taps), table.shape[1]), np.float32)
        starts = np.empty(best.shape, np.int32)
        run_chunks(
            lambda a, b: search(table, taps, size, ids[a:b], windows[a:b], best[a:b], starts[a:b]),
            len(ids),
            size=_SEARCHED_AT_ONCE,
            threads=threads,
        )
        ctx.found = table, taps, size, ids, windows, starts
        ctx.threads = threads
        return torch.from_numpy(best)[:, :count, :columns]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        table, _, size, *_ = ctx.found
        _, count, columns = gradient.shape
        found: Any = (*ctx.found, gradient.contiguous().numpy())
        by_table = np.zeros_like(table)
        # Split by column, no two threads add to the same value.
        by_taps = run_chunks(
            lambda a, b: spread(a, b, by_table, *found),
            columns,
            size=_SPREAD_AT_ONCE,
            threads=ctx.threads,
        )
        by_kernels = torch.from_numpy(np.sum(by_taps, axis=0))[:count, :size]
        return torch.from_numpy(by_table)[:, :columns], by_kernels, None, None, None


def _padded(matrix: Tensor, rows: int, columns: int) -> NDArray[np.float32]:
    """With zeros, to multiples of `rows` and `columns`."""
    padding = 0, -matrix.shape[1] % columns, 0, -matrix.shape[0] % rows
    return torch.nn.functional.pad(matrix.detach(), padding).contiguous().numpy()
