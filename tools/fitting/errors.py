"""Fits and scores the error model of streamasym/face/measurement/errors.py, whatever the measure."""

from collections.abc import Iterable

import numpy as np
from scipy.optimize import nnls

from streamasym.face.measurement.errors import Z_95


def fit_weights(covariates: np.ndarray, misses: np.ndarray, known: np.ndarray | float = 0.0) -> np.ndarray:
    """Weights of `covariates` whose half-width covers 95 % of `misses`, with a `known` half-width added in squares.

    This is the Gaussian likelihood's maximum, by reweighted least squares, widened where the tails are heavier.
    """
    given = np.isfinite(misses)
    squares, misses, known = covariates[given] ** 2, misses[given], np.broadcast_to(known, given.shape)[given]
    variances = np.ones(len(misses))
    for _ in range(12):
        weights = nnls(squares / variances[:, None], (misses**2 - (known / Z_95) ** 2) / variances)[0]
        variances = (variances + squares @ weights + (known / Z_95) ** 2) / 2
    needed = (misses**2 - known**2) / np.maximum(squares @ weights, 1e-12)
    return np.sqrt(weights * max(np.quantile(needed, 0.95), Z_95**2))


def rms(rows: Iterable[np.ndarray]) -> np.ndarray:
    return np.sqrt(np.nanmean(np.square(list(rows)), axis=0))


def coverage(misses: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The share, in percent, of the figures given that lie within their error."""
    given = np.isfinite(misses + errors).sum(axis=0)
    return 100 * (np.abs(misses) <= errors).sum(axis=0) / np.where(given, given, np.nan)


def show(label: str, numbers: Iterable[float], style: str = ".2f") -> None:
    print(f"| {label} | {' | '.join(format(number, style) for number in numbers)} |")
