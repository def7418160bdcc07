"""Matching by AsymFaces alone (Liu et al. 2001), made less sensitive to light."""

import math

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.asymfaces import d_face_half, s_face_half, unfold
from streamasym.core.normalise import FACE_PX
from streamasym.face.normalizer import normalise_face
from streamasym.identity.sample import Sample

# Both follow from the impostor scores in docs/identity.md.
THRESHOLD = 0.26
THRESHOLD_PER_DECADE = 0.05

_BLACK_LEVEL = 10.0
_BAND_SIGMAS_PX = (1.0, 2.0)
_CONTRAST_SIGMA_PX = 4.0
_LEAST_CONTRAST = 0.005
_LEVELS_PER_CONTRAST = 20.0
_SH_SIGMAS_PX = (1.0, 4.0)
_CHEEKS = np.s_[30:90, 24:60]
_COSINE_PER_SIDE_LIGHT = 0.6

_ROWS, _COLUMNS = np.mgrid[:FACE_PX, : FACE_PX // 2]
_OVAL = np.clip(5 * (1.1 - np.hypot((_COLUMNS - 63.5) / 60, (_ROWS - 62) / 72)), 0, 1).astype(np.float32)


class AsymmetryMatcher:
    """The features are Dh and Sh with equal weight, and last the side light, which is no evidence of identity."""

    name = "asymmetry"
    version = 1

    def features(self, sample: Sample) -> Floats:
        log_face = np.log(normalise_face(sample.pixels, sample.points) + _BLACK_LEVEL)
        band = _band_pass(log_face, *_BAND_SIGMAS_PX)
        detail = band / (np.sqrt(cv2.GaussianBlur(band * band, (0, 0), _CONTRAST_SIGMA_PX)) + _LEAST_CONTRAST)
        # Saturating Dh keeps a few strong edges, such as a spectacle frame, from outweighing the rest.
        dh = np.tanh(2 * d_face_half(detail))
        sh, edge_weight = s_face_half(detail * _LEVELS_PER_CONTRAST)
        # Every face is broadly symmetric; only the fine pattern of Sh is a person's own.
        sh = _band_pass(unfold(sh * edge_weight), *_SH_SIGMAS_PX)[:, : FACE_PX // 2]
        side_light = d_face_half(log_face)[_CHEEKS].mean()
        return np.concatenate([_half_unit(dh), _half_unit(sh), [side_light]], dtype=np.float32)

    def scores(self, probe: Floats, enrolled: Floats) -> Floats:
        """The cosine, less the part that light from the same side gives any two faces. At most 1."""
        light = enrolled[:, -1] * probe[-1]
        shared = _COSINE_PER_SIDE_LIGHT * np.sqrt(np.clip(light, 0, 1))
        return (enrolled @ probe - light - shared) / (1 - shared)

    def threshold(self, comparisons: int) -> float:
        return THRESHOLD + THRESHOLD_PER_DECADE * math.log10(comparisons)


def _band_pass(image: Floats, fine_px: float, coarse_px: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), fine_px) - cv2.GaussianBlur(image, (0, 0), coarse_px)


def _half_unit(half_face: Floats) -> Floats:
    """The face's oval at half the resolution, as a vector whose squared length is 1/2."""
    vector = cv2.resize(half_face * _OVAL, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).ravel()
    return vector * math.sqrt(0.5) / max(float(np.linalg.norm(vector)), 0.1)
