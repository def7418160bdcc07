"""The hidden Markov model's shape, which Kubanek and Bobulski 2017 leave open.

There is a state for each feature. A path visits them from left to right, may skip any, and loops on a crossing that
the variant repeats. Each feature has symbols of its own, so a shortened vector still tells which features it lacks.
The transitions are the same for everyone, so a missing feature speaks neither for nor against a person.

Symbols are laid out on axes, so that they have neighbours: one for each ratio, a row and a column for each crossing.
"""

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.coding import CROSSING_REPEATS, FEATURES, GRID_COLUMNS, GRID_ROWS, RATIO_SYMBOLS

RATIOS, CROSSINGS = 11, 4
AXIS_BINS = np.array([RATIO_SYMBOLS] * RATIOS + [GRID_ROWS, GRID_COLUMNS] * CROSSINGS)
AXIS_FEATURE = np.repeat(np.arange(len(FEATURES)), [1] * RATIOS + [2] * CROSSINGS)


def repeats(variant: int) -> Indices:
    """How often each feature stands in an observation vector."""
    return np.array([1] * RATIOS + [CROSSING_REPEATS[variant]] * CROSSINGS)


def axis_bins(symbols: Floats) -> Floats:
    """The bin on each axis, from 0, for each feature's symbol, from 1. Symbol 0, a missing feature, gives NaN."""
    index = np.where(symbols > 0, symbols - 1.0, np.nan)
    cells = np.stack(np.divmod(index[..., RATIOS:], GRID_COLUMNS), axis=-1)
    return np.concatenate([index[..., :RATIOS], cells.reshape(*index.shape[:-1], 2 * CROSSINGS)], axis=-1)


def emission_shares(symbols: Floats) -> list[Floats]:
    """How often each axis's bins are emitted by a model trained on the rows of `symbols`; zeros if never.

    The symbols reveal the path, so Baum-Welch training reaches its maximum in one step, and that step is a count.
    """
    shares = []
    for bins, seen in zip(AXIS_BINS, axis_bins(symbols).T, strict=True):
        counts = np.bincount(seen[~np.isnan(seen)].astype(int), minlength=bins)
        shares.append(counts / max(counts.sum(), 1))
    return shares
