"""Measures each side's own values, each with its error. docs/reference/sides.md has the method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.landmarks.lids import excess_error_mm
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.face_frame import MAX_TURN_RAD, level
from streamasym.face.measurement.metrics import Difference, Withheld
from streamasym.face.measurement.scale import Scale
from streamasym.face.measurement.side_lines import AGREED, KINDS, LINES, read_sides
from streamasym.face.measurement.side_metrics import SIDE_VALUES
from streamasym.face.measurement.withholding import points_outside
from streamasym.face.quality.pose import Pose

CALIBRATION_FILE = Path(__file__).with_name("sides_calibration.npz")
_IN_MM = [metric.unit == "mm" for metric in SIDE_VALUES.values()]
_POINTS = [frozenset(np.flatnonzero(line).tolist()) for line in LINES]
# The lines that read the right eye's lids, and the left's.
_OF_LIDS = [
    [row for row, points in enumerate(_POINTS) if points & {Point.LID_UPPER_RIGHT + side, Point.LID_LOWER_RIGHT + side}]
    for side in (0, 1)
]


@dataclass(frozen=True)
class SideCalibration:
    """What tools/fitting/sides.py learns, a row for each of `SIDE_VALUES`.

    `pose_weights` weigh the terms of `read_sides`. A 95 % half-width adds in squares the `floor`, each of the
    `error_covariates` times its `growth`, and for a length, the error of the person's size.
    """

    pose_weights: Floats
    floor: Floats
    growth: Floats

    @cached_property
    def variances(self) -> Floats:
        return np.column_stack([self.floor, self.growth]) ** 2


def measure_sides(
    anatomy: Floats,
    scale: Scale,
    rigid: Pose,
    differences: Mapping[str, Difference],
    error_covariates: Sequence[float],
    frame_size: tuple[int, int],
    lid_doubts_mm: tuple[float, float] = (0.0, 0.0),
) -> dict[str, Difference]:
    """Each of `SIDE_VALUES`, by column and in that order, in agreement with the same face's `differences`."""
    calibration, size_error = shipped_calibration(), scale.size.error
    values = read_face(anatomy, scale.mm_per_px, rigid, differences, calibration.pose_weights)[:, 0].tolist()
    variances = calibration.variances.dot([1.0, *[each * each for each in error_covariates]]).tolist()
    for rows, doubt_mm in zip(_OF_LIDS, lid_doubts_mm, strict=True):
        for row in rows:
            variances[row] += excess_error_mm(doubt_mm) ** 2
    sides = {
        column: Difference(value, math.sqrt(variance + in_mm * (size_error * value) ** 2))
        for column, value, variance, in_mm in zip(SIDE_VALUES, values, variances, _IN_MM, strict=True)
    }
    # Two shut eyes have no difference worth giving, but each has its gap.
    reasons = {name: why for name in AGREED if (why := differences[name].withheld) and why is not Withheld.CLOSED}
    outside = points_outside(anatomy, scale.mm_per_px, frame_size)
    if reasons or outside or not math.isfinite(sum(values)):
        for (column, metric), points, value in zip(SIDE_VALUES.items(), _POINTS, values, strict=True):
            reason = next((reasons[name] for name in metric.rests_on if name in reasons), Withheld.NO)
            if not reason and points & outside:
                reason = Withheld.CUT_OFF
            if not reason and not math.isfinite(value):
                reason = Withheld.CLOSED if metric.min_gap_mm else Withheld.UNCLEAR
            if reason:
                sides[column] = Difference(None, None, reason)
    return sides


def read_face(
    anatomy: Floats, mm_per_px: float, rigid: Pose, differences: Mapping[str, Difference], pose_weights: Floats
) -> Floats:
    """`read_sides` of the points in a picture. A difference that is not given leaves its points as they are."""
    brow, eye, height, reach = [
        math.nan if (one := differences.get(name)) is None or one.value is None else one.value for name in AGREED
    ]
    yaw, pitch = (
        min(max(math.radians(angle), -MAX_TURN_RAD), MAX_TURN_RAD) for angle in (rigid.yaw_deg, rigid.pitch_deg)
    )
    return read_sides(level(anatomy, mm_per_px), (brow, eye, height, reach), (yaw, pitch), LINES, KINDS, pose_weights)


def all_withheld(reason: Withheld) -> dict[str, Difference]:
    return dict.fromkeys(SIDE_VALUES, Difference(None, None, reason))


def error_at_one_size(column: str, found: Difference, size_error: float) -> float | None:
    """The error without that of the person's size, which cancels between values that were measured with one size."""
    if found.value is None or found.error is None or SIDE_VALUES[column].unit != "mm":
        return found.error
    return math.sqrt(max(found.error**2 - (size_error * found.value) ** 2, 0.0))


@cache
def shipped_calibration() -> SideCalibration:
    with np.load(CALIBRATION_FILE) as file:
        return SideCalibration(**file)
