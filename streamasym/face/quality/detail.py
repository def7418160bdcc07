"""How much fine detail a normalised face holds."""

from streamasym.core.arrays import Floats
from streamasym.core.jit import inner, kernel
from streamasym.core.lanes import LANES, load, spread, sum_of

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


@inner
def _excess(one_apart: float, two_apart: float, six_apart: float) -> float:
    return max(12 * (two_apart - one_apart) / (six_apart + FLAT_ENERGY) - 1, 0.0)


@inner
def _energy(face: Floats, down: int, across: int) -> float:
    """Over pairs centred on the window, so that a mirrored face gives the same."""
    stride, squares, extra = face.shape[1], spread(0.0), 0.0
    left, width = MARGIN - (across + 1) // 2, stride - 2 * MARGIN
    for row in range(TOP - down // 2, BOTTOM - down // 2):
        for at in range(row * stride + left, row * stride + left + width, LANES):
            step = load(face, at + down * stride + across) - load(face, at)
            squares += step * step
        if across % 2:
            last = face[row + down, left + width + across] - face[row, left + width]
            extra += last * last
    return (sum_of(squares) + extra) / ((BOTTOM - TOP) * (width + across % 2))
