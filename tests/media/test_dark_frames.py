import numpy as np
import pytest

import streamasym
from streamasym.errors import InputError
from streamasym.media.dark_frames import without_dark_frames
from streamasym.media.frame import Frame


def frames(levels, *, breaks=False):
    """Each is written over the last, as a decoder may."""
    room = np.empty((8, 8, 3), np.uint8)
    for index, level in enumerate(levels):
        room[:] = level
        yield Frame(index, index / 30, room)
    if breaks:
        raise InputError("cut short")


def kept(levels):
    found = [(frame.index, frame.pixels[0, 0, 0]) for frame in without_dark_frames(frames(levels))]
    assert all(levels[index] == level for index, level in found)
    return [index for index, _ in found]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([110, 3] * 4, [0, 2, 4, 6]),
        ([3, 110] * 4, [0, 1, 3, 5, 7]),
        ([25, 2] * 3, [0, 2, 4]),
        ([120, 50] * 3, [0, 2, 4]),
        ([110, 3, 110, 3, 3, 110, 110, 3, 110], [0, 2, 5, 6, 8]),
        ([110, 3, 110, 3, 3, 3, 3, 3], [0, 2, 5, 6, 7]),
    ],
    ids=["lit first", "dark first", "dim", "daylight", "lost frames", "lamp fails"],
)
def test_alternate_dark_frames_are_left_out(levels, expected):
    assert kept(levels) == expected


@pytest.mark.parametrize(
    "levels",
    [
        [160, 70, 30, 10, 0, 0, 30, 160],
        [5, 1] * 4,
        [110, 110, 0, 110, 110, 110],
        [110, 0, 0, 0, 110, 0],
        [10, 10, 200, 10, 10],
        [200, 40, 110, 30, 230, 60],
        [110, 90] * 4,
    ],
    ids=["fade", "dark room", "one black frame", "lights out", "a photo flash", "unlike photos", "flicker"],
)
def test_other_darkness_keeps_every_frame(levels):
    assert kept(levels) == list(range(len(levels)))


def test_a_break_loses_no_frame_that_was_held():
    source = without_dark_frames(frames([110, 0, 110], breaks=True))
    assert [next(source).index for _ in range(3)] == [0, 1, 2]
    with pytest.raises(InputError):
        next(source)


def test_an_infrared_camera_gives_one_track(data):
    results = [[face.track for face in result.faces] for result in streamasym.analyze(data / "faults/flashing.mp4")]
    assert results == [[0]] * 30
