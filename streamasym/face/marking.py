"""A face that the search missed: the network's second look at it, or figures from a person's points alone."""

import math
from collections.abc import Collection, Mapping

import numpy as np
from msgspec.structs import replace

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.asymfaces import asymfaces
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.anatomy import face_axes, place, shipped_fit
from streamasym.face.landmarks.by_hand import check_triangle, face_from_triangle
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import Point
from streamasym.face.landmarks.thermal import is_thermal
from streamasym.face.measurement.differences import adversities, measure_differences
from streamasym.face.measurement.even_difference import even_d_mean
from streamasym.face.measurement.metrics import METRICS, Difference, Withheld
from streamasym.face.measurement.scale import (
    IRIS_SPREAD,
    USUAL_IRIS,
    USUAL_IRIS_ERROR,
    FaceSize,
    Scale,
    SizeSource,
    face_width_px,
)
from streamasym.face.measurement.side_lines import LINES
from streamasym.face.measurement.side_metrics import SIDE_VALUES
from streamasym.face.measurement.sides import measure_sides
from streamasym.face.normalizer import normalise_located
from streamasym.face.observation import LocatedFace, PointOrigin, TrackedFace
from streamasym.face.quality.light import side_light
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Hint, assess
from streamasym.face.still import Measurement

# How far the network's three points may lie from the person's, as a share of the inner eye corners' distance.
AGREEMENT = 0.25
UNSEEN_YAW_DEG, UNSEEN_PITCH_DEG = 8.0, 12.0
"""A head that seems to face the camera may be turned by this much, and marked points cannot tell."""
EYE_POINTS = tuple(map(Point, range(Point.IRIS_LEFT + 1)))
"""They set the level, the midline and the scale, so every figure needs them."""
USUAL_SIZE = FaceSize(
    mesh.IRIS_DIAMETER_MM / USUAL_IRIS, math.hypot(USUAL_IRIS_ERROR, IRIS_SPREAD), SizeSource.USUAL_FACE
)
_NEEDS = {
    **{metric.name: frozenset(metric.points) for metric in METRICS},
    **{
        column: frozenset(map(Point, np.flatnonzero(line).tolist()))
        for column, line in zip(SIDE_VALUES, LINES, strict=True)
    },
}
TO_MARK = (*EYE_POINTS, *sorted(frozenset[Point]().union(*_NEEDS.values()) - set(EYE_POINTS)))
"""The points that some figure reads, in the order in which they are asked for."""


def face_at(image: Pixels, triangle: Floats) -> TrackedFace:
    """The network's face at the inner eye corners and philtrum, or if it sees none there, a face of those three."""
    check_triangle(triangle, image.shape[1], image.shape[0])
    given = face_from_triangle(triangle)
    seen = thread_finder().refine(image, crop_around(given.points))
    there, found = given.points[mesh.FACE_TRIANGLE, :2], seen.points[mesh.FACE_TRIANGLE, :2]
    agrees = np.linalg.norm(found - there, axis=1).max() < AGREEMENT * math.dist(*there[:2])
    return TrackedFace(0, seen.points) if seen.logit > 0 and agrees and not is_thermal(image, seen.points) else given


def guessed_anatomy(points: Floats) -> Floats:
    """Where the mean face has its points: a place to start from, which no figure reads."""
    fit = shipped_fit()
    return place(points, face_axes(points), fit.offsets_mm, fit.iris).astype(np.float32)


def measure_marked(found: Measurement, anatomy: Floats, placed: tuple[Point, ...]) -> Measurement:
    """A figure is given once all its points are `placed`. The face is taken to be of the usual width."""
    points, guessed = _mean_face_on(anatomy)
    anatomy = np.column_stack([anatomy[:, :2], guessed[:, 2]])
    image, face = found.image, LocatedFace(found.track, points, anatomy=anatomy)
    normalised = normalise_located(image, face)
    maps, light, frontal = asymfaces(normalised), side_light(normalised), Pose(0.0, 0.0, 0.0)
    quality = assess(points, normalised, maps, frontal, light)
    scale = Scale(USUAL_SIZE.width_mm / face_width_px(points, anatomy), USUAL_SIZE)
    frame_size, adverse = (image.shape[1], image.shape[0]), adversities(frontal, quality, light, scale.mm_per_px)

    def read(turn: Pose) -> dict[str, Difference]:
        seven = measure_differences(anatomy, scale.mm_per_px, turn, frontal, quality, light, frame_size)
        seven = _only_marked(seven, placed)
        return seven | _only_marked(measure_sides(anatomy, scale, turn, seven, adverse, frame_size), placed)

    turned = [read(Pose(yaw * UNSEEN_YAW_DEG, nod * UNSEEN_PITCH_DEG, 0.0)) for yaw in (-1, 1) for nod in (-1, 1)]
    figures = {name: _widened(one, [each[name] for each in turned]) for name, one in read(frontal).items()}
    across = points[mesh.EYE_OUTER_LEFT] - points[mesh.EYE_OUTER_RIGHT]
    pose = Pose(math.nan, math.nan, math.degrees(math.atan2(across[1], across[0])))
    return replace(
        found,
        origin=PointOrigin.MARKED,
        placed=placed,
        points=points,
        anatomy=anatomy,
        normalised=normalised,
        mm_per_px=scale.mm_per_px,
        size=USUAL_SIZE,
        pose=pose,
        rigid=pose,
        d_mean=maps.d_mean,
        d_even_mean=even_d_mean(normalised),
        s_mean=maps.s_mean,
        side_light=light,
        quality=replace(quality, pose=math.nan, eyes_open=math.nan, hint=Hint.NONE),
        differences={metric.name: figures[metric.name] for metric in METRICS},
        sides={column: figures[column] for column in SIDE_VALUES},
    )


def _mean_face_on(anatomy: Floats) -> tuple[Floats, Floats]:
    """The mean face and its anatomy, turned and scaled so that its eyes lie on these."""
    mean_mm = mesh.mean_face_mm().astype(np.float32)
    model, eyes = (each[list(EYE_POINTS), :2] @ np.array([1, 1j]) for each in (guessed_anatomy(mean_mm), anatomy))
    spokes = model - model.mean()
    turn = np.vdot(spokes, eyes) / np.vdot(spokes, spokes)
    laid = (mean_mm[:, :2] @ np.array([1, 1j]) - model.mean()) * turn + eyes.mean()
    points = np.column_stack([laid.real, laid.imag, mean_mm[:, 2] * abs(turn)]).astype(np.float32)
    return points, guessed_anatomy(points)


def _only_marked(figures: Mapping[str, Difference], placed: Collection[Point]) -> dict[str, Difference]:
    return {
        name: one if _NEEDS[name].union(EYE_POINTS).issubset(placed) else Difference(None, None, Withheld.UNMARKED)
        for name, one in figures.items()
    }


def _widened(frontal: Difference, turned: list[Difference]) -> Difference:
    """Adds to the error the most that an unseen turn would change the value."""
    if frontal.value is None or frontal.error is None:
        return frontal
    change = max((abs(each.value - frontal.value) for each in turned if each.value is not None), default=0.0)
    return Difference(frontal.value, math.hypot(frontal.error, change))
