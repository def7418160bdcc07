"""The attention network's three custom operators, as numba kernels."""

import math

import msgspec
import numpy as np

from streamasym.core.arrays import Floats, Indices
from streamasym.core.jit import kernel

PATCH_CELLS = 16
CROP_PX_PER_FEATURE = 4.0
REGION_MARGIN = 1.5


class Region(msgspec.Struct, frozen=True):
    """The mesh points that one head refines, and the two that lie level in its patch."""

    points: list[int]
    level_from: int
    level_to: int


class CutNetwork(msgspec.Struct, frozen=True):
    """The network without its custom operators. Regions are the lips, the right eye and the left eye."""

    trunk: bytes
    heads: bytes
    regions: list[Region]


@kernel
def landmarks_to_transform_matrix(mesh: Floats, points: Indices, level_from: int, level_to: int) -> Floats:
    """The 2x3 map from a patch's cells to the feature map, for the box around `points` of the mesh."""
    angle = math.atan2(mesh[level_to, 1] - mesh[level_from, 1], mesh[level_to, 0] - mesh[level_from, 0])
    cos, sin = math.cos(angle), math.sin(angle)
    low_u = low_v = math.inf
    high_u = high_v = -math.inf
    for point in points:
        x, y = mesh[point, 0] / CROP_PX_PER_FEATURE, mesh[point, 1] / CROP_PX_PER_FEATURE
        u, v = cos * x + sin * y, cos * y - sin * x
        low_u, high_u, low_v, high_v = min(low_u, u), max(high_u, u), min(low_v, v), max(high_v, v)
    step_u = (high_u - low_u) * REGION_MARGIN / PATCH_CELLS
    step_v = (high_v - low_v) * REGION_MARGIN / PATCH_CELLS
    first_u = (low_u + high_u - step_u * PATCH_CELLS) / 2
    first_v = (low_v + high_v - step_v * PATCH_CELLS) / 2
    matrix = np.empty((2, 3))
    matrix[0, 0], matrix[0, 1], matrix[0, 2] = cos * step_u, -sin * step_v, cos * first_u - sin * first_v
    matrix[1, 0], matrix[1, 1], matrix[1, 2] = sin * step_u, cos * step_v, sin * first_u + cos * first_v
    return matrix


@kernel
def transform_tensor_bilinear(features: Floats, matrix: Floats, patch: Floats) -> None:
    """Fill `patch` with bilinear samples of the feature map, which is zero beyond its edge.

    The matrix counts from the edges of both grids, so each cell is sampled at its centre.
    """
    height, width, channels = features.shape
    for row in range(patch.shape[0]):
        for column in range(patch.shape[1]):
            x = matrix[0, 0] * (column + 0.5) + matrix[0, 1] * (row + 0.5) + matrix[0, 2] - 0.5
            y = matrix[1, 0] * (column + 0.5) + matrix[1, 1] * (row + 0.5) + matrix[1, 2] - 0.5
            cell = patch[row, column]
            cell[:] = 0
            if not (-1 < x < width and -1 < y < height):
                continue
            for near_y in range(max(math.floor(y), 0), min(math.floor(y) + 2, height)):
                for near_x in range(max(math.floor(x), 0), min(math.floor(x) + 2, width)):
                    weight = np.float32((1 - abs(x - near_x)) * (1 - abs(y - near_y)))
                    source = features[near_y, near_x]
                    for channel in range(channels):
                        cell[channel] += weight * source[channel]


@kernel
def transform_landmarks(found: Floats, matrix: Floats, points: Indices, mesh: Floats) -> None:
    """Write a head's flat (x, y) list into `points` of the mesh.

    The heads answer in crop pixels, four to a feature, so only the translation is scaled.
    """
    for index, point in enumerate(points):
        x, y = found[2 * index], found[2 * index + 1]
        mesh[point, 0] = matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * CROP_PX_PER_FEATURE
        mesh[point, 1] = matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * CROP_PX_PER_FEATURE
