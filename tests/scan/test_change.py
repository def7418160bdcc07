import numpy as np
import pytest
from streamasym.views.scan_wording import greatest_asymmetry, greatest_change

from streamasym.demo.scan import posed_at_random, synthetic_face
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.scan.analysis import analyse_surface
from streamasym.scan.change import GOOD_FIT_MM, compare
from streamasym.scan.loading import load_surface
from streamasym.scan.surface import Surface


@pytest.fixture(scope="module")
def analyse():
    finder, rng = FaceFinder(), np.random.default_rng(0)
    return lambda surface, scale=1: analyse_surface(
        posed_at_random(Surface(surface.vertices * scale, surface.triangles), rng), finder
    )


@pytest.fixture(scope="module")
def plain(analyse):
    return analyse(synthetic_face(0))


@pytest.fixture(scope="module")
def real(analyse, data):
    return analyse(load_surface(data / "scans/humface/humface.ply"))


def test_the_demos_face_is_symmetric_without_its_swelling(plain):
    assert plain.ohd_mm < 0.05
    assert greatest_asymmetry(plain.mirror).size_mm < 0.15


@pytest.mark.parametrize(("side", "sign", "scale"), [("right", -1, 0.1), ("left", 1, 3)])
def test_a_swelling_comes_back_on_its_side_in_any_unit(analyse, plain, side, sign, scale):
    swollen = analyse(synthetic_face(3, side), scale)
    change = compare(plain, swollen)
    greatest = greatest_change(change)
    assert (greatest.region, greatest.side) == ("cheek", side)
    assert greatest.size_mm == pytest.approx(3, rel=0.1)
    assert change.regions["cheek"].asymmetry_peak_mm == pytest.approx(3 * sign, rel=0.1)
    assert change.approximate == (scale == 3)
    assert greatest_change(compare(swollen, plain)).size_mm == pytest.approx(-3, rel=0.1)


def test_a_real_scan_in_another_pose_has_not_changed(analyse, real):
    change = compare(real, analyse(real.surface))
    assert np.nanmax(np.abs(change.surface_mm)) < 0.05
    assert greatest_change(change).side is None


def test_a_swelling_on_a_real_scan_comes_back(analyse, real):
    view = real.mirror.view
    rows, columns = np.nonzero((real.mirror.labels == 3) & (view.points_mm[..., 0] < 0))
    middle = int(rows.mean()), int(columns.mean())
    points = view.frame.to_face(real.surface.vertices)
    nearness = np.exp(-np.sum((points - view.points_mm[middle]) ** 2, axis=1) / (2 * 12**2))
    swollen = Surface(points + 3 * nearness[:, None] * view.normals(3)[middle], real.surface.triangles)
    greatest = greatest_change(compare(real, analyse(swollen)))
    assert (greatest.region, greatest.side) == ("cheek", "right")
    assert greatest.size_mm == pytest.approx(3, rel=0.1)


def test_another_face_fits_poorly(plain, real):
    assert compare(real, plain).fit_mm > GOOD_FIT_MM
