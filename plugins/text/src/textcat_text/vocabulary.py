"""A hash table from terms to their numbers, read and filled without the GIL."""

import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError
from textcat_core.checks import saved_array
from textcat_core.compute import kernel, lean_kernel
from textcat_core.unicode import UNSPACED
from textcat_text.characters import code_points
from textcat_text.tokens import Positions, Terms

UNKNOWN = -1

_END = ord("\n")  # follows each term in the pool, and is in none
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Vocabulary:
    """Terms numbered in order of arrival. `find` is safe from several threads; `add` is not."""

    def __init__(self) -> None:
        self.cuts_unspaced = True
        self._size = 0
        self._pool = np.empty(0, np.int32)
        self._offsets = np.zeros(1, np.int64)
        self._reserve(1 << 10)

    def __len__(self) -> int:
        return self._size

    @classmethod
    def of(cls, names: Sequence[str]) -> Self:
        return cls._from_lines("\n".join([*names, ""]))

    @classmethod
    def from_state(cls, state: Any) -> Self:
        """From the `terms` of a state, which `to_state` made."""
        lines = saved_array(state, "terms", np.uint8).tobytes().decode()
        vocabulary = cls._from_lines(lines)
        if vocabulary._lines() != lines:
            raise DataError("Its vocabulary repeats a term or is cut short.")
        # Earlier models took a whole run of an unspaced script for a word, and go on doing so.
        runs = re.findall(f"[{UNSPACED}]{{3,}}", lines)
        vocabulary.cuts_unspaced = all(sum(map(str.isalpha, run)) < 3 for run in runs)
        return vocabulary

    def to_state(self) -> NDArray[np.uint8]:
        """UTF-8 lines, as an array so that they stay out of the model's manifest."""
        return np.frombuffer(self._lines().encode(), np.uint8)

    def names(self) -> list[str]:
        return self._lines().split("\n")[:-1]

    def terms(self) -> Terms:
        return _split_lines(self._pool[: self._offsets[self._size]])

    def find(self, terms: Terms) -> NDArray[np.int32]:
        """Each term's number, or `UNKNOWN`."""
        ids = np.empty(len(terms.starts), np.int32)
        self._look_up(terms, ids, 0, learn=False)
        return ids

    def add(self, terms: Terms) -> NDArray[np.int32]:
        """Each term's number, new terms getting the next free ones."""
        ids = np.empty(len(terms.starts), np.int32)
        done = 0
        while (done := self._look_up(terms, ids, done, learn=True)) < len(ids):
            if self._size == len(self._offsets) - 1:
                self._reserve(4 * self._size)
            needed = self._offsets[self._size] + terms.stops[done] - terms.starts[done] + 1
            if needed > len(self._pool):
                self._pool = _extended(self._pool, 2 * needed + 4096)
        return ids

    @classmethod
    def _from_lines(cls, lines: str) -> Self:
        stream = code_points(lines).astype(np.int32)
        vocabulary = cls()
        vocabulary._pool = np.empty_like(stream)
        vocabulary._reserve(lines.count("\n"))
        vocabulary.add(_split_lines(stream))
        return vocabulary

    def _lines(self) -> str:
        return self._pool[: self._offsets[self._size]].astype("<u4").tobytes().decode("utf-32-le")

    def _look_up(self, terms: Terms, ids: NDArray[np.int32], first: int, *, learn: bool) -> int:
        table = self._slots, self._pool, self._offsets, self._size
        done, self._size = _look_up(
            terms.stream, terms.starts, terms.stops, ids, first, *table, learn
        )
        return done

    def _reserve(self, capacity: int) -> None:
        """Make room for `capacity` terms in a table that is at most half full."""
        kept = self.terms()
        self._slots = np.full(2 << capacity.bit_length(), UNKNOWN, np.int32)
        self._offsets = np.zeros(len(self._slots) // 2, np.int64)
        self._size = 0
        self.add(kept)  # each term is written back to where it already is


def _extended(array: NDArray[np.int32], length: int) -> NDArray[np.int32]:
    return np.concatenate([array, np.empty(length - len(array), array.dtype)])


def _split_lines(stream: NDArray[np.int32]) -> Terms:
    stops = np.flatnonzero(stream == _END).astype(np.int64)
    starts = np.concatenate([[0], stops + 1])[:-1]
    return Terms(stream, starts, stops, np.array([0, len(stops)]))


@kernel(inline="always")
def _hash(stream: NDArray[np.int32], start: int, stop: int) -> int:
    value = _GOLDEN
    for position in range(start, stop):
        value = (value ^ np.uint64(stream[np.uint64(position)])) * _GOLDEN
    return np.int64(value >> np.uint64(32))  # type: ignore[return-value]


@lean_kernel()
def _look_up(
    stream: NDArray[np.int32],
    starts: Positions,
    stops: Positions,
    ids: NDArray[np.int32],
    first: int,
    slots: NDArray[np.int32],
    pool: NDArray[np.int32],
    offsets: Positions,
    size: int,
    learn: bool,
) -> tuple[int, int]:
    """Fill `ids[first:]` until the table is full; return the next term and the table's size.

    The unsigned indices spare numba's test for negative ones in the inner loops.
    """
    mask = len(slots) - 1
    for term in range(first, len(ids)):
        start, length = starts[term], stops[term] - starts[term]
        slot = _hash(stream, start, start + length) & mask
        while slots[slot] != UNKNOWN:
            offset = offsets[slots[slot]]
            if offsets[slots[slot] + 1] - offset == length + 1:
                i = 0
                while i < length and pool[np.uint64(offset + i)] == stream[np.uint64(start + i)]:
                    i += 1
                if i == length:
                    break
            slot = (slot + 1) & mask
        if learn and slots[slot] == UNKNOWN:
            offset = offsets[size]
            if size + 1 == len(offsets) or offset + length >= len(pool):
                return term, size
            for i in range(length):
                pool[offset + i] = stream[start + i]
            pool[offset + length] = _END
            slots[slot] = size
            size += 1
            offsets[size] = offset + length + 1
        ids[term] = slots[slot]
    return len(ids), size
