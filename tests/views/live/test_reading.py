import itertools

import numpy as np
import pytest

from streamasym.face.measurement.metrics import Withheld
from streamasym.views.live.reading import HOLD_BEFORE_NAMING_S, HOLD_S, Feature, LiveReading
from streamasym.views.wording.live_words import sentence
from tests.views.conftest import differing

FPS = 30
EVEN = "No difference beyond the error"


@pytest.fixture
def said(face_at):
    """The sentence at each frame, given each frame's differences."""
    face = face_at(np.full((240, 320, 3), 120, np.uint8), 160, 120, 120)

    def follow(frames, times_s=None):
        reading, sentences = LiveReading(), []
        for index, differences in enumerate(frames):
            reading.update(differing(face, **differences), times_s[index] if times_s else index / FPS)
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
