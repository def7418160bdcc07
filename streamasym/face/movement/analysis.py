"""The one way from a face's frames to all that is said of its movement."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from streamasym.core.arrays import Indices
from streamasym.face.measurement.metrics import Difference, Withheld, typical
from streamasym.face.movement.blinks import BlinkLog, find_blinks, resting_gaps_mm
from streamasym.face.movement.episodes import find_episodes
from streamasym.face.movement.measuring import measure_movements
from streamasym.face.movement.rest import Rest, find_rest
from streamasym.face.movement.results import MovementAnalysis, RestingFace
from streamasym.face.movement.series import MOUTH, Episode, FaceSeries


def analyse(
    series: FaceSeries,
    rest: Rest | None = None,
    episodes: Sequence[Episode] | None = None,
    blinks: BlinkLog | None = None,
) -> MovementAnalysis:
    """Rest, episodes and blinks are looked for unless they are given. Photos have no times, so they need the first two.

    A face with no resting rows has only its blinks.
    """
    rest = rest or find_rest(series)
    rest_rows = rest.rows
    blinks, resting_mm = blinks or find_blinks(series), resting_gaps_mm(series, rest_rows)
    blinking = MovementAnalysis(
        blinks=blinks.blinks(resting_mm), right_blinks=blinks.eye(0, resting_mm), left_blinks=blinks.eye(1, resting_mm)
    )
    if not len(rest_rows):
        return replace(blinking, withheld=_usually_unseen(series) or rest.withheld)
    episodes = find_episodes(series, rest_rows) if episodes is None else episodes
    closures = [(eye and eye.closure) or 0.0 for eye in (blinking.right_blinks, blinking.left_blinks)]
    movements, synkinesis = measure_movements(series, rest, episodes, closures)
    return replace(
        blinking,
        rest=RestingFace(series.frames[rest_rows].tolist(), _sides_at_rest(series, rest_rows), not rest.unrelaxed),
        movements=movements,
        synkinesis=synkinesis,
        withheld=Withheld.NO if movements else _usually_unseen(series) or Withheld.NO_EXPRESSION,
    )


def _sides_at_rest(series: FaceSeries, rest_rows: Indices) -> dict[str, Difference]:
    resting = [series.sides[row] for row in rest_rows]
    return {name: typical([each[name] for each in resting]) for name in resting[0]}


def _usually_unseen(series: FaceSeries) -> Withheld:
    """Why the mouth cannot be seen in most rows, if so. Nothing can then be said to be absent."""
    if np.mean(series.seen(MOUTH)) >= 0.5:
        return Withheld.NO
    return Counter(filter(None, (reasons[MOUTH] for reasons in series.unseen))).most_common(1)[0][0]
