"""Sifting the training rows by bounds on their keys, so that few keys have to be computed.

A row is dropped only when k others are certainly nearer, so the search stays exact. A query whose
candidates do not become few, as among hundreds of tied rows, is given up and left to the caller.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint16, uint32, uint64
from numpy.typing import NDArray

from textcat_core.compute import lean_kernel, run_chunks
from textcat_mlknn import lanes
from textcat_mlknn.lanes import LANES, LINE, Words
from textcat_mlknn.rounding import GROUP, STRIP, Rounded, Terms, round_queries
from textcat_mlknn.search_kernels import Rows, Shortlists

BATCH = 256
"""Queries that read a strip of the runs while it is in the cache."""
GIVEN_UP = 0xFFFF
_COARSENESS = 8
"""The k-th bound is found to within this."""

_step = lean_kernel(no_cpython_wrapper=True)


class Candidates(NamedTuple):
    """For each query, in ascending order, the rows that may be among its k nearest."""

    k: int
    skip: NDArray[int64]
    copies: NDArray[int64]
    rows: NDArray[np.int32]
    lows: Words
    highs: Words
    sizes: NDArray[int64]
    floors: Words
    """What k rows certainly reach, so that a candidate's upper bound must beat it; or GIVEN_UP."""


def room_for(k: int) -> int:
    return (2 * k // LANES + 3) * LANES


def sift(index: Rounded, queries: Rows, k: int, skip: NDArray[int64]) -> Candidates:
    terms = round_queries(index, queries)
    found = _start(index, terms, k, skip)
    for first in range(0, index.height, index.span):
        _sift_span(index, terms, found, 0, len(skip), first, mirror=False)
    return found


def sift_own(index: Rounded, terms: Terms, k: int, threads: int) -> Candidates:
    """`sift` for the training rows themselves, which sums most pairs of rows once for both.

    Batch b meets span s in round b + s. So no two threads touch one row's candidates, and each
    row is offered the others in ascending order.
    """
    found = _start(index, terms, k, np.arange(index.height))
    starts = range(0, index.height, BATCH)
    rounds: dict[int, list[tuple[int, int]]] = {}
    for batch, start in enumerate(starts):
        for span in range(start // index.span + 1):
            rounds.setdefault(batch + span, []).append((start, span * index.span))
    for _, pairs in sorted(rounds.items()):

        def work(pair: int, _: int, pairs: list[tuple[int, int]] = pairs) -> None:
            start, first = pairs[pair]
            stop = min(start + BATCH, index.height)
            _sift_span(index, terms, found, start, stop, first, start >= first + index.span)

        run_chunks(work, len(pairs), size=1, threads=threads)
    return found


def _start(index: Rounded, terms: Terms, k: int, skip: NDArray[int64]) -> Candidates:
    shape, floors = (len(skip), room_for(k)), np.zeros(len(skip), uint16)
    floors[terms.errors == 0] = GIVEN_UP
    rows, lows, highs = np.empty(shape, np.int32), np.empty(shape, uint16), np.empty(shape, uint16)
    return Candidates(k, skip, index.copies, rows, lows, highs, np.zeros(len(skip), int64), floors)


def _sift_span(
    index: Rounded, terms: Terms, found: Candidates, start: int, stop: int, first: int, mirror: bool
) -> None:
    """Offer the rows from `first` on to the queries, and with `mirror` the queries to the rows."""
    width = min(index.span, len(index.offsets) - first)
    sums = lanes.new_table(stop - start, width + LINE)  # or all rows would share a set of the cache
    _sum_runs(sums, start, first, index, terms)
    _offer_sums(sums, start, first, index, terms, found, mirror)


@lean_kernel()
def _sum_runs(sums: Words, start: int, first: int, index: Rounded, terms: Terms) -> None:
    """Set the sums of the queries from `start` on to their offsets plus their runs."""
    length = index.runs.shape[1]
    share = length // LINE // len(sums) + 1
    for at in range(0, sums.shape[1] - LINE, STRIP):
        strip = index.runs[(first + at) // STRIP]
        for turn in range(len(sums)):
            begin, end = uint64(terms.bounds[start + turn]), uint64(terms.splits[start + turn])
            # Many queries load the next strip between them; a few load only their own runs.
            if share < 2 * (end - begin):
                lanes.prefetch(strip, length + turn * share * LINE, share)
            else:
                for term in range(begin, end):
                    lanes.prefetch(strip, length + terms.places[term], LANES // LINE)
            lanes.prefetch(sums, (turn + 2) * sums.shape[1] + at, STRIP // LINE)
            lift = lanes.fill(terms.lifts[start + turn])
            low = lanes.add(lift, lanes.load(index.offsets, first + at))
            high = lanes.add(lift, lanes.load(index.offsets, first + at + LANES))
            for term in range(begin, end):
                words = lanes.load(strip, terms.places[term])
                weight = lanes.fill(terms.weights[term])
                low = lanes.add(low, lanes.high_product(lanes.low_bytes(words), weight))
                high = lanes.add(high, lanes.high_product(words, weight))
            lanes.store(sums[turn], at, low)
            lanes.store(sums[turn], at + LANES, high)


@lean_kernel()
def _offer_sums(
    sums: Words,
    start: int,
    first: int,
    index: Rounded,
    terms: Terms,
    found: Candidates,
    mirror: bool,
) -> None:
    """Complete the sums and offer them. A sum of 0, as for padding, beats no floor."""
    for query in range(start, start + len(sums)):
        if found.floors[query] == GIVEN_UP and not mirror:
            continue
        own = sums[query - start][:-LINE]
        begin, end = terms.splits[query], terms.bounds[query + 1]
        span, places = first // index.span, terms.places[begin:end]
        _add_lists(own, span, index.lists, places, terms.weights[begin:end])
        for at in range(index.height - first, len(own)):
            own[at] = 0
        if 0 <= found.skip[query] - first < len(own):
            own[found.skip[query] - first] = 0
        _offer(found, query, own, first, terms.errors[query])
        if mirror:
            _offer_back(found, query, own, first, terms.errors[query], index.offsets)


@_step
def _add_lists(
    sums: Words, span: int, lists: Words, places: NDArray[uint32], weights: NDArray[uint32]
) -> None:
    """Add each feature's list for the span, if it has one, and move its place to the next."""
    # Unsigned numbers spare numba's test for a negative index.
    for place in places:
        lanes.prefetch(lists, place, 2)
    for term in range(len(places)):
        at, weight = uint64(places[term]), uint64(weights[term])
        if lists[at] == span:
            end = at + uint64(2 * GROUP) * lists[at + uint64(1)]
            while at < end:
                for _ in range(GROUP):
                    at += uint64(2)
                    sums[lists[at]] += weight * lists[at + uint64(1)] >> uint64(32)
            places[term] = at + uint64(2)


@_step
def _offer(found: Candidates, query: int, sums: Words, first: int, error: int) -> None:
    if first == 0 and found.floors[query] == 0:
        found.floors[query] = max(0, _guess_floor(sums, found.k, found.lows[query]) - error)
    for start in range(0, len(sums), LANES):
        hits = lanes.above(lanes.load(sums, start), lanes.fill(found.floors[query]))
        while hits:
            at = start + lanes.lowest_bit(hits)
            _admit(found, query, first + at, int64(sums[uint64(at)]), error)
            hits &= hits - 1


@_step
def _offer_back(
    found: Candidates, row: int, sums: Words, first: int, error: int, offsets: Words
) -> None:
    """The products are the same from either side, and only the offset differs."""
    own = lanes.fill(offsets[row])
    for start in range(0, len(sums), LANES):
        keys = lanes.subtract(lanes.load(sums, start), lanes.load(offsets, first + start))
        hits = lanes.above(lanes.add(keys, own), lanes.load(found.floors, first + start))
        while hits:
            at = start + lanes.lowest_bit(hits)
            high = int64(sums[at]) - offsets[first + at] + offsets[row]
            _admit(found, first + at, row, high, error)
            hits &= hits - 1


@_step
def _guess_floor(sums: Words, k: int, peaks: Words) -> int:
    """A sum that k rows reach: the k-th among the highest of `len(peaks)` groups of rows."""
    for group in range(0, len(peaks), LANES):
        peak = lanes.fill(0)
        for start in range(group, len(sums), len(peaks)):
            peak = lanes.maximum(peak, lanes.load(sums, start))
        lanes.store(peaks, group, peak)
    return _reached_by(peaks, k)


@_step
def _reached_by(words: Words, k: int) -> int:
    """The k-th highest word, or a little less, by bisection."""
    level, step = 0, 0x8000
    while step >= _COARSENESS:
        count, trial = 0, lanes.fill(level + step)
        for start in range(0, len(words), LANES):
            count += lanes.count_bits(lanes.above(lanes.load(words, start), trial))
        level += step if count >= k else 0
        step >>= 1
    return level


@lean_kernel(forceinline=True, no_cpython_wrapper=True)
def _admit(found: Candidates, query: int, row: int, high: int64, error: int) -> None:
    if found.copies[uint64(row)] > found.k:  # ties go to the lower rows, even if one is skipped
        return
    own = uint64(query)
    at = uint64(found.sizes[own])
    found.rows[own, at], found.lows[own, at] = row, high - error if high > error else 0
    found.highs[own, at] = high
    found.sizes[own] += 1
    if found.sizes[own] == found.rows.shape[1]:
        _cut(found, query)
        if found.sizes[own] > found.rows.shape[1] - LANES // 2:
            found.sizes[own], found.floors[own] = 0, GIVEN_UP


@_step
def _cut(found: Candidates, query: int) -> None:
    """Raise the floor to the k-th lower bound, and drop the candidates that cannot beat it."""
    rows, lows, highs = found.rows[query], found.lows[query], found.highs[query]
    for at in range(found.sizes[query], len(lows)):
        lows[uint64(at)] = 0
    floor, kept = max(found.floors[query], _reached_by(lows, found.k)), 0
    for at in range(found.sizes[query]):
        to, high = uint64(kept), highs[at]
        rows[to], lows[to], highs[to] = rows[at], lows[at], high
        kept += high > floor
    found.sizes[query], found.floors[query] = kept, floor


@lean_kernel()
def list_candidates(lists: Shortlists, found: Candidates, start: int, settle: bool) -> int:
    """Fill `lists` with the candidates of the queries from `start` on, their keys still NaN.

    With `settle`, one that is certainly above the k-th key gets the key infinity. The result
    is the number of queries that were given up.
    """
    given_up = 0
    for query in range(len(lists.sizes)):
        own = start + query
        _cut(found, own)
        size, highs = found.sizes[own], found.highs[own]
        for at in range(size, len(highs)):
            highs[at] = 0
        ceiling = _reached_by(highs, found.k) + _COARSENESS if settle else GIVEN_UP
        for at in range(size):
            lists.rows[query, at] = found.rows[own, at]
            lists.keys[query, at] = np.inf if found.lows[own, at] > ceiling else np.nan
        lists.sizes[query] = size
        given_up += found.floors[own] == GIVEN_UP
    return given_up
