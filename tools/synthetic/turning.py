"""Turns the head in a portrait by its own 3D mesh.

The whole picture is one sheet, raised into a relief under the head and flat far from it. So hair, hat
and neck follow the face, the background stays put, and nothing can tear. What the portrait does not
show is not invented: beyond about 30 degrees the near cheek is visibly stretched.
"""

import math

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator

from streamasym.core.arrays import Array, Element, Floats, Pixels
from streamasym.face.landmarks import mesh

CELLS_PER_FACE = 64
_TEMPLE_RIGHT, _TEMPLE_LEFT = 234, 454

# The head around the mesh, in face heights: across from the midline, down from the top of the forehead,
# and height above the plane of the temples as a share of the forehead's.
_SURROUNDINGS = (
    *((0.0, -0.12, 1.02), (0.2, -0.1, 0.92), (0.38, -0.04, 0.6), (0.5, -0.02, 0.2), (0.6, 0.0, 0.0)),
    *((0.0, -0.35, 0.9), (0.2, -0.33, 0.78), (0.38, -0.28, 0.42), (0.56, -0.3, 0.0)),
    *((0.0, -0.55, 0.7), (0.2, -0.52, 0.58), (0.5, -0.55, 0.0), (0.0, -1.0, 0.0), (0.4, -0.9, 0.0)),
    *((0.56, 0.2, 0.0), (0.56, 0.4, 0.0), (0.54, 0.6, 0.0), (0.46, 0.82, 0.0), (0.36, 1.05, 0.0)),
    *((0.0, 1.12, 0.36), (0.18, 1.1, 0.25), (0.22, 1.35, 0.0), (0.0, 1.42, 0.0)),
)


class TurningHead:
    """A roughly upright, frontal portrait and its (478, 3) points. Angles add to the portrait's own pose.

    Signs are those of `face.quality.pose.Pose`.
    """

    def __init__(self, image: Pixels, points: Floats) -> None:
        self._image, self._points = image, points.astype(float)
        forehead, chin = self._points[[mesh.FOREHEAD, mesh.CHIN], :2]
        down = chin - forehead
        height_px = float(np.linalg.norm(down))
        self._pivot = np.append(forehead + 0.6 * down, self._points[[_TEMPLE_RIGHT, _TEMPLE_LEFT], 2].mean())
        self._step_px = max(height_px / CELLS_PER_FACE, 1)
        # Cell centres, laid out as cv2.resize expects them.
        xs, ys = (
            (np.arange(cells := max(2, round(side / self._step_px))) + 0.5) * side / cells - 0.5
            for side in image.shape[1::-1]
        )
        self._x, self._y = np.meshgrid(xs, ys)
        self._relief_px = self._raise_relief(forehead, down)
        offsets = np.stack([self._x, self._y], axis=-1) - (forehead + 0.25 * down)
        along, across = offsets @ down / height_px**2, offsets @ [down[1], -down[0]] / height_px**2
        nearness = np.clip((1.75 - np.hypot(across / 0.62, along / 0.78)) / 0.75, 0, 1)
        self._grip = nearness * nearness * (3 - 2 * nearness)

    def render(self, yaw_deg: float = 0, pitch_deg: float = 0, roll_deg: float = 0) -> Pixels:
        """The portrait, at its own size, with the head turned."""
        yaw, pitch, roll = map(math.radians, (yaw_deg, pitch_deg, roll_deg))
        x, y = self._x - self._pivot[0], self._y - self._pivot[1]
        nodded_y = y + self._grip * y * (math.cos(pitch) - 1) - self._relief_px * math.sin(pitch)
        nodded_relief = self._relief_px * math.cos(pitch) + self._grip * y * math.sin(pitch)
        turned_x = x + self._grip * x * (math.cos(yaw) - 1) + nodded_relief * math.sin(yaw)

        source_x, nodded_y = _resample_rows(turned_x, x, [x, nodded_y], forward=yaw >= 0)
        source_x, source_y = _resample_rows(nodded_y.T, y.T, [source_x.T, y.T], forward=pitch <= 0)
        shift = np.stack([source_x.T - x, source_y.T - y], axis=-1).astype(np.float32)

        cos, sin = np.cos(roll * self._grip), np.sin(roll * self._grip)
        unroll = np.stack([cos * x + sin * y - x, cos * y - sin * x - y], axis=-1).astype(np.float32)
        cell_px = np.array([x[0, 1] - x[0, 0], y[1, 0] - y[0, 0]], np.float32)
        shift = unroll + _sample(shift, unroll / cell_px)
        return _sample(self._image, cv2.resize(shift, self._image.shape[1::-1]))

    def points(self, yaw_deg: float = 0, pitch_deg: float = 0, roll_deg: float = 0) -> Floats:
        """Where the 478 points lie after that turn."""
        turn = np.eye(3)
        for axis, angle_deg in zip(np.eye(3), (-pitch_deg, -yaw_deg, roll_deg), strict=True):
            turn = cv2.Rodrigues(axis * math.radians(angle_deg))[0] @ turn
        return (self._points - self._pivot) @ turn.T + self._pivot

    def _raise_relief(self, forehead: Floats, down: Floats) -> Floats:
        """The height of each cell above the plane of the temples, toward the camera."""
        around = np.array(_SURROUNDINGS)
        around = np.vstack([around, around[around[:, 0] > 0] * [-1, 1, 1]])
        surface = self._points[: mesh.SURFACE_POINTS]
        places = np.vstack([surface[:, :2], forehead + around[:, :2] @ [[down[1], -down[0]], down]])
        heights = self._pivot[2] - surface[:, 2]
        heights = np.concatenate([heights, around[:, 2] * heights[mesh.FOREHEAD]])
        relief = LinearNDInterpolator(places, heights, fill_value=0)(self._x, self._y)
        return cv2.GaussianBlur(relief, (0, 0), 1.0)


def _resample_rows(moved: Floats, wanted: Floats, layers: list[Floats], *, forward: bool) -> list[Floats]:
    """Each layer's values at the `wanted` places of its rows, after its cells have `moved` along them.

    Where the sheet folds, the part that moves over the other hides it; `forward` says which way that is.
    """
    if forward:
        visible = np.maximum.accumulate(moved, axis=1)
    else:
        visible = np.minimum.accumulate(moved[:, ::-1], axis=1)[:, ::-1]
    # With the rows laid end to end, one interpolation serves them all.
    starts = np.arange(len(moved))[:, None] * (np.ptp(visible) + 1)
    places = np.clip(wanted, visible[:, :1], visible[:, -1:]) + starts
    return [np.interp(places, (visible + starts).ravel(), layer.ravel()) for layer in layers]


def _sample(image: Array[Element], shift: Floats) -> Array[Element]:
    """Give each pixel the value found `shift` (x, y) away from it."""
    across, down = cv2.split(shift)
    across += np.arange(image.shape[1], dtype=np.float32)
    down += np.arange(image.shape[0], dtype=np.float32)[:, None]
    return cv2.remap(image, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
