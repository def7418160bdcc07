"""What the network's 478 points mean. Left and right are the subject's."""

from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats, Indices

POINT_COUNT = 478
SURFACE_POINTS = 468
MAX_FACES = 4
"""How many faces of one frame are followed."""

EYE_OUTER_RIGHT, EYE_OUTER_LEFT = 33, 263
EYE_INNER_RIGHT, EYE_INNER_LEFT = 133, 362
LID_UPPER_RIGHT, LID_UPPER_LEFT = 159, 386
LID_LOWER_RIGHT, LID_LOWER_LEFT = 145, 374
NOSE_WING_RIGHT, NOSE_WING_LEFT = 129, 358
MOUTH_RIGHT, MOUTH_LEFT = 61, 291
FOREHEAD, BETWEEN_BROWS, NOSE_TIP, PHILTRUM, CHIN = 10, 9, 1, 164, 152
EYE_SPAN_MM = 63.0
"""Between the eyes' middles, on the face by which nominal millimetres are measured."""

# Each iris is its centre, then its edge toward the image's right, top, left and bottom.
IRIS_RIGHT, IRIS_LEFT = np.arange(468, 473), np.arange(473, 478)
IRIS_DIAMETER_MM = 11.7

FACE_TRIANGLE = np.array([EYE_INNER_RIGHT, EYE_INNER_LEFT, PHILTRUM])
"""C1, C2 and C3 of Liu et al. 2001."""

MEAN_FACE_FILE = Path(__file__).with_name("mean_face.npz")


@cache
def mirror_partners() -> Indices:
    """For each point, the index of its counterpart on the other side; midline points are their own."""
    return _stored("partners").astype(np.intp)


@cache
def mean_face_mm() -> Floats:
    """The symmetric mean of frontal faces, (478, 3): x to the subject's left, y down, z away from the camera."""
    return _stored("points_mm")


def _stored(name: str) -> Floats:
    with np.load(MEAN_FACE_FILE) as file:
        return file[name]
