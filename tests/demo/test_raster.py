"""The renderer's kernels against plain numpy."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from streamasym.demo.raster import normals, rasterise, shade

WIDTH, HEIGHT = 40, 30


@pytest.mark.parametrize("seed", range(3))
def test_kernels_equal_their_numpy_twins(seed):
    random = np.random.default_rng(seed)
    places, triangles = np.float32(random.uniform(-5, 45, (18, 3))), random.permutation(18).reshape(6, 3)
    paint, texture = np.float32(random.uniform(0, 7, (18, 6))), np.float32(random.random((9, 9, 3)))
    corners = places[triangles].astype(float)

    pixels = np.dstack([*np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), np.ones((HEIGHT, WIDTH))])
    shares = np.einsum("yxi,tij->yxtj", pixels, np.linalg.inv(np.dstack([corners[..., :2], np.ones((6, 3))])))
    depths = np.where(shares.min(axis=3) >= -1e-5, (shares * corners[..., 2]).sum(axis=3), np.inf)
    nearest, covered = depths.argmin(axis=2), np.isfinite(depths).any(axis=2)
    found = rasterise(places, triangles, WIDTH, HEIGHT)
    assert covered.any() and (found[0] == np.where(covered, nearest, -1)).all()

    blend = np.einsum("yxtj,tjk->yxtk", shares, paint[triangles])[*np.indices(nearest.shape), nearest]
    sampled = np.dstack([map_coordinates(texture[..., k], [blend[..., 1], blend[..., 0]], order=1) for k in range(3)])
    picture = np.where(covered[..., None], sampled * blend[..., 2:3] + blend[..., 3:], 99)
    assert shade(*found, triangles, paint, texture, 99.0) == pytest.approx(picture, abs=1e-2)

    crosses = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    units = crosses / np.linalg.norm(crosses, axis=1, keepdims=True)
    assert np.allclose(normals(places, triangles)[triangles], units[:, None], atol=1e-4)
