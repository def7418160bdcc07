"""Head pose from the landmarks."""

import math

import msgspec
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face import mesh


class Pose(msgspec.Struct, frozen=True):
    """Yaw is positive toward the subject's left, pitch upward, and roll when the head leans to their left."""

    yaw_deg: float
    pitch_deg: float
    roll_deg: float


def estimate_pose(points: Floats) -> Pose:
    """The turn that best lays the mean face on the points, as seen along the line from the camera to the face."""
    u, _, vt = np.linalg.svd((points - points.mean(axis=0)).T @ mesh.mean_face_mm())
    turn = u @ vt
    return Pose(
        math.degrees(math.atan2(turn[2, 0], math.hypot(turn[0, 0], turn[1, 0]))),
        math.degrees(math.atan2(-turn[2, 1], turn[2, 2])),
        math.degrees(math.atan2(turn[1, 0], turn[0, 0])),
    )
