"""The memory as a table: a row of weights for each entry, and one for each frequent itemset.

An itemset's row has the least weight among the entries that set all its bits. It stands for all
of them, since no heavier one can be nearest to a query that shares just those bits with it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import lean_kernel, run_chunks
from textcat_vgram import lanes
from textcat_vgram.itemset_patterns import FAR, NEURONS, Links
from textcat_vgram.itemsets import Itemsets, find_itemsets
from textcat_vgram.lane_bytes import (
    add_capped,
    byte_rows,
    bytes_equal,
    lesser_unsigned,
    load_row,
    repeat_byte,
    spread,
    store_row,
)

Array = NDArray[Any]

ENTRY_BITS = 24
"""Ties are in order of key: an entry's weight, then this many bits for its number."""
_LEAST_SUPPORT = 48
_SUPPORT_SHARE = 0.0125
"""Rarer itemsets would save the search less than a larger table costs it in cache misses."""


class Block(NamedTuple):
    """The table for `NEURONS` neurons."""

    rows: Array
    """The entries', then the itemsets'."""
    first_lightest: Array
    """By itemset and then neuron: where its keys start in `lightest`."""
    lightest: Array
    starts: Array
    """With `columns` and `bits`, the entries' `Patterns`."""
    columns: Array
    bits: Array
    least_shared: Array
    """By row: twice the bits that a query must share with it for a tie to be that row's."""


class Finder(NamedTuple):
    """From a column to the entries and the itemsets that have it."""

    first_posting: Array
    postings: Array
    numbers: Array
    children: Array


class ItemsetIndex(NamedTuple):
    links: Links
    entries: int
    finder: Finder
    blocks: list[Block]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for block in self.blocks for array in block)


def build_itemset_index(
    entries: sparse.csr_matrix, wiring: Array, most_bytes: float, threads: int
) -> ItemsetIndex | None:
    """None if the lists of lightest entries would take more than `most_bytes`."""
    links, count = Links(wiring, entries), entries.shape[0]
    starts, columns, bits, weights, _ = links.encode(entries, hashed=False)
    support = max(_LEAST_SUPPORT, int(_SUPPORT_SHARE * count))
    itemsets = find_itemsets(starts, columns, links.columns, support)
    least_shared = np.concatenate([np.ones(count, np.uint8), 2 * itemsets.sizes])

    def build(block: int, _: int) -> Block | None:
        table = _tabulate(itemsets, weights[block], bits[block], most_bytes / links.blocks)
        return table and Block(*table, starts, columns, bits[block], least_shared)

    blocks = [block for block in run_chunks(build, links.blocks, size=1, threads=threads) if block]
    cells = np.ones(len(columns), bool), columns, starts
    by_column = sparse.csr_matrix(cells, (count, links.columns)).tocsc()
    postings = by_column.indptr.astype(np.uint32), by_column.indices.astype(np.uint32)
    finder = Finder(*postings, itemsets.numbers, itemsets.children)
    return ItemsetIndex(links, count, finder, blocks) if len(blocks) == links.blocks else None


def _tabulate(
    itemsets: Itemsets, weights: Array, bits: Array, most_bytes: float
) -> tuple[Array, Array, Array] | None:
    _, _, sizes, starts, entries, cells, parents = itemsets
    rows = byte_rows(len(weights) + len(sizes))
    rows[: len(weights)] = weights
    neurons, ties = np.empty((2, len(entries)), np.uint64)
    _find_lightest(starts, entries, cells, parents, bits, rows, neurons, ties)
    keys = int(np.bitwise_count(ties).sum())
    if 4 * keys > most_bytes:
        return None
    first, lightest = np.zeros(len(sizes) * NEURONS + 2, np.uint32), np.empty(keys, np.uint32)
    _list_lightest(starts, entries, ties, rows[len(weights) :], first, lightest)
    return rows, first, lightest


@lean_kernel()
def _find_lightest(
    starts: Array,
    entries: Array,
    cells: Array,
    parents: Array,
    bits: Array,
    rows: Array,
    neurons: Array,
    ties: Array,
) -> None:
    """For each member: the `neurons` in which it sets all the bits, and where it `ties`."""
    count, far = np.int64(starts[1]), repeat_byte(FAR)
    for itemset in range(len(starts) - 1):
        least, members = far, range(starts[itemset], starts[itemset + 1])
        for at in members:
            neurons[at] = neurons[parents[at]] & bits[cells[at]] if itemset else ~np.uint64(0)
            weights = load_row(rows, entries[at]) & far
            weights = add_capped(weights, spread(~neurons[at], FAR))
            least = lesser_unsigned(least, weights)
        store_row(rows, count + itemset, least)
        for at in members:
            ties[at] = neurons[at] & bytes_equal(load_row(rows, entries[at]) & far, least)


@lean_kernel()
def _list_lightest(
    starts: Array, entries: Array, ties: Array, rows: Array, first: Array, lightest: Array
) -> None:
    """A counting sort of each itemset's ties by neuron."""
    one = np.uint64(1)
    for itemset in range(len(starts) - 1):
        members, base = range(starts[itemset], starts[itemset + 1]), itemset * NEURONS + 1
        for at in members:
            neurons = ties[at]
            while neurons:
                first[np.uint64(base + 1 + lanes.lowest_set_bit(neurons))] += one
                neurons &= neurons - one
        for neuron in range(NEURONS):
            first[base + 1 + neuron] += first[base + neuron]
        for at in members:
            neurons = ties[at]
            while neurons:
                neuron = lanes.lowest_set_bit(neurons)
                key = np.int64(rows[itemset, neuron]) << ENTRY_BITS | entries[at]
                lightest[first[np.uint64(base + neuron)]] = key
                first[np.uint64(base + neuron)] += one
                neurons &= neurons - one
