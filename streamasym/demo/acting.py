"""What the demo's head does in each of its clips. Its left side is weak."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from streamasym.demo.head import expression
from streamasym.face.quality.pose import Pose

FPS = 30
WEAK_SHARE = 0.4
"""Of each of the right side's movements, the share that the left makes."""
RISE_S, HOLD_S, BLINK_S = 0.3, 0.9, 0.26
TURN_DEG = 18.0


@dataclass(frozen=True)
class Moment:
    """The head's pose, and how fully it makes one of `EXPRESSIONS`, from 0 to 1."""

    pose: Pose
    name: str = "smile"
    effort: float = 0.0

    @property
    def weights(self) -> dict[str, float]:
        return expression(self.name, self.effort, WEAK_SHARE * self.effort)


@dataclass(frozen=True)
class Script:
    """When each expression and each blink starts. Until `turning_s`, the head turns from one side to the other."""

    length_s: float
    starts_s: Mapping[str, float]
    blinks_s: tuple[float, ...] = ()
    turning_s: float = 0.0

    def moments(self) -> list[Moment]:
        """One for each frame."""
        return [self.at(frame / FPS) for frame in range(round(self.length_s * FPS))]

    def at(self, time_s: float) -> Moment:
        """Values are rounded, so that a movement's way back has the same moments as its way there."""
        pose = Pose(round(self._yaw_deg(time_s), 3), 0.0, 0.0)
        for name, start_s in self.starts_s.items():
            if effort := _eased(min(time_s - start_s, start_s + 2 * RISE_S + HOLD_S - time_s) / RISE_S):
                return Moment(pose, name, round(effort, 3))
        for start_s in self.blinks_s:
            if 0 < (share := (time_s - start_s) / BLINK_S) < 1:
                return Moment(pose, "eye_closure", round(min(1.2 * math.sin(math.pi * share), 1), 3))
        return Moment(pose)

    def _yaw_deg(self, time_s: float) -> float:
        """From the right to the front, on to the left, and back to the front."""
        if time_s >= self.turning_s:
            return 0.0
        thirds = 3 * time_s / self.turning_s
        return TURN_DEG * (_eased(thirds) - 1 + _eased(thirds - 1) - _eased(thirds - 2))


def _eased(share: float) -> float:
    share = min(max(share, 0.0), 1.0)
    return share * share * (3 - 2 * share)


RUN = Script(7.5, {"smile": 5.0}, turning_s=3.0)
EXAM = Script(11.5, {"brow_raise": 2.0, "eye_closure": 4.3, "smile": 6.6, "pucker": 9.2}, blinks_s=(1.1, 8.6))
SHOWN = {*RUN.starts_s, *EXAM.starts_s}
"""The expressions whose shapes the demo's head has."""
