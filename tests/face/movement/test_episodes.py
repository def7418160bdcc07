import tracemalloc

import numpy as np
import pytest

from streamasym.face.landmarks.points import Point
from streamasym.face.measurement.metrics import Withheld
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.movement.actions import COLUMNS
from streamasym.face.movement.analysis import analyse
from streamasym.face.movement.recorder import MovementRecorder
from streamasym.face.movement.results import Expression
from tests.support.faces import between, face, reading, series_of, sitter, speech
from tools.benchmarks.unguided import analysed, moments_of, read_clip

SMILE, EYE_CLOSURE = Expression.SMILE, Expression.EYE_CLOSURE


@pytest.fixture(scope="module")
def rest():
    return [face()] * 30


def analysis_of(faces):
    return analyse(series_of(faces))


def assert_no_movement(faces):
    analysis = analysis_of(faces)
    assert (list(analysis.movements), analysis.withheld) == ([], Withheld.NO_EXPRESSION)


@pytest.mark.parametrize("expression", COLUMNS)
@pytest.mark.parametrize("sides", [(1, 1), (1, 0), (0, 1)], ids=str)
def test_each_expression_is_found_alone_from_either_side(request, expression, sides):
    of_london = expression in (Expression.SNARL, Expression.LOWER_LIP) and bool(request.getfixturevalue("data"))
    rest = [face(of_london=of_london)] * 30
    movements = analysis_of(rest + [face(of_london=of_london, **{expression: sides})] * 25 + rest).movements
    assert list(movements) == [expression]
    assert 30 <= movements[expression].frame < 55


@pytest.mark.parametrize(
    "event",
    [
        lambda: [face(yaw) for yaw in (8, 16, 24, 30, 24, 16, 8) for _ in range(10)],
        lambda: [face(smile=1)] * 4,
        lambda: [face(eye_closure=1)] * 6,
    ],
    ids=["turn", "twitch", "blink"],
)
def test_no_movement_is_invented(rest, event):
    assert_no_movement(rest + event() + rest)


@pytest.mark.parametrize(
    "event",
    [
        lambda: [sitter(jawOpen=0.3)] * 30,
        lambda: speech(6, smile=0.4),
        lambda: speech() + [sitter(smile=0.15)] * 150,
        lambda: [sitter(mouthLeft=0.6)] * 30,
    ],
    ids=["open jaw", "wide vowels", "what speech leaves", "mouth pushed aside"],
)
def test_the_mouths_other_doings_are_no_movement(data, event):
    assert_no_movement([sitter()] * 30 + event() + [sitter()] * 30)


@pytest.mark.parametrize(("left_in_blink", "weaker"), [(1, None), (0.3, "left")])
def test_an_eye_that_shuts_in_a_blink_is_not_weak_in_a_wink(rest, left_in_blink, weaker):
    blink, wink = (face(eye_closure=(1, left)) for left in (left_in_blink, 0.3))
    assert analysis_of(rest + [blink] * 5 + rest + [wink] * 30 + rest).movements[EYE_CLOSURE].weaker == weaker


def test_a_smile_that_is_held_after_speech_is_found(data):
    assert list(analysis_of([sitter()] * 30 + speech() + [sitter(smile=1)] * 60).movements) == [SMILE]


def test_a_smile_that_drags_the_weak_corner_is_no_pucker(rest):
    assert list(analysis_of(rest + [face(smile=(1, 0), pucker=(0, 0.5))] * 30).movements) == [SMILE]


@pytest.mark.parametrize("resting", [1, 2, 5, 30])
@pytest.mark.parametrize("share", [0.5, 1])
def test_a_smile_is_found_however_short_the_rest_before_it(rest, resting, share):
    short, long = (analysis_of(each + [face(smile=share)] * 60) for each in (rest[:resting], rest * 2))
    assert max(short.rest.frames) < resting
    assert short.movements[SMILE].left.distance_mm == pytest.approx(long.movements[SMILE].left.distance_mm, abs=0.2)


def test_repeats_are_the_repetitions_that_are_like_the_fullest(rest):
    faces = [each for sides in (1, 0.5, (1, 0), 0.9) for each in rest + [face(smile=sides)] * 30]
    assert [repeat.frame // 60 for repeat in analysis_of(faces).movements[SMILE].repeats] == [0, 3]


def test_a_wink_with_each_eye_in_turn_shows_no_weak_side(rest):
    faces = [each for sides in [(1, 0)] * 6 + [(0, 1)] for each in rest + [face(eye_closure=sides)] * 25]
    assert analysis_of(faces).movements[EYE_CLOSURE].weaker is None
    assert analysis_of(faces[:-55]).movements[EYE_CLOSURE].weaker == "left"


def test_a_blink_neither_splits_a_smile_nor_is_its_peak(rest):
    smile, blink = [face(smile=1)] * 15, [face(smile=1, eye_closure=1)] * 5
    analysis, unbroken = analysis_of(rest + smile + blink + smile), analysis_of(rest + smile * 2)
    assert len(analysis.blinks) == len(analysis.movements[SMILE].repeats) == 1
    assert analysis.synkinesis[SMILE].left_mm == pytest.approx(unbroken.synkinesis[SMILE].left_mm, abs=0.1)


@pytest.mark.parametrize("yaw", [-14, 14])
def test_the_heads_own_turn_is_taken_out(rest, yaw):
    still, turned = (analysis_of(rest + [face(each, smile=1)] * 30).movements[SMILE] for each in (0, yaw))
    for side in (turned.right, turned.left):
        assert abs(side.distance_mm - still.left.distance_mm) < min(side.error_mm, 1.5)
    assert turned.weaker is None


def test_a_tight_closure_of_one_eye_leaves_the_mouth_still(data):
    places_mm = series_of([sitter(), sitter(tight_closure=(1, 0))]).places_mm
    assert np.abs(np.diff(places_mm[:, Point.MOUTH_LEFT], axis=0)).max() < 1.2


def test_rest_waits_for_the_camera_to_focus(rest):
    faces = [reading(face(), withheld=Withheld.BLURRED)] * 10 + rest + [face(brow_raise=1)] * 30
    for analysis in (analysis_of(faces), analysed([(each, frame, frame / 30) for frame, each in enumerate(faces)])):
        assert min(analysis.rest.frames) >= 10
        assert {name: each.withheld for name, each in analysis.movements.items()} == {Expression.BROW_RAISE: ""}


def test_a_face_that_cannot_be_read_says_why(rest):
    faces = [reading(each, withheld=Withheld.BLURRED) for each in rest + [face(smile=1)] * 30]
    assert analysis_of(faces).withheld == Withheld.BLURRED


@pytest.mark.parametrize("start", [535, 575, 690])
def test_a_long_track_keeps_a_movement_once_wherever_it_falls(rest, start):
    smiling = [between(face(), face(smile=(1, 0.5)), min(step / 4, 1)) for step in range(1, 41)]
    faces = rest[:1] * start + smiling + rest * 30 + [face(eye_closure=1)] * 4 + rest * 3
    recorder, (dark, bright) = MovementRecorder(), (np.full_like(face().image, grey) for grey in (0, 200))
    for frame, each in enumerate(faces):
        recorder.add(each, frame, frame / 30, bright if start <= frame < start + 40 else dark)
    analysis, whole = recorder.analyse(), analysis_of(faces)
    smile, pictures = analysis.movements[SMILE], recorder.pictures(analysis)
    assert (len(smile.repeats), smile.ratio) == (1, pytest.approx(whole.movements[SMILE].ratio))
    assert smile.right.peak_speed_mm_s == pytest.approx(whole.movements[SMILE].right.peak_speed_mm_s)
    assert len(analysis.blinks) == 1 and analysis.blinks == whole.blinks
    assert pictures.peaks[SMILE].frame == smile.frame
    assert (pictures.rest.image.mean(), pictures.peaks[SMILE].image.mean()) == pytest.approx((0, 200), abs=1)


def test_a_movement_long_before_the_named_rest_is_kept(rest):
    recorder = MovementRecorder(RestTime(40, 41))
    for frame, each in enumerate(rest + [face(smile=1)] * 30 + rest * 42):
        recorder.add(each, frame, frame / 30)
    analysis = recorder.analyse()
    assert min(analysis.rest.frames) >= 1200 and 30 <= analysis.movements[SMILE].frame < 60


def test_a_face_that_goes_on_moving_needs_no_more_memory(rest):
    routine, recorder, pixels = rest + [face(smile=1)] * 19, MovementRecorder(), np.zeros((40, 40, 3), np.uint8)
    analysis_of(routine)  # Kernels are loaded before memory is traced.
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
