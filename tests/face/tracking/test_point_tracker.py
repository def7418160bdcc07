import itertools

import cv2
import numpy as np
import pytest

from streamasym.core.asymfaces import asymfaces
from streamasym.core.crop import transform
from streamasym.core.normalise import normalise
from streamasym.errors import InputError
from streamasym.face.landmarks import mesh
from streamasym.face.landmarks.by_hand import judge_by_hand
from streamasym.face.tracking.point_tracker import PointTracker
from streamasym.media.images import read_image
from tools.synthetic.turning import TurningHead


@pytest.fixture(scope="module")
def triangle(finder, portrait):
    return finder.find(portrait)[0].points[mesh.FACE_TRIANGLE, :2]


def followed(triangle, frames):
    tracker = PointTracker(triangle)
    tracker.warm_up()
    steps = [tracker.step(frame, index / 30) for index, frame in enumerate(frames)]
    return [faces[0].points if faces else None for faces in steps]


def test_a_swaying_face_in_changing_light_is_followed_without_drift_and_repeatably(portrait, triangle):
    rng, sways = np.random.default_rng(0), np.sin(np.arange(40) / 5)
    moves = [cv2.getRotationMatrix2D((256, 400), 15 * sway, 1 + 0.2 * sway) for sway in sways]
    frames = [
        cv2.add(cv2.warpAffine(portrait, move, (512, 400)) * (0.7 + 0.2 * sway), rng.normal(0, 3, (400, 512, 3)))
        for move, sway in zip(moves, sways, strict=True)
    ]
    frames = [frame.clip(0, 255).astype(np.uint8) for frame in frames]
    track = np.array(followed(triangle, frames))
    assert np.abs(track[:, mesh.FACE_TRIANGLE, :2] - [transform(triangle, move) for move in moves]).max() < 1
    assert (track == followed(triangle[[1, 0, 2]], frames)).all()


@pytest.mark.parametrize("cut", [np.zeros_like, np.flipud, lambda image: image[:50, :50]])
def test_there_is_no_face_after_a_cut(portrait, triangle, cut):
    track = followed(triangle, [portrait, portrait, cut(portrait), portrait])
    assert [points is not None for points in track] == [True, True, False, False]


def test_a_cut_to_another_person_in_the_same_place_ends_the_track(finder, data):
    photos = [read_image(path)[::2, ::2].copy() for path in sorted((data / "london/neutral_front").glob("*.jpg"))[:5]]
    triangles = [finder.find(photo)[0].points[mesh.FACE_TRIANGLE, :2] for photo in photos]
    for one, other in itertools.permutations(range(5), 2):
        assert followed(triangles[one], [photos[one], photos[one], photos[other]])[-1] is None


def test_points_outside_the_first_frame_are_refused(portrait, triangle):
    with pytest.raises(InputError, match="outside"):
        followed(triangle + 600, [portrait])


@pytest.mark.parametrize(
    ("name", "within_deg"), [("london/neutral_front/001_03.jpg", 6), ("thermal/S04_018adsgreg.tiff", 12)]
)
def test_the_best_frame_of_a_turning_head_is_near_frontal(finder, data, name, within_deg):
    image = read_image(data / name)
    image = cv2.resize(image, (400, 400 * len(image) // image.shape[1]), interpolation=cv2.INTER_AREA)
    head, yaws_deg = TurningHead(image, finder.find(image)[0].points), np.arange(-24, 25, 2)
    frames = [head.render(yaw_deg) for yaw_deg in yaws_deg]
    scores = []
    for frame, points in zip(frames, followed(head.points(-24)[mesh.FACE_TRIANGLE, :2], frames), strict=True):
        face = None if points is None else normalise(frame, points[mesh.FACE_TRIANGLE])
        scores.append(0 if face is None else judge_by_hand(points, face, asymfaces(face))[1].score)
    assert np.array(scores)[yaws_deg <= 12].all()
    assert abs(yaws_deg[np.argmax(scores)]) <= within_deg
