"""The product's own matchers on a labelled set: all pairs for verification, one photo each for identification."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from streamasym.core.arrays import Floats, Indices, Mask
from streamasym.identity.choices import MatchSettings
from streamasym.identity.recogniser import Features, Recogniser
from streamasym.studies.curves import Comparisons, Det, EqualError, OperatingPoint
from streamasym.studies.photos import Photo
from streamasym.studies.rates import Rate, error_rate

FUSION = "fusion"
FIXED_FMRS = (0.01, 0.001, 0.0001)
MAX_RANK = 20


@dataclass(frozen=True, slots=True)
class Pairs:
    """Places in a list of photos, in the order of `probes`. `people` numbers the person in each photo."""

    enrolled: Indices
    probes: Indices
    people: Indices

    @property
    def genuine(self) -> Mask:
        return self.people[self.enrolled] == self.people[self.probes]

    @property
    def testable(self) -> bool:
        return 0 < self.genuine.sum() < len(self.probes)

    def only(self, kept: Mask) -> "Pairs":
        return Pairs(self.enrolled[kept], self.probes[kept], self.people)

    def comparisons(self, scores: Floats) -> Comparisons:
        return Comparisons(scores, self.people[self.enrolled], self.people[self.probes])


@dataclass(frozen=True, slots=True)
class ScoreSheet:
    """A score for each pair under each name."""

    pairs: Pairs
    scores: dict[str, Floats]


@dataclass(frozen=True, slots=True)
class MatcherResult:
    """`cmc` is the share of probes whose person is first, among the first two, and so on."""

    eer: EqualError
    shipped: OperatingPoint
    fixed_fmr: list[OperatingPoint]
    rank1_error: Rate
    cmc: Floats
    det: Det


def numbered(labels: Sequence[str]) -> Indices:
    """Each label's place among the distinct ones."""
    return np.unique(labels, return_inverse=True)[1]


def sittings(photos: Sequence[Photo]) -> Indices:
    """Equal for photos that make no genuine pair: those of one person in one session."""
    if not any(photo.session for photo in photos):
        return np.arange(len(photos))
    return numbered([photo.subject for photo in photos]) * len(photos) + numbered([photo.session for photo in photos])


def all_pairs(photos: Sequence[Photo], usable: Indices) -> Pairs:
    """Each pair once, with the earlier photo enrolled."""
    later, earlier = np.tril_indices(len(usable), -1)
    pairs, sitting = Pairs(usable[earlier], usable[later], numbered([p.subject for p in photos])), sittings(photos)
    return pairs.only(sitting[pairs.enrolled] != sitting[pairs.probes])


def one_photo_pairs(photos: Sequence[Photo], usable: Indices, *, one_probe: bool = False) -> Pairs:
    """Everybody's first photo is enrolled, and compared with every other photo, or with only one of each person."""
    people, sitting = numbered([photo.subject for photo in photos]), sittings(photos)

    def firsts(places: Indices) -> Indices:
        return np.sort(places[np.unique(people[places], return_index=True)[1]])

    gallery = firsts(usable)
    probes = usable[~np.isin(sitting[usable], sitting[gallery])]
    probes = firsts(probes) if one_probe else probes
    return Pairs(np.tile(gallery, len(probes)), np.repeat(probes, len(gallery)), people)


def recognisers(settings: MatchSettings) -> dict[str, Recogniser]:
    """Each matcher alone, then their fusion. The last is the one that the product would decide by."""
    alone = {name: Recogniser(replace(settings, matchers=(name,))) for name in settings.matchers}
    return alone | ({FUSION: Recogniser(settings)} if len(alone) > 1 else {})


def score_pairs(recogniser: Recogniser, features: Sequence[Features], pairs: Pairs) -> Floats:
    gallery, rows = np.unique(pairs.enrolled, return_inverse=True)
    each = [recogniser.template([features[place]]) for place in gallery]
    templates = {name: np.stack([template[name] for template in each]) for name in each[0]}
    probes, starts = np.unique(pairs.probes, return_index=True)
    scores = [
        recogniser.scores(features[probe], {name: all_[: wanted.max() + 1] for name, all_ in templates.items()})[wanted]
        for probe, wanted in zip(probes, np.split(rows, starts[1:]), strict=True)
    ]
    return np.concatenate(scores, dtype=np.float32)


def ranks(pairs: Pairs, scores: Floats) -> Indices:
    """Where each probe's own person stands, from 1, in `one_photo_pairs`. A tie counts against them."""
    own = scores[pairs.genuine]
    return (scores.reshape(len(own), -1) >= own[:, None]).sum(axis=1)


def rank1_error(pairs: Pairs, scores: Floats) -> Rate:
    return error_rate(ranks(pairs, scores) > 1, pairs.people[pairs.probes[pairs.genuine]])


def judge(name: str, recogniser: Recogniser, verification: ScoreSheet, identification: ScoreSheet) -> MatcherResult:
    comparisons, fmr = verification.pairs.comparisons(verification.scores[name]), recogniser.settings.fmr
    eer, fixed = comparisons.trade_off(sorted({*FIXED_FMRS, fmr}, reverse=True))
    pairs, scores = identification.pairs, identification.scores[name]
    places = np.arange(1, min(MAX_RANK, len(np.unique(pairs.enrolled))) + 1)
    cmc = (ranks(pairs, scores)[:, None] <= places).mean(axis=0)
    shipped = comparisons.at_shipped(recogniser.threshold(), fmr)
    return MatcherResult(eer, shipped, fixed, rank1_error(pairs, scores), cmc, comparisons.det())
