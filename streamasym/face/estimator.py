"""Asymmetry, pose and quality of each face, and the best frame of each track."""

from collections.abc import Sequence

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.asymfaces import asymfaces
from streamasym.core.normalise import normalise
from streamasym.face import mesh
from streamasym.face.pose import Pose, estimate_pose
from streamasym.face.quality import Quality, assess


class TrackedFace(msgspec.Struct, frozen=True):
    """`points` is (478, 3) in the frame's pixels."""

    track: int
    points: Floats


class Observation(TrackedFace, frozen=True):
    """`is_best` is set when no earlier frame of the track had so high a quality score."""

    pose: Pose
    d_mean: float
    s_mean: float
    quality: Quality
    is_best: bool


class Estimator:
    """Remembers the best score of each track for as long as the track lasts."""

    def __init__(self) -> None:
        self._best_scores: dict[int, float] = {}

    def step(self, faces: Sequence[TrackedFace], normalised: Sequence[Floats] | Floats) -> list[Observation]:
        """Observe the faces of one frame, given their normalised images in the same order."""
        earlier = self._best_scores
        seen = [_observe(face, normalised[index], earlier.get(face.track, -1)) for index, face in enumerate(faces)]
        self._best_scores = {face.track: max(face.quality.score, earlier.get(face.track, -1)) for face in seen}
        return seen


def normalise_face(image: Pixels, points: Floats, out: Floats | None = None) -> Floats:
    """Liu's normalised face, from the three of the 478 points that it needs."""
    return normalise(image, points[mesh.FACE_TRIANGLE], out)


def observe_still(image: Pixels, points: Floats) -> Observation:
    """Observe a face that has no track."""
    return _observe(TrackedFace(0, points), normalise_face(image, points), -1)


def _observe(face: TrackedFace, normalised: Floats, score_to_beat: float) -> Observation:
    maps, pose = asymfaces(normalised), estimate_pose(face.points)
    quality = assess(face.points, normalised, maps, pose)
    return Observation(face.track, face.points, pose, maps.d_mean, maps.s_mean, quality, quality.score > score_to_beat)


def practice_face() -> tuple[Pixels, Floats]:
    """An image and points on which a process can load its kernels before the first frame."""
    return np.zeros((256, 256, 3), np.uint8), (mesh.mean_face_mm() + np.array([128, 128, 0])).astype(np.float32)
