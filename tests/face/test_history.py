import math
import threading

import msgspec
import numpy as np
import pytest

import streamasym
from streamasym.core.asymfaces import asymfaces
from streamasym.face.history import TrackHistory
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.points import Point
from streamasym.face.measurement import expression
from streamasym.face.measurement.metrics import METRICS, Difference, Withheld
from streamasym.face.measurement.rest_time import RestTime
from streamasym.face.movement import recorder
from streamasym.face.observation import PicturedFace, PointOrigin
from streamasym.face.quality.pose import Pose, head_rotation, rigid_pose
from streamasym.face.quality.score import Quality
from tools.benchmarks.peer import PEER_POINTS

NAME = "mouth_height_mm"
GREY = np.full((128, 128), 100, np.float32)


def face(left=0.0, right=0.0, brow=0.0, shut=(0, 0), gap=0.0, yaw=0.0, score=0.5, withheld="", normalised=GREY):
    """The mean face with its mouth corners and left brow raised by so many mm, and its lids shut by a share."""
    points = mesh.mean_face_mm().astype(np.float32)
    points[[291, 61, 334, 14], 1] -= left, right, brow, -gap
    points[[159, 386], 1] += shut * (points[[145, 374], 1] - points[[159, 386], 1])
    cos, sin = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    points = (2 * points @ np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) + 300).astype(np.float32)
    difference = Difference(None, None, withheld) if withheld else Difference(left - right, 0.8)
    return PicturedFace(
        0, points, anatomy=points[PEER_POINTS], mm_per_px=0.5, pose=Pose(yaw, 0, 0), d_mean=1, d_even_mean=1,
        rigid=rigid_pose(points)[0],
        s_mean=score, side_light=0, quality=Quality(score, 1, 1, 1, 1, 1, 1, ""), is_best=False,
        differences={metric.name: difference for metric in METRICS}, normalised=normalised,
    )  # fmt: skip


def course_of(faces, fps=30, rest=None):
    track = TrackHistory(rest)
    for frame, each in enumerate(faces):
        track.add(frame, frame / fps, each)
    return track.course()


REST = [face()] * 40


@pytest.mark.parametrize("fps", [5, 30, 60])
@pytest.mark.parametrize(("move", "expected"), [({"left": 6}, 6), ({"right": 6}, -6), ({"left": 6, "right": 6}, 0)])
def test_a_smile_on_either_side_is_the_peak_even_when_it_fills_most_of_the_clip(move, expected, fps):
    course = course_of(REST + [face(**move)] * 100, fps)
    assert course.peak_frame >= 40 > course.rest_frames.max()
    assert course.rest[NAME] == Difference(0, 0.8)
    assert course.peak[NAME] == Difference(expected, 0.8)


@pytest.mark.parametrize("move", [{"brow": 5}, {"shut": (0, 0.55)}, {"shut": (1, 0)}, {"gap": 15}])
def test_a_brow_a_held_wink_and_the_jaw_count(move):
    assert 40 <= course_of(REST + [face(**move)] * 25 + REST).peak_frame < 65


@pytest.mark.parametrize(
    "event",
    [[], [face(left=20)] * 2, [face(shut=(1, 0.3), brow=-4)] * 8, [face(yaw=12)] * 30, [face(yaw=30, left=8)] * 30],
    ids=["still", "glitch", "uneven blink", "small turn", "large turn"],
)
def test_no_peak_is_invented(event):
    course = course_of(REST + event + REST)
    assert course.peak_frame is None
    assert course.peak[NAME] == Difference(None, None, "no expression")
    assert course.rest[NAME].value == 0


def test_a_droop_at_rest_is_no_expression():
    course = course_of([face(left=-7)] * 30)
    assert (course.rest[NAME].value, course.peak_frame) == (-7, None)


def test_a_smile_on_the_sound_side_of_a_drooping_mouth_is_not_taken_for_rest():
    course = course_of([face(left=-7)] * 30 + [face(left=-7, right=7)] * 50)
    assert (course.rest[NAME].value, course.peak[NAME].value) == (-7, -14)


def test_a_face_that_smiles_throughout_has_no_rest():
    course = course_of([face(left=4 + frame / 10, right=6, gap=9) for frame in range(50)])
    assert course.rest[NAME].withheld == Withheld.NEVER_AT_REST
    assert course.peak_frame > 45


def test_lips_that_meet_in_speech_are_not_at_rest():
    course = course_of(([face(gap=14)] * 10 + [face()] * 4) * 5 + [face(gap=14)] * 10)
    assert course.rest[NAME].withheld == Withheld.NEVER_AT_REST


SPEECH = ([face(gap=14)] * 6 + [face(gap=2)] * 3) * 4


@pytest.mark.parametrize("movement", [SPEECH, [face(left=7, right=7)] * 30, [face(brow=6)] * 30])
@pytest.mark.parametrize("later_frames", [20, 3000])
def test_rest_is_taken_from_before_a_movement_though_the_lips_were_apart(movement, later_frames):
    course = course_of([face(gap=2)] * 10 + movement + [face(left=0.4, right=-1.6)] * later_frames)
    assert course.rest_frames.max() < 10 and not course.rest_after_movement
    assert course.rest[NAME] == Difference(0, 0.8)


@pytest.mark.parametrize(
    "opening", [[face(left=8, right=6, gap=9)] * 30, [face(left=5.5, right=4)] * 30, [face(brow=8)] * 20, SPEECH]
)
def test_a_clip_that_starts_in_an_expression_rests_later_with_an_error_that_shrinks_as_it_settles(opening):
    soon, late = course_of(opening + REST), course_of(opening + REST * 8)
    assert soon.rest_frames.min() >= len(opening) and soon.rest_after_movement
    assert soon.rest[NAME].value == late.rest[NAME].value == 0
    assert soon.rest[NAME].error > 2 > late.rest[NAME].error > 1.2


def test_a_rest_that_wanders_has_a_wider_error():
    course = course_of([face(left=-frame / 30) for frame in range(60)])
    assert course.rest[NAME].error > 1.3


def test_eyes_that_are_shut_for_most_of_a_clip_are_not_at_rest():
    assert course_of([face(shut=(1, 1))] * 100 + REST).rest_frames.min() >= 100


@pytest.mark.parametrize(
    ("rest", "frames"), [(2.02, (58, 64)), ("2-2.5", (60, 75)), ((2, 99), (60, 79)), ("2.001-2.002", (57, 63))]
)
def test_a_named_rest_stands_whatever_the_face_does(rest, frames):
    course = course_of(REST + [face(left=7, right=6, gap=9)] * 40, rest=rest)
    assert course.rest_frames[[0, -1]] == pytest.approx(frames, abs=1)
    assert course.rest[NAME] == Difference(1, 0.8)
    assert course.peak_frame < 40


def test_a_named_rest_outlasts_the_thinning_of_a_long_track():
    course = course_of([face()] * 601 + [face(left=2)] * 3 + [face()] * 3000, fps=5, rest="120.2-120.6")
    assert (course.rest_frames.tolist(), course.rest[NAME].value) == ([601, 602, 603], 2)


@pytest.mark.parametrize(("rest", "reason"), [(9, Withheld.REST_OUTSIDE_TRACK), (2.3, Withheld.UNCLEAR_AT_REST)])
def test_a_named_rest_that_cannot_be_measured_says_why_and_leaves_the_peak(rest, reason):
    course = course_of(REST + [face(yaw=40)] * 60 + [face(left=6)] * 20, rest=rest)
    assert course.rest[NAME] == Difference(None, None, reason)
    assert not len(course.rest_frames) and course.peak[NAME].value == 6


@pytest.mark.parametrize(
    "typed", ["0.5-2", " .5 - 2 s", "0.5s to 2S", "0.5\N{EN DASH}2.", [0.5, 2], np.array([0.5, 2])]
)
def test_a_span_is_read_as_people_type_it(typed):
    assert RestTime.parse(typed) == RestTime(0.5, 2)


@pytest.mark.parametrize("typed", ["", "soon", "1,5", "1:30", "-1", "2-1", "nan", math.inf, (1, 2, 3), -1])
def test_a_wrong_resting_time_is_refused(typed):
    with pytest.raises(streamasym.InputError, match="--rest"):
        TrackHistory(typed)


def test_one_actor_has_one_resting_mouth_whatever_he_goes_on_to_say(data):
    for emotion in ("NEU", "SAD", "ANG"):
        track, first = TrackHistory(), None
        for result in streamasym.analyze(data / f"videos/cremad/1001_DFA_{emotion}_XX.flv"):
            track.add(result.frame, result.time_s, result.faces[0])
            first = first or result.faces[0].differences[NAME]
        course = track.course()
        assert course.rest_frames.max() < 12
        assert course.rest[NAME].value == pytest.approx(first.value, abs=0.6)


def test_withheld_frames_leave_gaps_and_pass_on_their_reason():
    course = course_of(REST + [face(left=6, withheld="too dark")] * 20)
    assert np.isnan(course.curves[NAME].values).tolist() == [False] * 40 + [True] * 20
    assert course.peak[NAME] == Difference(None, None, "too dark")


def test_a_face_followed_by_hand_has_curves_but_no_phases():
    by_hand = msgspec.structs.replace(
        face(withheld="by hand"), origin=PointOrigin.THREE_GIVEN, pose=Pose(math.nan, math.nan, 0)
    )
    course = course_of([by_hand] * 600)
    assert course.rest[NAME] == course.peak[NAME] == Difference(None, None, "by hand")
    assert course.peak_frame is None
    assert (course.s_mean == 0.5).all()


def test_the_row_profile_is_the_papers_and_outlives_the_shared_memory():
    shared = np.random.default_rng(0).uniform(0, 255, (128, 128)).astype(np.float32)
    expected, track = asymfaces(shared).sdhy, TrackHistory()
    track.add(7, 0.2, face(normalised=shared))
    shared[:] = 0
    np.testing.assert_allclose(track.course().sdhy[0], expected, atol=1e-3)


def test_a_long_track_is_thinned_without_losing_its_peak_or_best_frame():
    faces = [face()] * 20_000
    faces[1233:1238] = [face(left=7)] * 5
    faces[4321], faces[8192] = face(score=0.9), face(right=20)
    course = course_of(faces)
    assert (course.frame_count, course.frames[0], course.frames[-1]) == (20_000, 0, 19_999)
    assert len(course.frames) < 1300
    assert 0 < np.diff(course.frames).min() <= np.diff(course.frames).max() <= 64
    assert 1233 <= course.peak_frame < 1238
    assert course.peak[NAME].value == 7
    assert course.frames[course.s_mean.argmax()] == 4321


def test_the_thread_that_adds_frames_never_searches_them(monkeypatch):
    threads, history, seen = [], TrackHistory(), face()
    monkeypatch.setattr(recorder, "find_makings", lambda *_: threads.append(threading.current_thread()) or [])
    for frame in range(recorder.BATCH_FRAMES + recorder.THINNING_FRAMES + 1):
        history.add(frame, frame / 30, seen)
    (searcher,) = threads
    assert searcher is not threading.current_thread()


def test_the_posture_kernel_equals_its_numpy_twin():
    seen = face(left=3, right=-1, brow=2, shut=(0.5, 0), gap=4, yaw=10)
    points, anatomy = seen.points @ head_rotation(seen.points), seen.anatomy @ head_rotation(seen.points)
    eyes, lips = points[[133, 362]].mean(axis=0), points[[13, 14]].mean(axis=0)
    corners, brows = anatomy[Point.MOUTH_RIGHT :][:2], anatomy[Point.BROW_RIGHT :][:2]
    opening = anatomy[Point.LID_LOWER_RIGHT :][:2, 1] - anatomy[Point.LID_UPPER_RIGHT :][:2, 1]
    twin = np.r_[
        (corners[:, 0] - eyes[0]) * (-1, 1), eyes[1] - corners[:, 1], lips[1] - corners[:, 1], eyes[1] - brows[:, 1],
        points[14, 1] - points[13, 1], (corners[:, 1] - anatomy[[[24, 25], [30, 31]], 1]).ravel(),
        np.diff(opening), opening.mean(), 0,
    ]  # fmt: skip
    np.testing.assert_allclose(expression.posture_mm(seen), twin / 2, atol=1e-2)


def test_a_real_smile_is_found(data):
    track = TrackHistory()
    for result in streamasym.analyze(data / "videos/pyfeat/single_face.mp4"):
        track.add(result.frame, result.time_s, result.faces[0])
    course = track.course()
    assert course.rest_frames.max() < 16
    assert 24 < course.peak_frame < 68
