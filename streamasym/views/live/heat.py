"""The heat map: a glow on each brow, eye or mouth corner that is lower or narrower than its partner, or moves less.

It is made from the measured points. A map of brightness cannot say which side is off, and takes a shadow for a shape.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.results import Side
from streamasym.views import theme
from streamasym.views.live.reading import Feature
from streamasym.views.live.scene import Track
from streamasym.views.shapes import Sprite

FULL_HEAT_MM = 8.0
OPACITIES = (0.4, 0.85)
_RADIUS_EYE_SPANS = 0.26
_PLACES = {Feature.BROW: Point.BROW_RIGHT, Feature.EYE: Point.LID_UPPER_RIGHT, Feature.MOUTH: Point.MOUTH_RIGHT}
_GLOW = np.clip(1 - np.hypot(*np.mgrid[-1:1:64j, -1:1:64j]) ** 2, 0, 1).astype(np.float32) ** 2


@dataclass(frozen=True, slots=True)
class Glow:
    x: float
    y: float
    radius: float
    opacity: float


def glows(track: Track, anatomy: Floats) -> list[Glow]:
    """`anatomy` is the track's, placed where the face is shown."""
    radius = _RADIUS_EYE_SPANS * float(np.linalg.norm(anatomy[Point.EYE_OUTER_RIGHT] - anatomy[Point.EYE_OUTER_LEFT]))
    found = []
    uneven = {feature: (pair.lesser, pair.size_mm) for feature, pair in track.reading.uneven.items()}
    if (short := track.reading.moves.shortfall) and (sides_mm := track.reading.moves.sides_mm):
        uneven[list(Feature)[ACTIONS[short.expression].region]] = short.side, abs(sides_mm[0] - sides_mm[1])
    for feature, (side, size_mm) in uneven.items():
        x, y = anatomy[_PLACES[feature] + (side is Side.LEFT)].tolist()
        found.append(Glow(x, y, radius, float(np.interp(size_mm, (0, FULL_HEAT_MM), OPACITIES))))
    return found


def draw_glow(picture: Pixels, glow: Glow) -> None:
    side = min(max(round(2 * glow.radius), 1), max(picture.shape))
    mask = cv2.convertScaleAbs(cv2.resize(_GLOW, (side, side)), alpha=255 * glow.opacity)
    Sprite.of_mask(mask, theme.HEAT).draw(picture, round(glow.x - side / 2), round(glow.y - side / 2))
