"""The one way from a face's frames to all that is said of its movement."""

from collections.abc import Sequence

import numpy as np

from streamasym.core.arrays import Indices
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.measurement.posture import held_postures
from streamasym.face.measurement.rest import find_rest
from streamasym.face.movement.episodes import find_episodes
from streamasym.face.movement.measuring import measure_movements
from streamasym.face.movement.results import MovementAnalysis, RestingFace
from streamasym.face.movement.series import Episode, FaceSeries


def analyse(
    series: FaceSeries, rest_rows: Indices | None = None, episodes: Sequence[Episode] | None = None
) -> MovementAnalysis:
    """Rest and the episodes are looked for unless they are given. Photos have no times, so they need both."""
    reason = Withheld.NEVER_AT_REST
    if rest_rows is None:
        postures = held_postures(series.postures_mm, series.times_s)
        rest = find_rest(series.times_s, postures, series.yaw_deg, series.pitch_deg)
        rest_rows, reason = rest.rows, rest.withheld
    if not len(rest_rows):
        return MovementAnalysis(withheld=reason)
    rest_rows = np.asarray(rest_rows)
    episodes = find_episodes(series, rest_rows) if episodes is None else episodes
    movements, synkinesis = measure_movements(series, rest_rows, episodes)
    return MovementAnalysis(
        rest=RestingFace(series.frames[rest_rows].tolist()),
        movements=movements,
        synkinesis=synkinesis,
        withheld=Withheld.NO if movements else Withheld.NO_EXPRESSION,
    )
