"""The posture of a face's moving parts, and the frames in which it is at rest and at the peak of expression."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from streamasym.core.arrays import Floats, Indices
from streamasym.core.jit import kernel
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import Point
from streamasym.face.observation import PicturedFace
from streamasym.face.quality.occlusion import UNOCCLUDED
from streamasym.face.quality.pose import head_rotation, rotation_of

# The columns of a posture. Where there are two, the right side's comes first.
REACH, HEIGHT, CURL, BROW, LIP_GAP, WINK, EYES = slice(0, 2), slice(2, 4), slice(4, 6), slice(6, 8), 8, 9, 10
# How far the face is from where it was, or will be, a moment away.
MOTION = 11
POSTURE_SIZE = 12
LIP_UPPER, LIP_LOWER = 13, 14

# The jaw moves twice as far as a mouth corner does for the same effort. Curl repeats height, and serves rest only.
MOVE_WEIGHTS = np.array([1, 1, 1, 1, 0, 0, 1, 1, 0.5, 1, 0, 0])
HOLD_S, LID_HOLD_S = 0.15, 1.0
BLINK_BELOW_SHARE = 0.7
MAX_YAW_DEG, MAX_NOD_DEG = 15.0, 12.0
# The network's depth is imperfect, so a turn leaves this much seeming movement.
TURN_MM_PER_DEG = 0.15
MIN_EXPRESSION_MM = 3.0
REST_SHARE, MIN_REST_FRAMES, MAX_REST_FRAMES = 0.1, 3, 45
REST_WITHIN_MM, MAX_RESTING_LIPS_MM, MAX_RESTING_MOTION_MM, MIN_RESTING_EYES_SHARE = 2.0, 6.0, 3.0, 0.5
PEAK_SHARE, PEAK_WITHIN_S, MAX_PEAK_FRAMES = 0.9, 0.25, 31


@dataclass(frozen=True)
class Phases:
    """Rows of a track. `peak` starts with the peak itself; `extremes` could become it if rest were to change."""

    rest: Indices
    peak: Indices
    extremes: Indices
    expression_mm: Floats


def warm_up() -> None:
    """Load the kernels, so that a live run's first `add` does not wait for them."""
    points = mesh.mean_face_mm().astype(np.float32)
    _posture(points[: len(Point)], points, head_rotation(points), _mean_eye_span_mm())


def posture_mm(face: PicturedFace) -> Floats:
    """Where the moving parts are, in the head's own axes and at the mean face's size. NaN if by hand or covered."""
    if face.by_hand or face.occlusion != UNOCCLUDED:
        return np.full(POSTURE_SIZE, np.nan, np.float32)
    return _posture(face.anatomy, face.points, rotation_of(face.rigid), _mean_eye_span_mm())


def held_postures(postures: Floats, times_s: Floats) -> Floats:
    """Consecutive postures without their glitches, and NaN during a blink."""
    step_s = max(float(np.median(np.diff(times_s))), 1 / 240) if len(times_s) > 1 else 1.0
    radius, rows = max(round(HOLD_S / step_s / 2), 1), np.arange(len(postures))
    held = _running_median(postures, radius)
    held[:, WINK:] = _running_median(postures[:, WINK:], max(round(LID_HOLD_S / step_s / 2), 1))
    before, after = (held.take(rows + way * 2 * radius, axis=0, mode="clip") for way in (-1, 1))
    held[:, MOTION] = np.maximum(_distance_mm(held, before), _distance_mm(held, after))
    held[postures[:, EYES] < BLINK_BELOW_SHARE * held[:, EYES]] = np.nan
    glitch = _distance_mm(postures, held) > MIN_EXPRESSION_MM
    held[glitch] = np.nan
    return held


def find_phases(postures: Floats, times_s: Floats, yaw_deg: Floats, pitch_deg: Floats) -> Phases:
    """Rest and peak among held postures, as docs/reference/reports.md defines them."""
    expression_mm, nothing = np.full(len(postures), np.nan), np.empty(0, np.intp)
    rows = np.flatnonzero(np.isfinite(postures).all(axis=1) & (np.abs(yaw_deg) <= MAX_YAW_DEG))
    if not len(rows):
        return Phases(nothing, nothing, nothing, expression_mm)
    usual_pitch_deg = np.quantile(pitch_deg[rows], 0.5, method="nearest")
    rows = rows[np.abs(pitch_deg[rows] - usual_pitch_deg) <= MAX_NOD_DEG]
    usable, yaw_deg, pitch_deg = postures[rows], yaw_deg[rows], pitch_deg[rows]

    relaxed = _is_relaxed(usable)
    relaxes = bool(relaxed.any())
    rest = _nearest_neutral(usable, np.hypot(yaw_deg, pitch_deg - usual_pitch_deg), relaxed | (not relaxes))
    origin = np.median(usable[rest], axis=0)
    turn_deg = np.hypot(yaw_deg - np.median(yaw_deg[rest]), pitch_deg - np.median(pitch_deg[rest]))
    if not relaxes:
        origin[HEIGHT] -= origin[CURL].max() - _mean_curl_mm()
        origin[REACH], origin[LIP_GAP] = usable[:, REACH].min(axis=0), 0
    moved_mm = _distance_mm(usable, origin) - TURN_MM_PER_DEG * turn_deg
    expression_mm[rows] = np.maximum(moved_mm, 0)

    top, peak = rows[np.argmax(moved_mm)], nothing
    if expression_mm[top] >= MIN_EXPRESSION_MM:
        near = (np.abs(times_s - times_s[top]) <= PEAK_WITHIN_S) & (expression_mm >= PEAK_SHARE * expression_mm[top])
        peak = np.flatnonzero(near)
        peak = peak[np.argsort(-expression_mm[peak], kind="stable")[:MAX_PEAK_FRAMES]]
    extremes = rows[np.r_[usable.argmin(axis=0), usable.argmax(axis=0)]]
    return Phases(rows[rest] if relaxes else nothing, peak, extremes, expression_mm)


def _is_relaxed(postures: Floats) -> NDArray[np.bool_]:
    """Lips that meet for an instant in speech are not at rest."""
    return (
        (_lips_off_neutral_mm(postures) <= MAX_RESTING_LIPS_MM)
        & (postures[:, MOTION] <= MAX_RESTING_MOTION_MM)
        & (postures[:, EYES] >= MIN_RESTING_EYES_SHARE * np.median(postures[:, EYES]))
    )


def _nearest_neutral(postures: Floats, turn_deg: Floats, allowed: NDArray[np.bool_]) -> Indices:
    """Closed, level lips are neutral in everyone. Brows, eyes and mouth width vary, so the track's usual ones count."""
    usual = np.median(postures, axis=0)
    unusual_mm = 0.25 * _distance_mm(postures, usual) + np.maximum(usual[EYES] - postures[:, EYES], 0)
    unsteady_mm = 0.5 * postures[:, MOTION] + TURN_MM_PER_DEG * turn_deg
    order = np.argsort(_lips_off_neutral_mm(postures) + unusual_mm + unsteady_mm, kind="stable")
    order = order[allowed[order]][: min(max(round(REST_SHARE * len(order)), MIN_REST_FRAMES), MAX_REST_FRAMES)]
    return order[_distance_mm(postures[order], postures[order[0]]) <= REST_WITHIN_MM]


def _lips_off_neutral_mm(postures: Floats) -> Floats:
    """The higher corner speaks for both: the other may droop at rest, or fail to rise in a smile."""
    return np.abs(postures[:, LIP_GAP]) + np.abs(postures[:, CURL].max(axis=1) - _mean_curl_mm())


def _distance_mm(postures: Floats, origin: Floats) -> Floats:
    """The movement of whichever side of the face has moved more, so that one side alone counts in full."""
    squares = ((postures - origin) * MOVE_WEIGHTS) ** 2
    sides = squares[:, REACH] + squares[:, HEIGHT] + squares[:, BROW]
    return np.sqrt(sides.max(axis=1) + squares[:, LIP_GAP] + squares[:, WINK])


def _running_median(values: Floats, radius: int) -> Floats:
    padded = np.pad(values, ((radius, radius), (0, 0)), mode="reflect")
    return np.sort(sliding_window_view(padded, 2 * radius + 1, axis=0))[..., radius].copy()


@kernel
def _posture(anatomy: Floats, points: Floats, turn: Floats, eye_span_mm: float) -> Floats:
    def offset(start: Floats, end: Floats, axis: int) -> float:
        x, y, z = end[0] - start[0], end[1] - start[1], end[2] - start[2]
        return x * turn[0, axis] + y * turn[1, axis] + z * turn[2, axis]

    right, left = points[mesh.EYE_OUTER_RIGHT], points[mesh.EYE_OUTER_LEFT]
    between_eyes = (points[mesh.EYE_INNER_RIGHT] + points[mesh.EYE_INNER_LEFT]) / 2
    between_lips = (points[LIP_UPPER] + points[LIP_LOWER]) / 2
    posture = np.zeros(POSTURE_SIZE, np.float32)
    for side in range(2):
        corner, outward = anatomy[Point.MOUTH_RIGHT.value + side], 2 * side - 1
        opening = offset(anatomy[Point.LID_UPPER_RIGHT.value + side], anatomy[Point.LID_LOWER_RIGHT.value + side], 1)
        posture[side] = outward * offset(between_eyes, corner, 0)
        posture[2 + side] = offset(corner, between_eyes, 1)
        # Curl is compared with the mean face, which is made of the network's own points.
        posture[4 + side] = offset(points[mesh.MOUTH_LEFT if side else mesh.MOUTH_RIGHT], between_lips, 1)
        posture[6 + side] = offset(anatomy[Point.BROW_RIGHT.value + side], between_eyes, 1)
        posture[WINK] += outward * opening
        posture[EYES] += opening / 2
    posture[LIP_GAP] = offset(points[LIP_UPPER], points[LIP_LOWER], 1)
    posture *= np.float32(eye_span_mm / max(abs(offset(right, left, 0)), 1e-6))
    return posture


@cache
def _mean_eye_span_mm() -> float:
    face = mesh.mean_face_mm()
    return float(face[mesh.EYE_OUTER_LEFT, 0] - face[mesh.EYE_OUTER_RIGHT, 0])


@cache
def _mean_curl_mm() -> float:
    face = mesh.mean_face_mm()
    return float(face[[LIP_UPPER, LIP_LOWER], 1].mean() - face[mesh.MOUTH_LEFT, 1])
