"""Judges light, distance and pose. Nothing here looks at the eyes' opening, since a lid may droop."""

from streamasym.exam.status import Obstacle
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import METRICS, Withheld
from streamasym.face.measurement.withholding import reason_for_all
from streamasym.face.observation import Observation
from streamasym.face.quality.occlusion import UNOCCLUDED
from streamasym.face.quality.score import BLURRED_BELOW, HINT_BELOW, Hint

# An exam asks for a better picture than the least that can be measured.
MAX_MM_PER_PX, MAX_YAW_DEG, MAX_PITCH_DEG = 0.9, 10.0, 18.0
# A chin that leaves the picture is only worth advice.
_MOVING = [metric.name for metric in METRICS if Point.CHIN not in metric.points]


def obstacle_of(face: Observation) -> Obstacle | None:
    """Why the face cannot be measured at all, if it cannot."""
    if any(face.differences[name].withheld is Withheld.CUT_OFF for name in _MOVING):
        return Obstacle.CUT_OFF
    reason = reason_for_all(face.pose, face.quality, face.side_light, face.mm_per_px)
    if not reason:
        return None
    return {
        Withheld.TURNED: Obstacle.TURNED,
        Withheld.NODDING: _nod(face),
        Withheld.SMALL: Obstacle.TOO_FAR,
        Withheld.EXPOSED: _exposure(face),
        Withheld.SIDE_LIT: Obstacle.SIDE_LIGHT,
    }.get(reason, Obstacle.BLURRED)


def advice_on(face: Observation) -> tuple[Obstacle, ...]:
    """All that could be better, the most pressing first."""
    flaws = {
        _exposure(face): face.quality.exposure < HINT_BELOW,
        Obstacle.TOO_FAR: face.mm_per_px > MAX_MM_PER_PX,
        Obstacle.CUT_OFF: any(each.withheld is Withheld.CUT_OFF for each in face.differences.values()),
        Obstacle.TURNED: abs(face.pose.yaw_deg) > MAX_YAW_DEG,
        _nod(face): abs(face.pose.pitch_deg) > MAX_PITCH_DEG,
        Obstacle.SIDE_LIGHT: face.quality.even_light < HINT_BELOW,
        Obstacle.BLURRED: face.quality.sharpness < BLURRED_BELOW,
        Obstacle.COVERED: face.occlusion != UNOCCLUDED,
    }
    return tuple(flaw for flaw, is_so in flaws.items() if is_so)


def _exposure(face: Observation) -> Obstacle:
    return Obstacle.TOO_BRIGHT if face.quality.hint == Hint.TOO_BRIGHT else Obstacle.TOO_DARK


def _nod(face: Observation) -> Obstacle:
    return Obstacle.CHIN_LOW if face.pose.pitch_deg < 0 else Obstacle.CHIN_HIGH
