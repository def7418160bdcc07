import msgspec
import numpy as np
import pytest

from streamasym.face.estimator import observe_still
from streamasym.face.landmarks import mesh
from streamasym.face.measurement.metrics import SIDE_VALUES, Difference
from streamasym.face.normalizer import normalise_face
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality
from streamasym.pipeline.results import FaceResult


@pytest.fixture
def face_at():
    """Makes the result for a mean face of a given height, centred at (x, y) of a picture."""

    def make(pixels, x, y, height_px, *, track=1, verdict=None, is_best=False, hint="", s_mean=0.5):
        shape = mesh.mean_face_mm() - mesh.mean_face_mm().mean(axis=0)
        points = (shape * height_px / np.ptp(shape[:, 1]) + [x, y, 0]).astype(np.float32)
        seen = msgspec.structs.asdict(observe_still(pixels, points))
        seen.update(track=track, pose=Pose(70, -3, 0), d_mean=10.0, s_mean=s_mean, is_best=is_best)
        seen.update(quality=Quality(0.7, 1, 0.5, 0, 1, 1, 1, hint))
        return FaceResult(**seen, normalised=normalise_face(pixels, points), verdict=verdict)

    return make


def differing(face, brow=0.0, eye=0.0, mouth=0.0, withheld=None, lid_error=0.5):
    """The face with these differences, left minus right, about a 20 mm brow and a 9 mm eye."""
    values = {"brow_height_mm": brow, "eye_opening_mm": eye, "mouth_height_mm": mouth}
    found = {name: Difference(value, 1.0) for name, value in values.items()}
    found |= {name: Difference(None, None, reason) for name, reason in (withheld or {}).items()}
    levels = {"brow_height": 20.0, "eye_opening": 9.0, "commissure_excursion": 26.0, "smile_angle": 20.0}
    sides = {column: Difference(levels.get(metric.name, 0.0), 1.0) for column, metric in SIDE_VALUES.items()}
    return msgspec.structs.replace(
        face, differences=face.differences | found, sides=sides, lid_doubts_mm=(lid_error,) * 2
    )
