"""What the pipeline knows of a frame once every stage has seen it."""

from collections.abc import Sequence

import msgspec

from streamasym.core.arrays import Floats, Pixels
from streamasym.face.estimator import observe_still, warm_up_input
from streamasym.face.normalizer import normalise_face
from streamasym.face.observation import Observation, PicturedFace
from streamasym.identity.verdict import Verdict
from streamasym.identity.verifier_step import VerifierStep


class FaceResult(PicturedFace, frozen=True, kw_only=True):
    """One face in one frame. `verdict` is None without a gallery."""

    verdict: Verdict | None


class FrameResult(msgspec.Struct, frozen=True):
    """One frame. A track that is absent from `faces` has ended, unless it is followed by hand.

    `latency_ms` runs from the reading of the frame to the end of the last stage. `resumed` marks the first frame
    after a stage was restarted. `verifier_step` is None without a gallery.
    """

    frame: int
    time_s: float
    pixels: Pixels
    faces: list[FaceResult]
    latency_ms: float
    frames_dropped: int
    resumed: bool = False
    verifier_step: VerifierStep | None = None


def face_results(
    faces: Sequence[Observation], normalised: Sequence[Floats] | Floats, verdicts: Sequence[Verdict | None]
) -> list[FaceResult]:
    """Join what the stages say of each face."""
    return [
        FaceResult(**msgspec.structs.asdict(face), normalised=normalised[index], verdict=verdicts[index])
        for index, face in enumerate(faces)
    ]


def observations(faces: Sequence[FaceResult]) -> list[Observation]:
    """The faces as the estimator sent them."""
    return [Observation(**{name: getattr(face, name) for name in Observation.__struct_fields__}) for face in faces]


def warm_up_result() -> FrameResult:
    """A made-up frame on which a consumer of results can load its kernels."""
    pixels, points = warm_up_input()
    faces = face_results([observe_still(pixels, points)], [normalise_face(pixels, points)], [None])
    return FrameResult(0, 0.0, pixels, faces, 0.0, 0)
