"""How `lanes` and `lane_bytes` make LLVM's vector instructions callable in kernels.

numba's cache does not see edits to these three files: after one, delete the `__pycache__` here.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORD = ir.IntType(64)

Int: Any = types.int64
Word: Any = types.uint64


class VectorType(types.Type):
    """Some 64-bit words as one value, with the bitwise operators, addition and shifts."""

    def __init__(self, words: int) -> None:
        super().__init__(name=f"textcat_vgram.Vector{words}")
        self.llvm = ir.VectorType(WORD, words)


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)


def _define(symbol: Any, name: str) -> None:
    @type_callable(symbol)
    def infer(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, VectorType) and a == b else None

    @lower_builtin(symbol, VectorType, VectorType)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(*values)


_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.add, "add")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")


def instruction(signature: Any) -> Callable[[Callable[..., Any]], Any]:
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


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def address(builder: Any, items: Any, at: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(items, [at]), kind.as_pointer())


def broadcast(builder: Any, word: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(None), builder.trunc(word, kind.element), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))
