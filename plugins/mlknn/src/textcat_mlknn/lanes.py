"""Sixty-four uint16 as one value in a kernel: a lane for each of as many training rows.

The operations are LLVM's portable ones, which it lowers to four AVX2 registers or eight of NEON.
Sums wrap around. Delete numba's cache (`__pycache__`) after an edit here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 64
LINE = 32
"""Words to a cache line."""

Words = NDArray[np.uint16]

_INT = ir.IntType(32)
_VECTOR, _WIDE = ir.VectorType(ir.IntType(16), LANES), ir.VectorType(_INT, LANES)


def new_table(height: int, width: int) -> Words:
    """It starts on a cache line, so that no vector load has to read two. It is not cleared."""
    cells = np.empty(height * width + LINE, np.uint16)
    first = -cells.ctypes.data // cells.itemsize % LINE
    return cells[first : first + height * width].reshape(height, width)


class _Words(types.Type):
    def __init__(self) -> None:
        super().__init__(name="textcat_mlknn.Words")


register_model(_Words)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_intrinsic: Callable[[Any], Any] = intrinsic  # kernels call these without the first argument
_words: Any = _Words()
_array: Any = types.Array(types.uint16, 1, "C")


def _operation(signature: Any, emit: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, values: emit(builder, *values)


def _address(context: Any, builder: Any, array: Any, start: Any) -> Any:
    cells = context.make_array(_array)(context, builder, array).data
    return builder.bitcast(builder.gep(cells, [start]), _VECTOR.as_pointer())


@_intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, *values), align=2)

    return _words(_array, types.int64), emit


@_intrinsic
def store(typing: Any, array: Any, start: Any, words: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, *values[:2]), align=2)

    return types.void(_array, types.int64, _words), emit


@_intrinsic
def fill(typing: Any, number: Any) -> Any:
    def emit(builder: Any, number: Any) -> Any:
        one = builder.insert_element(_VECTOR(None), number, _INT(0))
        return builder.shuffle_vector(one, one, _WIDE(None))

    return _operation(_words(types.uint16), emit)


@_intrinsic
def add(typing: Any, left: Any, right: Any) -> Any:
    return _operation(_words(_words, _words), ir.IRBuilder.add)


@_intrinsic
def subtract(typing: Any, left: Any, right: Any) -> Any:
    return _operation(_words(_words, _words), ir.IRBuilder.sub)


@_intrinsic
def high_product(typing: Any, left: Any, right: Any) -> Any:
    """`left * right // 65536`."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        product = builder.mul(builder.zext(left, _WIDE), builder.zext(right, _WIDE))
        return builder.trunc(builder.lshr(product, _WIDE([16] * LANES)), _VECTOR)

    return _operation(_words(_words, _words), emit)


@_intrinsic
def low_bytes(typing: Any, words: Any) -> Any:
    """Each word's low byte, moved to the place of its high one."""
    return _operation(_words(_words), lambda builder, a: builder.shl(a, _VECTOR([8] * LANES)))


@_intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.select(builder.icmp_unsigned(">", left, right), left, right)

    return _operation(_words(_words, _words), emit)


@_intrinsic
def above(typing: Any, left: Any, right: Any) -> Any:
    """A bit for each lane, set where `left` is the greater."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        return builder.bitcast(builder.icmp_unsigned(">", left, right), ir.IntType(LANES))

    return _operation(types.int64(_words, _words), emit)


@_intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return _operation(types.int64(types.int64), lambda builder, bits: builder.ctpop(bits))


@_intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    defined_at_zero = ir.IntType(1)(0)
    return _operation(types.int64(types.int64), lambda builder, a: builder.cttz(a, defined_at_zero))


@_intrinsic
def prefetch(typing: Any, array: Any, start: Any, lines: Any) -> Any:
    """Start loading so many cache lines of a contiguous array; those past its end do no harm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cells = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(cells, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        with cgutils.for_range(builder, values[2]) as loop:
            line = builder.gep(address, [builder.mul(loop.index, loop.index.type(2 * LINE))])
            builder.call(function, [line, _INT(0), _INT(2), _INT(1)])

    return types.void(array, types.int64, types.int64), emit
