"""The left-right differences that are reported, and what each means."""

from dataclasses import dataclass

import msgspec


@dataclass(frozen=True)
class Figure:
    """`name` is its column and key; `positive` says what a value above zero means."""

    name: str
    unit: str
    label: str
    positive: str


FIGURES = (
    Figure("brow_height_mm", "mm", "Brow height", "the left brow is higher"),
    Figure("eye_opening_mm", "mm", "Eye opening", "the left eye is wider open"),
    Figure("canthal_tilt_deg", "°", "Canthal tilt", "the left eye slants up more toward its outer corner"),
    Figure("nose_wing_mm", "mm", "Nose wing", "the left wing is further from the midline"),
    Figure("mouth_height_mm", "mm", "Mouth corner height", "the left corner is higher"),
    Figure("mouth_reach_mm", "mm", "Mouth corner reach", "the left corner is further from the midline"),
    Figure("chin_deviation_mm", "mm", "Chin deviation", "the chin lies to the left of the midline"),
)


class Difference(msgspec.Struct, frozen=True, array_like=True):
    """A value and the half-width of its 95 % interval; or neither, and the reason why it is `withheld`."""

    value: float | None
    error: float | None
    withheld: str = ""
