"""How `lanes` and `lane_bytes` make LLVM's vector instructions callable in kernels.

numba's cache does not see edits to these three files: after one, delete the `__pycache__` here.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8

WORD = ir.IntType(64)
VECTOR = ir.VectorType(WORD, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="textcat_vgram.Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, VECTOR)


Lanes: Any = _LanesType()
Int: Any = types.int64
Word: Any = types.uint64
Words: Any = types.Array(types.uint64, 1, "C")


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


def address(builder: Any, words: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(words, [at]), VECTOR.as_pointer())


def broadcast(builder: Any, word: Any, kind: Any = VECTOR) -> Any:
    first = builder.insert_element(kind(None), builder.trunc(word, kind.element), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))
