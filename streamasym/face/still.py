"""Everything that is measured on one face in one picture."""

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.asymfaces import AsymFaces, asymfaces
from streamasym.face import mesh
from streamasym.face.estimator import Observation, normalise_face, observe_still

LANDMARKS = {
    "eye_outer_right": mesh.EYE_OUTER_RIGHT,
    "eye_inner_right": mesh.EYE_INNER_RIGHT,
    "iris_right": mesh.IRIS_RIGHT[0],
    "nose_wing_right": mesh.NOSE_WING_RIGHT,
    "mouth_right": mesh.MOUTH_RIGHT,
    "eye_outer_left": mesh.EYE_OUTER_LEFT,
    "eye_inner_left": mesh.EYE_INNER_LEFT,
    "iris_left": mesh.IRIS_LEFT[0],
    "nose_wing_left": mesh.NOSE_WING_LEFT,
    "mouth_left": mesh.MOUTH_LEFT,
    "philtrum": mesh.PHILTRUM,
}


class Measurement(Observation, frozen=True):
    """`landmarks` are (x, y) in the upright picture's pixels; `mm_per_px` comes from the irises."""

    normalised: Floats
    mm_per_px: float
    landmarks: dict[str, tuple[float, float]]

    @property
    def asymfaces(self) -> AsymFaces:
        """D-face, S-face, and their row and column means."""
        return asymfaces(self.normalised)


def measure_face(image: Pixels, points: Floats) -> Measurement:
    """Measure the face at mirror-exact `points`."""
    iris_px = np.mean([np.linalg.norm(points[iris[1]] - points[iris[3]]) for iris in (mesh.IRIS_RIGHT, mesh.IRIS_LEFT)])
    return Measurement(
        **msgspec.structs.asdict(observe_still(image, points)),
        normalised=normalise_face(image, points),
        mm_per_px=mesh.IRIS_DIAMETER_MM / float(iris_px),
        landmarks={name: (float(points[index, 0]), float(points[index, 1])) for name, index in LANDMARKS.items()},
    )
