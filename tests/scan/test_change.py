import numpy as np
import pytest

from streamasym.demo.scan import posed_at_random, synthetic_face
from streamasym.documents.scans import greatest_asymmetry, greatest_change
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.scan.analysis import analyse_surface
from streamasym.scan.change import GOOD_FIT_MM, compare
from streamasym.scan.loading import load_surface
from streamasym.scan.surface import Surface
from tools.synthetic import scan_cases as cases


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


@pytest.mark.parametrize(
    ("name", "size_mm", "side"), [("humface", 25, "left"), ("ict", 18, "left"), ("ict", 12, "right")]
)
def test_a_large_swelling_is_whole_outward_and_no_turn(analyse, data, name, size_mm, side):
    before, after = (analyse(load_surface(data / f"faults/{name}{end}.ply")) for end in ("", f"-swollen-{size_mm}mm"))
    change = compare(before, after)
    for greatest in (greatest_change(change), greatest_asymmetry(after.mirror)):
        assert (greatest.region, greatest.side) == ("cheek", side)
        assert greatest.size_mm == pytest.approx(size_mm, rel=0.1)
    assert greatest_change(compare(after, before)).size_mm == pytest.approx(-size_mm, rel=0.1)
    cheeks = before.mirror.labels == 3
    assert change.surface_mm[cheeks].min() > -0.3
    assert change.fit_mm < GOOD_FIT_MM
    assert abs(np.degrees(after.turn_rad)) < 1


def test_lashes_on_a_swelling_do_not_add_to_it(analyse, data):
    before = analyse(load_surface(data / "faults/ict.ply"))
    change = compare(before, analyse(cases.swollen(before, 1, 15, 18, "cheekbone")))
    assert 13.5 < greatest_change(change).size_mm <= np.nanmax(change.surface_mm) < 15.3


def test_a_jaw_that_moved_does_not_drag_the_fit(analyse, real):
    head, rng = cases.aligned(real), np.random.default_rng(0)
    forward_mm = 4 * np.clip((15 - head.vertices[:, 1:2]) / 25, 0, 1) * (head.vertices[:, 2:] < 62)
    moved = head.vertices + forward_mm * [0, 0, 1] + rng.normal(0, 0.15, head.vertices.shape)
    regions = compare(real, analyse(Surface(moved, head.triangles))).regions
    assert abs(regions["forehead"].left_mean_mm) < 0.1
    assert regions["chin"].left_peak_mm == pytest.approx(4, rel=0.1)


def test_a_hole_is_told_and_is_no_change(analyse, real):
    holed = cases.without(cases.aligned(real), lambda p: np.linalg.norm(p[:, :2] - [38, -5], axis=1) < 12)
    change = compare(real, analyse(holed))
    assert 0.9 < change.coverage < 0.99
    assert abs(greatest_change(change).size_mm) < 0.3


def test_another_face_fits_poorly(plain, real):
    assert compare(real, plain).fit_mm > GOOD_FIT_MM
