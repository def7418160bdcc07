"""Fit the backgrounds of the hmm matcher, one for each coding and variant: python -m tools.fitting.hmm"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from itertools import product

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.coding import CODINGS, CROSSING_REPEATS
from streamasym.identity.matchers.hmm import HmmMatcher, coded, face_template
from streamasym.identity.matchers.hmm_background import BACKGROUND_FILE, MAX_SAMPLES, Background
from streamasym.identity.matchers.hmm_chain import AXIS_BINS, AXIS_FEATURE, axis_bins, repeats
from streamasym.identity.sample import Sample, flaw
from tools.fitting.identity_corpus import Item, corpus

SHRINKAGE = 0.1
MIN_VARIANCE = 1 / 12

_template = cache(face_template)


@cache
def symbols(sample: Sample, coding: str) -> Floats:
    """`HmmMatcher.features`, measured once for each sample."""
    return coded(_template(sample), coding)


def usable(item: Item) -> bool:
    return flaw(item.sample.face_px, item.sample.pose, item.sample.quality) is None


def fit_hmm(items: Iterable[Item], coding: str = "repaired", variant: int = 1) -> HmmMatcher:
    """A matcher whose background knows only these items."""
    people = defaultdict(list)
    for item in filter(usable, items):
        people[item.person].append(item)
    bins = [axis_bins(np.array([symbols(item.sample, coding) for item in own])) for own in people.values()]
    views = [np.array([item.view for item in own]) for own in people.values()]
    return HmmMatcher(coding, variant, fit_background(bins, views, variant))


def fit_background(bins: list[Floats], views: list[np.ndarray], variant: int) -> Background:
    """From each person's (samples, axes) bins, and the photo that each sample was made from."""
    every = np.concatenate(bins)
    seen = np.isfinite(every).sum(axis=0)
    mean = (np.nansum(every, axis=0) + (AXIS_BINS - 1) / 2) / (seen + 1)
    total = _covariance([own - mean for own in bins])
    # Two versions of one photo would understate how much a person varies.
    changes = [(own[:, None] - own)[view[:, None] != view] for own, view in zip(bins, views, strict=True)]
    within = _covariance([change / np.sqrt(2) for change in changes if len(change)])
    between = _positive(total - within)
    covariances = [between + within] + [
        within + between - between @ np.linalg.solve(between + within / samples, between)
        for samples in range(1, MAX_SAMPLES + 1)
    ]
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    # A symbol that stands five times is still one measurement.
    return Background(mean, between, within, np.sqrt(variances * repeats(variant)[AXIS_FEATURE]))


def _covariance(deviations: list[Floats]) -> Floats:
    """Over the pairs of axes that were seen together, with every person counting equally."""
    products = sum(np.nan_to_num(own).T @ np.nan_to_num(own) / len(own) for own in deviations)
    weights = sum(np.isfinite(own).T.astype(float) @ np.isfinite(own) / len(own) for own in deviations)
    covariance = _positive(np.divide(products, weights + 1))
    return (1 - SHRINKAGE) * covariance + np.diag(SHRINKAGE * np.diag(covariance) + MIN_VARIANCE)


def _positive(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, 0) @ vectors.T


def main() -> None:
    arrays = {
        f"{coding}_{variant}_{name}": array.astype(np.float32)
        for coding, variant in product(CODINGS, CROSSING_REPEATS)
        for name, array in asdict(fit_hmm(corpus(), coding, variant).background).items()
    }
    np.savez_compressed(BACKGROUND_FILE, **arrays)


if __name__ == "__main__":
    main()
