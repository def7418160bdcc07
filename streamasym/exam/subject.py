"""Keeps an exam to one person."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from streamasym.core.arrays import Floats
from streamasym.exam.status import Obstacle
from streamasym.face.measurement.scale import FaceSize
from streamasym.identity.choices import MatchSettings
from streamasym.identity.recogniser import Features, Recogniser
from streamasym.identity.sample import face_size_px, take_sample
from streamasym.pipeline.results import FaceResult, FrameResult

# These need no further model. A newcomer gets many tries, so each is held to a door's threshold.
MATCHING = MatchSettings(("asymmetry", "fisher"))
RECHECK_S = 0.3
# A face that is smaller than this share of the largest is far behind it, and disturbs nothing.
BYSTANDER_BELOW_SHARE = 1 / 3


class Subject:
    """Whoever is in view, until `remember` is called. After that a new track must match them, and takes their size."""

    def __init__(self) -> None:
        self.size: FaceSize | None = None
        self._recogniser = Recogniser(MATCHING)
        self._template: Features | None = None
        self._track: int | None = None
        self._checked_s = -math.inf

    def warm_up(self, result: FrameResult) -> None:
        """Load the kernels, so that a live run does not wait for them."""
        self._scores(result, result.faces[0], self._template_of(result, result.faces[0]))

    def remember(self, result: FrameResult, face: FaceResult) -> None:
        self._template, self._track, self.size = self._template_of(result, face), face.track, face.size

    def find(self, result: FrameResult) -> FaceResult | Obstacle:
        faces = _in_front(result.faces)
        if len(faces) != 1:
            return Obstacle.SECOND_PERSON if faces else Obstacle.NO_FACE
        face = faces[0]
        if self._template and face.track != self._track:
            if result.time_s - self._checked_s < RECHECK_S:
                return Obstacle.OTHER_PERSON
            self._checked_s = result.time_s
            if not self._scores(result, face, self._template)[0] >= self._recogniser.threshold():
                return Obstacle.OTHER_PERSON
            self._track = face.track
        if self.size and face.size and face.size != self.size:
            return replace(face, size=self.size, mm_per_px=face.mm_per_px * self.size.width_mm / face.size.width_mm)
        return face

    def _template_of(self, result: FrameResult, face: FaceResult) -> Features:
        template = self._recogniser.template([self._recogniser.describe(take_sample(result.pixels, face.points))])
        return {name: np.array([row]) for name, row in template.items()}

    def _scores(self, result: FrameResult, face: FaceResult, template: Features) -> Floats:
        return self._recogniser.scores(self._recogniser.describe(take_sample(result.pixels, face.points)), template)


def _in_front(faces: Sequence[FaceResult]) -> Sequence[FaceResult]:
    if len(faces) < 2:
        return faces
    sizes_px = [face_size_px(face.points) for face in faces]
    min_px = BYSTANDER_BELOW_SHARE * max(sizes_px)
    return [face for face, size_px in zip(faces, sizes_px, strict=True) if size_px >= min_px]
