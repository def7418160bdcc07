"""The average of the London Set's neutral faces and of their mirror images."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from streamasym.media.images import read_image
from tools.data import hand_placed_points, london

WIDTH_PX, HEIGHT_PX = 720, 1020
ORIGIN_PX = np.array([(WIDTH_PX - 1) / 2, 440], np.float32)
"""The middle of the eyes' corners."""
CELL_PX = 6
"""Each photo's warp is computed on a grid of this step."""
SHARPENING = ((1.5, 0.9), (5.0, 0.3))
"""Averaging blurs. These are the radii in pixels, and the amounts, of the unsharp masks that make up for it."""


def average_face() -> tuple[np.ndarray, np.ndarray]:
    """The picture, and the set's hand-placed points in it. Each photo is warped by a thin-plate spline."""
    paths = list(london("neutral_front").values())
    placed = [hand_placed_points(path) for path in paths]
    mean = np.mean([_level(points) for points in placed], axis=0)
    partners = linear_sum_assignment(cdist(mean, mean * (-1, 1), "sqeuclidean"))[1]
    mean = (mean + mean[partners] * (-1, 1)) / 2 + ORIGIN_PX

    cells = np.stack(np.meshgrid(*(np.arange(side // CELL_PX) for side in (WIDTH_PX, HEIGHT_PX))), axis=-1)
    spline = RBFInterpolator(mean, np.stack(placed, axis=1), smoothing=10.0)
    warps = np.float32(spline((cells.reshape(-1, 2) + 0.5) * CELL_PX - 0.5)).reshape(*cells.shape[:2], -1, 2)
    picture = np.zeros((HEIGHT_PX, WIDTH_PX, 3), np.float32)
    for number, path in enumerate(paths):
        warp = cv2.resize(warps[:, :, number], (WIDTH_PX, HEIGHT_PX))
        picture += cv2.remap(read_image(path), warp, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    picture = (picture + picture[:, ::-1]) / (2 * len(paths))
    for radius_px, amount in SHARPENING:
        picture += amount * (picture - cv2.GaussianBlur(picture, (0, 0), radius_px))
    return np.uint8(np.clip(picture + 0.5, 0, 255)), mean


def _level(points: np.ndarray) -> np.ndarray:
    right, left = points[[18, 22]].mean(axis=0), points[[23, 27]].mean(axis=0)
    cos, sin = (left - right) / np.linalg.norm(left - right)
    return (points - (right + left) / 2) @ np.array([[cos, -sin], [sin, cos]])
