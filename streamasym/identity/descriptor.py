"""dlib's network alone, so that a process which only runs it loads nothing else."""

from functools import cache
from typing import Any

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.face import models

CHIP_PX = 150


def embed_chip(chip: Pixels) -> Floats:
    """128 numbers. It holds the interpreter's lock for about a tenth of a second."""
    return np.array(load_network().compute_face_descriptor(chip), np.float32)


@cache
def load_network() -> Any:
    import dlib

    return dlib.face_recognition_model_v1(str(models.model_path(models.EMBEDDING)))
