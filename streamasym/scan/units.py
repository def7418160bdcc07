"""Tells a file's unit from the size of the face in it."""

from dataclasses import dataclass

from streamasym.errors import InputError

MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
# From an infant's face to the largest adult's, as a share of the typical one.
SMALLEST_FACE, LARGEST_FACE = 0.6, 1.35


@dataclass(frozen=True, slots=True)
class Units:
    """With `name` None no unit fits: the face is taken to be of typical size, and every length is approximate."""

    name: str | None
    mm_per_unit: float

    @property
    def approximate(self) -> bool:
        return self.name is None


def infer_units(typical_mm_per_unit: float, stated: str = "auto") -> Units:
    """`typical_mm_per_unit` is the scale at which the face would be of typical size."""
    if stated != "auto":
        size = MM_PER_UNIT[stated] / typical_mm_per_unit
        if not SMALLEST_FACE / 2 <= size <= LARGEST_FACE * 2:
            rounded = float(f"{size:.2g}")
            raise InputError(f"in {stated}, the face would be {rounded:g} times the typical size; check --units")
        return Units(stated, MM_PER_UNIT[stated])
    for name, mm_per_unit in MM_PER_UNIT.items():
        if SMALLEST_FACE <= mm_per_unit / typical_mm_per_unit <= LARGEST_FACE:
            return Units(name, mm_per_unit)
    return Units(None, typical_mm_per_unit)
