"""Sixteen float32 numbers that a kernel holds in registers and works on at once.

LLVM maps them to whatever vectors the processor has. Indices count along a C-contiguous array's memory, unchecked.
After an edit here, delete numba's cache: it does not notice.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from streamasym.core.arrays import Floats

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _LanesType()
# A kernel calls each without its first parameter, which is numba's.
_operation: Callable[[Any], Callable[..., Any]] = intrinsic


def aligned(values: Floats) -> Floats:
    """A float32 copy in which no sixteen straddle two cache lines, which would double the cost of loading them."""
    room = np.empty(values.size + LANES, np.float32)
    first = -room.ctypes.data % (4 * LANES) // 4
    copy = room[first : first + values.size].reshape(values.shape)
    copy[:] = values
    return copy


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _is_flat(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@_operation
def load(_: Any, array: Any, index: Any) -> Any:
    """The numbers from `index` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(
            builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer()), align=4
        )

    return (_lanes(array, types.intp), emit) if _is_flat(array) else None


@_operation
def repeat(_: Any, array: Any, index: Any) -> Any:
    """The number at `index`, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        number = builder.load(_address(context, builder, signature, arguments))
        first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return (_lanes(array, types.intp), emit) if _is_flat(array) else None


@_operation
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return (types.void(array, types.intp, _lanes), emit) if _is_flat(array) else None


@_operation
def add(_: Any, a: Any, b: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda _, builder, __, arguments: builder.fadd(*arguments)


@_operation
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a b + c, in one step where the processor can."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32"), arguments
        )

    return _lanes(_lanes, _lanes, _lanes), emit


@_operation
def greater(_: Any, a: Any, b: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), emit


@_operation
def prelu(_: Any, value: Any, slope: Any) -> Any:
    """Negative values are multiplied by the slope."""

    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        is_negative = builder.fcmp_ordered("<", arguments[0], _VECTOR(None))
        return builder.select(is_negative, builder.fmul(*arguments), arguments[0])

    return _lanes(_lanes, _lanes), emit
