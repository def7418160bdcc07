"""How much fine detail a normalised face holds."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel

TOP, BOTTOM, MARGIN = 32, 112, 16
# The normalisation squeezes a face from top to bottom, which makes its edges that much finer.
DOWN_PER_ACROSS = 1.8
# In squared grey levels; a flat picture has no detail, whatever its rounding errors.
FLAT_ENERGY = 0.25


@kernel
def fine_detail(face: Floats) -> float:
    """0 for a smooth picture, about 0.8 for a sharp face. The poorer of across and down, to catch motion blur.

    With E(k) the mean squared difference of pixels k apart, a smooth picture has E(k) in proportion to k squared,
    so that 12 (E(2) - E(1)) / E(6) is 1; edges raise it. Contrast cancels, and pixel noise can only lower it.
    """
    across = _excess(_energy(face, 0, 1), _energy(face, 0, 2), _energy(face, 0, 6))
    down = _excess(_energy(face, 1, 0), _energy(face, 2, 0), _energy(face, 6, 0))
    return min(across, down / DOWN_PER_ACROSS)


@kernel
def _excess(one_apart: float, two_apart: float, six_apart: float) -> float:
    return max(12 * (two_apart - one_apart) / (six_apart + FLAT_ENERGY) - 1, 0.0)


@kernel
def _energy(face: Floats, down: int, across: int) -> float:
    """Over pairs centred on the window, so that a mirrored face gives the same."""
    left, width = MARGIN - (across + 1) // 2, face.shape[1] - 2 * MARGIN + across % 2
    columns = np.zeros(width, np.float32)
    for row in range(TOP - down // 2, BOTTOM - down // 2):
        first, second = face[row, left : left + width], face[row + down, left + across :]
        for column in range(width):
            step = second[column] - first[column]
            columns[column] += step * step
    total = 0.0
    for column in range(width):
        total += columns[column]
    return total / ((BOTTOM - TOP) * width)
