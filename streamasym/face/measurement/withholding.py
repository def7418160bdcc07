"""When a picture cannot support a figure at all, and why."""

from streamasym.core.arrays import Floats
from streamasym.face.measurement.face_frame import BROW, CHIN, INNER, IRIS, LOWER_LID, MOUTH, OUTER, UPPER_LID, WING
from streamasym.face.measurement.metrics import Difference
from streamasym.face.quality.occlusion import Occlusion
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality

TURNED, NODDING = "head turned too far", "head tipped too far up or down"
SMALL, BLURRED, SIDE_LIT = "face too small", "too blurred", "light too one-sided"
EXPOSED, CLOSED, CUT_OFF = "too dark or too bright", "eye closed", "at the picture's edge"
UNCLEAR = "face not clear enough"
MOUTH_COVERED, NOSE_COVERED = "the mouth is covered", "the nose is covered"
RIGHT_EYE_COVERED, LEFT_EYE_COVERED = "the right eye is covered", "the left eye is covered"
EYES_COVERED = "the eyes are covered"

# The errors are calibrated up to these limits.
MAX_YAW_DEG = 25.0
MAX_PITCH_DEG = 30.0
MAX_MM_PER_PX = 3.2
MIN_SHARPNESS = 0.35
MAX_SIDE_LIGHT = 0.55
MIN_EXPOSURE = 0.3

CLOSED_BELOW_MM = 3.0
# The network keeps a point near the edge when the true one lies beyond it.
EDGE_MARGIN_MM = 2.0
# Every figure needs the eye corners; these are the other rows that each needs, in the order of `METRICS`.
CORNERS = frozenset((OUTER, OUTER + 1, INNER, INNER + 1))
NEEDED = (
    (BROW, BROW + 1),
    (UPPER_LID, UPPER_LID + 1, LOWER_LID, LOWER_LID + 1),
    (IRIS, IRIS + 1),
    (WING, WING + 1),
    (MOUTH, MOUTH + 1),
    (MOUTH, MOUTH + 1),
    (CHIN,),
)
EYE_OPENING, CANTHAL_TILT = 1, 2


def reason_for_all(pose: Pose, quality: Quality, side_light: float, mm_per_px: float) -> str:
    """Why no figure can be given, or nothing. Causes come before their effects, and NaN passes no test."""
    for within_limit, reason in (
        (abs(pose.yaw_deg) <= MAX_YAW_DEG, TURNED),
        (abs(pose.pitch_deg) <= MAX_PITCH_DEG, NODDING),
        (mm_per_px > 0, UNCLEAR),
        (mm_per_px <= MAX_MM_PER_PX, SMALL),
        (quality.exposure >= MIN_EXPOSURE, EXPOSED),
        (quality.sharpness >= MIN_SHARPNESS, BLURRED),
        (abs(side_light) <= MAX_SIDE_LIGHT, SIDE_LIT),
    ):
        if not within_limit:
            return reason
    return ""


def reasons_by_occlusion(occlusion: Occlusion) -> list[str]:
    """For each figure, the covered part that it needs, or nothing. The eyes set every figure's frame."""
    eyes = ("", RIGHT_EYE_COVERED, LEFT_EYE_COVERED, EYES_COVERED)[occlusion.right_eye + 2 * occlusion.left_eye]
    nose, mouth = NOSE_COVERED if occlusion.nose else eyes, MOUTH_COVERED if occlusion.mouth else eyes
    return [eyes, eyes, eyes, nose, mouth, mouth, mouth]


def cover_behind(differences: dict[str, Difference]) -> Occlusion:
    """The cover for which figures were withheld."""
    given = {difference.withheld for difference in differences.values()}
    both = EYES_COVERED in given
    return Occlusion(
        both or RIGHT_EYE_COVERED in given,
        both or LEFT_EYE_COVERED in given,
        NOSE_COVERED in given,
        MOUTH_COVERED in given,
    )


def reasons_by_metric(
    anatomy: Floats, face_mm: Floats, mm_per_px: float, frame_size: tuple[int, int], occlusion: Occlusion
) -> list[str]:
    """For each figure, why its own points are not to be seen, or nothing. `face_mm` is the levelled anatomy.

    One closed eye leaves the eye opening standing: that is a difference.
    """
    reasons = [""] * len(NEEDED)
    gaps_mm = [face_mm[UPPER_LID + side, 1] - face_mm[LOWER_LID + side, 1] for side in (0, 1)]
    if min(gaps_mm) < CLOSED_BELOW_MM:
        reasons[CANTHAL_TILT] = CLOSED
    if max(gaps_mm) < CLOSED_BELOW_MM:
        reasons[EYE_OPENING] = CLOSED

    reasons = [covered or closed for covered, closed in zip(reasons_by_occlusion(occlusion), reasons, strict=True)]

    low = EDGE_MARGIN_MM / mm_per_px
    right, bottom = frame_size[0] - 1 - low, frame_size[1] - 1 - low
    outside = {row for row, (x, y, _) in enumerate(anatomy.tolist()) if not (low <= x <= right and low <= y <= bottom)}
    if outside:
        for metric, rows in enumerate(NEEDED):
            if outside & CORNERS.union(rows):
                reasons[metric] = CUT_OFF
    return reasons
