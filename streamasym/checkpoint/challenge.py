"""Draws a sequence of timed head turns, and follows one face through it."""

import math
import random
import secrets
from typing import Literal

from streamasym.checkpoint import reasons
from streamasym.checkpoint.events import Challenge, DoorStatus, Turn
from streamasym.checkpoint.parallax import FrontalView
from streamasym.core.arrays import Floats, Pixels
from streamasym.face.observation import Observation

TURNS = 3
MIN_WAIT_S, MAX_WAIT_S = 0.5, 3.0
# From the cue: a turn must have begun, and must be complete. From then: the head must be back.
BEGIN_WITHIN_S, TURN_WITHIN_S, BACK_WITHIN_S = 1.7, 3.0, 3.0
# Yaw from where the challenge began.
BACK_DEG, BEGUN_DEG, TURNED_DEG = 9.0, 13.0, 20.0
PARALLAX_EVERY_S = 0.06


def draw_challenge() -> Challenge:
    """A new challenge that nobody can foresee."""
    return challenge_from(secrets.SystemRandom())


def challenge_from(chance: random.Random) -> Challenge:
    sides: tuple[Literal["left", "right"], ...] = ("left", "right")
    return Challenge(
        tuple(Turn(chance.choice(sides), round(chance.uniform(MIN_WAIT_S, MAX_WAIT_S), 3)) for _ in range(TURNS))
    )


class Turning:
    """One turn from a frontal frame, to the subject's left (`sign` 1) or right (-1).

    Flow is surest at small angles, so parallax is looked for from the start of the turn, until it has been seen.
    """

    def __init__(self, pixels: Pixels, points: Floats, sign: int) -> None:
        self.furthest_deg = 0.0
        self._frontal, self._sign = FrontalView(pixels, points), sign
        self._is_solid, self._compared_at_s = False, -math.inf

    def is_complete(self, time_s: float, pixels: Pixels, points: Floats, toward_deg: float) -> bool:
        self.furthest_deg = max(self.furthest_deg, toward_deg)
        if not self._is_solid and toward_deg >= BACK_DEG and time_s - self._compared_at_s >= PARALLAX_EVERY_S:
            self._compared_at_s = time_s
            self._is_solid = self._frontal.parallax(pixels, points, self._sign).is_solid
        return self._is_solid and toward_deg >= TURNED_DEG


class ChallengeRun:
    """Each turn is a hold, a cue, the turn, and the way back. A turn counts once the image shows its parallax.

    `turned_at_s` has the time at which each turn counted, and `met_at_s` is set when the last is over.
    """

    def __init__(self, challenge: Challenge, time_s: float, face: Observation) -> None:
        self.began_s = time_s
        self.turned_at_s: list[float] = []
        self.met_at_s: float | None = None
        self._turns, self._centre_deg = challenge.turns, face.pose.yaw_deg
        self._step: Literal["hold", "turn", "back"] = "hold"
        self._done, self._since_s = 0, time_s
        self._turning: Turning | None = None

    @property
    def status(self) -> DoorStatus:
        progress = (self._done + (self._step == "back") / 2) / len(self._turns)
        if self._step == "turn":
            side = self._turns[self._done].side
            return DoorStatus("challenge", f"Turn your head to your {side}", side, progress)
        prompt = "Look at the camera" if self._step == "back" else "Hold still"
        return DoorStatus("challenge", prompt, "centre", progress)

    def see(self, time_s: float, pixels: Pixels, face: Observation) -> str | None:
        """Why the challenge has failed, if it has."""
        if self.met_at_s is not None:
            return None
        turn, elapsed_s = self._turns[self._done], time_s - self._since_s
        sign = 1 if turn.side == "left" else -1
        toward_deg = sign * (face.pose.yaw_deg - self._centre_deg)

        if self._step == "hold":
            if abs(toward_deg) >= BEGUN_DEG:
                return reasons.EARLY_TURN
            if elapsed_s >= turn.wait_s:
                self._turning = Turning(pixels, face.points, sign)
                self._step, self._since_s = "turn", time_s
        elif toward_deg <= -BEGUN_DEG:
            return reasons.WRONG_TURN
        elif turning := self._turning:
            if elapsed_s > (TURN_WITHIN_S if turning.furthest_deg >= BEGUN_DEG else BEGIN_WITHIN_S):
                return reasons.FLAT if turning.furthest_deg >= TURNED_DEG else reasons.LATE_TURN
            if turning.is_complete(time_s, pixels, face.points, toward_deg):
                self._turning = None
                self.turned_at_s.append(time_s)
                self._step, self._since_s = "back", time_s
        elif elapsed_s > BACK_WITHIN_S:
            return reasons.NOT_BACK
        elif toward_deg <= BACK_DEG:
            self._done, self._step, self._since_s = self._done + 1, "hold", time_s
            if self._done == len(self._turns):
                self.met_at_s = time_s
        return None
