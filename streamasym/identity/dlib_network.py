"""dlib's face descriptor (King 2017), as a `descriptor.Network`."""

from functools import cache
from typing import Any

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.face import models
from streamasym.face.landmarks import mesh

_NOSE_BASE = 2
_PADDING = 0.25
# Where the network was trained to find five points, in a unit square before padding.
_PLACES = {
    mesh.EYE_OUTER_LEFT: 0.8596 + 0.2135j,
    mesh.EYE_INNER_LEFT: 0.6461 + 0.2290j,
    mesh.EYE_OUTER_RIGHT: 0.1206 + 0.2137j,
    mesh.EYE_INNER_RIGHT: 0.3341 + 0.2291j,
    _NOSE_BASE: 0.4901 + 0.6278j,
}

WEIGHTS = models.EMBEDDING
LENGTH = 128
CHIP_PX = 150
CHIP_PLACES = {point: (place + _PADDING * (1 + 1j)) / (1 + 2 * _PADDING) for point, place in _PLACES.items()}


def embed(chip: Pixels) -> Floats:
    """It holds the interpreter's lock for about a tenth of a second."""
    return np.array(load().compute_face_descriptor(chip), np.float32)


@cache
def load() -> Any:
    import dlib

    return dlib.face_recognition_model_v1(str(models.model_path(WEIGHTS)))
