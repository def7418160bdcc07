"""Tells when a mouth is talking, from the rhythm of its lips."""

import numpy as np

from streamasym.core.arrays import Floats, Mask

# Lips in speech open or close by this much, this often, at least so many times running.
SWING_MM, MAX_SWING_S, MIN_SWINGS = 1.5, 0.4, 4
# A syllable also takes up this share of the gap, which the tremor of a held, open smile does not.
SWING_SHARE = 0.4


def talking(times_s: Floats, lip_gaps_mm: Floats) -> Mask:
    """The rows from the first to the last swing of each stretch of speech. A gap may be NaN."""
    swings_s, speaks = _swings_s(times_s, lip_gaps_mm), np.zeros(len(times_s), bool)
    for stretch_s in np.split(swings_s, np.flatnonzero(np.diff(swings_s) > MAX_SWING_S) + 1):
        if len(stretch_s) >= MIN_SWINGS:
            speaks |= (times_s >= stretch_s[0]) & (times_s <= stretch_s[-1])
    return speaks


def _swings_s(times_s: Floats, gaps_mm: Floats) -> Floats:
    """When the lips have turned round and come `SWING_MM` back."""
    known = np.isfinite(gaps_mm)
    swings_s, way, least_mm, most_mm = [], 0, np.inf, -np.inf
    for time_s, gap_mm in zip(times_s[known].tolist(), gaps_mm[known].tolist(), strict=True):
        least_mm, most_mm = min(least_mm, gap_mm), max(most_mm, gap_mm)
        opens = way <= 0 and gap_mm - least_mm >= max(SWING_MM, SWING_SHARE * gap_mm)
        closes = way >= 0 and most_mm - gap_mm >= max(SWING_MM, SWING_SHARE * most_mm)
        if opens or closes:
            swings_s.append(time_s)
            way, least_mm, most_mm = 1 if opens else -1, gap_mm, gap_mm
    return np.array(swings_s)
