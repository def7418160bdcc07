"""The frames in which a face is at rest and at the peak of expression."""

from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats, Indices, Mask
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.posture import (
    HEIGHT,
    LIP_GAP,
    MIN_EXPRESSION_MM,
    POSTURE_SIZE,
    REACH,
    distance_mm,
    posture_of,
    smile_mm,
)
from streamasym.face.measurement.rest import (
    NO_ROWS,
    TURN_MM_PER_DEG,
    Rest,
    find_rest,
    frontal_rows,
    has_moved,
    lips_off_neutral_mm,
)
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.measurement.scale import face_width_px
from streamasym.face.observation import Observation
from streamasym.face.quality.occlusion import UNOCCLUDED
from streamasym.face.quality.pose import rigid_pose

PEAK_SHARE, PEAK_WITHIN_S, MAX_PEAK_FRAMES = 0.9, 0.25, 31


@dataclass(frozen=True)
class Phases:
    """Rows of a track. `peak` starts with the peak itself.

    `turning_points` are what a later choice needs: the first movement, and what could be the peak of another rest.
    `origin` is rest, or while a named rest cannot be had, the rest that is found.
    """

    rest: Rest
    peak: Indices
    turning_points: Indices
    expression_mm: Floats
    origin: Indices


def warm_up() -> None:
    """Load the kernels, so that a live run's first `add` does not wait for them."""
    points = mesh.mean_face_mm().astype(np.float32)
    posture_of(points[: len(Point)], points, rigid_pose(points)[0])
    face_width_px(points, points)
    np.median(points)  # Its first call imports more of numpy.


def posture_mm(face: Observation) -> Floats:
    """The face's posture; NaN if it is followed by hand or covered."""
    if face.has_three_points or face.occlusion != UNOCCLUDED:
        return np.full(POSTURE_SIZE, np.nan, np.float32)
    return posture_of(face.anatomy, face.points, face.rigid)


def find_phases(
    times_s: Floats, postures: Floats, yaw_deg: Floats, pitch_deg: Floats, named: RestTime | None, readable: Mask
) -> Phases:
    """Rest and peak among held postures, as docs/reference/rest.md defines them."""
    rest, expression_mm = (
        find_rest(times_s, postures, yaw_deg, pitch_deg, named, readable),
        np.full(len(postures), np.nan),
    )
    rows = frontal_rows(postures, yaw_deg, pitch_deg)
    if not len(rows):
        return Phases(rest, NO_ROWS, NO_ROWS, expression_mm, rest.rows)
    usable = postures[rows]
    start = resting = (
        rest.rows
        if len(rest.rows) or not named
        else find_rest(times_s, postures, yaw_deg, pitch_deg, None, readable).rows
    )
    if len(start):
        origin = np.median(postures[start], axis=0)
    else:
        start = rows[[lips_off_neutral_mm(usable).argmin()]]
        origin = postures[start[0]].copy()
        origin[HEIGHT] -= smile_mm(origin)
        origin[REACH], origin[LIP_GAP] = usable[:, REACH].min(axis=0), 0
    turn_deg = np.hypot(yaw_deg[rows] - np.median(yaw_deg[start]), pitch_deg[rows] - np.median(pitch_deg[start]))
    moved_mm = distance_mm(usable, origin) - TURN_MM_PER_DEG * turn_deg
    expression_mm[rows] = np.maximum(moved_mm, 0)

    top, peak = rows[np.argmax(moved_mm)], NO_ROWS
    if expression_mm[top] >= MIN_EXPRESSION_MM:
        near = (np.abs(times_s - times_s[top]) <= PEAK_WITHIN_S) & (expression_mm >= PEAK_SHARE * expression_mm[top])
        peak = np.flatnonzero(near)
        peak = peak[np.argsort(-expression_mm[peak], kind="stable")[:MAX_PEAK_FRAMES]]
    first_movement = has_moved(usable, yaw_deg[rows], pitch_deg[rows]).argmax()
    turning_points = rows[np.r_[0, first_movement, usable.argmin(axis=0), usable.argmax(axis=0)]]
    return Phases(rest, peak, turning_points, expression_mm, resting)
