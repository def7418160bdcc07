"""Fit the metric and the cohort of the `embedding` matcher: `python -m tools.fitting.embedding`."""

from collections.abc import Sequence

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.identity.matchers.embedding import MODEL_FILE, EmbeddingMatcher, Population
from tools.fitting.hmm import usable
from tools.fitting.identity_corpus import Item, corpus

# A direction is damped once its variance nears this many times the mean: within one person, and over everyone.
WITHIN_FLOOR, TOTAL_FLOOR = 2.0, 3.0
BLENDED_PEOPLE = 3


def fit_embedding(items: Sequence[Item]) -> EmbeddingMatcher:
    """Damp what light and expression change in one person, and then the broad traits that many people share."""
    kept = list(filter(usable, items))
    descriptors = np.array([item.embedding for item in kept], float)
    people = np.unique([item.person for item in kept], return_inverse=True)[1]
    means = np.array([descriptors[people == person].mean(axis=0) for person in range(people.max() + 1)])
    metric = _damping(descriptors - means[people], WITHIN_FLOOR)
    metric = metric @ _damping((descriptors - descriptors.mean(axis=0)) @ metric, TOTAL_FLOOR)
    faces = _unit(means @ metric)
    # A member of the cohort is a blend of people who look alike, so that no one person's descriptor is shipped.
    blends = np.unique(np.sort(np.argsort(-faces @ faces.T)[:, :BLENDED_PEOPLE]), axis=0)
    return EmbeddingMatcher(population=Population(metric.astype("f4"), _unit(faces[blends].mean(axis=1)).astype("f4")))


def _damping(deviations: Floats, floor: float) -> Floats:
    variances, directions = np.linalg.eigh(deviations.T @ deviations)
    return directions / np.sqrt(floor + variances / variances.mean())


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


if __name__ == "__main__":
    np.savez_compressed(MODEL_FILE, **fit_embedding(corpus()).population._asdict())
