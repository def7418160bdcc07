"""Plays frames through the real tracker to the door's policy."""

import itertools
import random
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cache

import msgspec
import numpy as np

from streamasym.checkpoint.challenge import challenge_from
from streamasym.checkpoint.events import DoorStatus, Step
from streamasym.checkpoint.policy import DoorPolicy
from streamasym.checkpoint.settings import DoorSettings
from streamasym.face.movement.follower import Follower
from streamasym.face.movement.series import sample_of
from streamasym.identity.verdict import Verdict
from streamasym.pipeline.processor import FrameProcessor
from streamasym.pipeline.results import FaceResult, FrameResult
from streamasym.pipeline.settings import RunSettings

FPS = 15
SETTLING_FRAMES = 2
NO_DECISION = "no decision"


@cache
def _processor() -> FrameProcessor:
    return FrameProcessor(RunSettings("door trials"))


class Camera:
    """A run without a gallery. Cameras share the networks, so only the newest may be used."""

    def __init__(self) -> None:
        _processor().start_afresh(_processor().next_track)

    def faces(self, pixels: np.ndarray, time_s: float) -> list[FaceResult]:
        return _processor().process(pixels, time_s).faces


class Album:
    """Observes each picture once, after the tracker has settled on it, and keeps the faces as those of one track."""

    def __init__(self, picture: Callable[..., np.ndarray]) -> None:
        self._picture, self._camera, self._time_s = picture, Camera(), 0.0
        self._seen: dict[Hashable, tuple[np.ndarray, list[FaceResult]]] = {}

    def view(self, *look: Hashable) -> tuple[np.ndarray, list[FaceResult]]:
        if look not in self._seen:
            pixels = self._picture(*look)
            for _ in range(SETTLING_FRAMES):
                self._time_s += 1 / FPS
                faces = self._camera.faces(pixels, self._time_s)
            self._seen[look] = pixels, [msgspec.structs.replace(face, track=0) for face in faces]
        return self._seen[look]


def recognised(faces: list[FaceResult], time_s: float) -> list[FaceResult]:
    """The faces as a verifier that is always sure would give them, so that only liveness decides."""
    verdict = Verdict("match", "Ada", 20.0, "ada", ("ada",), 0.0, time_s, 1)
    return [msgspec.structs.replace(face, verdict=verdict) for face in faces]


@dataclass
class Trial:
    """`policy_s` is the policy's processor time on each frame of the challenge."""

    reason: str = NO_DECISION
    took_s: float = 0.0
    cues: set[str] = field(default_factory=set)
    decided_after_s: float = 0.0
    policy_s: list[float] = field(default_factory=list)

    @property
    def was_challenged(self) -> bool:
        return bool(self.policy_s)


def play(
    show: Callable[[DoorStatus, float], tuple[np.ndarray, list[FaceResult]]],
    seed: int,
    fps: float = FPS,
    steps: tuple[Step, ...] | None = None,
) -> Trial:
    """One passage. It is given up if no challenge begins within five seconds. `steps` replace those drawn."""
    chance, trial, unmet_s = random.Random(seed), Trial(), 0.0
    challenge = challenge_from(chance)
    asked = challenge if steps is None else msgspec.structs.replace(challenge, steps=steps)
    policy, follower = DoorPolicy(DoorSettings(), lambda: asked), Follower()
    for frame in itertools.count():
        time_s, before = frame / fps, policy.status
        if time_s > 5 and not trial.was_challenged:
            break
        pixels, faces = show(before, time_s)
        # A face that is shown again and again has moved since it was first observed.
        faces = [msgspec.structs.replace(face, motion=follower.step(sample_of(face, frame, time_s))) for face in faces]
        result = FrameResult(frame, time_s, pixels, faces, 0.0, 0)
        began_s = time.thread_time()
        decision = policy.see(result)
        if before.state == "challenge":
            trial.policy_s.append(time.thread_time() - began_s)
            trial.cues.add(before.cue)
            unmet_s = time_s if before.progress < 1 else unmet_s
        if decision:
            trial.reason, trial.took_s, trial.decided_after_s = decision.reason, time_s, time_s - unmet_s
            break
    return trial
