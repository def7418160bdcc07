import numpy as np
import pytest
from scipy import ndimage

from streamasym.core.crop import Crop, transform, warp, warp_filtered
from streamasym.core.halving import halved
from streamasym.core.normalise import CANONICAL_TRIANGLE, low_pass_taps, normalise, normalising_matrix


def random_case(seed):
    """Triangles of many sizes and angles, some reaching past the image."""
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (240, 300, 3), np.uint8)
    crop = Crop(*rng.uniform(-20, 280, 2), rng.uniform(60, 500), rng.uniform(-3, 3))
    return image, transform(CANONICAL_TRIANGLE + rng.normal(0, 4, (3, 2)), crop.matrix(128))


@pytest.mark.parametrize("seed", range(12))
def test_kernel_equals_its_numpy_twin(seed):
    image, triangle = random_case(seed)
    matrix, grey = normalising_matrix(triangle), image @ [77 / 256, 150 / 256, 29 / 256]
    for axis, row in ((1, 0), (0, 1)):
        grey = ndimage.correlate1d(grey, low_pass_taps(np.hypot(*matrix[row, :2])), axis, mode="nearest")
    x, y = transform(np.dstack(np.meshgrid(np.arange(128), np.arange(128))), matrix).transpose(2, 0, 1)
    twin = ndimage.map_coordinates(grey, [y, x], order=1, mode="nearest")
    np.testing.assert_allclose(normalise(image, triangle), twin, atol=0.05)


@pytest.mark.parametrize("seed", range(6))
def test_a_mirrored_image_gives_the_mirrored_face(seed):
    image, triangle = random_case(seed)
    mirrored = triangle[[1, 0, 2]] * [-1, 1] + [image.shape[1] - 1, 0]
    np.testing.assert_allclose(normalise(image[:, ::-1], mirrored), normalise(image, triangle)[:, ::-1], atol=0.05)


def test_the_three_points_land_where_the_paper_puts_them():
    triangle = np.array([[100.0, 90], [150, 95], [120, 160]])
    from_edges = np.array([[40, 48], [88, 48], [64, 84]])
    np.testing.assert_allclose(transform(from_edges - 0.5, normalising_matrix(triangle)), triangle)


def test_fine_stripes_do_not_alias_when_shrunk():
    stripes = np.tile(np.array([0, 255], np.uint8).repeat(3).reshape(1, 2, 3), (900, 450, 1))
    crop = Crop(450, 450, 128 * 4.1)
    assert normalise(stripes, transform(CANONICAL_TRIANGLE, crop.matrix(128))).std() < 2
    assert warp_filtered(stripes, crop.matrix(128), (128, 128)).std() < 10


@pytest.mark.parametrize("seed", range(8))
def test_the_quick_warp_puts_every_pixel_where_the_filtered_one_does(seed):
    rng = np.random.default_rng(seed)
    image = ndimage.gaussian_filter(rng.normal(128, 900, (601, 803)), 12).clip(0, 255).astype(np.uint8)
    image = np.dstack([image] * 3)
    matrix = Crop(*rng.uniform(200, 500, 2), rng.uniform(100, 900), rng.uniform(-3, 3)).matrix(128)
    quickly = warp(*halved(image, matrix, (128, 128)), (128, 128))
    assert np.percentile(np.abs(quickly.astype(int) - warp_filtered(image, matrix, (128, 128))), 80) <= 1
