"""Follows one face live: its rest so far, each side's present move from it, and the phase of each expression."""

import math

import msgspec
import numpy as np
from msgspec.structs import replace

from streamasym.core.arrays import Floats
from streamasym.face.estimator import observe_still, warm_up_input
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import SHUT_BELOW_MM, Withheld
from streamasym.face.model.head import UP, lid_gaps_mm
from streamasym.face.movement.actions import ACTIONS, COLUMNS, REGIONS, distances_mm
from streamasym.face.movement.readings import brow_slip_mm
from streamasym.face.movement.rest import NEAR_BEST_COST, RELAXED_BELOW, UNRELAXED_MM, RestCosts, expression_mm
from streamasym.face.movement.results import Expression
from streamasym.face.movement.segmenter import MotionPhase, Segmenter
from streamasym.face.movement.series import EYES, MOUTH, FaceSeries, Sample, sample_of

FIRST_REST_S = 0.15
FORGETTING_S = 10.0
"""The weight of a resting frame falls by a factor of e in this time, so that the rest follows a change of seat."""
_REGIONS = REGIONS.tolist()


class Motion(msgspec.Struct, frozen=True, gc=False):
    """A face's present movement. The lists follow `COLUMNS`, and a part that is not seen has no distances.

    `turn_deg` is how far the head has turned since rest, and `is_relaxed` whether that rest looks like a true one.
    If not, the mouth's sides may seem to differ by `doubt_mm`. `rise_mm` is how much more its left corner has risen,
    and `brow_slip_mm` adds to the brows' error.
    """

    distances_mm: list[tuple[float, float] | None]
    phases: list[int]
    turn_deg: float
    is_relaxed: bool
    doubt_mm: float = 0.0
    rise_mm: float = 0.0
    brow_slip_mm: float = 0.0

    def sides_mm(self, expression: Expression) -> tuple[float, float] | None:
        """How far the right and the left side have gone this expression's way."""
        return self.distances_mm[COLUMNS[ACTIONS[expression].basic]]

    def phase(self, expression: Expression) -> MotionPhase:
        return MotionPhase(self.phases[COLUMNS[ACTIONS[expression].basic]])

    def made_mm(self, expression: Expression) -> float:
        """The further side's distance while the expression is being made, and else 0."""
        return max(self.sides_mm(expression) or [0.0]) * self.phase(expression).is_made


class Follower:
    """The rest is a mean of the frames so far, in which those of least cost weigh most."""

    def __init__(self) -> None:
        self._costs, self._segmenter = RestCosts(), Segmenter()
        self.rest_mm: Floats | None = None
        self._expressiveness = self._yaw_deg = self._pitch_deg = self._watched_s = 0.0
        self._log_weight, self._time_s, self._has_moved = -math.inf, math.nan, False

    def step(self, sample: Sample, asked: Expression | None = None) -> Motion | None:
        """None until a rest is known: one that looks true, or from which the face has been seen to move.

        An expression that was `asked` for is believed sooner.
        """
        times_s, places_mm = np.array([sample.time_s]), sample.places_mm[None]
        if not math.isfinite(sample.expressiveness):
            return None
        if not sample.unseen[MOUTH]:
            self._learn(sample, times_s, places_mm)
        if self.rest_mm is None:
            return None
        moves_mm = places_mm - self.rest_mm
        distances, seen = distances_mm(moves_mm), [not reason for reason in sample.unseen]
        phases = self._segmenter.phases(times_s, places_mm, self.rest_mm, distances, np.array([seen]), asked)[
            0
        ].tolist()
        # Expressiveness alone does not tell narrow eyes, which are at rest, from shut ones.
        is_shut = seen[EYES] and max(lid_gaps_mm(self.rest_mm).tolist()) < SHUT_BELOW_MM
        is_relaxed = self._expressiveness < RELAXED_BELOW and not is_shut
        self._has_moved |= MotionPhase.HOLD in phases
        if self._watched_s < FIRST_REST_S or not (is_relaxed or self._has_moved):
            return None
        size = sample.size
        return Motion(
            [
                (size * a, size * b) if seen[at] else None
                for (a, b), at in zip(distances[0].tolist(), _REGIONS, strict=True)
            ],
            phases,
            math.hypot(sample.yaw_deg - self._yaw_deg, sample.pitch_deg - self._pitch_deg),
            is_relaxed,
            UNRELAXED_MM * max(self._expressiveness - RELAXED_BELOW, 0.0),
            size * float(moves_mm[0, Point.MOUTH_LEFT, UP] - moves_mm[0, Point.MOUTH_RIGHT, UP]),
            size * brow_slip_mm(moves_mm[0]),
        )

    def _learn(self, sample: Sample, times_s: Floats, places_mm: Floats) -> None:
        turn_deg = np.array([math.hypot(sample.yaw_deg, sample.pitch_deg)])
        cost = float(self._costs.of(times_s, places_mm, np.array([sample.expressiveness]), turn_deg)[0, 0])
        step_s = 1 / 30 if self.rest_mm is None else min(max(sample.time_s - self._time_s, 1e-3), 0.2)
        own, earlier = math.log(step_s) - 2 * cost / NEAR_BEST_COST, self._log_weight - step_s / FORGETTING_S
        self._log_weight = max(own, earlier) + math.log1p(math.exp(-abs(own - earlier)))
        self._time_s, self._watched_s, share = sample.time_s, self._watched_s + step_s, math.exp(own - self._log_weight)
        self.rest_mm = (
            sample.places_mm if self.rest_mm is None else self.rest_mm + share * (sample.places_mm - self.rest_mm)
        )
        self._expressiveness += share * (sample.expressiveness - self._expressiveness)
        self._yaw_deg += share * (sample.yaw_deg - self._yaw_deg)
        self._pitch_deg += share * (sample.pitch_deg - self._pitch_deg)


def warm_up() -> None:
    """Load the kernels, so that a live run's first face does not wait for them."""
    sample = replace(sample_of(observe_still(*warm_up_input()), 0, 0.0), unseen=(Withheld.NO,) * 3)
    Follower().step(sample)
    expression_mm(FaceSeries.of([sample]), np.arange(1))
