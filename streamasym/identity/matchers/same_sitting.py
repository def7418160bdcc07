"""Lets the hmm matcher know a face that has hardly moved since it was enrolled."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.identity.matchers.hmm import HmmMatcher
from streamasym.identity.matchers.hmm_background import MAX_SAMPLES
from streamasym.identity.sample import Sample

# At 1.5 steps apart, which about one pair of strangers in 10,000 reaches, this equals the best of strangers' scores.
SCORE_IF_EQUAL = 30.0
SCORE_PER_STEP = 11.0


class SameSitting:
    """A person's model allows for another day and another expression.

    It is so broad that an average face scores no better on its own photo than some strangers do. So the score is
    the model's or, if higher, one for how close the probe's own model lies to the person's.
    """

    def __init__(self, hmm: HmmMatcher) -> None:
        self._hmm = hmm
        self.name, self.version = hmm.name, hmm.version

    def features(self, sample: Sample) -> Floats:
        return self._hmm.features(sample)

    def template(self, features: Floats) -> Floats:
        return self._hmm.template(features)

    def scores(self, probe: Floats, templates: Floats) -> Floats:
        # A model of more samples is drawn less toward the mean face, so the probe's is made of as many.
        counts, rows = np.unique(np.clip(templates[:, -1], 1, MAX_SAMPLES).astype(int), return_inverse=True)
        own = np.array([self.template(np.tile(probe, (count, 1))) for count in counts], np.float32)
        steps = np.abs(templates - own.reshape(-1, templates.shape[1])[rows])[:, :-1].mean(axis=1)
        return np.maximum(self._hmm.scores(probe, templates), SCORE_IF_EQUAL - SCORE_PER_STEP * steps)
