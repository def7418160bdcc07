"""Says when a picture cannot support a metric at all, and why."""

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import Part, Withheld
from streamasym.face.quality.occlusion import Occlusion
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality

# The errors are calibrated up to these limits.
MAX_YAW_DEG = 25.0
MAX_PITCH_DEG = 30.0
MAX_MM_PER_PX = 3.2
MIN_SHARPNESS = 0.35
MAX_SIDE_LIGHT = 0.55
MIN_EXPOSURE = 0.3
# The network keeps a point near the edge when the true one lies beyond it.
EDGE_MARGIN_MM = 2.0
# They set the frame, so every metric needs them.
EYE_CORNERS = (Point.EYE_OUTER_RIGHT, Point.EYE_OUTER_LEFT, Point.EYE_INNER_RIGHT, Point.EYE_INNER_LEFT)
_BY_EYES = (Withheld.NO, Withheld.RIGHT_EYE_OCCLUDED, Withheld.LEFT_EYE_OCCLUDED, Withheld.EYES_OCCLUDED)
OCCLUDED = frozenset((*_BY_EYES[1:], Withheld.NOSE_OCCLUDED, Withheld.MOUTH_OCCLUDED, Withheld.BROW_OCCLUDED))


def reason_for_all(pose: Pose, quality: Quality, side_light: float, mm_per_px: float) -> Withheld:
    """Why no metric can be given, if none can. Causes come before their effects, and NaN passes no test."""
    for within_limit, reason in (
        (abs(pose.yaw_deg) <= MAX_YAW_DEG, Withheld.TURNED),
        (abs(pose.pitch_deg) <= MAX_PITCH_DEG, Withheld.NODDING),
        (mm_per_px > 0, Withheld.UNCLEAR),
        (mm_per_px <= MAX_MM_PER_PX, Withheld.SMALL),
        (quality.exposure >= MIN_EXPOSURE, Withheld.EXPOSED),
        (quality.sharpness >= MIN_SHARPNESS, Withheld.BLURRED),
        (abs(side_light) <= MAX_SIDE_LIGHT, Withheld.SIDE_LIT),
    ):
        if not within_limit:
            return reason
    return Withheld.NO


def points_outside(anatomy: Floats, mm_per_px: float, frame_size: tuple[int, int]) -> set[int]:
    """The rows of the points that lie at the picture's edge or beyond it."""
    if _is_inside(anatomy, mm_per_px, *frame_size):
        return set()
    return {row for row in range(len(anatomy)) if not _is_inside(anatomy[row : row + 1], mm_per_px, *frame_size)}


@kernel
def _is_inside(points: Floats, mm_per_px: float, width: int, height: int) -> bool:
    low, inside = EDGE_MARGIN_MM / mm_per_px, True
    for row in range(len(points)):
        inside &= low <= points[row, 0] <= width - 1 - low and low <= points[row, 1] <= height - 1 - low
    return inside


def reason_hidden(part: Part, occlusion: Occlusion) -> Withheld:
    """The eyes set every metric's frame."""
    if occlusion.nose and part is Part.NOSE:
        return Withheld.NOSE_OCCLUDED
    if occlusion.mouth and part is Part.MOUTH:
        return Withheld.MOUTH_OCCLUDED
    fringed = part is Part.BROWS and (occlusion.right_brow or occlusion.left_brow)
    return _BY_EYES[occlusion.right_eye + 2 * occlusion.left_eye] or (
        Withheld.BROW_OCCLUDED if fringed else Withheld.NO
    )
