"""Measures the left-right differences, each with its error. docs/reference/differences.md has the method."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from streamasym.core.arrays import Floats
from streamasym.face.landmarks.lids import excess_error_mm
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement import withholding
from streamasym.face.measurement.face_frame import level, read_metrics
from streamasym.face.measurement.metrics import METRICS, Difference, Withheld
from streamasym.face.quality.occlusion import UNOCCLUDED, Occlusion
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality

CALIBRATION_FILE = Path(__file__).with_name("differences_calibration.npz")
CAUSES = (Withheld.TURNED, Withheld.NODDING, Withheld.SMALL, Withheld.BLURRED, Withheld.SIDE_LIT)
# A metric is withheld once the conditions make its error this many times that of an ideal photo.
MAX_ERROR_GROWTH = 5.0
# Beyond this yaw the error grows faster than the turn.
STEEPER_FROM_DEG = 20.0


@dataclass(frozen=True)
class DifferenceCalibration:
    """What tools/fitting/differences.py learns, a row for each metric.

    `turn_weights` weigh the terms of `read_metrics`. A 95 % half-width adds in squares the `floor`, each of
    `error_covariates` times its `growth`, and the value times its `share`.
    """

    turn_weights: Floats
    floor: Floats
    growth: Floats
    share: Floats


def measure_differences(
    anatomy: Floats,
    mm_per_px: float,
    rigid: Pose,
    pose: Pose,
    quality: Quality,
    side_light: float,
    frame_size: tuple[int, int],
    occlusion: Occlusion = UNOCCLUDED,
    lid_doubts_mm: tuple[float, float] = (0.0, 0.0),
) -> dict[str, Difference]:
    """Each of `METRICS`, by name and in that order. `frame_size` is (width, height).

    Turns are undone by the `rigid` pose, since the calibrated one would take part of a real deviation for a turn.
    """
    if reason := withholding.reason_for_all(pose, quality, side_light, mm_per_px):
        return {metric.name: Difference(None, None, reason) for metric in METRICS}

    calibration, face_mm = shipped_calibration(), level(anatomy, mm_per_px)
    values, terms = read_metrics(face_mm, math.radians(rigid.yaw_deg), math.radians(rigid.pitch_deg))
    values -= np.vecdot(terms, calibration.turn_weights)
    added = calibration.growth * error_covariates(pose, quality, side_light, mm_per_px)
    reasons = withholding.reasons_by_metric(anatomy, face_mm, mm_per_px, frame_size, occlusion)
    lids_mm = math.hypot(*map(excess_error_mm, lid_doubts_mm))
    doubts = [lids_mm if Point.LID_UPPER_RIGHT in metric.points else 0.0 for metric in METRICS]
    rows = zip(
        values.tolist(), calibration.floor.tolist(), added.tolist(), calibration.share.tolist(), doubts, strict=True
    )
    return {
        metric.name: Difference(None, None, reason) if reason else _with_error(*row)
        for metric, reason, row in zip(METRICS, reasons, rows, strict=True)
    }


def error_covariates(pose: Pose, quality: Quality, side_light: float, scale_mm_per_px: float) -> list[float]:
    """How much there is of each of `CAUSES`; all are zero in an ideal photo."""
    turned = abs(pose.yaw_deg) * math.hypot(1, pose.yaw_deg / STEEPER_FROM_DEG)
    return [turned, abs(pose.pitch_deg), scale_mm_per_px, 1 - quality.sharpness, abs(side_light)]


@cache
def shipped_calibration() -> DifferenceCalibration:
    with np.load(CALIBRATION_FILE) as file:
        return DifferenceCalibration(**file)


def _with_error(value: float, floor: float, added: list[float], share: float, doubt: float) -> Difference:
    if not math.isfinite(value):
        return Difference(None, None, Withheld.UNCLEAR)
    error = math.hypot(floor, *added)
    if error > MAX_ERROR_GROWTH * floor:
        return Difference(None, None, CAUSES[added.index(max(added))])
    return Difference(value, math.hypot(error, share * value, doubt))
