"""Stable 64-bit keys for texts and bytes."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]


def hash_texts(texts: Iterable[str]) -> Keys:
    return hash_bytes(text.encode("utf-8", "surrogatepass") for text in texts)


def hash_bytes(items: Iterable[bytes]) -> Keys:
    digests = b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, dtype="<u8")
