"""Matching by what differs between the two sides alone (after Liu et al. 2001).

Every measurement is a D-face of some edge channel, and all that follows is linear up to a scale. So a symmetric
face has no features, and a mirror image has the opposite ones.
"""

from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.normalise import FACE_PX
from streamasym.identity.matchers.background import Background
from streamasym.identity.matchers.cosine import CosineSearch
from streamasym.identity.matchers.flat_face import flat_face
from streamasym.identity.sample import Sample

MODEL_FILE = Path(__file__).with_name("asymmetry.npz")

_BLACK_LEVEL = 10.0
_EDGE_SIGMA_PX = 1.0
_CONTRAST_SIGMA_PX = 4.0
_LEAST_CONTRAST = 0.01
_POOL_SIGMA_PX = 2.5
_CELLS = np.s_[7:122:4, 11::4]


class AsymmetryMatcher(CosineSearch):
    """The background's values weigh the differences, 0 leaving one out; its directions are those of nuisance.

    The weights are scaled so that all but the most symmetric faces reach unit length. The rest are not magnified,
    since little but noise is left of them.
    """

    name = "asymmetry"

    def __init__(self, background: Background | None = None) -> None:
        self.background = background or Background.load(MODEL_FILE)
        self.version = self.background.checksum()
        self._kept = np.flatnonzero(self.background.values)

    def features(self, sample: Sample) -> Floats:
        return self.project(side_differences(sample))

    def project(self, differences: Floats) -> Floats:
        """The features for a vector of `side_differences`, or for each row of them."""
        weighted, nuisance = (differences * self.background.values)[..., self._kept], self.background.directions
        own = weighted - (weighted @ nuisance.T) @ nuisance
        return own / np.maximum(np.linalg.norm(own, axis=-1, keepdims=True), 1)


def side_differences(sample: Sample) -> Floats:
    """The right side's slopes, edge directions, edge strength and curvature, less the mirrored left side's."""
    level = cv2.GaussianBlur(np.log(flat_face(sample) + _BLACK_LEVEL), (0, 0), _EDGE_SIGMA_PX)
    across, down = cv2.Sobel(level, -1, 1, 0, ksize=1), cv2.Sobel(level, -1, 0, 1, ksize=1)
    contrast = np.sqrt(cv2.GaussianBlur(across**2 + down**2, (0, 0), _CONTRAST_SIGMA_PX)) + _LEAST_CONTRAST
    across, down, curvature = across / contrast, down / contrast, cv2.Laplacian(level, -1) / contrast
    strength = np.sqrt(across**2 + down**2) + 1e-3
    same_in_mirror = [down, (across**2 - down**2) / strength, strength, curvature]
    opposite_in_mirror = [across, 2 * across * down / strength]
    right, left = np.s_[:, : FACE_PX // 2], np.s_[:, : FACE_PX // 2 - 1 : -1]
    halves = [channel[right] - channel[left] for channel in same_in_mirror]
    halves += [channel[right] + channel[left] for channel in opposite_in_mirror]
    return np.ravel([cv2.GaussianBlur(half, (0, 0), _POOL_SIGMA_PX)[_CELLS] for half in halves])
