"""A gallery for tests that need names and ids but match no face."""

import numpy as np

from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality
from streamasym.identity.gallery import Gallery
from streamasym.identity.sample import Sample


def enrol_names(path, *names):
    """Returns their ids."""
    quality = Quality(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, "")
    sample = Sample(np.zeros((8, 8, 3), np.uint8), np.zeros((16, 3), np.float32), 99.5, Pose(0.0, 0.0, 0.0), quality)
    return [Gallery(path).add(name, [sample]).id for name in names]
