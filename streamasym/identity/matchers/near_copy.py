"""Lets the fisher matcher know a face that has hardly moved since it was enrolled."""

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.identity.matchers.fisher import FisherMatcher

NEAR_COPY_SHARE = 0.9
RISE_PER_SHARE = 5.0


class NearCopyFisher(FisherMatcher):
    """A cosine ends at 1, while the thresholds' tail model has no end and would shut out the enrolled photo itself.

    So a score rises steeply once it nears the probe's score against itself, which a stranger's seldom does.
    """

    def scores(self, probe: Floats, templates: Floats) -> Floats:
        scores = super().scores(probe, templates)
        return scores + RISE_PER_SHARE * np.maximum(scores / max(float(probe @ probe), 1e-6) - NEAR_COPY_SHARE, 0)
