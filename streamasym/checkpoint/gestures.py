"""Says which one gesture a face at the door is making. It is never told which was asked for."""

from collections.abc import Collection

from streamasym.checkpoint.events import Step
from streamasym.face.movement.follower import Motion
from streamasym.face.movement.results import Expression

# A gesture that was not asked for ends a passage, so a twitch must not be one. No blink keeps an eye shut for so long.
HELD_S = {Step.EYE_CLOSURE: 0.5, Step.SMILE: 0.25, Step.BROW_RAISE: 0.25}
HELD_FRAMES = 3


def can_read(motion: Motion | None) -> bool:
    """Whether the face has a true rest, and shows every part that a gesture moves."""
    return motion is not None and motion.is_relaxed and None not in motion.distances_mm


class GestureReader:
    """Takes the frames of one challenge."""

    def __init__(self) -> None:
        self._making: Step | None = None
        self._since_s, self._frames = 0.0, 0
        self.eyes_are_shut = False

    def see(self, time_s: float, motion: Motion | None, spent: Collection[Step] = ()) -> Step | None:
        """The gesture that has been held long enough. Those that are `spent` may linger, and are passed over.

        Shut eyes go before the others, since screwing them up moves the mouth. Otherwise the larger one counts.
        """
        made = {step: mm for step in HELD_S if motion and (mm := motion.made_mm(Expression(step.value)))}
        self.eyes_are_shut = Step.EYE_CLOSURE in made
        rivals = [Step.EYE_CLOSURE] if self.eyes_are_shut else list(made)
        making = max((step for step in rivals if step not in spent), key=made.__getitem__, default=None)
        if making != self._making:
            self._making, self._since_s, self._frames = making, time_s, 0
        self._frames += 1
        return making if making and time_s - self._since_s >= HELD_S[making] and self._frames >= HELD_FRAMES else None

    def look_away(self) -> None:
        """A frame in which the head is turned too far to be read."""
        self._making, self.eyes_are_shut = None, False
