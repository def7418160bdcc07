"""The three-point normalisation of Liu et al. 2001, section 2.1."""

import math

import numpy as np
from numpy.typing import NDArray

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.jit import inner, kernel

FACE_PX = 128
LUMA = (77, 150, 29)
U = np.uint64

# The paper's (40, 48), (88, 48) and (64, 84) count from the image's edge. With pixel centres at
# integers they move by half a pixel, which puts the midline between columns 63 and 64.
CANONICAL_TRIANGLE = np.array([[39.5, 47.5], [87.5, 47.5], [63.5, 83.5]])

_TO_TRIANGLE_WEIGHTS = np.linalg.inv(np.vstack([CANONICAL_TRIANGLE.T, np.ones(3)]))


def normalising_matrix(triangle: Floats) -> Floats:
    """The 2x3 map from the normalised face to the image.

    `triangle` holds the subject's right inner canthus, left inner canthus and philtrum, as (x, y).
    """
    return triangle[:, :2].T @ _TO_TRIANGLE_WEIGHTS


_Levels = NDArray[np.uint16]


def normalise(image: Pixels, triangle: Floats, out: Floats | None = None) -> Floats:
    """The 128x128 face in grey levels (float32), from an RGB image. Beyond the image its edge repeats."""
    face = np.empty((FACE_PX, FACE_PX), np.float32) if out is None else out
    _filter_and_sample(np.ascontiguousarray(image).reshape(len(image), -1), normalising_matrix(triangle), face)
    return face


# The kernels below work on flat arrays of 16-bit levels in steps of 1/256, with unsigned indices and no views in their
# loops. That is what lets the compiler filter 16 or 32 pixels at a time.


@kernel
def _filter_and_sample(rows: Pixels, matrix: Floats, face: Floats) -> None:
    taps_x = low_pass_taps(math.hypot(matrix[0, 0], matrix[0, 1]))
    taps_y = low_pass_taps(math.hypot(matrix[1, 0], matrix[1, 1]))
    left, width = _span(matrix[0], rows.shape[1] // 3)
    top, height = _span(matrix[1], rows.shape[0])
    stride = width + len(taps_x) - 1
    levels = _grey_window(rows, left - len(taps_x) // 2, top - len(taps_y) // 2, stride, height + len(taps_y) - 1)
    levels = _convolve(levels, taps_y, stride, stride * height)
    levels = _convolve(levels, taps_x, 1, stride * height - len(taps_x) + 1)

    last_x, last_y = np.float32(width - 2), np.float32(height - 2)
    step_x, step_y, zero = np.float32(matrix[0, 0]), np.float32(matrix[1, 0]), np.float32(0)
    across, down, above = np.empty(FACE_PX, np.float32), np.empty(FACE_PX, np.float32), np.empty(FACE_PX, np.uint32)
    upper, lower = np.empty(FACE_PX, np.uint32), np.empty(FACE_PX, np.uint32)
    for row in range(FACE_PX):
        first_x = np.float32(matrix[0, 1] * row + matrix[0, 2] - left)
        first_y = np.float32(matrix[1, 1] * row + matrix[1, 2] - top)
        for column in range(FACE_PX):
            x, y = first_x + step_x * np.float32(column), first_y + step_y * np.float32(column)
            x, y = x if x > zero else zero, y if y > zero else zero
            x, y = x if x < last_x else last_x, y if y < last_y else last_y
            whole_x, whole_y = np.int32(x), np.int32(y)
            across[column], down[column] = x - np.float32(whole_x), y - np.float32(whole_y)
            above[column] = whole_y * np.int32(stride) + whole_x
        for column in range(FACE_PX):
            upper[column] = _pair(levels, U(above[column]))
            lower[column] = _pair(levels, U(above[column]) + U(stride))
        for column in range(FACE_PX):
            near, far = _between(upper[column], across[column]), _between(lower[column], across[column])
            face[row, column] = (near + down[column] * (far - near)) * np.float32(1 / 256)


@inner
def _pair(levels: _Levels, index: np.uint64) -> np.uint32:
    """A level and the next, which compiles to one load."""
    return np.uint32(levels[index]) | np.uint32(np.uint32(levels[index + U(1)]) << np.uint32(16))


@inner
def _between(pair: np.uint32, share: np.float32) -> np.float32:
    first, second = np.float32(np.int32(pair & np.uint32(0xFFFF))), np.float32(np.int32(pair >> np.uint32(16)))
    return first + share * (second - first)


@inner
def low_pass_taps(shrink: float) -> Floats:
    """The Gaussian that widens a pixel's own blur of 0.5 to 0.5 of a pixel `shrink` times as large."""
    sigma = 0.5 * math.sqrt(max(shrink * shrink - 1, 1e-6))
    radius = int(2.5 * sigma + 0.5)
    taps, total = np.empty(2 * radius + 1, np.float32), 0.0
    for offset in range(-radius, radius + 1):
        total += math.exp(-0.5 * offset * offset / (sigma * sigma))
    for offset in range(-radius, radius + 1):
        taps[radius + offset] = math.exp(-0.5 * offset * offset / (sigma * sigma)) / total
    return taps


@inner
def _span(axis: Floats, size: int) -> tuple[int, int]:
    """The first pixel and the count that the face covers along an axis, with one to spare at the end."""
    reach_x, reach_y = axis[0] * (FACE_PX - 1), axis[1] * (FACE_PX - 1)
    low = min(max(axis[2] + min(reach_x, 0) + min(reach_y, 0), 0), size - 1)
    high = min(max(axis[2] + max(reach_x, 0) + max(reach_y, 0), 0), size - 1)
    return int(low), math.ceil(high) - int(low) + 2


@inner
def _grey_window(rows: Pixels, left: int, top: int, width: int, height: int) -> _Levels:
    """Rec. 601 luma of a window that may reach past the image."""
    grey, colours = np.empty(height * width, np.uint16), rows.reshape(-1)
    start, stop = max(-left, 0), min(width, rows.shape[1] // 3 - left)
    for row in range(height):
        source = U(min(max(top + row, 0), len(rows) - 1) * rows.shape[1] + 3 * (left + start))
        target = U(row * width + start)
        for x in range(U(stop - start)):
            at = source + U(3) * x
            grey[target + x] = LUMA[0] * colours[at] + LUMA[1] * colours[at + U(1)] + LUMA[2] * colours[at + U(2)]
        for x in range(start):
            grey[row * width + x] = grey[target]
        for x in range(stop, width):
            grey[row * width + x] = grey[row * width + stop - 1]
    return grey


@inner
def _convolve(levels: _Levels, taps: Floats, step: int, count: int) -> _Levels:
    """For each of the first `count` levels, the weighted mean of those from it on, `step` apart."""
    radius = len(taps) // 2
    if not radius:
        return levels
    # Two levels that share a tap are averaged first, so the weights are doubled.
    weights, rest = np.empty(radius, np.uint16), np.int64(65536)
    for tap in range(radius):
        weights[tap] = taps[tap] * 131072
        rest -= np.int64(weights[tap])
    middle = np.uint16(rest if rest < 65536 else 65535)
    smooth, centre = np.empty(count, np.uint16), levels[radius * step :]
    for index in range(count):
        # Each product is rounded down, by half a step on average.
        smooth[index] = _share(centre[index], middle) + radius // 2
    for tap in range(radius):
        weight, near, far = weights[tap], levels[tap * step :], levels[(2 * radius - tap) * step :]
        for index in range(count):
            smooth[index] += _share(np.uint16((np.uint32(near[index]) + np.uint32(far[index]) + 1) >> 1), weight)
    return smooth


@inner
def _share(level: np.uint16, weight: np.uint16) -> np.uint16:
    return np.uint16(np.uint32(np.uint32(level) * np.uint32(weight)) >> np.uint32(16))
