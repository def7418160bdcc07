"""What the pipeline knows of a frame once every stage has seen it."""

import msgspec

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.asymfaces import AsymFaces, asymfaces
from streamasym.face.pose import Pose
from streamasym.face.quality import Quality
from streamasym.identity.verdict import Verdict


class FaceResult(msgspec.Struct, frozen=True):
    """One face in one frame.

    `points` is (478, 3) in the frame's pixels, `normalised` the 128x128 grey face. `is_best` is set when
    this is the track's best frame so far. `verdict` is None without a gallery.
    """

    track: int
    points: Floats
    normalised: Floats
    pose: Pose
    d_mean: float
    s_mean: float
    quality: Quality
    is_best: bool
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
