"""dlib's face descriptor (King 2017): the strongest matcher, and by far the slowest."""

from collections.abc import Callable

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import warp_filtered
from streamasym.face.landmarks import mesh
from streamasym.identity.descriptor import CHIP_PX, embed_chip
from streamasym.identity.sample import Sample

CHIP_PADDING = 0.25
NOSE_BASE = 2
CHIP_POINTS = [mesh.EYE_OUTER_LEFT, mesh.EYE_INNER_LEFT, mesh.EYE_OUTER_RIGHT, mesh.EYE_INNER_RIGHT, NOSE_BASE]
# Where the network was trained to find those five points, in a unit square before padding.
_CHIP_PLACES = np.array([0.8596 + 0.2135j, 0.6461 + 0.2290j, 0.1206 + 0.2137j, 0.3341 + 0.2291j, 0.4901 + 0.6278j])


class EmbeddingMatcher:
    """`embed` maps a chip to its descriptor; a caller that must not stall can pass one that works elsewhere."""

    name = "embedding"
    version = 1

    def __init__(self, embed: Callable[[Pixels], Floats] | None = None) -> None:
        self._embed = embed or embed_chip

    def features(self, sample: Sample) -> Floats:
        return self._embed(face_chip(sample))

    def template(self, features: Floats) -> Floats:
        """The mean descriptor, then the mean squared length."""
        return np.append(features.mean(axis=0), (features**2).sum(axis=1).mean()).astype(np.float32)

    def scores(self, probe: Floats, templates: Floats) -> Floats:
        """Minus the root mean square distance to a person's samples, so that more samples help no stranger."""
        return -np.sqrt(np.maximum(templates @ np.append(-2 * probe, np.float32(1)) + probe @ probe, 0))


def face_chip(sample: Sample) -> Pixels:
    """The 150x150 picture that the network expects, by the similarity that best places the five points."""
    places = (_CHIP_PLACES + CHIP_PADDING * (1 + 1j)) / (1 + 2 * CHIP_PADDING) * CHIP_PX
    points = sample.points[CHIP_POINTS, :2] @ np.array([1, 1j])
    centred = places - places.mean()
    turn = np.vdot(centred, points) / np.vdot(centred, centred)
    shift = points.mean() - turn * places.mean()
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return warp_filtered(sample.pixels, matrix, (CHIP_PX, CHIP_PX))
