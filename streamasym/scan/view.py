"""Ray-cast pictures of a scan, seen along a frame's z axis."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.scan.frame import Frame
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.strays import past_strays

SKIN = np.array([232, 190, 168])
BACKGROUND = 60
# Hollows are shaded darker, as they are in soft light; a hollow this deep loses about two thirds.
HOLLOW_MM, HOLLOW_WIDTH_MM = 6.0, 7.0


@dataclass(frozen=True, eq=False)
class View:
    """`height_mm` is z at each pixel, NaN off the surface. The middle of the picture is the frame's origin."""

    frame: Frame
    mm_per_px: float
    height_mm: Floats

    @property
    def points_mm(self) -> Floats:
        """(rows, columns, 3), in the frame."""
        return np.dstack([*plane_mm(len(self.height_mm), self.mm_per_px), self.height_mm])

    def place_mm(self, pixels: Floats) -> Floats:
        """(x, y) in the frame, of (column, row)."""
        return (pixels[..., :2] - (len(self.height_mm) - 1) / 2) * [self.mm_per_px, -self.mm_per_px]

    def pixel_of(self, points_mm: Floats) -> Floats:
        return points_mm[..., :2] / [self.mm_per_px, -self.mm_per_px] + (len(self.height_mm) - 1) / 2

    def normals(self, sigma_mm: float) -> Floats:
        """Unit normals toward the viewer, after smoothing."""
        down, across = np.gradient(blur_known(self.height_mm, sigma_mm / self.mm_per_px), self.mm_per_px)
        normals = np.nan_to_num(np.dstack([-across, down, np.ones_like(down)]))
        return normals / np.linalg.norm(normals, axis=-1, keepdims=True)

    def shading(self, sigma_mm: float = 0.8) -> Floats:
        """From 0 to 1, under a light ahead and above that favours neither side."""
        normals = self.normals(sigma_mm)
        hollow_mm = np.maximum(blur_known(self.height_mm, HOLLOW_WIDTH_MM / self.mm_per_px) - self.height_mm, 0)
        return (0.25 + 0.75 * np.maximum(normals @ [0, 0.42, 0.9], 0)) * (0.3 + 0.7 * np.exp(-hollow_mm / HOLLOW_MM))

    def picture(self, sigma_mm: float = 0.8) -> Pixels:
        return np.nan_to_num(self.shading(sigma_mm)[..., None] * SKIN, nan=BACKGROUND).astype(np.uint8)


def look(probe: RayCaster, frame: Frame, side_mm: float, pixels: int, near_mm: float, far_mm: float) -> View:
    """A square view of whatever lies between z = `near_mm` and z = `far_mm`, but for stray pieces."""
    x, y = plane_mm(pixels, side_mm / pixels)

    def heights_from(start_mm: Floats) -> Floats:
        height_mm = start_mm - probe.cast(frame, np.dstack([x, y, start_mm]), np.array([0.0, 0, -1]))
        return np.where(height_mm >= far_mm, height_mm, np.nan)

    return View(frame, side_mm / pixels, past_strays(heights_from, np.full_like(x, near_mm), (side_mm / pixels) ** 2))


def blur_known(values: Floats, sigma: float | tuple[float, float]) -> Floats:
    """A Gaussian mean over the cells that are not NaN, of `sigma` cells (across, down). It reaches into holes."""
    across, down = sigma if isinstance(sigma, tuple) else (sigma, sigma)
    known = np.isfinite(values)
    total, weight = (
        cv2.GaussianBlur(plane, (0, 0), sigmaX=max(across, 0.3), sigmaY=max(down, 0.3), borderType=cv2.BORDER_CONSTANT)
        for plane in (np.where(known, values, 0), known.astype(float))
    )
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 1e-6)


def plane_mm(pixels: int, mm_per_px: float) -> tuple[Floats, Floats]:
    """x and y at each pixel of a square picture about the origin."""
    steps = (np.arange(pixels) - (pixels - 1) / 2) * mm_per_px
    x, y = np.meshgrid(steps, -steps)
    return x, y
