"""One search for two members that differ only in what they make of the neighbours."""

import threading
from typing import Any

from textcat_mlknn.features import digest_of
from textcat_mlknn.memory import Memory
from textcat_mlknn.search import Neighbours

_MOST_NEIGHBOURS = 1 << 18
_MOST_WAITING = 4

_waiting: dict[tuple[bytes, int], tuple[str, Neighbours]] = {}
_lock = threading.Lock()


def shared_nearest(memory: Memory, X: Any, k: int, threads: int, asker: str) -> Neighbours:
    """The neighbours wait for one other `asker` with equal training rows and queries."""
    if X.shape[0] * k > _MOST_NEIGHBOURS:
        return memory.searcher.nearest(X, k, threads)
    key = memory.digest + digest_of(X), k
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
