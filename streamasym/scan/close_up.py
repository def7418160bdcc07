"""The frontal view of a face whose frame is known, and where the mean face lies in it."""

import cv2
import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.crop import Crop
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.network import crop_around
from streamasym.scan.depth_map import DepthMap, render_depth
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import CoordinateFrame

CLOSE_PX = 224
CLOSE_SIDE_MM, CLOSE_NEAR_MM, CLOSE_FAR_MM = 300.0, 75.0, -110.0


def mean_face() -> Floats:
    """The mean of the network's points, in face coordinates."""
    return mesh.mean_face_mm() * [1, -1, -1]


def front_points() -> Indices:
    """Those of the mean face that lie no further back than about the outer eye corners."""
    model = mean_face()
    return np.flatnonzero(model[:, 2] > model[mesh.EYE_OUTER_LEFT, 2] - 4)


def close_view(caster: RayCaster, frame: CoordinateFrame, pixels: int = CLOSE_PX) -> DepthMap:
    return render_depth(caster, frame, CLOSE_SIDE_MM, pixels, CLOSE_NEAR_MM, CLOSE_FAR_MM)


def expected_crop(view: DepthMap) -> Crop:
    """Where the face is in a view from a found frame."""
    return crop_around(np.column_stack([view.pixel_of(mean_face()), np.zeros(mesh.POINT_COUNT)]).astype(np.float32))


def lift(caster: RayCaster, view: DepthMap, pixels: Floats) -> Floats:
    """The points of the surface, in the view's frame, that show at these pixels; z is NaN where none does."""
    places = view.place_mm(pixels)
    # Each ray starts just above what the view shows around it, and so behind any stray piece.
    top_mm = cv2.dilate(np.nan_to_num(view.height_mm, nan=float(np.nanmin(view.height_mm))), np.ones((3, 3), np.uint8))
    columns, rows = np.clip(np.rint(pixels[:, :2]).astype(int), 0, len(top_mm) - 1).T
    starts = np.column_stack([places, top_mm[rows, columns] + 2])
    heights = starts[:, 2] - caster.cast(view.frame, starts, np.array([0.0, 0, -1]))
    return np.column_stack([places, np.where(heights >= np.nanmin(view.height_mm), heights, np.nan)])
