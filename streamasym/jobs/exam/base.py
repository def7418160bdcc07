"""What an exam of a video and an exam of photos share: their options, their findings and their refusals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from streamasym.documents.exam import Still
from streamasym.errors import Status, StreamasymError
from streamasym.exam.subject import is_bystander
from streamasym.face.measurement.known_size import UNKNOWN_SIZE, KnownSize
from streamasym.face.measurement.metrics import Difference
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.measurement.scale import FaceSize
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.movement.snapshots import MovementPictures
from streamasym.face.observation import TrackedFace
from streamasym.identity.sample import face_size_px
from streamasym.media.files import printable
from streamasym.media.interpretation import AS_SHOWN, Interpretation, check_capture_fps


@dataclass(frozen=True)
class ExamOptions:
    """How a source is to be read."""

    mirrored: bool | None = None
    known_size: KnownSize = UNKNOWN_SIZE
    rest: RestTime | None = None
    capture_fps: float | None = None

    def __post_init__(self) -> None:
        check_capture_fps(self.capture_fps)

    def named(self, interpretation: Interpretation) -> dict[str, str | bool | float | None]:
        """As a document's options name them, once the source's tags are known."""
        return {**interpretation.options, **self.known_size.options, **(self.rest.options if self.rest else {})}


@dataclass(frozen=True)
class Exam:
    """What was found in one source. `is_damaged` says that it ended early because it could not be read further."""

    analysis: MovementAnalysis
    pictures: MovementPictures
    size: FaceSize | None
    differences: Mapping[str, Difference]
    photos: Sequence[str] = ()
    remarks: Sequence[str] = ()
    ended_early: str | None = None
    is_damaged: bool = False
    stills: Sequence[Still] = ()
    interpretation: Interpretation = AS_SHOWN


class Refusal(StrEnum):
    """Why a source gives no number at all."""

    NO_FACE = "no face found"
    NO_REST_PHOTO = "no photo of the face at rest"
    NO_MOVEMENT_PHOTO = "no photo of a movement"
    SECOND_PERSON = "a second person is in view"
    DIFFERENT_PEOPLE = "the pictures show two different people"
    MIRROR_IMAGE = "one picture is mirrored and another is not"


_STATUSES = {
    Refusal.NO_FACE: Status.NO_FACE,
    Refusal.NO_REST_PHOTO: Status.UNREADABLE,
    Refusal.NO_MOVEMENT_PHOTO: Status.UNREADABLE,
}


class RefusedError(StreamasymError):
    """The source can be read, but is no exam of one person. `detail` says where, or what to do."""

    def __init__(self, source: str, reason: Refusal, detail: str) -> None:
        self.reason, self.status = reason, _STATUSES.get(reason, Status.LOW_QUALITY)
        super().__init__(printable(f"{source}: {reason}{detail}"), exit_status=self.status.exit_status)


def has_company(subject: TrackedFace, faces: Sequence[TrackedFace]) -> bool:
    """Whether any of the faces but the subject's is large enough to be a second person."""
    others = (face for face in faces if face is not subject)
    return not all(is_bystander(face_size_px(face.points), face_size_px(subject.points)) for face in others)
