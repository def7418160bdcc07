"""Measures a face again with points that a person has placed. docs/reference/correction.md has the method."""

import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from msgspec.structs import asdict, replace

from streamasym.core.arrays import Floats
from streamasym.errors import InputError
from streamasym.face.estimator import observe
from streamasym.face.landmarks.points import Point
from streamasym.face.marking import guessed_anatomy, measure_marked
from streamasym.face.measurement.scale import FaceSize, ScaleKeeper, face_width_px
from streamasym.face.normalizer import normalise_located
from streamasym.face.observation import LocatedFace, PointOrigin
from streamasym.face.still import Measurement

Placed: TypeAlias = Mapping[Point, tuple[float, float]]
"""Where a person has put some points, in the pixels of the face's image."""

MOVABLE = tuple(point for point in Point if not Point.IRIS_OUTER_RIGHT <= point <= Point.IRIS_INNER_LEFT)
"""An iris's edges only follow its centre."""
# Each point goes along with its leader, unless it is placed itself.
_LEADERS = {
    Point(follower + side): Point(leader + side)
    for follower, leader in (
        (Point.IRIS_OUTER_RIGHT, Point.IRIS_RIGHT),
        (Point.IRIS_INNER_RIGHT, Point.IRIS_RIGHT),
        (Point.BROW_TOP_RIGHT, Point.BROW_RIGHT),
        (Point.BROW_RIGHT, Point.BROW_TOP_RIGHT),
    )
    for side in (0, 1)
}
_EYE_LINE = (Point.EYE_OUTER_RIGHT, Point.EYE_INNER_RIGHT, Point.EYE_INNER_LEFT, Point.EYE_OUTER_LEFT)
_PAIRS = (Point.IRIS_RIGHT, Point.BROW_RIGHT, Point.NOSE_WING_RIGHT, Point.MOUTH_RIGHT)


def with_points(found: Measurement, placed: Placed) -> Measurement:
    """`found` is the face before any correction. One of three points becomes a marked face.

    Raises InputError for points that no face could have.
    """
    if not placed:
        return found
    anatomy, order = anatomy_with(found, placed), tuple(sorted(placed))
    if found.has_three_points:
        return measure_marked(found, anatomy, order)
    right, left = (
        0.0 if {Point.LID_UPPER_RIGHT + side, Point.LID_LOWER_RIGHT + side} <= placed.keys() else doubt_mm
        for side, doubt_mm in enumerate(found.lid_doubts_mm)
    )
    face = LocatedFace(found.track, found.points, PointOrigin.CORRECTED, anatomy=anatomy, lid_doubts_mm=(right, left))
    normalised = normalise_located(found.image, face)
    seen = observe(found.image, face, normalised, scales=ScaleKeeper(_at_same_scale(found, anatomy)))
    return Measurement(**asdict(replace(seen, size=found.size, placed=order)), normalised=normalised, image=found.image)


def anatomy_with(found: Measurement, placed: Placed) -> Floats:
    """Every point's place. Each keeps its depth, which a person cannot see."""
    start = found.anatomy
    if found.has_three_points:
        start = np.where(np.isnan(start), guessed_anatomy(found.points), start)
    anatomy, (height, width) = start.copy(), found.image.shape[:2]
    for point, (x, y) in placed.items():
        if not (-0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5):
            raise InputError("a point must lie within the picture")
        anatomy[point, :2] = x, y
    for follower, leader in _LEADERS.items():
        if leader in placed and follower not in placed:
            anatomy[follower] += anatomy[leader] - start[leader]
    if placed:
        _check_order(anatomy, start)
    return anatomy


def _check_order(anatomy: Floats, start: Floats) -> None:
    """Sides that are swapped would give every difference the wrong sign."""
    left = start[Point.EYE_OUTER_LEFT, :2] - start[Point.EYE_OUTER_RIGHT, :2]
    axes = np.array([left, [-left[1], left[0]]]).T / math.hypot(*left)
    across, down = (anatomy[:, :2] @ axes).T
    if np.diff(across[list(_EYE_LINE)]).min() < 1 or any(across[right] >= across[right + 1] for right in _PAIRS):
        raise InputError("a point cannot pass its partner; left and right are the person's own")
    if down[Point.PHILTRUM] - down[list(_EYE_LINE)].max() < 1:
        raise InputError("the eyes must lie above the base of the nose")


def _at_same_scale(found: Measurement, anatomy: Floats) -> FaceSize:
    """The scale is carried by the face's width, yet a moved eye corner must not change it."""
    if found.size is None:
        raise InputError("this face has no scale, so its points cannot be corrected")
    return replace(found.size, width_mm=found.mm_per_px * face_width_px(found.points, anatomy))
