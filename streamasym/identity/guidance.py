"""Leads a person through poses at a camera, and waits until each has been made."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from streamasym.face.model.head import activations
from streamasym.face.movement.actions import COLUMNS
from streamasym.face.movement.follower import Follower
from streamasym.face.movement.rest import RELAXED_BELOW
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import sample_of
from streamasym.face.observation import Observation
from streamasym.identity.sample import face_size_px, flaw


class PoseStep(StrEnum):
    LOOK = "look at the camera"
    SMILE = "smile"
    TURN_LEFT = "turn your head a little to your left"
    TURN_RIGHT = "turn your head a little to your right"


ENROLMENT_STEPS = tuple(PoseStep)
VERIFICATION_STEPS = (PoseStep.LOOK,)
HOLD_S = {PoseStep.LOOK: 2.0, PoseStep.SMILE: 0.5, PoseStep.TURN_LEFT: 0.3, PoseStep.TURN_RIGHT: 0.3}
LONGEST_GAP_S = 0.25
FRONTAL_DEG = 15.0
# From where the head was while it looked at the camera.
TURNED_DEG = 8.0
NOBODY = "step in front of the camera"


class Guide:
    """Says what to do next. A step is done once it has been held for its time, by the frames' own times.

    The first step must be LOOK, since the others are judged against it.
    """

    def __init__(self, steps: Sequence[PoseStep]) -> None:
        self._steps = steps
        self._done, self._held_s = 0, 0.0
        self._last_s: float | None = None
        self._follower = Follower()
        self._resting_yaws_deg: list[float] = []

    @property
    def is_done(self) -> bool:
        return self._done == len(self._steps)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return (self._done + self._held_s / HOLD_S[self._step]) / len(self._steps)

    def step(self, time_s: float, faces: Sequence[Observation]) -> str:
        """What the person should do now."""
        gap_s = 0.0 if self._last_s is None else min(max(time_s - self._last_s, 0.0), LONGEST_GAP_S)
        self._last_s = time_s
        if len(faces) != 1:
            return "one person at a time" if faces else NOBODY
        (face,) = faces
        # A head that turns further than a sample may has still turned.
        is_turning = self._step in (PoseStep.TURN_LEFT, PoseStep.TURN_RIGHT)
        if not is_turning and (reason := flaw(face_size_px(face.points), face.pose, face.quality)):
            return face.quality.hint or reason
        if not is_turning and abs(face.pose.yaw_deg) > FRONTAL_DEG:
            return PoseStep.LOOK
        is_smiling = self._is_smiling(time_s, face)
        if not self.is_done and self._is_made(face, is_smiling):
            self._hold(face, gap_s)
        return self._step

    @property
    def _step(self) -> PoseStep:
        return self._steps[min(self._done, len(self._steps) - 1)]

    def _is_smiling(self, time_s: float, face: Observation) -> bool:
        """One side is enough. Someone who smiled from the start need do no more, or if it was slight, only relax."""
        motion = self._follower.step(sample := sample_of(face, 0, time_s), Expression.SMILE)
        if not (motion and motion.is_relaxed) and sample.expressiveness >= RELAXED_BELOW:
            return True
        if motion is None or (rest_mm := self._follower.rest_mm) is None:
            return False
        was_smiling = activations(rest_mm[None], sample.places_mm)[0, COLUMNS[Expression.SMILE]] > 0
        return bool(motion.made_mm(Expression.SMILE) or was_smiling)

    def _is_made(self, face: Observation, is_smiling: bool) -> bool:
        if self._step is PoseStep.LOOK:
            return True
        if self._step is PoseStep.SMILE:
            return is_smiling
        leftward_deg = face.pose.yaw_deg - float(np.median(self._resting_yaws_deg))
        return (leftward_deg if self._step is PoseStep.TURN_LEFT else -leftward_deg) >= TURNED_DEG

    def _hold(self, face: Observation, gap_s: float) -> None:
        if self._step is PoseStep.LOOK:
            self._resting_yaws_deg.append(face.pose.yaw_deg)
        self._held_s += gap_s
        if self._held_s >= HOLD_S[self._step]:
            self._done, self._held_s = self._done + 1, 0.0
