"""Says which one gesture a face at the door is making. It is never told which was asked for."""

from collections.abc import Collection, Sequence

import numpy as np

from streamasym.checkpoint.events import Step
from streamasym.face.measurement.rest import is_expressive
from streamasym.face.movement.blinks import MIN_OPEN_MM
from streamasym.face.movement.displacement import lid_gaps_mm
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import FaceSeries, Sample, sample_of
from streamasym.face.movement.strength import expression_strength
from streamasym.face.observation import Observation

RESTING_SAMPLES = 3
# In units of `expression_strength`. A gesture that was not asked for ends a passage, so a twitch must not be one.
MADE_FROM = {Step.SMILE: 1.5, Step.BROW_RAISE: 1.2, Step.EYE_CLOSURE: 0.9}
# No blink keeps an eye shut for so long.
HELD_S = {Step.SMILE: 0.25, Step.BROW_RAISE: 0.25, Step.EYE_CLOSURE: 0.5}
HELD_FRAMES = 3


class GestureReader:
    """Compares each frame with the face at rest: those of `earlier` in which the eyes are widest."""

    def __init__(self, earlier: Sequence[Sample]) -> None:
        gaps_mm = lid_gaps_mm(FaceSeries.of(earlier)).min(axis=1)
        rows = np.argsort(-gaps_mm, kind="stable")[:RESTING_SAMPLES]
        self._resting = [earlier[row] for row in rows]
        self._is_open = bool(np.median(gaps_mm[rows]) >= MIN_OPEN_MM)
        self._making: Step | None = None
        self._since_s, self._frames = 0.0, 0
        self.eyes_are_shut = False

    @property
    def can_read(self) -> bool:
        """Whether the resting face shows its brows, two open eyes, and a mouth that is not smiling already."""
        is_smiling = is_expressive(np.array([sample.posture_mm for sample in self._resting])).all()
        return self._is_open and not is_smiling and not any(any(sample.unseen) for sample in self._resting)

    def see(self, time_s: float, face: Observation, spent: Collection[Step] = ()) -> Step | None:
        """The gesture that has been held long enough. Those that are `spent` may linger, and are passed over.

        Shut eyes go before the others, since screwing them up moves the mouth. Otherwise the stronger one counts.
        """
        series = FaceSeries.of([*self._resting, sample_of(face, 0, time_s)])
        strengths = expression_strength(series, np.arange(len(self._resting)))
        made = {step: strengths[Expression(step.value)][-1] / least for step, least in MADE_FROM.items()}
        self.eyes_are_shut = bool(made[Step.EYE_CLOSURE] >= 1)
        rivals = [Step.EYE_CLOSURE] if self.eyes_are_shut else MADE_FROM
        making = max(
            (step for step in rivals if made[step] >= 1 and step not in spent), key=made.__getitem__, default=None
        )
        if making != self._making:
            self._making, self._since_s, self._frames = making, time_s, 0
        self._frames += 1
        return making if making and time_s - self._since_s >= HELD_S[making] and self._frames >= HELD_FRAMES else None

    def look_away(self) -> None:
        """A frame in which the head is turned too far to be read."""
        self._making, self.eyes_are_shut = None, False
