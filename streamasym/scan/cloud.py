"""Gives a point cloud triangles, whose corners are its own points.

Each point cuts its tangent plane down to the part that is nearer to it than to any neighbour. Every corner of that
cell lies between two neighbours, and so names a Delaunay triangle (Boltcheva and Levy 2017). The surface is the union
of all these. It is neither oriented nor watertight, and triangles may overlap, none of which matters to a ray.

Open3D's methods serve worse. On 40,000 points drawn at random from a scan, 1.0 % of rays miss this surface. With ball
pivoting 3.3 % miss, and it takes ten times as long. Poisson reconstruction takes 14 times as long and lies half as far
again from the scan; it also closes real holes, which would then be measured as shape.
"""

import math

import numpy as np
from scipy.spatial import KDTree

from streamasym.core.arrays import Floats, Indices
from streamasym.core.jit import inner, kernel
from streamasym.errors import InputError
from streamasym.scan.formats.parsing import distinct_rows
from streamasym.scan.surface import Surface

# A point's reach is the distance to the last of its first neighbours. One whose cell they leave open asks the second.
NEIGHBOURS = (12, 40)
# A gap whose radius is more than this many times the reach of the points around it is a real hole.
WIDEST_GAP = 1.0
# In reaches. No further point can cut a cell within 0.5, and one seldom does a little beyond.
_SETTLED_RADIUS = 0.65
_BATCH = 50_000


def triangulate(points: Floats) -> Surface:
    """Mesh a point cloud.

    The vertices are the distinct points, in their order. Raises InputError, whose message names no file.
    """
    points = distinct_rows(points + 0.0)[0]
    if len(points) <= NEIGHBOURS[-1]:
        raise InputError(f"has no faces and only {len(points)} distinct points, too few for a surface")
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    reach, waiting = np.empty(len(points)), tree.indices
    triangles, radii = [], []
    for count in NEIGHBOURS:
        unsettled = []
        for batch in np.array_split(waiting, len(waiting) // _BATCH + 1):
            distances, near = tree.query(points[batch], count + 1)
            if count == NEIGHBOURS[0]:
                reach[batch] = distances[:, -1]
            fans, fan_radii, settled = tangent_fans(points, near, distances[:, -1].copy())
            triangles.append(fans)
            radii.append(fan_radii)
            unsettled.append(batch[~settled])
        waiting = np.concatenate(unsettled)
    corners = np.concatenate(triangles)
    # Two corners of three must agree, so that a stray point, whose reach is long, is not joined to the surface.
    votes = sum(np.concatenate(radii) <= WIDEST_GAP * reach[corner] for corner in corners.T)
    corners = distinct_rows(corners[votes >= 2])[0]
    if not len(corners):
        raise InputError("has no faces, and its points do not lie on a surface")
    return Surface(points, corners)


@kernel
def tangent_fans(points: Floats, near: Indices, reach: Floats) -> tuple[Indices, Floats, np.ndarray]:
    """The Delaunay triangles around each point.

    Each row of `near` is a point and then its neighbours, the last of them `reach` away.

    Returns triangles with sorted corners, the radius of the empty ball through each, and for each row whether its
    cell is small enough to trust.
    """
    rows, width = near.shape
    triangles, radii = np.empty((rows * width, 3), np.intp), np.empty(rows * width)
    settled, found = np.ones(rows, np.bool_), 0
    offsets, axes = np.empty((width, 3)), np.empty((2, 3))
    cell, spare = np.empty((2 * width + 8, 3)), np.empty((2 * width + 8, 3))
    for row in range(rows):
        centre = near[row, 0]
        for j in range(width):
            for axis in range(3):
                offsets[j, axis] = (points[near[row, j], axis] - points[centre, axis]) / reach[row]
        _tangent_axes(offsets, axes)
        size = _cut_cell(offsets, axes, cell, spare)
        for j in range(size):
            radius = math.sqrt(cell[j, 0] ** 2 + cell[j, 1] ** 2)
            before, after = int(cell[j - 1 if j else size - 1, 2]), int(cell[j, 2])
            if radius > _SETTLED_RADIUS:
                settled[row] = False
            if before and after and before != after and found < len(radii):
                a, b = near[row, before], near[row, after]
                low, high = min(centre, a, b), max(centre, a, b)
                triangles[found, 0], triangles[found, 1], triangles[found, 2] = low, centre + a + b - low - high, high
                radii[found] = radius * reach[row]
                found += 1
    return triangles[:found].copy(), radii[:found].copy(), settled


@inner
def _tangent_axes(offsets: Floats, axes: Floats) -> None:
    """Two unit vectors in the plane of least squares."""
    sx = sy = sz = xx = xy = xz = yy = yz = zz = 0.0
    for j in range(len(offsets)):
        x, y, z = offsets[j, 0], offsets[j, 1], offsets[j, 2]
        sx, sy, sz = sx + x, sy + y, sz + z
        xx, xy, xz, yy, yz, zz = xx + x * x, xy + x * y, xz + x * z, yy + y * y, yz + y * z, zz + z * z
    n = len(offsets)
    xx, yy, zz = xx - sx * sx / n + 1e-9, yy - sy * sy / n + 1e-9, zz - sz * sz / n + 1e-9
    xy, xz, yz = xy - sx * sy / n, xz - sx * sz / n, yz - sy * sz / n
    # The normal is the covariance's least eigenvector, so its adjugate's greatest, which squaring brings out.
    a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
    d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
    for _ in range(6):
        scale = 1 / (a + d + f) ** 2
        a, b, c, d, e, f = (
            (a * a + b * b + c * c) * scale,
            (a * b + b * d + c * e) * scale,
            (a * c + b * e + c * f) * scale,
            (b * b + d * d + e * e) * scale,
            (b * c + d * e + e * f) * scale,
            (c * c + e * e + f * f) * scale,
        )
    x, y, z = (a, b, c) if a >= max(d, f) else (b, d, e) if d >= f else (c, e, f)
    length = math.sqrt(x * x + y * y + z * z)
    x, y, z = x / length, y / length, z / length
    p, q, r = (-y, x, 0.0) if abs(x) > abs(z) else (0.0, -z, y)
    length = math.sqrt(p * p + q * q + r * r)
    p, q, r = p / length, q / length, r / length
    axes[0, 0], axes[0, 1], axes[0, 2] = p, q, r
    axes[1, 0], axes[1, 1], axes[1, 2] = y * r - z * q, z * p - x * r, x * q - y * p


@inner
def _cut_cell(offsets: Floats, axes: Floats, cell: Floats, spare: Floats) -> int:
    """Fills `cell` with corners and returns their number.

    A corner is its place in the plane and the neighbour that made the edge after it, or 0 for the starting square.
    """
    size = 4
    for j in range(size):
        cell[j, 0], cell[j, 1], cell[j, 2] = (8.0 if j < 2 else -8.0), (8.0 if 0 < j < 3 else -8.0), 0.0
    for neighbour in range(1, len(offsets)):
        x, y, z = offsets[neighbour, 0], offsets[neighbour, 1], offsets[neighbour, 2]
        u, v = x * axes[0, 0] + y * axes[0, 1] + z * axes[0, 2], x * axes[1, 0] + y * axes[1, 1] + z * axes[1, 2]
        half, kept, cut = (x * x + y * y + z * z) / 2, 0, False
        for j in range(size):
            cut |= cell[j, 0] * u + cell[j, 1] * v > half
        if not cut or 2 * size > len(spare):
            continue
        for j in range(size):
            k = j + 1 if j + 1 < size else 0
            here, there = cell[j, 0] * u + cell[j, 1] * v - half, cell[k, 0] * u + cell[k, 1] * v - half
            if here <= 0:
                spare[kept, 0], spare[kept, 1], spare[kept, 2] = cell[j, 0], cell[j, 1], cell[j, 2]
                kept += 1
            if (here <= 0) != (there <= 0):
                share = here / (here - there)
                spare[kept, 0] = cell[j, 0] + share * (cell[k, 0] - cell[j, 0])
                spare[kept, 1] = cell[j, 1] + share * (cell[k, 1] - cell[j, 1])
                spare[kept, 2] = neighbour if here <= 0 else cell[j, 2]
                kept += 1
        size = kept
        for j in range(size):
            cell[j, 0], cell[j, 1], cell[j, 2] = spare[j, 0], spare[j, 1], spare[j, 2]
    return size
