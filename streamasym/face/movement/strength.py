"""How strongly each expression is made in a frame, by whichever side makes it more.

docs/reference/finding-movements.md has the rules.
"""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.posture import LEAST_SMILE_PART
from streamasym.face.movement.displacement import OUT, UP, displacements_mm, lid_gaps_mm
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import BROWS, EYES, MOUTH, FaceSeries

# From what move an expression counts as made: in mm, but for the eyes as a share of the resting gap.
MADE_FROM = {
    Expression.BROW_RAISE: 2.5,
    Expression.EYE_CLOSURE: 0.75,
    Expression.SMILE: 1.8,
    Expression.PUCKER: 2.5,
    Expression.SNARL: 2.5,
    Expression.LOWER_LIP: 2.5,
}
# What a turn from the resting pose may leave of seeming movement.
FREE_TURN_DEG, TURN_MM_PER_DEG = 5.0, 0.12
# The share of its own move by which a sound side may drag a weak one along.
DRAG = 0.6
# An opening jaw takes the lower lip down by more than it does the chin's point. Beyond the limit the mouth gapes.
LIP_PER_CHIN, GAPING_MM = 1.4, 7.0


@dataclass(frozen=True)
class Effort:
    """One expression in each row. `sides` is each side's move its way, the right first, in units of `MADE_FROM`."""

    sides: Floats
    strength: Floats


def expression_strength(series: FaceSeries, rest_rows: Indices) -> dict[Expression, Floats]:
    """A value for each row: 0 at rest, and from 1 where the expression counts as made. NaN where it cannot be seen.

    Live, pass a series of a few resting samples and the newest one.
    """
    return {expression: effort.strength for expression, effort in efforts(series, rest_rows).items()}


def efforts(series: FaceSeries, rest_rows: Indices) -> dict[Expression, Effort]:
    """A side's strength is its move, cut down to what the rest of the expression's shape bears out."""
    moves, gaps_mm = displacements_mm(series, rest_rows), lid_gaps_mm(series)

    def both(right: Point, axis: int) -> Floats:
        return moves[:, right : right + 2, axis]

    out, up = both(Point.MOUTH_RIGHT, OUT), both(Point.MOUTH_RIGHT, UP)
    upper, lower = both(Point.UPPER_LIP_OUTER_RIGHT, UP), both(Point.LOWER_LIP_OUTER_RIGHT, UP)
    parting = both(Point.UPPER_LIP_INNER_RIGHT, UP) - both(Point.LOWER_LIP_INNER_RIGHT, UP)
    widening, jaw = out.sum(axis=1, keepdims=True), np.maximum(-moves[:, [Point.CHIN], UP], 0)
    own_out = out + DRAG * np.minimum(out[:, ::-1], 0)
    unless_gaping = np.where(jaw < GAPING_MM, np.inf, 0)
    closure = 1 - gaps_mm / np.maximum(np.median(gaps_mm[rest_rows], axis=0), 1.0)
    shapes = {
        Expression.BROW_RAISE: (BROWS, both(Point.BROW_RIGHT, UP), []),
        Expression.EYE_CLOSURE: (EYES, closure * (np.median(gaps_mm[rest_rows], axis=0) > 2), []),
        Expression.SMILE: (MOUTH, (out + up) / math.sqrt(2), [own_out / LEAST_SMILE_PART, up / LEAST_SMILE_PART]),
        Expression.PUCKER: (MOUTH, -out, [-widening, -out + np.minimum(up, 0), unless_gaping]),
        Expression.SNARL: (MOUTH, upper, [1.5 * parting, unless_gaping]),
        Expression.LOWER_LIP: (MOUTH, -lower - LIP_PER_CHIN * jaw, [1.5 * parting, 2 * (up - lower), unless_gaping]),
    }
    turn_deg = np.hypot(*(each - np.median(each[rest_rows]) for each in (series.yaw_deg, series.pitch_deg)))
    doubt_mm = TURN_MM_PER_DEG * np.maximum(turn_deg - FREE_TURN_DEG, 0)
    seen, found = [series.seen(region) for region in (BROWS, EYES, MOUTH)], {}
    for expression, (region, move, bounds) in shapes.items():
        stronger = np.min(np.broadcast_arrays(move, *bounds), axis=0).max(axis=1)
        made_from = MADE_FROM[expression] + (0 if region == EYES else doubt_mm)
        strength = np.where(seen[region], np.maximum(stronger, 0) / made_from, np.nan)
        found[expression] = Effort(move / MADE_FROM[expression], strength)
    return found
