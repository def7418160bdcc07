"""Fisherfaces (Belhumeur, Hespanha and Kriegman 1997), as in Liu et al. 2001, section 5.2."""

from pathlib import Path

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.normalizer import normalise_face
from streamasym.identity.matchers.background import Background
from streamasym.identity.matchers.cosine import CosineSearch
from streamasym.identity.sample import Sample

MODEL_FILE = Path(__file__).with_name("fisher.npz")

_BLACK_LEVEL = 10.0
_LIGHT_SIGMA_PX = 4.0
_CONTRAST_SIGMA_PX = 8.0
_LEAST_CONTRAST = 0.02
_SIDE_PX = 48


class FisherMatcher(CosineSearch):
    """The background's values are the mean face, and its directions the Fisherfaces."""

    name = "fisher"

    def __init__(self, background: Background | None = None) -> None:
        self.background = background or Background.load(MODEL_FILE)
        self.version = self.background.checksum()

    def features(self, sample: Sample) -> Floats:
        return self.project(evenly_lit(sample).ravel())

    def project(self, faces: Floats) -> Floats:
        """The features for a flattened `evenly_lit` face, or for each row of them."""
        coordinates = (faces - self.background.values) @ self.background.directions.T
        return coordinates / np.maximum(np.linalg.norm(coordinates, axis=-1, keepdims=True), 1e-12)


def evenly_lit(sample: Sample) -> Floats:
    """The normalised face, small, with the same level and contrast all over."""
    level = np.log(normalise_face(sample.pixels, sample.points) + _BLACK_LEVEL)
    detail = level - cv2.GaussianBlur(level, (0, 0), _LIGHT_SIGMA_PX)
    detail /= np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), _CONTRAST_SIGMA_PX)) + _LEAST_CONTRAST
    return cv2.resize(np.tanh(detail), (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA)
