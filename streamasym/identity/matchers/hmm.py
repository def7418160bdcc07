"""The verifier of Kubanek and Bobulski 2017: a hidden Markov model of each person's coded asymmetry template."""

import zlib
from dataclasses import astuple
from functools import cached_property

import msgspec
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.coding import CODINGS, FEATURES
from streamasym.core.jit import kernel
from streamasym.core.template import Template, build_template
from streamasym.face.estimator import observe_still
from streamasym.face.measurement.template_points import template_points
from streamasym.face.quality.pose import head_rotation
from streamasym.identity.matchers.hmm_background import MAX_SAMPLES, Background, shipped_background
from streamasym.identity.matchers.hmm_chain import AXIS_BINS, AXIS_FEATURE, axis_bins, emission_shares, repeats
from streamasym.identity.sample import Sample

# A person's centre is kept as one of this many steps along each axis.
CENTRE_STEPS = 81
# The share of symbols that may fall anywhere, so that one misplaced point cannot veto a match.
STRAY = 0.02
_REVISION = 2


class HmmMatcher:
    """`background` must have been fitted for this coding and variant; None is the shipped one."""

    name = "hmm"

    def __init__(self, coding: str = "repaired", variant: int = 1, background: Background | None = None) -> None:
        self.coding, self.variant = coding, variant
        self.background = background or shipped_background(coding, variant)
        numbers = b"".join(part.tobytes() for part in astuple(self.background))
        self.version = zlib.crc32(f"{_REVISION} {coding} {variant}".encode() + numbers)

    def features(self, sample: Sample) -> Floats:
        """The symbol of each of `coding.FEATURES`, or 0 where the observation vector lacks it."""
        return coded(face_template(sample), self.coding)

    def template(self, features: Floats) -> Floats:
        """The step of the person's centre on each axis, then how many samples count. They index `_emissions`."""
        emitted = emission_shares(features)
        means = np.array([shares @ np.arange(len(shares)) for shares in emitted])
        counts = np.count_nonzero(features, axis=0)[AXIS_FEATURE]
        steps = self.background.centre(means, counts) / (AXIS_BINS - 1) * (CENTRE_STEPS - 1)
        samples = min(counts.max(), MAX_SAMPLES)
        return np.append(np.clip(np.round(steps), 0, CENTRE_STEPS - 1), samples).astype(np.float32)

    def scores(self, probe: Floats, templates: Floats) -> Floats:
        """The log-likelihood of the probe's vector under each person's model, less that under the background's.

        This is the forward algorithm (section 2.6) for all people at once. Only one path can emit the vector, and
        its transitions are the same in every model, so only the emissions remain.
        """
        bins = axis_bins(probe)
        times = repeats(self.variant)[AXIS_FEATURE]
        ratios = np.zeros((len(AXIS_BINS), MAX_SAMPLES + 1, CENTRE_STEPS), np.float32)
        for axis in np.flatnonzero(~np.isnan(bins)):
            ratios[axis] = times[axis] * self._log_ratios[axis][int(bins[axis])]
        return _path_sums(ratios, templates)

    @cached_property
    def _emissions(self) -> list[Floats]:
        """For each axis, (bins, samples, steps): a logistic bell about every centre, its tails in the end bins."""
        tables = []
        for bins, mean, spreads in zip(AXIS_BINS, self.background.mean, self.background.spreads.T, strict=True):
            centres = np.tile(np.linspace(0, bins - 1, CENTRE_STEPS), (MAX_SAMPLES + 1, 1))
            centres[0] = mean
            edges = np.arange(bins - 1)[:, None, None] + 0.5 - centres
            below = (1 + np.tanh(edges * np.pi / (np.sqrt(12) * spreads[:, None]))) / 2
            tables.append((1 - STRAY) * np.diff(below, axis=0, prepend=0, append=1) + STRAY / bins)
        return tables

    @cached_property
    def _log_ratios(self) -> list[Floats]:
        return [np.log(table / table[:, :1]) for table in self._emissions]


def face_template(sample: Sample) -> Template:
    """The paper's template of a sample, with the points turned to face the camera: a turn reads as asymmetry."""
    face = observe_still(sample.pixels, sample.points)
    middle = face.anatomy.mean(axis=0)
    frontal = msgspec.structs.replace(face, anatomy=(face.anatomy - middle) @ head_rotation(face.points) + middle)
    return build_template(template_points(frontal, (sample.pixels.shape[1], sample.pixels.shape[0])))


def coded(template: Template, coding: str) -> Floats:
    symbols = CODINGS[coding].symbols(template)
    return np.array([symbols.get(name, 0) for name in FEATURES], np.float32)


@kernel
def _path_sums(ratios: Floats, templates: Floats) -> Floats:
    """For each template, the sum of its entries in the (axes, samples, steps) table."""
    axes, counts, steps = ratios.shape
    sums = np.empty(len(templates), np.float32)
    for person in range(len(templates)):
        # The clamps keep a damaged template from reading outside the table.
        samples, total = min(max(int(templates[person, -1]), 0), counts - 1), 0.0
        for axis in range(axes):
            total += ratios[axis, samples, min(max(int(templates[person, axis]), 0), steps - 1)]
        sums[person] = total
    return sums
