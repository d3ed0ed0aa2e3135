"""When two texts are the same, or versions of each other."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from textcat_core.unicode import normalized

Keys = NDArray[np.uint64]

_PAIRS_COMPARED = 200
_CHARACTERS_COMPARED = 2000
_DECOYS = 8


def plain_form(text: str) -> str:
    """Texts count as equal when they differ only in case and spacing."""
    return " ".join(normalized(text).casefold().split())


def hash_texts(texts: Iterable[str]) -> Keys:
    return hash_bytes(text.encode("utf-8", "surrogatepass") for text in texts)


def hash_bytes(items: Iterable[bytes]) -> Keys:
    digests = b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, dtype="<u8")


def mostly_unrelated(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether, in most pairs of texts that share an id, neither is a version of the other.

    A version has two thirds of the shorter text's character trigrams. Texts of one trade share
    stock phrases, so it must also be nearer than the texts of the next few pairs.
    """
    sample = pairs[:: max(1, len(pairs) // _PAIRS_COMPARED)]
    earlier, later = ([_trigrams(pair[side]) for pair in sample] for side in (0, 1))
    unrelated = 0
    for at, (old, new) in enumerate(zip(earlier, later, strict=True)):
        decoys = (earlier[at + 1 :] + earlier[:at])[:_DECOYS]
        nearest = all(_jaccard(old, new) > _jaccard(decoy, new) for decoy in decoys if decoy != old)
        overlaps = len(old & new) >= 2 / 3 * min(len(old), len(new))
        unrelated += old != new and not (overlaps and nearest)
    return unrelated > len(sample) / 2


def _trigrams(text: str) -> set[str]:
    letters = normalized(plain_form(text[:_CHARACTERS_COMPARED]), "NFKD")
    padded = f" {''.join(c for c in letters if not unicodedata.combining(c))}"
    return {padded[at : at + 3] for at in range(len(padded) - 2)}


def _jaccard(a: set[str], b: set[str]) -> float:
    return len(a & b) / max(1, len(a | b))
