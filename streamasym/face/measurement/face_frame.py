"""Reads the metrics off the anatomical points, in a frame that only the eyes set.

Three lines cross the eyes: through the outer corners, the inner corners and the irises. The horizontal is the mean of
their slants, in which a line counts as far as another agrees with it, so a corner that sags or an eye that rolls up is
outvoted. The midline crosses it at a right angle, through the point halfway between the inner corners.
"""

import math

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import inner, kernel
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import METRICS, Direction

# Each pair's point on the right; its partner is in the next row.
OUTER, INNER, IRIS = int(Point.EYE_OUTER_RIGHT), int(Point.EYE_INNER_RIGHT), int(Point.IRIS_RIGHT)
LINES, LINE_WEIGHTS = (OUTER, INNER, IRIS), (0.4, 0.3, 0.3)
# Two lines that differ by this much lend each other a quarter of their full support.
DISAGREEMENT_RAD = math.radians(1.2)
# Keeps a profile finite; its metrics are withheld.
MAX_TURN_RAD = 1.2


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


def read_metrics(face_mm: Floats, yaw_rad: float, pitch_rad: float) -> tuple[Floats, Floats]:
    """The metrics of a levelled face with foreshortening undone, and for each the terms by which a turn adds to it.

    A turn shifts a point sideways by its depth times the tangent of the yaw, and shears a nodding face. Every
    term is odd in the yaw, so that any weights keep the mirror law.
    """
    face, yaw_rad = face_mm.tolist(), min(max(yaw_rad, -MAX_TURN_RAD), MAX_TURN_RAD)
    stretch = {
        Direction.UP: 1 / math.cos(min(abs(pitch_rad), MAX_TURN_RAD)),
        Direction.ACROSS: 1 / math.cos(yaw_rad),
        Direction.ANGLE: 1.0,
    }
    tangent = math.tan(yaw_rad)
    depths = [(face[metric.depth_of[0]][2] + face[metric.depth_of[-1]][2]) / 2 for metric in METRICS]
    terms = np.array([(tangent, tangent**3, tangent * pitch_rad, tangent * depth) for depth in depths])
    return np.array([stretch[metric.direction] * metric.formula(face) for metric in METRICS]), terms
