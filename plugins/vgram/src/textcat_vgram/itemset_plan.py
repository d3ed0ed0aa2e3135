"""Which rows of the table a query has to read. The answer is the same for every neuron.

Entries fall into groups by the features that they share with the query. A group whose features are
a frequent itemset is left to the itemsets' rows. The entries of other groups are read one by one.

A group has one feature more than its parent, so its *recipe* is the parent's place among the
query's parents, followed by `NTH_BITS` bits that say which of the query's features it adds.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textcat_core.compute import lean_kernel
from textcat_vgram.itemset_index import ItemsetIndex
from textcat_vgram.itemset_patterns import Patterns
from textcat_vgram.lanes import lowest_set_bit

Array = NDArray[Any]

NTH_BITS = 8
AHEAD = 16
"""The search may look this many steps past a query's last."""
_STEPS = 1 << 20
"""About how many are planned before they are taken, which bounds the plans' memory."""
_NOT_FREQUENT = 0xFFFF

_step = lean_kernel(no_cpython_wrapper=True)


class Plans(NamedTuple):
    bounds: Array
    """For each query, and one more: where its `parents` start, and where its `steps` do."""
    parents: Array
    """Their recipes. A query's first parent shares nothing with it, and has none."""
    steps: Array
    """(a row of the table, its group's recipe), with the itemsets' rows first."""
    is_read: Array
    """Queries × words: a bit for each entry that has a step."""


class _Groups(NamedTuple):
    """Working space for one query."""

    of_entry: Array
    itemset: Array
    recipe: Array
    place: Array
    """Among the parents; 0 until the group has a child."""
    child: Array
    """The one that adds the feature at hand, or 0."""


def can_plan(index: ItemsetIndex, queries: Patterns) -> Array:
    """For each query, whether its recipes fit in 32 bits."""
    fits: Array = _most_groups(index, queries) < 1 << (32 - NTH_BITS)
    return fits & (np.diff(queries.starts) <= 1 << NTH_BITS)


def _most_groups(index: ItemsetIndex, queries: Patterns) -> Array:
    first, columns = index.finder.first_posting, queries.columns
    postings = np.append(0, (first[columns + 1] - first[columns]).cumsum(dtype=np.int64))
    return np.diff(postings[queries.starts]) + len(index.finder.children)


def make_plans(index: ItemsetIndex, queries: Patterns) -> Iterator[tuple[int, Plans]]:
    """The first query's number and the plans, for as many queries at a time as fit."""
    count, most = len(queries.starts) - 1, int(_most_groups(index, queries).max())
    plans = Plans(
        bounds=np.zeros((count + 1, 2), np.uint32),
        parents=np.empty(_STEPS + most + 1, np.uint32),
        steps=np.empty((_STEPS + most + AHEAD, 2), np.uint32),
        is_read=np.empty((count, -(-index.entries // 64)), np.uint64),
    )
    groups = _Groups(np.zeros(index.entries, np.uint32), *np.zeros((4, most), np.uint32))
    first = 0
    while first < count:
        done = _plan(queries.starts[first:], queries.columns, index.finder, groups, plans)
        yield first, plans._replace(bounds=plans.bounds[: done + 1])
        first += done


@lean_kernel()
def _plan(starts: Array, columns: Array, finder: Any, groups: Any, plans: Any) -> int:
    """Each feature of a query splits the groups so far. Returns how many queries were planned."""
    first_posting, postings, numbers, children = finder
    of_entry, itemset, recipe, _, child = groups
    bounds, steps, one = plans.bounds, plans.steps, np.uint64(1)
    query = step = 0
    while query < len(starts) - 1 and step < _STEPS and bounds[query, 0] < _STEPS:
        parents, placed, count = plans.parents[bounds[query, 0] :], one, one
        for nth in range(np.uint64(starts[query + 1] - starts[query])):
            column = columns[starts[query] + nth]
            for old in range(count):
                child[old] = 0
                if itemset[old] != _NOT_FREQUENT and children[itemset[old], numbers[column]]:
                    placed = _branch(groups, old, count, nth, parents, placed)
                    itemset[count] = children[itemset[old], numbers[column]]
                    steps[step, 0], steps[step, 1] = len(of_entry) + itemset[count], recipe[count]
                    count, step = count + one, step + 1
            for at in range(first_posting[column], first_posting[column + one]):
                entry = postings[at]
                new = child[of_entry[entry]]
                if not new:
                    placed = _branch(
                        groups, np.uint64(of_entry[entry]), count, nth, parents, placed
                    )
                    itemset[count], new, count = _NOT_FREQUENT, np.uint32(count), count + one
                of_entry[entry] = new
        step += _list_entries(groups, steps[step:], plans.is_read[query])
        bounds[query + 1, 0], bounds[query + 1, 1] = bounds[query, 0] + placed, step
        query += 1
    return query


@_step
def _branch(groups: Any, old: Any, new: Any, nth: Any, parents: Array, placed: Any) -> Any:
    """Make group `new` a child of `old`. Returns the number of parents."""
    is_first = np.uint64((old > 0) & (groups.place[old] == 0))
    place = placed if is_first else np.uint64(groups.place[old])
    parents[placed], groups.place[old], groups.place[new] = groups.recipe[old], place, 0
    groups.child[old], groups.recipe[new] = new, place << np.uint64(NTH_BITS) | nth
    return placed + is_first


@_step
def _list_entries(groups: Any, steps: Array, is_read: Array) -> int:
    """Give a step to each entry that no itemset stands for, and empty the groups."""
    count = 0
    for word in range(len(is_read)):
        read, own = np.uint64(0), groups.of_entry[64 * word : 64 * word + 64]
        for at in range(len(own) - 1, -1, -1):
            read += read + np.uint64(groups.itemset[own[np.uint64(at)]] == _NOT_FREQUENT)
        is_read[word] = read
        while read:
            bit, step = np.uint64(lowest_set_bit(read)), steps[np.uint64(count)]
            step[0], step[1] = 64 * word + bit, groups.recipe[own[bit]]
            count, read = count + 1, read & (read - np.uint64(1))
    for entry in range(len(groups.of_entry)):
        groups.of_entry[entry] = 0
    return count
