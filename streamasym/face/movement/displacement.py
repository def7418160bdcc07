"""How far each point has moved from rest, once the head's own movement is taken out."""

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.landmarks.points import OUTWARD, Point
from streamasym.face.movement.series import FaceSeries
from streamasym.face.quality.pose import steady_points

OUT, UP = range(2)
"""The last axis of a displacement."""


def displacements_mm(series: FaceSeries, rest_rows: Indices) -> Floats:
    """(rows, `Point`, 2): toward the point's own ear (on the midline, toward the left), and up. NaN if unknown."""
    places = _places_mm(series, rest_rows)
    moves = places - np.median(places[rest_rows], axis=0)
    return moves * np.stack([np.where(OUTWARD, OUTWARD, 1), -np.ones(len(Point))], axis=1)


def lid_gaps_mm(series: FaceSeries) -> Floats:
    """(rows, 2): the gap between the lids of the right eye and of the left."""
    upper, lower = (series.anatomy[:, row : row + 2] for row in (Point.LID_UPPER_RIGHT, Point.LID_LOWER_RIGHT))
    return np.linalg.norm((upper - lower)[..., :2], axis=2) * series.mm_per_px[:, None]


def _places_mm(series: FaceSeries, rest_rows: Indices) -> Floats:
    chosen, model = steady_points()
    steady = series.points[:, chosen].astype(float)
    centre = steady.mean(axis=1, keepdims=True)
    u, _, vt = np.linalg.svd(np.nan_to_num(steady - centre).transpose(0, 2, 1) @ model)
    return ((series.anatomy - centre) @ (u @ vt))[..., :2] * series.mm_per_px[:, None, None]
