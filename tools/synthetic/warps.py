"""Local one-sided warps of real photos, by a known amount."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

RIGID_SHARE = 0.3
"""Within this share of its radius a warp is a pure shift, so a point need not lie exactly at its centre."""


@dataclass(frozen=True)
class Warp:
    """Moves the skin at `centre_px` by `shift_px`, fading smoothly to nothing at `radius_px` from where it lands.

    `radius_px` is one length, or two: along the image's x and y. The picture folds if the shift exceeds 0.45 radii.
    """

    centre_px: np.ndarray
    shift_px: np.ndarray
    radius_px: float | np.ndarray

    def apply(self, image: np.ndarray) -> np.ndarray:
        """A warped copy. Pixels beyond the radius are untouched."""
        landing, size = np.add(self.centre_px, self.shift_px), image.shape[1::-1]
        left, top = np.clip(np.floor(landing - self.radius_px), 0, size).astype(int)
        right, bottom = np.clip(np.ceil(landing + self.radius_px) + 1, 0, size).astype(int)
        warped = image.copy()
        if right > left and bottom > top:
            targets = np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), axis=-1)
            sources = (targets - self._shift_into(targets)).astype(np.float32)
            warped[top:bottom, left:right] = cv2.remap(
                image, sources[..., 0], sources[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )
        return warped

    def move(self, points_px: np.ndarray) -> np.ndarray:
        """Where (n, 2) points of the original lie in the warped copy."""
        low, high = np.zeros((len(points_px), 1)), np.ones((len(points_px), 1))
        for _ in range(30):
            share = (low + high) / 2
            further = self._weight(points_px + share * self.shift_px) > share
            low, high = np.where(further, share, low), np.where(further, high, share)
        return points_px + share * self.shift_px

    def _shift_into(self, targets_px: np.ndarray) -> np.ndarray:
        return self._weight(targets_px) * self.shift_px

    def _weight(self, targets_px: np.ndarray) -> np.ndarray:
        offsets = (targets_px - self.centre_px - self.shift_px) / self.radius_px
        inward = np.clip((1 - np.linalg.norm(offsets, axis=-1, keepdims=True)) / (1 - RIGID_SHARE), 0, 1)
        return inward**2 * (3 - 2 * inward)


def droop(image: np.ndarray, lid_px: np.ndarray, drop_px: float) -> np.ndarray:
    """A copy in which an upper lid has slid down over an eye that stays put, as in ptosis.

    `lid_px` is five points along the lid's margin from corner to corner; the middle one drops by `drop_px`.
    """
    x, y = lid_px[np.argsort(lid_px[:, 0])].T
    width = x[-1] - x[0]
    columns, rows = np.meshgrid(*(np.arange(length, dtype=np.float32) for length in image.shape[1::-1]))
    across = np.clip(columns[0], x[0], x[-1])
    drop = drop_px * (across - x[0]) * (x[-1] - across) / ((x[2] - x[0]) * (x[-1] - x[2]))
    # The lashes' dark line reaches a little below the margin, and comes along.
    above = PchipInterpolator(x, y)(across) + drop + 0.015 * width - rows
    sources = (rows - drop * np.clip(1.15 - above / (0.5 * width), 0, 1)).astype(np.float32)
    lid = cv2.remap(image, columns, sources, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    cover = np.clip(above + 0.5, 0, 1).astype(np.float32)
    return cv2.blendLinear(lid, image, cover, 1 - cover)
