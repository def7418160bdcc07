"""What the pipeline knows of a frame once every stage has seen it."""

from collections.abc import Sequence

import msgspec

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.asymfaces import AsymFaces, asymfaces
from streamasym.face.estimator import Observation
from streamasym.identity.verdict import Verdict


class FaceResult(Observation, frozen=True):
    """One face in one frame. `normalised` is the 128x128 grey face; `verdict` is None without a gallery."""

    normalised: Floats
    verdict: Verdict | None

    @property
    def asymfaces(self) -> AsymFaces:
        """D-face, S-face, and their row and column means."""
        return asymfaces(self.normalised)


class FrameResult(msgspec.Struct, frozen=True):
    """One frame. A track that is absent from `faces` has ended, and its number is never used again.

    `latency_ms` runs from the reading of the frame to the end of the last stage.
    """

    frame: int
    time_s: float
    pixels: Pixels
    faces: list[FaceResult]
    latency_ms: float
    frames_dropped: int


def face_results(
    faces: Sequence[Observation], normalised: Sequence[Floats] | Floats, verdicts: Sequence[Verdict | None]
) -> list[FaceResult]:
    """Join what the stages say of each face."""
    return [
        FaceResult(**msgspec.structs.asdict(face), normalised=normalised[index], verdict=verdicts[index])
        for index, face in enumerate(faces)
    ]
