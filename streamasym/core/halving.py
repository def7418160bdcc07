"""Halves the part of a frame that is about to be sampled coarsely, which keeps aliasing small at little cost."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.jit import kernel
from streamasym.core.lanes import operation, prefetch
from streamasym.core.sampling import for_sampling

HALVE_FROM_SHRINK = 1.8
RUN_PX = 8
ROWS_AHEAD = 6


def halved(image: Pixels, matrix: Floats, size: tuple[int, int]) -> tuple[Pixels, Floats]:
    """The image and the map to it from a (width, height) picture, with the part in view halved as often as needed.

    Unlike `warp_filtered`, it does not treat an image and its mirror image exactly alike.
    """
    (xx, xy, x), (yx, yy, y) = matrix.tolist()
    if abs(xx * yy - xy * yx) < HALVE_FROM_SHRINK**2:
        return image, matrix
    left, width = _even_span(x, xx * size[0], xy * size[1], image.shape[1])
    top, height = _even_span(y, yx * size[0], yy * size[1], image.shape[0])
    if width < 2 * RUN_PX or height < 2:
        return image, matrix
    half = np.empty((height // 2, width // 2, 3), np.uint8)
    _halve(for_sampling(image), left, top, half)
    return halved(half, np.array([[xx, xy, x - left - 0.5], [yx, yy, y - top - 0.5]]) / 2, size)


def _even_span(start: float, reach: float, other_reach: float, size: int) -> tuple[int, int]:
    """It starts on an even pixel, so that a still face keeps the same halved pixels as its crop drifts."""
    low = min(max(int(start + min(reach, 0) + min(other_reach, 0)) - 4, 0), size) // 2 * 2
    high = min(int(start + max(reach, 0) + max(other_reach, 0)) + 6, size)
    return low, (high - low) // 2 * 2


@kernel
def _halve(image: Pixels, left: int, top: int, half: Pixels) -> None:
    """Another process has just written the frame, so most of the time would go in waiting for memory."""
    row_bytes, width = 3 * image.shape[1], half.shape[1]
    for row in range(len(half)):
        for start in range(0, width, RUN_PX):
            x = start if start + RUN_PX < width else width - RUN_PX
            at = (top + 2 * row) * row_bytes + 3 * (left + 2 * x)
            prefetch(image, at + ROWS_AHEAD * row_bytes)
            prefetch(image, at + (ROWS_AHEAD + 1) * row_bytes)
            _halve_run(image, at, at + row_bytes, half, 3 * (row * width + x))


@operation
def _halve_run(_: Any, image: Any, upper: Any, lower: Any, half: Any, to: Any) -> Any:
    """`RUN_PX` means of four pixels, from the two rows that start at these bytes."""

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        source, target = (context.make_array(image)(context, builder, arguments[at]).data for at in (0, 3))
        wide, narrow = (ir.VectorType(ir.IntType(8), count * RUN_PX) for count in (6, 3))
        wide_sums, sums = (ir.VectorType(ir.IntType(16), count * RUN_PX) for count in (6, 3))
        rows = [
            builder.load(builder.bitcast(builder.gep(source, [at]), wide.as_pointer()), align=1)
            for at in arguments[1:3]
        ]
        columns = builder.add(*(builder.zext(row, wide_sums) for row in rows))
        lefts = [6 * x + colour for x in range(RUN_PX) for colour in range(3)]
        orders = (ir.VectorType(cgutils.int32_t, len(lefts))([at + step for at in lefts]) for step in (0, 3))
        total = builder.add(*(builder.shuffle_vector(columns, columns, order) for order in orders))
        means = builder.trunc(builder.lshr(builder.add(total, sums(2)), sums(2)), narrow)
        builder.store(means, builder.bitcast(builder.gep(target, [arguments[4]]), narrow.as_pointer()), align=1)

    return types.void(image, types.intp, types.intp, half, types.intp), emit
