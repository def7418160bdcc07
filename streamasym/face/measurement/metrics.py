"""The left-right differences that are reported: one definition for each."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import TypeAlias

import msgspec

from streamasym.face.landmarks.points import Point

LevelledFace: TypeAlias = Sequence[Sequence[float]]
"""A row for each `Point`, in mm: toward the subject's left of the midline, up, and away from the camera."""


class Withheld(StrEnum):
    """Why a value is not given. Tables and recordings hold these words, so a released one must stay as it is."""

    NO = ""
    TURNED = "head turned too far"
    NODDING = "head tipped too far up or down"
    SMALL = "face too small"
    BLURRED = "too blurred"
    SIDE_LIT = "light too one-sided"
    EXPOSED = "too dark or too bright"
    CLOSED = "eye closed"
    CUT_OFF = "at the picture's edge"
    UNCLEAR = "face not clear enough"
    MOUTH_OCCLUDED = "the mouth is covered"
    NOSE_OCCLUDED = "the nose is covered"
    RIGHT_EYE_OCCLUDED = "the right eye is covered"
    LEFT_EYE_OCCLUDED = "the left eye is covered"
    EYES_OCCLUDED = "the eyes are covered"
    BROW_OCCLUDED = "a brow is covered"
    THREE_POINTS = "only three points are known"
    UNMARKED = "a point is not marked"
    NO_EXPRESSION = "no expression"
    NEVER_AT_REST = "the face is never at rest"
    REST_OUTSIDE_TRACK = "the resting time is outside the track"
    UNCLEAR_AT_REST = "the face is turned or hidden at the resting time"
    NO_FRONTAL_FRAME = "no frame faces the camera"


class Difference(msgspec.Struct, frozen=True, array_like=True):
    """A value and the half-width of its 95 % interval; or neither, and the reason why it is `withheld`."""

    value: float | None
    error: float | None
    withheld: Withheld = Withheld.NO


def typical(differences: Sequence[Difference]) -> Difference:
    """The median value with the median error: frames share their systematic error, so more of them do not shrink it."""
    known = [(each.value, each.error) for each in differences if each.value is not None and each.error is not None]
    if 2 * len(known) < len(differences):
        return Difference(None, None, commonest_reason(differences))
    value, error = map(statistics.median, zip(*known, strict=True))
    return Difference(value, error)


def commonest_reason(differences: Sequence[Difference]) -> Withheld:
    """Why most of those that are withheld are so."""
    reasons = Counter(filter(None, (each.withheld for each in differences)))
    return max(reasons, key=reasons.__getitem__, default=Withheld.NO)


class Direction(Enum):
    """The way in which a metric is taken, which says whether a nod or a turn shortens it."""

    UP = auto()
    ACROSS = auto()
    ANGLE = auto()


class Part(Enum):
    """The part of the face whose occlusion hides a metric."""

    BROWS = auto()
    EYES = auto()
    NOSE = auto()
    MOUTH = auto()


@dataclass(frozen=True)
class Metric:
    """One measure. `name` is its column and key, and `positive` says what a value above zero means.

    Besides the eye corners it needs its `points` in view, and lid gaps of `min_gaps_mm` in the narrower eye and the
    wider. A turn of the head adds to it by the depth of `depth_of`. Its turn weights and error terms are fitted, and
    kept under its name in the calibration.
    """

    name: str
    unit: str
    label: str
    positive: str
    formula: Callable[[LevelledFace], float]
    direction: Direction
    part: Part
    points: tuple[Point, ...]
    depth_of: tuple[Point, ...]
    min_gaps_mm: tuple[float, float] = (-math.inf, -math.inf)


def _pair(right: Point) -> tuple[Point, Point]:
    return right, Point(right + 1)


def _rise(face: LevelledFace, right: Point) -> float:
    """How much higher the partner on the left is."""
    return face[right + 1][1] - face[right][1]


def _reach(face: LevelledFace, right: Point) -> float:
    """How much further from the midline the partner on the left is."""
    return face[right][0] + face[right + 1][0]


def _canthal_tilt_deg(face: LevelledFace) -> float:
    outer_right, outer_left, inner_right, inner_left = face[: Point.EYE_INNER_LEFT + 1]
    left = math.atan2(outer_left[1] - inner_left[1], outer_left[0] - inner_left[0])
    right = math.atan2(outer_right[1] - inner_right[1], inner_right[0] - outer_right[0])
    return math.degrees(left - right)


METRICS = (
    Metric(
        "brow_height_mm",
        "mm",
        "Brow height",
        "the left brow is higher",
        formula=lambda face: _rise(face, Point.BROW_RIGHT),
        direction=Direction.UP,
        part=Part.BROWS,
        points=_pair(Point.BROW_RIGHT),
        depth_of=_pair(Point.BROW_RIGHT),
    ),
    Metric(
        "eye_opening_mm",
        "mm",
        "Eye opening",
        "the left eye is wider open",
        formula=lambda face: _rise(face, Point.LID_UPPER_RIGHT) - _rise(face, Point.LID_LOWER_RIGHT),
        direction=Direction.UP,
        part=Part.EYES,
        points=(*_pair(Point.LID_UPPER_RIGHT), *_pair(Point.LID_LOWER_RIGHT)),
        depth_of=_pair(Point.LID_UPPER_RIGHT),
        min_gaps_mm=(-math.inf, 1.0),
    ),
    Metric(
        "canthal_tilt_deg",
        "°",
        "Canthal tilt",
        "the left eye slants up more toward its outer corner",
        formula=_canthal_tilt_deg,
        direction=Direction.ANGLE,
        part=Part.EYES,
        points=_pair(Point.EYE_OUTER_RIGHT),
        depth_of=_pair(Point.EYE_OUTER_RIGHT),
        min_gaps_mm=(3.0, 3.0),
    ),
    Metric(
        "nose_wing_mm",
        "mm",
        "Nose wing",
        "the left wing is further from the midline",
        formula=lambda face: _reach(face, Point.NOSE_WING_RIGHT),
        direction=Direction.ACROSS,
        part=Part.NOSE,
        points=_pair(Point.NOSE_WING_RIGHT),
        depth_of=_pair(Point.NOSE_WING_RIGHT),
    ),
    Metric(
        "mouth_height_mm",
        "mm",
        "Mouth corner height",
        "the left corner is higher",
        formula=lambda face: _rise(face, Point.MOUTH_RIGHT),
        direction=Direction.UP,
        part=Part.MOUTH,
        points=_pair(Point.MOUTH_RIGHT),
        depth_of=_pair(Point.MOUTH_RIGHT),
    ),
    Metric(
        "mouth_reach_mm",
        "mm",
        "Mouth corner reach",
        "the left corner is further from the midline",
        formula=lambda face: _reach(face, Point.MOUTH_RIGHT),
        direction=Direction.ACROSS,
        part=Part.MOUTH,
        points=_pair(Point.MOUTH_RIGHT),
        depth_of=_pair(Point.MOUTH_RIGHT),
    ),
    Metric(
        "chin_deviation_mm",
        "mm",
        "Chin deviation",
        "the chin lies to the left of the midline",
        formula=lambda face: face[Point.CHIN][0],
        direction=Direction.ACROSS,
        part=Part.MOUTH,
        points=(Point.CHIN,),
        depth_of=(Point.CHIN,),
    ),
)
