"""What checks assert with: comparing outputs, and watching inputs."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

TOLERANCE = 1e-4
"""BLAS and torch round differently from one batch size or thread count to the next."""


class Fault(Exception):
    """What a check saw. The check's advice follows it."""


def require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Fault(otherwise)


def as_array(output: Any) -> NDArray[Any]:
    return output.toarray() if sparse.issparse(output) else np.asarray(output)


def require_same(got: Any, expected: Any, when: str) -> None:
    a, b = as_array(got), as_array(expected)
    require(a.shape == b.shape, f"the output has shape {a.shape}, not {b.shape}, {when}")
    if a.dtype.kind == "U":
        for new, old in zip(a.tolist(), b.tolist(), strict=True):
            require(new == old, f"{old!r} becomes {new!r} {when}")
        return
    a, b = a.astype(np.float64), b.astype(np.float64)
    close = np.allclose(a, b, rtol=TOLERANCE, atol=TOLERANCE)
    require(close, f"the output differs by up to {np.abs(a - b).max(initial=0):.2g} {when}")


def parts(value: Any) -> Iterator[Any]:
    """Every array and plain value inside an input."""
    if sparse.issparse(value):
        yield from (value.data, value.indices, value.indptr, value.shape)
    elif dataclasses.is_dataclass(value):
        yield from parts([getattr(value, field.name) for field in dataclasses.fields(value)])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from parts(item)
    else:
        yield value


def snapshot(inputs: Any) -> list[Any]:
    return [
        (part.shape, part.tobytes()) if isinstance(part, np.ndarray) else part
        for part in parts(inputs)
    ]


def read_only(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    for part in parts(inputs):
        if isinstance(part, np.ndarray):
            part.flags.writeable = False
    return inputs
