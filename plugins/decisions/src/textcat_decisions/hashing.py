"""Texts as the confidence reads and keeps them: hashes of their byte runs and their words."""

import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

RUNS = 6, 8
_CHARACTERS_READ = 600
_MOST_TEXTS = 20_000
_SHORTEST_WORD, _LONGEST_WORD = 4, 20
_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_PLACES = np.cumprod(np.full(_LONGEST_WORD, _ODD))

Hashes = NDArray[np.uint32]
Rows = NDArray[np.intp]
Texts = Sequence[str | bytes]
"""Bytes are what `conceal` made of a text."""


class Sample(NamedTuple):
    """Some of the training texts, and then the titles."""

    texts: Texts
    sources: NDArray[np.uint64]
    """A number for each, which near copies share."""
    documents: int
    """How many are not titles."""

    @classmethod
    def of(cls, texts: Texts, groups: NDArray[Any] | None, titles: Iterable[str]) -> Self:
        groups = np.arange(len(texts)) if groups is None else groups
        step = 1 + len(texts) // _MOST_TEXTS
        own, group = list(texts[::step]), np.unique(groups[::step], return_inverse=True)[1]
        names = sorted(set(titles))
        sources = np.append(group, len(own) + np.arange(len(names))).astype(np.uint64)
        return cls([*own, *names], sources, len(own))

    def known(self, rows: Rows, hashes: Hashes) -> tuple[Hashes, Hashes]:
        """Sorted: those that any source has, and those that several have.

        A training text is judged by the second, and so without itself and its near copies.
        """
        pairs = np.sort(hashes.astype(np.uint64) << _HALF | self.sources[rows], axis=None)
        distinct = np.delete(pairs, np.flatnonzero(pairs[1:] == pairs[:-1]))
        found, counts = np.unique((distinct >> _HALF).astype(np.uint32), return_counts=True)
        return found, found[counts > 1]


def is_among(hashes: Hashes, known: Hashes) -> NDArray[np.bool_]:
    """`known` is sorted."""
    if not len(known):
        return np.zeros(hashes.shape, bool)
    return np.asarray(known.take(np.searchsorted(known, hashes), mode="clip") == hashes)


def runs_of(texts: Texts) -> tuple[Rows, Hashes]:
    """The row and the hash of every run."""
    plain = [
        " ".join(["^^", *_words(text), "$$"]).ljust(max(RUNS)).encode()
        if isinstance(text, str)
        else b""
        for text in texts
    ]
    found = [_revealed(texts, part=0)]
    data = np.frombuffer(b"".join(plain), np.uint8)
    rows = np.repeat(np.arange(len(texts)), list(map(len, plain)))
    packed = np.zeros(len(data), np.uint64)
    for size in range(1, max(RUNS) + 1):
        packed = packed[: len(data[size - 1 :])] << np.uint64(8) | data[size - 1 :]
        if size in RUNS:
            whole = np.flatnonzero(rows[: len(packed)] == rows[size - 1 :])
            found.append((rows[whole], (packed[whole] * _ODD >> _HALF).astype(np.uint32)))
    return np.concatenate([f[0] for f in found]), np.concatenate([f[1] for f in found])


def words_of(texts: Texts) -> tuple[Rows, Rows, Hashes]:
    """For every long word, its row and its line in a table of forms; and that table."""
    words = [_words(text) if isinstance(text, str) else [] for text in texts]
    numbers = defaultdict[str, int](itertools.count().__next__)
    lines = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(words)), np.intp)
    rows = np.repeat(np.arange(len(texts)), list(map(len, words)))
    is_long = [_SHORTEST_WORD <= len(word) <= _LONGEST_WORD and word.isalpha() for word in numbers]
    kept, forms = np.array(is_long, bool)[lines], _forms(list(numbers))
    owners, hidden = _revealed(texts, part=1)
    hidden = hidden.reshape(-1, _LONGEST_WORD)
    return (
        np.append(rows[kept], owners[::_LONGEST_WORD]),
        np.append(lines[kept], len(forms) + np.arange(len(hidden))),
        np.vstack([forms, hidden]),
    )


def conceal(text: str) -> bytes:
    """Its runs and its words' forms, out of their order, and two bytes that count the words."""
    _, lines, forms = words_of([text])
    forms = forms[lines[np.argsort(forms[lines, 0])]]
    forms[:, 1:].sort(axis=1)
    hashes = np.append(np.sort(runs_of([text])[1]), forms)
    return hashes.astype("<u4").tobytes() + len(lines).to_bytes(2, "little")


def _revealed(texts: Texts, part: int) -> tuple[Rows, Hashes]:
    """The rows and hashes of the concealed texts' runs (part 0) or forms (part 1)."""
    parts = [b"" if isinstance(text, str) else _parts(text)[part] for text in texts]
    rows = np.repeat(np.arange(len(texts)), [len(each) // 4 for each in parts])
    return rows, np.frombuffer(b"".join(parts), "<u4")


def _parts(concealed: bytes) -> tuple[bytes, bytes]:
    if len(concealed) % 4 == 0:  # state version 2 kept only the runs
        return concealed, b""
    start = -2 - 4 * _LONGEST_WORD * int.from_bytes(concealed[-2:], "little")
    return concealed[:start], concealed[start:-2]


def _words(text: str) -> list[str]:
    """Its first words, without case, accents or the digits' values."""
    # Not `unicode.folded`, which composes Hangul and kana again: saved models hold hashes of this.
    letters = unicodedata.normalize("NFKD", text.lstrip()[:_CHARACTERS_READ]).casefold()
    return re.findall(r"[^\W_]+", re.sub(r"\d", "0", re.sub("[\u0300-\u036f]", "", letters)))


def _forms(words: list[str]) -> Hashes:
    """A line for each word: its hash, and then its hashes without each inner letter in turn.

    The first and last letters stay, since words differ there by design more than by a slip.
    The word's own hash fills the rest of the line, and stands for a form that would be too short.
    """
    letters = np.array(words, f"U{_LONGEST_WORD}").view(np.uint32).reshape(-1, _LONGEST_WORD)
    before = np.cumsum(letters * _PLACES, axis=1)
    moved = np.cumsum(letters * np.roll(_PLACES, 1), axis=1)
    shorter = np.roll(before, 1, axis=1) + moved[:, -1:] - moved
    places, sizes = np.arange(_LONGEST_WORD), np.count_nonzero(letters, axis=1)[:, None]
    is_inner = (places > 0) & (places < sizes - 1) & (sizes > _SHORTEST_WORD)
    sums = np.where(is_inner, shorter, before[:, -1:])
    return np.asarray((sums ^ sums >> _HALF) * _ODD >> _HALF, np.uint32)
