"""Maps with holes, as columns of numbers. No label is looked at, so permutation tests stay exact."""

import numpy as np
from scipy import ndimage

from streamasym.core.arrays import Floats

MIN_KNOWN_SHARE = 0.8
SIGMA_POINTS = 2.0


def known_mean(values: Floats, axis: int | tuple[int, ...] = 0, least_share: float = 0) -> Floats:
    """The mean of what is not NaN; NaN where nothing is known, or less than that share."""
    known = np.isfinite(values)
    mean = np.where(known, values, 0).sum(axis) / np.maximum(known.sum(axis), 1).astype(np.float32)
    return np.where(known.any(axis) & (known.mean(axis) >= least_share), mean, np.nan)


def smoothed(maps: Floats) -> Floats:
    """Over the last two axes, since an edge lies a little differently in each face. Holes stay holes."""
    known, sigmas = np.isfinite(maps), (0,) * (maps.ndim - 2) + (SIGMA_POINTS,) * 2
    total, weight = (ndimage.gaussian_filter(each, sigmas) for each in (np.nan_to_num(maps), known.astype(maps.dtype)))
    return np.where(known, total / np.maximum(weight, 1e-6), np.nan)


def pooled(maps: Floats, cell: int) -> Floats:
    """The means of square cells over the last two axes."""
    *first, height, width = maps.shape
    padding = [(0, 0)] * len(first) + [(0, -height % cell), (0, -width % cell)]
    padded = np.pad(maps, padding, constant_values=np.nan)
    return known_mean(padded.reshape(*first, -1, cell, padded.shape[-1] // cell, cell), (-3, -1))


def unpooled(cells: Floats, cell: int, shape: tuple[int, ...]) -> Floats:
    """Each cell's value at all of its points."""
    return cells.repeat(cell, -2).repeat(cell, -1)[..., : shape[-2], : shape[-1]]


def well_known(values: Floats) -> Floats:
    """Whether enough members have each point for it to be tested."""
    return np.isfinite(values).mean(axis=0) >= MIN_KNOWN_SHARE


def centred(values: Floats) -> Floats:
    """About the mean of all members. A hole is put at that mean, and so is all of a point that too few have."""
    return np.nan_to_num(values - known_mean(values, least_share=MIN_KNOWN_SHARE))


def standardised(values: Floats) -> Floats:
    """A row for each member, of `centred` columns with unit variance."""
    columns = centred(values).reshape(len(values), -1)
    return columns / np.maximum(columns.std(axis=0), 1e-6)
