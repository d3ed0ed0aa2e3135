"""The sets of features that many entries have in common (Apriori's frequent itemsets)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_MOST_FEATURES = 255
_MOST_OF_A_SIZE = 4096
_MOST_CANDIDATES = 8_000_000
_LARGEST = 4


class Itemsets(NamedTuple):
    """Itemset 0 is the empty one. Every subset of an itemset is an itemset, and comes before it."""

    numbers: Array
    """Of each column among the frequent ones, from 1, or 0."""
    children: Array
    """Itemsets × numbers: the itemset with that later feature added, or 0."""
    sizes: Array
    starts: Array
    """Itemset s has the members (entries with all its features) from `starts[s]` on."""
    entries: Array
    cells: Array
    """Where each member stores the itemset's last feature."""
    parents: Array
    """The same entry's place among the members of the itemset without that feature."""


class _Level(NamedTuple):
    """The members of all itemsets of one size, itemset after itemset."""

    itemsets: Array
    """Counted within the level."""
    entries: Array
    following: Array
    """The entry's next frequent cell, after the itemset's features."""
    parents: Array


def find_itemsets(starts: Array, columns: Array, width: int, support: int) -> Itemsets:
    """Those that at least `support` rows of a CSR matrix have; more, where too many sets would."""
    is_frequent, support = _frequent(columns, width, support, _MOST_FEATURES)
    numbers, radix = (np.cumsum(is_frequent) * is_frequent).astype(np.uint8), is_frequent.sum() + 1
    cells = np.flatnonzero(is_frequent[columns])
    features, bounds = numbers[columns[cells]], np.searchsorted(cells, starts).astype(np.int32)
    everyone = np.arange(len(starts) - 1, dtype=np.int32)
    level = _Level(np.zeros_like(everyone), everyone, bounds[:-1], everyone)
    members, supports = [(everyone, everyone, everyone)], [np.array([0, len(everyone)])]
    edges, sizes, first_itemset, first_member = [np.array([0])], [0], 0, 0
    for size in range(1, _LARGEST + 1):
        later = bounds[level.entries + 1] - level.following
        if not 0 < later.sum() <= _MOST_CANDIDATES:
            break
        count = len(level.entries)
        level, keys, support = _extend(level, later, features, int(radix), support)
        members.append((level.entries, cells[level.following - 1], first_member + level.parents))
        supports.append(np.bincount(level.itemsets))
        edges.append(first_itemset * radix + keys)
        first_itemset, first_member = len(sizes), first_member + count
        sizes += [size] * len(keys)
    children = np.zeros((len(sizes), radix), np.uint16)
    children.flat[np.concatenate(edges)] = np.arange(len(sizes))
    lists = np.concatenate(supports).cumsum(), *map(np.concatenate, zip(*members, strict=True))
    return Itemsets(
        numbers, children, np.array(sizes, np.uint8), *(own.astype(np.uint32) for own in lists)
    )


def _extend(
    level: _Level, later: Array, features: Array, radix: int, support: int
) -> tuple[_Level, Array, int]:
    """Try each member with each of its `later` features, and keep the sets that are frequent.

    Returns the next level, its itemsets as parent × `radix` + feature, and the support used.
    """
    parents = np.repeat(np.arange(len(later), dtype=np.int32), later)
    offsets = level.following - later.cumsum(dtype=np.int32) + later
    added = np.arange(len(parents), dtype=np.int32) + offsets[parents]
    keys = level.itemsets[parents] * radix + features[added]
    is_frequent, support = _frequent(keys, 0, support, _MOST_OF_A_SIZE)
    kept = np.flatnonzero(is_frequent[keys])
    itemsets = (np.cumsum(is_frequent) - 1).astype(np.uint16)[keys[kept]]
    order = np.argsort(itemsets, kind="stable")
    parents, added = parents[kept[order]], added[kept[order]]
    level = _Level(itemsets[order].astype(np.int32), level.entries[parents], added + 1, parents)
    return level, np.flatnonzero(is_frequent), support


def _frequent(keys: Array, width: int, support: int, most: int) -> tuple[Array, int]:
    """Whether each key occurs `support` times, and that support, raised to leave at most `most`."""
    counts = np.bincount(keys, minlength=width)
    if np.count_nonzero(counts >= support) > most:
        support = int(np.partition(counts, -most - 1)[-most - 1]) + 1
    return counts >= support, support
