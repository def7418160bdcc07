"""How a normalised face is lit."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import inner, kernel

CELL_PX = 8
# The first rows of cells on the forehead and upper cheeks: clear of the eyes, and above a beard.
CELL_ROWS = (8, 16, 24, 32, 56, 64)
# Counted from the edge. They stop short of the nose, whose sides change most when the head turns.
CELLS_PER_ROW = 6
# Keeps the ratio of two black cells at zero.
BLACK_LEVEL = 2.0

TOP, BOTTOM, MARGIN = 32, 112, 16
HIGHLIGHT_SHARE = 0.1
# Skin loses its red channel well before its grey level reaches 255.
CLIPPING_FROM_LEVEL = 235


@kernel
def side_light(face: Floats) -> float:
    """How one-sided the light is, from -1 (on the subject's right only) through 0 to 1 (on their left only).

    It is (left - right) / (left + right), averaged over the middle half of 36 mirrored pairs of cells. A ratio
    does not depend on skin tone, and the trimming discards a fringe, a glint or a mole.
    """
    ratios = np.empty(len(CELL_ROWS) * CELLS_PER_ROW)
    columns = np.empty(face.shape[1], np.float32)
    count = 0
    for top in CELL_ROWS:
        columns[:] = BLACK_LEVEL * CELL_PX
        for row in range(top, top + CELL_PX):
            for column in range(len(columns)):
                columns[column] += face[row, column]
        for cell in range(CELLS_PER_ROW):
            right = left = 0.0
            for column in range(cell * CELL_PX, (cell + 1) * CELL_PX):
                right += columns[column]
                left += columns[len(columns) - 1 - column]
            _insert_in_order(ratios, count, (left - right) / (left + right))
            count += 1
    total = 0.0
    for index in range(count // 4, count - count // 4):
        total += ratios[index]
    return total / (count - 2 * (count // 4))


@kernel
def highlight_and_clipping(face: Floats) -> tuple[float, float]:
    """The mean grey level of the face's brightest tenth, and the share of the face that is burnt out.

    Highlights tell of the light more than of the skin, which sets the mean.
    """
    counts = np.zeros(256, np.int32)
    for row in range(TOP, BOTTOM, 2):
        for column in range(MARGIN, face.shape[1] - MARGIN):
            counts[min(max(int(face[row, column] + np.float32(0.5)), 0), 255)] += 1
    total = (BOTTOM - TOP) // 2 * (face.shape[1] - 2 * MARGIN)
    wanted = HIGHLIGHT_SHARE * total
    highlight = clipped = 0.0
    for level in range(255, -1, -1):
        taken = min(counts[level], wanted)
        wanted -= taken
        highlight += taken * level
        clipped += counts[level] * max(level - CLIPPING_FROM_LEVEL, 0) / (255 - CLIPPING_FROM_LEVEL)
    return highlight / (HIGHLIGHT_SHARE * total), clipped / total


@inner
def _insert_in_order(values: Floats, count: int, value: float) -> None:
    """numba's own sort takes seconds to compile."""
    while count and values[count - 1] > value:
        values[count] = values[count - 1]
        count -= 1
    values[count] = value
