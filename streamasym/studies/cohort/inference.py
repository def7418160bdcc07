"""Permutation tests of a table of measures with gaps, since not everybody makes every movement.

Members run down the rows, and a gap is NaN. Each test is corrected for all the columns by its least p in each draw
(Westfall and Young 1993), so a column with few members does not drown the others.
"""

import numpy as np
from scipy import stats

from streamasym.core.arrays import Floats, Indices
from streamasym.studies.cohort.members import MIN_IN_GROUP
from streamasym.studies.cohort.permutation import welch_of

_LEAST_VARIANCE = 1e-9


def groups_p(table: Floats, labels: Indices, shuffles: int, rng: np.random.Generator) -> Floats:
    """That the groups differ, by Welch's test. It is NaN for a column of which some group has too few values."""
    known, values = np.isfinite(table), np.nan_to_num(table)
    drawn = np.vstack([labels, rng.permuted(np.tile(labels, (shuffles, 1)), axis=1)])
    count = int(labels.max()) + 1
    inside = (drawn == np.arange(count)[:, None, None]).astype(float)
    found = inside @ known
    sizes = np.maximum(found, 2)
    means = inside @ values / sizes
    welch = welch_of(sizes, means, np.maximum(inside @ values**2 / sizes - means**2, _LEAST_VARIANCE))
    p = stats.f.sf(welch.f, count - 1, welch.denominator_df)
    return _corrected(p, found.min(axis=0) >= MIN_IN_GROUP)


def paired_p(changes: Floats, flips: int, rng: np.random.Generator) -> Floats:
    """That the mean change is not zero. If nothing changes, a person's visits might as well be swapped."""
    sizes, values = np.isfinite(changes).sum(axis=0), np.nan_to_num(changes)
    signs = np.vstack([np.ones(len(values)), rng.choice([-1.0, 1.0], (flips, len(values)))])
    count = np.maximum(sizes, 2)
    means = signs @ values / count
    variances = np.maximum((values**2).sum(axis=0) / count - means**2, _LEAST_VARIANCE) / (count - 1)
    p = 2 * stats.t.sf(np.abs(means) / np.sqrt(variances), count - 1)
    return _corrected(p, np.broadcast_to(sizes >= MIN_IN_GROUP, p.shape))


def _corrected(p: Floats, tested: Floats) -> Floats:
    """The first row is of the labels as given. A draw that repeats them must count as a tie, whatever the rounding."""
    least = np.where(tested, p, 1).min(axis=1, initial=1)
    return np.where(tested[0], (least[:, None] <= p[0] * (1 + 1e-6)).mean(axis=0), np.nan)
