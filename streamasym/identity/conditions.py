"""How a face was captured. Strangers captured alike look alike, so the fusion must know this of both faces."""

import math

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.normalise import normalise
from streamasym.face.landmarks import mesh
from streamasym.face.quality.eyes import eye_span_px
from streamasym.face.quality.light import side_light
from streamasym.identity.sample import MIN_FACE_PX, SAMPLE_PX, Sample

AMOUNTS = ("small", "soft", "grey", "ill_exposed", "side_lit", "turned", "teeth")
DIRECTIONS = ("light", "yaw", "pitch")
NAMES = ("one", *AMOUNTS, *DIRECTIONS, "several")
"""Amounts run from 0 to 1 and directions from -1 to 1, so that no capture lies far outside the calibration."""

_MIDDLE = np.s_[SAMPLE_PX // 4 : -SAMPLE_PX // 4 : 4, SAMPLE_PX // 4 : -SAMPLE_PX // 4 : 4]
_INNER_LIPS = [13, 14]
_COLOUR_LEVELS = 1.0
_SIDE_LIGHT = 0.25
_TURN_DEG = 20.0
_LIP_GAP_SPANS = 0.08


class Conditions:
    """A `Describer` that says nothing of who the person is."""

    name = "conditions"
    version = 1

    def features(self, sample: Sample) -> Floats:
        """A number for each of `NAMES`."""
        light = math.tanh(side_light(normalise(sample.pixels, sample.points[mesh.FACE_TRIANGLE])) / _SIDE_LIGHT)
        yaw, pitch = (math.tanh(angle / _TURN_DEG) for angle in (sample.pose.yaw_deg, sample.pose.pitch_deg))
        lip_gap = math.dist(*sample.points[_INNER_LIPS, :2]) / eye_span_px(sample.points)
        amounts = (
            min(1, MIN_FACE_PX / sample.face_px),
            1 - sample.quality.sharpness,
            math.exp(-((_colourfulness(sample) / _COLOUR_LEVELS) ** 2)),
            1 - sample.quality.exposure,
            abs(light),
            abs(yaw),
            math.tanh(lip_gap / _LIP_GAP_SPANS),
        )
        return np.array([1, *amounts, light, yaw, pitch, 0], np.float32)

    def template(self, features: Floats) -> Floats:
        """The samples' mean; `several` is 0 for one sample and nears 1 for many."""
        return np.append(features.mean(axis=0)[:-1], 1 - 1 / len(features)).astype(np.float32)


def _colourfulness(sample: Sample) -> float:
    """The spread of the face's colours off their main line, in levels: near 0 for a grey picture, even if tinted."""
    return math.sqrt(max(np.linalg.eigvalsh(np.cov(sample.pixels[_MIDDLE].reshape(-1, 3).T))[1], 0))
