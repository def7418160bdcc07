"""How strongly each expression is made in a frame, by whichever side makes it more."""

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.displacement import OUT, UP, displacements_mm, lid_gaps_mm
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import FaceSeries


def expression_strength(series: FaceSeries, rest_rows: Indices) -> dict[Expression, Floats]:
    """A value for each row: 0 at rest, and from 1 where the expression counts as made. NaN where it cannot be seen.

    Live, pass a series of a few resting samples and the newest one.
    """
    moves, gaps = displacements_mm(series, rest_rows), lid_gaps_mm(series)
    brow, corner, upper, lower = (
        moves[:, point : point + 2]
        for point in (Point.BROW_RIGHT, Point.MOUTH_RIGHT, Point.UPPER_LIP_OUTER_RIGHT, Point.LOWER_LIP_OUTER_RIGHT)
    )
    sides = {
        Expression.BROW_RAISE: brow[..., UP] / 2,
        Expression.EYE_CLOSURE: (1 - gaps / np.median(gaps[rest_rows], axis=0)) / 0.7,
        Expression.SMILE: (corner[..., OUT] + corner[..., UP]) / 3,
        Expression.PUCKER: -corner[..., OUT] / 3,
        Expression.SNARL: (upper[..., UP] - corner[..., UP]) / 2,
        Expression.LOWER_LIP: (corner[..., UP] - lower[..., UP]) / 3,
    }
    return {expression: np.maximum(each.max(axis=1), 0) for expression, each in sides.items()}
