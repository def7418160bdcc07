"""The anatomical points, by name. Left and right are the subject's."""

import math
from enum import IntEnum

import numpy as np

from streamasym.core.arrays import Floats


class Point(IntEnum):
    """Rows of an anatomy array. Each point on the right is followed by its partner.

    An iris's outer edge is the one toward the ear. Lid and brow points lie at the middle of the eye's width. A lip's
    outer border meets the skin and its inner one the other lip; on each side they are taken halfway from the lip's
    middle to the corner. `PHILTRUM` is steadied by the nose, to hold the normalised face, whereas `PHILTRUM_GROOVE`
    is the groove's lower end, wherever the lip has pulled it.
    """

    EYE_OUTER_RIGHT = 0
    EYE_OUTER_LEFT = 1
    EYE_INNER_RIGHT = 2
    EYE_INNER_LEFT = 3
    IRIS_RIGHT = 4
    IRIS_LEFT = 5
    IRIS_OUTER_RIGHT = 6
    IRIS_OUTER_LEFT = 7
    IRIS_INNER_RIGHT = 8
    IRIS_INNER_LEFT = 9
    LID_UPPER_RIGHT = 10
    LID_UPPER_LEFT = 11
    LID_LOWER_RIGHT = 12
    LID_LOWER_LEFT = 13
    BROW_RIGHT = 14
    BROW_LEFT = 15
    NOSE_WING_RIGHT = 16
    NOSE_WING_LEFT = 17
    MOUTH_RIGHT = 18
    MOUTH_LEFT = 19
    PHILTRUM = 20
    CHIN = 21
    BROW_TOP_RIGHT = 22
    BROW_TOP_LEFT = 23
    UPPER_LIP_OUTER_RIGHT = 24
    UPPER_LIP_OUTER_LEFT = 25
    UPPER_LIP_INNER_RIGHT = 26
    UPPER_LIP_INNER_LEFT = 27
    LOWER_LIP_INNER_RIGHT = 28
    LOWER_LIP_INNER_LEFT = 29
    LOWER_LIP_OUTER_RIGHT = 30
    LOWER_LIP_OUTER_LEFT = 31
    UPPER_LIP_OUTER_MIDDLE = 32
    UPPER_LIP_INNER_MIDDLE = 33
    LOWER_LIP_INNER_MIDDLE = 34
    LOWER_LIP_OUTER_MIDDLE = 35
    PHILTRUM_GROOVE = 36


OUTWARD = np.array([point.name.endswith("_LEFT") - point.name.endswith("_RIGHT") for point in Point], float)
"""For each point, whether the ear lies toward the subject's left (1) or right (-1); 0 on the midline."""

PARTNERS = np.arange(len(Point)) - OUTWARD.astype(int)
"""For each point, the row of its counterpart in a mirror image."""

TRIANGLE = np.array([Point.EYE_INNER_RIGHT, Point.EYE_INNER_LEFT, Point.PHILTRUM])
"""C1, C2 and C3 of Liu et al. 2001."""

LIDS = slice(Point.LID_UPPER_RIGHT.value, Point.LID_LOWER_LEFT.value + 1)
"""The two upper lids, and then the two lower."""


def lid_gaps_px(anatomy: Floats) -> tuple[float, float]:
    """The gap between the lids of the right eye and of the left, in the picture."""
    upper_right, upper_left, lower_right, lower_left = anatomy[LIDS, :2].tolist()
    return math.dist(upper_right, lower_right), math.dist(upper_left, lower_left)
