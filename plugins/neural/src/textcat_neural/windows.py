"""The CPU kernels of the convolution: finding the winning windows, and their gradients.

numba cannot keep vectors in registers across a loop, so the two inner steps are written as LLVM
vector code, which LLVM lowers to whatever the processor has. No kernel checks an index.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from textcat_core.compute import kernel

LANES = 16
"""Embedding columns in a vector."""
TILE = 4
"""This many kernels meet this many windows at once, so that every load serves several products."""

_intrinsic: Any = intrinsic  # numba's stubs count the typing context as an argument
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)


class _Vectors:
    """Writes vector instructions over the flat data of C-ordered arrays."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.intp)
            if isinstance(kind, types.Integer)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def index(self, start: Any, step: Any, times: int) -> Any:
        return self.builder.add(start, self.builder.mul(step, step.type(times)))

    def load(self, data: Any, at: Any) -> Any:
        return self.builder.load(self._address(data, at, _FLOATS), align=4)

    def store(self, vector: Any, data: Any, at: Any) -> None:
        self.builder.store(vector, self._address(data, at, vector.type), align=4)

    def repeat(self, value: Any) -> Any:
        first = self.builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _INT(0))
        return self.builder.shuffle_vector(first, first, _INTS(None))

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, [a, b, c])

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def _address(self, data: Any, at: Any, kind: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(data, [at]), kind.as_pointer())


def _emit_responses(v: _Vectors, first: Any) -> list[list[Any]]:
    """For TILE windows from `first` on, the responses of TILE kernels; -inf past the last."""
    b, (strip, windows, taps, stride, size, *_) = v.builder, v.arguments
    sums = []
    for window in range(TILE):
        exists = b.icmp_signed("<", b.add(first, first.type(window)), windows)
        start = v.repeat(b.select(exists, _FLOAT(0), _FLOAT(-np.inf)))
        sums.append([v.variable(start) for _ in range(TILE)])
    with cgutils.for_range(b, size) as loop:
        tap, lanes = loop.index, first.type(LANES)
        weights = [v.repeat(b.load(b.gep(taps, [v.index(tap, stride, k)]))) for k in range(TILE)]
        for window, totals in enumerate(sums):
            word = v.load(strip, v.index(b.mul(b.add(first, tap), lanes), lanes, window))
            for weight, total in zip(weights, totals, strict=True):
                b.store(v.multiply_add(word, weight, b.load(total)), total)
    return [[b.load(total) for total in totals] for totals in sums]


def _emit_scan(*call: Any) -> None:
    v = _Vectors(*call)
    b, (_, windows, _, _, _, best, starts, at, stride) = v.builder, v.arguments
    maxima = [v.variable(v.repeat(_FLOAT(-np.inf))) for _ in range(TILE)]
    winners = [v.variable(_INTS(None)) for _ in range(TILE)]
    with cgutils.for_range_slice(b, at.type(0), windows, at.type(TILE)) as (first, _):
        for window, responses in enumerate(_emit_responses(v, first)):
            start = v.repeat(b.add(b.trunc(first, _INT), _INT(window)))
            for response, maximum, winner in zip(responses, maxima, winners, strict=True):
                wins = b.fcmp_ordered(">", response, b.load(maximum))
                b.store(b.select(wins, response, b.load(maximum)), maximum)
                b.store(b.select(wins, start, b.load(winner)), winner)
    for k in range(TILE):
        v.store(b.load(maxima[k]), best, v.index(at, stride, k))
        v.store(b.load(winners[k]), starts, v.index(at, stride, k))


@_intrinsic
def _scan(  # type: ignore[no-untyped-def]
    _, strip, windows, taps, taps_stride, size, best, starts, at, stride
):
    """Slide the first TILE `taps` down a strip of words × LANES, keeping the first maximum."""
    kinds = strip, windows, taps, taps_stride, size, best, starts, at, stride
    return types.void(*kinds), _emit_scan


def _emit_add_scaled(*call: Any) -> None:
    v = _Vectors(*call)
    target, to, source, at, scale = v.arguments
    v.store(v.multiply_add(v.load(source, at), v.repeat(scale), v.load(target, to)), target, to)


@_intrinsic
def _add_scaled(_, target, to, source, at, scale):  # type: ignore[no-untyped-def]
    """`target.flat[to:][:LANES] += scale * source.flat[at:][:LANES]`."""
    return types.void(target, to, source, at, types.float32), _emit_add_scaled


@kernel()
def search(
    table: Any, taps: Any, size: int, ids: Any, windows: Any, best: Any, starts: Any
) -> None:
    """Fill `best` and `starts`, documents × kernels × columns. A strip stays in the L1 cache."""
    (count, width), columns = taps.shape, table.shape[1]
    spare = np.zeros((ids.shape[1] + TILE + 1) * LANES, np.float32)
    strip = spare[-np.int64(spare.ctypes.data) // 4 % LANES :]  # starts on a cache line
    for document in range(len(ids)):
        length = windows[document] + size - 1
        for column in range(0, columns, LANES):
            strip[: (length + TILE) * LANES] = 0
            for word in range(length):
                _add_scaled(strip, word * LANES, table, ids[document, word] * columns + column, 1)
            for k in range(0, count, TILE):
                at = (document * count + k) * columns + column
                _scan(strip, windows[document], taps[k:], width, size, best, starts, at, columns)


@kernel()
def spread(
    first: int,
    last: int,
    by_table: Any,
    table: Any,
    taps: Any,
    size: int,
    ids: Any,
    windows: Any,
    starts: Any,
    gradient: Any,
) -> Any:
    """Add the gradient of columns `first` to `last` to `by_table`, and return that of `taps`.

    A strip is columns × words here, so that a window is a vector.
    """
    width, room = taps.shape[1], (ids.shape[1] + LANES) | 1  # an odd stride spares cache conflicts
    strip, by_strip = np.zeros((2, LANES, room), np.float32)
    by_taps = np.zeros((LANES, taps.size), np.float32)  # a sum per column: no add waits for another
    for document in range(len(ids)):
        words = ids[document, : windows[document] + size - 1]
        for column in range(first, last, LANES):
            _read_strip(table, words, column, strip)
            by_strip[:, : len(words)] = 0
            for k in range(gradient.shape[1]):
                for lane in range(min(LANES, last - column)):
                    scale = gradient[document, k, column + lane]
                    at = lane * room + starts[document, k, column + lane]
                    for tap in range(0, width, LANES):
                        _add_scaled(by_strip, at + tap, taps, k * width + tap, scale)
                        to = lane * taps.size + k * width + tap
                        _add_scaled(by_taps, to, strip, at + tap, scale)
            _add_strip(by_table, words, column, by_strip)
    return by_taps.sum(axis=0).reshape(taps.shape)


@kernel()
def _read_strip(table: Any, words: Any, column: int, strip: Any) -> None:
    for position, word in enumerate(words):
        vector = table[word, column:]
        for lane in range(LANES):
            strip[lane, position] = vector[lane]


@kernel()
def _add_strip(table: Any, words: Any, column: int, strip: Any) -> None:
    for position, word in enumerate(words):
        vector = table[word, column:]
        for lane in range(LANES):
            vector[lane] += strip[lane, position]
