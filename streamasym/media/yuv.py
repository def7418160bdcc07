"""8-bit YUV 4:2:0, the form of nearly all video, to RGB in one pass.

OpenCV wants the planes copied together first and knows only one matrix, and FFmpeg cannot write into shared memory.
Either costs a third as much as decoding the picture.
"""

from functools import cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from streamasym.core.arrays import Pixels
from streamasym.core.jit import kernel
from streamasym.core.lanes import emit_spread, operation, prefetch
from streamasym.media.frame import rgb_in

RUN_PX = 32
# The shares of red and blue in luma, by the matrix codes of ITU-T H.273. An untagged picture is BT.601.
_SHARES = {1: (0.2126, 0.0722), **dict.fromkeys((2, 5, 6), (0.299, 0.114))}
# Levels are summed as int16, in steps of 1/32.
_FRACTION_BITS = 5


def to_rgb(picture: av.VideoFrame, room: Pixels | None = None) -> Pixels | None:
    """It is written into `room` if it fits there. A picture of another form gives None."""
    form, matrix, width, height = picture.format.name, picture.colorspace, picture.width, picture.height
    if form not in ("yuv420p", "yuvj420p") or matrix not in _SHARES or width < RUN_PX or width % 2:
        return None
    planes: Any = picture.planes
    if planes[0].line_size < 0:  # It is stored from the bottom up.
        return None
    luma, blue, red = [np.ndarray((plane.height, plane.line_size), np.uint8, plane) for plane in planes]
    rgb, is_full_range = rgb_in(room, height, width), picture.color_range == ColorRange.JPEG or form == "yuvj420p"
    _convert(luma, blue, red, _factors(matrix, is_full_range), rgb.reshape(height, -1))
    return rgb


def warm_up() -> None:
    """Load the kernel, so that the first picture costs no more than the next."""
    to_rgb(av.VideoFrame(RUN_PX, 2, "yuv420p"))


@cache
def _factors(matrix: int, is_full_range: bool) -> NDArray[np.int16]:
    """Of luma, of Cr in red, of Cb and Cr in green, and of Cb in blue; then what is added to all three."""
    red, blue = _SHARES[matrix]
    luma, chroma, black = (1, 1, 0) if is_full_range else (255 / 219, 255 / 224, 16)
    to_red, to_blue, green = 2 * (1 - red) * chroma, 2 * (1 - blue) * chroma, 1 - red - blue
    factors = [2 * luma, to_red, -to_blue * blue / green, -to_red * red / green, to_blue]
    # Half a level rounds the sum, and one step makes up for the products, which are rounded down.
    offset = (0.5 - black * luma) * 2**_FRACTION_BITS + 1
    return np.rint([*(factor * 2 ** (8 + _FRACTION_BITS) for factor in factors), offset]).astype(np.int16)


@kernel
def _convert(luma: Pixels, blue: Pixels, red: Pixels, factors: NDArray[np.int16], rgb: Pixels) -> None:
    """A row's last run overlaps the one before."""
    width, held = rgb.shape[1] // 3, (factors[0], factors[1], factors[2], factors[3], factors[4], factors[5])
    for row in range(len(rgb)):
        lines = luma[row], blue[row // 2], red[row // 2], rgb[row]
        for start in range(0, width, RUN_PX):
            prefetch(luma, (row + 4) * luma.shape[1] + start)
            prefetch(red if row & 1 else blue, (row // 2 + 2) * red.shape[1] + start // 2)
            prefetch(rgb, 3 * ((row + 1) * width + start))
            prefetch(rgb, 3 * ((row + 1) * width + start) + 48)
            _convert_run(lines, start if start + RUN_PX < width else width - RUN_PX, held)


@operation
def _convert_run(_: Any, lines: Any, x: Any, factors: Any) -> Any:
    return types.void(lines, types.intp, factors), _emit_run


def _emit_run(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    """`RUN_PX` pixels as vectors. The compiler does not find these steps in a plain loop."""
    shorts, longs = (ir.VectorType(ir.IntType(bits), RUN_PX) for bits in (16, 32))

    def address(line: int, count: int) -> Any:
        """Of the run in a line that has `count` bytes for it."""
        array = context.make_array(signature.args[0][line])(context, builder, builder.extract_value(arguments[0], line))
        first = builder.udiv(builder.mul(arguments[1], cgutils.intp_t(count)), cgutils.intp_t(RUN_PX))
        return builder.bitcast(builder.gep(array.data, [first]), ir.VectorType(ir.IntType(8), count).as_pointer())

    def pick(first: Any, second: Any, order: list[int]) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(cgutils.int32_t, len(order))(order))

    def times(values: Any, factor: Any) -> Any:
        product = builder.mul(builder.sext(values, longs), builder.sext(factor, longs))
        return builder.trunc(builder.ashr(product, longs(16)), shorts)

    def chroma(line: int) -> Any:
        samples = builder.load(address(line, RUN_PX // 2), align=1)
        doubled = builder.zext(pick(samples, samples, [x // 2 for x in range(RUN_PX)]), shorts)
        return builder.shl(builder.sub(doubled, shorts(128)), shorts(8))

    def level(total: Any) -> Any:
        value = builder.ashr(total, shorts(_FRACTION_BITS))
        for comparison, limit in (("<", shorts(0)), (">", shorts(255))):
            value = builder.select(builder.icmp_signed(comparison, value, limit), limit, value)
        return value

    gain, to_red, blue_to_green, red_to_green, to_blue, offset = (
        emit_spread(builder, factor, RUN_PX) for factor in cgutils.unpack_tuple(builder, arguments[2])
    )
    luma = builder.shl(builder.zext(builder.load(address(0, RUN_PX), align=1), shorts), shorts(7))
    grey, cb, cr = builder.add(times(luma, gain), offset), chroma(1), chroma(2)
    parts = times(cr, to_red), builder.add(times(cb, blue_to_green), times(cr, red_to_green)), times(cb, to_blue)
    red, green, blue = (level(builder.add(grey, part)) for part in parts)
    pairs = builder.or_(red, builder.shl(green, shorts(8))), blue
    first, second = (builder.bitcast(each, ir.VectorType(ir.IntType(8), 2 * RUN_PX)) for each in pairs)
    order = [2 * x + byte for x in range(RUN_PX) for byte in (0, 1, 2 * RUN_PX)]
    builder.store(pick(first, second, order), address(3, 3 * RUN_PX), align=1)
