"""Stable 64-bit keys for texts and bytes."""

import hashlib
from collections.abc import Iterable
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]


def hash_texts(texts: Iterable[str]) -> Keys:
    return hash_bytes(map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass")))


def hash_bytes(items: Iterable[bytes]) -> Keys:
    digests, fresh = [], hashlib.blake2b(digest_size=8).copy  # quicker than the constructor
    for item in items:
        state = fresh()
        state.update(item)
        digests.append(state.digest())
    return np.frombuffer(b"".join(digests), dtype="<u8")
