import cv2
import numpy as np
import pytest
from msgspec.structs import astuple

from streamasym.core.asymfaces import asymfaces
from streamasym.face.estimator import observe_still
from streamasym.face.landmarks import mesh
from streamasym.face.normalizer import normalise_face
from streamasym.face.quality.detail import fine_detail
from streamasym.face.quality.eyes import eye_opening, eye_span_px, glance_deg
from streamasym.face.quality.light import highlight_and_clipping, side_light
from streamasym.face.quality.pose import Pose, estimate_pose
from streamasym.face.quality.score import assess
from streamasym.media.images import read_image

POINTS = mesh.mean_face_mm() * 2
FRONTAL = Pose(0, 0, 0)
TOWARD_LEFT = np.linspace(-1, 1, 128, dtype=np.float32)


@pytest.fixture(scope="module")
def real(finder, portrait):
    return normalise_face(portrait, finder.find(portrait)[0].points)


@pytest.fixture(scope="module")
def face(real):
    """Evenly lit, since it is symmetric."""
    return np.hstack([real[:, :64], real[:, 63::-1]])


def judge(face, points=POINTS, pose=FRONTAL):
    face = np.ascontiguousarray(face.clip(0, 255), np.float32)
    return assess(points, face, asymfaces(face), pose, side_light(face))


def blink(share):
    points = POINTS.copy()
    upper, lower = [mesh.LID_UPPER_RIGHT, mesh.LID_UPPER_LEFT], [mesh.LID_LOWER_RIGHT, mesh.LID_LOWER_LEFT]
    points[upper] += share * (points[lower] - points[upper])
    return points


def test_the_light_kernels_match_their_numpy_twins(real):
    cells = real.reshape(16, 8, 16, 8).mean(axis=(1, 3))[[1, 2, 3, 4, 7, 8]] + 2
    right, left = cells[:, :6], cells[:, :-7:-1]
    assert side_light(real) == pytest.approx(np.sort((left - right) / (left + right), None)[9:27].mean(), abs=1e-5)
    for picture in (real, (real * 2).clip(0, 255)):
        levels = np.sort(picture[32:112:2, 16:112].round(), None)
        expected = levels[-len(levels) // 10 :].mean(), ((levels - 235) / 20).clip(0).mean()
        assert highlight_and_clipping(picture) == pytest.approx(expected, abs=0.01)


def test_fine_detail_matches_its_numpy_twin(real):
    def across(k):
        return np.mean((real[:, k:] - real[:, :-k])[32:112, 16 - (k + 1) // 2 : 112 - k // 2] ** 2)

    def down(k):
        return np.mean((real[k:] - real[:-k])[32 - k // 2 : 112 - k // 2, 16:112] ** 2)

    first, second = (12 * (energy(2) - energy(1)) / (energy(6) + 0.25) - 1 for energy in (across, down))
    assert fine_detail(real) == pytest.approx(min(first, second / 1.8), rel=1e-4)


def test_the_eye_kernels_match_their_numpy_twins():
    points = POINTS + np.random.default_rng(0).normal(0, 2, POINTS.shape)
    span, *lengths = np.linalg.norm(points[[263, 159, 386, 33, 263]] - points[[33, 145, 374, 133, 362]], axis=1)
    offset = points[[468, 473]].mean(axis=0) - points[[33, 133, 263, 362]].mean(axis=0)
    shift_mm = 88 * offset[:2] @ (points[263] - points[33])[:2] / span**2
    assert eye_span_px(points) == pytest.approx(span)
    assert eye_opening(points) == pytest.approx(max(np.divide(lengths[:2], lengths[2:])))
    assert glance_deg(points, 30.0) == pytest.approx(np.degrees((shift_mm + 4.5) / 12))


def test_a_good_face_scores_high_and_gets_no_hint(face):
    *numbers, hint = astuple(judge(face))
    assert min(numbers) > 0.9 and hint == ""


@pytest.mark.parametrize(
    ("reason", "hint", "spoil"),
    [
        ("sharpness", "hold still", lambda face, x: judge(cv2.GaussianBlur(face, (0, 0), 0.01 + 4 * x))),
        ("sharpness", "hold still", lambda face, x: judge(cv2.blur(face, (1 + 2 * int(8 * x), 1)))),
        ("exposure", "too dark", lambda face, x: judge(face * 0.1**x)),
        ("exposure", "too bright", lambda face, x: judge(face * (1.2 + x))),
        ("size", "come closer", lambda face, x: judge(face, POINTS * 0.1**x)),
        ("even_light", "light is one-sided", lambda face, x: judge(face * (1 + 0.7 * x * TOWARD_LEFT) * 0.7)),
        ("eyes_open", "open your eyes", lambda face, x: judge(face, blink(0.9 * x))),
        ("pose", "turn a little right", lambda face, x: judge(face, pose=Pose(40 * x, 0, 0))),
        ("pose", "turn a little left", lambda face, x: judge(face, pose=Pose(-40 * x, 0, 0))),
        ("pose", "lift your chin", lambda face, x: judge(face, pose=Pose(0, -50 * x, 0))),
        ("pose", "lower your chin", lambda face, x: judge(face, pose=Pose(0, 50 * x, 0))),
    ],
)
def test_each_fault_lowers_its_reason_and_the_score_and_is_named(face, reason, hint, spoil):
    steps = [spoil(face, amount) for amount in np.linspace(0, 1, 5)]
    assert (np.diff([getattr(step, reason) for step in steps]) < 0).all()
    assert (np.diff([step.score for step in steps]) < 0).all()
    assert getattr(steps[-1], reason) < 0.5
    assert (steps[0].hint, steps[-1].hint) == ("", hint)


def test_noise_does_not_pass_for_detail(face):
    noise = np.random.default_rng(0).normal(0, 5, face.shape)
    assert judge(cv2.GaussianBlur(face, (0, 0), 4) + noise).sharpness < 0.5


def test_a_less_symmetric_picture_and_a_glance_lower_the_score(face):
    maps, aside = asymfaces(face), POINTS.copy()
    aside[mesh.SURFACE_POINTS :, 0] += 6
    best = assess(POINTS, face, maps, FRONTAL, side_light(face)).score
    assert assess(POINTS, face, asymfaces(np.roll(face, 4, axis=1)), FRONTAL, side_light(face)).score < 0.95 * best
    assert assess(aside, face, maps, FRONTAL, side_light(face)).score < 0.95 * best


def test_one_eye_that_cannot_open_is_not_held_against_a_face(face):
    points = POINTS.copy()
    points[mesh.LID_UPPER_LEFT] = points[mesh.LID_LOWER_LEFT]
    assert judge(face, points).eyes_open == pytest.approx(judge(face).eyes_open)


def test_side_light_is_signed_and_ignores_skin_tone_and_a_beard(face):
    lit = face * (1 + 0.4 * TOWARD_LEFT)
    bearded = lit.copy()
    bearded[76:, :70] *= 0.2
    assert side_light(face) == pytest.approx(0, abs=1e-6) and side_light(lit) > 0.2
    assert side_light(lit[:, ::-1].copy()) == pytest.approx(-side_light(lit))
    assert side_light(lit * np.float32(0.4)) == pytest.approx(side_light(lit), abs=0.015)
    assert side_light(bearded) == side_light(lit)


def test_a_mirror_image_has_the_same_quality(real):
    points = POINTS + np.random.default_rng(1).normal(0, 2, POINTS.shape)
    mirrored = points[mesh.mirror_partners()] * [-1, 1, 1]
    straight = judge(real, points, estimate_pose(points))
    flipped = judge(real[:, ::-1], mirrored, estimate_pose(mirrored))
    assert astuple(flipped)[:-1] == pytest.approx(astuple(straight)[:-1], abs=1e-4)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("value", [0, 1e30, np.nan, np.inf])
def test_a_flat_picture_and_degenerate_points_score_zero(level, value):
    points = np.full((478, 3), value, np.float32)
    *numbers, hint = astuple(judge(np.full((128, 128), level), points, estimate_pose(points)))
    assert all(0 <= number <= 1 for number in numbers)
    assert numbers[0] == 0 and hint


def test_studio_photos_pass_whatever_the_skin_tone(data, finder):
    paths = sorted((data / "london" / "neutral_front").glob("*.jpg"))
    by_tone = sorted(paths, key=lambda path: read_image(path)[600:800, 550:800].mean())
    for path in by_tone[:3] + by_tone[-2:]:
        image = read_image(path)
        *numbers, hint = astuple(observe_still(image, finder.find(image)[0].points).quality)
        assert min(numbers[1:]) > 0.85 and hint == ""


def test_blinks_and_blurred_frames_of_a_real_clip_lose(data, tmp_path):
    from streamasym import analyze

    frames = [
        (frame.pixels.copy(), frame.faces[0].quality) for frame in analyze(data / "videos/pyfeat/single_face.mp4")
    ]
    blinking = min(frames, key=lambda frame: frame[1].eyes_open)
    best = max(frames, key=lambda frame: frame[1].score)
    assert blinking[1].hint == "open your eyes" and blinking[1].score < best[1].score / 2
    assert sum(bool(quality.hint) for _, quality in frames) < len(frames) / 10

    clean = best[0]
    for index, image in enumerate([cv2.GaussianBlur(clean, (0, 0), 1.5), cv2.blur(clean, (7, 1)), clean, blinking[0]]):
        cv2.imwrite(str(tmp_path / f"{index}.png"), image[..., ::-1])
    assert np.argmax([frame.faces[0].quality.score for frame in analyze(tmp_path)]) == 2
