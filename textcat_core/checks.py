"""What a component checks for itself, since it may be built and called with no core in between."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from textcat_core.compute import as_csr, check_indices, checked_copy
from textcat_core.errors import ConfigError, DataError, ModelError
from textcat_core.plugin.parameters import check_parameters

__all__ = ["as_pairs", "check_fitted", "reading_state", "saved_array", "saved_matrix"]

Shape = tuple[int | None, ...]
"""`None` stands for any length."""


def check_fitted(component: object, attribute: str) -> None:
    """Refuse a component that lacks the attribute which `fit` and `set_state` give it."""
    if not hasattr(component, attribute):
        raise ModelError(f"{type(component).__name__} is not fitted: call fit first.")


def as_pairs(pairs: ArrayLike, documents: int, labels: int) -> NDArray[np.intp]:
    """The argument of `explain` as an array of (document, label) rows, each within range."""
    pairs = np.asarray(pairs)
    if pairs.shape[:1] == (0,):
        return np.empty((0, 2), np.intp)
    if pairs.shape[1:] != (2,):
        raise DataError(f"Pairs must be rows of (document, label); got shape {pairs.shape}.")
    check_indices(pairs[:, 0], documents, "The pairs' first column")
    check_indices(pairs[:, 1], labels, "The pairs' second column")
    return pairs.astype(np.intp)


@contextlib.contextmanager
def reading_state(component: Any, version: int) -> Iterator[None]:
    """The body of `set_state`, unless the parameters are bad or the state is of a newer version.

    A missing key or a wrong type or value inside the block is reported as a damaged state.
    """
    name = type(component).__name__
    check_parameters(component)
    if version > component.state_version:
        raise ModelError(
            f"{name} reads state version {component.state_version}, not {version}: "
            "upgrade its plugin."
        )
    try:
        yield
    except ConfigError:
        raise
    except (LookupError, TypeError, ValueError) as error:
        cause = error if isinstance(error, DataError) else f"{type(error).__name__}: {error}"
        raise ModelError(f"The state of {name} is damaged. {cause}") from error


def saved_array(
    state: Any, key: str, dtype: Any, shape: Shape = (None,), *, below: float = math.inf
) -> NDArray[Any]:
    """`state[key]`, an array of this type and shape with magnitudes `below`, fit for a kernel.

    None in `shape` is any length. Anything else in the state raises `DataError`.
    """
    array = _saved(state, key, np.ndarray, dtype, shape)
    if not -below < float(array.min(initial=0)) <= float(array.max(initial=0)) < below:
        raise DataError(f"Its '{key}' holds values that are NaN or too large.")
    return np.require(array, requirements=["C", "A", "W"])


def saved_matrix(
    state: Any, key: str, dtype: Any, shape: Shape = (None, None)
) -> sparse.csr_matrix:
    """A copy of `state[key]`, a finite CSR matrix of this type and shape, fit for a kernel."""
    matrix = _saved(state, key, sparse.csr_matrix, dtype, shape)
    return as_csr(checked_copy(matrix, key), dtype=matrix.dtype)


def _saved(state: Any, key: str, kind: Any, dtype: Any, shape: Shape) -> Any:
    """`state[key]`, checked and never converted: an empty array may claim a huge shape."""
    value: Any = state.get(key) if isinstance(state, Mapping) else None
    if not (
        isinstance(value, kind)
        and np.issubdtype(value.dtype, dtype)
        and value.dtype.isnative
        and value.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, value.shape, strict=True))
    ):
        what = "an array" if kind is np.ndarray else "a CSR matrix"
        lengths = " × ".join("any" if length is None else str(length) for length in shape)
        numbers = getattr(dtype, "__name__", dtype)
        raise DataError(f"Its '{key}' is not {what} of {numbers} with shape {lengths}.")
    return value
