"""Accuracy of `asymmetry` and `fisher` beside plain pixel matching, and their speed beside the embedding's.

One photo is enrolled per person. Each probe is scored by models fitted without its fold of people. Rank-1 is among
all the people of the set; the equal error rate counts only pairs in which both people are held out.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.normalizer import normalise_face
from streamasym.identity.matchers import Matcher
from streamasym.identity.matchers.asymmetry import AsymmetryMatcher
from streamasym.identity.matchers.cosine import CosineSearch
from streamasym.identity.matchers.embedding import EmbeddingMatcher
from streamasym.identity.matchers.fisher import FisherMatcher
from streamasym.identity.sample import Sample
from tools.benchmarks.scoring import equal_error_rate, least_ms
from tools.fitting.appearance import fit_asymmetry, fit_fisher
from tools.fitting.identity_corpus import FOLDS, Item, corpus
from tools.synthetic.lighting import relit

GALLERY_PEOPLE = 10_000


class PixelMatcher(CosineSearch):
    """The cosine between normalised faces, each less its mean level."""

    name = "pixels"
    version = 1

    def features(self, sample: Sample) -> Floats:
        face = normalise_face(sample.pixels, sample.points).ravel()
        return (face - face.mean()) / np.linalg.norm(face - face.mean())


def chosen(dataset: str, *views: str, condition: str = "clean") -> list[Item]:
    return [item for item in corpus() if (item.dataset, item.condition) == (dataset, condition) and item.view in views]


def harshly_lit(items: list[Item]) -> list[Item]:
    return [replace(item, sample=relit(item.sample, bearing_deg=-35, angle_deg=65, ambient=0.06)) for item in items]


def cases() -> dict[str, tuple[list[Item], list[Item]]]:
    """What is enrolled, and the probes."""
    neutral, smiling = (partial(chosen, "london", view) for view in ("neutral_front", "smiling_front"))
    return {
        "London, neutral to smiling": (neutral(), smiling()),
        "  probe under a side lamp": (neutral(), smiling(condition="lamp_right")),
        "  both under that lamp": (neutral(condition="lamp_right"), smiling(condition="lamp_right")),
        "  both under a harsh high lamp": (harshly_lit(neutral()), harshly_lit(smiling())),
        "  probe small and grey": (neutral(), smiling(condition="small_grey")),
        "ORL, first photo to the rest": (chosen("orl", "1"), chosen("orl", *map(str, range(2, 11)))),
        "Pointing'04, series 1 to 2": (chosen("pointing04", "1,0,0"), chosen("pointing04", "2,0,0")),
        "  both turned 15 degrees": (chosen("pointing04", "1,15,0"), chosen("pointing04", "2,15,0")),
    }


def accuracy(by_fold: list[Matcher], enrolled: list[Item], probes: list[Item]) -> str:
    hits, genuine, impostor = 0, [], []
    for fold, matcher in enumerate(by_fold):
        templates = np.array([matcher.template(matcher.features(item.sample)[None]) for item in enrolled])
        held_out = np.array([item.fold == fold for item in enrolled])
        for probe in (item for item in probes if item.fold == fold):
            scores = matcher.scores(matcher.features(probe.sample), templates)
            same = np.array([item.person == probe.person for item in enrolled])
            hits += int(same[scores.argmax()])
            genuine += list(scores[same])
            impostor += list(scores[held_out & ~same])
    mates, impostors = np.array(genuine), np.array(impostor)
    equal_error = equal_error_rate(mates, impostors)
    return (
        f"rank-1 {hits:3}/{len(probes):<3} EER {equal_error:5.1%}  "
        f"mates {mates.mean():.2f}  strangers {impostors.mean():5.2f} +- {impostors.std():.2f}"
    )


def main() -> None:
    others = [[item for item in corpus() if item.fold != fold] for fold in range(FOLDS)]
    matchers: list[list[Matcher]] = [
        [PixelMatcher()] * FOLDS,
        [fit_fisher(items) for items in others],
        [fit_asymmetry(items) for items in others],
    ]
    for name, (enrolled, probes) in cases().items():
        for by_fold in matchers:
            print(f"{name:30} {by_fold[0].name:10} {accuracy(by_fold, enrolled, probes)}")
    sample = corpus()[0].sample
    peer_ms = least_ms(partial(EmbeddingMatcher().features, sample), 3)
    for matcher in (FisherMatcher(), AsymmetryMatcher()):
        probe = matcher.features(sample)
        templates = np.tile(matcher.template(probe[None]), (GALLERY_PEOPLE, 1))
        for task, action in (
            ("features", partial(matcher.features, sample)),
            (f"search of {GALLERY_PEOPLE}", partial(matcher.scores, probe, templates)),
        ):
            took_ms = least_ms(action, 50)
            print(f"{matcher.name:10} {task:16} {took_ms:.2f} ms, {took_ms / peer_ms:.3f} of one embedding")


if __name__ == "__main__":
    main()
