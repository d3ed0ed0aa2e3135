"""Exact nearest entries for short documents, for 64 neurons at a time: a byte for each of them.

A row's *cost* is its weight plus twice the query's bits that it lacks, which comes to the distance
plus the query's weight. What a row lacks depends only on its group (see `itemset_plan`). Where an
entry has a bit `CLEARED` this gives a lower bound, which is put right when it could matter.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import lean_kernel, run_chunks
from textcat_vgram.itemset_index import Block, ItemsetIndex
from textcat_vgram.itemset_patterns import CLEARED, FAR, NEURONS, Patterns
from textcat_vgram.itemset_plan import AHEAD, NTH_BITS, Plans, can_plan, make_plans
from textcat_vgram.itemset_ties import Hits, draw_ties
from textcat_vgram.lane_bytes import (
    add_capped,
    byte_rows,
    bytes_equal,
    bytes_within,
    lesser_unsigned,
    load_row,
    repeat_byte,
    spread,
    store_row,
    subtract_capped,
)
from textcat_vgram.lanes import lowest_set_bit, popcount, prefetch
from textcat_vgram.randomness import draw_keys

Array = NDArray[Any]

_QUERIES = 64, 1024
"""The fewest and the most that a thread takes at a time."""
_HITS = 1 << 16
"""About how many are listed before their ties are drawn."""
_PADDING = 16
"""Keeps the answers to successive queries out of each other's way in the CPU's cache."""

_step = lean_kernel(no_cpython_wrapper=True)


class _Space(NamedTuple):
    """Working space for one query and one block."""

    twice: Array
    """A row for each of the query's features: 2 where it sets a bit."""
    asked: Array
    """The same as a word, by column."""
    lacking: Array
    """A row for each parent."""
    marks: Array
    near: Array
    """The rows that may be nearest for some neuron; `costs` and `tying` are theirs."""
    costs: Array
    tying: Array
    doubtful: Array


def search_itemsets(
    index: ItemsetIndex, X: sparse.csr_matrix, seed: Any, threads: int
) -> tuple[Array, Array]:
    """The three `Answers`, for whole blocks of neurons, and the rows of `X` left unanswered."""
    count, neurons = X.shape[0], NEURONS * len(index.blocks)
    answers, keys = np.empty((3, count, neurons + _PADDING), np.uint32), draw_keys(seed, neurons)

    def search(start: int, stop: int) -> Array:
        part = X[start:stop] if stop - start < count else X
        queries = index.links.encode(part, hashed=True)
        fits = _fit_in_bytes(index, queries) & can_plan(index, queries)
        fits[np.searchsorted(part.indptr, np.flatnonzero(part.data < 0), "right") - 1] = False
        if not fits.all():
            queries = index.links.encode(part[fits], hashed=True)
        if fits.any():
            _search(index, queries, keys, answers, start + np.flatnonzero(fits))
        return start + np.flatnonzero(~fits)

    size = int(np.clip(-(-count // threads), *_QUERIES))
    left = np.concatenate(run_chunks(search, count, size=size, threads=threads))
    return answers.transpose(0, 2, 1), left


def _fit_in_bytes(index: ItemsetIndex, queries: Patterns) -> Array:
    """For each query, whether the lightest entries cost less than `FAR` with no bit shared."""
    lightest = max(int(block.rows[index.entries].max()) for block in index.blocks)
    fits: Array = (queries.weights & FAR).max(axis=0).max(axis=1) < (FAR - lightest) // 2
    return fits


def _search(index: ItemsetIndex, queries: Patterns, keys: Array, answers: Array, at: Array) -> None:
    """Write the answers to the queries in the rows `at` of `answers`."""
    rows = len(index.blocks[0].rows)
    hits = Hits.room_for(len(at), _HITS + rows * NEURONS)
    for first, plans in make_plans(index, queries):
        count, (parents, steps) = len(plans.bounds) - 1, np.diff(plans.bounds, axis=0).max(axis=0)
        space = _Space(
            twice=byte_rows(1 << NTH_BITS),
            asked=np.zeros(index.links.columns, np.uint64),
            lacking=byte_rows(int(parents)),
            marks=byte_rows(int(steps) // 64 + 1),
            near=np.empty(steps, np.uint32),
            costs=byte_rows(int(steps)),
            tying=np.empty(steps, np.uint64),
            doubtful=np.empty(steps, np.uint32),
        )
        for number, block in enumerate(index.blocks):
            own = queries.starts[first:], queries.columns, queries.bits[number]
            weights, start = queries.weights[number, first:], 0
            while start < count:
                stop = _find_hits(block, plans, *own, weights, start, space, hits)
                done = slice(first + start, first + stop)
                draws = keys[number * NEURONS :], queries.hashes[number, done]
                draw_ties(block, hits, plans.is_read[start:], *draws, answers, at[done], number)
                start = stop


@lean_kernel()
def _find_hits(
    block: Block,
    plans: Plans,
    starts: Array,
    columns: Array,
    bits: Array,
    weights: Array,
    first: int,
    space: _Space,
    hits: Hits,
) -> int:
    """From query `first` on, until the hits are many. Returns the next query."""
    bounds, query = plans.bounds, first
    while query < len(bounds) - 1 and hits.bounds[query - first, 0] < _HITS:
        cells = range(starts[query], starts[query + 1])
        for cell in cells:
            store_row(space.twice, cell - starts[query], spread(bits[cell], 2))
            space.asked[columns[cell]] = bits[cell]
        weight = load_row(weights, query) & repeat_byte(FAR)
        _count_lacking(plans.parents[bounds[query, 0] : bounds[query + 1, 0]], weight, space)
        steps = plans.steps[bounds[query, 1] : bounds[query + 1, 1]]
        unrelated = add_capped(
            load_row(block.rows, len(block.starts) - 1), add_capped(weight, weight)
        )
        best = _scan(steps, block.rows, unrelated, space)
        count = _list_marked(space.marks, len(steps), space.near)
        _price(steps, block.rows, best, count, space)
        best = _settle(block, best, count, space)
        _list_hits(block, best, count, space, hits, query - first)
        store_row(hits.distances, query - first, subtract_capped(best, weight))
        hits.unrelated[query - first] = bytes_equal(best, unrelated)
        for cell in cells:
            space.asked[columns[cell]] = 0
        query += 1
    return query


@_step
def _lacks(recipe: Any, lacking: Array, twice: Array) -> Any:
    parent, nth = recipe >> NTH_BITS, recipe & (1 << NTH_BITS) - 1
    return subtract_capped(load_row(lacking, parent), load_row(twice, nth))


@_step
def _count_lacking(parents: Array, weight: Any, space: _Space) -> None:
    lacking, twice = space.lacking, space.twice
    store_row(lacking, 0, add_capped(weight, weight))
    for place in range(1, len(parents)):
        store_row(lacking, place, _lacks(parents[np.uint64(place)], lacking, twice))


@_step
def _scan(steps: Array, rows: Array, best: Any, space: _Space) -> Any:
    """The least costs but for those `CLEARED`, which that top bit makes too great to count.

    It marks the steps that could tie with the best so far. Listing them in this loop would make
    each store's address wait for the last comparison, which doubles its time.
    """
    lacking, twice, marks = space.lacking, space.twice, space.marks
    for step in range(len(steps)):
        prefetch(rows.ctypes.data + np.uint64(NEURONS) * steps[step + AHEAD, 0])
        cost = add_capped(load_row(rows, steps[step, 0]), _lacks(steps[step, 1], lacking, twice))
        marks.flat[step] = bytes_within(cost & repeat_byte(FAR), best) != 0
        best = lesser_unsigned(best, cost)
    return best


@_step
def _list_marked(marks: Array, count: int, out: Array) -> int:
    listed = 0
    for first in range(0, count, 64):
        word = bytes_equal(load_row(marks, first >> 6), repeat_byte(1))
        if count - first < 64:
            word &= np.uint64((1 << count - first) - 1)
        while word:
            out[np.uint64(listed)] = first + lowest_set_bit(word)
            listed, word = listed + 1, word & (word - np.uint64(1))
    return listed


@_step
def _price(steps: Array, rows: Array, best: Any, count: int, space: _Space) -> None:
    """Turn the near steps into rows and costs, and mark those whose lower bound is low enough."""
    lacking, twice, marks, near, costs = (
        space.lacking,
        space.twice,
        space.marks,
        space.near,
        space.costs,
    )
    for at in range(count):
        row, recipe = steps[near[at], 0], steps[near[at], 1]
        cost = add_capped(load_row(rows, row), _lacks(recipe, lacking, twice))
        store_row(costs, at, cost)
        excess = subtract_capped(cost ^ repeat_byte(CLEARED), best)
        near[at], marks.flat[at] = row, bytes_equal(excess, repeat_byte(0)) != 0


@_step
def _settle(block: Block, best: Any, count: int, space: _Space) -> Any:
    """Give the marked entries their true costs, from their own bits. Returns the least costs."""
    starts, columns, bits, near = block.starts, block.columns, block.bits, space.near
    doubtful = space.doubtful[: _list_marked(space.marks, count, space.doubtful)]
    for at in doubtful:
        if near[at] < len(starts):
            prefetch(columns.ctypes.data + np.uint64(4) * starts[near[at]])
            prefetch(bits.ctypes.data + np.uint64(8) * starts[near[at]])
    for at in doubtful:
        if near[at] < len(starts) - 1:
            lacks = load_row(space.lacking, 0)
            for cell in range(starts[near[at]], starts[near[at] + np.uint64(1)]):
                lacks = subtract_capped(lacks, spread(bits[cell] & space.asked[columns[cell]], 2))
            cost = add_capped(load_row(block.rows, near[at]) & repeat_byte(FAR), lacks)
            store_row(space.costs, at, cost)
            best = lesser_unsigned(best, cost)
    return best


@_step
def _list_hits(block: Block, best: Any, count: int, space: _Space, hits: Hits, query: int) -> None:
    """A row that shares too few bits with the query ties only as a smaller itemset's row does."""
    near, tying, out, nothing = space.near, space.tying, hits.hits, load_row(space.lacking, 0)
    for at in range(count):
        alone = add_capped(load_row(block.rows, near[at]) & repeat_byte(FAR), nothing)
        short = subtract_capped(add_capped(best, repeat_byte(block.least_shared[near[at]])), alone)
        tying[at] = bytes_equal(load_row(space.costs, at) ^ best | short, repeat_byte(0))
    listed = itemsets = np.int64(hits.bounds[query, 0])
    for at in range(count):
        row, neurons = near[at], tying[at]
        end = listed + popcount(neurons)
        while True:  # writing two at a time, needed or not, leaves fewer branches to guess
            for nth in range(2):
                out[np.uint64(listed + nth)] = row * NEURONS + lowest_set_bit(neurons)
                neurons &= neurons - np.uint64(1)
            listed += 2
            if not neurons:
                break
        listed, itemsets = end, end if row >= len(block.starts) - 1 else itemsets
    hits.bounds[query, 1], hits.bounds[query + 1, 0] = itemsets, listed
