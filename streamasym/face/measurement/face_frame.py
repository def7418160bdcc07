"""Puts the anatomical points in a frame that only the eyes set.

Three lines cross the eyes: through the outer corners, the inner corners and the irises. The horizontal is the mean of
their slants, in which a line counts as far as another agrees with it, so a corner that sags or an eye that rolls up is
outvoted. The midline crosses it at a right angle, through the point halfway between the inner corners.
"""

import math

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import inner, kernel
from streamasym.face.landmarks.points import Point

# Each pair's point on the right; its partner is in the next row.
OUTER, INNER, IRIS = int(Point.EYE_OUTER_RIGHT), int(Point.EYE_INNER_RIGHT), int(Point.IRIS_RIGHT)
LINES, LINE_WEIGHTS = (OUTER, INNER, IRIS), (0.4, 0.3, 0.3)
# Two lines that differ by this much lend each other a quarter of their full support.
DISAGREEMENT_RAD = math.radians(1.2)


@kernel
def level(anatomy: Floats, mm_per_px: float) -> Floats:
    """The points in mm: toward the subject's left of the midline, up from the inner corners, and behind them."""
    roll_rad = _horizontal_rad(anatomy)
    cos, sin = math.cos(roll_rad), math.sin(roll_rad)
    face = np.empty((len(anatomy), 3))
    for row in range(len(anatomy)):
        for axis in range(3):
            middle = (np.float64(anatomy[INNER, axis]) + anatomy[INNER + 1, axis]) / 2
            face[row, axis] = (anatomy[row, axis] - middle) * mm_per_px
        x, y = face[row, 0], face[row, 1]
        face[row, 0], face[row, 1] = cos * x + sin * y, sin * x - cos * y
    return face


@inner
def _horizontal_rad(anatomy: Floats) -> float:
    slants = np.empty(len(LINES))
    for line, row in enumerate(LINES):
        right, left = anatomy[row], anatomy[row + 1]
        slants[line] = math.atan2(np.float64(left[1]) - right[1], np.float64(left[0]) - right[0])
        slants[line] = slants[0] + (slants[line] - slants[0] + math.pi) % math.tau - math.pi
    total = weights = 0.0
    for line in range(len(LINES)):
        for other in range(len(LINES)):
            if other != line:
                weight = LINE_WEIGHTS[line] / (1 + ((slants[line] - slants[other]) / DISAGREEMENT_RAD) ** 2) ** 2
                total, weights = total + weight * slants[line], weights + weight
    return total / weights
