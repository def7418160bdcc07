"""Reads each side's own values off a levelled face. docs/reference/sides.md has the method."""

import math

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import inner, kernel
from streamasym.face.landmarks.points import PARTNERS, Point
from streamasym.face.measurement.side_metrics import PUPIL_SEEN_FROM_MM, SIDE_METRICS, Reading

AGREED = ("brow_height_mm", "eye_opening_mm", "mouth_height_mm", "mouth_reach_mm")
"""The differences that share points with these values."""
POSE_TERMS = 4
# The mean of the London Set. It stands in for the pupil of a shut eye.
PUPIL_ABOVE_CORNERS_MM = 3.0
SHUT_BELOW_MM = 1.0

# Each pair's point on the right; its partner is in the next row.
OUTER, INNER, IRIS = int(Point.EYE_OUTER_RIGHT), int(Point.EYE_INNER_RIGHT), int(Point.IRIS_RIGHT)
UPPER, LOWER, BROW = int(Point.LID_UPPER_RIGHT), int(Point.LID_LOWER_RIGHT), int(Point.BROW_RIGHT)
MOUTH, LIP, LIP_MIDDLE = int(Point.MOUTH_RIGHT), int(Point.LOWER_LIP_OUTER_RIGHT), int(Point.LOWER_LIP_OUTER_MIDDLE)


def _lines() -> tuple[Floats, Floats]:
    """For each column, the weight of each point; and its reading, its side (1 is left, 0 none) and its least gap."""
    weights, kinds = [], []
    for metric in SIDE_METRICS:
        right = np.array([metric.line.get(point, 0.0) for point in Point])
        for side in (1, -1) if metric.paired else (0,):
            weights.append(right[PARTNERS] if side == 1 else right)
            kinds.append((metric.reading, side, metric.min_gap_mm))
    return np.array(weights), np.array(kinds, float)


LINES, KINDS = _lines()


@kernel
def read_sides(
    face_mm: Floats,
    agreed: tuple[float, float, float, float],
    turn_rad: tuple[float, float],
    lines: Floats,
    kinds: Floats,
    pose_weights: Floats,
) -> Floats:
    """A row for each line: its value, NaN where the eye is too narrow; then the part that a pose alters, and the terms.

    `face_mm` is changed. `agreed` has the values of `AGREED`, NaN where they are withheld. `turn_rad` is yaw and pitch.
    """
    yaw, pitch = turn_rad
    for row in range(len(face_mm)):
        face_mm[row, 0] /= math.cos(yaw)
        face_mm[row, 1] /= math.cos(pitch)
    _agree_at_eyes(face_mm, agreed[0], agreed[1])
    _agree_at_mouth(face_mm, agreed[2], agreed[3])
    turn, nod, read = math.tan(yaw), math.tan(pitch), np.zeros((len(lines), 2 + POSE_TERMS))
    for line in range(len(lines)):
        reading, side = kinds[line, 0], kinds[line, 1]
        x = y = depth = 0.0
        for row in range(len(face_mm)):
            weight = lines[line, row]
            if weight != 0:
                x, y = x + weight * face_mm[row, 0], y + weight * face_mm[row, 1]
                depth += abs(weight) * face_mm[row, 2]
        part = x if reading == Reading.OFFSET.value else y
        read[line, 1] = part
        # A mirror leaves a side's terms as they are, and changes the sign of the others.
        terms = read[line, 2:]
        if side != 0:
            terms[0], terms[1] = nod, turn**2
        else:
            terms[0], terms[1], terms[2], terms[3] = turn, turn**3, turn * nod, turn * depth
        for term in range(POSE_TERMS):
            part -= pose_weights[line, term] * terms[term]
        if reading == Reading.LENGTH.value:
            part = math.hypot(x, part)
        elif reading == Reading.ANGLE.value:
            part = math.degrees(math.atan2(part, side * x))
        elif reading == Reading.GAP.value and part < 0:
            part = 0.0
        least_gap_mm = kinds[line, 2]
        read[line, 0] = math.nan if least_gap_mm > 0 and _gap(face_mm, int(side > 0)) < least_gap_mm else part
    return read


@inner
def _gap(face: Floats, side: int) -> float:
    return face[UPPER + side, 1] - face[LOWER + side, 1]


@inner
def _set_rise(face: Floats, right: int, rise_mm: float) -> None:
    """Move a pair apart, so that the left one is this much higher."""
    if math.isfinite(rise_mm):
        middle = (face[right, 1] + face[right + 1, 1]) / 2
        face[right, 1], face[right + 1, 1] = middle - rise_mm / 2, middle + rise_mm / 2


@inner
def _agree_at_eyes(face: Floats, brow_height_mm: float, eye_opening_mm: float) -> None:
    """The gaps share their correction by their size, so a shut eye stays shut. A hidden pupil takes the usual place."""
    _set_rise(face, BROW, brow_height_mm)
    right, left = _gap(face, 0), _gap(face, 1)
    share = (eye_opening_mm - left + right) / (left + right) if math.isfinite(eye_opening_mm) else 0.0
    for side in range(2):
        pupil = face[IRIS + side, 1]
        for lid in (UPPER, LOWER):
            face[lid + side, 1] += (face[lid + side, 1] - pupil) * (share if side else -share)
        hidden = min(max((PUPIL_SEEN_FROM_MM - _gap(face, side)) / (PUPIL_SEEN_FROM_MM - SHUT_BELOW_MM), 0.0), 1.0)
        usual = (face[OUTER + side, 1] + face[INNER + side, 1]) / 2 + PUPIL_ABOVE_CORNERS_MM
        face[IRIS + side, 1] += hidden * (usual - pupil)


@inner
def _agree_at_mouth(face: Floats, height_mm: float, reach_mm: float) -> None:
    """The lower lip's border follows the corners sideways. Its middle then slides along it to the midline."""
    _set_rise(face, MOUTH, height_mm)
    shift = (reach_mm - face[MOUTH, 0] - face[MOUTH + 1, 0]) / 2 if math.isfinite(reach_mm) else 0.0
    for row in (MOUTH, MOUTH + 1, LIP, LIP + 1, LIP_MIDDLE):
        face[row, 0] += shift
    x, y = face[LIP_MIDDLE, 0], face[LIP_MIDDLE, 1]
    beside = LIP + int(x < 0)
    along = min(abs(x) / max(abs(x - face[beside, 0]), 1e-6), 1.0)
    face[LIP_MIDDLE, 0], face[LIP_MIDDLE, 1] = 0.0, y + along * (face[beside, 1] - y)
