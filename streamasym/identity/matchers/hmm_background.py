"""What faces in general emit, and how far one person's symbols stray: the prior of every person's model."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats

BACKGROUND_FILE = Path(__file__).with_name("hmm_background.npz")
# Samples of one sitting share their errors, so more than this many teach nothing new about the spread.
MAX_SAMPLES = 3


@dataclass(frozen=True)
class Background:
    """Everything is in bins, on the axes of `hmm_chain`.

    `between` and `within` are the covariances of people's centres and of a person's samples about theirs.
    `spreads` (MAX_SAMPLES + 1, axes) is the standard deviation of a new sample about a model's centre, by the
    number of samples behind the model; with none, the model is the background's own.
    """

    mean: Floats
    between: Floats
    within: Floats
    spreads: Floats

    def centre(self, means: Floats, counts: Floats) -> Floats:
        """A person's most probable centre, given the mean of `counts` samples on each axis."""
        seen = np.flatnonzero(counts)
        block = np.ix_(seen, seen)
        samples = np.minimum(counts[seen], MAX_SAMPLES)
        covariance = self.between[block] + self.within[block] / np.maximum.outer(samples, samples)
        return self.mean + self.between[:, seen] @ np.linalg.solve(covariance, (means - self.mean)[seen])


@cache
def shipped_background(coding: str, variant: int) -> Background:
    """As tools/fitting/hmm.py wrote it."""
    prefix = f"{coding}_{variant}_"
    with np.load(BACKGROUND_FILE) as file:
        return Background(**{key.removeprefix(prefix): file[key] for key in file if key.startswith(prefix)})
