"""A frame of video, the bounds on its size and shape, and the clock that gives it a time."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from streamasym.core.arrays import Pixels

MAX_FRAME_PIXELS = 1920 * 1080
NOMINAL_FPS = 30.0
"""The rate assumed for pictures that carry no time of their own."""

Size = tuple[int, int]
"""Width and height in pixels."""


@dataclass(frozen=True, slots=True)
class Frame:
    """One upright RGB picture with square pixels. `pixels` may be non-contiguous.

    `mirror_tag` says that a tag of its file has the picture shown as a mirror image.
    """

    index: int
    time_s: float
    pixels: Pixels
    mirror_tag: bool = False


def rgb_in(room: Pixels | None, height: int, width: int) -> Pixels:
    """Memory for a picture: the start of the flat `room` if it fits there, or else new."""
    size = 3 * height * width
    return (room[:size] if room is not None and size <= len(room) else np.empty(size, np.uint8)).reshape(
        height, width, 3
    )


def fit_frame(pixels: Pixels, sample_aspect: float = 1.0) -> Pixels:
    """Make the pixels square and no more than MAX_FRAME_PIXELS. A picture that fits is not copied.

    `sample_aspect` is a stored pixel's width over its height.
    """
    height, width = pixels.shape[:2]
    new_width, new_height = fitted_size(width, height, sample_aspect)
    if (new_width, new_height) == (width, height):
        return pixels
    shrinks = new_width < width or new_height < height
    interpolation = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(pixels, (new_width, new_height), interpolation=interpolation)


def fitted_size(width: int, height: int, sample_aspect: float = 1.0) -> Size:
    """The size that `fit_frame` gives a picture."""
    # Stretching the coarser axis loses no detail.
    width, height = round(width * max(sample_aspect, 1)), round(height / min(sample_aspect, 1))
    if width * height > MAX_FRAME_PIXELS:
        scale = math.sqrt(MAX_FRAME_PIXELS / (width * height))
        width, height = (min(max(1, int(side * scale + 1e-9)), MAX_FRAME_PIXELS) for side in (width, height))
    return width, height


class FrameClock:
    """Turns the stamps of a device or file into time that starts at 0, only rises, and keeps true intervals.

    A stamp that is missing, repeats or runs backward counts as one frame period.
    """

    def __init__(self, fps: float | None) -> None:
        self._period_s = 1 / (fps or NOMINAL_FPS)
        self._origin_s: float | None = None
        self._last_s: float | None = None

    def time_s(self, stamp_s: float | None) -> float:
        """The time of the next frame."""
        time_s = 0.0 if self._last_s is None else self._last_s + self._period_s
        if stamp_s is not None:
            if self._origin_s is None or self._last_s is None or stamp_s - self._origin_s <= self._last_s:
                self._origin_s = stamp_s - time_s
            else:
                time_s = stamp_s - self._origin_s
        self._last_s = time_s
        return time_s
