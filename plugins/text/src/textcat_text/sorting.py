"""Renumbering a matrix's columns and sorting its rows, in one pass and with no comparisons.

A row's columns are marked in a bitmap and read back in order. A second bitmap marks the words of
the first that are in use, so a row costs its entries and not the matrix's width.
"""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.compute import lean_kernel

DROPPED = -1

_ONE, _SHIFT, _LAST = uint64(1), uint64(6), uint64(63)
_DE_BRUIJN = 0x03F79D71B4CB0A89
"""Its top six bits differ at each of the 64 shifts to the left."""
_SHIFTS = np.argsort([(_DE_BRUIJN << shift) % 2**64 >> 58 for shift in range(64)]).astype(uint64)


def sorted_rows(
    matrix: sparse.csr_matrix, columns: NDArray[np.intp] | None = None
) -> sparse.csr_matrix:
    """`matrix[:, columns]` with sorted rows. It overwrites `matrix`, whose rows have no repeats."""
    places, width = np.empty(0, np.int32), matrix.shape[1]
    if columns is not None:
        places, width = np.full(width, DROPPED, np.int32), len(columns)
        places[columns] = np.arange(width)
    bitmaps = np.zeros(width // 64 + 1, uint64), np.zeros(width // 64**2 + 1, uint64)
    arrays = matrix.data, matrix.indices, matrix.indptr
    _sort(*arrays, places, np.empty(width, matrix.dtype), *bitmaps)
    return sparse.csr_matrix(arrays, (matrix.shape[0], width))


@lean_kernel()
def _sort(
    values: Any, columns: Any, indptr: Any, places: Any, cells: Any, marks: Any, used: Any
) -> None:
    start, end = uint64(0), uint64(0)
    for row in range(len(indptr) - 1):
        stop = uint64(indptr[row + 1])
        for at in range(start, stop):
            place = places[uint64(columns[at])] if len(places) else columns[at]
            if place != DROPPED:
                column, word = uint64(place), uint64(place) >> _SHIFT
                cells[column] = values[at]
                marks[word] |= _ONE << (column & _LAST)
                used[word >> _SHIFT] |= _ONE << (word & _LAST)
        for group in range(len(used)):
            words, used[group] = used[group], 0
            while words:
                word = uint64(group) << _SHIFT | _lowest_bit(words)
                bits, marks[word] = marks[word], 0
                while bits:
                    column = word << _SHIFT | _lowest_bit(bits)
                    columns[end], values[end] = column, cells[column]
                    end += _ONE
                    bits &= bits - _ONE
                words &= words - _ONE
        start, indptr[row + 1] = stop, end


@lean_kernel(inline="always")
def _lowest_bit(bits: Any) -> Any:
    return _SHIFTS[(bits & (~bits + _ONE)) * uint64(_DE_BRUIJN) >> uint64(58)]
