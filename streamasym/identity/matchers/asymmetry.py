"""Matching by what differs between the two sides alone (after Liu et al. 2001).

The measurement is a D-face, and all that follows keeps its sign. So a symmetric face has no features, and a mirror
image has the opposite ones. The S-face is left out, since it is the same for a face and for its mirror image.
"""

from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import d_face_half
from streamasym.identity.matchers.background import Background
from streamasym.identity.matchers.cosine import CosineSearch
from streamasym.identity.matchers.flat_face import detail, face_cells, flat_face
from streamasym.identity.sample import Sample

MODEL_FILE = Path(__file__).with_name("asymmetry.npz")
_CELLS = 64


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
        weighted, nuisance = (side_differences(sample) * self.background.values)[self._kept], self.background.directions
        own = weighted - nuisance @ weighted @ nuisance
        return own / max(float(np.linalg.norm(own)), 1)


def side_differences(sample: Sample) -> Floats:
    """Dh of the flat face's fine detail, as a vector."""
    fine = detail(flat_face(sample), fine_px=1.0, coarse_px=2.3, contrast_px=4.0, least_contrast=0.004)
    # Saturating Dh keeps a few strong edges, such as a spectacle frame, from outweighing the rest.
    return face_cells(np.tanh(2 * d_face_half(fine)), _CELLS)
