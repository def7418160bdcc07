"""Boxes, translucent sprites and smooth lines. Everything is clipped to the picture it is drawn on."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.views.theme import Colour

_SUBPIXEL_BITS = 4


@dataclass(frozen=True, slots=True)
class Box:
    """A rectangle of whole pixels. `right` and `bottom` lie just outside it."""

    x: int
    y: int
    width: int
    height: int

    @property
    def right(self) -> int:
        return self.x + self.width

    @property
    def bottom(self) -> int:
        return self.y + self.height

    @property
    def middle_x(self) -> int:
        return self.x + self.width // 2

    @property
    def middle_y(self) -> int:
        return self.y + self.height // 2

    def of(self, canvas: Pixels) -> Pixels:
        """The view of a canvas that this box, which must lie inside it, covers."""
        return canvas[self.y : self.bottom, self.x : self.right]

    def overlaps(self, other: "Box") -> bool:
        return self.x < other.right and other.x < self.right and self.y < other.bottom and other.y < self.bottom


@dataclass(frozen=True, slots=True)
class Sprite:
    """A translucent picture: `light` is added to the share `through` (of 255) of what lies behind."""

    light: Pixels
    through: Pixels

    @classmethod
    def of_mask(cls, mask: Pixels, colour: Colour) -> Self:
        cover = cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB)
        return cls(cv2.multiply(cover, np.array([[*colour, 0]], float).T, scale=1 / 255), 255 - cover)

    def draw(self, canvas: Pixels, x: int, y: int) -> None:
        """Lay the sprite on the canvas with its top left corner at (x, y)."""
        left, top = max(x, 0), max(y, 0)
        right, bottom = min(x + self.light.shape[1], canvas.shape[1]), min(y + self.light.shape[0], canvas.shape[0])
        if left < right and top < bottom:
            behind, part = canvas[top:bottom, left:right], np.s_[top - y : bottom - y, left - x : right - x]
            cv2.multiply(behind, self.through[part], dst=behind, scale=1 / 255)
            cv2.add(behind, self.light[part], dst=behind)


def plate(canvas: Pixels, box: Box, colour: Colour, radius_px: int, opacity: float = 1.0) -> None:
    """Fill a box with rounded corners."""
    _plate(box.width, box.height, colour, radius_px, opacity).draw(canvas, box.x, box.y)


def dot(canvas: Pixels, x: float, y: float, radius_px: float, colour: Colour) -> None:
    unit = 1 << _SUBPIXEL_BITS
    centre = round(x * unit), round(y * unit)
    cv2.circle(canvas, centre, round(radius_px * unit), colour, cv2.FILLED, cv2.LINE_AA, _SUBPIXEL_BITS)


def lines(canvas: Pixels, paths: Floats, colour: Colour, width_px: int = 1, *, closed: bool = False) -> None:
    """Join the points of one (n, 2) path, or of each of several."""
    fixed = np.rint(paths * (1 << _SUBPIXEL_BITS)).astype(np.int32).reshape(-1, *paths.shape[-2:])
    cv2.polylines(canvas, list(fixed), closed, colour, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)


def round_corners(canvas: Pixels, box: Box, around: Colour, radius_px: int) -> None:
    """Round off what is drawn in a box, by painting its corners in the colour around it."""
    for index, corner in enumerate(_corners(around, radius_px)):
        corner.draw(
            canvas, box.right - radius_px if index % 2 else box.x, box.bottom - radius_px if index > 1 else box.y
        )


def _rounded_mask(width: int, height: int, radius_px: int) -> Floats:
    beyond_x, beyond_y = (
        np.maximum(np.abs(np.arange(side) - (side - 1) / 2) - (side / 2 - radius_px), 0) for side in (width, height)
    )
    return np.clip(radius_px + 0.5 - np.hypot(beyond_x, beyond_y[:, None]), 0, 1)


@lru_cache(maxsize=256)
def _plate(width: int, height: int, colour: Colour, radius_px: int, opacity: float) -> Sprite:
    return Sprite.of_mask(np.rint(_rounded_mask(width, height, radius_px) * 255 * opacity).astype(np.uint8), colour)


@lru_cache(maxsize=16)
def _corners(colour: Colour, radius_px: int) -> list[Sprite]:
    outside = np.rint(255 - 255 * _rounded_mask(2 * radius_px, 2 * radius_px, radius_px)).astype(np.uint8)
    return [Sprite.of_mask(corner.copy(), colour) for half in np.vsplit(outside, 2) for corner in np.hsplit(half, 2)]
