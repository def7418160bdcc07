"""How fast each side moves, and which is later."""

import math
from typing import NamedTuple

import numpy as np

from streamasym.core.arrays import Floats

MAX_STEP_S = 0.11
"""Frames that lie further apart cannot show an onset."""
SPEED_OVER_S = 0.06
MIN_TIMED_ERRORS = 2.0


class Onset(NamedTuple):
    """One side's way to its peak: its greatest speed, and when it passed halfway."""

    speed_mm_s: float
    halfway_s: float
    halfway_error_s: float


def onset_of(times_s: Floats, curve_mm: Floats, peak_mm: float, error_mm: float) -> Onset | None:
    """From a curve that ends in the peak. None if the side hardly moves, or its rise was not seen."""
    known = np.isfinite(curve_mm)
    times_s, curve_mm = times_s[known], curve_mm[known]
    above = curve_mm >= peak_mm / 2
    rises = np.flatnonzero(~above[:-1] & above[1:])
    if peak_mm < MIN_TIMED_ERRORS * error_mm or not len(rises):
        return None
    crossing = slice(rises[-1], rises[-1] + 2)
    step_s = float(np.ptp(times_s[crossing]))
    if not 0 < step_s <= MAX_STEP_S:
        return None
    later_mm = np.interp(times_s + SPEED_OVER_S, times_s, curve_mm)
    speed_mm_s = float((later_mm - curve_mm).max() / SPEED_OVER_S)
    if speed_mm_s <= 0:
        return None
    halfway_s = float(np.interp(peak_mm / 2, curve_mm[crossing], times_s[crossing]))
    return Onset(speed_mm_s, halfway_s, math.hypot(step_s / 3, error_mm / 2 / speed_mm_s))
