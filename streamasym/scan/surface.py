"""A scan's geometry, and the coordinate frames that say where a face lies in it."""

from dataclasses import dataclass, replace

import numpy as np

from streamasym.core.arrays import Floats, Indices

MIRROR = np.array([-1.0, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class Surface:
    """A triangle mesh.

    Finite (n, 3) float64 vertices in the file's own coordinates, and (m, 3) triangles of any winding.
    """

    vertices: Floats
    triangles: Indices


@dataclass(frozen=True, eq=False)
class CoordinateFrame:
    """Face coordinates, in millimetres: x to the subject's left, y up, z out of the face.

    The rows of `axes` are those directions in the file's coordinates, and `origin` is a point in them.
    """

    origin: Floats
    axes: Floats
    mm_per_unit: float

    def to_face(self, points: Floats) -> Floats:
        return (points - self.origin) @ self.axes.T * self.mm_per_unit

    def to_file(self, points_mm: Floats) -> Floats:
        return points_mm @ self.axes / self.mm_per_unit + self.origin

    def moved(self, origin_mm: Floats | None = None, axes: Floats | None = None) -> "CoordinateFrame":
        """The frame whose origin and axes are these, in this one's coordinates."""
        origin = self.origin if origin_mm is None else self.to_file(origin_mm)
        return replace(self, origin=origin, axes=self.axes if axes is None else axes @ self.axes)


def axes_from(left: Floats, up: Floats) -> Floats:
    """Right-handed axes whose x lies along `left`, and whose y is as near `up` as it can be."""
    x = left / np.linalg.norm(left)
    z = np.cross(x, up)
    z /= np.linalg.norm(z)
    return np.array([x, np.cross(z, x), z])


def similarity(model: Floats, points: Floats) -> tuple[float, Floats, Floats]:
    """The scale, turn and shift, with no reflection, for which `scale * model @ turn + shift` best fits `points`."""
    centred, target = model - model.mean(axis=0), points - points.mean(axis=0)
    u, _, vt = np.linalg.svd(centred.T @ target)
    turn = u * [1, 1, np.linalg.det(u @ vt)] @ vt
    scale = float(np.sum(centred @ turn * target) / np.sum(centred**2))
    return scale, turn, points.mean(axis=0) - scale * model.mean(axis=0) @ turn
