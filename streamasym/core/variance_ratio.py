"""How well each single feature tells classes apart."""

import numpy as np
from numpy.typing import ArrayLike

from streamasym.core.arrays import Floats

# As shares of a feature's variance and of its standard deviation.
_MIN_WITHIN = 1e-9
_MIN_GAP = 1e-6


def variance_ratio(features: ArrayLike, labels: ArrayLike) -> Floats:
    """The augmented variance ratio (Liu et al. 2001, section 4.3) of each feature; higher tells classes apart better.

    `features` has one sample along its first axis and any shape beyond, which the result takes. The ratio is the
    feature's variance over the mean, across classes, of a class's variance divided by the gap from its mean to the
    nearest other class's. So it is in the feature's units. It is always finite: 0 for a feature that is constant or
    has a missing value, near 0 where two classes share a mean, and very large where no class varies.
    """
    given = np.asarray(features, np.float64)
    classes, index = np.unique(np.asarray(labels), return_inverse=True)
    if len(classes) < 2 or index.shape != given.shape[:1]:
        raise ValueError("a variance ratio needs one label for each sample, and two classes or more")
    values = given.reshape(len(given), -1)
    values = np.where(np.isfinite(values).all(axis=0), values, 0)
    values = values - values[0]
    spread = values.std(axis=0)
    values /= np.where(spread > 0, spread, 1)
    members = [values[index == k] for k in range(len(classes))]
    means = np.array([rows.mean(axis=0) for rows in members])
    within = np.array([rows.var(axis=0) for rows in members])
    order = means.argsort(axis=0)
    steps = np.diff(np.take_along_axis(means, order, axis=0), axis=0, prepend=-np.inf, append=np.inf)
    gaps = np.minimum(steps[:-1], steps[1:])
    penalty = (np.maximum(np.take_along_axis(within, order, axis=0), _MIN_WITHIN) / np.maximum(gaps, _MIN_GAP)).mean(0)
    return np.where(gaps.max(axis=0) > _MIN_GAP, spread / penalty, 0).reshape(given.shape[1:])
