from itertools import combinations

import numpy as np
import pytest
from scipy.spatial import Delaunay, KDTree

from streamasym.errors import InputError
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.scan.analysis import analyse_surface
from streamasym.scan.cloud import tangent_fans, triangulate
from streamasym.scan.loading import load_surface
from streamasym.scan.ray_caster import RayCaster
from streamasym.scan.surface import CoordinateFrame

GRID = np.c_[np.mgrid[:50, :50].reshape(2, -1).T, np.zeros(2500)]


def heights(points, places):
    starts = np.c_[places, np.full(len(places), 20)]
    return 20 - RayCaster(triangulate(points)).cast(
        CoordinateFrame(np.zeros(3), np.eye(3), 1.0), starts, np.array([0, 0, -1.0])
    )


def plain_fan(points, row):
    """Every pair of neighbours whose bisectors meet, in the tangent plane, where no other neighbour is nearer."""
    offsets = points[row] - points[row[0]]
    flat, half = offsets @ np.linalg.eigh(np.cov(offsets.T))[1][:, 1:], (offsets**2).sum(axis=1) / 2
    for pair in map(list, combinations(range(1, len(row)), 2)):
        corner = np.linalg.solve(flat[pair], half[pair])
        if (flat @ corner <= half + 1e-12).all():
            yield tuple(sorted(row[[0, *pair]])), np.linalg.norm(corner)


def test_the_kernel_agrees_with_numpy():
    points = np.random.default_rng(0).normal(size=(200, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    distances, near = KDTree(points).query(points, 13)
    for row, reach in zip(near, distances[:, -1], strict=True):
        triangles, radii, _ = tangent_fans(points, row[None], np.array([reach]))
        found = {tuple(each): radius for each, radius in zip(triangles, radii, strict=True) if radius < 2 * reach}
        assert found == pytest.approx({each: radius for each, radius in plain_fan(points, row) if radius < 2 * reach})


def test_a_flat_cloud_gets_its_delaunay_triangles():
    places = np.random.default_rng(1).uniform(0, 50, (2500, 2))
    inner = {tuple(sorted(each)) for each in Delaunay(places).simplices if np.abs(places[each] - 25).max() < 20}
    assert len(inner - set(map(tuple, triangulate(np.c_[places, np.zeros(2500)]).triangles))) < 0.002 * len(inner)


@pytest.mark.parametrize(("stretch", "noise"), [(1, 0), (1, 0.25), (8, 0)])
def test_no_pinholes(stretch, noise):
    rng = np.random.default_rng(2)
    points = GRID * [1, stretch, 1] + rng.normal(0, noise, GRID.shape)
    assert np.abs(heights(points, rng.uniform(8, 42, (20_000, 2)))).max() < 1.5


def test_a_hole_stays_open():
    points = GRID[np.hypot(*(GRID[:, :2] - 25.3).T) > 3]
    assert np.isnan(heights(points, np.random.default_rng(3).uniform(24, 26.6, (200, 2)))).all()


def test_stray_and_repeated_points_change_nothing():
    surface = triangulate(np.r_[GRID, GRID, [[25.2, 25.4, 6], [70, 20, 0], [9, 9, -300]]])
    assert np.array_equal(surface.vertices[:-3], GRID)
    assert np.array_equal(np.unique(surface.triangles), np.arange(len(GRID)))


@pytest.mark.parametrize("points", [np.ones((99, 3)), np.arange(99.0)[:, None] * [1, 2, 3]])
def test_points_that_make_no_surface_are_refused(points):
    with pytest.raises(InputError, match="has no faces"):
        triangulate(points)


@pytest.mark.parametrize("name", ["lee_perry_smith/head.obj", "james/james.obj"])
def test_bare_vertices_measure_as_the_mesh_does(data, name):
    mesh, finder = load_surface(data / "scans" / name), FaceFinder()
    whole, bare = (analyse_surface(surface, finder) for surface in (mesh, triangulate(mesh.vertices)))
    assert bare.ohd_mm == pytest.approx(whole.ohd_mm, abs=0.15)
    assert bare.coverage == pytest.approx(whole.coverage, abs=0.01)
