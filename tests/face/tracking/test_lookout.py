import numpy as np
import pytest

from streamasym.core.crop import Crop
from streamasym.face.tracking.lookout import Lookout

FPS = 30
SITTER = Crop(100.0, 90.0, 80.0)


def room(level=120, noise=2.0, seed=0):
    return np.random.default_rng(seed).normal(level, noise, (180, 320, 3)).clip(0, 255).astype(np.uint8)


def searched(frames, followed=(), lookout=None, seen=()):
    """The numbers of the frames that are searched."""
    lookout, numbers = lookout or Lookout(), []
    for number, frame in enumerate(frames):
        if lookout.is_due(frame, number / FPS, followed):
            lookout.note_search(frame, number / FPS, followed, saw_something=number in seen)
            numbers.append(number)
    return numbers


def with_patch(frame, left, top, level, side=20):
    frame[top : top + side, max(left, 0) : max(left + side, 0)] = level
    return frame


@pytest.mark.parametrize(("level", "noise"), [(120, 2), (120, 6), (25, 2), (0, 0)])
def test_a_still_room_is_searched_only_every_two_seconds_however_noisy(level, noise):
    assert searched(room(level, noise, seed) for seed in range(130)) == [0, 60, 120]


@pytest.mark.parametrize("px_per_frame", [0.4, 1, 8])
@pytest.mark.parametrize(("level", "face"), [(120, 160), (30, 42)])
def test_something_that_moves_is_searched_every_three_tenths_of_a_second(px_per_frame, level, face):
    """At the slowest it takes half a minute to cross the picture."""
    frames = (with_patch(room(level, 1, n), int(5 + n * px_per_frame), 60, face) for n in range(38))
    gaps = np.diff([*searched(frames), 38])
    assert gaps.max() <= 0.3 * FPS
    assert gaps[:-1].min() >= 6


def test_a_cut_is_searched_at_once():
    assert searched([room(), room(), room(60), room(60), room(200)[:90]]) == [0, 2, 4]


def test_every_frame_is_searched_for_half_a_second_after_a_sighting():
    assert searched([room()] * 40, seen=[0]) == list(range(15))


def test_beside_a_face_only_a_change_away_from_its_head_and_body_counts():
    def frames(left, top):
        return (with_patch(room(seed=n), left, top, 60 + 3 * n) for n in range(40))

    assert searched(frames(90, 80), [SITTER]) == searched(frames(150, 150), [SITTER]) == [0]
    assert searched(frames(200, 80), [SITTER]) == searched(frames(150, 60), [SITTER]) == [0, 15, 30]


def test_a_door_searches_beside_a_face_twice_a_second_in_any_case():
    assert searched([room()] * 40, [SITTER], Lookout(strict=True)) == [0, 15, 30]
