"""Fills triangles into a picture, nearest first."""

import numba
import numpy as np


@numba.njit(cache=True, fastmath=True)
def rasterise(places, triangles, width, height):
    """Each pixel's triangle or -1, and the shares of its last two corners. `places` are pixels' x and y, and depth."""
    depths = np.full((height, width), np.inf, np.float32)
    nearest = np.full((height, width), -1, np.int32)
    shares = np.empty((height, width, 2), np.float32)
    for number, (a, b, c) in enumerate(triangles):
        ax, ay, bx, by, cx, cy = places[a, 0], places[a, 1], places[b, 0], places[b, 1], places[c, 0], places[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        for y in range(max(int(np.ceil(min(ay, by, cy))), 0), min(int(np.floor(max(ay, by, cy))) + 1, height)):
            for x in range(max(int(np.ceil(min(ax, bx, cx))), 0), min(int(np.floor(max(ax, bx, cx))) + 1, width)):
                of_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                of_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if min(of_b, of_c, 1 - of_b - of_c) >= -1e-5:
                    depth = places[a, 2] + of_b * (places[b, 2] - places[a, 2]) + of_c * (places[c, 2] - places[a, 2])
                    if depth < depths[y, x]:
                        depths[y, x], nearest[y, x], shares[y, x, 0], shares[y, x, 1] = depth, number, of_b, of_c
    return nearest, shares


@numba.njit(cache=True, fastmath=True)
def normals(vertices, triangles):
    """Each vertex's outward unit normal."""
    sums = np.zeros(vertices.shape, np.float32)
    for a, b, c in triangles:
        for axis in range(3):
            j, k = (axis + 1) % 3, (axis + 2) % 3
            cross = (vertices[b, j] - vertices[a, j]) * (vertices[c, k] - vertices[a, k])
            cross -= (vertices[b, k] - vertices[a, k]) * (vertices[c, j] - vertices[a, j])
            for corner in (a, b, c):
                sums[corner, axis] += cross
    return sums / np.sqrt((sums * sums).sum(axis=1) + np.float32(1e-12)).reshape(-1, 1)


@numba.njit(cache=True, fastmath=True)
def shade(nearest, shares, triangles, paint, texture, background):
    """The colours, (height, width, 3). A vertex's `paint` is its x and y in the texture, a gain, and light to add."""
    picture, blend = np.full((nearest.shape[0], nearest.shape[1], 3), background, np.float32), np.empty(6, np.float32)
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            number = nearest[y, x]
            if number < 0:
                continue
            a, b, c = triangles[number, 0], triangles[number, 1], triangles[number, 2]
            of_b, of_c = shares[y, x, 0], shares[y, x, 1]
            for k in range(6):
                blend[k] = (1 - of_b - of_c) * paint[a, k] + of_b * paint[b, k] + of_c * paint[c, k]
            u, v = min(max(blend[0], 0), texture.shape[1] - 1.001), min(max(blend[1], 0), texture.shape[0] - 1.001)
            column, row = int(u), int(v)
            u, v = u - column, v - row
            for k in range(3):
                upper = (1 - u) * texture[row, column, k] + u * texture[row, column + 1, k]
                lower = (1 - u) * texture[row + 1, column, k] + u * texture[row + 1, column + 1, k]
                picture[y, x, k] = ((1 - v) * upper + v * lower) * blend[2] + blend[3 + k]
    return picture
