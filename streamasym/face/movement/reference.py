"""How the sides of ordinary faces differ in a movement. tools/fitting/motion_ranges.py fits it."""

import bisect
import math
from functools import cache
from pathlib import Path

import msgspec

from streamasym.face.movement.actions import ACTIONS
from streamasym.face.movement.results import Companion, Expression

REFERENCE_FILE = Path(__file__).with_name("reference.json")


class OrdinaryRange(msgspec.Struct, frozen=True):
    """The SD of the sides' difference adds in squares `floor_mm`, a `share` of the larger move, and the error's.

    `scores` are the percentiles, from the 0th on, of the reference's differences in those SDs, and a face is unusual
    beyond `limit`. `distance_mm` and `ratio` are the 5th, 50th and 95th percentiles of a side's move and of the smaller
    move over the larger. A range that has no `adults` is borrowed from another expression.
    """

    floor_mm: float
    share: float
    limit: float
    scores: list[float] = []
    adults: int = 0
    rise_weight: float = 0.0
    distance_mm: tuple[float, float, float] | None = None
    ratio: tuple[float, float, float] | None = None

    def unevenness_mm(self, difference_mm: float, rise_difference_mm: float) -> float:
        """Ordinary smiles are uneven mostly sideways, so a difference in the corners' rise is the more telling."""
        return max(abs(difference_mm), self.rise_weight * rise_difference_mm * math.copysign(1, difference_mm))

    def sd_mm(self, larger_mm: float, error_mm: float) -> float:
        return math.hypot(self.floor_mm, self.share * larger_mm, error_mm / 1.96)

    def limit_mm(self, larger_mm: float, error_mm: float) -> float:
        """How far the sides may differ before one is named, given the 95 % error of that difference."""
        return max(self.limit * self.sd_mm(larger_mm, error_mm), error_mm)

    def share_as_uneven(self, difference_mm: float, larger_mm: float, error_mm: float) -> float | None:
        """The share of the reference that is at least so uneven."""
        if not self.scores:
            return None
        score = abs(difference_mm) / self.sd_mm(larger_mm, error_mm)
        return round(1 - bisect.bisect_left(self.scores, score) / len(self.scores), 2)


def ordinary(what: Expression | Companion) -> OrdinaryRange:
    """A variant has the limits of its basic expression, but none of its adults."""
    if isinstance(what, Expression) and (basic := ACTIONS[what].variant_of):
        return OrdinaryRange(*msgspec.structs.astuple(_ranges()[basic])[:3])
    return _ranges()[what]


@cache
def _ranges() -> dict[str, OrdinaryRange]:
    return msgspec.json.decode(REFERENCE_FILE.read_bytes(), type=dict[str, OrdinaryRange])
