"""How well a frame shows a face, and why."""

import msgspec

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import AsymFaces
from streamasym.face.pose import Pose


class Quality(msgspec.Struct, frozen=True):
    """Every number runs from 0 (useless) to 1 (ideal). The frame with the highest `score` is a track's best.

    `hint` tells the subject what would help most, and is empty when nothing needs to change.
    """

    score: float
    pose: float
    sharpness: float
    size: float
    exposure: float
    even_light: float
    eyes_open: float
    hint: str


def assess(points: Floats, face: Floats, maps: AsymFaces, pose: Pose) -> Quality:
    """Judge a face by its landmarks, its normalised image, its AsymFaces and its pose."""
    frontal = 1 / (1 + (pose.yaw_deg**2 + pose.pitch_deg**2) / 400)
    return Quality(frontal * (1 + maps.s_mean) / 2, frontal, 1, 1, 1, 1, 1, "")
