"""Linear layers in 16-bit integers, which most x86 processors multiply twice as fast as floats.

Each token and each row of weights is scaled to one Euclidean length, so no sum of their products
can overflow, and the error is a few parts in 10,000. The sums are exact: the batch plays no part.
"""

import copy
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor, nn

from textcat_core.compute import compiles_for, kernel

Array = NDArray[Any]

_IS_WIDE = compiles_for("avx512vnni")
ARE_QUICKER = _IS_WIDE or (compiles_for("avx2") and not compiles_for("avx512f"))

_LENGTH = 32_000
_ROWS, _VECTORS, _LANES = (8, 3, 16) if _IS_WIDE else (6, 2, 8)
"""A tile of the output is `_ROWS` × `_VECTORS` registers, which leaves a few for the factors."""
_COLUMNS = _VECTORS * _LANES
_ROWS_IN_CACHE = 96


def in_integers(model: nn.Module) -> Any:
    """A twin of the model, which shares all but its linear layers."""
    if type(model) is nn.Linear:
        return _Linear(model)
    twin = copy.copy(model)
    twin._modules = {k: v if v is None else in_integers(v) for k, v in model._modules.items()}
    return twin


class _Linear(nn.Module):
    def __init__(self, exact: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = exact.weight, exact.bias  # some models read these themselves
        pairs, self._steps = _rounded(exact.weight, _COLUMNS)
        self._panels = torch.tensor(pairs).unflatten(0, (-1, _COLUMNS)).mT.contiguous().numpy()
        self._bias = np.zeros_like(self._steps)
        self._bias[: len(self.weight)] = 0 if exact.bias is None else exact.bias.numpy()

    def forward(self, inputs: Tensor) -> Tensor:
        tokens = inputs.reshape(-1, inputs.shape[-1])
        pairs, steps = _rounded(tokens, _ROWS)
        out = torch.empty(len(pairs), len(self._bias))
        _multiply(pairs, steps, self._panels, self._steps, self._bias, out.numpy())
        return out[: len(tokens), : len(self.weight)].reshape(*inputs.shape[:-1], -1).contiguous()


def _rounded(matrix: Tensor, tile: int) -> tuple[Array, Array]:
    """Its integers two to a word, padded to whole tiles of rows, and each row's step."""
    rows, width = matrix.shape
    integers = np.empty((rows + -rows % tile, width + width % 2), np.int16)
    integers[rows:], integers[:, width:] = 0, 0
    steps = np.zeros(len(integers), np.float32)
    _round(matrix.contiguous().numpy(), integers, steps)
    return integers.view(np.int32), steps


@kernel(fastmath={"reassoc"}, error_model="numpy")
def _round(floats: Array, integers: Array, steps: Array) -> None:
    rows, width = floats.shape
    for row in range(rows):
        squares = np.float32(1e-30)
        for at in range(width):
            squares += floats[row, at] * floats[row, at]
        factor = np.float32(_LENGTH / np.sqrt(np.float64(squares)))
        steps[row] = 1 / np.float64(factor)
        for at in range(width):
            integers[row, at] = np.int32(np.rint(floats[row, at] * factor))


@kernel()
def _multiply(
    pairs: Array, steps: Array, panels: Array, own_steps: Array, bias: Array, out: Array
) -> None:
    sums = np.empty((_ROWS, _COLUMNS), np.int32)
    for first in range(0, len(pairs), _ROWS_IN_CACHE):
        for panel in range(len(panels)):
            for top in range(first, min(first + _ROWS_IN_CACHE, len(pairs)), _ROWS):
                _tile(pairs[top : top + _ROWS], panels[panel], sums)  # type: ignore[call-arg]
                for row in range(_ROWS):
                    step = steps[top + row]
                    for at in range(_COLUMNS):
                        column = np.uint64(panel * _COLUMNS + at)
                        product = np.float32(sums[row, at]) * step * own_steps[column]
                        out[top + row, column] = product + bias[column]


@intrinsic
def _tile(_: Any, pairs: Any, panel: Any, sums: Any) -> Any:
    """`sums = pairs @ panel`, held in registers."""
    word, index = ir.IntType(32), ir.IntType(64)
    vector, halves = ir.VectorType(word, _LANES), ir.VectorType(ir.IntType(16), 2 * _LANES)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip(signature.args, values, strict=True)
        pairs, panel, sums = (context.make_array(k)(context, builder, v) for k, v in arrays)
        width = builder.extract_value(pairs.shape, 1)

        def address(array: Any, row: Any, stride: Any, at: Any) -> Any:
            return builder.gep(array.data, [builder.add(builder.mul(row, stride), at)])

        def place(array: Any, row: Any, part: int) -> Any:
            start = address(array, row, index(_COLUMNS), index(part * _LANES))
            return builder.bitcast(start, vector.as_pointer())

        def with_products(total: Any, a: Any, b: Any) -> Any:
            if _IS_WIDE:  # LLVM would split the form that does not saturate into two instructions
                return _call(builder, "avx512.vpdpwssds.512", vector, total, a, b)
            factors = (builder.bitcast(each, halves) for each in (a, b))
            return builder.add(total, _call(builder, "avx2.pmadd.wd", vector, *factors))

        cells = [(row, part) for row in range(_ROWS) for part in range(_VECTORS)]
        totals = {cell: cgutils.alloca_once_value(builder, vector(None)) for cell in cells}
        with cgutils.for_range(builder, width) as loop:
            weights = [builder.load(place(panel, loop.index, p), align=4) for p in range(_VECTORS)]
            for (row, part), total in totals.items():
                pair = builder.load(address(pairs, index(row), width, loop.index))
                first = builder.insert_element(vector(None), pair, word(0))
                repeated = builder.shuffle_vector(first, first, vector(None))
                builder.store(with_products(builder.load(total), repeated, weights[part]), total)
        for (row, part), total in totals.items():
            builder.store(builder.load(total), place(sums, index(row), part), align=4)
        return context.get_dummy_value()

    return types.void(pairs, panel, sums), generate


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
    return builder.call(function, values)
