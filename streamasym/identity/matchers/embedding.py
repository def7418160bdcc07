"""Matching by a network's face descriptor: the strongest matcher, and by far the slowest.

A network crowds together the faces of a kind that it has seen little of. So a distance is judged beside each face's
distance to the nearest member of a fixed cohort, as in adaptive score normalisation (Matejka et al. 2017).
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import warp_filtered
from streamasym.identity.descriptor import NETWORK
from streamasym.identity.sample import Sample

MODEL_FILE = Path(__file__).with_name("embedding.npz")
COHORT_WEIGHT = 0.5


class Population(NamedTuple):
    """What was learnt from other people. Descriptors are multiplied by `metric`; the cohort's rows already are."""

    metric: Floats
    cohort: Floats

    @classmethod
    def load(cls, path: Path) -> "Population":
        with np.load(path) as file:
            return cls(**file)


class EmbeddingMatcher:
    """`embed` maps a chip to its descriptor; a caller that must not stall can pass one that works elsewhere."""

    name = "embedding"

    def __init__(self, embed: Callable[[Pixels], Floats] | None = None, population: Population | None = None) -> None:
        self._embed = embed or NETWORK.embed
        self.population = population or Population.load(MODEL_FILE)
        numbers = b"".join(part.tobytes() for part in self.population)
        self.version = zlib.crc32(NETWORK.WEIGHTS.sha256.encode() + numbers)

    def features(self, sample: Sample) -> Floats:
        return self._embed(face_chip(sample))

    def template(self, features: Floats) -> Floats:
        """The mean of the descriptors, at unit length under the metric; then their distance to the cohort."""
        faces = features @ self.population.metric
        faces /= np.maximum(np.linalg.norm(faces, axis=1, keepdims=True), 1e-12)
        nearest = (faces @ self.population.cohort.T).max(axis=1)
        return np.append(faces.mean(axis=0), _distance(nearest).mean()).astype(np.float32)

    def scores(self, probe: Floats, templates: Floats) -> Floats:
        """It rests on the root mean square distance to a person's samples, so that more samples help no stranger."""
        own = self.template(probe[None])
        return COHORT_WEIGHT * (own[-1] + templates[:, -1]) / 2 - _distance(templates[:, :-1] @ own[:-1])


def _distance(cosines: Floats) -> Floats:
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))


def face_chip(sample: Sample) -> Pixels:
    """The picture that the network expects, by the similarity that best places its points."""
    places = np.array(list(NETWORK.CHIP_PLACES.values())) * NETWORK.CHIP_PX
    points = sample.points[list(NETWORK.CHIP_PLACES), :2] @ np.array([1, 1j])
    centred = places - places.mean()
    turn = np.vdot(centred, points) / np.vdot(centred, centred)
    shift = points.mean() - turn * places.mean()
    matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    return warp_filtered(sample.pixels, matrix, (NETWORK.CHIP_PX, NETWORK.CHIP_PX))
