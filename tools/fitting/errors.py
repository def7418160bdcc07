"""Fits and scores the error model of streamasym/face/measurement/errors.py, whatever the measure."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import nnls

from streamasym.face.measurement.errors import Z_95


def fit_weights(covariates: np.ndarray, misses: np.ndarray, known: np.ndarray | float = 0.0) -> np.ndarray:
    """Weights of `covariates` whose half-width covers 95 % of `misses`, with a `known` half-width added in squares.

    Reweighted least squares find their proportions, with no miss counting for more than three SDs.
    """
    given = np.isfinite(misses)
    terms, squares = covariates[given] ** 2, misses[given] ** 2
    known = np.broadcast_to(known, given.shape)[given] ** 2
    variances = np.ones(len(squares))
    for _ in range(12):
        weights = nnls(terms / variances[:, None], (np.minimum(squares, 9 * variances) - known / Z_95**2) / variances)[
            0
        ]
        variances = (variances + terms @ weights + known / Z_95**2) / 2
    return np.sqrt(weights * np.quantile((squares - known) / np.maximum(terms @ weights, 1e-12), 0.95).clip(0))


def rms(rows: Iterable[np.ndarray]) -> np.ndarray:
    return np.sqrt(np.nanmean(np.square(list(rows)), axis=0))


def coverage(misses: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The share, in percent, of the figures given that lie within their error."""
    given = np.isfinite(misses + errors).sum(axis=0)
    return 100 * (np.abs(misses) <= errors).sum(axis=0) / np.where(given, given, np.nan)


def show(label: str, numbers: Iterable[float], style: str = ".2f") -> None:
    print(f"| {label} | {' | '.join(format(number, style) for number in numbers)} |")
