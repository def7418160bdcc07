"""Takes one-sided light out of a normalised face, so that its D-face shows shape and marks alone."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel
from streamasym.core.lanes import LANES, greater, load, reverse, spread, store
from streamasym.core.normalise import FACE_PX

CELL_PX = 8
CELLS = FACE_PX // CELL_PX
# Keeps the gain near 1 where both sides are black.
BLACK_LEVEL = 2.0


def _spreading() -> Floats:
    """The share of each cell in each pixel along an axis, as (cell, pixel).

    The cells are smoothed 1-2-1, but the end ones stay, so that a slope passes unchanged. Pixels lie on the lines
    between the cells' centres, which go on past the ends.
    """
    smoothing = np.eye(CELLS)
    smoothing[1:-1] = (smoothing[:-2] + 2 * smoothing[1:-1] + smoothing[2:]) / 4
    places = (np.arange(FACE_PX) + 0.5) / CELL_PX - 0.5
    before = np.clip(places.astype(int), 0, CELLS - 2)
    shares = (places - before)[:, None]
    return np.ascontiguousarray(((1 - shares) * smoothing[before] + shares * smoothing[before + 1]).T, np.float32)


_SPREADING = _spreading()


def even_out_light(face: Floats) -> Floats:
    """The face with each side scaled to the mean illumination of both. A symmetric face is left as it is.

    Illumination is the face blurred by about 7 pixels; the sharp edge of a cast shadow is finer, and stays.
    """
    return _even_out(np.ascontiguousarray(face, np.float32).reshape(FACE_PX, FACE_PX), _SPREADING)


@kernel
def _even_out(face: Floats, spreading: Floats) -> Floats:
    even, lines = np.empty((FACE_PX, FACE_PX), np.float32), np.empty((CELLS + 1, FACE_PX), np.float32)
    for band in range(CELLS):
        for column in range(0, FACE_PX, LANES):
            total = spread(0.0)
            for row in range(band * CELL_PX, (band + 1) * CELL_PX):
                total += load(face, row * FACE_PX + column)
            store(lines, CELLS * FACE_PX + column, total / CELL_PX**2)
            store(lines, band * FACE_PX + column, spread(0.0))
        for cell in range(CELLS):
            mean = 0.0
            for column in range(cell * CELL_PX, (cell + 1) * CELL_PX):
                mean += lines[CELLS, column]
            for column in range(0, FACE_PX, LANES):
                at = band * FACE_PX + column
                store(lines, at, load(lines, at) + load(spreading, cell * FACE_PX + column) * mean)
    for row in range(FACE_PX):
        for column in range(0, FACE_PX // 2, LANES):
            own = other = spread(0.0)
            opposite, nearest = FACE_PX - LANES - column, row // CELL_PX
            for band in range(max(nearest - 2, 0), min(nearest + 3, CELLS)):
                own += load(lines, band * FACE_PX + column) * spreading[band, row]
                other += load(lines, band * FACE_PX + opposite) * spreading[band, row]
            own, other = greater(own, spread(0.0)) + BLACK_LEVEL, greater(other, spread(0.0)) + BLACK_LEVEL
            for at, light, both in ((column, own, own + reverse(other)), (opposite, other, other + reverse(own))):
                store(even, row * FACE_PX + at, load(face, row * FACE_PX + at) * both / (light + light))
    return even
