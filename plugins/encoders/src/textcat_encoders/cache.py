"""Vectors kept on disk for the next command. A cache that fails costs only the encoding.

A vector's key is a hash of its passage and the encoder's settings.
"""

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any

import diskcache
import numpy as np
from numpy.typing import NDArray

from textcat_core import ConfigError
from textcat_core.cache import cache_folder

Vectors = NDArray[np.float32]

DEFAULT_MEGABYTES = 500
_FAULTS = OSError, sqlite3.Error, diskcache.Timeout


def encode_cached(
    encode: Callable[[Sequence[str]], Vectors], texts: Sequence[str], settings: str
) -> Vectors:
    """`encode(texts)`, asked only for those that were not encoded with these `settings` before."""
    if not _limit():
        return encode(texts)
    keys = [_key(settings, text) for text in texts]
    found: list[Any] = [None] * len(texts)
    with contextlib.suppress(*_FAULTS), _opened() as cache:
        found = [None if (v := cache.get(k)) is None else np.frombuffer(v, "f4") for k in keys]
    if missing := [row for row, vector in enumerate(found) if vector is None]:
        for row, vector in zip(missing, encode([texts[row] for row in missing]), strict=True):
            found[row] = vector
        with contextlib.suppress(*_FAULTS), _opened() as cache, cache.transact():
            for row in missing:
                cache.set(keys[row], found[row].tobytes())
    return np.stack(found)


def _key(settings: str, text: str) -> str:
    return hashlib.sha256(f"{settings}\0{text}".encode(errors="surrogatepass")).hexdigest()[:32]


def _limit() -> int:
    given = os.environ.get("TEXTCAT_VECTOR_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not given.isdecimal():
        raise ConfigError(f"TEXTCAT_VECTOR_CACHE_MB must be a whole number; got {given!r}.")
    return int(given) << 20


def _opened() -> Any:
    return diskcache.Cache(str(cache_folder("vectors")), timeout=5, size_limit=_limit())
