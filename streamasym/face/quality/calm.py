"""How calm a face looks, as a factor of its quality score."""

from streamasym.core.arrays import Floats
from streamasym.face.measurement.posture import BROW, EYES, LIP_GAP, REACH, WINK, smile_mm

# An expression takes at most this share off the score, and half of that at this size.
EXPRESSION_WEIGHT, HALF_EXPRESSION_MM = 0.4, 4.0
# Up to these, a neutral face of the London Set pays little or nothing.
FREE_SMILE_MM, FREE_BROW_MM, PURSED_BELOW_MM = 1.0, 21.0, 23.0
# Brows differ between people by as much as they move.
GAP_WEIGHT, BROW_WEIGHT = 0.7, 0.4
# The narrower eye takes this share off when it is shut, and nothing from this gap on.
SHUT_EYE_WEIGHT, OPEN_FROM_MM = 0.35, 6.0
# Of the lips' widest gap, the share that still counts a frame later. Lips that meet in speech are not calm.
GAP_FADING, MAX_GAP_MM = 0.93, 30.0


class CalmJudge:
    """Judges the frames of one track in order. A still is a track of one frame."""

    def __init__(self) -> None:
        self._gap_mm = 0.0

    def step(self, posture: Floats) -> float:
        """1 for closed, level lips, lowered brows and two open eyes, and 0.39 at the least.

        Nothing here compares the two sides. A droop, or an eye that never opens, thus costs all the frames of a
        track alike, and leaves their order alone.
        """
        row = posture.tolist()
        self._gap_mm = min(max(GAP_FADING * self._gap_mm, _above(row[LIP_GAP], 0)), MAX_GAP_MM)
        expression_mm = (
            GAP_WEIGHT * self._gap_mm
            + _above(float(smile_mm(posture)), FREE_SMILE_MM)
            + _above(PURSED_BELOW_MM, sum(row[REACH]) / 2)
            + BROW_WEIGHT * _above(max(row[BROW]), FREE_BROW_MM)
        )
        expressive = 1 - 1 / (1 + (expression_mm / HALF_EXPRESSION_MM) ** 2)
        shut = min(_above(OPEN_FROM_MM, row[EYES] - abs(row[WINK]) / 2) / OPEN_FROM_MM, 1.0)
        return (1 - EXPRESSION_WEIGHT * expressive) * (1 - SHUT_EYE_WEIGHT * shut)


def _above(value: float, limit: float) -> float:
    """NaN gives 0."""
    return value - limit if value > limit else 0.0
