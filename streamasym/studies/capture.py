"""All the work on one photo: from its path to the little that the experiments need."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.errors import InputError, Status
from streamasym.face.landmarks.finder import thread_finder
from streamasym.face.normalizer import normalise_face
from streamasym.identity.choices import MatchSettings
from streamasym.identity.matchers.hmm import HmmMatcher, coded, face_template
from streamasym.identity.recogniser import Features, Recogniser
from streamasym.identity.sample import flaw, take_sample
from streamasym.media.images import read_image

PRESELECTED_YAW_DEG = 10.0
PRESELECTED_EYES_OPEN = 0.5


@dataclass(frozen=True, slots=True)
class Capture:
    """`status` is ok, low_quality, no_face or unreadable, and `reason` says why it is not ok.

    Any face has its `normalised` image (float16) and its `observations`, under the names of `hmm_matchers`.
    Only one that is ok has `features`, since the product would judge no other.
    """

    status: Status
    reason: str = ""
    normalised: Floats | None = None
    observations: Mapping[str, Floats] = field(default_factory=dict)
    features: Features = field(default_factory=dict)
    preselected: bool = False


@dataclass(frozen=True)
class CapturePhoto:
    """It can be pickled, and loads its networks once in each process."""

    settings: MatchSettings

    def __call__(self, path: Path) -> Capture:
        try:
            image = read_image(path)
        except InputError as error:
            return Capture(Status.UNREADABLE, str(error))
        faces = thread_finder().find(image)
        if not faces:
            return Capture(Status.NO_FACE, "no face found")
        sample = take_sample(image, faces[0].points)
        normalised = normalise_face(image, faces[0].points).astype(np.float16)
        template = face_template(sample)
        observations = {name: coded(template, matcher.coding) for name, matcher in hmm_matchers().items()}
        if reason := flaw(sample.face_px, sample.pose, sample.quality):
            return Capture(Status.LOW_QUALITY, reason, normalised, observations)
        clear = abs(sample.pose.yaw_deg) <= PRESELECTED_YAW_DEG and sample.quality.eyes_open >= PRESELECTED_EYES_OPEN
        return Capture(
            Status.OK, "", normalised, observations, _recogniser(self.settings).describe(sample), bool(clear)
        )


def hmm_name(coding: str, variant: int) -> str:
    return f"{coding}_{variant}"


@cache
def hmm_matchers() -> dict[str, HmmMatcher]:
    """Both of Kubanek and Bobulski's variants, in both codings."""
    return {hmm_name(c, v): HmmMatcher(coding=c, variant=v) for c in ("paper", "repaired") for v in (1, 2)}


_recogniser = cache(Recogniser)
