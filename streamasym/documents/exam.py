"""The document of an exam: how each side of one face moves."""

from msgspec import field

from streamasym.documents.base import Document
from streamasym.face.measurement.metrics import Difference
from streamasym.face.measurement.scale import FaceSize
from streamasym.face.movement.results import MovementAnalysis
from streamasym.face.movement.snapshots import MovementPictures


class ExamDocument(Document, frozen=True, kw_only=True, tag="exam"):
    """One sitting of one person, all measured with one `size`. `differences` are those of `METRICS` at rest.

    The provenance's `ended_early` says why the exam was cut short. Of a folder, `photos` names the file of each frame.
    `remarks` say what was left out of the input.
    """

    analysis: MovementAnalysis
    size: FaceSize | None = None
    differences: dict[str, Difference] = field(default_factory=dict)
    pictures: MovementPictures = field(default_factory=MovementPictures)
    synthetic: bool = False
    photos: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
