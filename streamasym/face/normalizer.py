"""From a tracked face to its anatomical points, and from three of those to Liu's normalised face."""

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.normalise import normalise
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.anatomy import locate_anatomy
from streamasym.face.landmarks.lids import place_lids
from streamasym.face.landmarks.points import TRIANGLE, Point
from streamasym.face.observation import LocatedFace, TrackedFace


def locate(image: Pixels, face: TrackedFace) -> LocatedFace:
    """Add the anatomical points. Of a face of three points, all but its three are NaN."""
    if face.has_three_points:
        anatomy = np.full((len(Point), 3), np.nan, np.float32)
        anatomy[TRIANGLE] = face.points[mesh.FACE_TRIANGLE]
        return LocatedFace(face.track, face.points, face.origin, anatomy=anatomy)
    anatomy = locate_anatomy(image, face.points)
    doubts_mm = place_lids(image, face.points, anatomy)
    return LocatedFace(face.track, face.points, face.origin, anatomy=anatomy, lid_doubts_mm=doubts_mm)


def normalise_located(image: Pixels, face: LocatedFace, out: Floats | None = None) -> Floats:
    return normalise(image, face.anatomy[TRIANGLE], out)


def normalise_face(image: Pixels, points: Floats) -> Floats:
    """Both steps, from the network's points."""
    return normalise_located(image, locate(image, TrackedFace(0, points)))
