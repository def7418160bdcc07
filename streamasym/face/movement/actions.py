"""What each expression moves, and which way."""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.jit import kernel
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import BROWS, EYES, MOUTH


@dataclass(frozen=True)
class Action:
    """The `point` on the right that an expression moves, and the directions in which its muscles can pull it.

    Directions run from outward (0 degrees) through up (90), and reach `spread_deg` either way from `heading_deg`. An
    upper lid's move is taken against the lower lid. The expression counts once it has lasted for `hold_s`.
    """

    point: Point
    region: int
    heading_deg: float
    spread_deg: float = 0.0
    hold_s: float = 0.25


ACTIONS = {
    Expression.BROW_RAISE: Action(Point.BROW_RIGHT, BROWS, 90),
    Expression.EYE_CLOSURE: Action(Point.LID_UPPER_RIGHT, EYES, -90, hold_s=0.5),
    Expression.SMILE: Action(Point.MOUTH_RIGHT, MOUTH, 35, 45),
    Expression.PUCKER: Action(Point.MOUTH_RIGHT, MOUTH, 180, 30),
    Expression.SNARL: Action(Point.UPPER_LIP_OUTER_RIGHT, MOUTH, 90),
    Expression.LOWER_LIP: Action(Point.LOWER_LIP_OUTER_RIGHT, MOUTH, -90),
}
COLUMNS = {expression: column for column, expression in enumerate(ACTIONS)}
"""The place of each expression among distances, activations and phases."""
REGIONS = np.array([action.region for action in ACTIONS.values()])
_TABLE = np.array([(each.point, *np.radians([each.heading_deg, each.spread_deg])) for each in ACTIONS.values()])


def distances_mm(moves_mm: Floats) -> Floats:
    """(rows, `COLUMNS`, 2): how far the right and the left side have gone each expression's way.

    That is the length of the move's shadow on the nearest of its directions, and 0 if it goes against them.
    """
    return _distances(moves_mm, _TABLE)


@kernel
def _distances(moves: Floats, table: Floats) -> Floats:
    distances = np.empty((len(moves), len(table), 2))
    for row in range(len(moves)):
        for column in range(len(table)):
            for side in range(2):
                point = int(table[column, 0]) + side
                out, up = moves[row, point, 0], moves[row, point, 1]
                if point - side == Point.LID_UPPER_RIGHT.value:
                    up -= moves[row, Point.LID_LOWER_RIGHT.value + side, 1]
                off = abs((math.atan2(up, out) - table[column, 1] + math.pi) % math.tau - math.pi)
                distances[row, column, side] = math.hypot(out, up) * max(
                    math.cos(max(off - table[column, 2], 0.0)), 0.0
                )
    return distances
