"""Reads a picture at sixteen places at once, bilinearly.

The places are (x + across, y + down). `x` and `y` are float64, so they are as exact in a large picture as in a small
one. The border is repeated, and NaN reads the first row or column.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from streamasym.core.arrays import Pixels
from streamasym.core.lanes import LANES, VECTOR, WHOLE_VECTOR, Lanes, emit_call, emit_choice, emit_spread, operation

_RGB = types.Array(types.uint8, 3, "C")


def for_sampling(image: Pixels) -> Pixels:
    """An RGB or grey picture as it is read here: contiguous RGB, at least two pixels wide and high."""
    if image.ndim == 2:
        image = np.dstack([image] * 3)
    if min(image.shape[:2]) < 2:
        image = np.pad(image, [(0, 1), (0, 1), (0, 0)], "edge")
    return image if image.flags.carray else image.copy()


@operation
def green_at(_: Any, image: Any, x: Any, y: Any, across: Any, down: Any) -> Any:
    """Green shows lips against skin best, and costs no conversion."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        cell = _Cell(context, builder, arguments)
        # Four bytes from one pixel's green on end with the next pixel's.
        words = cell.gather(0, 1), cell.gather(1, 1)
        return cell.blend(*(_level(builder, word, byte) for word in words for byte in (0, 3)))

    return (Lanes(image, types.float64, types.float64, Lanes, Lanes), emit) if image == _RGB else None


@operation
def colours_at(_: Any, image: Any, x: Any, y: Any, across: Any, down: Any) -> Any:
    """Red, green and blue."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        cell = _Cell(context, builder, arguments)
        # The left pixel starts its word and the right one ends its own, so both words lie inside the picture.
        words = [(cell.gather(row, 2 * right), right) for row in (0, 1) for right in (0, 1)]
        colours = [cell.blend(*(_level(builder, word, right + colour) for word, right in words)) for colour in range(3)]
        return cgutils.pack_array(builder, colours)

    return (
        (types.UniTuple(Lanes, 3)(image, types.float64, types.float64, Lanes, Lanes), emit) if image == _RGB else None
    )


class _Cell:
    """Emits the code that finds and blends the four pixels around each place."""

    def __init__(self, context: Any, builder: Any, arguments: Any) -> None:
        image, x, y, across, down = arguments
        array = context.make_array(_RGB)(context, builder, image)
        height, width, _ = cgutils.unpack_tuple(builder, array.shape)
        columns, self._along = _cell_and_share(builder, x, across, width)
        rows, self._below = _cell_and_share(builder, y, down, height)
        self._builder, self._first, self._row_bytes = builder, array.data, builder.mul(width, width.type(3))
        row_starts = builder.mul(rows, emit_spread(builder, builder.trunc(self._row_bytes, cgutils.int32_t)))
        self._places = builder.add(row_starts, builder.mul(columns, WHOLE_VECTOR(3)))

    def gather(self, row: int, byte: int) -> Any:
        """The word that starts at this byte of the left pixel, in the upper row or the lower."""
        builder, every = self._builder, ir.VectorType(ir.IntType(1), LANES)
        start = builder.add(builder.mul(self._row_bytes, cgutils.intp_t(row)), cgutils.intp_t(byte))
        # llvmlite builds only single addresses, so one is widened. Sums of integers would cost twice the gathers.
        each = builder.gep(builder.gep(self._first, [start]), [start])
        each.indices, each.type = [self._places], ir.VectorType(each.type, LANES)
        addresses = builder.bitcast(each, ir.VectorType(cgutils.int32_t.as_pointer(), LANES))
        kind = ir.FunctionType(WHOLE_VECTOR, [addresses.type, cgutils.int32_t, every, WHOLE_VECTOR])
        gather = cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.gather.v{LANES}i32.v{LANES}p0")
        return builder.call(gather, [addresses, cgutils.int32_t(1), every(1), WHOLE_VECTOR(None)])

    def blend(self, *corners: Any) -> Any:
        upper, lower = (
            self._between(corners[0], corners[1], self._along),
            self._between(corners[2], corners[3], self._along),
        )
        return self._between(upper, lower, self._below)

    def _between(self, first: Any, second: Any, share: Any) -> Any:
        return emit_call(self._builder, "fmuladd", self._builder.fsub(second, first), share, first)


def _cell_and_share(builder: Any, middle: Any, offsets: Any, size: Any) -> tuple[Any, Any]:
    """Along one axis: the pixel before each place, never the last, and how far the place is toward the next."""
    last = builder.sitofp(builder.sub(size, size.type(1)), middle.type)
    origin = builder.fptosi(_clamp(builder, middle, middle.type(0), last), cgutils.int32_t)
    start = builder.sitofp(origin, middle.type)
    rest, least, most = (
        emit_spread(builder, builder.fptrunc(builder.fsub(value, start), ir.FloatType()))
        for value in (middle, middle.type(0), last)
    )
    places = _clamp(builder, builder.fadd(offsets, rest), least, most)
    whole = _clamp(builder, emit_call(builder, "floor", places), least, builder.fsub(most, VECTOR(1.0)))
    return builder.add(builder.fptosi(whole, WHOLE_VECTOR), emit_spread(builder, origin)), builder.fsub(places, whole)


def _clamp(builder: Any, value: Any, least: Any, most: Any) -> Any:
    return emit_choice(builder, "<", emit_choice(builder, ">", value, least), most)


def _level(builder: Any, words: Any, byte: int) -> Any:
    return builder.sitofp(builder.and_(builder.lshr(words, WHOLE_VECTOR(8 * byte)), WHOLE_VECTOR(255)), VECTOR)
