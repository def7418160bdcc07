import itertools
import math

import numpy as np
import pytest
from msgspec.structs import replace

import streamasym
from streamasym.face.landmarks.lids import excess_error_mm
from streamasym.face.landmarks.points import PARTNERS, Point
from streamasym.face.measurement.face_frame import level
from streamasym.face.measurement.lines import AGREED, CLOSED, KINDS, LINES, VALUE, read_lines
from streamasym.face.measurement.measuring import (
    Conditions,
    error_at_one_size,
    measure_metrics,
    shipped_calibration,
    split,
)
from streamasym.face.measurement.metrics import SIDE_METRICS, SIDE_VALUES, Difference, Withheld
from streamasym.face.measurement.scale import FaceSize, Scale, SizeSource
from streamasym.face.measurement.side_reference import resting_reference
from streamasym.face.measurement.withholding import points_outside
from streamasym.face.quality.occlusion import UNOCCLUDED, Occlusion
from streamasym.face.quality.pose import Pose
from streamasym.face.quality.score import Quality
from streamasym.outputs.rows import SIDE_COLUMNS, face_fields
from streamasym.views.report.sides import side_finding, side_section

GOOD, AHEAD, SIZE, MM_PER_PX = Quality(1, 1, 1, 1, 1, 1, 1, ""), Pose(0.0, 0.0, 0.0), (1001, 1001), 0.25
# In mm toward the subject's left and up: the left side of a symmetric face, or its midline.
PLACES = {"EYE_OUTER": (44, 0), "EYE_INNER": (16, 0), "IRIS": (31, 3), "IRIS_OUTER": (37, 3), "IRIS_INNER": (25, 3)}
PLACES |= {"LID_UPPER": (30, 7), "LID_LOWER": (30, -3), "BROW": (30, 21), "BROW_TOP": (30, 25), "NOSE_WING": (18, -36)}
PLACES |= {"MOUTH": (24, -66), "PHILTRUM": (0, -50), "PHILTRUM_GROOVE": (0, -58), "CHIN": (0, -110)}
LIPS = {"UPPER_LIP_OUTER": -60, "UPPER_LIP_INNER": -66, "LOWER_LIP_INNER": -66.5, "LOWER_LIP_OUTER": -76}
PLACES |= {name: (12, y) for name, y in LIPS.items()} | {f"{name}_MIDDLE": (0, y) for name, y in LIPS.items()}
TRUTH = {"brow_height": 22, "mrd1": 4, "mrd2": 6, "eye_opening": 10, "commissure_excursion": 26, "dental_show": 0.5}
TRUTH |= {"smile_angle": math.degrees(math.atan2(10, 24))}
OF_THE_MOUTH = {column for column, metric in SIDE_VALUES.items() if metric.rests_on[0].startswith("mouth")}


def face(rng=None, **moves_mm):
    face_mm = np.array(
        [(*PLACES[point.name.removesuffix("_LEFT").removesuffix("_RIGHT")], 0) for point in Point], float
    )
    face_mm[[point for point in Point if point.name.endswith("_RIGHT")], 0] *= -1
    for name, move in moves_mm.items():
        face_mm[Point[name], :2] += move
    if rng:
        face_mm += rng.normal(0, 0.7, face_mm.shape)
    return (face_mm * (1, -1, 1) / MM_PER_PX + (500, 400, 0)).astype(np.float32)


def measure(anatomy, pose=AHEAD, quality=GOOD, size=SIZE, occlusion=UNOCCLUDED, size_error=0.1, doubts=(0.0, 0.0)):
    scale = Scale(MM_PER_PX, FaceSize(88, size_error, SizeSource.USUAL_IRIS))
    return split(measure_metrics(anatomy, scale, pose, Conditions(pose, quality, 0.0, size, occlusion, doubts)))[::-1]


def values(found):
    return {name: one.value for name, one in found.items()}


def reasons(found):
    return {name: one.withheld for name, one in found.items() if one.withheld}


def mirrored(found):
    return {
        column: found[other].value * (1 if metric.paired else -1)
        for metric in SIDE_METRICS
        for column, other in zip(metric.columns, metric.columns[::-1], strict=True)
    }


def test_a_drawn_face_gives_its_known_values():
    expected = {column: TRUTH.get(metric.name, 0) for column, metric in SIDE_VALUES.items()}
    assert values(measure(face())[0]) == pytest.approx(expected, abs=1e-4)
    moves = {"BROW_LEFT": (0, -4), "BROW_TOP_LEFT": (0, -4), "LID_UPPER_LEFT": (0, -5), "MOUTH_LEFT": (-2, -10)}
    moves |= {"UPPER_LIP_OUTER_LEFT": (0, -3), "LOWER_LIP_INNER_RIGHT": (0, -2), "PHILTRUM_GROOVE": (-4, 0)}
    expected |= {"brow_height_left_mm": 18, "mrd1_left_mm": -1, "eye_opening_left_mm": 5, "smile_angle_left_deg": 0}
    expected |= {"commissure_excursion_left_mm": 22, "dental_show_right_mm": 2.5}
    expected |= {"upper_lip_height_mm": -3, "philtrum_deviation_mm": -4}
    assert values(measure(face(**moves))[0]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_the_sides_agree_with_the_differences_and_swap_in_a_mirror(seed):
    rng = np.random.default_rng(seed)
    anatomy, pose = face(rng), Pose(*rng.uniform(-15, 15, 2), 0.0)
    found, differences = measure(anatomy, pose)
    own, between = values(found), values(differences)
    for name in ("brow_height", "eye_opening"):
        assert own[f"{name}_left_mm"] - own[f"{name}_right_mm"] == pytest.approx(between[f"{name}_mm"])
    corners = []
    for side in ("left", "right"):
        assert own[f"mrd1_{side}_mm"] + own[f"mrd2_{side}_mm"] == pytest.approx(own[f"eye_opening_{side}_mm"])
        corners.append(own[f"commissure_excursion_{side}_mm"] * np.exp(1j * np.radians(own[f"smile_angle_{side}_deg"])))
    assert corners[0] - corners[1] == pytest.approx(between["mouth_reach_mm"] + 1j * between["mouth_height_mm"])
    mirror, _ = measure(
        anatomy[PARTNERS] * np.float32((-1, 1, 1)) + np.float32((1000, 0, 0)), replace(pose, yaw_deg=-pose.yaw_deg)
    )
    assert values(mirror) == pytest.approx(mirrored(found), abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_kernel_matches_numpy(seed):
    rng = np.random.default_rng(seed)
    face_mm, (yaw, pitch) = level(face(rng), MM_PER_PX), rng.uniform(-0.3, 0.3, 2)
    weights = shipped_calibration().pose_weights.copy()
    # The differences that the sides agree with stay as they are; another test checks that agreement.
    weights[list(AGREED)] = 0
    flat = face_mm / (math.cos(yaw), math.cos(pitch), 1)
    border = flat[[Point.LOWER_LIP_OUTER_RIGHT, Point.LOWER_LIP_OUTER_MIDDLE, Point.LOWER_LIP_OUTER_LEFT]]
    flat[Point.LOWER_LIP_OUTER_MIDDLE, :2] = 0, np.interp(0, border[:, 0], border[:, 1])
    (x, y, _), (reading, side, *_), turn, nod = (LINES @ flat).T, KINDS.T, math.tan(yaw), math.tan(pitch)
    depth = abs(LINES) @ (flat + flat[PARTNERS])[:, 2] / 2
    odd = np.column_stack(np.broadcast_arrays(turn, turn**3, turn * nod, turn * depth))
    posed = (np.where(side[:, None], [nod, turn**2, 0, 0], odd) * weights).sum(axis=1)
    tilt = np.angle((LINES @ flat[PARTNERS, :2] @ (1, 1j)) / (1j * y - x), deg=True)
    y -= posed
    readings = [y, y.clip(0), x - posed, np.hypot(x, y), np.degrees(np.arctan2(y, side * x)), tilt - posed]
    found = read_lines(face_mm, yaw, pitch, LINES, KINDS, weights)
    assert found[:, VALUE] == pytest.approx(np.choose(reading.astype(int), readings))
    assert not found[:, CLOSED].any()
    anatomy = face(rng)
    beyond = ((anatomy[:, :2] < 8) | (anatomy[:, :2] > (591, 691))).any(axis=1)
    assert points_outside(anatomy, MM_PER_PX, (600, 700)) == set(np.flatnonzero(beyond)) != set()


@pytest.mark.parametrize("yaw_deg", [0.0, 14.0, -14.0])
@pytest.mark.parametrize("shut", [["left"], ["right"], ["left", "right"]])
def test_a_shut_eye_has_no_gap_and_no_pupil_to_measure_from(shut, yaw_deg):
    moves = {f"{point}_{side.upper()}": (0, up) for side in shut for point, up in (("LID_UPPER", -10), ("IRIS", -1))}
    found, opened = (measure(one, Pose(yaw_deg, 0.0, 0.0))[0] for one in (face(**moves), face()))
    assert reasons(found) == {f"mrd{lid}_{side}_mm": Withheld.CLOSED for side in shut for lid in (1, 2)}
    assert [found[f"eye_opening_{side}_mm"].value for side in shut] == [0] * len(shut)
    assert found["brow_height_left_mm"].value == pytest.approx(opened["brow_height_left_mm"].value, abs=0.25)


def test_what_cannot_be_seen_is_withheld_with_its_reason():
    masked = measure(face(), occlusion=Occlusion(mouth=True))[0]
    assert reasons(masked) == dict.fromkeys(OF_THE_MOUTH, Withheld.MOUTH_OCCLUDED)
    assert reasons(measure(face(), Pose(40.0, 0.0, 0.0))[0]) == dict.fromkeys(SIDE_VALUES, Withheld.TURNED)
    # The picture ends within the lower lip.
    cut = {column for column in OF_THE_MOUTH if column.startswith(("commissure", "smile", "lower"))}
    assert reasons(measure(face(), size=(1001, 695))[0]) == dict.fromkeys(cut, Withheld.CUT_OFF)


def test_broken_points_never_give_nan():
    for point, bad in itertools.product([*Point, slice(None)], (math.nan, math.inf, 0)):
        anatomy = face()
        anatomy[point] = bad
        with np.errstate(all="ignore"):
            assert all(one.withheld or math.isfinite(one.value + one.error) for one in measure(anatomy)[0].values())


def test_errors_grow_with_blur_and_lengths_carry_the_doubt_about_size():
    found, exact = measure(face())[0], measure(face(), size_error=0.0)[0]
    blurred = measure(face(), quality=replace(GOOD, sharpness=0.6))[0]
    assert all(blurred[column].error > one.error for column, one in found.items())
    assert found["commissure_excursion_left_mm"].error == pytest.approx(
        math.hypot(exact["commissure_excursion_left_mm"].error, 2.6)
    )
    for column, one in found.items():
        assert error_at_one_size(column, one, 0.1) == pytest.approx(exact[column].error)


def test_a_doubtful_lid_widens_the_errors_of_its_own_eye_only():
    clear, doubtful = measure(face())[0], measure(face(), doubts=(3.0, 0.0))[0]
    widened = {column: one.error for column, one in doubtful.items() if one != clear[column]}
    of_lids = ("mrd1_right_mm", "mrd2_right_mm", "eye_opening_right_mm")
    assert widened == pytest.approx({column: math.hypot(clear[column].error, excess_error_mm(3)) for column in of_lids})


def test_a_photo_and_its_mirror_image_swap_sides_in_every_column(portrait):
    found = streamasym.measure(portrait)
    assert values(streamasym.measure(portrait[:, ::-1]).sides) == pytest.approx(mirrored(found.sides), abs=0.1)
    fields, gap = face_fields(found), found.sides["eye_opening_left_mm"]
    assert (fields["eye_opening_left_mm"], fields["eye_opening_left_mm_error"]) == (gap.value, gap.error)
    stored_earlier = face_fields(replace(found, sides={}))
    assert not any(stored_earlier[column] for column in SIDE_COLUMNS)


def test_real_smiles_show_teeth_and_real_shut_eyes_read_zero(data):
    rest, smile, shut = (
        values(streamasym.measure(data / "yale" / f"subject01.{name}.gif").sides)
        for name in ("normal", "happy", "sleepy")
    )
    for side in ("left", "right"):
        assert smile[f"dental_show_{side}_mm"] > 4 > 1 > rest[f"dental_show_{side}_mm"]
        assert smile[f"commissure_excursion_{side}_mm"] > rest[f"commissure_excursion_{side}_mm"] + 4
        assert shut[f"eye_opening_{side}_mm"] < 0.5 < 6 < rest[f"eye_opening_{side}_mm"]


def test_the_report_names_only_what_lies_outside_the_reference():
    reference = resting_reference()
    assert reference.percentile("eye_opening", reference.usual("eye_opening")[0]) == 5
    assert reference.percentile("philtrum_deviation", 0) == 50
    assert side_finding(measure(face())[0]).startswith("No value")
    wink = measure(face(LID_UPPER_LEFT=(0, -10)))[0]
    assert side_finding(wink).endswith(": eye opening on the left.")
    page = side_section(wink).source
    assert "<b>0.0</b>" in page and "eye closed" in page and "51 adults" in page
    assert side_finding(dict.fromkeys(SIDE_VALUES, Difference(None, None, Withheld.SMALL))).startswith("None")
    assert side_section({}) is None
