"""Training the top layers and the head, on the frozen layers' output."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn

from textcat_core import Context, note
from textcat_encoders.layers import SCALE, Tuned

_TOKENS = 1_500_000
"""With more than this in all, there are fewer epochs."""
_EPOCHS = 2, 6
_FEWEST_STEPS = 200
_WARM_UP = 0.1
_HEAD_RATE = 3e-3
_DROPOUT = 0.1
_BATCHES_SORTED = 20
"""So many batches are sorted by length together: little padding, yet each epoch differs."""


@dataclass(frozen=True)
class Examples:
    """Each training text's output of the frozen layers (tokens × width), labels and weight."""

    hidden: Sequence[Tensor]
    Y: sparse.csr_matrix
    weights: NDArray[np.floating]

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[list[int]]:
        order, batches = rng.permutation(len(self.hidden)).tolist(), []
        for start in range(0, len(order), size * _BATCHES_SORTED):
            alike = order[start : start + size * _BATCHES_SORTED]
            alike.sort(key=lambda row: len(self.hidden[row]))
            batches += [alike[at : at + size] for at in range(0, len(alike), size)]
        return (batches[at] for at in rng.permutation(len(batches)))

    def padded(self, rows: list[int], device: torch.device) -> tuple[Tensor, Tensor]:
        own = [self.hidden[row] for row in rows]
        hidden = nn.utils.rnn.pad_sequence(own, batch_first=True)
        mask = torch.arange(hidden.shape[1]) < torch.tensor(list(map(len, own)))[:, None]
        return hidden.to(device), mask.to(device)


def tune(
    model: Tuned, examples: Examples, epochs: int | None, rate: float, batch: int, context: Context
) -> None:
    rng, device = np.random.default_rng(context.seed), model.head.device
    per_epoch, tokens = -(-len(examples.hidden) // batch), sum(map(len, examples.hidden))
    usual = int(np.clip(round(_TOKENS / tokens), *_EPOCHS))
    epochs = epochs or max(usual, min(20, _FEWEST_STEPS // per_epoch))
    plan = [rows for _ in range(epochs) for rows in examples.batches(batch, rng)]

    def loss(rows: list[int]) -> Tensor:
        features = model.features(model.pooled(*examples.padded(rows, device)))
        kept = torch.from_numpy(rng.random(features.shape) > _DROPOUT).to(device)
        logits = model.logits(features * kept / (1 - _DROPOUT))
        truth = torch.from_numpy(examples.Y[rows].toarray() > 0).to(device)
        return (_ranking_loss(logits, truth) * logits.new_tensor(examples.weights[rows])).mean()

    _note_duration(loss, plan, examples, epochs)
    _start_from_centroids(model, examples, rng)
    head = {"params": [model.head, model.bias], "lr": _HEAD_RATE, "weight_decay": 0}
    optimizer = torch.optim.AdamW([{"params": model.upper.parameters()}, head], rate, fused=True)
    warm = max(1, round(_WARM_UP * len(plan)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda at: min((at + 1) / warm, (len(plan) - at) / max(1, len(plan) - warm))
    )
    for step, rows in enumerate(plan, 1):
        optimizer.zero_grad()
        loss(rows).backward()
        optimizer.step()
        schedule.step()
        context.progress("Fine-tuning", step, len(plan))
    model.zero_grad()


def _ranking_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """ZLPR: two softmaxes, which push true labels above 0 and the others below.

    Unlike a sum over labels, it does not drown one true label in a thousand false ones.
    """
    sides = logits.masked_fill(truth, -torch.inf), (-logits).masked_fill(~truth, -torch.inf)
    false, true = (nn.functional.pad(side, (0, 1)).logsumexp(1) for side in sides)
    return false + true


@torch.no_grad()
def _start_from_centroids(model: Tuned, examples: Examples, rng: np.random.Generator) -> None:
    """Start the head at the labels' centroids; a random one would first undo the pretraining."""
    device, pooled = model.head.device, torch.empty(len(examples.hidden), len(model.centre))
    for rows in examples.batches(32, rng):
        pooled[rows] = model.pooled(*examples.padded(rows, device)).cpu()
    model.centre.copy_(pooled.mean(0))
    means = model.features(pooled.to(device))[:, : len(model.centre) // 2].cpu().numpy()
    model.head[:, : means.shape[1]] = nn.functional.normalize(torch.tensor(examples.Y.T @ means))
    model.bias.fill_(-SCALE / 2)


def _note_duration(
    loss: Callable[[list[int]], Tensor], plan: list[list[int]], examples: Examples, epochs: int
) -> None:
    """Tell the user how long training will take, from timing a typical batch."""
    sizes = [len(rows) * len(examples.hidden[rows[-1]]) for rows in plan]
    typical = int(np.abs(np.array(sizes) - np.mean(sizes)).argmin())
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        (value := loss(plan[typical])).backward()
        value.item()  # waits for a GPU
        seconds.append(time.perf_counter() - start)
    minutes = 1.5 * min(seconds) * len(plan) / 60  # the optimizer and new shapes cost the rest
    duration = f"about {minutes:.0f} minutes" if minutes >= 1.5 else "about a minute or less"
    note(f"Fine-tuning on {len(examples.hidden):,} rows for {epochs} epochs will take {duration}.")
