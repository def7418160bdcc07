import itertools

import msgspec
import numpy as np
import pytest

from streamasym.face.measurement.metrics import Withheld
from streamasym.face.movement.actions import COLUMNS
from streamasym.face.movement.follower import Motion
from streamasym.face.movement.results import Expression
from streamasym.face.movement.segmenter import MotionPhase
from streamasym.face.quality.pose import Pose
from streamasym.views.live.reading import HOLD_BEFORE_NAMING_S, HOLD_S, Feature, LiveReading
from streamasym.views.wording.live_words import sentence
from tests.views.conftest import differing

FPS = 30
EVEN = "No unusual difference"


@pytest.fixture
def said(face_at):
    """The sentence at each frame, given each frame's differences."""
    face = face_at(np.full((240, 320, 3), 120, np.uint8), 160, 120, 120)

    def follow(frames, times_s=None):
        reading, sentences = LiveReading(), []
        for index, differences in enumerate(frames):
            now = msgspec.structs.replace(face, motion=differences.get("motion"), pose=Pose(0, 0, 0))
            still = {name: value for name, value in differences.items() if name != "motion"}
            reading.update(differing(now, **still), times_s[index] if times_s else index / FPS)
            sentences.append(sentence(reading).text)
        return sentences

    return follow


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ({"mouth": 1.5, "brow": -2}, EVEN),
        ({"mouth": -4.2}, "Your left mouth corner is 4 mm lower"),
        ({"brow": 8, "mouth": 4}, "Your right brow is 8 mm lower"),
        ({"eye": -3}, "Your left eye is 3 mm narrower"),
        ({"eye": 17}, "Your left eye is open while the right is shut"),
        ({"eye": 17, "lid_error": 2.5}, "Your right eye is 17 mm narrower"),
        ({"eye": 15}, "Your right eye is 15 mm narrower"),
        ({"withheld": {each.value: Withheld.TURNED for each in Feature}}, "Face the camera"),
        ({"withheld": {"mouth_height_mm": Withheld.MOUTH_OCCLUDED}}, "Uncover your mouth"),
        ({"mouth": 5, "withheld": {"brow_height_mm": Withheld.BROW_OCCLUDED}}, "Your right mouth corner is 5 mm lower"),
    ],
)
def test_the_sentence_names_the_side_or_says_what_to_do(said, differences, expected):
    assert said([differences]) == [expected]


@pytest.mark.parametrize("fps", [15, 30, 240])
def test_a_one_sided_blink_changes_nothing(said, fps):
    times_s = [frame / fps for frame in range(2 * fps)]
    assert set(said([{"eye": 9 * (0.7 <= time_s < 0.95)} for time_s in times_s], times_s)) == {EVEN}


def test_a_lasting_difference_is_stated_within_a_second(said):
    assert said([{}] * 30 + [{"mouth": -8}] * FPS)[-1] == "Your left mouth corner is 8 mm lower"


@pytest.mark.parametrize("noise_mm", [0.5, 6])
def test_noise_about_the_margin_does_not_flicker(said, noise_mm):
    noisy = np.random.default_rng(0).normal(3, noise_mm, (400, 2))
    sentences = said([{"mouth": mouth, "brow": -brow} for mouth, brow in noisy])
    runs = [(words, len(list(run))) for words, run in itertools.groupby(sentences)]
    assert all(count >= (HOLD_BEFORE_NAMING_S if words == EVEN else HOLD_S) * FPS - 1 for words, count in runs[1:-1])
    assert len(runs) <= 3 or noise_mm > 1


def test_an_expression_that_soon_follows_another_is_named(said):
    sentences = said([{"brow": 8}] * 60 + [{}] * 30 + [{"mouth": -8}] * 24)
    assert (sentences[89], sentences[-1]) == (EVEN, "Your left mouth corner is 8 mm lower")


@pytest.mark.parametrize("leap_s", [2.0, 9.0])
def test_a_seek_shows_the_new_frame_at_once(said, leap_s):
    assert said([{"mouth": -8}, {}], [5.0, leap_s])[-1] == EVEN


def making(expression, left_mm, right_mm, phase=MotionPhase.HOLD, turn_deg=0.0, **differences):
    distances = [(right_mm, left_mm) if each is expression else (0.0, 0.0) for each in COLUMNS]
    return {
        "motion": Motion(distances, [phase * (each is expression) for each in COLUMNS], turn_deg, True),
        **differences,
    }


RESTING = making(None, 0, 0)


@pytest.mark.parametrize("fps", [15, 30, 240])
@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (making(Expression.BROW_RAISE, 2.3, 7), "Your left brow moves a third as far"),
        (making(Expression.SMILE, 12, 4.8), "Your right mouth corner moves two fifths as far"),
        (making(Expression.SMILE, 10, 12), EVEN),
        (making(Expression.SMILE, 2, 12, turn_deg=30), EVEN),
    ],
)
def test_a_weak_side_is_named_within_a_third_of_a_second(said, frame, expected, fps):
    frames = [RESTING] * fps + [frame] * (fps // 3)
    assert said(frames, [index / fps for index in range(len(frames))])[-1] == expected


def test_a_weak_side_is_named_after_a_seek_and_let_go_at_rest(said):
    sentences = said([making(Expression.SMILE, 3, 12)] * 30 + [RESTING] * 45)
    assert (sentences[0], sentences[-1]) == ("Your left mouth corner moves a quarter as far", EVEN)


def test_speech_and_a_one_sided_blink_name_no_side(said):
    talk, blink = (
        making(Expression.SMILE, 1, 7, MotionPhase.SPEECH, mouth=-6),
        making(Expression.EYE_CLOSURE, 1, 18, eye=18),
    )
    assert set(said([RESTING] * 30 + [talk] * 60 + [blink] * 8 + [RESTING] * 30)) == {EVEN}


def test_an_eye_that_stays_open_is_named(said):
    frames = [RESTING] * 30 + [making(Expression.EYE_CLOSURE, 0.2, 18, eye=18)] * 15
    assert said(frames)[-1] == "Your left eye hardly closes"


def test_a_droop_at_rest_stays_named_through_an_even_smile(said):
    frames = [making(None, 0, 0, mouth=-7)] * 30 + [making(Expression.SMILE, 12, 12, mouth=-7)] * 60
    assert set(said(frames)) == {"Your left mouth corner is 7 mm lower"}
