"""Measures how far the nose stands out of a face, from the pixels of a frontal and a turned frame.

The landmarks only say where to look. They bring the turned face over the frontal one by a homography, which can add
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
from streamasym.face import mesh

VIEW_PX = 128
MM_PER_PX = 1.25
# The part of the face that both views show, from the middle between the inner eye corners.
HALF_WIDTH_MM, ABOVE_EYES_MM, BELOW_EYES_MM = 48.0, 28.0, 75.0
CONTRAST_SIGMA_PX = 5.0

LEAST_SHIFT_MM_PER_MM = 0.1
LEAST_AGREEMENT = 0.5


@dataclass(frozen=True, slots=True)
class Parallax:
    """The motion that no sheet explains.

    `shift` is how far it carries a point toward the subject's left, per mm that the point stands out: the sine of the
    turn for a solid head, and 0 for a photo. `agreement` is its correlation with the relief, of the same sign.
    """

    shift: float
    agreement: float

    def shows_turn(self, sign: int) -> bool:
        """Whether a solid head turned to its left (1) or its right (-1)."""
        return sign * self.shift >= LEAST_SHIFT_MM_PER_MM and sign * self.agreement >= LEAST_AGREEMENT


class FrontalView:
    """A small grey copy of a frontal face, with which turned frames are compared."""

    def __init__(self, pixels: Pixels, points: Floats) -> None:
        inner = points[_inner_points(), :2].astype(np.float64)
        upright = _mean_face_px()[_inner_points()]
        to_frame = np.linalg.lstsq(np.column_stack([upright, np.ones(len(upright))]), inner, rcond=None)[0].T
        self._grey = _contrast(_cut(pixels, to_frame, VIEW_PX))
        self._places = transform(inner, cv2.invertAffineTransform(to_frame))

    def parallax(self, pixels: Pixels, points: Floats) -> Parallax:
        """Between this view and a later frame of the same face."""
        to_frame, _ = cv2.findHomography(self._places, points[_inner_points(), :2].astype(np.float64))
        if to_frame is None:
            return Parallax(0.0, 0.0)
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        flow.setFinestScale(1)
        flow.setPatchStride(2)
        moved = flow.calc(self._grey, _contrast(_lay_over(pixels, to_frame)), None)  # type: ignore[call-overload]
        across_px = cv2.remap(moved[..., 0], self._places[None].astype(np.float32), None, cv2.INTER_LINEAR)[0]  # type: ignore[call-overload]
        relief_mm = -mesh.mean_face_mm()[_inner_points(), 2]
        motion, relief = _beyond_a_sheet(self._places, np.column_stack([across_px * MM_PER_PX, relief_mm])).T
        shared = float(motion @ relief)
        return Parallax(
            shared / float(relief @ relief), shared / math.sqrt((motion @ motion) * (relief @ relief) + 1e-9)
        )


def _beyond_a_sheet(places: Floats, values: Floats) -> Floats:
    """What is left of each column once any cubic surface, and a sharper curl about the upright axis, are taken out."""
    x, y = (2 * places / VIEW_PX - 1).T
    cubic = [x**across * y**down for across in range(4) for down in range(4 - across)]
    sheet = np.column_stack([*cubic, x**4, np.abs(x)])
    return values - sheet @ np.linalg.lstsq(sheet, values, rcond=None)[0]


def _lay_over(pixels: Pixels, to_frame: Floats) -> Pixels:
    """The view through a homography. A filtered cut comes first, so that a large face does not alias."""
    corners = np.array([[[0, 0], [VIEW_PX, 0], [0, VIEW_PX], [VIEW_PX, VIEW_PX]]], np.float64)
    reached = cv2.perspectiveTransform(corners, to_frame)[0]
    side_px = VIEW_PX * 3 // 2
    (left, top), step = reached.min(axis=0), max(np.ptp(reached, axis=0).max(), 1) / side_px
    cut = np.array([[step, 0, left], [0, step, top], [0, 0, 1]])
    return cv2.warpPerspective(
        _cut(pixels, cut[:2], side_px),
        np.linalg.solve(cut, to_frame),
        (VIEW_PX, VIEW_PX),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def _cut(pixels: Pixels, to_frame: Floats, side_px: int) -> Pixels:
    return cv2.cvtColor(warp_filtered(pixels, to_frame, (side_px, side_px), most=4), cv2.COLOR_RGB2GRAY)


def _contrast(grey: Pixels) -> Pixels:
    """Local contrast, which stays much the same as a face turns under a lamp."""
    level = grey.astype(np.float32)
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
