import numba
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from streamasym.core.lanes import LANES, load, store
from streamasym.core.sampling import colours_at, for_sampling, green_at


@numba.njit
def read(image, x, y, offsets, out):
    across, down = load(offsets, 0), load(offsets, LANES)
    store(out, 0, colours_at(image, x, y, across, down))
    store(out, 3 * LANES, green_at(image, x, y, across, down))


@pytest.mark.parametrize("shape", [(30, 40, 3), (30, 40), (2, 2, 3), (1, 5, 3), (5, 1), (3, 9000, 3)])
def test_levels_equal_scipys_inside_the_picture_and_beyond(shape):
    rng = np.random.default_rng(0)
    image, out = rng.integers(0, 256, shape, np.uint8)[::-1], np.empty((4, LANES), np.float32)
    planes = np.broadcast_to(np.atleast_3d(image), (*shape[:2], 3))
    for y, x in rng.uniform(-0.2, 1.2, (20, 2)) * shape[:2]:
        across, down = offsets = rng.uniform(-9, 9, (2, LANES)).astype(np.float32)
        read(for_sampling(image), x, y, offsets, out)
        places = [y + down.astype(float), x + across.astype(float)]
        expected = [map_coordinates(planes[..., k], places, float, 1, "nearest") for k in (0, 1, 2, 1)]
        np.testing.assert_allclose(out, expected, atol=2e-3)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
def test_a_wild_place_reads_the_border(wild):
    image, out = np.pad(np.zeros((5, 5, 3), np.uint8), [(1, 1), (1, 1), (0, 0)], constant_values=9), np.empty(64, "f4")
    for middle, offset in ((wild, 0), (3.0, wild)):
        read(image, middle, middle, np.full(2 * LANES, offset, np.float32), out)
        assert (out == 9).all()
