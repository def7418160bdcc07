"""A face known only by the three points that its user gave: the inner eye corners and the philtrum."""

import contextlib
import math

import numpy as np
from numpy.typing import ArrayLike

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import AsymFaces
from streamasym.errors import InputError
from streamasym.face.landmarks import mesh
from streamasym.face.observation import PointOrigin, TrackedFace
from streamasym.face.quality.detail import fine_detail
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import HALF_DETAIL, HALF_EYE_SPAN_PX, Hint, Quality

MIN_SIDE_PX = 4.0
# The philtrum's distance from the line of the eyes, over the distance between their inner corners. Faces have 1 to 2.
MIN_DROP, MAX_DROP = 0.3, 6.0
# Blur raises the mean S-face, and takes at most this share off the score in return.
SHARPNESS_WEIGHT = 0.3
# Lets the S-face outweigh sharpness, which is erratic on smooth thermal faces.
SYMMETRY_POWER = 3


def as_triangle(points: ArrayLike) -> Floats:
    """The points as a (3, 2) array, or InputError."""
    with contextlib.suppress(ValueError, TypeError):
        if (triangle := np.array(points, float)).shape == (3, 2) and np.isfinite(triangle).all():
            return triangle
    raise InputError("three points are needed, each as x and y: the two inner eye corners, then the philtrum")


def check_triangle(triangle: Floats, width: int, height: int) -> None:
    """Raise InputError unless the points can be those of a face in a picture of this size."""
    triangle = as_triangle(triangle)
    for x, y in triangle:
        if not (-0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5):
            raise InputError(f"the point ({x:g}, {y:g}) lies outside the picture, which is {width} x {height} pixels")
    sides_px = np.linalg.norm(triangle - np.roll(triangle, -1, axis=0), axis=1)
    if sides_px.min() < MIN_SIDE_PX:
        raise InputError(f"two of the three points are less than {MIN_SIDE_PX:g} pixels apart")
    drop = abs(drop_of(triangle))
    if drop < MIN_DROP:
        raise InputError("the three points lie nearly on a line; give the two inner eye corners, then the philtrum")
    if drop > MAX_DROP:
        raise InputError("the first two points, the inner eye corners, are too close together for a face of this size")


def drop_of(triangle: Floats) -> float:
    """The philtrum's distance from the line of the eyes, in eye distances. Negative if the left eye comes first."""
    across, down = triangle[1] - triangle[0], triangle[2] - triangle[0]
    return float((across[0] * down[1] - across[1] * down[0]) / (across @ across))


def right_eye_first(triangle: Floats) -> Floats:
    """C1, C2 and C3 of Liu et al. 2001, section 2.1, whichever eye was given first and however the face lies."""
    triangle = np.array(triangle, float)
    return triangle if drop_of(triangle) > 0 else triangle[[1, 0, 2]]


def face_from_triangle(triangle: Floats, track: int = 0, origin: PointOrigin = PointOrigin.THREE_GIVEN) -> TrackedFace:
    """The mean face laid on a triangle that has passed `check_triangle`."""
    triangle, mean_mm = right_eye_first(triangle), mesh.mean_face_mm().astype(float)
    flat = np.column_stack([mean_mm[:, :2], np.ones(len(mean_mm))])
    laying = np.linalg.solve(flat[mesh.FACE_TRIANGLE], triangle)
    points = np.column_stack([flat @ laying, mean_mm[:, 2] * math.sqrt(abs(np.linalg.det(laying[:2])))])
    points[mesh.FACE_TRIANGLE, :2] = triangle
    return TrackedFace(track, points.astype(np.float32), origin)


def judge_by_hand(points: Floats, normalised: Floats, maps: AsymFaces) -> tuple[Pose, Quality]:
    """The best view is the one with the highest mean S-face (Liu et al. 2001, Figure 9), if it is sharp.

    Three points tell nothing of yaw, pitch or the lids, and grey levels may be heat, not light: those are NaN.
    """
    across = points[mesh.EYE_INNER_LEFT, :2] - points[mesh.EYE_INNER_RIGHT, :2]
    span_px = math.dist(points[mesh.EYE_OUTER_LEFT, :2], points[mesh.EYE_OUTER_RIGHT, :2])
    sharpness = 1 - 1 / (1 + (fine_detail(normalised) / HALF_DETAIL) ** 2)
    quality = Quality(
        score=((1 + maps.s_mean) / 2) ** SYMMETRY_POWER * (1 - SHARPNESS_WEIGHT * (1 - sharpness)),
        pose=math.nan,
        sharpness=sharpness,
        size=1 - 1 / (1 + (span_px / HALF_EYE_SPAN_PX) ** 3),
        exposure=math.nan,
        even_light=math.nan,
        eyes_open=math.nan,
        hint=Hint.NONE,
    )
    return Pose(math.nan, math.nan, math.degrees(math.atan2(across[1], across[0]))), quality
