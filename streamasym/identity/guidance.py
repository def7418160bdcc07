"""Leads a person through enrolment at a camera."""

from collections.abc import Sequence

from streamasym.face.observation import Observation
from streamasym.identity.sample import face_size_px, flaw

ENROLMENT_STEPS = ("look at the camera", "smile", "turn a touch to each side")
VERIFICATION_STEPS = ("look at the camera",)
STEP_S = 2.0
LONGEST_GAP_S = 0.25


class Guide:
    """Says what to do next. Each step lasts for two seconds of usable frames, by the frames' own times."""

    def __init__(self, steps: Sequence[str]) -> None:
        self._steps = steps
        self._usable_s = 0.0
        self._last_s: float | None = None

    @property
    def progress(self) -> float:
        """From 0 to 1, which means done."""
        return min(self._usable_s / (STEP_S * len(self._steps)), 1.0)

    def step(self, time_s: float, faces: Sequence[Observation]) -> str:
        """What the person should do now."""
        gap_s = 0.0 if self._last_s is None else min(max(time_s - self._last_s, 0.0), LONGEST_GAP_S)
        self._last_s = time_s
        if len(faces) != 1:
            return "one person at a time" if faces else "step in front of the camera"
        (face,) = faces
        if reason := flaw(face_size_px(face.points), face.pose, face.quality):
            return face.quality.hint or reason
        self._usable_s += gap_s
        return self._steps[min(int(self._usable_s / STEP_S), len(self._steps) - 1)]
