"""Leaves out the dark frames of an infrared camera, which lights its lamp for every second frame only.

The mark of such a camera is lit, dark, lit, dark, with the two lit frames alike. A fade, a dark room, a cut and a
single black frame do not show it, and keep every frame.
"""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

import cv2

from streamasym.core.arrays import Pixels
from streamasym.errors import InputError
from streamasym.media.frame import Frame

THUMBNAIL_PX = 16
MAX_DARK_SHARE = 0.5
"""Of the lit frame's mean level. Daylight keeps the dark frames from being black."""
MIN_DROP_LEVELS = 6
"""More than the noise of a dark room."""
MAX_LIT_CHANGE = 0.25
"""The mean difference between two lit frames, as a share of their level."""
MAX_ALIKE_IN_A_ROW = 2
"""A frame that is lost on the way brings two lit or two dark ones together."""


def without_dark_frames(frames: Generator[Frame, None, None]) -> Generator[Frame, None, None]:
    """A frame that is left out leaves its number unused. Only a sudden darkening is delayed, by up to two frames."""
    held: list[Frame] = []
    lit: Pixels | None = None
    lit_index, flashing_until = 0, -1
    try:
        with closing(frames):
            for frame in frames:
                small = cv2.resize(frame.pixels, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_NEAREST)
                dark = lit is not None and _is_much_darker(small, lit)
                flashing = len(held) == 2 or (frame.index <= flashing_until and not held)
                if dark and flashing and frame.index - lit_index <= MAX_ALIKE_IN_A_ROW:
                    flashing_until = frame.index + MAX_ALIKE_IN_A_ROW + 1
                    yield from held[1:]
                    held = []
                elif dark and not held and frame.index == lit_index + 1:
                    held.append(_copy(frame))
                elif len(held) == 1 and lit is not None and _is_alike(small, lit):
                    held.append(_copy(frame))
                    lit_index = frame.index
                else:
                    yield from [*held, _copy(frame)] if held else [frame]
                    held, lit, lit_index = [], small, frame.index
    except InputError:
        yield from held
        raise
    yield from held


def _copy(frame: Frame) -> Frame:
    """A source may write each frame over the last."""
    return replace(frame, pixels=frame.pixels.copy())


def _is_much_darker(small: Pixels, lit: Pixels) -> bool:
    level, lit_level = cv2.mean(small)[1], cv2.mean(lit)[1]
    return level <= min(MAX_DARK_SHARE * lit_level, lit_level - MIN_DROP_LEVELS)


def _is_alike(small: Pixels, lit: Pixels) -> bool:
    return cv2.mean(cv2.absdiff(small, lit))[1] <= MAX_LIT_CHANGE * cv2.mean(lit)[1]
