"""The colours that every view shares, as RGB."""

from typing import TypeAlias

import cv2
import numpy as np

from streamasym.core.arrays import Pixels

Colour: TypeAlias = tuple[int, int, int]

BACKGROUND: Colour = (13, 16, 22)
WELL: Colour = (8, 10, 14)
CARD: Colour = (23, 28, 37)
RULE: Colour = (45, 53, 67)
FAINT: Colour = (112, 123, 141)
MUTED: Colour = (152, 163, 180)
INK: Colour = (234, 238, 245)
ACCENT: Colour = (104, 190, 255)
GOOD: Colour = (84, 214, 170)
NOTICE: Colour = (250, 196, 92)
BAD: Colour = (255, 126, 126)
# Red on skin would look like a rash.
HEAT: Colour = (255, 226, 40)


def mix(start: Colour, end: Colour, share: float) -> Colour:
    """The colour `share` of the way from one to the other."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def ramp(*stops: Colour) -> Pixels:
    """A (256, 1, 3) colour map through the stops, in even steps of CIELAB."""
    lab = cv2.cvtColor(np.array([stops], np.float32) / 255, cv2.COLOR_RGB2Lab)[0]
    places = np.linspace(0, len(stops) - 1, 256)
    steps = np.column_stack([np.interp(places, np.arange(len(stops)), channel) for channel in lab.T])
    return np.rint(cv2.cvtColor(steps[:, None].astype(np.float32), cv2.COLOR_Lab2RGB) * 255).astype(np.uint8)


# Lightness grows with size in each map, and no pair of ends is red against green.
GREYS = ramp((0, 0, 0), (255, 255, 255))
DIFFERENCE = ramp((190, 228, 255), (48, 124, 204), (14, 16, 22), (192, 96, 36), (255, 220, 160))
AGREEMENT = ramp((255, 150, 220), (150, 56, 130), (14, 16, 22), (20, 100, 104), (96, 200, 184))
