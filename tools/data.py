"""The public data sets, in the folder named by STREAMASYM_DATA."""

import math
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamasym.face.landmarks.mesh import IRIS_DIAMETER_MM
from streamasym.face.landmarks.points import Point

# The distance between an adult's outer eye corners, by which lengths in a photo are put in millimetres.
OUTER_EYE_SPAN_MM = 88.0
# For each `Point`, the hand-placed points of the London Set whose mean it is.
HAND_POINTS = [
    *([18], [27], [22], [23], [0], [1], [4], [16], [8], [12], [20], [25], [29], [32]),
    *([74, 84], [79, 85], [62], [67], [87], [93], [170, 171, 172, 173], [129], [74], [79]),
    *([88, 89], [91, 92], [94, 95], [97, 98], [99, 100], [102, 103], [104, 105], [107, 108]),
    *([90], [96], [101], [106], [171, 173]),
]
# The lips' four borders from top to bottom, each from the subject's right to their left, without the corners.
HAND_LIP_BORDERS = np.array([range(first, first + 5) for first in (88, 94, 99, 104)])


def data_folder() -> Path:
    if not os.environ.get("STREAMASYM_DATA"):
        sys.exit("set STREAMASYM_DATA to the folder of real data (see docs/reference/development.md)")
    return Path(os.environ["STREAMASYM_DATA"])


def london(view: str) -> dict[str, Path]:
    """Each person's photo in one view of the Face Research Lab London Set, such as `neutral_front`."""
    return {path.name[:3]: path for path in sorted((data_folder() / "london" / view).glob("*.jpg"))}


def hand_placed_points(photo: Path) -> np.ndarray:
    """The points that the set's makers placed on a photo, (n, 2)."""
    lines = photo.with_suffix(".tem").read_text().splitlines()
    return np.loadtxt(lines[1 : 1 + int(lines[0])])


def true_anatomy(hand_px: np.ndarray) -> np.ndarray:
    """(x, y) of each `Point`, from all the hand-placed points."""
    anatomy = np.array([hand_px[indices].mean(axis=0) for indices in HAND_POINTS])
    return with_lips_halfway(anatomy, hand_px[HAND_LIP_BORDERS])


def with_lips_halfway(anatomy: np.ndarray, borders_px: np.ndarray) -> np.ndarray:
    """The points of an upright face, with each side's lip points on the (4, 5, 2) borders, halfway to the corner."""
    anatomy, corners = anatomy.copy(), anatomy[[Point.MOUTH_RIGHT, Point.MOUTH_LEFT]]
    for index, border in enumerate(borders_px):
        line, row = np.vstack([corners[0], border, corners[1]]), Point.UPPER_LIP_OUTER_RIGHT + 2 * index
        x = (corners[:, 0] + border[2, 0]) / 2
        anatomy[row : row + 2] = np.column_stack([x, np.interp(x, *line[np.argsort(line[:, 0])].T)])
    return anatomy


def hand_anatomy(person: str) -> np.ndarray:
    """The true anatomy of a person's neutral front view."""
    return true_anatomy(hand_placed_points(london("neutral_front")[person]))


@dataclass(frozen=True)
class PointingPhoto:
    path: Path
    person: str
    series: int
    pitch_deg: int
    yaw_deg: int


def pointing04() -> list[PointingPhoto]:
    """The Pointing'04 head poses, with their nominal angles in our signs."""
    photos = []
    for path in sorted((data_folder() / "pointing04").glob("*/*.jpg")):
        if match := re.fullmatch(r"person(\d\d)(\d)\d\d([+-]\d+)([+-]\d+)", path.stem):
            photos.append(PointingPhoto(path, match[1], int(match[2]), int(match[3]), -int(match[4])))
    return photos


def iris_mm_per_px(anatomy: np.ndarray) -> float:
    """The scale by the irises' widths alone, for anatomical points that come without the network's."""
    rows = anatomy[Point.IRIS_OUTER_RIGHT : Point.IRIS_INNER_LEFT + 1].tolist()
    return IRIS_DIAMETER_MM / max((math.dist(rows[0], rows[2]) + math.dist(rows[1], rows[3])) / 2, 1e-6)
