"""The posture of a face's moving parts: a row of millimetres for each frame."""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamasym.core.arrays import Floats, Mask
from streamasym.core.jit import inner, kernel
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import Point
from streamasym.face.quality.pose import Pose, rotation_of

# The columns of a posture. Where there are two, the right side's comes first.
REACH, HEIGHT, CURL, BROW, LIP_GAP = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 8), 8
# How far each half of the upper lip, and then of the lower, lies above its corner.
LIPS = slice(9, 13)
WINK, EYES = 13, 14
# How far the face is from where it was, or will be, a moment away.
MOTION = 15
POSTURE_SIZE = 16
LIP_UPPER, LIP_LOWER = 13, 14

# The jaw moves twice as far as a mouth corner does for the same effort. Curl and lips serve rest only.
MOVE_WEIGHTS = np.array([1, 1, 1, 1, 0, 0, 1, 1, 0.5, 0, 0, 0, 0, 1, 0, 0])
HOLD_S, LID_HOLD_S = 0.15, 1.0
BLINK_BELOW_SHARE = 0.7
MIN_EXPRESSION_MM = 3.0
# The least smile that is told from the face before it, and the share of it that goes outward and that goes up.
FIRST_SMILE_MM, LEAST_SMILE_PART = 1.5, 0.2


def posture_of(anatomy: Floats, points: Floats, rigid: Pose) -> Floats:
    """Where the moving parts are, in the head's own axes and at the mean face's size."""
    return _posture(anatomy, points, rotation_of(rigid), _mean_eye_span_mm())


def held_postures(postures: Floats, times_s: Floats) -> Floats:
    """Consecutive postures without their glitches, and NaN during a blink."""
    step_s = max(float(np.median(np.diff(times_s))), 1 / 240) if len(times_s) > 1 else 1.0
    radius, rows = max(round(HOLD_S / step_s / 2), 1), np.arange(len(postures))
    held = running_median(postures, radius)
    held[:, WINK:] = running_median(postures[:, WINK:], max(round(LID_HOLD_S / step_s / 2), 1))
    before, after = (held.take(rows + way * 2 * radius, axis=0, mode="clip") for way in (-1, 1))
    held[:, MOTION] = np.maximum(distance_mm(held, before), distance_mm(held, after))
    held[postures[:, EYES] < BLINK_BELOW_SHARE * held[:, EYES]] = np.nan
    glitch = distance_mm(postures, held) > MIN_EXPRESSION_MM
    held[glitch] = np.nan
    # However few the frames before a smile with which a clip opens, they are no glitch.
    opening = int(np.argmin(distance_mm(postures, postures[0]) < FIRST_SMILE_MM))
    if 0 < opening <= 3 * radius and smiles_more(held[opening + radius :][: 2 * radius], postures[0]).any():
        held[:opening] = postures[:opening]
        held[:opening, MOTION] = FIRST_SMILE_MM
    return held


def smiles_more(postures: Floats, origin: Floats) -> Mask:
    """For each posture, whether a mouth corner has gone outward and up from `origin`, into an upward curl."""
    out_mm, up_mm = (postures[:, part] - origin[part] for part in (REACH, HEIGHT))
    length_mm = np.hypot(out_mm, up_mm)
    rises = (length_mm >= FIRST_SMILE_MM) & (np.minimum(out_mm, up_mm) >= LEAST_SMILE_PART * length_mm)
    return rises.any(axis=1) & (smile_mm(postures) > max(float(smile_mm(origin)), 0))


def distance_mm(postures: Floats, origin: Floats) -> Floats:
    """The movement of whichever side of the face has moved more, so that one side alone counts in full."""
    squares = ((postures - origin) * MOVE_WEIGHTS) ** 2
    sides = squares[:, REACH] + squares[:, HEIGHT] + squares[:, BROW]
    return np.sqrt(sides.max(axis=1) + squares[:, LIP_GAP] + squares[:, WINK])


def smile_mm(postures: Floats) -> Floats:
    """How much more the mouth curls up than the mean face's.

    The higher corner speaks for both: the other may droop at rest, or fail to rise in a smile.
    """
    return postures[..., CURL].max(axis=-1) - _mean_curl_mm()


def running_median(values: Floats, radius: int) -> Floats:
    """Down each column, over `radius` rows either way."""
    padded = np.pad(values, ((radius, radius), (0, 0)), mode="reflect")
    return np.sort(sliding_window_view(padded, 2 * radius + 1, axis=0))[..., radius].copy()


@kernel
def _posture(anatomy: Floats, points: Floats, turn: Floats, eye_span_mm: float) -> Floats:
    posture = np.empty(POSTURE_SIZE, np.float32)
    eyes_x = (_along(points, mesh.EYE_INNER_RIGHT, turn, 0) + _along(points, mesh.EYE_INNER_LEFT, turn, 0)) / 2
    eyes_y = (_along(points, mesh.EYE_INNER_RIGHT, turn, 1) + _along(points, mesh.EYE_INNER_LEFT, turn, 1)) / 2
    upper_y, lower_y = _along(points, LIP_UPPER, turn, 1), _along(points, LIP_LOWER, turn, 1)
    span = _along(points, mesh.EYE_OUTER_LEFT, turn, 0) - _along(points, mesh.EYE_OUTER_RIGHT, turn, 0)
    scale, wink, eyes = eye_span_mm / max(abs(span), 1e-6), 0.0, 0.0
    for side in range(2):
        corner, outward = Point.MOUTH_RIGHT.value + side, 2 * side - 1
        corner_y = _along(anatomy, corner, turn, 1)
        posture[side] = scale * outward * (_along(anatomy, corner, turn, 0) - eyes_x)
        posture[2 + side] = scale * (eyes_y - corner_y)
        # Curl is compared with the mean face, which is made of the network's own points.
        own_corner_y = _along(points, mesh.MOUTH_LEFT if side else mesh.MOUTH_RIGHT, turn, 1)
        posture[4 + side] = scale * ((upper_y + lower_y) / 2 - own_corner_y)
        posture[6 + side] = scale * (eyes_y - _along(anatomy, Point.BROW_RIGHT.value + side, turn, 1))
        for lip in range(2):
            point = Point.LOWER_LIP_OUTER_RIGHT.value if lip else Point.UPPER_LIP_OUTER_RIGHT.value
            above = corner_y - _along(anatomy, point + side, turn, 1)
            # Recordings of format 1 lack these points.
            posture[9 + 2 * lip + side] = scale * (0 if math.isnan(above) else above)
        opening = _along(anatomy, Point.LID_LOWER_RIGHT.value + side, turn, 1)
        opening -= _along(anatomy, Point.LID_UPPER_RIGHT.value + side, turn, 1)
        wink, eyes = wink + outward * opening, eyes + opening / 2
    posture[LIP_GAP], posture[WINK], posture[EYES] = scale * (lower_y - upper_y), scale * wink, scale * eyes
    posture[MOTION] = 0
    return posture


@inner
def _along(points: Floats, row: int, turn: Floats, axis: int) -> float:
    """A point's place along one of the head's axes."""
    return points[row, 0] * turn[0, axis] + points[row, 1] * turn[1, axis] + points[row, 2] * turn[2, axis]


@cache
def _mean_eye_span_mm() -> float:
    face = mesh.mean_face_mm()
    return float(face[mesh.EYE_OUTER_LEFT, 0] - face[mesh.EYE_OUTER_RIGHT, 0])


@cache
def _mean_curl_mm() -> float:
    face = mesh.mean_face_mm()
    return float(face[[LIP_UPPER, LIP_LOWER], 1].mean() - face[mesh.MOUTH_LEFT, 1])
