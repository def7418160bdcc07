"""Keeps an exam to one person, in a file or before a camera."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from streamasym.exam.status import Obstacle
from streamasym.face.measurement.scale import FaceSize
from streamasym.face.observation import TrackedFace
from streamasym.identity.same_person import FaceDescriptor, PersonCheck
from streamasym.identity.sample import face_size_px
from streamasym.pipeline.results import FaceResult, FrameResult

RECHECK_S = 0.3
BYSTANDER_BELOW_SHARE = 1 / 3
BETTER_QUALITY_BY = 0.05


class Subject:
    """Follows whoever comes first from track to track, and gives every later track the `size` of the first.

    A file is judged once a track is over, by `check`. A camera's person can try again, so `admit` asks for more.
    `since_s`, `seen_s` and `best_s` are the times of the present `track`'s first, latest and best frame.
    """

    def __init__(self) -> None:
        self.track: int | None = None
        self.size: FaceSize | None = None
        self.since_s = self.seen_s = self.best_s = 0.0
        self._is_first_track, self._size_px, self._best_score, self._checked_s = True, 0.0, -1.0, -math.inf
        self._best: FaceDescriptor | None = None
        self._reference: FaceDescriptor | None = None

    def find(self, result: FrameResult) -> FaceResult | None:
        """The face that is being followed, or else the largest, unless that is a bystander's."""
        faces = (each for each in result.faces if not each.has_three_points)
        face = max(faces, key=lambda each: (each.track == self.track, face_size_px(each.points)), default=None)
        return face if face and not _is_bystander(face, self._size_px) else None

    def follow(self, result: FrameResult, face: FaceResult) -> FaceResult:
        """Take the face for the subject's, and return it on their scale."""
        if face.track != self.track:
            self._is_first_track, self._best, self._best_score = self.track is None, None, -1.0
            self.track, self.since_s = face.track, result.time_s
        if face.quality.score > self._best_score + BETTER_QUALITY_BY:
            self._best = FaceDescriptor(result.pixels, face.points)
            self._best_score, self.best_s = face.quality.score, result.time_s
        self.seen_s, self._size_px = result.time_s, face_size_px(face.points)
        if self._is_first_track:
            self.size = face.size
        if self.size and face.size and face.size != self.size:
            return replace(face, size=self.size, mm_per_px=face.mm_per_px * self.size.width_mm / face.size.width_mm)
        return face

    def remember(self) -> None:
        """From now on `admit` takes nobody else."""
        self._reference = self._best

    def check(self) -> PersonCheck:
        """The track's best frame against the first that could be judged."""
        if self._best and self._best.is_frontal:
            self._reference = self._reference or self._best
            if self._best is not self._reference:
                return self._reference.check(self._best)
        return PersonCheck.SAME_PERSON

    def admit(self, result: FrameResult) -> FaceResult | Obstacle:
        """The subject's face if it is alone. Until `remember`, the subject is whoever is in view."""
        if not self._reference and all(face.track != self.track for face in result.faces):
            self.track, self._size_px = None, 0.0
        if (face := self.find(result)) is None:
            return Obstacle.NO_FACE
        if has_company(face, result.faces):
            return Obstacle.SECOND_PERSON
        if self._reference and face.track != self.track:
            if result.time_s - self._checked_s < RECHECK_S:
                return Obstacle.OTHER_PERSON
            self._checked_s = result.time_s
            if not self._reference.matches(FaceDescriptor(result.pixels, face.points)):
                return Obstacle.OTHER_PERSON
        return self.follow(result, face)


def has_company(subject: TrackedFace, faces: Sequence[TrackedFace]) -> bool:
    """Whether any of the faces but the subject's is large enough to be a second person."""
    return not all(_is_bystander(face, face_size_px(subject.points)) for face in faces if face is not subject)


def _is_bystander(face: TrackedFace, beside_px: float) -> bool:
    return face_size_px(face.points) < BYSTANDER_BELOW_SHARE * beside_px
