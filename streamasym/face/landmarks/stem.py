"""The landmark network's first layers, from the crop to its 48x48x32 feature map, in one pass down the rows.

They are half of the trunk's time in LiteRT, which walks each layer's 600 KB in turn. Here only the last four rows of
a layer exist, and stay in the processor's cache. Sums are taken in LiteRT's order.

A layer's weights are rows of 16 channels: its taps, its bias and, where a PReLU follows, its slopes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.jit import kernel
from streamasym.core.lanes import LANES, add, aligned, greater, load, multiply_add, prelu, repeat, store

CROP_PX = 192
SIDE = CROP_PX // 2
# A row has a pixel of zeros at each end.
ROW = (SIDE + 2) * LANES
LEVELS = 3 * (CROP_PX + 1)
KEPT_ROWS = 4
# The sums of this many pixels fit the registers of AVX2 and NEON too.
TILE = 6
DEPTHWISE_WEIGHTS, POINTWISE_WEIGHTS = (9 + 1) * LANES, (LANES + 2) * LANES


class Stem:
    """`layers` are the weights of the first convolution, two residual blocks and the block that halves the size."""

    def __init__(self, layers: Sequence[bytes]) -> None:
        self._weights = tuple(aligned(np.frombuffer(layer, "<f4")) for layer in layers)
        shapes = (3, KEPT_ROWS, ROW), (ROW,), (3, LEVELS), (1, SIDE // 2, SIDE // 2, 2 * LANES)
        self._rows, self._line, self._levels, self._features = (aligned(np.zeros(shape)) for shape in shapes)

    def run(self, picture: Pixels) -> Floats:
        """The feature map, which is good until the next call."""
        flat = picture.reshape(CROP_PX, 3 * CROP_PX)  # Refuses any other size, which the kernel would not.
        _run(flat, self._weights, self._rows, self._line, self._levels, self._features)
        return self._features


@kernel
def _run(picture: Pixels, weights: Any, rows: Floats, line: Floats, levels: Floats, features: Floats) -> None:
    """Each layer is a row behind the one before. Rows beyond the picture are zero."""
    rows[:] = 0
    for step in range(SIDE + 3):
        for layer in range(3):
            y = step - layer
            if not 0 <= y < SIDE:
                rows[layer, y % KEPT_ROWS] = 0
            elif layer == 0:
                _convolve(picture, y, weights[0], levels, rows[0])
            else:
                _residual_block(rows[layer - 1], y, weights[layer], line, rows[layer])
        if step >= 4 and step % 2 == 0:
            _halving_block(rows[2], step // 2 - 2, weights[3], line, features)


@kernel
def _convolve(picture: Pixels, y: int, weights: Floats, levels: Floats, out: Floats) -> None:
    """3x3 with a stride of 2, on the levels as 0..1."""
    for row in range(3):
        source, scale = min(2 * y + row, CROP_PX - 1), np.float32(1 / 255 if 2 * y + row < CROP_PX else 0)
        for index in range(3 * CROP_PX):
            levels[row, index] = np.float32(picture[source, index]) * scale
    bias, slope = load(weights, 27 * LANES), load(weights, 28 * LANES)
    for x in range(0, SIDE, TILE):
        sums = bias, bias, bias, bias, bias, bias
        for row in range(3):
            sums = _mix(sums, levels, row * LEVELS + 6 * x, 6, weights, 9 * row * LANES, 9)
        for pixel in range(TILE):
            store(out, _at(y, x + pixel), prelu(sums[pixel], slope))


@kernel
def _residual_block(rows: Floats, y: int, weights: Floats, line: Floats, out: Floats) -> None:
    _depthwise(rows, y - 1, -1, 1, weights, line)
    bias, slope = _bias_and_slope(weights, DEPTHWISE_WEIGHTS)
    for x in range(0, SIDE, TILE):
        sums = _mix((bias, bias, bias, bias, bias, bias), line, x * LANES, LANES, weights, DEPTHWISE_WEIGHTS, LANES)
        for pixel in range(TILE):
            store(out, _at(y, x + pixel), prelu(add(load(rows, _at(y, x + pixel)), sums[pixel]), slope))


@kernel
def _halving_block(rows: Floats, y: int, weights: Floats, line: Floats, out: Floats) -> None:
    """It doubles the channels. Its shortcut, a 2x2 maximum, feeds the first half of them."""
    _depthwise(rows, 2 * y, 0, 2, weights, line)
    for half in range(2):
        start = DEPTHWISE_WEIGHTS + half * POINTWISE_WEIGHTS
        bias, slope = _bias_and_slope(weights, start)
        for x in range(0, SIDE // 2, TILE):
            sums = _mix((bias, bias, bias, bias, bias, bias), line, x * LANES, LANES, weights, start, LANES)
            for pixel in range(TILE):
                value = sums[pixel] if half else add(sums[pixel], _maximum(rows, 2 * y, 2 * (x + pixel)))
                store(out, ((y * SIDE // 2 + x + pixel) * 2 + half) * LANES, prelu(value, slope))


@kernel
def _depthwise(rows: Floats, top: int, left: int, stride: int, weights: Floats, line: Floats) -> None:
    """3x3, each channel by itself, from the window whose first pixel is at (`left`, `top`) to the row's end."""
    taps, starts = (0, 3 * LANES, 6 * LANES), (_at(top, left), _at(top + 1, left), _at(top + 2, left))
    on_first, on_second, on_third = _column(weights, taps, 0), _column(weights, taps, 1), _column(weights, taps, 2)
    bias = load(weights, 9 * LANES)
    first, second = _column(rows, starts, 0), _column(rows, starts, 1)
    for x in range(SIDE // stride):
        if stride == 2:
            second = _column(rows, starts, 2 * x + 1)
        third = _column(rows, starts, stride * x + 2)
        store(line, x * LANES, _weigh(third, on_third, _weigh(second, on_second, _weigh(first, on_first, bias))))
        first, second = second if stride == 1 else third, third


@kernel
def _mix(sums: Any, values: Floats, first: int, step: int, weights: Floats, start: int, count: int) -> Any:
    """Add to each pixel's sum `count` of its values times their weights. The pixels' values lie `step` apart."""
    a, b, c, d, e, f = sums
    for tap in range(count):
        weight, at = load(weights, start + tap * LANES), first + tap
        a = multiply_add(repeat(values, at), weight, a)
        b = multiply_add(repeat(values, at + step), weight, b)
        c = multiply_add(repeat(values, at + 2 * step), weight, c)
        d = multiply_add(repeat(values, at + 3 * step), weight, d)
        e = multiply_add(repeat(values, at + 4 * step), weight, e)
        f = multiply_add(repeat(values, at + 5 * step), weight, f)
    return a, b, c, d, e, f


@kernel
def _bias_and_slope(weights: Floats, start: int) -> Any:
    return load(weights, start + LANES * LANES), load(weights, start + (LANES + 1) * LANES)


@kernel
def _column(array: Floats, starts: tuple[int, int, int], x: int) -> Any:
    return load(array, starts[0] + x * LANES), load(array, starts[1] + x * LANES), load(array, starts[2] + x * LANES)


@kernel
def _weigh(column: Any, weights: Any, total: Any) -> Any:
    total = multiply_add(column[1], weights[1], multiply_add(column[0], weights[0], total))
    return multiply_add(column[2], weights[2], total)


@kernel
def _maximum(rows: Floats, y: int, x: int) -> Any:
    upper = greater(load(rows, _at(y, x)), load(rows, _at(y, x + 1)))
    return greater(upper, greater(load(rows, _at(y + 1, x)), load(rows, _at(y + 1, x + 1))))


@kernel
def _at(y: int, x: int) -> int:
    return y % KEPT_ROWS * ROW + (x + 1) * LANES
