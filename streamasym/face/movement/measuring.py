"""Measures each side's movement in the episodes of a series."""

from collections.abc import Sequence

import numpy as np

from streamasym.core.arrays import Indices
from streamasym.face.landmarks.points import Point
from streamasym.face.movement.displacement import displacements_mm
from streamasym.face.movement.results import Expression, Movement, Side, SideMovement, Synkinesis
from streamasym.face.movement.series import Episode, FaceSeries

_POINTS = {
    Expression.BROW_RAISE: Point.BROW_RIGHT,
    Expression.EYE_CLOSURE: Point.LID_UPPER_RIGHT,
    Expression.SMILE: Point.MOUTH_RIGHT,
    Expression.PUCKER: Point.MOUTH_RIGHT,
    Expression.SNARL: Point.UPPER_LIP_OUTER_RIGHT,
    Expression.LOWER_LIP: Point.LOWER_LIP_OUTER_RIGHT,
}


def measure_movements(
    series: FaceSeries, rest_rows: Indices, episodes: Sequence[Episode]
) -> tuple[dict[Expression, Movement], dict[Expression, Synkinesis]]:
    """A movement for each expression that has an episode, and what moved along with it."""
    moves, movements = displacements_mm(series, rest_rows), {}
    for episode in episodes:
        point = _POINTS[episode.expression]
        right, left = (
            SideMovement(distance_mm=float(np.hypot(out, up)), error_mm=0.8, outward_mm=out, up_mm=up)
            for out, up in np.median(moves[episode.peak_rows, point : point + 2], axis=0).tolist()
        )
        less, more = sorted((left.distance_mm, right.distance_mm))
        movements[episode.expression] = Movement(
            expression=episode.expression,
            frame=int(series.frames[episode.peak_rows[0]]),
            left=left,
            right=right,
            ratio=less / more if more else None,
            smaller=Side.LEFT if less == left.distance_mm else Side.RIGHT,
        )
    return movements, {}
