"""What each expression moves, and which way."""

from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.displacement import OUT, UP
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import BROWS, EYES, MOUTH


@dataclass(frozen=True)
class Action:
    """The `point` on the right that an expression moves, and the directions in which its muscles can pull it.

    Directions run from outward (0 degrees) through up (90), and reach `spread_deg` either way from `heading_deg`.
    """

    point: Point
    region: int
    heading_deg: float
    spread_deg: float = 0.0

    def distance_mm(self, moves_mm: Floats) -> Floats:
        """The length of each move's shadow on the nearest of those directions; 0 if it goes against them."""
        out, up = moves_mm[..., OUT], moves_mm[..., UP]
        off_deg = np.abs((np.degrees(np.arctan2(up, out)) - self.heading_deg + 180) % 360 - 180)
        return np.hypot(out, up) * np.maximum(np.cos(np.radians(np.maximum(off_deg - self.spread_deg, 0))), 0)


ACTIONS = {
    Expression.BROW_RAISE: Action(Point.BROW_RIGHT, BROWS, 90),
    Expression.EYE_CLOSURE: Action(Point.LID_UPPER_RIGHT, EYES, -90),
    Expression.SMILE: Action(Point.MOUTH_RIGHT, MOUTH, 35, 45),
    Expression.PUCKER: Action(Point.MOUTH_RIGHT, MOUTH, 180, 30),
    Expression.SNARL: Action(Point.UPPER_LIP_OUTER_RIGHT, MOUTH, 90),
    Expression.LOWER_LIP: Action(Point.LOWER_LIP_OUTER_RIGHT, MOUTH, -90),
}
