"""How the sides of ordinary faces differ in a movement.

Only the smile has reference adults: the 51 of the Face Research Lab London Set (DeBruine and Jones 2017), each in one
posed photo. The other limits are judged from it. `python -m tools.benchmarks.movement` prints these figures.
"""

from dataclasses import dataclass

import numpy as np

from streamasym.face.movement.results import Companion, Expression

STUDIO_ERROR_MM = 1.3


@dataclass(frozen=True)
class OrdinaryRange:
    """`limits_mm` pairs sizes of the larger move with how far an ordinary face's other side may fall short of it.

    `adults` is how many people it rests on. Where there are any, `distance_mm` and `ratio` are the 5th, 50th and 95th
    percentiles of a side's move and of the smaller move over the larger.
    """

    limits_mm: tuple[tuple[float, float], ...]
    adults: int = 0
    distance_mm: tuple[float, float, float] | None = None
    ratio: tuple[float, float, float] | None = None

    def limit_mm(self, larger_mm: float, error_mm: float = 0.0) -> float:
        """The range was seen in studio photos, so it widens by as much as the difference's error is beyond theirs."""
        sizes_mm, limits_mm = np.transpose(self.limits_mm)
        return float(np.interp(larger_mm, sizes_mm, limits_mm)) + max(error_mm - STUDIO_ERROR_MM, 0)


_CORNER_LIMITS_MM = ((4.0, 2.9), (7.0, 5.2), (14.0, 5.5), (28.0, 11.0))
# Brows and lips move about two thirds as far as the mouth's corners.
_SHORTER_LIMITS_MM = tuple((2 / 3 * larger, 2 / 3 * limit) for larger, limit in _CORNER_LIMITS_MM)
ORDINARY_MOVEMENTS = {
    Expression.BROW_RAISE: OrdinaryRange(_SHORTER_LIMITS_MM),
    # Ordinary eyes both shut, so the limit is only what a narrow gap can be misread by.
    Expression.EYE_CLOSURE: OrdinaryRange(((0.0, 2.5),)),
    Expression.SMILE: OrdinaryRange(_CORNER_LIMITS_MM, 51, (1.3, 5.6, 11.3), (0.23, 0.77, 0.98)),
    Expression.PUCKER: OrdinaryRange(_CORNER_LIMITS_MM),
    Expression.SNARL: OrdinaryRange(_SHORTER_LIMITS_MM),
    Expression.LOWER_LIP: OrdinaryRange(_SHORTER_LIMITS_MM),
}
ORDINARY_SYNKINESIS = {
    Companion.EYE_NARROWING: OrdinaryRange(((0.0, 1.5),), 51),
    Companion.MOUTH_CORNER: OrdinaryRange(_CORNER_LIMITS_MM[:1]),
}
