import math

import pytest

from streamasym.errors import InputError
from streamasym.recording.player import Moment, Player, PlayerState


@pytest.fixture
def player():
    bests = {2: None, 3: 4, 4: 4, 8: 4, 9: 10, 10: 10, 500: None}
    player = Player([Moment(frame, frame / 10, best) for frame, best in bests.items()])
    player.watch()
    return player


def test_it_does_not_start_before_someone_watches():
    player = Player([Moment(0, 0.0), Moment(1, 0.1)])
    player.advance(5)
    assert player.state.frame == 0
    player.watch()
    player.advance(0.1)
    assert player.state.frame == 1


def test_it_plays_at_its_speed_cuts_a_long_silence_short_and_waits_at_the_end(player):
    player.advance(0.15)
    assert player.state == PlayerState(3, 2, 500, False, 1.0)
    player.set_speed(4)
    player.advance(0.125)
    assert player.state.frame == 8
    player.advance(0.3)
    assert (player.state.frame, player.state.paused) == (500, True)
    player.pause(False)
    assert (player.state.frame, player.state.paused) == (2, False)


def test_steps_and_seeks_land_on_recorded_frames(player):
    player.step(3)
    player.advance(1)
    assert (player.state.frame, player.state.paused) == (8, True)
    for frame, expected in ((7, 4), (-5, 2), (10**30, 500), (9, 9)):
        player.seek(frame)
        assert player.state.frame == expected
    player.step(-99)
    assert player.state.frame == 2


@pytest.mark.parametrize(("frame", "best"), [(2, 4), (8, 4), (9, 10), (500, 10)])
def test_the_best_frame_is_that_of_the_face_on_show_or_the_nearest(player, frame, best):
    player.seek(frame)
    player.jump_to_best()
    assert (player.state.frame, player.state.paused) == (best, True)


def test_the_speed_stays_usable(player):
    for asked, expected in ((0, 0.125), (-1, 0.125), (math.inf, 8)):
        player.set_speed(asked)
        assert player.state.speed == expected
    with pytest.raises(InputError):
        player.set_speed(math.nan)
