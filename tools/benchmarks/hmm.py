"""The hmm matcher on people whom its background has not seen, beside the paper: python -m tools.benchmarks.hmm"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.metrics import roc_curve

from streamasym.core.arrays import Floats
from streamasym.core.coding import CODINGS, CROSSING_REPEATS
from streamasym.identity.matchers.embedding import EmbeddingMatcher
from streamasym.identity.matchers.hmm import HmmMatcher
from tools.benchmarks.scoring import least_ms
from tools.fitting.hmm import fit_hmm, symbols, usable
from tools.fitting.identity_corpus import FOLDS, Item, corpus

# FAR / FRR in %, from Kubanek and Bobulski 2017, Table 3: 500 people, with no preselected images.
PAPER = {1: "1.15 / 1.33 (MK), 2.07 / 2.14 (CASIA)", 2: "0.93 / 0.98 (MK), 1.99 / 2.03 (CASIA)"}
GALLERY_SIZE = 10_000


@dataclass(frozen=True)
class Case:
    """Which views of a data set are enrolled, and which are probes."""

    title: str
    dataset: str
    enrolled: Callable[[str], bool]
    probe: Callable[[str], bool]


CASES = (
    Case("London, neutral to smiling", "london", lambda view: "neutral" in view, lambda view: "smiling" in view),
    Case("ORL, 1 photo", "orl", lambda view: view == "1", lambda view: int(view) > 5),
    Case("ORL, up to 5 photos", "orl", lambda view: int(view) <= 5, lambda view: int(view) > 5),
    Case("Pointing'04, 1 photo", "pointing04", lambda view: view == "1,0,0", lambda view: view[0] == "2"),
    Case("Pointing'04, up to 5 photos", "pointing04", lambda view: view[0] == "1", lambda view: view[0] == "2"),
)


@dataclass(frozen=True)
class Result:
    people: int
    probes: int
    eer: float
    rank_1: float


def run_case(case: Case, matchers: list[HmmMatcher], items: list[Item]) -> Result:
    """Each probe meets the whole gallery under the background that was fitted without its fold.

    Rank-1 counts every rival, and a tie is a miss. The EER takes only impostors of the probe's fold, so that
    neither person of a pair was in the fit.
    """
    own = [item for item in items if item.dataset == case.dataset and item.condition == "clean" and usable(item)]
    enrolled = [item for item in own if case.enrolled(item.view)]
    fold_of = {item.person: item.fold for item in enrolled}
    people, folds = np.array(list(fold_of)), np.array(list(fold_of.values()))
    scores, genuine, firsts = [], [], []
    for fold, matcher in enumerate(matchers):
        rows = [[symbols(item.sample, matcher.coding) for item in enrolled if item.person == name] for name in people]
        templates = np.array([matcher.template(np.array(features)) for features in rows])
        for item in own:
            if case.probe(item.view) and fold_of.get(item.person) == fold:
                row, same = matcher.scores(symbols(item.sample, matcher.coding), templates), people == item.person
                firsts.append(row[same][0] > row[~same].max())
                scores.append(row[folds == fold])
                genuine.append(same[folds == fold])
    eer = interpolated_eer(np.concatenate(genuine), np.concatenate(scores))
    return Result(len(people), len(firsts), eer, float(np.mean(firsts)))


def interpolated_eer(genuine: Floats, scores: Floats) -> float:
    false_accepts, true_accepts, _ = roc_curve(genuine, scores)
    return float(np.interp(1, false_accepts + true_accepts, false_accepts))


def held_out(items: list[Item], coding: str, variant: int) -> list[HmmMatcher]:
    return [fit_hmm([item for item in items if item.fold != fold], coding, variant) for fold in range(FOLDS)]


def print_speed(items: list[Item]) -> None:
    matcher, sample = HmmMatcher(), items[0].sample
    features = np.array([symbols(item.sample, matcher.coding) for item in items[::10]])
    known = np.array([matcher.template(row[None]) for row in features])
    gallery = np.resize(known, (GALLERY_SIZE, known.shape[1]))
    embedding_ms = least_ms(lambda: EmbeddingMatcher().features(sample), 15)
    for title, job in {
        "features": lambda: matcher.features(sample),
        "template of 30 samples": lambda: matcher.template(features[:30]),
        f"search of {GALLERY_SIZE:,} people": lambda: matcher.scores(features[0], gallery),
    }.items():
        took_ms = least_ms(job, 15)
        print(f"{title}: {took_ms:.2f} ms, {took_ms / embedding_ms:.3f} of one embedding")


def main() -> None:
    items = corpus()
    for coding, variant in product(CODINGS, CROSSING_REPEATS):
        print(f"{coding} coding, variant {variant}; the paper's FAR / FRR in %: {PAPER[variant]}")
        matchers = held_out(items, coding, variant)
        for case in CASES:
            result = run_case(case, matchers, items)
            print(
                f"  {case.title:28} EER {result.eer:6.1%}  rank-1 {result.rank_1:6.1%}"
                f"  ({result.people} people, {result.probes} probes)"
            )
    print_speed(items)


if __name__ == "__main__":
    main()
