"""The 95 % error of a movement. A face is compared with itself, so this is far below the error of a resting value."""

from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.measurement.errors import Z_95, half_width
from streamasym.face.movement.actions import COLUMNS
from streamasym.face.movement.results import Expression

ERRORS_FILE = Path(__file__).with_name("errors.npz")


def covariates(distances_mm: Floats, mm_per_px: float, turn_deg: float, aslant_deg: float) -> Floats:
    """A row for the right side's distance, the left's, and the difference of two even sides.

    `turn_deg` is the head's turn since rest, and `aslant_deg` how far it is from facing the camera, at which a
    move in depth passes for one across.
    """
    own_mm = np.r_[distances_mm, distances_mm.mean()]
    uneven_mm = np.ptp(distances_mm) * np.array([1, 1, 0])
    common = np.broadcast_to([1.0, mm_per_px, turn_deg, turn_deg**2, aslant_deg], (3, 5))
    return np.column_stack([common, own_mm, own_mm * aslant_deg, uneven_mm])


def errors_mm(expression: Expression, conditions: Floats) -> Floats:
    """For each row of `covariates`. Their squares add, with weights that tools/fitting/motion_ranges.py learns."""
    return half_width(shipped_weights()[COLUMNS[expression], [0, 0, 1]], conditions)


@cache
def shipped_weights() -> Floats:
    """(`COLUMNS`, 2, covariates): for a side, and for the difference. The file has their squares."""
    with np.load(ERRORS_FILE) as file:
        return np.sqrt(file["weights"])


def error_of_mean(values: Floats) -> Floats:
    """What the scatter of repeats, along the first axis, adds to the error of their mean. One repeat shows none."""
    return Z_95 * values.std(axis=0) / np.sqrt(max(len(values) - 1, 1))
