"""The tests of Liu and Palmer 2003, section 4, as they stand there."""

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression

from streamasym.core.arrays import Floats, Indices, Mask
from streamasym.core.variance_ratio import variance_ratio
from streamasym.studies.cohort.features import centred, standardised, well_known
from streamasym.studies.cohort.permutation import welch

RESAMPLES = 2000


@dataclass(frozen=True, slots=True)
class Regression:
    """`accuracy` is on the very members that chose and fitted the features."""

    features: int
    accuracy: float
    p: float


def symmetry_p(overall: Floats) -> float:
    """Section 4.1: the chance of a score as high as the cohort's mean, if faces were symmetric.

    The null distribution is a normal about zero, truncated there, whose variance is the bootstrap estimate of the
    scores' own. Noise alone can pass, since no score is negative.
    """
    resamples = np.random.default_rng(0).choice(overall, (RESAMPLES, len(overall)))
    deviation = max(float(np.sqrt(resamples.var(axis=1, ddof=1).mean())), 1e-12)
    return float(stats.truncnorm.sf(overall.mean(), 0, np.inf, scale=deviation))


def above_zero_p(overall: Floats) -> float:
    """Our plainer form of section 4.1: a one-sided t-test of the mean against zero. Noise alone passes this too."""
    error = max(float(overall.std(ddof=1)), 1e-12) / np.sqrt(len(overall))
    return float(stats.t.sf(overall.mean() / error, len(overall) - 1))


def welch_p(overall: Floats, labels: Indices) -> float:
    """Section 4.2's t-test, in Welch's form, which extends to more groups."""
    result = welch(standardised(overall), labels[None])
    return float(stats.f.sf(result.f.item(), labels.max(), result.denominator_df.item()))


def top_share(values: Floats, share: float) -> Mask:
    """Figures 7 and 8: which points are the highest of those known."""
    return values > np.quantile(values[np.isfinite(values)], 1 - share) if np.isfinite(values).any() else values > 0


def variance_ratio_map(maps: Floats, labels: Indices) -> Floats:
    """Section 4.4 and Figure 8."""
    return np.where(well_known(maps), variance_ratio(centred(maps), labels), np.nan)


def top_percent_regression(maps: Floats, labels: Indices) -> Regression:
    """Section 4.4: the likelihood-ratio test of a logistic regression on the top 1 % of the variance ratio."""
    chosen = top_share(variance_ratio_map(maps, labels), 0.01)
    sizes = np.bincount(labels)
    if not chosen.any():
        return Regression(0, float(sizes.max() / len(labels)), 1.0)
    columns = standardised(maps[:, chosen]).astype(float)
    # The classes usually separate, and then only a trace of a penalty gives the fit an end.
    model = LogisticRegression(C=1e4, solver="newton-cg", max_iter=500).fit(columns, labels)
    fitted = np.log(model.predict_proba(columns)[np.arange(len(labels)), labels]).sum()
    gain = 2 * (fitted - sizes @ np.log(sizes / len(labels)))
    df = min(columns.shape[1], len(labels) - 1) * (len(sizes) - 1)
    return Regression(columns.shape[1], float(model.score(columns, labels)), float(stats.chi2.sf(gain, df)))
