"""The verifier of Kubanek and Bobulski 2017: a hidden Markov model of each person's coded asymmetry template."""

import zlib
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.coding import CODINGS, FEATURES
from streamasym.core.jit import kernel
from streamasym.core.template import Template, build_template
from streamasym.face.estimator import observe_still
from streamasym.face.template_points import template_points
from streamasym.identity.matchers.hmm_background import MOST_SAMPLES, Background, shipped_background
from streamasym.identity.matchers.hmm_chain import AXIS_BINS, AXIS_FEATURE, axis_bins, baum_welch, build_hmm, repeats
from streamasym.identity.sample import Sample

# A person's centre is kept as one of this many steps along each axis.
CENTRE_STEPS = 81
# The share of symbols that may fall anywhere, so that one misplaced point cannot veto a match.
STRAY = 0.02
_REVISION = 1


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
        """The step of the person's centre on each axis, then how many samples count. See `person_model`."""
        emitted = baum_welch(features, self.variant)
        means = np.array([shares @ np.arange(len(shares)) for shares in emitted])
        counts = np.count_nonzero(features, axis=0)[AXIS_FEATURE]
        steps = self.background.centre(means, counts) / (AXIS_BINS - 1) * (CENTRE_STEPS - 1)
        samples = min(counts.max(), MOST_SAMPLES)
        return np.append(np.clip(np.round(steps), 0, CENTRE_STEPS - 1), samples).astype(np.float32)

    def scores(self, probe: Floats, templates: Floats) -> Floats:
        """The log-likelihood of the probe's vector under each person's model, less that under the background's.

        This is the forward algorithm (section 2.6) for all people at once. Each lane has one path that can emit the
        vector, and its transitions are the same in every model, so only the emissions remain.
        """
        bins = axis_bins(probe)
        axes = np.flatnonzero(~np.isnan(bins))
        if not len(axes):
            return np.zeros(len(templates), np.float32)
        times = repeats(self.variant)[AXIS_FEATURE]
        emissions = np.stack([self._log_emissions[axis][int(bins[axis])] * int(times[axis]) for axis in axes])
        nobody = np.zeros((1, len(AXIS_BINS) + 1), np.float32)
        return _forward(emissions, axes, templates) - _forward(emissions, axes, nobody)

    def person_model(self, template: Floats) -> Any:
        """The person's `hmmlearn.hmm.CategoricalHMM`. It scores what `hmm_chain.sequence` makes of features."""
        *steps, samples = template.astype(int)
        return build_hmm(
            [self._emissions(axis, samples, np.array([step]))[:, 0] for axis, step in enumerate(steps)], self.variant
        )

    def background_model(self) -> Any:
        """The model of a person of whom nothing is known."""
        return self.person_model(np.zeros(len(AXIS_BINS) + 1))

    def _emissions(self, axis: int, samples: int, steps: Indices) -> Floats:
        """(bins, steps, lanes): a logistic bell about each lane's centre, with its tails in the end bins."""
        bins, prior = AXIS_BINS[axis], self.background
        centres = steps * (bins - 1) / (CENTRE_STEPS - 1) if samples else np.full(len(steps), prior.mean[axis])
        edges = np.arange(bins - 1)[:, None, None] + 0.5 - centres[:, None] - prior.shifts[samples, :, axis]
        below = (1 + np.tanh(edges * np.pi / (np.sqrt(12) * prior.spreads[samples, axis]))) / 2
        return (1 - STRAY) * np.diff(below, axis=0, prepend=0, append=1) + STRAY / bins

    @cached_property
    def _log_emissions(self) -> list[Floats]:
        """For each axis, (bins, samples, steps, lanes): every emission that any template can have."""
        steps, counts = np.arange(CENTRE_STEPS), range(MOST_SAMPLES + 1)
        return [
            np.log(np.stack([self._emissions(axis, count, steps) for count in counts], axis=1), dtype=np.float32)
            for axis in range(len(AXIS_BINS))
        ]


def face_template(sample: Sample) -> Template:
    """The paper's template of a sample."""
    face = observe_still(sample.pixels, sample.points)
    return build_template(template_points(face, (sample.pixels.shape[1], sample.pixels.shape[0])))


def coded(template: Template, coding: str) -> Floats:
    symbols = CODINGS[coding].symbols(template)
    return np.array([symbols.get(name, 0) for name in FEATURES], np.float32)


def _forward(emissions: Floats, axes: Indices, templates: Floats) -> Floats:
    lanes, best = _lane_sums(emissions, axes, templates)
    return best + np.log(np.exp(lanes, out=lanes) @ np.ones(lanes.shape[1], np.float32))


@kernel
def _lane_sums(emissions: Floats, axes: Indices, templates: Floats) -> tuple[Floats, Floats]:
    """Each person's log emissions summed along each lane, less their best lane's sum; and that sum."""
    _, counts, steps, lanes = emissions.shape
    sums, best = np.zeros((len(templates), lanes), np.float32), np.empty(len(templates), np.float32)
    for person in range(len(templates)):
        # The clamps keep a damaged template from reading outside the table.
        samples = min(max(int(templates[person, -1]), 0), counts - 1)
        for row in range(len(axes)):
            step = min(max(int(templates[person, axes[row]]), 0), steps - 1)
            for lane in range(lanes):
                sums[person, lane] += emissions[row, samples, step, lane]
        top = sums[person, 0]
        for lane in range(lanes):
            top = max(top, sums[person, lane])
        for lane in range(lanes):
            sums[person, lane] -= top
        best[person] = top
    return sums, best
