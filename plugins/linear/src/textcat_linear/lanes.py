"""Sixteen float32 as one value in a kernel: a lane for each label of a block.

LLVM turns the vector into one AVX-512 register, two of AVX2 or four of NEON; left to itself, it
keeps such a short sum in memory. Delete numba's cache (`__pycache__`) after an edit here.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

LANES = 16

_INT, _FLOAT = ir.IntType(32), ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, LANES)


def new_table(rows: int) -> NDArray[np.float32]:
    """Zeros, `rows` × LANES, with each row in a single cache line."""
    cells = np.zeros((rows + 1) * LANES, np.float32)
    first = -cells.ctypes.data // cells.itemsize % LANES
    return cells[first : first + rows * LANES].reshape(rows, LANES)


class _Floats(types.Type):
    def __init__(self) -> None:
        super().__init__(name="textcat_linear.Floats")


register_model(_Floats)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_operation: Callable[[Any], Any] = intrinsic  # kernels call these without the first argument
_floats: Any = _Floats()
_table: Any = types.Array(types.float32, 2, "C")


def _row(context: Any, builder: Any, table: Any, row: Any) -> Any:
    cells = context.make_array(_table)(context, builder, table).data
    return builder.gep(builder.bitcast(cells, _VECTOR.as_pointer()), [row])


@_operation
def get(typing: Any, table: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row(context, builder, *values), align=4)

    return _floats(_table, types.uint64), emit


@_operation
def put(typing: Any, table: Any, row: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, *values[:2]), align=4)

    return types.void(_table, types.uint64, _floats), emit


@_operation
def fill(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one = builder.insert_element(_VECTOR(None), values[0], _INT(0))
        return builder.shuffle_vector(one, one, ir.VectorType(_INT, LANES)(None))

    return _floats(types.float32), emit


@_operation
def if_above(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if left > right else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values[:2]), *values[2:])

    return _floats(_floats, _floats, _floats, _floats), emit


@_operation
def any_above(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_floats, _floats), emit


@_operation
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]`; an index past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        cells = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(cells, [values[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.uint64), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])

    apply = _operation(lambda typing, a, b: (_floats(_floats, _floats), emit))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _floats else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
