"""Eight 64-bit words as one value, for kernels.

Their loops are too short for LLVM to vectorize by itself. These are LLVM's generic vectors, which
it lowers to what the CPU has: one AVX-512 register, two of AVX2, four of SSE2 or NEON. numba's
cache does not see edits here: after one, delete the `__pycache__` beside this file.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from textcat_core.compute import compiles_for

LANES = 8
ADDED_DIGITS = 6

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)
_BYTES = ir.VectorType(ir.IntType(8), 8 * LANES)


def aligned_zeros(shape: tuple[int, ...]) -> Any:
    """Words that start on a cache line, so that no load has to read two lines."""
    size = math.prod(shape)
    spare = np.zeros(size + LANES, np.uint64)
    return spare[-spare.ctypes.data // 8 % LANES :][:size].reshape(shape)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="textcat_vgram.Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes: Any = _LanesType()
_int: Any = types.int64
_word: Any = types.uint64
_words: Any = types.Array(types.uint64, 1, "C")
_rows: Any = types.Array(types.int8, 2, "C")


def _instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable in kernels; an array arrives as its address."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            plain = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            result = emit(builder, *plain)
            return context.get_dummy_value() if result is None else result

        typed = signature, generate
        by_arity = [lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed]
        return intrinsic(by_arity[len(signature.args) - 1])

    return decorate


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _address(builder: Any, words: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(words, [at]), _VECTOR.as_pointer())


def _repeat(builder: Any, word: Any, kind: Any = _VECTOR) -> Any:
    first = builder.insert_element(kind(None), builder.trunc(word, kind.element), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))


repeat = _instruction(_lanes(_word))(_repeat)


@_instruction(_lanes(_words, _int))
def load(builder: Any, words: Any, at: Any) -> Any:
    return builder.load(_address(builder, words, at), align=8)


@_instruction(types.void(_words, _int, _lanes))
def store(builder: Any, words: Any, at: Any, value: Any) -> None:
    builder.store(value, _address(builder, words, at), align=8)


@_instruction(_lanes(_int))
def low_bits(builder: Any, count: Any) -> Any:
    """The first `count` of the 512 bits set."""
    zeros, ones = _VECTOR(None), _VECTOR([-1] * LANES)
    left = builder.sub(_repeat(builder, count), _VECTOR([64 * i for i in range(LANES)]))
    part = builder.not_(builder.shl(ones, builder.and_(left, _VECTOR([63] * LANES))))
    part = builder.select(builder.icmp_signed(">", left, _VECTOR([63] * LANES)), ones, part)
    return builder.select(builder.icmp_signed("<", left, zeros), zeros, part)


@_instruction(_lanes(_lanes, _lanes, _lanes))
def where(builder: Any, test: Any, nonzero: Any, zero: Any) -> Any:
    return builder.select(builder.icmp_unsigned("!=", test, _VECTOR(None)), nonzero, zero)


@_instruction(_int(_lanes))
def largest(builder: Any, value: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.umax.v{LANES}i64", _WORD, value)


@_instruction(_lanes(_lanes))
def lane_counts(builder: Any, value: Any) -> Any:
    return _call(builder, f"llvm.ctpop.v{LANES}i64", _VECTOR, value)


@_instruction(_int(_lanes))
def total(builder: Any, value: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.add.v{LANES}i64", _WORD, value)


@_instruction(_int(_word))
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_instruction(_int(_word))
def lowest_set_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, cgutils.true_bit)


@_instruction(_int(_word, _int))
def nth_set_bit(builder: Any, word: Any, rank: Any) -> Any:
    """The one with `rank` others below it."""
    if compiles_for("avx512f"):  # some older processors take hundreds of cycles over pdep
        alone = _call(builder, "llvm.x86.bmi.pdep.64", _WORD, builder.shl(_WORD(1), rank), word)
        return builder.cttz(alone, cgutils.true_bit)
    bit = _WORD(0)
    for width in 32, 16, 8, 4, 2, 1:
        further = builder.add(bit, _WORD(width))
        below = builder.and_(word, builder.not_(builder.shl(_WORD(-1), further)))
        bit = builder.select(builder.icmp_signed("<=", builder.ctpop(below), rank), further, bit)
    return bit


def _full_adder(builder: Any, a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The sum and the carry. LLVM does not find the two-instruction form by itself."""
    if compiles_for("avx512f"):
        name, table = "llvm.x86.avx512.pternlog.q.512", ir.IntType(32)
        total = _call(builder, name, _VECTOR, a, b, c, table(0b10010110))
        return total, _call(builder, name, _VECTOR, total, b, c, table(0b10001110))
    either = builder.xor(b, c)
    return builder.xor(a, either), builder.or_(builder.and_(b, c), builder.and_(a, either))


@intrinsic
def add_all(_: Any, counters: Any, words: Any, starts: Any) -> Any:
    """Add the vectors at `starts` in `words` to bit-sliced counters of at least `ADDED_DIGITS`.

    It takes 2 ** ADDED_DIGITS at a time, so starts of zero vectors must follow in memory.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip(signature.args, values, strict=True)
        counters, words, starts = (context.make_array(k)(context, builder, v) for k, v in arrays)
        places = [_address(builder, counters.data, _WORD(d * LANES)) for d in range(ADDED_DIGITS)]
        digits = [cgutils.alloca_once_value(builder, builder.load(at, align=8)) for at in places]

        def carry(digit: int, first: Any) -> Any:
            """Out of this digit, from adding the vectors from `first` on."""
            if digit < 0:
                start = builder.zext(builder.load(first), _WORD)
                return builder.load(_address(builder, words.data, start), align=8)
            halves = [carry(digit - 1, builder.gep(first, [_WORD(at)])) for at in (0, 1 << digit)]
            total, over = _full_adder(builder, builder.load(digits[digit]), *halves)
            builder.store(total, digits[digit])
            return over

        rounds = _WORD(0), starts.nitems, _WORD(1 << ADDED_DIGITS)
        higher = _WORD(ADDED_DIGITS * LANES), counters.nitems, _WORD(LANES)
        with cgutils.for_range_slice(builder, *rounds) as (first, _):
            over = carry(ADDED_DIGITS - 1, builder.gep(starts.data, [first]))
            kept = cgutils.alloca_once_value(builder, over)
            with cgutils.for_range_slice(builder, *higher) as (at, _):
                place = _address(builder, counters.data, at)
                before, over = builder.load(place, align=8), builder.load(kept)
                builder.store(builder.xor(before, over), place, align=8)
                builder.store(builder.and_(before, over), kept)
        for digit, place in zip(digits, places, strict=True):
            builder.store(builder.load(digit), place, align=8)
        return context.get_dummy_value()

    return types.void(counters, words, starts), generate


@_instruction(types.void(_word))
def prefetch(builder: Any, address: Any) -> None:
    """Start loading a cache line; any address is harmless."""
    small, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer, small, small, small])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.inttoptr(address, pointer), small(0), small(3), small(1)])


# The same 512 bits as 64 signed bytes.


def _bytes(builder: Any, value: Any) -> Any:
    return builder.bitcast(value, _BYTES)


@_instruction(_lanes(_int))
def repeat_byte(builder: Any, value: Any) -> Any:
    return builder.bitcast(_repeat(builder, value, _BYTES), _VECTOR)


@_instruction(_lanes(_rows, _int))
def load_row(builder: Any, rows: Any, row: Any) -> Any:
    return builder.load(_address(builder, rows, builder.mul(row, _WORD(8 * LANES))), align=8)


@_instruction(types.void(_rows, _int, _lanes))
def store_row(builder: Any, rows: Any, row: Any, value: Any) -> None:
    builder.store(value, _address(builder, rows, builder.mul(row, _WORD(8 * LANES))), align=8)


@_instruction(_word(_lanes, _lanes))
def bytes_equal(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each byte."""
    return builder.bitcast(builder.icmp_signed("==", _bytes(builder, a), _bytes(builder, b)), _WORD)


@_instruction(_lanes(_lanes, _lanes))
def bytes_above(builder: Any, a: Any, b: Any) -> Any:
    """−1 for each byte that is, and else 0."""
    tests = builder.icmp_signed(">", _bytes(builder, a), _bytes(builder, b))
    return builder.bitcast(builder.sext(tests, _BYTES), _VECTOR)


@_instruction(_lanes(_lanes, _lanes))
def subtract_bytes(builder: Any, a: Any, b: Any) -> Any:
    return builder.bitcast(builder.sub(_bytes(builder, a), _bytes(builder, b)), _VECTOR)


@_instruction(_lanes(_lanes, _lanes))
def lesser_bytes(builder: Any, a: Any, b: Any) -> Any:
    a, b = _bytes(builder, a), _bytes(builder, b)
    return builder.bitcast(builder.select(builder.icmp_signed("<", a, b), a, b), _VECTOR)


def _define(symbol: Any, name: str) -> None:
    apply = _instruction(_lanes(_lanes, _lanes))(lambda builder, a, b: getattr(builder, name)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _lanes else None)


_define(operator.and_, "and_")
_define(operator.xor, "xor")
_define(operator.add, "add")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
