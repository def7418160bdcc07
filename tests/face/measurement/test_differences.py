import itertools
import math

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.spatial.transform import Rotation

import streamasym
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import PARTNERS, Point
from streamasym.face.measurement.face_frame import DISAGREEMENT_RAD, LINE_WEIGHTS, level
from streamasym.face.measurement.lines import VALUE, read_face
from streamasym.face.measurement.measuring import Conditions, measure_metrics, split
from streamasym.face.measurement.metrics import METRICS, Withheld
from streamasym.face.measurement.scale import FaceSize, Scale, SizeSource
from streamasym.face.quality.pose import Pose, estimate_pose, rigid_pose
from streamasym.face.quality.score import Quality
from tools.data import iris_mm_per_px

NAMES = [metric.name for metric in METRICS]
GOOD = Quality(1, 1, 1, 1, 1, 1, 1, "")
SIZE = (1001, 1001)
CENTRE = np.array([500, 500, 0])
PX_PER_MM = 3
# The left side of a symmetric face in mm, in the order of `Point`; then the philtrum and the chin.
LEFT = [(44, -2, 10), (16, 0, 0), (31, -2, 0), (36.85, -2, 0), (25.15, -2, 0), (30, -6, -2), (30, 3, 0)]
LEFT += [(30, -20, -6), (18, 36, -10), (25, 66, -2)]
FACE_MM = np.array([*(row for x, y, z in LEFT for row in ((-x, y, z), (x, y, z))), (0, 50, -18), (0, 110, -5)], float)
# No difference reads the later points.
FACE_MM = np.pad(FACE_MM, ((0, len(Point) - len(FACE_MM)), (0, 0)))


def face(rng=None):
    """The anatomy and the network's points in pixels: symmetric, or lopsided and a little turned."""
    parts = [FACE_MM, mesh.mean_face_mm()]
    if rng:
        turn = Rotation.from_euler("xy", rng.uniform(-8, 8, 2), degrees=True)
        parts = [turn.apply(part + rng.normal(0, 0.4, part.shape)) for part in parts]
    return [part * PX_PER_MM + CENTRE for part in parts]


def measure(anatomy, points, pose=None, quality=GOOD, side_light=0.0, size=SIZE):
    anatomy, points = anatomy.astype(np.float32), points.astype(np.float32)
    scale = Scale(iris_mm_per_px(anatomy), FaceSize(88, 0.1, SizeSource.USUAL_IRIS))
    conditions = Conditions(pose or estimate_pose(points), quality, side_light, size)
    return split(measure_metrics(anatomy, scale, rigid_pose(points)[0], conditions))[0]


def values(found):
    return np.array([one.value for one in found.values()], float)


def errors(found):
    return np.array([one.error for one in found.values()], float)


def reasons(found):
    return {name: one.withheld for name, one in found.items() if one.withheld}


def test_a_symmetric_face_gives_plain_zeros():
    found = measure(*face())
    assert list(found) == NAMES
    assert values(found) == pytest.approx(0, abs=1e-3)
    assert all(type(one.value) is type(one.error) is float and one.error > 0 for one in found.values())


@pytest.mark.parametrize("seed", range(5))
def test_a_mirror_negates_and_roll_scale_and_position_change_nothing(seed):
    rng = np.random.default_rng(seed)
    anatomy, points = face(rng)
    found = measure(anatomy, points)
    assert np.abs(values(found)).max() > 0.5
    flip, back = np.array([-1, 1, 1]), np.array([SIZE[0] - 1, 0, 0])
    mirror = measure(anatomy[PARTNERS] * flip + back, points[mesh.mirror_partners()] * flip + back)
    assert values(mirror) == pytest.approx(-values(found), abs=2e-3)
    assert errors(mirror) == pytest.approx(errors(found), abs=2e-3)

    roll, scale, shift = Rotation.from_euler("z", rng.uniform(-3, 3)), rng.uniform(0.4, 1.1), rng.uniform(-50, 50, 3)
    moved = measure(*(roll.apply(part - CENTRE) * scale + CENTRE + shift for part in (anatomy, points)))
    assert values(moved) == pytest.approx(values(found), abs=2e-3)


@pytest.mark.parametrize(
    ("point", "move_mm", "name", "expected"),
    [
        (Point.BROW_LEFT, (0, -4), "brow_height_mm", 4),
        (Point.LID_UPPER_RIGHT, (0, 3), "eye_opening_mm", 3),
        (Point.LID_LOWER_LEFT, (0, 2), "eye_opening_mm", 2),
        (Point.NOSE_WING_RIGHT, (-2, 0), "nose_wing_mm", -2),
        (Point.MOUTH_LEFT, (0, 5), "mouth_height_mm", -5),
        (Point.MOUTH_LEFT, (5, 0), "mouth_reach_mm", 5),
        (Point.CHIN, (6, 0), "chin_deviation_mm", 6),
    ],
)
def test_a_one_sided_move_comes_back_alone(point, move_mm, name, expected):
    anatomy, points = face()
    anatomy[point, :2] += np.multiply(move_mm, PX_PER_MM)
    found = measure(anatomy, points)
    assert values(found) == pytest.approx([expected * (other == name) for other in NAMES], abs=0.01)
    assert found[name].error > measure(*face())[name].error


@pytest.mark.parametrize("sag_mm", [2, 4, 8])
def test_a_sagging_outer_corner_gives_its_tilt_and_leaves_the_frame(sag_mm):
    anatomy, points = face()
    anatomy[Point.EYE_OUTER_LEFT, 1] += sag_mm * PX_PER_MM
    found = measure(anatomy, points)
    expected = math.degrees(math.atan2(2 - sag_mm, 28) - math.atan2(2, 28))
    assert found.pop("canthal_tilt_deg").value == pytest.approx(expected, abs=0.6)
    assert (np.abs(values(found)) < errors(found) / 3).all()


def test_an_eye_that_rolls_up_leaves_the_frame():
    anatomy, points = face()
    anatomy[Point.IRIS_LEFT, 1] -= 5 * PX_PER_MM
    assert values(measure(anatomy, points)) == pytest.approx(0, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_levelling_equals_its_numpy_twin(seed):
    rng = np.random.default_rng(seed)
    anatomy = face(rng)[0]
    centred = (anatomy - anatomy[2:4].mean(axis=0)) * 0.3
    flat = centred[:, 0] - 1j * centred[:, 1]
    slants = np.angle(flat[1:6:2] - flat[0:6:2])
    support = (1 + (np.subtract.outer(slants, slants) / DISAGREEMENT_RAD) ** 2) ** -2.0
    flat *= np.exp(-1j * np.average(slants, weights=(support.sum(axis=1) - 1) * LINE_WEIGHTS))
    levelled = np.column_stack([flat.real, flat.imag, centred[:, 2]])
    np.testing.assert_allclose(level(anatomy, 0.3), levelled, atol=1e-9)


def test_the_error_grows_with_each_cause():
    anatomy, points = face()
    for worse in (
        measure(anatomy, points, pose=replace(estimate_pose(points), yaw_deg=12)),
        measure(anatomy / 3, points / 3),
        measure(anatomy, points, quality=replace(GOOD, sharpness=0.6)),
        measure(anatomy, points, side_light=-0.3),
    ):
        growth = errors(worse) / errors(measure(anatomy, points))
        assert growth.min() >= 1
        assert np.median(growth) > 1.01


@pytest.mark.parametrize(
    ("conditions", "reason"),
    [
        ({"pose": Pose(-40, 0, 0)}, Withheld.TURNED),
        ({"pose": Pose(0, 40, 0)}, Withheld.NODDING),
        ({"quality": replace(GOOD, sharpness=0.1)}, Withheld.BLURRED),
        ({"quality": replace(GOOD, exposure=0.1)}, Withheld.EXPOSED),
        ({"side_light": -0.7}, Withheld.SIDE_LIT),
        ({"size": (600, 1001)}, Withheld.CUT_OFF),
    ],
)
def test_bad_conditions_withhold_everything(conditions, reason):
    found = measure(*face(), **conditions)
    assert {(one.value, one.error, one.withheld) for one in found.values()} == {(None, None, reason)}


def test_only_the_figures_that_cannot_be_seen_are_withheld():
    anatomy, points = face()
    assert reasons(measure(anatomy, points, size=(1001, 800))) == {"chin_deviation_mm": Withheld.CUT_OFF}
    assert set(reasons(measure(anatomy / 12, points / 12)).values()) == {Withheld.SMALL}
    anatomy[Point.LID_UPPER_LEFT] = anatomy[Point.LID_LOWER_LEFT]
    assert reasons(measure(anatomy, points)) == {"canthal_tilt_deg": Withheld.CLOSED}
    anatomy[Point.LID_UPPER_RIGHT] = anatomy[Point.LID_LOWER_RIGHT]
    assert list(reasons(measure(anatomy, points))) == ["eye_opening_mm", "canthal_tilt_deg"]


@pytest.mark.parametrize("bad", [math.nan, math.inf, 0.0])
def test_broken_points_never_give_nan(bad):
    for rows, axes in itertools.product([*Point, slice(None)], (0, 2, slice(None))):
        anatomy, points = face()
        anatomy[rows, axes] = bad
        with np.errstate(all="ignore"):
            found = measure(anatomy, points)
        assert all(one.withheld or math.isfinite(one.value + one.error) for one in found.values())


def test_a_symmetric_picture_gives_zero_and_a_mirror_image_the_opposite(portrait):
    found = streamasym.measure(portrait)
    assert not reasons(found.differences)
    mirror = streamasym.measure(portrait[:, ::-1])
    assert values(mirror.differences) == pytest.approx(-values(found.differences), abs=0.05)
    half = portrait[:, : round(found.landmarks["philtrum"][0])]
    assert values(streamasym.measure(np.hstack([half, half[:, ::-1]])).differences) == pytest.approx(0, abs=0.05)


def test_the_correction_shrinks_the_effect_of_a_real_turn(data):
    corrected, plain = [], []
    for path in sorted((data / "pointing04").glob("*/person*1??+0+0.jpg")):
        ends = [streamasym.measure(next(path.parent.glob(f"{path.name[:9]}??+0{pan}.jpg"))) for pan in ("-15", "+15")]
        corrected.append(values(ends[0].differences) - values(ends[1].differences))
        ahead = (read_face(end.anatomy, end.mm_per_px, Pose(0.0, 0.0, 0.0))[: len(NAMES), VALUE] for end in ends)
        plain.append(np.subtract(*ahead))
    sideways = [NAMES.index(name) for name in ("nose_wing_mm", "mouth_reach_mm", "chin_deviation_mm")]
    left, whole = (np.nanmean(np.abs(changes), axis=0)[sideways] for changes in (corrected, plain))
    assert (left < whole * 0.7).all()
