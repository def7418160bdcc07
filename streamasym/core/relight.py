"""Takes one-sided light out of a normalised face, so that its D-face shows shape and marks alone."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel

CELL_PX = 8
# Keeps the gain near 1 where both sides are black.
BLACK_LEVEL = 2.0


@kernel
def even_out_light(face: Floats) -> Floats:
    """The face with each side scaled to the mean illumination of both. A symmetric face is left as it is.

    Illumination is the face blurred by about 7 pixels; the sharp edge of a cast shadow is finer, and stays.
    """
    light = _smooth_rows(_smooth_rows(_cell_means(face)).T.copy()).T
    height, width = face.shape
    lines = np.empty((len(light), width), np.float32)
    for column in range(width):
        cell, share = _between_cells(column, light.shape[1])
        for row in range(len(light)):
            lines[row, column] = light[row, cell] + share * (light[row, cell + 1] - light[row, cell])

    even, line = np.empty_like(face), np.empty(width, np.float32)
    for row in range(height):
        cell, share = _between_cells(row, len(light))
        for column in range(width):
            level = lines[cell, column] + share * (lines[cell + 1, column] - lines[cell, column])
            line[column] = max(level, np.float32(0)) + np.float32(BLACK_LEVEL)
        for column in range(width):
            both = line[column] + line[np.uint64(width - 1 - column)]
            even[row, column] = face[row, column] * both / (line[column] + line[column])
    return even


@kernel
def _cell_means(face: Floats) -> Floats:
    cells = np.zeros((face.shape[0] // CELL_PX, face.shape[1] // CELL_PX), np.float32)
    for row in range(face.shape[0]):
        for cell in range(cells.shape[1]):
            total = np.float32(0)
            for offset in range(CELL_PX):
                total += face[row, cell * CELL_PX + offset]
            cells[row // CELL_PX, cell] += total / CELL_PX**2
    return cells


@kernel
def _smooth_rows(cells: Floats) -> Floats:
    """A 1-2-1 filter down the columns. The end rows stay, so that a slope passes unchanged."""
    smooth = cells.copy()
    for row in range(1, len(cells) - 1):
        for column in range(cells.shape[1]):
            smooth[row, column] = (cells[row - 1, column] + 2 * cells[row, column] + cells[row + 1, column]) / 4
    return smooth


@kernel
def _between_cells(pixel: int, cells: int) -> tuple[int, np.float32]:
    """The cell before a pixel, and how far the pixel is toward the next; past the end centres, the slope goes on."""
    position = (pixel + 0.5) / CELL_PX - 0.5
    cell = min(max(int(position), 0), cells - 2)
    return cell, np.float32(position - cell)
