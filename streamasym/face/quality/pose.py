"""Head pose from the landmarks."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.landmarks import mesh
from streamasym.face.quality.rigid import rigid_fit

CALIBRATION_FILE = Path(__file__).with_name("pose_calibration.npz")
NOSE_BASE = 2
# The network flattens faces that are turned further than this.
TAIL_FROM_DEG = 50.0
# A shape unlike any in the fit must not outvote the rigid turn.
MAX_SHAPE_TERM_DEG = 15.0


class Pose(msgspec.Struct, frozen=True):
    """Yaw is positive toward the subject's left, pitch upward, and roll when the head leans to their left."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float


@dataclass(frozen=True)
class PoseCalibration:
    """From the rigid turn to true angles. `shape_deg_per_mm` weighs the steady points, and a mirror negates it."""

    yaw_gain: float
    shape_deg_per_mm: Floats
    tail_gain: float
    pitch_gain: float
    pitch_offset_deg: float

    def apply(self, rigid: Pose, shape_mm: Floats) -> Pose:
        """The pose of a face, given what `rigid_pose` says of it."""
        shape_deg = _within(float(np.vdot(self.shape_deg_per_mm, shape_mm)), MAX_SHAPE_TERM_DEG)
        yaw_deg = self.yaw_gain * rigid.yaw_deg + shape_deg
        yaw_deg += self.tail_gain * (yaw_deg - _within(yaw_deg, TAIL_FROM_DEG))
        pitch_deg = self.pitch_gain * rigid.pitch_deg + self.pitch_offset_deg
        return Pose(_within(yaw_deg, 90.0), _within(pitch_deg, 90.0), rigid.roll_deg)


def estimate_pose(points: Floats) -> Pose:
    """The head's angles, as seen along the line from the camera to the face."""
    return shipped_calibration().apply(*rigid_pose(points))


def head_rotation(points: Floats) -> Floats:
    """The uncalibrated 3x3 turn: `mean_face_mm() @ turn.T` lies on the points, but for scale and position."""
    return rigid_fit(points, *steady_points())[0]


def rigid_pose(points: Floats) -> tuple[Pose, Floats]:
    """The angles of `head_rotation`, and the steady points with that turn undone, at the mean face's size."""
    turn, shape_mm = rigid_fit(points, *steady_points())
    (xx, _, _), (yx, _, _), (zx, zy, zz) = turn.tolist()
    angles_rad = math.atan2(zx, math.hypot(xx, yx)), math.atan2(-zy, zz), math.atan2(yx, xx)
    return Pose(*map(math.degrees, angles_rad)), shape_mm


@cache
def steady_points() -> tuple[Indices, Floats]:
    """The points that speech, blinks and glances leave in place, and the mean face at them, centred.

    They are the eye corners, and all above the base of the nose but the lids and irises.
    """
    face = mesh.mean_face_mm()
    iris_x, iris_y, _ = face[mesh.IRIS_LEFT[0]]
    in_eye = np.hypot((np.abs(face[:, 0]) - iris_x) / 19, (face[:, 1] - iris_y) / 11) < 1
    steady = ~in_eye & (face[:, 1] < face[NOSE_BASE, 1])
    steady[[mesh.EYE_OUTER_RIGHT, mesh.EYE_OUTER_LEFT, mesh.EYE_INNER_RIGHT, mesh.EYE_INNER_LEFT]] = True
    return np.flatnonzero(steady), face[steady] - face[steady].mean(axis=0)


@cache
def shipped_calibration() -> PoseCalibration:
    """What tools/fitting/pose.py wrote."""
    with np.load(CALIBRATION_FILE) as file:
        return PoseCalibration(**{name: file[name] if file[name].ndim else file[name].item() for name in file})


def _within(value: float, bound: float) -> float:
    return max(-bound, min(value, bound))


def rotation_of(rigid: Pose) -> Floats:
    """The `head_rotation` whose angles `rigid_pose` gave."""
    yaw, pitch, roll = map(math.radians, msgspec.structs.astuple(rigid))
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(angle), math.sin(angle)) for angle in (yaw, pitch, roll))
    return np.array(
        [
            [cr * cy, cr * sy * sp - sr * cp, -cr * sy * cp - sr * sp],
            [sr * cy, sr * sy * sp + cr * cp, cr * sp - sr * sy * cp],
            [sy, -cy * sp, cy * cp],
        ]
    )
