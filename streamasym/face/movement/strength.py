"""How strongly each expression is made in a frame, by whichever side makes it more.

docs/reference/finding-movements.md has the rules.
"""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats, Indices, Mask
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.posture import LEAST_SMILE_PART
from streamasym.face.movement.blinks import MIN_OPEN_MM
from streamasym.face.movement.displacement import OUT, UP, head_frame
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import BROWS, EYES, MOUTH, FaceSeries

# From what move an expression counts as made: in mm, but for the eyes as a share of the resting gap.
MADE_FROM = {
    Expression.BROW_RAISE: 2.5,
    Expression.EYE_CLOSURE: 0.75,
    Expression.SMILE: 1.8,
    Expression.PUCKER: 2.5,
    Expression.SNARL: 2.0,
    Expression.LOWER_LIP: 2.0,
}
# What a turn from the resting pose may leave of seeming movement.
FREE_TURN_DEG, TURN_MM_PER_DEG = 5.0, 0.12
# The share of its own move by which a sound side may drag a weak one along.
DRAG = 0.6
CURL_MM = 2.0
# An opening jaw takes the lower lip down by more than it does the chin's point. Beyond the limit the mouth gapes.
LIP_PER_CHIN, GAPING_MM = 1.4, 7.0
# Lips that part widen the mouth by this share of their gap.
PARTING = 0.2
# Corners whose outward moves differ by this much belong to a mouth that is pushed aside.
ASIDE_MM = 10.0
SNEER_PER_OUT, SNEER_PER_UP = 1.6, 1.25


@dataclass(frozen=True)
class Efforts:
    """Each expression in each row. `sides` is each side's move its way, the right first, in units of `MADE_FROM`.

    Both a smile and a snarl lift the upper lip. Where the mouth `sneers`, the lip leads and the corners only follow.
    `turn_deg` is how far the head is from its resting pose.
    """

    strengths: dict[Expression, Floats]
    sides: dict[Expression, Floats]
    sneers: Mask
    turn_deg: Floats


def expression_strength(series: FaceSeries, rest_rows: Indices) -> dict[Expression, Floats]:
    """A value for each row: 0 at rest, and from 1 where the expression counts as made. NaN where it cannot be seen.

    Live, pass a series of a few resting samples and the newest one.
    """
    return efforts(series, rest_rows).strengths


def efforts(series: FaceSeries, rest_rows: Indices) -> Efforts:
    """A side's strength is its move, cut down to what the rest of the expression's shape bears out."""
    frame = head_frame(series, rest_rows)
    moves, gaps_mm = frame.moves_mm, frame.gaps_mm

    def both(right: Point, axis: int) -> Floats:
        return np.nan_to_num(moves[:, right : right + 2, axis])

    out, up = both(Point.MOUTH_RIGHT, OUT), both(Point.MOUTH_RIGHT, UP)
    upper, lower = both(Point.UPPER_LIP_OUTER_RIGHT, UP), both(Point.LOWER_LIP_OUTER_RIGHT, UP)
    parting = both(Point.UPPER_LIP_INNER_RIGHT, UP) - both(Point.LOWER_LIP_INNER_RIGHT, UP)
    widening, jaw = out.sum(axis=1, keepdims=True), np.maximum(-moves[:, [Point.CHIN], UP], 0)
    # A corner that goes straight up is told from a lifted chin by leaving the upper lip behind.
    own_out = np.maximum(out, up - upper - CURL_MM) + DRAG * np.minimum(out[:, ::-1], 0)
    unless_gaping = np.where(jaw < GAPING_MM, np.inf, 0)
    unless_aside = np.where(np.abs(np.diff(out)) < ASIDE_MM, np.inf, 0)
    smile, resting_mm = (out + up) / math.sqrt(2), np.median(gaps_mm[rest_rows], axis=0)
    # In a downward look the eye corners sink, so the whole lower face seems to rise. The mouth then gets no wider.
    unless_lifted = np.maximum(smile - moves[:, [Point.CHIN], UP], widening)
    closure = (1 - gaps_mm / np.maximum(resting_mm, MIN_OPEN_MM)) * (resting_mm >= MIN_OPEN_MM)
    shapes = {
        Expression.BROW_RAISE: (BROWS, both(Point.BROW_RIGHT, UP), []),
        Expression.EYE_CLOSURE: (EYES, closure, []),
        Expression.SMILE: (
            MOUTH,
            smile,
            [np.minimum(own_out, up) / LEAST_SMILE_PART, smile - PARTING * np.maximum(parting, 0), unless_lifted],
        ),
        Expression.PUCKER: (MOUTH, -out, [-widening, -out + np.minimum(up, 0), unless_gaping, unless_aside]),
        Expression.SNARL: (MOUTH, upper, [1.5 * np.maximum(parting, upper - np.maximum(up, 0)), unless_gaping]),
        Expression.LOWER_LIP: (MOUTH, -lower - LIP_PER_CHIN * jaw, [1.5 * (up - lower), unless_gaping]),
    }
    turn_deg = np.hypot(*(each - np.median(each[rest_rows]) for each in (series.yaw_deg, series.pitch_deg)))
    doubt_mm = TURN_MM_PER_DEG * np.maximum(turn_deg - FREE_TURN_DEG, 0)
    seen, strengths, sides = [series.seen(region) for region in (BROWS, EYES, MOUTH)], {}, {}
    for expression, (region, move, bounds) in shapes.items():
        stronger = np.min(np.broadcast_arrays(move, *bounds), axis=0).max(axis=1)
        made_from = MADE_FROM[expression] + (0 if region == EYES else doubt_mm)
        strengths[expression] = np.where(seen[region], np.maximum(stronger, 0) / made_from, np.nan)
        sides[expression] = move / MADE_FROM[expression]
    lip, corner_out, corner_up = (each.max(axis=1) for each in (upper, out, up))
    return Efforts(strengths, sides, lip >= np.maximum(SNEER_PER_OUT * corner_out, SNEER_PER_UP * corner_up), turn_deg)
