"""Reads the figures off the anatomical points, in a frame that only the eye corners set.

The horizontal runs from the middle of the right eye's two corners to the middle of the left eye's. The midline
crosses it at a right angle, through the point halfway between the inner corners.
"""

import math

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel
from streamasym.face.landmarks.points import Point

# Each pair's point on the right; its partner is in the next row.
OUTER, INNER, IRIS = int(Point.EYE_OUTER_RIGHT), int(Point.EYE_INNER_RIGHT), int(Point.IRIS_RIGHT)
UPPER_LID, LOWER_LID, BROW = int(Point.LID_UPPER_RIGHT), int(Point.LID_LOWER_RIGHT), int(Point.BROW_RIGHT)
WING, MOUTH, CHIN = int(Point.NOSE_WING_RIGHT), int(Point.MOUTH_RIGHT), int(Point.CHIN)
TURN_TERMS = 4
# Keeps a profile finite; its figures are withheld.
MAX_TURN_RAD = 1.2


@kernel
def level(anatomy: Floats, mm_per_px: float) -> Floats:
    """The points in mm: toward the subject's left of the midline, up from the inner corners, and behind them."""
    cos, sin = _direction(
        anatomy[OUTER + 1, 0] - anatomy[OUTER, 0] + (anatomy[INNER + 1, 0] - anatomy[INNER, 0]),
        anatomy[OUTER + 1, 1] - anatomy[OUTER, 1] + (anatomy[INNER + 1, 1] - anatomy[INNER, 1]),
    )
    face = np.empty((len(anatomy), 3))
    for row in range(len(anatomy)):
        for axis in range(3):
            middle = (np.float64(anatomy[INNER, axis]) + anatomy[INNER + 1, axis]) / 2
            face[row, axis] = (anatomy[row, axis] - middle) * mm_per_px
        x, y = face[row, 0], face[row, 1]
        face[row, 0], face[row, 1] = cos * x + sin * y, sin * x - cos * y
    return face


@kernel
def read_metrics(face: Floats, yaw_rad: float, pitch_rad: float) -> tuple[Floats, Floats]:
    """The figures of a levelled face with foreshortening undone, and for each the terms by which a turn adds to it.

    A turn shifts a point sideways by its depth times the tangent of the yaw, and shears a nodding face. Every
    term is odd in the yaw, so that any weights keep the mirror law.
    """
    yaw_rad = min(max(yaw_rad, -MAX_TURN_RAD), MAX_TURN_RAD)
    wider, taller = 1 / math.cos(yaw_rad), 1 / math.cos(min(abs(pitch_rad), MAX_TURN_RAD))
    values = np.empty(7)
    values[0] = taller * _rise(face, BROW)
    values[1] = taller * (_rise(face, UPPER_LID) - _rise(face, LOWER_LID))
    values[2] = _canthal_tilt_deg(face)
    values[3] = wider * (face[WING, 0] + face[WING + 1, 0])
    values[4] = taller * _rise(face, MOUTH)
    values[5] = wider * (face[MOUTH, 0] + face[MOUTH + 1, 0])
    values[6] = wider * face[CHIN, 0]

    tangent = math.tan(yaw_rad)
    terms = np.empty((7, TURN_TERMS))
    for metric, row in enumerate((BROW, UPPER_LID, OUTER, WING, MOUTH, MOUTH, CHIN)):
        depth_mm = (face[row, 2] + face[min(row + 1, CHIN), 2]) / 2
        terms[metric, 0], terms[metric, 1] = tangent, tangent**3
        terms[metric, 2], terms[metric, 3] = tangent * pitch_rad, tangent * depth_mm
    return values, terms


@kernel
def _rise(face: Floats, right: int) -> float:
    return face[right + 1, 1] - face[right, 1]


@kernel
def _canthal_tilt_deg(face: Floats) -> float:
    """Against the line through the irises, since the corners' own line would follow a corner that sags."""
    left = math.atan2(face[OUTER + 1, 1] - face[INNER + 1, 1], face[OUTER + 1, 0] - face[INNER + 1, 0])
    right = math.atan2(face[OUTER, 1] - face[INNER, 1], face[INNER, 0] - face[OUTER, 0])
    irises = math.atan2(_rise(face, IRIS), face[IRIS + 1, 0] - face[IRIS, 0])
    return math.degrees(left - right - 2 * irises)


@kernel
def _direction(x: float, y: float) -> tuple[float, float]:
    angle_rad = math.atan2(np.float64(y), np.float64(x))
    return math.cos(angle_rad), math.sin(angle_rad)
