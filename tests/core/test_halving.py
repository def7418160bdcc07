import numpy as np
import pytest

from streamasym.core.crop import Crop
from streamasym.core.halving import halved


@pytest.mark.parametrize("width", [16, 18, 75, 128])
def test_halving_equals_its_numpy_twin(width):
    image = np.random.default_rng(width).integers(0, 256, (41, width, 3), np.uint8)
    half, _ = halved(image, Crop(width / 2, 20.0, 200.0).matrix(100), (100, 100))
    cells = image[:40, : width // 2 * 2].reshape(20, 2, -1, 2, 3)
    np.testing.assert_array_equal(half, (cells.sum(axis=(1, 3)) + 2) // 4)


def test_a_view_that_hardly_shrinks_or_misses_the_picture_is_left_alone():
    image = np.zeros((100, 100, 3), np.uint8)
    for crop in (Crop(50.0, 50.0, 100.0), Crop(-900.0, 50.0, 400.0)):
        assert halved(image, crop.matrix(64), (64, 64))[0] is image
