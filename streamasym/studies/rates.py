"""Error rates with their counts and bounds. The same person's trials are not independent, so people are resampled."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse, stats

from streamasym.core.arrays import Floats, Indices, Mask

RESAMPLES = 1000
CONFIDENCE = 0.95


@dataclass(frozen=True, slots=True)
class Interval:
    """The central 95 % of a bootstrap over people."""

    low: float
    high: float

    @classmethod
    def of(cls, resampled: Floats) -> "Interval":
        return cls(_percentile(resampled, (1 - CONFIDENCE) / 2), _percentile(resampled, (1 + CONFIDENCE) / 2))


@dataclass(frozen=True, slots=True)
class Rate:
    """Shares from 0 to 1, and NaN with no trials. `upper` is a bound with at least 95 % confidence."""

    errors: int
    trials: int
    rate: float
    interval: Interval
    upper: float


@lru_cache(maxsize=2)
def resampled_people(count: int) -> Floats:
    """How often each person is drawn: a row for each resample. Seeded, so that a report can be repeated."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES).astype(np.float64)


def _percentile(resampled: Floats, share: float) -> float:
    """Resamples that drew no trial are NaN, and are left out."""
    known = resampled[np.isfinite(resampled)]
    return float(np.quantile(known, share)) if len(known) else np.nan


def ratio(errors: Floats, trials: Floats) -> Floats:
    return errors / np.where(trials > 0, trials, np.nan)


def error_rate(wrong: Mask, people: Indices, others: Indices | None = None) -> Rate:
    """`people` numbers the person of each trial; in an impostor trial, `others` numbers the second.

    A bootstrap says nothing of errors that it has not seen. So the bound is the larger of its interval's top and
    Clopper and Pearson's, for which all trials of one person, or of one pair of people, count as one.
    """
    if not len(wrong):
        return Rate(0, 0, np.nan, Interval(np.nan, np.nan), np.nan)
    if others is None:
        index = np.unique(people, return_inverse=True)[1]
        units = int(index.max()) + 1
        draws = resampled_people(units)
        resampled = ratio(draws @ np.bincount(index, wrong), draws @ np.bincount(index))
    else:
        count = int(max(people.max(), others.max())) + 1
        draws, cells = resampled_people(count), np.minimum(people, others) * count + np.maximum(people, others)
        trials = np.bincount(cells, minlength=count**2).reshape(count, count)
        errors = sparse.csr_array(np.bincount(cells[wrong], minlength=count**2).reshape(count, count))
        units = int(np.count_nonzero(trials))
        resampled = ratio(((draws @ errors) * draws).sum(axis=1), ((draws @ trials.astype(float)) * draws).sum(axis=1))
    share = float(np.mean(wrong))
    exact = stats.beta.ppf(CONFIDENCE, share * units + 1, units - share * units) if share < 1 else 1.0
    interval = Interval.of(resampled)
    return Rate(int(np.sum(wrong)), len(wrong), share, interval, max(float(exact), interval.high))
