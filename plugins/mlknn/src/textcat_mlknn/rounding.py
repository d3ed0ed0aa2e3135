"""The training rows and the queries in 16-bit integers, whose products bound every key.

Keys are scaled to at most `_SCALE`. A feature that many rows have is a dense run of one byte a
row, and the others stay lists. Every rounding is accounted for, so that a key lies between the
sum of its rounded terms and that sum less the query's error.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint16, uint32
from numpy.typing import NDArray

from textcat_core.compute import lean_kernel
from textcat_mlknn.lanes import LANES, Words, new_table
from textcat_mlknn.search_kernels import Floats, Postings, Rows

SPAN = 8192
"""Training rows whose sums are held at once."""
GROUP = 4
"""Postings that are added in one step. A list is padded to whole groups."""
STRIP = 2 * LANES
"""Training rows whose sums are held in registers."""
_FREQUENT = 1 / 28
"""A feature in more than this share of the rows is quicker to add as a run."""
_SCALE, _MOST_ERROR = 56_000, 9_000
"""Together they stay below 65,536."""
_FULL_BYTE = 255 * 256
_END = 0xFFFF


class Rounded(NamedTuple):
    """The training matrix by feature. Make it with `round_rows`."""

    height: int
    longest: float
    """The greatest length of a row."""
    span: int
    starts: NDArray[uint32]
    lists: Words
    """From its start, a feature has a list for each span in which it occurs, and then `_END`.

    A list is pairs of words: the span's number and the list's length in groups, then for each
    posting its row in the span and its value, 65,535 standing for `longest`.
    """
    slots: NDArray[np.int32]
    """Each feature's place among the runs, or -1."""
    peaks: Floats
    """Each run's highest value, for which `_FULL_BYTE` stands."""
    runs: Words
    """Strips × (runs × LANES). A strip's first half is in the low bytes, its second in the high."""
    offsets: Words
    copies: NDArray[int64]
    """For each row, how many lower rows are the same."""


class Terms(NamedTuple):
    """The queries' features: those that are runs, then from `splits` on those that are lists."""

    bounds: NDArray[int64]
    splits: NDArray[int64]
    places: NDArray[uint32]
    """Where a run is in a strip, or where the feature's next list starts."""
    weights: NDArray[uint32]
    lifts: NDArray[int64]
    """The most that rounding takes from a query's sums, which therefore start so much higher."""
    errors: NDArray[int64]
    """0 for a query that has a negative value, or whose sums might not fit."""


def can_round(values: NDArray[Any], lengths: Floats) -> bool:
    """Whether bounds would be tight: no value is negative, and most rows have about one length."""
    is_even = 1e-100 < lengths.max() < 1.5 * np.median(lengths)
    return bool(is_even and len(values) < 2**28 and values.min() >= 0)


def round_rows(index: Postings, offsets: Floats, longest: float, copies: NDArray[int64]) -> Rounded:
    height, lengths = len(offsets), np.diff(index.starts)
    frequent = np.flatnonzero(lengths > _FREQUENT * height)
    slots, peaks = np.full(len(lengths), -1, np.int32), np.empty(len(frequent))
    slots[frequent] = np.arange(len(frequent))
    spans = np.minimum(lengths, -(-height // SPAN))
    pairs = np.where(slots < 0, lengths + GROUP * spans, 0) + 1  # with heads, padding and the end
    starts = np.append(0, 2 * np.cumsum(pairs)).astype(uint32)
    lists = np.zeros(starts[-1], uint16)
    _fill_lists(lists, starts, SPAN, 0xFFFF / longest, slots, index)
    runs = new_table(-(-height // STRIP), len(frequent) * LANES)
    runs.fill(0)
    _fill_runs(runs, peaks, frequent, index)
    lifted = np.zeros(len(runs) * STRIP, uint16)
    lifted[:height] = np.rint((offsets - offsets.min()) * (_SCALE / longest**2))
    return Rounded(height, longest, SPAN, starts, lists, slots, peaks, runs, lifted, copies)


@lean_kernel(error_model="numpy")
def _fill_lists(
    lists: Words,
    starts: NDArray[uint32],
    span: int,
    scale: float,
    slots: NDArray[np.int32],
    index: Postings,
) -> None:
    for feature in range(len(slots)):
        to, at, stop = int64(starts[feature]), index.starts[feature], index.starts[feature + 1]
        while at < stop and slots[feature] < 0:
            number, head = index.rows[at] // span, to
            while at < stop and index.rows[at] < (number + 1) * span:
                to += 2
                lists[to] = index.rows[at] - number * span
                lists[to + 1] = np.int32(index.values[at] * scale + 0.5)
                at += 1
            while (to - head) % (2 * GROUP):  # zeros, each for a row of its own so as not to wait
                to += 2
                lists[to] = to % STRIP
            lists[head], lists[head + 1] = number, (to - head) // (2 * GROUP)
            to += 2
        lists[to] = _END


@lean_kernel(error_model="numpy")
def _fill_runs(runs: Words, peaks: Floats, features: NDArray[int64], index: Postings) -> None:
    """Round up by less than 256. A high byte is read with the low one, and makes up for it."""
    for slot in range(len(features)):
        start, stop, peak = index.starts[features[slot]], index.starts[features[slot] + 1], 1e-300
        for at in range(start, stop):
            peak = max(peak, index.values[at])
        peaks[slot] = peak
        for at in range(start, stop):
            row = index.rows[at]
            strip, place = row // STRIP, slot * LANES + row % LANES
            missing = index.values[at] / peak * _FULL_BYTE - runs[strip, place]
            runs[strip, place] += int(np.ceil(missing / 256)) * (1 if row % STRIP < LANES else 256)


def round_queries(index: Rounded, queries: Rows) -> Terms:
    count, size = len(queries.bounds) - 1, len(queries.features)
    splits, lifts, errors = np.empty(count, int64), np.empty(count, int64), np.empty(count, int64)
    places, weights = np.empty(size, uint32), np.empty(size, uint32)
    terms = Terms(queries.bounds, splits, places, weights, lifts, errors)
    _fill_terms(terms, index, queries)
    return terms


@lean_kernel(error_model="numpy")
def _fill_terms(terms: Terms, index: Rounded, queries: Rows) -> None:
    """`under` and `over` are the most by which a sum can miss its key."""
    scale = _SCALE / index.longest**2
    for query in range(len(terms.splits)):
        front, back = queries.bounds[query], queries.bounds[query + 1]
        under, over = 3.0, 1.0  # for the offsets and the margin of ties
        squares = least = 0.0
        for at in range(front, back):
            feature, value = queries.features[at], queries.values[at]
            squares, least = squares + value * value, min(least, value)
            slot = index.slots[feature]
            if slot >= 0:  # both factors are rounded up, and their product down
                weight = np.ceil(value * index.peaks[slot] * scale * (0x10000 / _FULL_BYTE))
                terms.places[front], terms.weights[front] = slot * LANES, weight
                front += 1
                under, over = under + 1, over + 1 + weight / 256
            else:  # the value is rounded to the nearest, and the product down
                back -= 1
                weight = value * index.longest * scale * (2**32 / 0xFFFF)
                terms.places[back], terms.weights[back] = index.starts[feature], weight
                under, over = under + 1.001 + weight / 2**33, over + weight / 2**33
        fits = least == 0 and squares * scale < _SCALE + 1 and under + over < _MOST_ERROR
        terms.splits[query], terms.lifts[query] = front, under + 1
        terms.errors[query] = under + over + 2 if fits else 0
