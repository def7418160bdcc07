import numpy as np
import pytest
from scipy import ndimage

from streamasym.core.crop import transform
from streamasym.face.landmarks.attention import (
    landmarks_to_transform_matrix,
    transform_landmarks,
    transform_tensor_bilinear,
)
from streamasym.face.landmarks.network import crop_around


def turn_of(points, first, second):
    cos, sin = (across := points[second, :2] - points[first, :2]) / np.linalg.norm(across)
    return np.array([[cos, -sin], [sin, cos]])


@pytest.mark.parametrize("seed", range(4))
def test_operators_equal_their_numpy_twins(seed):
    rng = np.random.default_rng(seed)
    mesh, region = rng.uniform(0, 192, (478, 3)).astype(np.float32), rng.choice(468, 9, replace=False)
    turn = turn_of(mesh, *region[:2])
    level = mesh[region, :2] / 4 @ turn
    linear = turn * np.ptp(level, axis=0) * 1.5 / 16
    expected = np.column_stack([linear, turn @ (level.min(axis=0) + level.max(axis=0)) / 2 - linear @ [8, 8]])
    matrix = landmarks_to_transform_matrix(mesh, region, *region[:2])
    np.testing.assert_allclose(matrix, expected, atol=1e-4)

    features, patch = rng.normal(size=(48, 48, 32)).astype(np.float32), np.empty((16, 16, 32), np.float32)
    transform_tensor_bilinear(features, matrix, patch)
    x, y = (transform(np.dstack(np.meshgrid(np.arange(16), np.arange(16))) + 0.5, matrix) - 0.5).transpose(2, 0, 1)
    twin = np.dstack(
        [ndimage.map_coordinates(plane, [y, x], order=1, mode="grid-constant") for plane in features.transpose(2, 0, 1)]
    )
    np.testing.assert_allclose(patch, twin, atol=1e-4)

    found = rng.uniform(0, 64, 18).astype(np.float32)
    transform_landmarks(found, matrix, region, mesh)
    np.testing.assert_allclose(mesh[region, :2], transform(found.reshape(-1, 2), matrix * [1, 1, 4]), atol=1e-3)


def test_the_crop_is_the_level_box_with_a_margin():
    points = np.random.default_rng(5).uniform(0, 300, (478, 3)).astype(np.float32)
    turn = turn_of(points, 33, 263)
    level, crop = points[:, :2] @ turn, crop_around(points)
    np.testing.assert_allclose([crop.x, crop.y], turn @ (level.min(axis=0) + level.max(axis=0)) / 2, atol=1e-3)
    assert crop.side_px == pytest.approx(1.5 * np.ptp(level, axis=0).max(), abs=1e-3)
