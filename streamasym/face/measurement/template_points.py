"""The points of Kubanek and Bobulski's template, with those that the picture does not show marked hidden."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.template import TemplatePoints
from streamasym.face.landmarks.points import Point
from streamasym.face.observation import Observation, PointOrigin

# An iris is hidden once the lids are closer than this share of the eye's width.
SHUT_EYE = 0.14
# Beyond these turns, the nose covers the far wing, and the far outer eye corner leaves the view.
WING_HIDDEN_DEG, EYE_CORNER_HIDDEN_DEG = 25.0, 40.0


def template_points(face: Observation, frame_size: tuple[int, int]) -> TemplatePoints:
    """A point is hidden outside the (width, height) frame, behind a lid or cover, or on the far side of a turn."""
    xy, yaw_deg = face.anatomy[:, :2].astype(float), face.pose.yaw_deg
    if face.has_three_points:
        xy[:] = np.nan
    elif face.origin is PointOrigin.MARKED:
        xy[[point not in face.placed for point in Point]] = np.nan

    def pair(right: Point) -> Floats:
        return xy[right : right + 2]

    def gap(first: Point, second: Point) -> Floats:
        return np.linalg.norm(pair(first) - pair(second), axis=1)

    shut = gap(Point.LID_UPPER_RIGHT, Point.LID_LOWER_RIGHT) < SHUT_EYE * gap(
        Point.EYE_OUTER_RIGHT, Point.EYE_INNER_RIGHT
    )
    pair(Point.IRIS_RIGHT)[shut] = pair(Point.IRIS_OUTER_RIGHT)[shut] = np.nan
    xy[face.occlusion.hidden_points] = np.nan
    far_side = int(yaw_deg > 0)
    for right, hidden_deg in ((Point.NOSE_WING_RIGHT, WING_HIDDEN_DEG), (Point.EYE_OUTER_RIGHT, EYE_CORNER_HIDDEN_DEG)):
        if abs(yaw_deg) > hidden_deg:
            pair(right)[far_side] = np.nan
    xy[((xy < -0.5) | (xy > np.array(frame_size) - 0.5)).any(axis=1)] = np.nan
    return TemplatePoints(
        eye_outer=pair(Point.EYE_OUTER_RIGHT),
        eye_inner=pair(Point.EYE_INNER_RIGHT),
        iris=pair(Point.IRIS_RIGHT),
        nose_wing=pair(Point.NOSE_WING_RIGHT),
        mouth=pair(Point.MOUTH_RIGHT),
        iris_diameter_px=gap(Point.IRIS_OUTER_RIGHT, Point.IRIS_INNER_RIGHT),
    )
