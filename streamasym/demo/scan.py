"""The demo's scan: the shipped mean face as a dense surface, which is symmetric but for a planted swelling."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial.transform import Rotation

from streamasym.core.arrays import Floats, Mask
from streamasym.face.landmarks import mesh
from streamasym.scan.close_up import mean_face
from streamasym.scan.depth_map import plane_mm
from streamasym.scan.surface import Surface

SWELLING_MM, SWELLING_SIGMA_MM = 3.0, 11.0
SIDES = {"right": -1, "left": 1}
HALF_SIDE_MM, STEP_MM, COARSE = 126.0, 0.7, 3
# The network's points along the lids of the right eye, and between the lips.
_LIDS = (33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7, 33)
_LIPS = (61, 78, 191, 80, 81, 82, 13)
_CHEEK = 205
GROOVE_MM, GROOVE_SIGMA_MM = 1.6, 1.0


def synthetic_face(swelling_mm: float = SWELLING_MM, side: str = "left") -> Surface:
    """In face coordinates. The swelling is a Gaussian on one cheek, raised along the surface's normals."""
    points, count = mean_face(), round(2 * HALF_SIDE_MM / STEP_MM)
    x, y = plane_mm(count, STEP_MM)
    relief = RBFInterpolator(points[:, :2], points[:, 2], smoothing=6.0)
    coarse = relief(np.dstack(plane_mm(count // COARSE, COARSE * STEP_MM)).reshape(-1, 2)).reshape(count // COARSE, -1)
    z = cv2.resize(coarse, (count, count), interpolation=cv2.INTER_CUBIC)
    grooves = np.zeros((count, count), np.uint8)
    cv2.polylines(grooves, [_cells(points[list(line)], count) for line in (_LIDS, _LIPS)], False, 1, 2)
    z -= GROOVE_MM * cv2.GaussianBlur(np.maximum(grooves, grooves[:, ::-1]) * 1.0, (0, 0), GROOVE_SIGMA_MM / STEP_MM)
    z = (z + z[:, ::-1]) / 2

    down, across = np.gradient(cv2.GaussianBlur(z, (0, 0), 3), STEP_MM)
    normals = np.dstack([-across, down, np.ones_like(z)])
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    vertices = np.dstack([x, y, z])
    column, row = _cells(points[_CHEEK] * [-SIDES[side], 1, 1] + [4 * SIDES[side], 4, 0], count)
    nearness = np.exp(-np.sum((vertices - vertices[row, column]) ** 2, axis=-1) / (2 * SWELLING_SIGMA_MM**2))
    vertices += swelling_mm * nearness[..., None] * normals

    hull = cv2.convexHull(_cells(points[: mesh.SURFACE_POINTS], count))
    inside = cv2.GaussianBlur(cv2.fillConvexPoly(np.zeros((count, count), np.float32), hull, 1), (0, 0), 5)
    return _meshed(vertices, inside + inside[:, ::-1] > 0.4)


def posed_at_random(surface: Surface, rng: np.random.Generator) -> Surface:
    turn = Rotation.from_quat(rng.normal(size=4)).as_matrix()
    return Surface(surface.vertices @ turn + rng.uniform(-300, 300, 3), surface.triangles)


def _cells(points_mm: Floats, count: int) -> Floats:
    return np.rint(points_mm[..., :2] / [STEP_MM, -STEP_MM] + (count - 1) / 2).astype(np.int32)


def _meshed(vertices: Floats, inside: Mask) -> Surface:
    """Two triangles for each cell of the grid whose corners are all inside."""
    index = np.where(inside, np.cumsum(inside).reshape(inside.shape) - 1, -1)
    cells = np.dstack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]]).reshape(-1, 4)
    return Surface(vertices[inside], cells[cells.min(axis=1) >= 0][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))
