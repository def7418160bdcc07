"""Fits streamasym/face/landmarks/mean_face.npz: the mirror partner of each point, and the symmetric mean face.

From the neutral and smiling front views of the Face Research Lab London Set (DeBruine and Jones 2017).
"""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.detector import Detector
from streamasym.face.landmarks.network import LandmarkNetwork
from streamasym.media.images import read_image
from tools.data import london

FLIP = np.array([-1, 1, 1])
# The mean distance between adults' pupils (Dodgson 2004); it sets the scale.
PUPIL_DISTANCE_MM = 63.0


def level_faces(view: str) -> np.ndarray:
    """Every face and its mirror image: centred, with level eyes, and pupils a mean distance apart."""
    detector, network = Detector(), LandmarkNetwork()
    faces = []
    for path in london(view).values():
        photo = read_image(path)
        for image in (photo, np.ascontiguousarray(photo[:, ::-1])):
            sighting = network.infer(image, network.infer(image, detector.detect(image)[0].crop).crop)
            cos, sin = np.cos(sighting.crop.angle_rad), np.sin(sighting.crop.angle_rad)
            points = (sighting.points - sighting.points.mean(axis=0)) @ [
                [cos, -sin, 0],
                [sin, cos, 0],
                [0, 0, 1],
            ]
            pupils = np.linalg.norm(points[mesh.IRIS_RIGHT[0]] - points[mesh.IRIS_LEFT[0]])
            faces.append(points * PUPIL_DISTANCE_MM / pupils)
    return np.array(faces)


def main() -> None:
    neutral, smiling = (level_faces(view).mean(axis=0) for view in ("neutral_front", "smiling_front"))
    # Closed lips put points on top of each other; the smile tells them apart.
    cost = sum(cdist(face, face * FLIP, "sqeuclidean") for face in (neutral, smiling))
    partners = linear_sum_assignment(cost)[1]
    if not np.array_equal(partners[partners], np.arange(mesh.POINT_COUNT)):
        raise SystemExit("the partners are not mutual")
    symmetric = (neutral + neutral[partners] * FLIP) / 2
    np.savez_compressed(mesh.MEAN_FACE_FILE, partners=partners.astype(np.int16), points_mm=symmetric)
    print(f"{(partners == np.arange(mesh.POINT_COUNT)).sum()} midline points; wrote {mesh.MEAN_FACE_FILE.name}")


if __name__ == "__main__":
    main()
