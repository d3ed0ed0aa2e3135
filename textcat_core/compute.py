"""Plumbing for fast kernels: compiling, threading, and the checks that must come first.

Kernels are serial and release the GIL; `run_chunks` spreads them over a thread pool. numba's own
`parallel=True` can abort the process under concurrent callers, fork or torch's OpenMP. Do not call
a kernel from a kernel in another file: numba's cache misses edits there.
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import proclimits
import scipy  # which loads scipy.sparse only when it is used
from numpy.typing import NDArray

from textcat_core.errors import ConfigError, DataError

__all__ = [
    "as_csr",
    "as_indicator",
    "check_indices",
    "check_memory",
    "checked_copy",
    "compiles_for",
    "kernel",
    "lean_kernel",
    "run_chunks",
]

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_SHORTCUTS = "_nrt", "no_cfunc_wrapper"
"""Options that numba does not document. They only save time, so a kernel can go without."""


def kernel(**options: Any) -> Callable[[F], F]:
    """`numba.njit` without the GIL, compiled on first call and cached where a disk allows."""
    import numba

    options = {k: v for k, v in options.items() if k not in _SHORTCUTS or _has_option(k)}

    def decorate(function: F) -> Any:
        compiled: Any = numba.njit(nogil=True, **options)(function)
        with contextlib.suppress(Exception):  # no writable folder, or numba's insides have changed
            from textcat_core.kernel_cache import Guarded, KernelCache

            compiled._cache = Guarded(KernelCache(function))
        return compiled

    return decorate


def _has_option(name: str) -> bool:
    with contextlib.suppress(Exception):
        from numba.core.registry import cpu_target

        return hasattr(cpu_target.options, name)
    return False


lean_kernel = functools.partial(kernel, _nrt=False, no_cfunc_wrapper=True)
"""`kernel` for a function that makes no array: it counts no references, and compiles sooner."""


def compiles_for(feature: str) -> bool:
    """Whether kernels may use this processor feature, by LLVM's name; caches depend on it.

    numba has no public way to ask. If this one fails, kernels take their portable form.
    """
    with contextlib.suppress(Exception):
        from numba.core.registry import cpu_target

        return f"+{feature}" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    return False


def available_threads() -> int:
    """The cores that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, _cpu_quota()))


@functools.cache
def _cpu_quota() -> float:
    return proclimits.get_cpu_limit() or math.inf


def run_chunks(work: Callable[[int, int], T], total: int, *, size: int, threads: int) -> list[T]:
    """`work(start, stop)` over `range(total)` in chunks of `size`; the results in order.

    The chunks do not depend on `threads`, so neither does a sum of their results.
    """
    starts = range(0, total, size)
    stops = [min(start + size, total) for start in starts]
    if threads == 1 or len(starts) <= 1:
        return list(map(work, starts, stops))
    with ThreadPoolExecutor(min(threads, len(starts))) as pool:
        return list(pool.map(work, starts, stops))


def check_indices(indices: NDArray[Any], bound: int, what: str) -> None:
    """Refuse indices outside `range(bound)`: a kernel would read past its arrays."""
    if indices.dtype.kind not in "iu":
        raise DataError(f"{what} must hold whole numbers, not {indices.dtype}.")
    if indices.size and (indices.min() < 0 or indices.max() >= bound):
        raise DataError(f"{what} has an index outside 0 to {bound - 1}.")


def check_memory(n_bytes: float, what: str, advice: str = "") -> None:
    """Refuse at once what cannot fit, before anything is allocated."""
    limit, whose = _memory_limit()
    if n_bytes > limit:
        need = f"{what} would need {n_bytes / 1e9:,.1f} GB of memory"
        raise ConfigError(f"{need}; {whose} {limit / 1e9:,.1f} GB. {advice}".rstrip())


@functools.cache
def _memory_limit() -> tuple[float, str]:
    if budget := proclimits.get_memory_budget():
        return budget.limit, "this process is limited to"
    return proclimits.get_machine_memory_bytes() or math.inf, "this machine has"


def checked_copy(matrix: scipy.sparse.csr_matrix, name: str) -> scipy.sparse.csr_matrix:
    """A copy of a CSR matrix from a saved state, refused if its arrays do not fit together."""
    try:
        copy = matrix.copy()
        copy.check_format()
    except ValueError as error:
        raise DataError(f"Its {name} are inconsistent: {error}.") from error
    return copy


def as_csr(
    X: Any, *, columns: int | None = None, dtype: Any = np.float32
) -> scipy.sparse.csr_matrix:
    """`X` as CSR that a kernel can trust: finite, indices in range, sorted and not repeated.

    It may share memory with `X`, which is never changed.
    """
    if not scipy.sparse.issparse(X):
        X = np.asarray(X, dtype=dtype)
    if X.ndim != 2:
        raise DataError(f"Features must be a matrix, documents × features; got shape {X.shape}.")
    if columns is not None and X.shape[1] != columns:
        raise DataError(f"The model was fitted on {columns} features; got {X.shape[1]}.")
    matrix = scipy.sparse.csr_matrix(X, dtype=dtype)
    check_indices(matrix.indices, matrix.shape[1], "The matrix")
    if (np.diff(matrix.indptr) < 0).any():
        raise DataError("The matrix has row pointers that run backwards.")
    if not np.isfinite(matrix.data).all():
        raise DataError("The matrix holds NaN or infinite values.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def as_indicator(Y: Any, *, rows: int | None = None) -> scipy.sparse.csr_matrix:
    """`Y` as a checked CSR matrix of float32 ones, with no stored zero."""
    if isinstance(Y, np.ndarray) and Y.dtype == bool and Y.ndim == 2:
        Y = scipy.sparse.csr_matrix(Y)  # spares a dense copy in floats
    matrix = (as_csr(Y) != 0).astype(np.float32)
    if rows is not None and matrix.shape[0] != rows:
        raise DataError(f"There are {rows} documents but {matrix.shape[0]} rows of labels.")
    return matrix
