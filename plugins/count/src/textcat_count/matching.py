"""Finding a sample's rows in the data as that streams by."""

import heapq
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from textcat_core import DataError, note, some
from textcat_count.rows import Place
from textcat_count.samples import Coded

T = TypeVar("T")


class Matcher(Generic[T]):
    """Pairs each coded row with a row of the same text, and keeps only candidates for that.

    Among rows of one text, an equal id decides, then equal groups and weights, and then a lot:
    each was as likely to be drawn.
    """

    def __init__(self, sample: Sequence[Coded]) -> None:
        self.sample = sample
        self._wanted = Counter(row.key for row in sample)
        self._columns = list(dict.fromkeys(tuple(row.cells) for row in sample))
        self._pools: dict[Hashable, list[tuple[float, int, Place, T]]] = {
            key: [] for row in sample for key in self._keys(row)
        }
        self._lots = random.Random("duplicates")

    @staticmethod
    def _keys(row: Coded) -> tuple[Hashable, ...]:
        return (row.key, row.id), (row.key, *row.cells.items()), (row.key,)

    def offer(self, place: Place, value: T) -> None:
        """Look at a row of the data, which comes with a `value` to give back."""
        if not (wanted := self._wanted.get(place.key)):
            return
        by_cells = ((place.key, *((k, place.cells[k]) for k in own)) for own in self._columns)
        candidate = self._lots.random(), place.position, place, value
        for key in {(place.key, place.id), *by_cells, (place.key,)} & self._pools.keys():
            pool = self._pools[key]
            (heapq.heappush if len(pool) < wanted else heapq.heappushpop)(pool, candidate)

    def pairs(self, name: str) -> list[tuple[Coded, Place, T]]:
        """In the order of the data, which `name` names. A row that is given twice counts once."""
        if absent := [row for row in self.sample if not self._pools[row.key,]]:
            raise DataError(
                f"{absent[0].file}: {len(absent):,} of the sample's {len(self.sample):,} rows are "
                f"not in {name} ({some(map(str, absent), 2)}). "
                + (
                    "A sample corrects only the data that it was drawn from: draw one with --draw."
                    if 4 * len(absent) > len(self.sample)
                    else "If their texts were edited, restore them; if they are no longer in the "
                    "data, delete them."
                )
            )
        found: dict[int, tuple[Coded, Place, T]] = {}
        repeats: list[tuple[Coded, list[Coded]]] = []
        left = sorted(self.sample, key=_canonical)
        for level in range(3):
            waiting: dict[Hashable, list[Coded]] = defaultdict(list)
            for row in left:
                waiting[self._keys(row)[level]].append(row)
            left = []
            for key, rows in waiting.items():
                pool = sorted(self._pools[key], reverse=True)
                free = [(place, value) for _, at, place, value in pool if at not in found]
                for row, (place, value) in zip(rows, free, strict=False):
                    found[place.position] = row, place, value
                if pool and level != 1:
                    twins = [found[at][0] for _, at, _, _ in pool if at in found]
                    repeats += [(row, twins) for row in rows[len(free) :]]
                else:
                    left += rows[len(free) :]
        _check_repeats(repeats, name)
        return [found[position] for position in sorted(found)]


def _canonical(row: Coded) -> tuple[object, ...]:
    """An order that does not depend on how the sample's file was sorted."""
    return row.key, row.id or "", sorted(row.cells.items()), sorted(row.labels or ())


def _check_repeats(repeats: Sequence[tuple[Coded, Sequence[Coded]]], name: str) -> None:
    for row, twins in repeats:
        if all(twin.labels != row.labels for twin in twins):
            raise DataError(
                f"{row.file}: {row} is in the sample more often than in {name}, with other labels "
                f"in {twins[0].file}. Keep the right one."
            )
    if repeats:
        note(f"{len(repeats):,} row(s) are in the sample twice, and count once.")
