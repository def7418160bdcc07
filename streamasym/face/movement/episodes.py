"""Finds the expressions that are made in a clip. docs/reference/finding-movements.md has the method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats, Indices, Mask
from streamasym.face.measurement.posture import BLINK_BELOW_SHARE, EYES, LIP_GAP, running_median
from streamasym.face.movement.blinks import MAX_DURATION_S
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import Episode, FaceSeries
from streamasym.face.movement.speech import talking
from streamasym.face.movement.strength import FREE_TURN_DEG, efforts

HOLD_S, SMOOTHING_S, MAX_STEP_S, MARGIN_S = 0.3, 0.15, 0.6, 0.7
MAX_TURN_DEG, MAX_NOD_DEG = 20.0, 15.0
# Speech moves the brows and leaves the mouth out of its rest, and shut eyes lift its corners. More is then needed.
AFTER_SPEECH_S, NEEDED_AFTER_SPEECH, NEEDED_WITH_EYES_SHUT = 2.0, 3.5, 2.5
NEARLY_FULL, PEAK_SLACK, MAX_PEAK_ROWS = 0.75, 0.12, 31
MAX_REPEATS = 5
PLAINLY_MADE = 3.0
_OF_THE_MOUTH = (Expression.SMILE, Expression.PUCKER, Expression.SNARL, Expression.LOWER_LIP)


@dataclass(frozen=True)
class Making:
    """An episode, with how far its right and its left side go."""

    episode: Episode
    sides: tuple[float, float]

    @property
    def fullness(self) -> tuple[float, float]:
        """The lesser side counts most: a face that can move both is not judged by a wink or a smirk."""
        lesser, greater = sorted(self.sides)
        return min(greater, PLAINLY_MADE) + 2 * max(lesser, 0), greater


def find_episodes(series: FaceSeries, rest_rows: Indices) -> list[Episode]:
    """For each expression that is made and held, its best makings, in the order of time."""
    return [making.episode for making in best_makings(find_makings(series, rest_rows))]


def find_makings(series: FaceSeries, rest_rows: Indices, rows: Indices | None = None) -> list[Making]:
    """Every time that an expression is held, in the whole series or in some consecutive `rows` of it."""
    rows = np.arange(len(series)) if rows is None else rows
    if len(rows) < 2 or not series.is_timed:
        return []
    times_s, found = series.times_s[rows], efforts(series, rest_rows)
    radius = round(SMOOTHING_S / max(float(np.median(np.diff(times_s))), 1 / 240) / 2)
    raw = np.nan_to_num([strength[rows] for strength in found.strengths.values()]) * _is_facing(series, rest_rows)[rows]
    strengths = dict(zip(found.strengths, running_median(raw.T, radius).T, strict=True))
    speaks = talking(times_s, series.postures_mm[rows, LIP_GAP])
    _tell_apart(strengths, found.sneers[rows], speaks)
    makings, needed = [], _needed(strengths, times_s, speaks)
    for name, strength in strengths.items():
        is_closure = name is Expression.EYE_CLOSURE
        for span, held in _holds(times_s, strength, needed[name], MAX_DURATION_S if is_closure else HOLD_S):
            eyes_mm = None if is_closure else series.postures_mm[rows[held], EYES]
            peak = _peak_rows(found.sides[name], rows[held], eyes_mm, found.turn_deg)
            right, left = np.median(found.sides[name][peak], axis=0).tolist()
            makings.append(Making(Episode(name, rows[span], peak), (right, left)))
    return makings


def best_makings(makings: Sequence[Making]) -> list[Making]:
    """Of each expression the fullest few, and those in which either side goes furthest."""
    chosen = []
    for expression in Expression:
        own = [each for each in makings if each.episode.expression is expression]
        own.sort(key=lambda making: making.fullness, reverse=True)
        furthest = np.argmax([each.sides for each in own], axis=0).tolist() if own else []
        chosen += [each for place, each in enumerate(own) if place < MAX_REPEATS or place in furthest]
    return sorted(chosen, key=lambda making: making.episode.rows[0])


def _is_facing(series: FaceSeries, rest_rows: Indices) -> Mask:
    yaw_deg, pitch_deg = (np.abs(each - np.median(each[rest_rows])) for each in (series.yaw_deg, series.pitch_deg))
    return (yaw_deg <= MAX_TURN_DEG) & (pitch_deg <= MAX_NOD_DEG)


def _needed(strengths: dict[Expression, Floats], times_s: Floats, speaks: Mask) -> dict[Expression, Floats]:
    """The strength from which each expression counts, in each row."""
    spoke = times_s - np.maximum.accumulate(np.where(speaks, times_s, -np.inf)) <= AFTER_SPEECH_S
    mouth = np.select([spoke, strengths[Expression.EYE_CLOSURE] >= 1], [NEEDED_AFTER_SPEECH, NEEDED_WITH_EYES_SHUT], 1)
    return {
        Expression.BROW_RAISE: np.where(spoke, NEEDED_AFTER_SPEECH, 1.0),
        Expression.EYE_CLOSURE: np.ones(len(times_s)),
        **dict.fromkeys(_OF_THE_MOUTH, mouth),
    }


def _tell_apart(strengths: dict[Expression, Floats], sneers: Mask, speaks: Mask) -> None:
    """Leave the mouth at most one expression in a row, and none in speech."""
    smile, pucker, snarl, lower_lip = (strengths[name] for name in _OF_THE_MOUTH)
    snarl[(pucker >= 1) | ~sneers] = 0
    smile[snarl >= 1] = 0
    pucker[smile >= 1] = 0
    lower_lip[np.max([smile, pucker, snarl], axis=0) >= 1] = 0
    for name in _OF_THE_MOUTH:
        strengths[name][speaks] = 0


def _holds(times_s: Floats, strength: Floats, needed: Floats, hold_s: float) -> Iterator[tuple[Indices, Indices]]:
    """Each hill's rows from onset to release, and those above half its height. A hill's shoulder is no hill."""
    step_s, left = float(np.median(np.diff(times_s))), strength.copy()
    stretch = np.r_[0, np.cumsum(np.diff(times_s) > MAX_STEP_S)]
    while left[top := int(left.argmax())] >= 1:
        alongside = stretch == stretch[top]
        hill = _run_around(top, alongside & (strength >= strength[top] / 2))
        held, is_shoulder = hill[strength[hill] >= 1], (left[hill] == 0).any()
        left[hill] = 0
        stands_out = not is_shoulder and strength[top] >= max(needed[hill[0]], np.median(needed[hill]))
        if stands_out and len(held) > 1 and len(held) * step_s >= hold_s:
            near = (times_s >= times_s[hill[0]] - MARGIN_S) & (times_s <= times_s[hill[-1]] + MARGIN_S)
            apart = strength < strength[top] / 2
            apart[hill] = True
            yield _run_around(top, alongside & near & apart), held


def _run_around(row: int, within: Mask) -> Indices:
    ends = np.r_[-1, np.flatnonzero(~within), len(within)]
    place = np.searchsorted(ends, row)
    return np.arange(ends[place - 1] + 1, ends[place])


def _peak_rows(sides: Floats, held: Indices, eyes_mm: Floats | None, turn_deg: Floats) -> Indices:
    """The top of a hold where the head is least turned, the most typical row first. `eyes_mm` tells its blinks."""
    if eyes_mm is not None and np.isfinite(eyes_mm).any():
        held = held[~(eyes_mm < BLINK_BELOW_SHARE * np.nanmedian(eyes_mm))]
    stronger = np.nan_to_num(sides[held]).max(axis=1)
    least_turn_deg = turn_deg[held[stronger >= min(NEARLY_FULL * np.quantile(stronger, 0.8), stronger.max())]].min()
    held = held[turn_deg[held] <= least_turn_deg + FREE_TURN_DEG]
    moves = np.nan_to_num(sides[held])
    stronger = moves.max(axis=1)
    level = np.quantile(stronger, 0.8)
    slack = PEAK_SLACK * abs(level)
    top = moves[stronger >= level - slack]
    typical = top[np.abs(top - np.median(top, axis=0)).sum(axis=1).argmin()]
    away = np.abs(moves - typical).max(axis=1)
    return held[np.argsort(away, kind="stable")[: min((away <= slack).sum(), MAX_PEAK_ROWS)]]
