"""What a person's unsteady placing of points adds to the errors."""

import math
from collections.abc import Callable, Iterable
from itertools import product

from streamasym.core.arrays import Floats
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import Difference

SLIP_MM = 1.4
"""The 95 % half-width that is assumed for a placed point, along each axis. It is never taken as less than a pixel."""


def read_with_slips(
    read: Callable[[Floats], dict[str, Difference]], anatomy: Floats, placed: Iterable[Point], mm_per_px: float
) -> dict[str, Difference]:
    """What `read` gives of the anatomy. Each error adds in squares what a slip of each placed point would change."""
    slip_px, slipped = max(SLIP_MM / mm_per_px, 1.0), []
    for point, axis in product(placed, (0, 1)):
        # Both ways, so that a mirror image has the same errors.
        pair = anatomy.copy(), anatomy.copy()
        pair[0][point, axis] += slip_px
        pair[1][point, axis] -= slip_px
        slipped.append([read(each) for each in pair])
    return {
        name: widened(one, *(greatest_change(one, (each[name] for each in pair)) for pair in slipped))
        for name, one in read(anatomy).items()
    }


def greatest_change(one: Difference, others: Iterable[Difference]) -> float:
    return max((abs(each.value - (one.value or 0)) for each in others if each.value is not None), default=0.0)


def widened(one: Difference, *doubts: float) -> Difference:
    return one if one.error is None else Difference(one.value, math.hypot(one.error, *doubts))
