import itertools

import cv2
import numpy as np
import pytest

from streamasym.face.estimator import observe_still
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.finder import FaceFinder
from streamasym.face.tracking.tracker import Tracker
from streamasym.media.images import read_image
from streamasym.media.sources import open_source
from streamasym.views.text import matplotlib_data
from tests.support.scenes import head_of, scene
from tools.synthetic.turning import TurningHead


def follow(frames):
    tracker = Tracker()
    return [tracker.step(frame, index / 30) for index, frame in enumerate(frames)]


def numbers(frames):
    return [[face.track for face in faces] for faces in follow(frames)]


def test_four_of_five_moving_faces_keep_their_numbers(portrait):
    head = head_of(portrait)
    places = [(0, 10), (210, 10), (420, 10), (100, 240), (320, 240)]
    seen = follow(scene([(head, x + step, y + step) for x, y in places]) for step in range(20))
    assert [[face.track for face in faces] for faces in seen] == [[0, 1, 2, 3]] * 20
    for first, last in zip(seen[0], seen[-1], strict=True):
        np.testing.assert_allclose((last.points - first.points)[:, :2].mean(axis=0), [19, 19], atol=0.7)


@pytest.mark.parametrize(("side", "newest"), [(165, 3), (300, 4)])
def test_a_fifth_face_gets_a_place_only_if_it_is_clearly_larger(portrait, side, newest):
    four = [(head_of(portrait, 150 if x or y else 140), x, y) for y in (0, 200) for x in (0, 160)]
    tracker, frames = Tracker(), [scene(four), *[scene([*four, (head_of(portrait, side), 330, 60)])] * 5]
    seen = [(tracker.step(frame, index / 2), tracker.left_faces_out) for index, frame in enumerate(frames)]
    assert [left_out for _, left_out in seen] == [False] + [True] * 5
    (kept,) = {tuple(face.track for face in faces) for faces, _ in seen[1:]}
    assert len(kept) == 4 and kept[-1] == newest
    assert any(face.points[:, :2].max() < 140 for face in seen[-1][0]) == (4 not in kept)
    tracker.step(scene(four), 4.0)
    assert not tracker.left_faces_out


def test_a_cut_between_two_people_who_hold_their_heads_differently_is_no_nod(data):
    with open_source(data / "faults/cut-103-to-101.mp4") as source:
        assert numbers(frame.pixels for frame in itertools.islice(source, 185, 205)) == [[0]] * 15 + [[1]] * 5


def test_a_lost_face_comes_back_as_a_new_track(portrait):
    face, empty = scene([(head_of(portrait), 200, 100)]), scene([])
    assert numbers([face, face, empty, face]) == [[0], [0], [], [1]]


def test_a_newcomer_is_found_within_half_a_second(portrait):
    head = head_of(portrait)
    assert numbers([scene([(head, 20, 100)])] + [scene([(head, 20, 100), (head, 400, 100)])] * 16)[-1] == [0, 1]


def test_a_step_in_exposure_is_no_cut(portrait):
    frame = scene([(head_of(portrait), 200, 100)])
    assert numbers([frame] * 20 + [(frame * [0.7, 0.75, 0.8]).astype(np.uint8)] * 2)[-1] == [0]


@pytest.mark.parametrize("x", [219, 220, 221])
def test_a_side_lamp_that_is_switched_on_is_no_cut(portrait, x):
    frame = scene([(head_of(portrait), x, 100)])
    gains = 1 + 0.3 * np.clip(np.linspace(-5, 5, 640), -1, 1)[:, None] * [1.3, 1, 0.5]
    assert numbers([frame] * 20 + [np.clip(frame * gains, 0, 255).astype(np.uint8)] * 2)[-1] == [0]


def test_a_cut_to_another_person_in_the_same_place_starts_a_track(data):
    photos = sorted((data / "london/neutral_front").glob("*.jpg"))[:12]
    frames = [cv2.resize(read_image(photo), (400, 400), interpolation=cv2.INTER_AREA) for photo in photos]
    assert numbers(frame for frame in frames for _ in range(8)) == [[index // 8] for index in range(96)]


def test_a_head_that_holds_still_and_then_jumps_by_15_degrees_stays_one_track(data):
    for person in ("02", "05"):
        names = [f"person{person}1{46 + step}+0{15 * step:+d}.jpg" for step in (0, 1, 2, 1, 0, -1)]
        photos = [read_image(data / f"pointing04/Person{person}" / name) for name in names]
        assert numbers(photo for photo in photos for _ in range(12)) == [[0]] * 72


def test_a_still_face_measures_the_same_on_every_frame_and_as_a_photo(data):
    for photo in sorted((data / "london/neutral_front").glob("*.jpg"))[:6]:
        frame = cv2.resize(read_image(photo), (480, 480), interpolation=cv2.INTER_AREA)
        points = [faces[0].points for faces in follow([frame] * 10)] + [FaceFinder().find(frame)[0].points]
        assert np.ptp([observe_still(frame, each).s_mean for each in points]) < 0.05


def test_jitter_is_smoothed(portrait):
    rng, frame, network = np.random.default_rng(0), scene([(head_of(portrait, 360), 140, 60)]), FaceFinder().network
    noisy = [np.clip(frame + rng.normal(0, 4, frame.shape), 0, 255).astype(np.uint8) for _ in range(30)]
    steady = np.array([faces[0].points for faces in follow(noisy)])[10:]
    crop = FaceFinder().find(frame)[0].crop
    raw = np.array([network.infer(frame, crop).points for frame in noisy])
    corners = [mesh.MOUTH_LEFT, mesh.MOUTH_RIGHT, mesh.EYE_OUTER_LEFT, mesh.EYE_OUTER_RIGHT]
    assert (
        np.abs(np.diff(steady[:, corners, :2], axis=0)).mean()
        < 0.4 * np.abs(np.diff(raw[:, corners, :2], axis=0)).mean()
    )


@pytest.mark.parametrize(("clip", "with_face"), [("face_noface.mov", range(72)), ("noface_face.mov", range(96, 168))])
def test_round_letters_are_no_faces(data, clip, with_face):
    with open_source(data / "videos/pyfeat" / clip) as source:
        seen = numbers(frame.pixels for frame in source)
    assert seen == [[0] if index in with_face else [] for index in range(len(seen))]


def test_a_cut_right_after_the_first_frame_starts_a_new_track(data):
    tracker = Tracker()
    photos = (read_image(data / "london" / "neutral_front" / f"{person}_03.jpg") for person in ("009", "011"))
    assert [tracker.step(photo, index / 30)[0].track for index, photo in enumerate(photos)] == [0, 1]


@pytest.mark.parametrize("size", [(128, 150), (192, 225)])
def test_a_quick_turn_of_a_small_face_with_glasses_and_lipstick_is_no_cut(size):
    photo = read_image(matplotlib_data() / "sample_data" / "grace_hopper.jpg")
    head, tracker = TurningHead(photo, FaceFinder().find(photo)[0].points), Tracker()
    for frame, yaw_deg in enumerate(range(-12, 13, 3)):
        pixels = cv2.resize(head.render(yaw_deg, 0, 0)[70:380, 130:395], size, interpolation=cv2.INTER_AREA)
        assert [face.track for face in tracker.step(pixels, frame / 30)] == [0]
