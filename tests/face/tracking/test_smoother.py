import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

from streamasym.core.crop import Crop
from streamasym.face.landmarks import mesh
from streamasym.face.tracking.continuity import relative_difference
from streamasym.face.tracking.smoother import RESTING_GAIN, Smoother, follow, shape_distance


@pytest.mark.parametrize("seed", range(3))
def test_kernels_equal_their_numpy_twins(seed):
    rng = np.random.default_rng(seed)
    before = (mesh.mean_face_mm() + 200).astype(np.float32)
    after = (1.1 * before + rng.normal(0, 2, before.shape)).astype(np.float32)
    a, b = (points[:, :2] - points[:, :2].mean(axis=0) for points in (before.astype(float), after.astype(float)))
    agreement = orthogonal_procrustes(a / np.linalg.norm(a), b / np.linalg.norm(b))[1]
    assert shape_distance(before, after) == pytest.approx(np.sqrt(1 - agreement**2), rel=1e-3)

    expected = np.abs(before - after).mean() / ((before + after).mean() / 2 + 3)
    assert relative_difference(before, after, 3.0) == pytest.approx(expected, rel=1e-4)

    kept = (1 - RESTING_GAIN) / (1 + (np.linalg.norm((after - before)[:, :2], axis=1, keepdims=True) / 25) ** 4)
    twin = after + kept * (before - after)
    follow(before, after, 25.0)
    np.testing.assert_allclose(after, twin, atol=1e-3)


def test_lag_is_bounded_at_every_speed():
    steps = np.geomspace(0.01, 100, 60, dtype=np.float32)[:, None] * np.float32([1, 0, 0])
    smoothed = np.zeros_like(steps)
    for frame in range(1, 50):
        points = steps * frame
        follow(smoothed, points, 1.0)
        smoothed = points
    assert np.abs(smoothed - steps * 49).max() < 0.5


def test_the_bias_is_averaged_while_the_face_keeps_its_shape():
    straight, crop, shift = mesh.mean_face_mm().astype(np.float32), Crop(0.0, 0.0, 200.0), np.float32([1, 0, 0])
    smoother = Smoother()
    for gap_px in (2, 4, 12):
        smoother.learn_bias(straight, straight + gap_px * shift, crop)
    np.testing.assert_allclose(smoother.smooth(straight, crop), straight + 3 * shift, atol=1e-3)

    reshaped = straight * np.float32([1, 1.5, 1])
    smoother.learn_bias(reshaped, reshaped - 40 * shift, crop)
    np.testing.assert_allclose(smoother.smooth(reshaped, crop), reshaped - 20 * shift, atol=1e-2)
