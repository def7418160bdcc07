"""The D-face's size as a translucent heat map, warped back onto the face it came from."""

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.asymfaces import unfold
from streamasym.core.crop import transform
from streamasym.core.normalise import FACE_PX
from streamasym.views import theme
from streamasym.views.shapes import Sprite

FULL_HEAT_GREY_LEVELS = 80.0
MAX_OPACITY = 0.72
_CELLS = FACE_PX // 2
_CELL_TO_FACE = np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]])
_CORNERS = np.array([[0, 0], [_CELLS, 0], [0, _CELLS], [_CELLS, _CELLS]], float)


def _soft_oval() -> Floats:
    """One in the middle and zero at the rim, narrowing toward the chin."""
    down, across = np.mgrid[-1 : 1 : _CELLS * 1j, -1 : 1 : _CELLS * 1j]
    across = across * (1 + 0.35 * np.maximum(down, 0) ** 2)
    inside = np.clip((1 - (np.abs(across) ** 3 + np.abs(down) ** 3) ** (1 / 3)) / 0.3, 0, 1)
    return (inside * inside * (3 - 2 * inside)).astype(np.float32)


_OVAL = _soft_oval()
_OPACITY = (255 * MAX_OPACITY * np.clip(np.arange(256) / 110, 0, 1) ** 1.2).astype(np.float32)


def draw_heat(picture: Pixels, dh: Floats, face_to_picture: Floats) -> None:
    """Tint a face by |Dh|, given the 2x3 map from its normalised image. Where the sides agree it stays clear."""
    matrix = face_to_picture @ _CELL_TO_FACE
    corners = transform(_CORNERS, matrix)
    left, top = np.maximum(corners.min(axis=0), 0).astype(int).tolist()
    right, bottom = np.minimum(corners.max(axis=0), picture.shape[1::-1]).astype(int).tolist()
    if right <= left or bottom <= top:
        return
    size = cv2.resize(np.abs(dh), (_CELLS // 2, _CELLS), interpolation=cv2.INTER_AREA)
    levels = cv2.convertScaleAbs(cv2.GaussianBlur(unfold(size), (7, 7), 1.4), alpha=255 / FULL_HEAT_GREY_LEVELS)
    cover = (cv2.LUT(levels, _OPACITY) * _OVAL).astype(np.uint8)
    light = cv2.multiply(cv2.applyColorMap(levels, theme.HEAT), cv2.cvtColor(cover, cv2.COLOR_GRAY2RGB), scale=1 / 255)
    matrix[:, 2] -= left, top
    light, through = (cv2.warpAffine(layer, matrix, (right - left, bottom - top)) for layer in (light, cover))
    Sprite(light, cv2.cvtColor(255 - through, cv2.COLOR_GRAY2RGB)).draw(picture, left, top)
