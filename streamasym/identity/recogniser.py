"""Fuses any set of matchers into one log-likelihood ratio, with a threshold for a stated false-match rate."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.identity.choices import MATCHERS, MatchSettings
from streamasym.identity.conditions import Conditions
from streamasym.identity.fusion import evidence, load_calibration
from streamasym.identity.matchers import Describer, Matcher
from streamasym.identity.sample import Sample

Features = Mapping[str, Floats]
"""Under each describer's name: a sample's features, a person's template, or a row of template for each person."""


class Recogniser:
    """Scores a face against people. `describers` are the matchers, and what else the fusion must know of a face."""

    def __init__(self, settings: MatchSettings, embed: Callable[[Pixels], Floats] | None = None) -> None:
        self.settings = settings
        names = tuple(sorted(settings.matchers, key=MATCHERS.index))
        self._matchers = [shipped_matcher(name, embed) for name in names]
        self.describers: list[Describer] = [*self._matchers, Conditions()]
        calibration = load_calibration()
        self._impostors, self._fusion = calibration.impostors, calibration.fusions[names]

    def describe(self, sample: Sample) -> Features:
        return {describer.name: describer.features(sample) for describer in self.describers}

    def template(self, described: Sequence[Features]) -> Features:
        """One person's model, from what `describe` says of each of their samples."""
        return {d.name: d.template(np.array([features[d.name] for features in described])) for d in self.describers}

    def scores(self, probe: Features, templates: Features) -> Floats:
        """For each person, the natural logarithm of how much likelier the probe is theirs than a stranger's."""
        conditions = probe[Conditions.name], templates[Conditions.name]
        return self._fusion.log_likelihood_ratio(
            [
                evidence(m.scores(probe[m.name], templates[m.name]), self._impostors[m.name], *conditions)
                for m in self._matchers
            ]
        )

    def threshold(self, comparisons: int = 1) -> float:
        """The score that a stranger reaches, in any of so many comparisons, at no more than the false-match rate."""
        return self._fusion.threshold(self.settings.fmr / max(comparisons, 1))


def shipped_matcher(name: str, embed: Callable[[Pixels], Floats] | None = None) -> Matcher:
    """A matcher by its name, with its shipped background. Only those that are chosen are imported."""
    match name:
        case "asymmetry":
            from streamasym.identity.matchers.asymmetry import AsymmetryMatcher

            return AsymmetryMatcher()
        case "fisher":
            from streamasym.identity.matchers.fisher import FisherMatcher

            return FisherMatcher()
        case "hmm":
            from streamasym.identity.matchers.hmm import HmmMatcher

            return HmmMatcher()
        case "embedding":
            from streamasym.identity.matchers.embedding import EmbeddingMatcher

            return EmbeddingMatcher(embed)
    raise ValueError(f"no matcher is called {name!r}")
