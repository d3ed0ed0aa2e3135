"""When two texts are the same."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from textcat_core.unicode import normalized

Keys = NDArray[np.uint64]


def plain_form(text: str) -> str:
    """Texts count as equal when they differ only in case and spacing."""
    return " ".join(normalized(text).casefold().split())


def hash_texts(texts: Iterable[str]) -> Keys:
    return hash_bytes(text.encode("utf-8", "surrogatepass") for text in texts)


def hash_bytes(items: Iterable[bytes]) -> Keys:
    digests = b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, dtype="<u8")
