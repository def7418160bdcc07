import tracemalloc

import numpy as np
import pytest
from msgspec.structs import replace

from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import OUTWARD, Point
from streamasym.face.measurement.metrics import METRICS, Difference, Withheld
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.recorder import MovementRecorder
from streamasym.face.movement.results import Expression
from streamasym.face.movement.series import FaceSeries, sample_of
from streamasym.face.observation import Observation
from streamasym.face.quality.pose import Pose, rigid_pose, rotation_of
from streamasym.face.quality.score import Quality
from tools.benchmarks.peer import PEER_POINTS
from tools.benchmarks.unguided import analysed, moments_of, read_clip

# For each, the points of the right side and their moves outward and up, in mm.
SHAPES = {
    Expression.BROW_RAISE: {Point.BROW_RIGHT: (0, 6)},
    Expression.EYE_CLOSURE: {Point.LID_UPPER_RIGHT: (0, -9)},
    Expression.SMILE: {
        Point.MOUTH_RIGHT: (6, 6),
        Point.UPPER_LIP_OUTER_RIGHT: (2, 4),
        Point.UPPER_LIP_INNER_RIGHT: (2, 4),
    },
    Expression.PUCKER: {Point.MOUTH_RIGHT: (-6, 0)},
    Expression.SNARL: {
        Point.MOUTH_RIGHT: (1, 2),
        Point.UPPER_LIP_OUTER_RIGHT: (0, 5),
        Point.UPPER_LIP_INNER_RIGHT: (0, 5),
    },
    Expression.LOWER_LIP: {Point.LOWER_LIP_OUTER_RIGHT: (0, -5), Point.LOWER_LIP_INNER_RIGHT: (0, -5)},
}
SMILE = Expression.SMILE


def face(expression=None, right=1.0, left=1.0, jaw=0.0, yaw=0.0, withheld=Withheld.NO):
    points = mesh.mean_face_mm().copy()
    points[[159, 386]] = points[[145, 374]] - (0, 9, 0)
    points[14, 1] += jaw
    moves = np.zeros((len(Point), 3))
    for point, (out, up) in SHAPES.get(expression, {}).items():
        for row, share in ((point, right), (point + 1, left)):
            moves[row, :2] = share * out * OUTWARD[row], -share * up
    moves[[*range(Point.LOWER_LIP_INNER_RIGHT, Point.LOWER_LIP_OUTER_LEFT + 1), Point.CHIN], 1] += jaw
    anatomy = points[PEER_POINTS] + moves
    points[[61, 291]] = anatomy[[Point.MOUTH_RIGHT, Point.MOUTH_LEFT]]
    points, anatomy = (
        (2 * each @ rotation_of(Pose(yaw, 0, 0)).T + 300).astype(np.float32) for each in (points, anatomy)
    )
    difference = Difference(None, None, withheld) if withheld else Difference(0, 0.8)
    return Observation(
        0, points, anatomy=anatomy, mm_per_px=0.5, pose=Pose(yaw, 0, 0), rigid=rigid_pose(points)[0], d_mean=1,
        d_even_mean=1, s_mean=1, side_light=0, quality=Quality(1, 1, 1, 1, 1, 1, 1, ""), is_best=False,
        differences={metric.name: difference for metric in METRICS},
    )  # fmt: skip


REST = [face()] * 30
SPEECH = ([face(jaw=8)] * 4 + [face(jaw=1)] * 4) * 4


def analysis_of(faces, fps=30):
    return analyse(FaceSeries.of([sample_of(each, frame, frame / fps) for frame, each in enumerate(faces)]))


@pytest.mark.parametrize("expression", Expression)
@pytest.mark.parametrize("sides", [(1, 1), (1, 0), (0, 1)])
def test_each_expression_is_found_alone_from_either_side(expression, sides):
    movements = analysis_of(REST + [face(expression, *sides)] * 25 + REST).movements
    assert list(movements) == [expression]
    assert 30 <= movements[expression].frame < 55


@pytest.mark.parametrize(
    "event",
    [
        [face(yaw=yaw) for yaw in np.r_[0:30, 30:0:-1].tolist()],
        [face(jaw=15)] * 30,
        [face(SMILE)] * 4,
        [face(Expression.EYE_CLOSURE)] * 6,
        [face(SMILE, jaw=8 * (frame // 4 % 2)) for frame in range(48)],
        SPEECH + [face(SMILE, 0.4, 0.4)] * 150,
        [face(Expression.PUCKER, 2.5, -0.5)] * 30,
    ],
    ids=["turn", "open jaw", "twitch", "blink", "wide vowels", "what speech leaves", "mouth pushed aside"],
)
def test_no_movement_is_invented(event):
    analysis = analysis_of(REST + event + REST)
    assert (analysis.movements, analysis.withheld) == ({}, Withheld.NO_EXPRESSION)


@pytest.mark.parametrize(("left_in_blink", "weaker"), [(1, None), (0.3, "left")])
def test_an_eye_that_shuts_in_a_blink_is_not_weak_in_a_wink(left_in_blink, weaker):
    blink, wink = (face(Expression.EYE_CLOSURE, 1, left) for left in (left_in_blink, 0.3))
    analysis = analysis_of(REST + [blink] * 5 + REST + [wink] * 30 + REST)
    assert analysis.movements[Expression.EYE_CLOSURE].weaker == weaker


def test_a_plain_smile_after_speech_is_found():
    assert list(analysis_of(REST + SPEECH + [face(SMILE)] * 30).movements) == [SMILE]


def test_a_smile_that_drags_the_weak_corner_is_no_pucker():
    assert list(analysis_of(REST + [face(SMILE, 1, -0.5)] * 30).movements) == [SMILE]


@pytest.mark.parametrize("resting", [1, 2, 5, 30])
@pytest.mark.parametrize("share", [0.3, 1])
def test_a_smile_is_found_however_short_the_rest_before_it(resting, share):
    analysis = analysis_of(REST[:resting] + [face(SMILE, share, share)] * 60)
    assert max(analysis.rest.frames) < resting
    assert analysis.movements[SMILE].left.distance_mm == pytest.approx(share * 8.5, abs=0.2)


def test_repeats_are_the_makings_that_are_like_the_fullest():
    tries = [(1, 1), (0.3, 0.3), (1.3, 0), (0.9, 0.9)]
    faces = [each for sides in tries for each in REST + [face(SMILE, *sides)] * 30]
    assert [repeat.frame // 60 for repeat in analysis_of(faces).movements[SMILE].repeats] == [0, 3]


def test_a_wink_with_each_eye_in_turn_shows_no_weak_side():
    faces = [each for sides in [(1, 0)] * 6 + [(0, 1)] for each in REST + [face(Expression.EYE_CLOSURE, *sides)] * 20]
    assert analysis_of(faces).movements[Expression.EYE_CLOSURE].weaker is None
    assert analysis_of(faces[:-50]).movements[Expression.EYE_CLOSURE].weaker == "left"


def test_a_blink_neither_splits_a_smile_nor_is_its_peak():
    smile = face(SMILE)
    blink = replace(smile, anatomy=smile.anatomy + face(Expression.EYE_CLOSURE).anatomy - face().anatomy)
    analysis = analysis_of(REST + [smile] * 15 + [blink] * 5 + [smile] * 15)
    assert len(analysis.blinks) == len(analysis.movements[SMILE].repeats) == 1
    assert analysis.synkinesis[SMILE].left_mm == pytest.approx(0, abs=0.1)


def test_the_peak_is_taken_while_the_head_faces_the_camera():
    faces = REST + [face(SMILE, yaw=14)] * 30 + [face(SMILE, 0.9, 0.9)] * 10
    assert analysis_of(faces).movements[SMILE].frame >= 60


def test_rest_waits_for_the_camera_to_focus():
    faces = [face(SMILE, -0.3, -0.3, withheld=Withheld.BLURRED)] * 10 + REST + [face(Expression.BROW_RAISE)] * 30
    for analysis in (analysis_of(faces), analysed([(each, frame, frame / 30) for frame, each in enumerate(faces)])):
        assert {name: each.withheld for name, each in analysis.movements.items()} == {Expression.BROW_RAISE: ""}


def test_a_face_that_cannot_be_read_says_why():
    faces = [face(withheld=Withheld.BLURRED)] * 30 + [face(SMILE, withheld=Withheld.BLURRED)] * 30
    assert analysis_of(faces).withheld == Withheld.BLURRED


@pytest.mark.parametrize("start", [535, 575, 690])
def test_a_long_track_keeps_a_movement_once_wherever_it_falls(start):
    faces = REST[:1] * start + [face(SMILE, 1, 0.5)] * 40 + REST * 30 + [face(Expression.EYE_CLOSURE)] * 4 + REST * 3
    recorder, (dark, bright) = MovementRecorder(), (np.full((400, 400, 3), grey, np.uint8) for grey in (0, 200))
    for frame, each in enumerate(faces):
        recorder.add(each, frame, frame / 30, bright if start <= frame < start + 40 else dark)
    analysis, whole = recorder.analyse(), analysis_of(faces)
    smile, pictures = analysis.movements[SMILE], recorder.pictures(analysis)
    assert (len(smile.repeats), smile.ratio) == (1, pytest.approx(0.5, abs=0.01))
    assert smile.right.peak_speed_mm_s == pytest.approx(whole.movements[SMILE].right.peak_speed_mm_s)
    assert len(analysis.blinks) == 1 and analysis.blinks == whole.blinks
    assert pictures.peaks[SMILE].frame == smile.frame
    assert (pictures.rest.image.mean(), pictures.peaks[SMILE].image.mean()) == pytest.approx((0, 200), abs=1)


def test_a_movement_long_before_the_named_rest_is_kept():
    recorder = MovementRecorder(RestTime(40, 41))
    for frame, each in enumerate(REST + [face(SMILE)] * 30 + REST * 42):
        recorder.add(each, frame, frame / 30)
    analysis = recorder.analyse()
    assert min(analysis.rest.frames) >= 1200 and 30 <= analysis.movements[SMILE].frame < 60


def test_a_face_that_goes_on_moving_needs_no_more_memory():
    routine, recorder, pixels = REST + [face(SMILE)] * 19, MovementRecorder(), np.zeros((40, 40, 3), np.uint8)
    tracemalloc.start()
    used = []
    for frame in range(3500):
        recorder.add(routine[frame % len(routine)], frame, frame / 30, pixels)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # Medians over whole batches, since a batch is thinned on a thread, whose peak may or may not be caught.
    assert np.median(used[2520:]) < 1.1 * np.median(used[1540:2520])


@pytest.mark.parametrize("emotion", ["ANG", "DIS", "SAD"])
def test_real_talking_is_no_movement(data, emotion):
    assert analysed(read_clip(data / f"videos/cremad/1001_DFA_{emotion}_XX.flv")).movements == {}


def test_a_real_smile_after_one_resting_frame(people):
    neutral, smile = people[2]
    analysis = analysed(moments_of((pixels, frame / 25) for frame, pixels in enumerate([neutral] + [smile] * 12)))
    assert (analysis.rest.frames, list(analysis.movements)) == ([0], [SMILE])
