"""Matching by AsymFaces alone (Liu et al. 2001), made less sensitive to light."""

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import d_face_half
from streamasym.face.estimator import normalise_face
from streamasym.identity.sample import Sample


class AsymmetryMatcher:
    name = "asymmetry"
    version = 0

    def features(self, sample: Sample) -> Floats:
        face = normalise_face(sample.pixels, sample.points)
        band = cv2.GaussianBlur(face, (0, 0), 1.5) - cv2.GaussianBlur(face, (0, 0), 5)
        dh = d_face_half(band / (np.sqrt(cv2.GaussianBlur(band * band, (0, 0), 8)) + 1))[::2, ::2].ravel()
        return dh / max(float(np.linalg.norm(dh)), 1e-6)

    def scores(self, probe: Floats, enrolled: Floats) -> Floats:
        return enrolled @ probe

    def threshold(self, comparisons: int) -> float:
        return 0.7
