"""One search for two members that differ only in what they make of the neighbours."""

import hashlib
import threading
from typing import Any

import numpy as np
from scipy import sparse

from textcat_mlknn.memory import Memory
from textcat_mlknn.search import Neighbours

_FEWEST_QUERIES = 64
"""Fewer are searched in less time than the training rows are hashed."""
_MOST_NEIGHBOURS = 1 << 18
_MOST_WAITING = 4

_waiting: dict[tuple[bytes, int], tuple[str, Neighbours]] = {}
_lock = threading.Lock()


def shared_nearest(memory: Memory, X: Any, k: int, threads: int, asker: str) -> Neighbours:
    """The neighbours wait for one other `asker` with equal training rows and queries."""
    if not (X.shape[0] >= _FEWEST_QUERIES and X.shape[0] * k <= _MOST_NEIGHBOURS):
        return memory.searcher.nearest(X, k, threads)
    key = _digest(memory.X, X), k
    with _lock:
        finder, found = _waiting.pop(key, (asker, None))
    if found is not None and finder != asker:
        return found
    found = memory.searcher.nearest(X, k, threads)
    with _lock:
        _waiting[key] = asker, found
        if len(_waiting) > _MOST_WAITING:
            del _waiting[next(iter(_waiting))]
    return found


def _digest(*matrices: Any) -> bytes:
    digest = hashlib.sha256()
    for X in matrices:
        for part in (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,):
            digest.update(repr((X.shape, part.shape, part.dtype.str)).encode())
            digest.update(np.ascontiguousarray(part).data)
    return digest.digest()
