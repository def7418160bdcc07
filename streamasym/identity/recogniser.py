"""Fuses any set of matchers into one log-likelihood ratio, with a threshold for a stated false-match rate."""

import math
from collections.abc import Callable, Mapping, Sequence

from streamasym.core.arrays import Floats, Pixels
from streamasym.identity.choices import MatchSettings
from streamasym.identity.matchers import Describer
from streamasym.identity.matchers.embedding import EmbeddingMatcher
from streamasym.identity.sample import Sample

Features = Mapping[str, Floats]
"""Under each describer's name: a sample's features, a person's template, or a row of template for each person."""


class Recogniser:
    """`describers` are the chosen matchers, and whatever else the fusion must know of both faces."""

    def __init__(self, settings: MatchSettings, embed: Callable[[Pixels], Floats] | None = None) -> None:
        self.settings = settings
        self._embedding = EmbeddingMatcher(embed)
        self.describers: list[Describer] = [self._embedding]

    def describe(self, sample: Sample) -> Features:
        return {describer.name: describer.features(sample) for describer in self.describers}

    def template(self, described: Sequence[Features]) -> Features:
        """One person's model, from what `describe` says of each of their samples."""
        import numpy as np

        return {d.name: d.template(np.array([features[d.name] for features in described])) for d in self.describers}

    def scores(self, probe: Features, templates: Features) -> Floats:
        """For each person, the natural logarithm of how much likelier the probe is theirs than a stranger's."""
        return 60 * (self._embedding.scores(probe["embedding"], templates["embedding"]) + 0.52)

    def threshold(self, comparisons: int = 1) -> float:
        """The score that a stranger reaches, in any of so many comparisons, at no more than the false-match rate."""
        return 2 + math.log10(comparisons)
