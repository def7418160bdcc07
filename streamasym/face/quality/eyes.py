"""What the landmarks say of the eyes."""

import math

from streamasym.core.arrays import Floats
from streamasym.core.jit import inner, kernel
from streamasym.face.landmarks import mesh

RIGHT_EYE = (mesh.EYE_OUTER_RIGHT, mesh.EYE_INNER_RIGHT, mesh.LID_UPPER_RIGHT, mesh.LID_LOWER_RIGHT)
LEFT_EYE = (mesh.EYE_OUTER_LEFT, mesh.EYE_INNER_LEFT, mesh.LID_UPPER_LEFT, mesh.LID_LOWER_LEFT)
IRIS_CENTRES = (int(mesh.IRIS_RIGHT[0]), int(mesh.IRIS_LEFT[0]))
# As shares of the span between the outer eye corners (88 mm): the eyeball's radius, and how far its centre
# lies behind the corners.
EYEBALL_RADIUS, EYEBALL_DEPTH = 12 / 88, 9 / 88


@kernel
def eye_span_px(points: Floats) -> float:
    """The distance between the outer eye corners. It is taken in 3D, so a turn hardly changes it."""
    return _distance(points, RIGHT_EYE[0], LEFT_EYE[0])


@kernel
def eye_opening(points: Floats) -> float:
    """The gap between the lids over the eye's width. Of the wider eye, as not everyone can open both."""
    widest = 0.0
    for first, second, upper, lower in (RIGHT_EYE, LEFT_EYE):
        widest = max(widest, _distance(points, upper, lower) / (_distance(points, first, second) + 1e-6))
    return widest


@kernel
def glance_deg(points: Floats, yaw_deg: float) -> float:
    """Roughly how far to their left of the camera the subject looks."""
    along = 0.0
    for axis in range(2):
        offset = 0.0
        for eye, iris in ((RIGHT_EYE, IRIS_CENTRES[0]), (LEFT_EYE, IRIS_CENTRES[1])):
            offset += (2 * points[iris, axis] - points[eye[0], axis] - points[eye[1], axis]) / 4
        along += offset * (points[LEFT_EYE[0], axis] - points[RIGHT_EYE[0], axis])
    shift = along / (eye_span_px(points) ** 2 + 1e-6) + EYEBALL_DEPTH * math.sin(math.radians(yaw_deg))
    return math.degrees(shift / EYEBALL_RADIUS) if abs(shift) < math.inf else 0.0


@inner
def _distance(points: Floats, first: int, second: int) -> float:
    """Zero if either point is not finite."""
    total = 0.0
    for axis in range(3):
        total += (points[first, axis] - points[second, axis]) ** 2
    return math.sqrt(total) if total < math.inf else 0.0
