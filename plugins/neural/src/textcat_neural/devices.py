"""Which tensors the compiled kernels serve."""

import torch


def has_kernels(tensor: torch.Tensor) -> bool:
    """Plain torch serves all others."""
    return tensor.device.type == "cpu"
