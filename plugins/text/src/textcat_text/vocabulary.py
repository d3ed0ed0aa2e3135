"""A table from terms' hashes to their numbers, read and filled without the GIL.

It holds no term in clear, so neither does a model file.
"""

import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from textcat_core import DataError
from textcat_core.checks import saved_array
from textcat_core.compute import lean_kernel
from textcat_core.unicode import UNSPACED
from textcat_text.terms import Hashes, hash_lines

UNKNOWN = -1


class Vocabulary:
    """Terms numbered in order of arrival. `find` is safe from several threads; `add` is not."""

    def __init__(self, hashes: Hashes | None = None) -> None:
        self.cuts_unspaced = True
        self._size = 0
        self._refill(np.empty(0, np.uint64) if hashes is None else hashes, 1 << 10)

    def __len__(self) -> int:
        return self._size

    @property
    def hashes(self) -> Hashes:
        return self._hashes[: self._size]

    @classmethod
    def from_state(cls, state: Mapping[str, Any], version: int, block: int = 0) -> Self:
        """Version 1 has the terms in clear, a line each."""
        if version > 1:
            hashes, cuts = saved_array(state, "hashes", np.uint64), bool(state["cuts_unspaced"])
        else:
            lines = saved_array(state, "terms", np.uint8).tobytes().decode()
            # A model that took a whole run of an unspaced script for a word goes on doing so.
            runs = re.findall(f"[{UNSPACED}]{{3,}}", lines)
            hashes = hash_lines(lines, block)
            cuts = all(sum(map(str.isalpha, run)) < 3 for run in runs)
        vocabulary = cls(hashes)
        vocabulary.cuts_unspaced = cuts
        if len(vocabulary) != len(hashes):
            raise DataError("Its vocabulary repeats a term.")
        return vocabulary

    def to_state(self) -> dict[str, Any]:
        return {"hashes": self.hashes, "cuts_unspaced": self.cuts_unspaced}

    def find(self, hashes: Hashes) -> NDArray[np.int32]:
        """Each term's number, or `UNKNOWN`."""
        ids = np.empty(len(hashes), np.int32)
        _look_up(hashes, ids, 0, self._slots, self._hashes, self._size, False)
        return ids

    def add(self, hashes: Hashes) -> NDArray[np.int32]:
        """Each term's number, new terms getting the next free ones."""
        ids, done = np.empty(len(hashes), np.int32), 0
        while True:
            done, self._size = _look_up(
                hashes, ids, done, self._slots, self._hashes, self._size, True
            )
            if done == len(ids):
                return ids
            self._refill(self.hashes, 4 * self._size)

    def _refill(self, hashes: Hashes, capacity: int) -> None:
        """Start again with those terms, and room for `capacity` in a table at most half full."""
        self._slots = np.full(2 << max(capacity - 1, len(hashes)).bit_length(), UNKNOWN, np.int32)
        self._hashes, self._size = np.empty(len(self._slots) // 2, np.uint64), 0
        self.add(hashes)


@lean_kernel()
def _look_up(
    hashes: Hashes,
    ids: NDArray[np.int32],
    first: int,
    slots: NDArray[np.int32],
    known: Hashes,
    size: int,
    learn: bool,
) -> tuple[int, int]:
    """Fill `ids[first:]` until the table is full; return the next term and the table's size."""
    mask = len(slots) - 1
    for term in range(first, len(ids)):
        slot = np.int64(hashes[term] >> np.uint64(32)) & mask
        while slots[slot] != UNKNOWN and known[slots[slot]] != hashes[term]:
            slot = (slot + 1) & mask
        if learn and slots[slot] == UNKNOWN:
            if size == len(known):
                return term, size
            known[size], slots[slot] = hashes[term], size
            size += 1
        ids[term] = slots[slot]
    return len(ids), size
