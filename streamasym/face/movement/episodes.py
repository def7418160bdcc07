"""Finds the expressions that are made in a clip."""

import numpy as np

from streamasym.core.arrays import Indices
from streamasym.face.movement.series import Episode, FaceSeries
from streamasym.face.movement.strength import expression_strength


def find_episodes(series: FaceSeries, rest_rows: Indices) -> list[Episode]:
    """Each making of an expression, in the order of time."""
    episodes = []
    for expression, strength in expression_strength(series, rest_rows).items():
        for start, stop in np.flatnonzero(np.diff(np.r_[False, strength >= 0.5, False])).reshape(-1, 2):
            rows = np.arange(start, stop)
            if (strength[rows] >= 1).sum() >= 10:
                episodes.append(Episode(expression, rows, rows[strength[rows] >= 0.9 * strength[rows].max()]))
    return sorted(episodes, key=lambda episode: episode.rows[0])
