"""A frame of video, and the bounds on its size and shape."""

import math
from dataclasses import dataclass

import cv2

from streamasym.core.arrays import Pixels

MAX_FRAME_PIXELS = 1920 * 1080
NOMINAL_FPS = 30.0
"""The rate assumed for pictures that carry no time of their own."""


@dataclass(frozen=True, slots=True)
class Frame:
    """One upright RGB picture with square pixels. `pixels` may be non-contiguous."""

    index: int
    time_s: float
    pixels: Pixels


def fit_frame(pixels: Pixels, sample_aspect: float = 1.0) -> Pixels:
    """Make the pixels square and no more than MAX_FRAME_PIXELS. A picture that fits is not copied.

    `sample_aspect` is a stored pixel's width over its height.
    """
    height, width = pixels.shape[:2]
    if sample_aspect == 1 and width * height <= MAX_FRAME_PIXELS:
        return pixels
    # Stretching the coarser axis loses no detail.
    new_width = round(width * max(sample_aspect, 1))
    new_height = round(height / min(sample_aspect, 1))
    if new_width * new_height > MAX_FRAME_PIXELS:
        scale = math.sqrt(MAX_FRAME_PIXELS / (new_width * new_height))
        new_width, new_height = (
            min(max(1, int(side * scale + 1e-9)), MAX_FRAME_PIXELS) for side in (new_width, new_height)
        )
    shrinks = new_width < width or new_height < height
    interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(pixels, (new_width, new_height), interpolation=interpolation)
