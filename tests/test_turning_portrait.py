import numpy as np
import pytest

from streamasym.face.landmarks import mesh
from streamasym.face.quality.pose import estimate_pose
from tools.synthetic.turning import TurningHead

FEATURES = [*mesh.FACE_TRIANGLE, mesh.MOUTH_RIGHT, mesh.MOUTH_LEFT, mesh.NOSE_TIP]


@pytest.fixture(scope="module")
def head(portrait, portrait_points):
    return TurningHead(portrait, portrait_points)


def test_no_turn_gives_the_portrait(head, portrait):
    assert np.abs(head.render().astype(int) - portrait).max() <= 1


def test_the_far_background_stays_put(head, portrait):
    change = np.abs(head.render(25, 8, 10).astype(int) - portrait)
    assert change[520:].max() <= 1
    assert change[:, :20].max() <= 1
    assert change[40:110, 200:320].mean() > 20  # The hat goes with the head.


@pytest.mark.parametrize("angle", ["yaw_deg", "pitch_deg", "roll_deg"])
def test_signs_are_those_of_the_pose(head, angle):
    before, after = estimate_pose(head.points()), estimate_pose(head.points(**{angle: 15}))
    assert getattr(after, angle) - getattr(before, angle) > 8


def test_features_land_where_the_turned_mesh_puts_them(portrait, portrait_points):
    rows, columns = np.indices(portrait.shape[:2], np.float32)
    head = TurningHead(np.dstack([columns, rows]), portrait_points)
    for turn in np.random.default_rng(0).uniform(-1, 1, (12, 3)) * [25, 12, 15]:
        origins = head.render(*turn)
        for origin, expected in zip(portrait_points[FEATURES, :2], head.points(*turn)[FEATURES, :2], strict=True):
            y, x = np.unravel_index(
                np.hypot(origins[..., 0] - origin[0], origins[..., 1] - origin[1]).argmin(), rows.shape
            )
            assert np.abs(expected - (x, y)).max() < 3
