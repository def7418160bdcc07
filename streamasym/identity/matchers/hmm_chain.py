"""The hidden Markov model's shape, which Kubanek and Bobulski 2017 leave open.

There is a state for each feature. A path visits them from left to right, may skip any, and loops on a crossing that
the variant repeats. Each feature has symbols of its own, so a shortened vector still tells which features it lacks.

Symbols are laid out on axes, so that they have neighbours: one for each ratio, a row and a column for each crossing.
"""

import logging
from typing import Any

import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.coding import CROSSING_REPEATS, FEATURES, GRID_COLUMNS, GRID_ROWS, RATIO_SYMBOLS

RATIOS, CROSSINGS = 11, 4
AXIS_BINS = np.array([RATIO_SYMBOLS] * RATIOS + [GRID_ROWS, GRID_COLUMNS] * CROSSINGS)
AXIS_FEATURE = np.repeat(np.arange(len(FEATURES)), [1] * RATIOS + [2] * CROSSINGS)
FIRST_SYMBOL = np.cumsum([0] + [RATIO_SYMBOLS] * RATIOS + [GRID_ROWS * GRID_COLUMNS] * CROSSINGS)
# The same for everyone, so a missing feature speaks neither for nor against a person.
SKIP = 0.2


def repeats(variant: int) -> Indices:
    """How often each feature stands in an observation vector."""
    return np.array([1] * RATIOS + [CROSSING_REPEATS[variant]] * CROSSINGS)


def axis_bins(symbols: Floats) -> Floats:
    """The bin on each axis, from 0, for each feature's symbol, from 1. Symbol 0, a missing feature, gives NaN."""
    index = np.where(symbols > 0, symbols - 1.0, np.nan)
    cells = np.stack(np.divmod(index[..., RATIOS:], GRID_COLUMNS), axis=-1)
    return np.concatenate([index[..., :RATIOS], cells.reshape(*index.shape[:-1], 2 * CROSSINGS)], axis=-1)


def sequence(symbols: Floats, variant: int) -> Indices:
    """The observation vector as hmmlearn takes it: a column, with each feature's symbols numbered apart."""
    return np.repeat(FIRST_SYMBOL[:-1] + symbols.astype(int) - 1, repeats(variant) * (symbols > 0))[:, None]


def build_hmm(axes: list[Floats], variant: int) -> Any:
    """A `CategoricalHMM`, from the probabilities of each axis's bins."""
    from hmmlearn.hmm import CategoricalHMM
    from scipy.linalg import block_diag

    model = CategoricalHMM(
        len(FEATURES), n_features=FIRST_SYMBOL[-1], init_params="", random_state=0, implementation="scaling"
    )
    model.startprob_, model.transmat_ = _moves(variant)
    model.emissionprob_ = block_diag(*axes[:RATIOS], *map(np.kron, axes[RATIOS::2], axes[RATIOS + 1 :: 2]))
    return model


def emission_shares(symbols: Floats, variant: int) -> list[Floats]:
    """What `baum_welch` gives. Copies of one vector need no training, so matching a probe never loads hmmlearn."""
    if (symbols != symbols[0]).any():
        return baum_welch(symbols, variant)
    return [
        (np.arange(bins) == seen).astype(float) for bins, seen in zip(AXIS_BINS, axis_bins(symbols[0]), strict=True)
    ]


def baum_welch(symbols: Floats, variant: int) -> list[Floats]:
    """How often each axis's bins are emitted by a model trained on the rows of `symbols`; zeros if never."""
    model = build_hmm([np.full(bins, 1 / bins) for bins in AXIS_BINS], variant)
    sequences = [sequence(row, variant) for row in symbols if row.any()]
    # The symbols reveal the path, so the first step reaches the maximum.
    model.set_params(params="e", n_iter=1)
    log = logging.getLogger("hmmlearn.base")
    log.addFilter(_not_about_scant_data)
    model.fit(np.concatenate(sequences), [len(each) for each in sequences])
    log.removeFilter(_not_about_scant_data)
    own = [row[FIRST_SYMBOL[state] : FIRST_SYMBOL[state + 1]] for state, row in enumerate(model.emissionprob_)]
    return own[:RATIOS] + [grid.reshape(GRID_ROWS, -1).sum(axis=over) for grid in own[RATIOS:] for over in (1, 0)]


def _not_about_scant_data(record: logging.LogRecord) -> bool:
    """hmmlearn warns of fewer symbols than parameters; the smoothing that follows training is the remedy."""
    return "degenerate solution" not in record.getMessage()


def _moves(variant: int) -> tuple[Floats, Floats]:
    """The start and transition probabilities."""
    order = np.arange(len(FEATURES))
    reach = SKIP**order
    onward = np.triu(np.tile(reach, (len(order), 1)), 1)
    onward[-1, -1] = 1
    stay = 1 - 1 / repeats(variant)
    return reach / reach.sum(), np.diag(stay) + (1 - stay[:, None]) * onward / onward.sum(axis=1, keepdims=True)
