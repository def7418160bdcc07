"""Fisherfaces (Belhumeur, Hespanha and Kriegman 1997), as in Liu et al. 2001, section 5.2.

The face is normalised by its whole mesh, not by three points, which would leave a smile or a turn in it.
"""

from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.identity.matchers.background import Background
from streamasym.identity.matchers.cosine import CosineSearch
from streamasym.identity.matchers.flat_face import detail, face_cells, flat_face, unevenness
from streamasym.identity.sample import Sample

MODEL_FILE = Path(__file__).with_name("fisher.npz")
_CELLS = 48
_FADE_PER_UNEVENNESS = 0.6


class FisherMatcher(CosineSearch):
    """The background's values are the mean face, and its directions the Fisherfaces."""

    name = "fisher"

    def __init__(self, background: Background | None = None) -> None:
        self.background = background or Background.load(MODEL_FILE)
        self.version = self.background.checksum()

    def features(self, sample: Sample) -> Floats:
        """Of unit length in even light, and shorter in side light, which makes strangers somewhat alike."""
        face = flat_face(sample)
        coordinates = self.background.directions @ (evenly_lit(face) - self.background.values)
        fade = float(1 + _FADE_PER_UNEVENNESS * face_cells(unevenness(face), _CELLS).mean()) ** -0.5
        return coordinates * (fade / max(float(np.linalg.norm(coordinates)), 1e-12))


def evenly_lit(face: Floats) -> Floats:
    """A flat face as a vector, with the same level and contrast all over."""
    return face_cells(np.tanh(detail(face, fine_px=0.5, coarse_px=6.0, contrast_px=10.0, least_contrast=0.02)), _CELLS)
