"""Tests of many points at once, corrected by the greatest statistic (Nichols and Holmes 2002)."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Array, Element, Floats, Indices
from streamasym.studies.cohort.features import standardised, well_known

ALPHA = 0.05
# With fewer people, no pattern of signs is rare enough.
MIN_FOR_SIGNS = 6
_AT_ONCE = 25


@dataclass(frozen=True, slots=True)
class Welch:
    """With two groups, `f` is the square of Welch's t."""

    f: Floats
    denominator_df: Floats


def welch(columns: Floats, labels: Indices) -> Welch:
    """Welch's 1951 test of equal means, for each standardised column and each row of labels (0, 1, ...)."""
    groups = int(labels.max()) + 1
    inside = (labels == np.arange(groups)[:, None, None]).astype(columns.dtype)
    sizes = inside.sum(axis=-1, keepdims=True)
    means = inside @ columns / sizes
    return welch_of(sizes, means, np.maximum(inside @ columns**2 / sizes - means**2, 1e-5))


def welch_of(sizes: Floats, means: Floats, variances: Floats) -> Welch:
    """Groups run along the first axis. Each variance is the mean square about its group's mean."""
    groups, weights = len(means), (sizes - 1) / variances
    shares = weights / weights.sum(axis=0)
    between = (weights * (means - (shares * means).sum(axis=0)) ** 2).sum(axis=0) / (groups - 1)
    doubt = ((1 - shares) ** 2 / (sizes - 1)).sum(axis=0) / (groups**2 - 1)
    return Welch(between / (1 + 2 * (groups - 2) * doubt), 1 / (3 * doubt))


def group_p(values: Floats, labels: Indices, shuffles: int, rng: np.random.Generator) -> Floats:
    """The family-wise p that the groups differ at each point. Members run along the first axis."""
    columns = standardised(values)
    shuffled = rng.permuted(np.tile(labels, (shuffles, 1)), axis=1)
    return _corrected_p(lambda rows: welch(columns, rows).f, labels, shuffled, values)


def can_differ(sizes: Sequence[int]) -> bool:
    """Whether groups of these sizes can be dealt in enough ways for any one to be as rare as `ALPHA`."""
    alike = math.prod(map(math.factorial, [*sizes, *Counter(sizes).values()]))
    return math.factorial(sum(sizes)) // alike >= 1 / ALPHA


def sign_flip_p(signed: Floats, flips: int, rng: np.random.Generator) -> Floats:
    """The family-wise p that one side leads at each point. If none does, any face might as well be its mirror image."""
    columns = np.nan_to_num(signed).reshape(len(signed), -1) * well_known(signed).ravel()
    # No flip changes the sum of squares, so this ranks as the one-sample t does.
    columns = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-6)
    signs = rng.choice(np.array([-1, 1], np.float32), (flips, len(signed)))
    return _corrected_p(lambda rows: np.abs(rows @ columns), np.ones(len(signed), np.float32), signs, signed)


def _corrected_p(
    statistic: Callable[[Array[Element]], Floats], given: Array[Element], drawn: Array[Element], values: Floats
) -> Floats:
    starts = range(0, len(drawn), _AT_ONCE)
    greatest = np.sort(np.concatenate([statistic(drawn[start : start + _AT_ONCE]).max(axis=1) for start in starts]))
    # A draw that repeats the given labels must count as a tie, whatever the rounding.
    reached = len(drawn) - np.searchsorted(greatest, statistic(given[None])[0] * (1 - 1e-3))
    return np.where(well_known(values), ((reached + 1) / (len(drawn) + 1)).reshape(values.shape[1:]), np.nan)
