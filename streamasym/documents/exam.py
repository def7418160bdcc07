"""The document of an exam: how each side of one face moves."""

from msgspec import field

from streamasym.documents.base import Document
from streamasym.documents.faces import Portrait
from streamasym.face.measurement.metrics import Difference
from streamasym.face.measurement.scale import FaceSize
from streamasym.face.movement.results import MovementAnalysis

REST = "rest"
"""Among portraits, the key of the resting face. A peak's key is its `Expression`."""


class ExamDocument(Document, frozen=True, kw_only=True, tag="exam"):
    """One sitting of one person, all measured with one `size`. `differences` are those of `METRICS` at rest.

    The provenance's `ended_early` says why the exam was cut short. Of a folder, `photos` names the file of each frame.
    `remarks` say what was left out of the input.
    """

    analysis: MovementAnalysis
    size: FaceSize | None = None
    differences: dict[str, Difference] = field(default_factory=dict)
    portraits: dict[str, Portrait] = field(default_factory=dict)
    synthetic: bool = False
    photos: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
