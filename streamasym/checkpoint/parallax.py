"""Measures how far the nose stands out of a face, from the pixels of a frontal and a turned frame.

The landmarks only say where to look. They bring the turned face over the frontal one by an affine map, which can add
no depth, and optical flow finds how each part has really moved. Whatever a flat or bent sheet could have done is taken
out of that motion, and the rest is compared with the relief of the mean face.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Indices, Pixels
from streamasym.core.crop import transform, warp_filtered
from streamasym.face.landmarks import mesh

VIEW_PX = 128
MM_PER_PX = 1.25
# The part of the face that both views show, from the middle between the inner eye corners.
HALF_WIDTH_MM, ABOVE_EYES_MM, BELOW_EYES_MM = 48.0, 28.0, 75.0
# Beyond this the far cheek turns out of sight, and its flow is wrong.
FAR_SIDE_MM = 25.0
CONTRAST_SIGMA_PX = 5.0

MIN_SHIFT, MAX_SHIFT = 0.05, 0.35
MIN_AGREEMENT = 0.35
MIN_MATCH = 0.7
# A curled photo seen nearly edge-on mimics relief, but is far narrower than a head in the first 45 degrees of a turn.
MIN_NARROWING = 0.7


@dataclass(frozen=True, slots=True)
class Parallax:
    """The motion that no sheet explains.

    `shift` is how far it carries a point the way of the turn, per mm that the point stands out: 0 for a photo,
    and about 0.1 for a head turned 15 degrees. `agreement` is its correlation with the relief. `match` is the
    correlation of the two views once the flow is undone; where it is low the flow has failed, and shows nothing.
    """

    shift: float
    agreement: float
    match: float

    @property
    def is_solid(self) -> bool:
        return MIN_SHIFT <= self.shift <= MAX_SHIFT and self.agreement >= MIN_AGREEMENT and self.match >= MIN_MATCH


class FrontalView:
    """A small grey copy of a frontal face, with which turned frames are compared."""

    def __init__(self, pixels: Pixels, points: Floats) -> None:
        inner = points[_inner_points(), :2]
        to_frame = _affine(_mean_face_px()[_inner_points()], inner)
        self._grey = _contrast(pixels, to_frame)
        self._to_frame = to_frame
        self._places = transform(inner, cv2.invertAffineTransform(to_frame))

    def parallax(self, pixels: Pixels, points: Floats, sign: int) -> Parallax:
        """Between this view and a later frame, of the face turned to its left (`sign` 1) or its right (-1)."""
        to_frame = _affine(self._places, points[_inner_points(), :2])
        most, least = np.linalg.svd(to_frame[:, :2] @ np.linalg.pinv(self._to_frame[:, :2]), compute_uv=False)
        if least < MIN_NARROWING * most:
            return Parallax(0.0, 0.0, 0.0)
        turned = _contrast(pixels, to_frame)
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        flow.setFinestScale(0)
        flow.setPatchStride(4)
        moved_px = flow.calc(self._grey, turned, None)  # type: ignore[call-overload]
        columns, rows = np.clip(np.rint(self._places), 0, VIEW_PX - 1).astype(int).T
        across_mm, relief_mm = MM_PER_PX * moved_px[rows, columns, 0], -mesh.mean_face_mm()[_inner_points(), 2]
        near = sign * _from_eyes_mm()[_inner_points(), 0] < FAR_SIDE_MM
        motion, relief = _beyond_a_sheet(self._places[near], np.column_stack([sign * across_mm, relief_mm])[near]).T
        shared, of_relief = float(motion @ relief), float(relief @ relief)
        agreement = shared / math.sqrt((motion @ motion) * of_relief + 1e-9)
        return Parallax(shared / of_relief, agreement, self._match(turned, moved_px, columns[near], rows[near]))

    def _match(self, turned: Pixels, moved_px: Floats, columns: Indices, rows: Indices) -> float:
        grid = np.indices((VIEW_PX, VIEW_PX), np.float32)
        undone = cv2.remap(turned, grid[1] + moved_px[..., 0], grid[0] + moved_px[..., 1], cv2.INTER_LINEAR)
        box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        return float(cv2.matchTemplate(undone[box], self._grey[box], cv2.TM_CCOEFF_NORMED)[0, 0])


def _beyond_a_sheet(places: Floats, values: Floats) -> Floats:
    """What is left of each column without the smooth motion that perspective and a gentle bend give."""
    x, y = (2 * places / VIEW_PX - 1).T
    sheet = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y, x**3])
    return values - sheet @ np.linalg.lstsq(sheet, values, rcond=None)[0]


def _affine(source: Floats, target: Floats) -> Floats:
    return np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target, rcond=None)[0].T


def _contrast(pixels: Pixels, to_frame: Floats) -> Pixels:
    """The view as local contrast, which stays much the same as a face turns under a lamp."""
    cut = warp_filtered(pixels, to_frame, (VIEW_PX, VIEW_PX), most=4)
    level = cv2.cvtColor(cut, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = level / (cv2.GaussianBlur(level, (0, 0), CONTRAST_SIGMA_PX) + 4) - 1
    return np.clip(128 + 300 * detail, 0, 255).astype(np.uint8)


@cache
def _from_eyes_mm() -> Floats:
    face = mesh.mean_face_mm()[:, :2].astype(np.float64)
    return face - face[[mesh.EYE_INNER_RIGHT, mesh.EYE_INNER_LEFT]].mean(axis=0)


@cache
def _mean_face_px() -> Floats:
    return (_from_eyes_mm() - [0, (BELOW_EYES_MM - ABOVE_EYES_MM) / 2]) / MM_PER_PX + VIEW_PX / 2


@cache
def _inner_points() -> Indices:
    x, y = _from_eyes_mm()[: mesh.SURFACE_POINTS].T
    return np.flatnonzero((np.abs(x) < HALF_WIDTH_MM) & (y > -ABOVE_EYES_MM) & (y < BELOW_EYES_MM))
