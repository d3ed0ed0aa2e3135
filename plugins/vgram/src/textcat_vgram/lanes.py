"""A register's 64-bit words as one value, for kernels.

Their loops are too short for LLVM to vectorize by itself. These are LLVM's generic vectors, which
it lowers to what the CPU has: one register of AVX-512 or AVX2, or two of SSE2 or NEON.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from textcat_core.compute import compiles_for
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

LANES = 8 if compiles_for("avx512f") else 4
WIDTH = 64 * LANES
"""The bits of a vector. Wider ones than the CPU's would leave the adders too few registers."""
ADDED_DIGITS = 6

Lanes: Any = VectorType(LANES)
Words: Any = types.Array(types.uint64, 1, "C")
VECTOR = Lanes.llvm
_HALVES = ir.VectorType(ir.IntType(32), 2 * LANES)


def aligned_words(size: int, make: Any = np.empty) -> Any:
    """Words that start on a cache line, so that no load has to read two lines."""
    spare = make(size + 8, np.uint64)
    return spare[-spare.ctypes.data // 8 % 8 :][:size]


def aligned_zeros(shape: tuple[int, ...]) -> Any:
    return aligned_words(math.prod(shape), np.zeros).reshape(shape)


def _address(builder: Any, words: Any, at: Any) -> Any:
    return address(builder, words, at, VECTOR)


@instruction(Lanes(Word))
def repeat(builder: Any, word: Any) -> Any:
    return broadcast(builder, word, VECTOR)


@instruction(Lanes(Words, Int))
def load(builder: Any, words: Any, at: Any) -> Any:
    return builder.load(_address(builder, words, at), align=8)


@instruction(types.void(Words, Int, Lanes))
def store(builder: Any, words: Any, at: Any, value: Any) -> None:
    builder.store(value, _address(builder, words, at), align=8)


@instruction(Lanes(Int))
def low_bits(builder: Any, count: Any) -> Any:
    """The first `count` bits set."""
    zeros, ones = VECTOR(None), VECTOR([-1] * LANES)
    left = builder.sub(broadcast(builder, count, VECTOR), VECTOR([64 * i for i in range(LANES)]))
    part = builder.not_(builder.shl(ones, builder.and_(left, VECTOR([63] * LANES))))
    part = builder.select(builder.icmp_signed(">", left, VECTOR([63] * LANES)), ones, part)
    return builder.select(builder.icmp_signed("<", left, zeros), zeros, part)


@instruction(Lanes(Lanes, Lanes, Lanes))
def where(builder: Any, test: Any, nonzero: Any, zero: Any) -> Any:
    return builder.select(builder.icmp_unsigned("!=", test, VECTOR(None)), nonzero, zero)


@instruction(Int(Lanes))
def largest(builder: Any, value: Any) -> Any:
    """Of lanes below 2 ** 32, for which AVX2 has a maximum, as with `greater`."""
    name, halves = f"llvm.vector.reduce.umax.v{2 * LANES}i32", builder.bitcast(value, _HALVES)
    return builder.zext(call(builder, name, _HALVES.element, halves), WORD)


@instruction(Lanes(Lanes, Lanes))
def greater(builder: Any, a: Any, b: Any) -> Any:
    halves = builder.bitcast(a, _HALVES), builder.bitcast(b, _HALVES)
    return builder.bitcast(call(builder, f"llvm.umax.v{2 * LANES}i32", _HALVES, *halves), VECTOR)


@instruction(Lanes(Lanes))
def lane_counts(builder: Any, value: Any) -> Any:
    return call(builder, f"llvm.ctpop.v{LANES}i64", VECTOR, value)


@instruction(Int(Lanes))
def total(builder: Any, value: Any) -> Any:
    return call(builder, f"llvm.vector.reduce.add.v{LANES}i64", WORD, value)


@instruction(Int(Word))
def popcount(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@instruction(Int(Word))
def lowest_set_bit(builder: Any, word: Any) -> Any:
    """64 if there is none."""
    return builder.cttz(word, cgutils.false_bit)


@instruction(Int(Word))
def highest_set_bit(builder: Any, word: Any) -> Any:
    return builder.xor(builder.ctlz(word, cgutils.true_bit), WORD(63))


@instruction(Int(Word, Int))
def nth_set_bit(builder: Any, word: Any, rank: Any) -> Any:
    """The one with `rank` others below it."""
    # Some processors older than those with these features take hundreds of cycles over pdep.
    if compiles_for("bmi2") and (compiles_for("avx512f") or compiles_for("vaes")):
        alone = call(builder, "llvm.x86.bmi.pdep.64", WORD, builder.shl(WORD(1), rank), word)
        return builder.cttz(alone, cgutils.true_bit)
    bit = WORD(0)
    for width in 32, 16, 8, 4, 2, 1:
        further = builder.add(bit, WORD(width))
        below = builder.and_(word, builder.not_(builder.shl(WORD(-1), further)))
        bit = builder.select(builder.icmp_signed("<=", builder.ctpop(below), rank), further, bit)
    return bit


def _full_adder(builder: Any, a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    """The sum and the carry. LLVM does not find the two-instruction form by itself."""
    if compiles_for("avx512f"):
        name, table = "llvm.x86.avx512.pternlog.q.512", ir.IntType(32)
        total = call(builder, name, VECTOR, a, b, c, table(0b10010110))
        return total, call(builder, name, VECTOR, total, b, c, table(0b10001110))
    either = builder.xor(b, c)
    return builder.xor(a, either), builder.or_(builder.and_(b, c), builder.and_(a, either))


@instruction(types.UniTuple(Lanes, 2)(Lanes, Lanes, Lanes))
def add_three(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return cgutils.pack_array(builder, _full_adder(builder, a, b, c))


@intrinsic
def add_all(_: Any, counters: Any, words: Any, starts: Any) -> Any:
    """Add the vectors at `starts` in `words` to bit-sliced counters of at least `ADDED_DIGITS`.

    It takes 2 ** ADDED_DIGITS at a time, so starts of zero vectors must follow in memory.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip(signature.args, values, strict=True)
        counters, words, starts = (context.make_array(k)(context, builder, v) for k, v in arrays)
        places = [_address(builder, counters.data, WORD(d * LANES)) for d in range(ADDED_DIGITS)]
        digits = [cgutils.alloca_once_value(builder, builder.load(at, align=8)) for at in places]

        def carry(digit: int, first: Any) -> Any:
            """Out of this digit, from adding the vectors from `first` on."""
            if digit < 0:
                start = builder.zext(builder.load(first), WORD)
                return builder.load(_address(builder, words.data, start), align=8)
            halves = [carry(digit - 1, builder.gep(first, [WORD(at)])) for at in (0, 1 << digit)]
            total, over = _full_adder(builder, builder.load(digits[digit]), *halves)
            builder.store(total, digits[digit])
            return over

        rounds = WORD(0), starts.nitems, WORD(1 << ADDED_DIGITS)
        higher = WORD(ADDED_DIGITS * LANES), counters.nitems, WORD(LANES)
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


@instruction(types.void(Word))
def prefetch(builder: Any, location: Any) -> None:
    """Start loading a cache line; any address is harmless."""
    small, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer, small, small, small])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [builder.inttoptr(location, pointer), small(0), small(3), small(1)])
