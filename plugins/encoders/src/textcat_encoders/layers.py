"""An encoder cut in two: frozen layers that run once, and top ones under a linear head."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from textcat_core import ConfigError
from textcat_encoders.network import Features, Network

SCALE = 12.0
"""From the head's products with unit vectors to log-odds."""


class _PassThrough(nn.Module):
    """Stands in for the embeddings, and passes on the lower layers' output."""

    def forward(self, *values: Any, **named: Any) -> Tensor:
        tensors = (v for v in (*values, *named.values()) if isinstance(v, Tensor))
        return next(tensor for tensor in tensors if tensor.is_floating_point())


class Tuned(nn.Module):
    """What it trains is in float32; the frozen layers are shared with the network."""

    def __init__(self, network: Network, layers: int, labels: int) -> None:
        super().__init__()
        whole = getattr(network.model[0], "auto_model", None)
        count = getattr(getattr(whole, "config", None), "num_hidden_layers", 0)
        if not (whole and count and hasattr(whole, "embeddings") and _layer_list(whole, count)):
            raise _cannot_split()
        frozen, self.dtype = max(0, count - layers), network.dtype
        shared = {id(tensor): tensor for tensor in whole.parameters()}
        lower, upper = (copy.deepcopy(whole, dict(shared)) for _ in range(2))
        del _layer_list(lower, count)[frozen:], _layer_list(upper, count)[:frozen]
        lower.pooler, upper.pooler, upper.embeddings = None, None, _PassThrough()
        self.upper = copy.deepcopy(upper).float().requires_grad_(True)
        self._lower = (network.quickened(lower),)  # in a tuple, it is no part of the state
        width = 2 * whole.config.hidden_size
        self.centre = nn.Buffer(torch.zeros(width))
        self.head = nn.Parameter(torch.zeros(labels, width))
        self.bias = nn.Parameter(torch.zeros(labels))
        self.to(network.device)
        self._check(whole, network.device)

    def lower(self, features: Features) -> Tensor:
        keys = "input_ids", "token_type_ids", "attention_mask"
        return self._lower[0](**{k: features[k] for k in keys if k in features}).last_hidden_state

    def pooled(self, hidden: Tensor, mask: Tensor | None = None) -> Tensor:
        """Each text's mean and maximum over its tokens. `mask` is for padded batches."""
        tokens = self._tokens(hidden, mask).float()
        if mask is None:
            return torch.cat([tokens.mean(1), tokens.amax(1)], 1)
        real = mask[:, :, None]
        mean = (tokens * real).sum(1) / real.sum(1)
        return torch.cat([mean, tokens.masked_fill(~real, -torch.inf).amax(1)], 1)

    def features(self, pooled: Tensor) -> Tensor:
        halves = (pooled - self.centre).unflatten(1, (2, -1))
        return nn.functional.normalize(halves, dim=2).flatten(1)

    def logits(self, features: Tensor) -> Tensor:
        return SCALE * features @ self.head.T + self.bias

    def _tokens(self, hidden: Tensor, mask: Tensor | None) -> Tensor:
        is_mixed = self.dtype != torch.float32
        with torch.autocast(hidden.device.type, self.dtype, enabled=is_mixed):
            hidden = hidden.to(self.dtype)
            return self.upper(inputs_embeds=hidden, attention_mask=mask).last_hidden_state

    @torch.no_grad()
    def _check(self, whole: Any, device: torch.device) -> None:
        """The two halves must compute what the whole does."""
        probe = {"input_ids": torch.arange(5, 13, device=device)[None]}
        try:
            parts, one = self._tokens(self.lower(probe), None), whole(**probe).last_hidden_state
        except (TypeError, ValueError, AttributeError, RuntimeError, StopIteration) as error:
            raise _cannot_split() from error
        if torch.cosine_similarity(parts.float().flatten(), one.float().flatten(), 0) < 0.99:
            raise _cannot_split()


def _layer_list(model: Any, count: int) -> Any:
    lists = (part for part in model.modules() if isinstance(part, nn.ModuleList))
    return next((part for part in lists if len(part) == count), None)


def _cannot_split() -> ConfigError:
    return ConfigError(
        "finetune cannot part this encoder's layers. Use one built like BERT, RoBERTa or MPNet, "
        "or keep it frozen with --clf semantic."
    )
