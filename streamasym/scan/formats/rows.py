"""Finds the repeats among points or triangles."""

import numpy as np

from streamasym.core.arrays import Floats, Indices

_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def distinct_rows(rows: Floats) -> tuple[Floats, Indices]:
    """The distinct rows of an (n, 3) array in order of first appearance, and each row's place among them.

    Sorting by a hash is many times faster than `np.unique` over rows. A collision only leaves a repeat in.
    """
    key = np.zeros(len(rows), np.uint64)
    for column, mixer in zip(rows.T, _MIXERS, strict=True):
        key ^= column.view(f"u{column.itemsize}")
        key ^= key >> np.uint64(32)
        key *= mixer
    order = np.argsort(key)
    new = np.zeros(len(rows), bool)
    new[:1] = True
    for column in rows.T:
        values = column[order]
        new[1:] |= values[1:] != values[:-1]
    firsts = np.minimum.reduceat(order, np.flatnonzero(new))
    kept = np.zeros(len(rows), bool)
    kept[firsts] = True
    places = np.empty_like(order)
    places[order] = (np.cumsum(kept) - 1)[firsts][np.cumsum(new) - 1]
    return rows[kept], places
