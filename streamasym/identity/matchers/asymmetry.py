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
from streamasym.identity.matchers.flat_face import detail, face_cells, flat_face, unevenness
from streamasym.identity.sample import Sample

MODEL_FILE = Path(__file__).with_name("asymmetry.npz")
_CELLS = 64
# The size of Dh: noise on a symmetric face stays below the first, and real faces lie above the second.
_NOISE_TO_REAL = (0.2, 0.35)
# A place counts half where its partner is brighter or darker by this much, as a logarithm.
_HALF_WEIGHT_SHADOW = 0.27


class AsymmetryMatcher(CosineSearch):
    """The background's values weigh the differences, 0 leaving one out; its directions are those of nuisance.

    The weights are scaled so that an ordinary face reaches unit length. One that is nearly symmetric, or half in
    shadow, is not magnified, since little but noise is left of it: its scores shrink toward zero.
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
    """Dh of the flat face's fine detail, as a vector. It fades where the sides are unevenly lit.

    The edge of a shadow lies in much the same place on every face, and would make strangers alike.
    """
    face = flat_face(sample)
    fine = detail(face, fine_px=1.0, coarse_px=2.3, contrast_px=4.0, least_contrast=0.004)
    # Saturating Dh keeps a few strong edges, such as a spectacle frame, from outweighing the rest.
    dh = np.tanh(2 * d_face_half(fine))
    real = float(np.interp(face_cells(dh, _CELLS).std(), _NOISE_TO_REAL, (0, 1)))
    return real * face_cells(dh / (1 + unevenness(face) / _HALF_WEIGHT_SHADOW**2), _CELLS)
