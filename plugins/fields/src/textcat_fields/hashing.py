"""Words and categories as 64-bit keys, which are all that a model file holds of them."""

import base64
import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from textcat_core.unicode import cut_unspaced, folded, word_pattern

Keys = NDArray[np.uint64]
Indices = NDArray[np.intp]

_SEALED = re.compile(r"\0([A-Z])([A-P]*)")
_LETTERS = bytes.maketrans(b"0123456789ABCDEF", b"ABCDEFGHIJKLMNOP")
_DIGITS = str.maketrans("ABCDEFGHIJKLMNOP", "0123456789ABCDEF")


def keys_of(texts: Iterable[str]) -> Keys:
    digests = (hashlib.blake2b(t.encode("utf-8", "replace"), digest_size=8).digest() for t in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def joint(first: Keys, second: Keys) -> Keys:
    """A key for each pair of keys."""
    mixed = first * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) + second


def positions(known: Keys, keys: Keys) -> Indices:
    """Where each key stands among the sorted `known` ones, or -1."""
    if not len(known):
        return np.full(len(keys), -1)
    found = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[found] == keys, found, -1)


def sealed(tag: str, keys: Keys) -> str:
    """Keys as a string that stands for a text or a value in a model's memory, with a letter."""
    return f"\0{tag}{base64.b16encode(keys.astype('<u8').tobytes()).translate(_LETTERS).decode()}"


def unsealed(text: str) -> tuple[str, Keys] | None:
    if not (found := _SEALED.fullmatch(text)) or len(found[2]) % 16:
        return None
    return found[1], np.frombuffer(bytes.fromhex(found[2].translate(_DIGITS)), "<u8")


def word_keys(texts: Sequence[str]) -> list[Keys]:
    """Each text's distinct words, without case and accents."""
    words = [{*word_pattern().findall(cut_unspaced(folded(text)))} for text in texts]
    vocabulary = list(set[str]().union(*words))
    key_of = dict(zip(vocabulary, keys_of(vocabulary).tolist(), strict=True))
    return [
        kept[1]
        if (kept := unsealed(text))
        else np.array(sorted(map(key_of.__getitem__, own)), "u8")
        for text, own in zip(texts, words, strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Terms:
    """Pairs of a document and something that it has, such as a word."""

    documents: Indices
    keys: Keys

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> Self:
        words = word_keys(texts)
        documents = np.repeat(np.arange(len(words)), np.array(list(map(len, words)), np.intp))
        return cls(documents, np.concatenate([np.empty(0, np.uint64), *words]))

    @classmethod
    def of_all(cls, documents: int) -> Self:
        """One term that every document has."""
        return cls(np.arange(documents), np.zeros(documents, np.uint64))

    def plus(self, columns: Sequence[Keys]) -> Self:
        """With one more term for each document in each column."""
        documents = [self.documents, *(np.arange(len(keys)) for keys in columns)]
        return type(self)(np.concatenate(documents), np.concatenate([self.keys, *columns]))

    def within(self, documents: NDArray[np.bool_]) -> Self:
        kept = documents[self.documents]
        return type(self)(self.documents[kept], self.keys[kept])
