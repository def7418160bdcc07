"""The left-right differences that are reported, and what each means."""

from dataclasses import dataclass

import msgspec


@dataclass(frozen=True)
class Metric:
    """`name` is its column and key; `positive` says what a value above zero means."""

    name: str
    unit: str
    label: str
    positive: str


METRICS = (
    Metric("brow_height_mm", "mm", "Brow height", "the left brow is higher"),
    Metric("eye_opening_mm", "mm", "Eye opening", "the left eye is wider open"),
    Metric("canthal_tilt_deg", "°", "Canthal tilt", "the left eye slants up more toward its outer corner"),
    Metric("nose_wing_mm", "mm", "Nose wing", "the left wing is further from the midline"),
    Metric("mouth_height_mm", "mm", "Mouth corner height", "the left corner is higher"),
    Metric("mouth_reach_mm", "mm", "Mouth corner reach", "the left corner is further from the midline"),
    Metric("chin_deviation_mm", "mm", "Chin deviation", "the chin lies to the left of the midline"),
)


class Difference(msgspec.Struct, frozen=True, array_like=True):
    """A value and the half-width of its 95 % interval; or neither, and the reason why it is `withheld`."""

    value: float | None
    error: float | None
    withheld: str = ""
