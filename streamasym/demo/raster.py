"""Fills triangles into a picture, nearest first. Kernels that allocate nothing compile sooner."""

import math

import numpy as np

from streamasym.core.arrays import Array, Floats, Indices
from streamasym.core.jit import inner, kernel


def rasterise(places: Floats, triangles: Indices, width: int, height: int) -> tuple[Array[np.int32], Floats]:
    """Each pixel's triangle or -1, and the shares of its last two corners. `places` are pixels' x and y, and depth."""
    nearest, shares = np.full((height, width), -1, np.int32), np.empty((height, width, 2), np.float32)
    _fill(places, triangles, np.full((height, width), np.inf, np.float32), nearest, shares)
    return nearest, shares


def normals(vertices: Floats, triangles: Indices) -> Floats:
    """Each vertex's outward unit normal."""
    sums = np.zeros(vertices.shape, np.float32)
    _add_normals(vertices, triangles, sums)
    return sums / np.sqrt(np.einsum("ij,ij->i", sums, sums) + 1e-12)[:, None]


def shade(
    nearest: Array[np.int32], shares: Floats, triangles: Indices, paint: Floats, texture: Floats, background: float
) -> Floats:
    """The colours, (height, width, 3). A vertex's `paint` is its x and y in the texture, a gain, and light to add."""
    picture = np.full((*nearest.shape, 3), background, np.float32)
    _colour(nearest, shares, triangles, paint, texture, picture)
    return picture


@kernel
def _fill(places: Floats, triangles: Indices, depths: Floats, nearest: Array[np.int32], shares: Floats) -> None:
    height, width = depths.shape
    for number in range(len(triangles)):
        a, b, c = triangles[number, 0], triangles[number, 1], triangles[number, 2]
        ax, ay, bx, by, cx, cy = places[a, 0], places[a, 1], places[b, 0], places[b, 1], places[c, 0], places[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        left, right = max(math.ceil(min(ax, bx, cx)), 0), min(math.floor(max(ax, bx, cx)) + 1, width)
        per_area = 1 / area
        for y in range(max(math.ceil(min(ay, by, cy)), 0), min(math.floor(max(ay, by, cy)) + 1, height)):
            for x in range(left, right):
                of_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) * per_area
                of_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) * per_area
                if min(of_b, of_c, 1 - of_b - of_c) >= -1e-5:
                    depth = places[a, 2] + of_b * (places[b, 2] - places[a, 2]) + of_c * (places[c, 2] - places[a, 2])
                    if depth < depths[y, x]:
                        depths[y, x], nearest[y, x], shares[y, x, 0], shares[y, x, 1] = depth, number, of_b, of_c


@kernel
def _add_normals(vertices: Floats, triangles: Indices, sums: Floats) -> None:
    for number in range(len(triangles)):
        a, b, c = triangles[number, 0], triangles[number, 1], triangles[number, 2]
        for axis in range(3):
            j, k = (axis + 1) % 3, (axis + 2) % 3
            cross = (vertices[b, j] - vertices[a, j]) * (vertices[c, k] - vertices[a, k])
            cross -= (vertices[b, k] - vertices[a, k]) * (vertices[c, j] - vertices[a, j])
            for corner in (a, b, c):
                sums[corner, axis] += cross


@inner
def _blend(paint: Floats, corners: tuple[int, int, int], of_b: float, of_c: float, k: int) -> float:
    a, b, c = corners
    return paint[a, k] + of_b * (paint[b, k] - paint[a, k]) + of_c * (paint[c, k] - paint[a, k])


@kernel
def _colour(
    nearest: Array[np.int32], shares: Floats, triangles: Indices, paint: Floats, texture: Floats, picture: Floats
) -> None:
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            number = nearest[y, x]
            if number < 0:
                continue
            corners = triangles[number, 0], triangles[number, 1], triangles[number, 2]
            of_b, of_c = shares[y, x, 0], shares[y, x, 1]
            u = min(max(_blend(paint, corners, of_b, of_c, 0), 0), texture.shape[1] - 1.001)
            v = min(max(_blend(paint, corners, of_b, of_c, 1), 0), texture.shape[0] - 1.001)
            column, row, gain = int(u), int(v), _blend(paint, corners, of_b, of_c, 2)
            u, v = u - column, v - row
            for k in range(3):
                upper = (1 - u) * texture[row, column, k] + u * texture[row, column + 1, k]
                lower = (1 - u) * texture[row + 1, column, k] + u * texture[row + 1, column + 1, k]
                picture[y, x, k] = ((1 - v) * upper + v * lower) * gain + _blend(paint, corners, of_b, of_c, 3 + k)
