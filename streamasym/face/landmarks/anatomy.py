"""Anatomical points, from the network's points and the image. docs/reference/landmarks.md has the method.

Lengths here are nominal millimetres: those of a face whose eyes lie `EYE_SPAN_MM` apart.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.jit import kernel
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import Point
from streamasym.face.landmarks.refinement import refine

FIT_FILE = Path(__file__).with_name("anatomy.npz")
EYE_SPAN_MM = 63.0

ANCHORS = np.array(
    [
        [33] * 4,
        [263] * 4,
        [133] * 4,
        [362] * 4,
        *[[468] * 4, [473] * 4] * 3,
        [159, 159, 159, 158],
        [386, 386, 386, 385],
        [145, 145, 145, 153],
        [374, 374, 374, 380],
        [105, 66, 52, 65],
        [334, 296, 282, 295],
        [129, 49, 102, 48],
        [358, 279, 331, 278],
        [61] * 4,
        [291] * 4,
        [164] * 4,
        [152] * 4,
    ]
)
"""For each `Point`, the network's points from whose mean it starts."""

OUTWARD = np.array([0 if point >= Point.PHILTRUM else 1 if point % 2 else -1 for point in Point], float)
"""For each `Point`, whether the ear lies toward the subject's left (1) or right (-1); 0 on the midline."""


@dataclass(frozen=True)
class Site:
    """A point on the right that is refined on the image, as its partner is; each cell size is one step."""

    point: Point
    cells_mm: tuple[float, ...]
    furthest_mm: float
    sideways: bool = True


SITES = (
    Site(Point.EYE_OUTER_RIGHT, (0.9,), 2.5),
    Site(Point.EYE_INNER_RIGHT, (0.8,), 2.0),
    Site(Point.LID_UPPER_RIGHT, (1.0, 0.6), 4.0),
    Site(Point.BROW_RIGHT, (1.7, 1.2, 1.1), 7.0, sideways=False),
    Site(Point.NOSE_WING_RIGHT, (1.4, 1.2), 4.0),
    Site(Point.MOUTH_RIGHT, (1.5, 1.0), 5.0),
)


@dataclass(frozen=True)
class AnatomyFit:
    """What tools/fitting/anatomy.py learns.

    `offsets_mm` is (22, 2), outward and down. `iris` is the slope and the intercept from the network's iris width
    to the true one, then the mean true width.
    `weights` is (steps, 2, features), with the steps of all `SITES` in order.
    """

    offsets_mm: Floats
    iris: Floats
    weights: Floats


@cache
def shipped_fit() -> AnatomyFit:
    with np.load(FIT_FILE) as file:
        return AnatomyFit(file["offsets_mm"], file["iris"], file["weights"])


def locate_anatomy(image: Pixels, points: Floats, fit: AnatomyFit | None = None) -> Floats:
    """A row of (x, y, z) in image pixels for each `Point`, float32. The depth z follows the network's."""
    fit = fit or shipped_fit()
    axes = face_axes(points)
    anatomy = place(points, axes, fit.offsets_mm, fit.iris)
    plane = green_plane(image)
    trust = _trust(anatomy, points, axes, plane.shape[1], plane.shape[0])
    sides = side_axes(axes)
    first = 0
    for site, cells_mm in zip(SITES, _cells_mm(), strict=True):
        weights = fit.weights[first : first + len(cells_mm)]
        first += len(cells_mm)
        for side in (0, 1):
            row = site.point + side
            move_mm = refine(plane, anatomy[row, 0], anatomy[row, 1], sides[side], cells_mm, weights)
            _apply(anatomy, row, move_mm, sides[side], site.furthest_mm, trust[row])
    _centre_philtrum(anatomy, points, axes[0])
    return anatomy.astype(np.float32)


def mm_per_px(anatomy: Floats) -> float:
    """The picture's scale at the eyes, from the irises' widths in space, which a turn does not shorten."""
    rows = anatomy[Point.IRIS_OUTER_RIGHT : Point.IRIS_INNER_LEFT + 1].tolist()
    return mesh.IRIS_DIAMETER_MM / max((math.dist(rows[0], rows[2]) + math.dist(rows[1], rows[3])) / 2, 1e-6)


def green_plane(image: Pixels) -> Pixels:
    """Green shows lips against skin best, and costs no conversion."""
    return image[..., 1] if image.ndim == 3 else image


@cache
def _cells_mm() -> list[Floats]:
    return [np.array(site.cells_mm) for site in SITES]


@kernel
def face_axes(points: Floats) -> Floats:
    """One millimetre toward the subject's left and one down the face, as rows of (x, y, z) in pixels."""
    axes = np.empty((2, 3))
    for axis in range(3):
        axes[0, axis] = (points[263, axis] - points[33, axis] + points[362, axis] - points[133, axis]) / 2
        axes[1, axis] = points[mesh.PHILTRUM, axis] - points[9, axis]
    span = (axes[0] ** 2).sum() + 1e-12
    axes[1] -= axes[0] * ((axes[0] * axes[1]).sum() / span)
    axes[1] *= math.sqrt(span / ((axes[1] ** 2).sum() + 1e-12))
    return axes / EYE_SPAN_MM


@kernel
def side_axes(axes: Floats) -> Floats:
    """The axes of the right side and of the left, each with x pointing outward."""
    sides = np.stack((axes, axes))
    sides[0, 0] *= -1
    return sides


@kernel
def network_iris_mm(points: Floats, axes: Floats, side: int) -> float:
    """The network's iris diameter on the right (0) or left (1)."""
    first = 469 + 5 * side
    width = math.hypot(points[first, 0] - points[first + 2, 0], points[first, 1] - points[first + 2, 1])
    return width / math.sqrt((axes[0] ** 2).sum() + 1e-12)


@kernel
def _opening_mm(points: Floats, axes: Floats, side: int) -> float:
    upper = points[mesh.LID_UPPER_LEFT if side else mesh.LID_UPPER_RIGHT]
    lower = points[mesh.LID_LOWER_LEFT if side else mesh.LID_LOWER_RIGHT]
    return math.hypot(upper[0] - lower[0], upper[1] - lower[1]) / math.sqrt((axes[0] ** 2).sum() + 1e-12)


@kernel
def anchored(points: Floats, axes: Floats) -> Floats:
    """The mean of each point's anchors. A brow has no mark along it, so it is slid to the middle of its eye."""
    rows = np.zeros((len(ANCHORS), 3))
    for row in range(len(ANCHORS)):
        for anchor in ANCHORS[row]:
            for axis in range(3):
                rows[row, axis] += points[anchor, axis] / ANCHORS.shape[1]
    for side in range(2):
        brow = rows[Point.BROW_RIGHT.value + side]
        middle = (rows[Point.EYE_OUTER_RIGHT.value + side] + rows[Point.EYE_INNER_RIGHT.value + side]) / 2
        brow += axes[0] * (((middle - brow) * axes[0]).sum() / ((axes[0] ** 2).sum() + 1e-12))
    return rows


@kernel
def place(points: Floats, axes: Floats, offsets_mm: Floats, iris: Floats) -> Floats:
    """The points before the image is consulted: fixed offsets from their anchors, turning with the head."""
    iris_share, iris_rest_mm, usual_iris_mm = iris[0], iris[1], iris[2]
    anatomy = anchored(points, axes)
    for row in range(len(ANCHORS)):
        outward_mm = offsets_mm[row, 0]
        if Point.IRIS_OUTER_RIGHT.value <= row <= Point.IRIS_INNER_LEFT.value:
            # The network shrinks an iris that the lids hide, so a closing eye takes the usual width.
            seen = _ramp(_opening_mm(points, axes, row % 2), 3.5, 6.5)
            width_mm = iris_share * network_iris_mm(points, axes, row % 2) + iris_rest_mm
            radius_mm = (seen * width_mm + (1 - seen) * usual_iris_mm) / 2
            outward_mm += radius_mm if row <= Point.IRIS_OUTER_LEFT.value else -radius_mm
        for axis in range(3):
            anatomy[row, axis] += OUTWARD[row] * outward_mm * axes[0, axis] + offsets_mm[row, 1] * axes[1, axis]
    return anatomy


@kernel
def _ramp(value: float, none_at: float, full_at: float) -> float:
    return min(max((value - none_at) / (full_at - none_at), 0.0), 1.0)


@kernel
def _trust(anatomy: Floats, points: Floats, axes: Floats, width: int, height: int) -> Floats:
    """How far the image counts at each point, 0 to 1: not in a strong turn, at the frame's edge or on a shut eye."""
    px_per_mm = math.sqrt((axes[0] ** 2).sum() + 1e-12)
    facing = abs(axes[0, 0] * axes[1, 1] - axes[0, 1] * axes[1, 0]) / px_per_mm**2
    trust = np.empty(len(anatomy))
    for row in range(len(anatomy)):
        x, y = anatomy[row, 0], anatomy[row, 1]
        margin_mm = min(x, y, width - 1 - x, height - 1 - y) / px_per_mm
        trust[row] = _ramp(facing, 0.75, 0.9) * _ramp(margin_mm, 2.0, 8.0)
    for side in range(2):
        opened = _ramp(_opening_mm(points, axes, side), 2.0, 4.5)
        trust[Point.LID_UPPER_RIGHT.value + side] *= opened
        trust[Point.EYE_OUTER_RIGHT.value + side] *= opened
        trust[Point.EYE_INNER_RIGHT.value + side] *= opened
    return trust


@kernel
def _apply(anatomy: Floats, row: int, move_mm: Floats, axes: Floats, furthest_mm: float, trust: float) -> None:
    share = trust * furthest_mm / max(math.hypot(move_mm[0], move_mm[1]), furthest_mm)
    for axis in range(3):
        anatomy[row, axis] += share * (move_mm[0] * axes[0, axis] + move_mm[1] * axes[1, axis])


@kernel
def _centre_philtrum(anatomy: Floats, points: Floats, left: Floats) -> None:
    """Slide it sideways to halfway between the nose wings' middle and the upper lip's.

    The network's own philtrum wavers by 0.3 mm with the crop, which would skew the normalised face.
    """
    philtrum, wings = anatomy[Point.PHILTRUM.value], anatomy[Point.NOSE_WING_RIGHT.value :]
    along = 0.0
    for axis in range(3):
        lip = (points[0, axis] + points[37, axis] + points[267, axis] + points[mesh.PHILTRUM, axis]) / 4
        along += ((wings[0, axis] + wings[1, axis]) / 4 + lip / 2 - philtrum[axis]) * left[axis]
    philtrum += left * (along / ((left**2).sum() + 1e-12))
