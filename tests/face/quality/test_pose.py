import numpy as np
import pytest
from msgspec.structs import astuple
from scipy.spatial.transform import Rotation

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.quality.pose import estimate_pose, head_rotation, rigid_pose, rotation_of, steady_points
from streamasym.face.quality.rigid import rigid_fit
from streamasym.media.images import read_image


def turn(yaw=0, pitch=0, roll=0):
    return Rotation.from_euler("ZYX", [roll, -yaw, -pitch], degrees=True).as_matrix()


def angles(points):
    return np.array(astuple(estimate_pose(points)))


@pytest.fixture(params=range(8))
def face(request):
    rng = np.random.default_rng(request.param)
    return (mesh.mean_face_mm() + rng.normal(0, 1, (478, 3))) @ turn(*rng.uniform(-1, 1, 3) * [60, 30, 40]).T


def test_the_rigid_fit_matches_its_numpy_twin(face):
    chosen, model = steady_points()
    centred = face[chosen] - face[chosen].mean(axis=0)
    u, strengths, vt = np.linalg.svd(centred.T @ model)
    rotation, shape = rigid_fit(face, chosen, model)
    np.testing.assert_allclose(rotation, u @ vt, atol=1e-9)
    np.testing.assert_allclose(shape, centred @ u @ vt * (model**2).sum() / strengths.sum(), atol=1e-7)


def test_head_rotation_recovers_any_turn():
    for rotation in [*Rotation.random(30, random_state=0).as_matrix(), turn(roll=180)]:
        np.testing.assert_allclose(head_rotation(mesh.mean_face_mm() @ rotation.T), rotation, atol=1e-6)


def test_signs_are_the_subjects():
    mean = mesh.mean_face_mm()
    left, up, leaning = (mean @ rotation.T for rotation in (turn(yaw=20), turn(pitch=20), turn(roll=20)))
    assert left[mesh.NOSE_TIP, 0] > 0 and estimate_pose(left).yaw_deg > 20
    assert up[mesh.NOSE_TIP, 1] < mean[mesh.NOSE_TIP, 1] and estimate_pose(up).pitch_deg > 20
    assert leaning[mesh.FOREHEAD, 0] > 0 and estimate_pose(leaning).roll_deg == pytest.approx(20)


def test_a_mirror_negates_yaw_and_roll_and_keeps_pitch(face):
    mirrored = face[mesh.mirror_partners()] * [-1, 1, 1]
    np.testing.assert_allclose(angles(mirrored), angles(face) * [-1, 1, -1], atol=1e-6)


def test_a_symmetric_face_has_no_yaw(face):
    symmetric = (face + face[mesh.mirror_partners()] * [-1, 1, 1]) / 2
    assert estimate_pose(symmetric).yaw_deg == pytest.approx(0, abs=1e-6)


def test_turning_the_picture_changes_only_roll(face):
    np.testing.assert_allclose(angles(face @ turn(roll=100).T) - angles(face), [0, 0, 100], atol=1e-6)


def test_scale_and_position_change_nothing(face):
    np.testing.assert_allclose(angles(face * 7.3 + [900, -40, 15]), angles(face), atol=1e-6)


def test_yaw_and_pitch_rise_with_the_turn_and_stay_within_a_right_angle():
    for axis, name in enumerate(["yaw", "pitch"]):
        found = np.array([angles(mesh.mean_face_mm() @ turn(**{name: angle}).T)[axis] for angle in range(-85, 86, 5)])
        assert (np.diff(found) >= 0).all() and (np.diff(found[6:-6]) > 0).all()
        assert np.abs(found).max() <= 90


def test_a_glance_or_a_crooked_mouth_is_no_turn():
    points = mesh.mean_face_mm().copy()
    points[mesh.SURFACE_POINTS :, 0] += 4
    points[points[:, 1] > points[mesh.PHILTRUM, 1]] += [5, 8, 0]
    np.testing.assert_allclose(angles(points), angles(mesh.mean_face_mm()), atol=1e-6)


def test_one_raised_brow_is_hardly_a_turn():
    points = mesh.mean_face_mm().copy()
    points[:, 1] -= 5 * np.exp(-(((points - points[105])[:, :2] / 20) ** 2).sum(axis=1))
    assert abs(estimate_pose(points).yaw_deg) < 2


@pytest.mark.parametrize("value", [0, 1e30, np.nan, np.inf, np.arange(478)[:, None], [1, 2, 3]])
def test_degenerate_points_give_a_finite_pose_and_a_proper_turn(value):
    points = np.zeros((478, 3), np.float32) + np.float32(value)
    assert np.isfinite(angles(points)).all()
    assert np.linalg.det(head_rotation(points)) == pytest.approx(1)


def test_a_real_sweep_is_measured_in_order(data):
    finder = FaceFinder()
    truth = np.arange(-75, 76, 15)
    paths = [next((data / "pointing04").glob(f"*/person031??+0{-yaw:+d}.jpg")) for yaw in truth]
    found = np.array([estimate_pose(finder.find(read_image(path))[0].points).yaw_deg for path in paths])
    assert (np.diff(found) > 0).all()
    assert np.abs(found - truth)[np.abs(truth) <= 45].mean() < 5


def test_the_rotation_follows_from_its_angles():
    for rotation in Rotation.random(20, np.random.default_rng(1)).as_matrix():
        rigid = rigid_pose(mesh.mean_face_mm() @ rotation.T)[0]
        np.testing.assert_allclose(rotation_of(rigid), rotation, atol=1e-6)
