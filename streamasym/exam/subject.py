"""Keeps an exam to one person."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from streamasym.exam.status import Obstacle
from streamasym.face.measurement.scale import FaceSize
from streamasym.identity.choices import MatchSettings
from streamasym.identity.evidence import DescribedSample, describe_sample, likeness
from streamasym.identity.recogniser import Recogniser
from streamasym.identity.sample import face_size_px, take_sample
from streamasym.pipeline.results import FaceResult, FrameResult

# These need no further model. A newcomer gets many tries, so each is held to a door's threshold.
MATCHING = MatchSettings(("asymmetry", "fisher"))
RECHECK_S = 0.3
BYSTANDER_BELOW_SHARE = 1 / 3


class Subject:
    """Whoever is in view, until `remember` is called. After that a new track must match them, and takes their size.

    It is stricter than `identity.sitting`, which judges only once: a person who is refused here is simply tried again.
    """

    def __init__(self) -> None:
        self.size: FaceSize | None = None
        self._recogniser = Recogniser(MATCHING)
        self._remembered: DescribedSample | None = None
        self._track: int | None = None
        self._checked_s = -math.inf

    def warm_up(self, result: FrameResult) -> None:
        """Load the kernels, so that a live run does not wait for them."""
        view = self._view(result, result.faces[0])
        likeness(self._recogniser, view, view)

    def remember(self, result: FrameResult, face: FaceResult) -> None:
        self._remembered, self._track, self.size = self._view(result, face), face.track, face.size

    def find(self, result: FrameResult) -> FaceResult | Obstacle:
        faces = _in_front(result.faces)
        if len(faces) != 1:
            return Obstacle.SECOND_PERSON if faces else Obstacle.NO_FACE
        face = faces[0]
        if self._remembered and face.track != self._track:
            if result.time_s - self._checked_s < RECHECK_S:
                return Obstacle.OTHER_PERSON
            self._checked_s = result.time_s
            if (
                not likeness(self._recogniser, self._remembered, self._view(result, face))
                >= self._recogniser.threshold()
            ):
                return Obstacle.OTHER_PERSON
            self._track = face.track
        return at_size(face, self.size)

    def _view(self, result: FrameResult, face: FaceResult) -> DescribedSample:
        return describe_sample(self._recogniser, take_sample(result.pixels, face.points))


def is_bystander(size_px: float, beside_px: float) -> bool:
    """Whether a face is too far behind another to disturb its exam. Both sizes are by `face_size_px`."""
    return size_px < BYSTANDER_BELOW_SHARE * beside_px


def at_size(face: FaceResult, size: FaceSize | None) -> FaceResult:
    """A face that was lost and found again, on the scale of its earlier track."""
    if size and face.size and face.size != size:
        return replace(face, size=size, mm_per_px=face.mm_per_px * size.width_mm / face.size.width_mm)
    return face


def _in_front(faces: Sequence[FaceResult]) -> Sequence[FaceResult]:
    if len(faces) < 2:
        return faces
    sizes_px = [face_size_px(face.points) for face in faces]
    return [face for face, size_px in zip(faces, sizes_px, strict=True) if not is_bystander(size_px, max(sizes_px))]
