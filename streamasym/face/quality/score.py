"""How well a frame shows a face, and why."""

import math
from enum import StrEnum

import msgspec

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import AsymFaces
from streamasym.face.quality.detail import fine_detail
from streamasym.face.quality.eyes import eye_opening, eye_span_px, glance_deg
from streamasym.face.quality.light import highlight_and_clipping
from streamasym.face.quality.pose import Pose

# The value of each measure at which its reason is one half.
HALF_YAW_DEG = 22.0
HALF_PITCH_DEG = 45.0
HALF_DETAIL = 0.17
HALF_EYE_SPAN_PX = 28.0
HALF_HIGHLIGHT_LEVEL = 40.0
HALF_CLIPPED_SHARE = 0.3
HALF_SIDE_LIGHT = 0.37
HALF_EYE_OPENING = 0.17

# A glance aside takes at most this share off the score, and half of that at this angle.
GLANCE_WEIGHT, HALF_GLANCE_DEG = 0.4, 15.0
# Blur raises the mean S-face, so S-face must weigh less than sharpness does.
SYMMETRY_WEIGHT = 0.2

HINT_BELOW = 0.6
# A cheap or heavily compressed camera stays just above this with a still face.
BLURRED_BELOW = 0.45
# Below this size a face lacks detail however still it is held.
SOFT_BELOW_SIZE = 0.85
HINT_FROM_PITCH_DEG = 22.0


class Hint(StrEnum):
    """What would most improve a picture. Tables and recordings hold these words, so a released one must stay."""

    NONE = ""
    TOO_DARK = "too dark"
    TOO_BRIGHT = "too bright"
    COME_CLOSER = "come closer"
    LIFT_CHIN = "lift your chin"
    LOWER_CHIN = "lower your chin"
    TURN_LEFT = "turn a little left"
    TURN_RIGHT = "turn a little right"
    HOLD_STILL = "hold still"
    SIDE_LIGHT = "light is one-sided"
    OPEN_EYES = "open your eyes"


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
    hint: Hint


def assess(points: Floats, face: Floats, maps: AsymFaces, pose: Pose, side_light: float) -> Quality:
    """Judge a face by its landmarks, its normalised image, its AsymFaces, its pose and its light.

    The score is the product of the six reasons, a term for the mean S-face (Liu et al. 2001, Figure 9) and
    one for looking at the camera.
    """
    highlight_level, clipped_share = highlight_and_clipping(face)
    lit = _rising(highlight_level, HALF_HIGHLIGHT_LEVEL, 4)
    unclipped = _falling(clipped_share, HALF_CLIPPED_SHARE, 2)
    frontal = _falling(pose.yaw_deg, HALF_YAW_DEG, 2) * _falling(pose.pitch_deg, HALF_PITCH_DEG, 2)
    sharpness = _rising(fine_detail(face), HALF_DETAIL, 2)
    size = _rising(eye_span_px(points), HALF_EYE_SPAN_PX, 3)
    even_light = _falling(side_light, HALF_SIDE_LIGHT, 4)
    eyes_open = _rising(eye_opening(points), HALF_EYE_OPENING, 6)
    reasons = frontal, sharpness, size, lit * unclipped, even_light, eyes_open

    symmetry = 1 - SYMMETRY_WEIGHT * (1 - maps.s_mean)
    eye_contact = 1 - GLANCE_WEIGHT * _rising(glance_deg(points, pose.yaw_deg), HALF_GLANCE_DEG, 2)
    quality = Quality(math.prod(reasons) * symmetry * eye_contact, *reasons, Hint.NONE)
    return msgspec.structs.replace(quality, hint=_hint(quality, pose, too_dark=lit < unclipped))


def _hint(quality: Quality, pose: Pose, *, too_dark: bool) -> Hint:
    """Causes come before their effects: a dark or small face seems blurred, and a turned one unevenly lit."""
    blurred = quality.sharpness < BLURRED_BELOW
    if quality.exposure < HINT_BELOW:
        return Hint.TOO_DARK if too_dark else Hint.TOO_BRIGHT
    if quality.size < HINT_BELOW or (blurred and quality.size < SOFT_BELOW_SIZE):
        return Hint.COME_CLOSER
    if abs(pose.pitch_deg) > max(HINT_FROM_PITCH_DEG, abs(pose.yaw_deg)):
        return Hint.LIFT_CHIN if pose.pitch_deg < 0 else Hint.LOWER_CHIN
    if _falling(pose.yaw_deg, HALF_YAW_DEG, 2) < HINT_BELOW:
        return Hint.TURN_LEFT if pose.yaw_deg < 0 else Hint.TURN_RIGHT
    worst, hint = min(
        (quality.sharpness if blurred else 1.0, Hint.HOLD_STILL),
        (quality.even_light, Hint.SIDE_LIGHT),
        (quality.eyes_open, Hint.OPEN_EYES),
    )
    return hint if worst < HINT_BELOW else Hint.NONE


def _falling(value: float, half: float, steepness: int) -> float:
    """1 at zero, one half at `half` to either side, and toward 0 beyond."""
    return 1 / (1 + abs(value / half) ** steepness)


def _rising(value: float, half: float, steepness: int) -> float:
    return 1 - _falling(value, half, steepness)
