"""The 95 % error of a movement. A face is compared with itself, so this is far below the error of a resting value."""

import math
from dataclasses import dataclass

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.movement.results import Expression

Z_95 = 1.96
# Beyond this turn a real head's error grows faster than the turn.
STEEPER_FROM_DEG = 10.0


@dataclass(frozen=True)
class ErrorModel:
    """Terms that add in squares: in mm, in pixels, for each degree of turn, for each mm of misfit, and three shares.

    `own_share` is of the side's own move. The others are of the sides' difference: the points hold back the side that
    leads, and drag along the side that lags.
    """

    floor_mm: float
    pixels: float
    per_turn_deg: float
    per_misfit: float
    own_share: float
    leading_share: float
    lagging_share: float

    def errors_mm(self, distances_mm: Floats, mm_per_px: float, turn_deg: float, misfit_mm: float) -> Floats:
        """For the right side and the left, without `uneven_errors_mm`."""
        turn_deg *= math.hypot(1, turn_deg / STEEPER_FROM_DEG)
        common = self.floor_mm, self.pixels * mm_per_px, self.per_turn_deg * turn_deg, self.per_misfit * misfit_mm
        return np.hypot(math.hypot(*common), self.own_share * distances_mm)

    def uneven_errors_mm(self, distances_mm: Floats) -> Floats:
        """What the sides' difference adds. It can hide part of a difference, but cannot make one."""
        lead_mm = distances_mm - distances_mm[::-1]
        return lead_mm * np.where(lead_mm > 0, self.leading_share, -self.lagging_share)


_CORNER = ErrorModel(0.25, 0.4, 0.11, 1.8, 0.03, 0.07, 0.07)
ERROR_MODELS = {
    Expression.BROW_RAISE: ErrorModel(0.2, 0.4, 0.08, 0.5, 0.15, 0.03, 0.03),
    Expression.EYE_CLOSURE: ErrorModel(0.4, 0.5, 0.06, 0.0, 0.05, 0.03, 0.03),
    Expression.SMILE: _CORNER,
    Expression.PUCKER: _CORNER,
    Expression.SNARL: ErrorModel(0.3, 0.5, 0.12, 1.8, 0.1, 0.45, 0.1),
    Expression.LOWER_LIP: ErrorModel(0.3, 0.5, 0.12, 1.8, 0.1, 0.7, 0.15),
}


def error_of_mean(values: Floats) -> Floats:
    """What the scatter of repeats, along the first axis, adds to the error of their mean. One repeat shows none."""
    return Z_95 * values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))
