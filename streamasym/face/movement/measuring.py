"""Measures each side's movement in the episodes of a series. docs/reference/movement.md has the method."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.blinks import MIN_OPEN_MM
from streamasym.face.movement.closure import is_shut
from streamasym.face.movement.displacement import OUT
from streamasym.face.movement.readings import PeakReading, Reader
from streamasym.face.movement.reference import ORDINARY_MOVEMENTS, ORDINARY_SYNKINESIS, OrdinaryRange
from streamasym.face.movement.results import (
    Arrow,
    Companion,
    Expression,
    Movement,
    MovementCurves,
    Repeat,
    Side,
    SideMovement,
    Synkinesis,
)
from streamasym.face.movement.series import EYES, Episode, FaceSeries
from streamasym.face.movement.timing import Onset, onset_of
from streamasym.face.movement.uncertainty import error_of_mean

SIDES = (Side.RIGHT, Side.LEFT)
REPEAT_SHARE, REPEAT_WITHIN_MM = 0.25, 1.5
"""A making in which a side departs from the fullest making by more than both is another expression, and no repeat."""
CURVE_MARGIN_S, MAX_CURVE_POINTS = 0.5, 300
MAX_PUCKER_DRIFT_MM = 2.0
BLINK_CLOSURE = 0.8
# What may come along with an expression, and the expression as which it is measured.
COMPANIONS = {
    Expression.SMILE: (Companion.EYE_NARROWING, Expression.EYE_CLOSURE),
    Expression.PUCKER: (Companion.EYE_NARROWING, Expression.EYE_CLOSURE),
    Expression.EYE_CLOSURE: (Companion.MOUTH_CORNER, Expression.SMILE),
}
ARROW_POINTS = [
    right + side
    for right in (
        Point.BROW_RIGHT,
        Point.LID_UPPER_RIGHT,
        Point.NOSE_WING_RIGHT,
        Point.MOUTH_RIGHT,
        Point.UPPER_LIP_OUTER_RIGHT,
        Point.LOWER_LIP_OUTER_RIGHT,
    )
    for side in (0, 1)
]


def measure_movements(
    series: FaceSeries,
    rest_rows: Indices,
    episodes: Sequence[Episode],
    rest_doubt_mm: float = 0.0,
    blink_closures: Sequence[float] = (0.0, 0.0),
) -> tuple[dict[Expression, Movement], dict[Expression, Synkinesis]]:
    """A movement for each expression that has an episode, and what moved along with it.

    `rest_doubt_mm` is `Rest.doubt_mm`, for a rest that was found only after speech or an expression.
    `blink_closures` say how far the right eye and the left close in a typical blink.
    """
    reader, movements, synkinesis = Reader(series, np.asarray(rest_rows), rest_doubt_mm), {}, {}
    for expression in Expression:
        made = [episode for episode in episodes if episode.expression is expression]
        read = [reader.read(expression, episode) for episode in made]
        if readings := [each for each in read if isinstance(each, PeakReading)]:
            repeats = _repeats(readings)
            best_mm = np.max([each.distances_mm for each in readings], axis=0)
            if expression is Expression.EYE_CLOSURE:
                closures = np.maximum(blink_closures, _ever_shut(reader, repeats))
                best_mm = np.maximum(best_mm, reader.resting_gaps_mm * closures)
            movements[expression] = _movement(reader, expression, repeats, best_mm)
            if expression in COMPANIONS:
                synkinesis[expression] = _synkinesis(reader, expression, repeats)
        elif made and isinstance(read[0], Withheld):
            frame, time_s = _moment(series, made[0].peak_rows[0])
            movements[expression] = Movement(expression=expression, frame=frame, time_s=time_s, withheld=read[0])
    return movements, synkinesis


def _ever_shut(reader: Reader, repeats: list[PeakReading]) -> list[bool]:
    """For each eye, whether it closes fully at some moment of a closure, as in a blink during a wink."""
    rows = np.concatenate([each.episode.rows for each in repeats])
    rows = rows[reader.series.seen(EYES)[rows]]
    eyes = zip(reader.frame.gaps_mm[rows].T, reader.series.lid_errors_mm[rows].T, strict=True)
    return [any(is_shut(*each, MIN_OPEN_MM) for each in zip(*eye, strict=True)) for eye in eyes]


def _repeats(readings: list[PeakReading]) -> list[PeakReading]:
    fullest_mm = max((each.distances_mm for each in readings), key=np.sum)
    within_mm = max(REPEAT_SHARE * fullest_mm.max(), REPEAT_WITHIN_MM)
    return [each for each in readings if np.abs(each.distances_mm - fullest_mm).max() <= within_mm]


def _movement(reader: Reader, expression: Expression, repeats: list[PeakReading], best_mm: Floats) -> Movement:
    """`best_mm` is the furthest that each side went in any making, whether a repeat or not."""
    series, is_eyes = reader.series, expression is Expression.EYE_CLOSURE
    distances, errors = _mean(repeats)
    typical = min(repeats, key=lambda each: np.abs(each.distances_mm - distances).sum())
    # Eyes are compared by their closure: a narrow eye that shuts has moved less, and is no weaker for it.
    weights = reader.resting_gaps_mm.mean() / reader.resting_gaps_mm if is_eyes else np.ones(2)
    compared = distances * weights
    smaller = int(compared.argmin())
    ordinary = ORDINARY_MOVEMENTS[expression]
    # A side that did as well as the other at another time, as in a blink or a wink with each eye, is not weak.
    kept_up = compared.max() - (best_mm * weights)[smaller] <= ordinary.limit_mm(compared.max()) / 2
    is_weaker = _differ(repeats, ordinary, weights) and not kept_up
    if expression is Expression.PUCKER:
        # A mouth that is drawn toward the strong side takes the weak corner inward, further than the strong one.
        drift_mm = reader.frame.moves_mm[typical.row, Point.UPPER_LIP_OUTER_MIDDLE, OUT] * (2 * smaller - 1)
        is_weaker = is_weaker and not drift_mm > MAX_PUCKER_DRIFT_MM

    onsets = [_onsets(series, each) for each in repeats]
    moves = np.mean([each.moves_mm for each in repeats], axis=0)
    right, left = (
        _side(distances[side], errors[side], moves[side], [pair[side] for pair in onsets]) for side in (0, 1)
    )
    if is_eyes:
        gap_errors = np.mean([each.gap_errors_mm for each in repeats if each.gap_errors_mm is not None], axis=0)
        gap_errors = np.hypot(gap_errors, error_of_mean(_each(repeats)[0]))
        right, left = map(_with_closure, (right, left), reader.resting_gaps_mm.tolist(), gap_errors.tolist())
    ratio, ratio_error = _ratio(repeats, weights)
    delay_ms, delay_error_ms = _delay_ms(onsets)
    frame, time_s = _moment(series, typical.row)
    return Movement(
        expression=expression,
        frame=frame,
        time_s=time_s,
        left=left,
        right=right,
        ratio=ratio,
        ratio_error=ratio_error,
        smaller=SIDES[smaller] if np.ptp(compared) > 1e-6 else None,
        weaker=SIDES[smaller] if is_weaker else None,
        delay_ms=delay_ms,
        delay_error_ms=delay_error_ms,
        repeats=[Repeat(*_moment(series, each.row), *each.distances_mm[::-1].tolist()) for each in repeats],
        curves=_curves(series, typical) if series.is_timed else None,
        arrows=_arrows(reader, typical.row),
    )


def _synkinesis(reader: Reader, expression: Expression, repeats: list[PeakReading]) -> Synkinesis:
    companion, measured_as = COMPANIONS[expression]
    read = [reader.read(measured_as, each.episode) for each in repeats]
    readings = [each for each in read if isinstance(each, PeakReading)]
    if companion is Companion.EYE_NARROWING:
        readings = [each for each in readings if (each.distances_mm < BLINK_CLOSURE * reader.resting_gaps_mm).any()]
    if not readings:
        reason = read[0] if isinstance(read[0], Withheld) else Withheld.CLOSED
        return Synkinesis(expression=expression, companion=companion, withheld=reason)
    distances, errors = _mean(readings)
    differ = _differ(readings, ORDINARY_SYNKINESIS[companion], np.ones(2))
    return Synkinesis(
        expression=expression,
        companion=companion,
        left_mm=float(distances[1]),
        right_mm=float(distances[0]),
        left_error_mm=float(errors[1]),
        right_error_mm=float(errors[0]),
        greater=SIDES[distances.argmax()] if differ else None,
    )


def _each(repeats: list[PeakReading]) -> tuple[Floats, Floats]:
    """Each repeat's distances, and their mean errors: repeats share one rest, so those do not average out."""
    return np.array([each.distances_mm for each in repeats]), np.mean([each.errors_mm for each in repeats], axis=0)


def _mean(repeats: list[PeakReading]) -> tuple[Floats, Floats]:
    distances, errors = _each(repeats)
    return distances.mean(axis=0), np.hypot(errors, error_of_mean(distances))


def _differ(repeats: list[PeakReading], ordinary: OrdinaryRange, weights: Floats) -> bool:
    """Whether the sides differ beyond the error and the ordinary range. Effort moves both, so repeats are paired."""
    distances = _each(repeats)[0] * weights
    errors = np.mean([each.even_errors_mm for each in repeats], axis=0) * weights
    differences = distances[:, 1] - distances[:, 0]
    error_mm = math.hypot(*errors, float(error_of_mean(differences)))
    return bool(abs(differences.mean()) > max(error_mm, ordinary.limit_mm(distances.mean(axis=0).max(), error_mm)))


def _ratio(repeats: list[PeakReading], weights: Floats) -> tuple[float, float] | tuple[None, None]:
    """None if neither side moved beyond its error."""
    distances, errors = (each * weights for each in _each(repeats))
    means = distances.mean(axis=0)
    less, more = means.argsort()
    if means[more] <= errors[more]:
        return None, None
    ratio = float(means[less] / means[more])
    scatter_mm = float(error_of_mean(distances[:, less] - ratio * distances[:, more]))
    return ratio, math.hypot(errors[less], ratio * errors[more], scatter_mm) / float(means[more])


def _side(distance_mm: float, error_mm: float, move_mm: Floats, onsets: list[Onset | None]) -> SideMovement:
    speeds = [onset.speed_mm_s for onset in onsets if onset]
    return SideMovement(
        distance_mm=float(distance_mm),
        error_mm=float(error_mm),
        outward_mm=float(move_mm[0]),
        up_mm=float(move_mm[1]),
        peak_speed_mm_s=float(np.mean(speeds)) if speeds else None,
    )


def _with_closure(side: SideMovement, resting_gap_mm: float, gap_error_mm: float) -> SideMovement:
    return msgspec.structs.replace(
        side,
        closure=min(side.distance_mm / resting_gap_mm, 1.0),
        closure_error=side.error_mm / resting_gap_mm,
        gap_mm=max(resting_gap_mm - side.distance_mm, 0.0),
        gap_error_mm=gap_error_mm,
    )


def _around(series: FaceSeries, episode: Episode) -> Indices:
    start_s, end_s = series.times_s[[episode.rows[0], episode.rows[-1]]]
    return np.flatnonzero((series.times_s >= start_s - CURVE_MARGIN_S) & (series.times_s <= end_s + CURVE_MARGIN_S))


def _onsets(series: FaceSeries, reading: PeakReading) -> list[Onset | None]:
    if not series.is_timed:
        return [None, None]
    rows = _around(series, reading.episode)
    rows = rows[rows <= reading.row]
    sides = zip(reading.curve_mm[rows].T, reading.distances_mm, reading.errors_mm, strict=True)
    return [onset_of(series.times_s[rows], *side) for side in sides]


def _delay_ms(onsets: list[list[Onset | None]]) -> tuple[float, float] | tuple[None, None]:
    timed = [(right, left) for right, left in onsets if right and left]
    if not timed:
        return None, None
    delays_s = np.array([left.halfway_s - right.halfway_s for right, left in timed])
    error_s = np.mean([math.hypot(right.halfway_error_s, left.halfway_error_s) for right, left in timed])
    return 1000 * float(delays_s.mean()), 1000 * math.hypot(error_s, float(error_of_mean(delays_s)))


def _curves(series: FaceSeries, reading: PeakReading) -> MovementCurves:
    rows = _around(series, reading.episode)
    rows = rows[:: math.ceil(len(rows) / MAX_CURVE_POINTS)]
    right, left = (
        [None if math.isnan(value) else round(value, 2) for value in side] for side in reading.curve_mm[rows].T.tolist()
    )
    return MovementCurves(series.times_s[rows].tolist(), left, right)


def _arrows(reader: Reader, row: int) -> list[Arrow]:
    ends = reader.series.anatomy[row, ARROW_POINTS, :2]
    arrows = np.hstack([ends - reader.frame.move_px(row)[ARROW_POINTS], ends])
    return [Arrow(*arrow) for arrow in arrows[np.isfinite(arrows).all(axis=1)].round(2).tolist()]


def _moment(series: FaceSeries, row: int) -> tuple[int, float | None]:
    return int(series.frames[row]), float(series.times_s[row]) if series.is_timed else None
