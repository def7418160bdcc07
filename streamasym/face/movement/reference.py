"""How the sides of ordinary faces differ in a movement.

Only the smile has reference adults: the 51 of the Face Research Lab London Set (DeBruine and Jones 2017), each in one
posed photo. The other expressions borrow its limit. `python -m tools.benchmarks.movement` prints these figures.
"""

from dataclasses import dataclass

from streamasym.face.movement.results import Companion, Expression


@dataclass(frozen=True)
class OrdinaryRange:
    """The sides of an ordinary face differ by up to `least_mm`, or by `share` of the larger move if that is more.

    `adults` is how many people it rests on. Where there are any, `distance_mm` and `ratio` are the 5th, 50th and 95th
    percentiles of a side's move and of the smaller move over the larger.
    """

    least_mm: float
    share: float
    adults: int = 0
    distance_mm: tuple[float, float, float] | None = None
    ratio: tuple[float, float, float] | None = None

    def limit_mm(self, larger_mm: float) -> float:
        return max(self.least_mm, self.share * larger_mm)


_SMILE = OrdinaryRange(2.5, 0.45, 51, (1.3, 5.6, 11.3), (0.23, 0.77, 0.98))
_BORROWED = OrdinaryRange(_SMILE.least_mm, _SMILE.share)
ORDINARY_MOVEMENTS = {
    **dict.fromkeys(Expression, _BORROWED),
    Expression.SMILE: _SMILE,
    # A brow moves about half as far as a mouth corner, and has half its error.
    Expression.BROW_RAISE: OrdinaryRange(1.5, _SMILE.share),
    # Ordinary eyes both shut, so the limit is only what a narrow gap can be misread by.
    Expression.EYE_CLOSURE: OrdinaryRange(2.0, 0.2),
}
ORDINARY_SYNKINESIS = {
    Companion.EYE_NARROWING: OrdinaryRange(1.5, 0.0, 51),
    Companion.MOUTH_CORNER: OrdinaryRange(_SMILE.least_mm, 0.0),
}
