"""Looks past the stray pieces that a scanner leaves floating before a face."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from streamasym.core.arrays import Floats

# Cells whose heights differ by more than a step lie on different surfaces.
STEP_MM = 4.0
LARGEST_STRAY_MM2 = 600.0
SURROUNDINGS_CELLS = 7


def past_strays(heights_from: Callable[[Floats], Floats], start_mm: Floats, cell_mm2: float) -> Floats:
    """`heights_from` casts a grid of rays down from given heights. A ray that meets a stray starts again below it.

    A stray is a small island that stands clear above all its surroundings. A nose is no island.
    """
    height_mm = heights_from(start_mm)
    # Cells, with the links between them.
    linked = np.zeros(2 * np.array(height_mm.shape) - 1, bool)
    linked[::2, ::2] = known = np.isfinite(height_mm)
    linked[1::2, ::2] = np.abs(np.diff(height_mm, axis=0)) < STEP_MM
    linked[::2, 1::2] = np.abs(np.diff(height_mm, axis=1)) < STEP_MM
    surfaces = ndimage.label(linked)[0][::2, ::2]
    large = known & (np.bincount(surfaces.ravel())[surfaces] * cell_mm2 > LARGEST_STRAY_MM2)
    islands, count = ndimage.label(known & ~large)
    around_mm = ndimage.maximum_filter(np.where(large, height_mm, -np.inf), SURROUNDINGS_CELLS)
    clear_mm = np.full(count + 1, -np.inf)
    np.maximum.at(clear_mm, islands[islands > 0], around_mm[islands > 0] + STEP_MM)
    stray = np.isfinite(clear_mm[islands]) & (height_mm > clear_mm[islands])
    return heights_from(np.where(stray, clear_mm[islands], start_mm)) if stray.any() else height_mm
