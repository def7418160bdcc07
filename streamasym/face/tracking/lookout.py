"""Decides when the detector is worth running, which costs as much as five frames of a face.

The picture is compared with that of the last search, not with the last frame, so that a slow change adds up.
"""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Pixels
from streamasym.core.crop import Crop

# The soonest that a changed picture is searched again, without a followed face and beside one.
ALONE_EVERY_S, BESIDE_EVERY_S = 0.19, 0.5
COMPARE_EVERY_S, UNCHANGED_EVERY_S = 0.09, 2.0
# For so long after a face, or something like one, was last seen, every frame is searched.
ALERT_S = 0.5
# Along the picture's length. The smallest face that the detector finds is wider than a cell.
CELLS, SAMPLES = 32, 4
# The change in a cell's mean green level that counts, as a share of the picture's. Beside a face it is more than the
# sitter's shadow makes. Without one it may be as little as a camera's noise allows, which the median change tells.
BESIDE_SHARE, LEAST_SHARE, MOST_SHARE, NOISE_PEAK = 0.06, 0.02, 0.06, 7.0
# A few pixels are compared on every frame. When they differ by so many levels on average, it is another picture.
GLIMPSE_PX, CUT_LEVELS = (12, 8), 10
# Keeps the noise of a black picture from counting as change.
DARK_LEVEL = 20.0


class Lookout:
    """The same frames get the same answers. One that is `strict` searches beside a face even if nothing has changed."""

    def __init__(self, *, strict: bool = False) -> None:
        self._strict = strict
        self._searched_s = self._compared_s = self._seen_s = -math.inf
        self._cells: Floats = np.empty((0, 0), np.float32)
        self._glimpse: Pixels = np.zeros((*GLIMPSE_PX[::-1], 3), np.uint8)
        self._followed: Sequence[Crop] = ()

    def is_due(self, image: Pixels, time_s: float, followed: Sequence[Crop]) -> bool:
        """Whether to search this frame, in which these faces were followed."""
        since_s = time_s - self._searched_s
        if followed:
            self._seen_s = time_s
        if not 0 <= since_s < UNCHANGED_EVERY_S:
            return True
        if followed:
            if time_s - self._compared_s < BESIDE_EVERY_S:
                return False
            self._compared_s = time_s
            return self._strict or self._changes(image, followed).max() > BESIDE_SHARE
        if time_s - self._seen_s < ALERT_S:
            return True
        if self._is_cut(image):
            return True
        if since_s < ALONE_EVERY_S or time_s - self._compared_s < COMPARE_EVERY_S:
            return False
        self._compared_s, changes = time_s, self._changes(image, followed)
        return (most := changes.max()) > LEAST_SHARE and most > min(NOISE_PEAK * np.median(changes), MOST_SHARE)

    def note_search(self, image: Pixels, time_s: float, followed: Sequence[Crop], *, saw_something: bool) -> None:
        """`followed` are the faces after the search."""
        self._searched_s = self._compared_s = time_s
        self._cells, self._glimpse, self._followed = _cells_of(image), _glimpse_of(image), followed
        if saw_something:
            self._seen_s = time_s

    def _is_cut(self, image: Pixels) -> bool:
        return cv2.norm(_glimpse_of(image), self._glimpse, cv2.NORM_L1) > CUT_LEVELS * self._glimpse.size

    def _changes(self, image: Pixels, followed: Sequence[Crop]) -> Floats:
        """In each cell since the last search, but for those of the followed heads and the bodies below them."""
        cells = _cells_of(image)
        if cells.shape != self._cells.shape:
            return np.full_like(cells, np.inf)
        changes = cv2.absdiff(cells, self._cells) / (cv2.mean(cells)[0] + DARK_LEVEL)
        per_px = CELLS / max(image.shape)
        for crop in (*followed, *self._followed) if followed else ():
            x, y, half = crop.x * per_px, crop.y * per_px, crop.side_px * per_px / 2
            for top, reach in ((y - half, half), (y + half / 2, 2 * half)):
                changes[max(int(top), 0) :, max(int(x - reach), 0) : max(math.ceil(x + reach), 0)] = 0
        return changes


def _glimpse_of(image: Pixels) -> Pixels:
    return cv2.resize(image, GLIMPSE_PX)


def _cells_of(image: Pixels) -> Floats:
    width, height = (max(round(CELLS * side / max(image.shape)), 1) for side in image.shape[1::-1])
    sampled = cv2.resize(image, (SAMPLES * width, SAMPLES * height))
    return cv2.resize(sampled[..., 1].astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
