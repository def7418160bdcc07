"""A face warped onto the symmetric mean face, which undoes most of an expression and of a small turn."""

from functools import cache

import cv2
import numpy as np

from streamasym.core.arrays import Floats
from streamasym.core.normalise import CANONICAL_TRIANGLE, FACE_PX
from streamasym.face import mesh
from streamasym.identity.sample import Sample

MM_PER_PX = 1.25
_STIFFNESS = 0.01
_SPLINE_UNIT_MM = 100.0
_NODES = 32


def flat_face(sample: Sample) -> Floats:
    """128x128 grey levels (float32), with the midline between columns 63 and 64."""
    nodes = (_spline() @ sample.points[: mesh.SURFACE_POINTS, :2]).astype(np.float32)
    x, y = (cv2.resize(axis.reshape(_NODES, _NODES), (FACE_PX, FACE_PX)) for axis in np.ascontiguousarray(nodes.T))
    grey = cv2.cvtColor(sample.pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.remap(grey, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def _spline() -> Floats:
    """The matrix from a face's points to the nodes of a grid over it: a smoothing thin-plate spline."""
    mean = mesh.mean_face_mm()[: mesh.SURFACE_POINTS, :2].astype(float)
    points = (mean - mean[[mesh.EYE_INNER_RIGHT, mesh.EYE_INNER_LEFT]].mean(axis=0)) / _SPLINE_UNIT_MM
    steps = (np.arange(_NODES) + 0.5) * FACE_PX / _NODES - 0.5
    nodes_px = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) - CANONICAL_TRIANGLE[:2].mean(axis=0)

    def terms(places: Floats) -> Floats:
        squared = ((places[:, None] - points) ** 2).sum(axis=2)
        return np.column_stack([squared * np.log(squared + 1e-12), np.ones(len(places)), places])

    count = len(points)
    upper = terms(points) + _STIFFNESS * np.eye(count, count + 3)
    system = np.vstack([upper, np.pad(upper[:, count:].T, ((0, 0), (0, 3)))])
    weights = terms(nodes_px * MM_PER_PX / _SPLINE_UNIT_MM) @ np.linalg.inv(system)
    return weights[:, :count].astype(np.float32)
