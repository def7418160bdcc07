"""Square, turned windows on an image."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels


@dataclass(frozen=True, slots=True)
class Crop:
    """A square with its centre at (x, y), whose rows run at `angle_rad` clockwise from the image's."""

    x: float
    y: float
    side_px: float
    angle_rad: float = 0.0

    def matrix(self, size: int) -> Floats:
        """The 2x3 map from the pixels of a `size` x `size` picture of this crop to the image's."""
        scale, middle = self.side_px / size, (size - 1) / 2
        cos, sin = scale * math.cos(self.angle_rad), scale * math.sin(self.angle_rad)
        return np.array([[cos, -sin, self.x - middle * (cos - sin)], [sin, cos, self.y - middle * (sin + cos)]])

    def snapped(self) -> "Crop":
        """Rounded to a grid that a mirror keeps, so that rounding noise cannot grow from one crop to the next."""
        x, y, side_px = (round(4 * value) / 4 for value in (self.x, self.y, self.side_px))
        return Crop(x, y, max(side_px, 1.0), round(self.angle_rad * 1000 / math.pi) * math.pi / 1000)

    def offset_from(self, other: "Crop") -> float:
        """How far the two differ in place, size or angle, as a share of the side."""
        turn_rad = abs(math.remainder(self.angle_rad - other.angle_rad, math.tau))
        shift_px = math.hypot(self.x - other.x, self.y - other.y)
        return max(shift_px / self.side_px, abs(math.log(self.side_px / other.side_px)) / 2, turn_rad / 2)

    def covers(self, other: "Crop") -> bool:
        """Whether the two are about the same thing: either's centre lies well inside the other."""
        return math.hypot(self.x - other.x, self.y - other.y) < 0.25 * max(self.side_px, other.side_px)


def warp(image: Pixels, matrix: Floats, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE) -> Pixels:
    """Sample a (width, height) picture through `matrix`, the map from its pixels to the image's."""
    return cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def warp_filtered(
    image: Pixels, matrix: Floats, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE, most: int = 8
) -> Pixels:
    """`warp` without aliasing: each pixel is the mean of up to `most` x `most` samples."""
    shrink = math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))
    samples = min(most, math.ceil(shrink - 0.5))
    if samples <= 1:
        return warp(image, matrix, size, border)
    first = (1 / samples - 1) / 2
    fine = matrix @ np.array([[1 / samples, 0, first], [0, 1 / samples, first], [0, 0, 1]])
    large = warp(image, fine, (size[0] * samples, size[1] * samples), border)
    return cv2.resize(large, size, interpolation=cv2.INTER_AREA)


def transform(points: Floats, matrix: Floats) -> Floats:
    """Apply a 2x3 map to (..., 2) points."""
    return points @ matrix[:, :2].T + matrix[:, 2]
