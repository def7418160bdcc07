"""The anatomical points, by name. Left and right are the subject's."""

from enum import IntEnum

import numpy as np


class Point(IntEnum):
    """Rows of an anatomy array. Each point on the right is followed by its partner; midline points come last.

    An iris's outer edge is the one toward the ear. Lid and brow points lie at the middle of the eye's width.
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


PARTNERS = np.array([point ^ 1 if point < Point.PHILTRUM else point for point in Point])
"""For each point, the row of its counterpart in a mirror image."""

TRIANGLE = np.array([Point.EYE_INNER_RIGHT, Point.EYE_INNER_LEFT, Point.PHILTRUM])
"""C1, C2 and C3 of Liu et al. 2001."""
