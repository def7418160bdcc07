"""A face that the search missed: the network's second look at it, or figures from a person's points alone."""

import math
from collections.abc import Collection, Mapping

import numpy as np
from msgspec.structs import replace

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.asymfaces import asymfaces
from streamasym.core.normalise import normalise
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.anatomy import face_axes, place, shipped_fit
from streamasym.face.landmarks.by_hand import check_triangle, face_from_triangle
from streamasym.face.landmarks.finder import PHOTO_LOGIT, thread_finder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.landmarks.points import TRIANGLE, Point
from streamasym.face.landmarks.thermal import is_thermal
from streamasym.face.measurement.even_difference import even_d_mean
from streamasym.face.measurement.measuring import POINTS, Conditions, measure_metrics, split
from streamasym.face.measurement.metrics import COLUMNS, Difference, Withheld
from streamasym.face.measurement.scale import (
    IRIS_SPREAD,
    USUAL_IRIS,
    USUAL_IRIS_ERROR,
    FaceSize,
    Scale,
    SizeSource,
    face_width_px,
)
from streamasym.face.measurement.slips import greatest_change, read_with_slips, widened
from streamasym.face.observation import PointOrigin, TrackedFace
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
_NEEDS = {column: POINTS[column].union(*(POINTS[name] for name in each.rests_on)) for column, each in COLUMNS.items()}
TO_MARK = (*EYE_POINTS, *sorted(frozenset[Point]().union(*_NEEDS.values()) - set(EYE_POINTS)))
"""The points that some figure reads, in the order in which they are asked for."""


def face_at(image: Pixels, triangle: Floats) -> TrackedFace:
    """The network's face at the inner eye corners and philtrum, or if it sees none there, a face of those three."""
    check_triangle(triangle, image.shape[1], image.shape[0])
    given = face_from_triangle(triangle)
    seen = thread_finder().refine(image, crop_around(given.points))
    there, found = given.points[mesh.FACE_TRIANGLE, :2], seen.points[mesh.FACE_TRIANGLE, :2]
    agrees = np.linalg.norm(found - there, axis=1).max() < AGREEMENT * math.dist(*there[:2])
    # No close look by the detector backs the network here, so it must be certain.
    is_sure = seen.logit >= PHOTO_LOGIT and not is_thermal(image, seen.points)
    return TrackedFace(0, seen.points) if is_sure and agrees else given


def guessed_anatomy(points: Floats) -> Floats:
    """Where the mean face has its points: a place to start from, which no figure reads."""
    fit = shipped_fit()
    return place(points, face_axes(points), fit.offsets_mm, fit.iris).astype(np.float32)


def measure_marked(found: Measurement, anatomy: Floats, placed: tuple[Point, ...]) -> Measurement:
    """A figure is given once all its points are `placed`. The face is taken to be of the usual width."""
    points, guessed = _mean_face_on(anatomy)
    anatomy = np.column_stack([anatomy[:, :2], guessed[:, 2]])
    image = found.image
    normalised = normalise(image, anatomy[TRIANGLE])
    maps, light, frontal = asymfaces(normalised), side_light(normalised), Pose(0.0, 0.0, 0.0)
    quality = assess(points, normalised, maps, frontal, light)
    scale = Scale(USUAL_SIZE.width_mm / face_width_px(points, anatomy), USUAL_SIZE)
    conditions = Conditions(frontal, quality, light, (image.shape[1], image.shape[0]))

    def read(marks: Floats, turn: Pose = frontal) -> dict[str, Difference]:
        return _only_marked(measure_metrics(marks, scale, turn, conditions), placed)

    turned = [
        read(anatomy, Pose(yaw * UNSEEN_YAW_DEG, nod * UNSEEN_PITCH_DEG, 0.0)) for yaw in (-1, 1) for nod in (-1, 1)
    ]
    figures = {
        name: widened(one, greatest_change(one, (each[name] for each in turned)))
        for name, one in read_with_slips(read, anatomy, placed, scale.mm_per_px).items()
    }
    across = points[mesh.EYE_OUTER_LEFT] - points[mesh.EYE_OUTER_RIGHT]
    pose = Pose(math.nan, math.nan, math.degrees(math.atan2(across[1], across[0])))
    return replace(
        with_figures(found, anatomy, figures),
        origin=PointOrigin.MARKED,
        placed=placed,
        points=points,
        mm_per_px=scale.mm_per_px,
        size=USUAL_SIZE,
        pose=pose,
        rigid=pose,
        side_light=light,
        quality=replace(quality, pose=math.nan, eyes_open=math.nan, hint=Hint.NONE),
    )


def with_figures(found: Measurement, anatomy: Floats, figures: Mapping[str, Difference]) -> Measurement:
    """The face with other points, the maps that follow from them, and these differences and sides."""
    normalised = normalise(found.image, anatomy[TRIANGLE])
    maps, (differences, sides) = asymfaces(normalised), split(figures)
    return replace(
        found,
        anatomy=anatomy,
        normalised=normalised,
        d_mean=maps.d_mean,
        d_even_mean=even_d_mean(normalised),
        s_mean=maps.s_mean,
        differences=differences,
        sides=sides,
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
