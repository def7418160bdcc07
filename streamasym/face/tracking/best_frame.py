"""Measures a frame that is kept from a track as exactly as a photo."""

from streamasym.core.arrays import Pixels
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.landmarks.network import crop_around
from streamasym.face.measurement.known_size import UNKNOWN_SIZE
from streamasym.face.observation import Observation, TrackedFace
from streamasym.face.still import Measurement, measure_face


def measure_again(finder: FaceFinder, pixels: Pixels, face: Observation) -> Measurement:
    """The face as a still, at its track's size.

    A stream's landmarks keep a trace of bias, so the network gives mirror-exact ones.
    """
    points = face.points if face.has_three_points else finder.refine(pixels, crop_around(face.points)).points
    return measure_face(pixels, TrackedFace(face.track, points, face.origin), face.size or UNKNOWN_SIZE)
