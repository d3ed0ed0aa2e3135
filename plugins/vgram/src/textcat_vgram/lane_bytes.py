"""A cache line as one value, for kernels: a row of 64 bytes, or sixteen keys of 31 bits."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from textcat_vgram.instructions import (
    WORD,
    Int,
    VectorType,
    Word,
    address,
    broadcast,
    call,
    instruction,
)
from textcat_vgram.lanes import aligned_zeros

KEYS = 16

Row: Any = VectorType(8)
_ROW = Row.llvm
_BYTES = ir.VectorType(ir.IntType(8), 64)
_KEYS = ir.VectorType(ir.IntType(32), KEYS)
_Rows: Any = types.Array(types.int8, 2, "C")
_Keys: Any = types.Array(types.uint32, 1, "C")


def byte_rows(*shape: int) -> Any:
    """Zeros, in rows of 64 bytes that each take one cache line."""
    return aligned_zeros((*shape, 8)).view(np.int8)


@instruction(Row(_Rows, Int))
def load_row(builder: Any, rows: Any, row: Any) -> Any:
    return builder.load(address(builder, rows, builder.mul(row, WORD(64)), _ROW), align=8)


@instruction(types.void(_Rows, Int, Row))
def store_row(builder: Any, rows: Any, row: Any, value: Any) -> None:
    builder.store(value, address(builder, rows, builder.mul(row, WORD(64)), _ROW), align=8)


@instruction(Row(Int))
def repeat_byte(builder: Any, value: Any) -> Any:
    return builder.bitcast(broadcast(builder, value, _BYTES), _ROW)


@instruction(Row(Word, Int))
def spread(builder: Any, word: Any, value: Any) -> Any:
    """A byte for each bit: `value` where it is set, and else 0."""
    bits = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
    chosen = builder.select(bits, broadcast(builder, value, _BYTES), _BYTES(None))
    return builder.bitcast(chosen, _ROW)


def _on_bytes(result: Any, emit: Any) -> Any:
    """An instruction on two vectors of bytes; a `Word` as the result has a bit for each byte."""

    def cast(builder: Any, a: Any, b: Any) -> Any:
        value = emit(builder, builder.bitcast(a, _BYTES), builder.bitcast(b, _BYTES))
        return builder.bitcast(value, WORD if result is Word else _ROW)

    return instruction(result(Row, Row))(cast)


def _named(name: str) -> Any:
    return _on_bytes(Row, lambda builder, a, b: call(builder, f"llvm.{name}.v64i8", _BYTES, a, b))


bytes_equal = _on_bytes(Word, lambda builder, a, b: builder.icmp_signed("==", a, b))
bytes_within = _on_bytes(Word, lambda builder, a, b: builder.icmp_signed("<=", a, b))
above = _on_bytes(Row, lambda builder, a, b: builder.sext(builder.icmp_signed(">", a, b), _BYTES))
"""−1 for each byte that is, and else 0."""
subtract = _on_bytes(Row, lambda builder, a, b: builder.sub(a, b))
lesser = _named("smin")

# These take bytes as unsigned. Sums stop at 255, and differences at 0.
add_capped = _named("uadd.sat")
subtract_capped = _named("usub.sat")
lesser_unsigned = _named("umin")


def _load_keys(builder: Any, keys: Any, at: Any) -> Any:
    return builder.load(address(builder, keys, at, _KEYS), align=4)


def _compare_keys(builder: Any, test: str, keys: Any, value: Any) -> Any:
    tests = builder.icmp_signed(test, keys, broadcast(builder, value, _KEYS))
    return builder.zext(builder.bitcast(tests, ir.IntType(KEYS)), WORD)


@instruction(Word(_Keys, Int, Int))
def keys_below(builder: Any, keys: Any, at: Any, limit: Any) -> Any:
    """A bit for each of the `KEYS` keys from `at` on."""
    return _compare_keys(builder, "<", _load_keys(builder, keys, at), limit)


@instruction(Word(_Keys, Int, Int))
def keys_of_rank(builder: Any, keys: Any, at: Any, rank: Any) -> Any:
    """A bit for each of the `KEYS` keys from `at` on that has `rank` of them below it."""
    own, ranks, first = _load_keys(builder, keys, at), _KEYS(None), builder.gep(keys, [at])
    for nth in range(KEYS):
        other = broadcast(builder, builder.load(builder.gep(first, [WORD(nth)])), _KEYS)
        ranks = builder.sub(ranks, builder.sext(builder.icmp_signed(">", own, other), _KEYS))
    return _compare_keys(builder, "==", ranks, rank)
