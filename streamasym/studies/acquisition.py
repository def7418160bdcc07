"""Reads one labelled photo, and keeps the little that the experiments need."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.errors import InputError, Status
from streamasym.face.normalizer import locate, normalise_located
from streamasym.face.still import find_faces, read_photo
from streamasym.identity.choices import MatchSettings
from streamasym.identity.matchers.hmm import HmmMatcher, coded, face_template
from streamasym.identity.recogniser import Features, Recogniser
from streamasym.identity.sample import flaw, take_sample
from streamasym.result import Result

PRESELECTED_YAW_DEG = 10.0
PRESELECTED_EYES_OPEN = 0.5


@dataclass(frozen=True, slots=True)
class Acquired:
    """A photo's face: its `normalised` image (float16), and its `observations` under the names of `hmm_matchers`.

    Only one that is good enough has `features`, since the product would judge no other.
    """

    normalised: Floats
    observations: Mapping[str, Floats]
    features: Features = field(default_factory=dict)
    preselected: bool = False


@dataclass(frozen=True)
class AcquirePhoto:
    """The job of an evaluation's batch. It can be pickled, and loads its networks once in each process."""

    settings: MatchSettings

    def __call__(self, path: Path) -> Result[Acquired]:
        try:
            image = read_photo(path)
        except InputError as error:
            return Result.failed(str(path), error)
        if not (faces := find_faces(image)):
            return Result(str(path), Status.NO_FACE, error="no face found")
        normalised = normalise_located(image, locate(image, faces[0])).astype(np.float16)
        if faces[0].has_three_points:
            return Result(str(path), Status.LOW_QUALITY, Acquired(normalised, {}), "the picture is thermal")
        sample = take_sample(image, faces[0].points)
        template = face_template(sample)
        observations = {name: coded(template, matcher.coding) for name, matcher in hmm_matchers().items()}
        if reason := flaw(sample.face_px, sample.pose, sample.quality):
            return Result(str(path), Status.LOW_QUALITY, Acquired(normalised, observations), reason)
        clear = abs(sample.pose.yaw_deg) <= PRESELECTED_YAW_DEG and sample.quality.eyes_open >= PRESELECTED_EYES_OPEN
        features = _recogniser(self.settings).describe(sample)
        return Result(str(path), Status.OK, Acquired(normalised, observations, features, bool(clear)))


def hmm_name(coding: str, variant: int) -> str:
    return f"{coding}_{variant}"


@cache
def hmm_matchers() -> dict[str, HmmMatcher]:
    """Both of Kubanek and Bobulski's variants, in both codings."""
    return {hmm_name(c, v): HmmMatcher(coding=c, variant=v) for c in ("paper", "repaired") for v in (1, 2)}


_recogniser = cache(Recogniser)
