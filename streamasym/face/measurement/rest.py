"""Chooses the frames in which a face is at rest, and says how sure that choice is.

docs/reference/rest.md has the method.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamasym.core.arrays import Floats, Indices
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.measurement.posture import (
    BROW,
    EYES,
    LIP_GAP,
    LIPS,
    MOTION,
    REACH,
    distance_mm,
    smile_mm,
    smiles_more,
)
from streamasym.face.measurement.rest_time import RestTime

MAX_YAW_DEG, MAX_NOD_DEG = 15.0, 12.0
# The network's depth is imperfect, so a turn leaves this much seeming movement.
TURN_MM_PER_DEG = 0.15
# Lips may be a little apart at rest, so their gap counts half.
GAP_WEIGHT, MAX_RESTING_GAP_MM, MAX_RESTING_LIPS_MM = 0.5, 8.0, 6.0
MAX_RESTING_MOTION_MM, MIN_RESTING_EYES_SHARE, FAINT_SMILE_MM = 3.0, 0.5, 1.0
# Quiet speech moves a face less than an expression does.
FIRST_MOVEMENT_MM, LIP_WEIGHT = 2.5, 1.25
# What it costs a frame to follow a movement: for good, and until the face has had time to settle.
AFTER_MOVEMENT_MM, UNSETTLED_MM, SETTLING_S = 2.0, 2.0, 3.0
MAX_REST_FRAMES, REST_WITHIN_MM, NEAR_BEST_MM, RIVAL_MM = 45, 2.0, 1.0, 1.5
# 95 % half-widths of how far a mouth lies from its true rest, once settled and straight after a movement.
SETTLED_DOUBT_MM, UNSETTLED_DOUBT_MM = 1.0, 3.0
MOMENT_S, MAX_FROM_NAMED_S = 0.1, 0.5

NO_ROWS = np.empty(0, np.intp)


@dataclass(frozen=True)
class Rest:
    """The `rows` of a track that show it at rest; or none, and why they are `withheld`.

    `rivals` are those and the rows that would have served nearly as well. `doubt_mm` is the 95 % half-width of what
    an earlier movement may have left in the mouth, which no choice of rows would show.
    """

    rows: Indices
    rivals: Indices
    doubt_mm: float = 0.0
    withheld: Withheld = Withheld.NO

    def spread(self, values: Floats) -> float:
        """The 95 % half-width that the choice of rows gives to a figure, which has a value or NaN in every row.

        The figure must be known in one of the resting rows.
        """
        departures = values[self.rivals] - np.nanmedian(values[self.rows])
        return 1.96 * float(np.sqrt(np.nanmean(departures**2)))


def find_rest(
    times_s: Floats,
    postures: Floats,
    yaw_deg: Floats,
    pitch_deg: Floats,
    named: RestTime | None = None,
    readable: NDArray[np.bool_] | None = None,
) -> Rest:
    """Rest among a track's `held_postures`: at the `named` time, or else the calmest before the first movement.

    Rows that are not `readable`, as while a camera finds its focus, are taken only if no others will do.
    """
    if readable is not None and not readable.all():
        rest = find_rest(times_s, np.where(readable[:, None], postures, np.nan), yaw_deg, pitch_deg, named)
        if len(rest.rows):
            return rest
    if named:
        return _named_rest(times_s, _is_clear(postures, yaw_deg), named)
    rows = frontal_rows(postures, yaw_deg, pitch_deg)
    if not len(rows):
        return Rest(NO_ROWS, NO_ROWS, withheld=Withheld.NO_FRONTAL_FRAME)
    times_s, postures, yaw_deg, pitch_deg = times_s[rows], postures[rows], yaw_deg[rows], pitch_deg[rows]
    open_mm = max(float(np.median(postures[:, EYES])), 0.8 * float(np.quantile(postures[:, EYES], 0.9)))
    in_action = is_expressive(postures) | (postures[:, MOTION] > MAX_RESTING_MOTION_MM)
    relaxed = ~in_action & (postures[:, EYES] >= MIN_RESTING_EYES_SHARE * open_mm)
    if not relaxed.any():
        return Rest(NO_ROWS, NO_ROWS, withheld=Withheld.NEVER_AT_REST)

    after = has_moved(postures, yaw_deg, pitch_deg)
    begins = after & ~np.r_[False, after[:-1]]
    still_for_s = times_s - np.maximum.accumulate(np.where(in_action | begins, times_s, times_s[0]))
    unsettled = np.exp(-still_for_s / SETTLING_S)
    turn_deg = np.hypot(yaw_deg, pitch_deg - np.median(pitch_deg))
    cost_mm = _off_neutral_mm(postures, np.median(postures[relaxed], axis=0), open_mm) + TURN_MM_PER_DEG * turn_deg
    cost_mm = np.where(relaxed, cost_mm + after * (AFTER_MOVEMENT_MM + UNSETTLED_MM * unsettled), np.inf)

    order = np.argsort(cost_mm, kind="stable")
    best = order[0]
    order = order[after[order] == after[best]]
    excess_mm = cost_mm[order] - cost_mm[best]
    alike = distance_mm(postures[order], postures[best]) <= REST_WITHIN_MM
    chosen = np.sort(order[alike & (excess_mm <= NEAR_BEST_MM)][:MAX_REST_FRAMES])
    doubt_mm = SETTLED_DOUBT_MM + (UNSETTLED_DOUBT_MM - SETTLED_DOUBT_MM) * float(np.median(unsettled[chosen]))
    return Rest(rows[chosen], rows[np.sort(order[excess_mm <= RIVAL_MM])], doubt_mm if after[best] else 0.0)


def frontal_rows(postures: Floats, yaw_deg: Floats, pitch_deg: Floats) -> Indices:
    """The rows whose postures can be compared: clear, facing the camera, and with the head at its usual height."""
    rows = np.flatnonzero(_is_clear(postures, yaw_deg))
    if not len(rows):
        return rows
    usual_pitch_deg = np.quantile(pitch_deg[rows], 0.5, method="nearest")
    return rows[np.abs(pitch_deg[rows] - usual_pitch_deg) <= MAX_NOD_DEG]


def has_moved(postures: Floats, yaw_deg: Floats, pitch_deg: Floats) -> NDArray[np.bool_]:
    """For each of some frontal postures, whether the face has spoken or shown an expression by then."""
    turn_deg = np.hypot(yaw_deg - yaw_deg[0], pitch_deg - pitch_deg[0])
    lips_mm = np.abs(postures[:, LIPS] - postures[0, LIPS]).max(axis=1)
    moved_mm = np.maximum(distance_mm(postures, postures[0]), LIP_WEIGHT * lips_mm) - TURN_MM_PER_DEG * turn_deg
    in_action = is_expressive(postures) | smiles_more(postures, postures[0])
    return np.logical_or.accumulate((moved_mm > FIRST_MOVEMENT_MM) | in_action)


def lips_off_neutral_mm(postures: Floats) -> Floats:
    """Closed, level lips are neutral in everyone."""
    return GAP_WEIGHT * np.abs(postures[:, LIP_GAP]) + np.abs(smile_mm(postures))


def _is_clear(postures: Floats, yaw_deg: Floats) -> NDArray[np.bool_]:
    return np.isfinite(postures).all(axis=1) & (np.abs(yaw_deg) <= MAX_YAW_DEG)


def is_expressive(postures: Floats) -> NDArray[np.bool_]:
    """Corners that hang are no expression: both sides may be weak."""
    gap_mm = postures[:, LIP_GAP]
    return (gap_mm > MAX_RESTING_GAP_MM) | (GAP_WEIGHT * gap_mm + smile_mm(postures) > MAX_RESTING_LIPS_MM)


def _off_neutral_mm(postures: Floats, usual: Floats, open_mm: float) -> Floats:
    """Brows, eyes and the mouth's width vary between people, so they are held against the track's usual ones."""
    # A smile curls the mouth and widens it at once, which tells it from a mouth that is only wider than a pursed one.
    widened_mm = (postures[:, REACH] - usual[REACH]).max(axis=1)
    smiling_mm = np.maximum(np.minimum(smile_mm(postures) - smile_mm(usual), widened_mm) - FAINT_SMILE_MM, 0)
    raised_mm = np.maximum((postures[:, BROW] - usual[BROW]).max(axis=1), 0)
    narrowed_mm = np.maximum(open_mm - postures[:, EYES], 0)
    unusual_mm = 0.1 * distance_mm(postures, usual) + smiling_mm + 0.6 * raised_mm + 0.5 * narrowed_mm
    return lips_off_neutral_mm(postures) + unusual_mm + 0.3 * postures[:, MOTION]


def _named_rest(times_s: Floats, clear: NDArray[np.bool_], named: RestTime) -> Rest:
    """The user's word stands, whatever the face is doing. A span that holds no clear frame counts as a moment."""
    if named.to_s < times_s[0] - MOMENT_S or named.from_s > times_s[-1] + MOMENT_S:
        return Rest(NO_ROWS, NO_ROWS, withheld=Withheld.REST_OUTSIDE_TRACK)
    away_s = np.where(clear, np.maximum(named.from_s - times_s, times_s - named.to_s), np.inf)
    if away_s.min() > MAX_FROM_NAMED_S:
        return Rest(NO_ROWS, NO_ROWS, withheld=Withheld.UNCLEAR_AT_REST)
    rivals = np.flatnonzero(away_s <= 0)
    if named.from_s == named.to_s or not len(rivals):
        rivals = np.flatnonzero(clear & (np.abs(times_s - times_s[away_s.argmin()]) <= MOMENT_S))
    if len(rivals) <= MAX_REST_FRAMES:
        return Rest(rivals, rivals)
    evenly_s = np.linspace(times_s[rivals[0]], times_s[rivals[-1]], MAX_REST_FRAMES)
    return Rest(rivals[np.unique(np.searchsorted(times_s[rivals], evenly_s))], rivals)
