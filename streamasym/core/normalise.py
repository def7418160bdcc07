"""The three-point normalisation of Liu et al. 2001, section 2.1."""

import math

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.jit import kernel

FACE_PX = 128

# The paper's (40, 48), (88, 48) and (64, 84) count from the image's edge. With pixel centres at
# integers they move by half a pixel, which puts the midline between columns 63 and 64.
CANONICAL_TRIANGLE = np.array([[39.5, 47.5], [87.5, 47.5], [63.5, 83.5]])

_TO_TRIANGLE_WEIGHTS = np.linalg.inv(np.vstack([CANONICAL_TRIANGLE.T, np.ones(3)]))


def normalising_matrix(triangle: Floats) -> Floats:
    """The 2x3 map from the normalised face to the image.

    `triangle` holds the subject's right inner canthus, left inner canthus and philtrum, as (x, y).
    """
    return triangle[:, :2].T @ _TO_TRIANGLE_WEIGHTS


def normalise(image: Pixels, triangle: Floats, out: Floats | None = None) -> Floats:
    """The 128x128 face in grey levels (float32), from an RGB image. Beyond the image its edge repeats."""
    face = np.empty((FACE_PX, FACE_PX), np.float32) if out is None else out
    _filter_and_sample(np.ascontiguousarray(image).reshape(len(image), -1), normalising_matrix(triangle), face)
    return face


@kernel
def _filter_and_sample(rows: Pixels, matrix: Floats, face: Floats) -> None:
    taps_x = low_pass_taps(math.hypot(matrix[0, 0], matrix[0, 1]))
    taps_y = low_pass_taps(math.hypot(matrix[1, 0], matrix[1, 1]))
    left, width = _span(matrix[0], rows.shape[1] // 3)
    top, height = _span(matrix[1], rows.shape[0])
    grey = _grey_window(
        rows,
        left - len(taps_x) // 2,
        top - len(taps_y) // 2,
        width + len(taps_x) - 1,
        height + len(taps_y) - 1,
    )
    smooth = _convolve(grey, taps_x, taps_y)
    last_x, last_y = np.float32(width - 2), np.float32(height - 2)
    step_x, step_y, zero = np.float32(matrix[0, 0]), np.float32(matrix[1, 0]), np.float32(0)
    flat = smooth.reshape(-1)
    stride = np.uint32(width)
    for row in range(FACE_PX):
        first_x = np.float32(matrix[0, 1] * row + matrix[0, 2] - left)
        first_y = np.float32(matrix[1, 1] * row + matrix[1, 2] - top)
        for column in range(FACE_PX):
            x = min(max(first_x + step_x * np.float32(column), zero), last_x)
            y = min(max(first_y + step_y * np.float32(column), zero), last_y)
            whole_x, whole_y = np.floor(x), np.floor(y)
            across, down = x - whole_x, y - whole_y
            above = np.uint32(np.uint32(whole_y) * stride + np.uint32(whole_x))
            below = np.uint32(above + stride)
            upper = flat[above] + across * (flat[above + np.uint32(1)] - flat[above])
            lower = flat[below] + across * (flat[below + np.uint32(1)] - flat[below])
            face[row, column] = upper + down * (lower - upper)


@kernel
def low_pass_taps(shrink: float) -> Floats:
    """The Gaussian that widens a pixel's own blur of 0.5 to 0.5 of a pixel `shrink` times as large."""
    sigma = 0.5 * math.sqrt(max(shrink * shrink - 1, 1e-6))
    radius = int(2.5 * sigma + 0.5)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return (taps / taps.sum()).astype(np.float32)


@kernel
def _span(axis: Floats, size: int) -> tuple[int, int]:
    """The first pixel and the count that the face covers along an axis, with one to spare at the end."""
    reach_x, reach_y = axis[0] * (FACE_PX - 1), axis[1] * (FACE_PX - 1)
    low = min(max(axis[2] + min(reach_x, 0) + min(reach_y, 0), 0), size - 1)
    high = min(max(axis[2] + max(reach_x, 0) + max(reach_y, 0), 0), size - 1)
    return int(low), math.ceil(high) - int(low) + 2


@kernel
def _grey_window(rows: Pixels, left: int, top: int, width: int, height: int) -> Floats:
    """Rec. 601 luma of a window that may reach past the image."""
    grey = np.empty((height, width), np.float32)
    start, stop = max(-left, 0), min(width, rows.shape[1] // 3 - left)
    red, green, blue = np.float32(0.299), np.float32(0.587), np.float32(0.114)
    for row in range(height):
        source = rows[min(max(top + row, 0), len(rows) - 1), 3 * (left + start) : 3 * (left + stop)]
        inside = grey[row, start:stop]
        for x in range(len(inside)):
            inside[x] = (
                red * np.float32(source[3 * x])
                + green * np.float32(source[3 * x + 1])
                + blue * np.float32(source[3 * x + 2])
            )
        for x in range(start):
            grey[row, x] = inside[0]
        for x in range(stop, width):
            grey[row, x] = inside[-1]
    return grey


@kernel
def _convolve(grey: Floats, taps_x: Floats, taps_y: Floats) -> Floats:
    """A separable filter, kept only where it lies wholly inside."""
    smooth = np.zeros((grey.shape[0] - len(taps_y) + 1, grey.shape[1] - len(taps_x) + 1), np.float32)
    line = np.empty(grey.shape[1], np.float32)
    for row in range(len(smooth)):
        line[:] = 0
        for tap, weight in enumerate(taps_y):
            _add_scaled(line, grey[row + tap], weight)
        for tap, weight in enumerate(taps_x):
            _add_scaled(smooth[row], line[tap:], weight)
    return smooth


@kernel
def _add_scaled(total: Floats, term: Floats, weight: float) -> None:
    for index in range(len(total)):
        total[index] += weight * term[index]
